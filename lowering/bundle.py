"""Join generated HIP sources into one file, and tell whose each symbol and diagnostic is.

A generated source has one entry, `extern "C"` and named `kernel`. All else that it declares is
ordinary C++, and so gets the member's namespace into its mangled name.
"""

import re
from collections.abc import Mapping

ENTRY = "kernel"
_MEMBER = re.compile(r"member_(\d+)_")


def entry_symbol(member: int) -> str:
    return f"{ENTRY}_member_{member}_"


def bundle(sources: Mapping[int, str]) -> str:
    # CIR stops at the first top-level declaration that fails, so there is only one.
    parts = ["namespace batch {\n"]
    for member, source in sources.items():
        parts.append(
            f"namespace member_{member}_ {{\n#define {ENTRY} {entry_symbol(member)}\n"
            f'#line 1 "member_{member}_"\n{source}\n#undef {ENTRY}\n}}\n'
        )
    return "".join([*parts, "}\n"])


def member_of(text: str) -> int | None:
    """The member that a symbol or a line of compiler output names first."""
    found = _MEMBER.search(text)
    return int(found[1]) if found else None
