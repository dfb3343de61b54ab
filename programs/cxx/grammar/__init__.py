"""The grammar of generated programs: rules by which any type meets any operation anywhere.

A *rule* is a small registered function that makes one type, expression or statement, or gives None
if it does not fit. A rule may belong to a named *feature*, and is used only while that is on.
"""

from . import (  # noqa: F401
    aggregates,
    calls,
    control,
    conversions,
    effects,
    images,
    intrinsics,
    operators,
    pointers,
    sources,
)
