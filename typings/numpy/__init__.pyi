# numpy's own stubs overload each operator so widely that the emulator's arithmetic takes pyright
# minutes a file. So it sees numpy as untyped.
from typing import Any

def __getattr__(name: str) -> Any: ...
