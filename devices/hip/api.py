"""hip-python's calls, with errors raised. Only the GPU's worker process imports this."""

from typing import Any

from rocm.bindings import hip as _binding

from .records import HipError

hip: Any = _binding


def call(name: str, *arguments: object) -> Any:
    """The value that the call gives beside its status, if any."""
    try:
        status, *values = getattr(hip, name)(*arguments)
    except RuntimeError as error:
        raise HipError(name, f"no HIP runtime ({error})") from None
    if status != hip.hipError_t.hipSuccess:
        raise HipError(name, status.name)
    return values[0] if values else None
