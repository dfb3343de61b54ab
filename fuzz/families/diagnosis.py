"""What `doctor` finds. Each family's `doctor.py` has `examine`, which adds to it, and `install`."""

from importlib.util import find_spec

from msgspec import Struct


class Check(Struct):
    name: str
    ok: bool
    detail: str
    """What was found, or what to do about it."""
    needed: bool = True


class Diagnosis(Struct):
    ok: bool
    clang: str | None
    checks: list[Check]


def check_extra(extra: str, module: str, *, needed: bool) -> Check:
    found = find_spec(module) is not None
    return Check(module, found, "installed" if found else f"install the `{extra}` extra", needed)
