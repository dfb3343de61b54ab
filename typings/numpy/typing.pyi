from typing import Any

type NDArray[Scalar = Any] = Any
