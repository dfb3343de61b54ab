"""The words in which causes are named.

A trait is a construct with the *qualities* that its type must have, written "passing [union]".
Plain int has no qualities, so a trait without any stands for the construct on every type. The
construct "value" stands for any. *Silent* constructs are in every program, and only their types can
be to blame.

A *thorough* trait has every quality that its node could be blamed for, and is what stored traits
are held against. Otherwise it has just those that are worth storing.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from . import types
from .types import BOOL, Array, Enum, Pointer, Record, Scalar, Type, Vector

SILENT = frozenset({
    "tree", "block", "statement", "output", "input", "literal", "lane", "descriptor", "variable",
    "temporary", "declaration", "read", "member", "initialiser list", "call", "case", "default",
    "immediate spelled as literal",
})  # fmt: skip
ODD_LAYOUTS = frozenset({"bool vector", "3-lane", "_BitInt", "__int128", "32-bit pointer"})
"""Types whose size or layout is a case of its own. What lies beside one just makes padding."""
_ALSO = {
    "packed bit-field struct": ("packed struct", "bit-field struct"),
    "class with a copy constructor": ("class with a constructor",),
}
"""What else a sort of record is."""
_UPDATE = re.compile(r"(compound|shift) assignment.*|\w+fix increment.*")
ANY_READ = "image read"
_ORDER = ("nullable", "unsigned", "narrow", "wide", "half", "double", "float", "3-lane")
"""Adjectives, as they are said."""


class Trait(NamedTuple):
    construct: str
    qualities: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, text: str) -> Trait:
        construct, _, qualities = text.removesuffix("]").partition(" [")
        return cls(construct, frozenset(filter(None, qualities.split(", "))))

    def __str__(self) -> str:
        qualities = ", ".join(sorted(self.qualities))
        return f"{self.construct} [{qualities}]" if qualities else self.construct

    def covers(self, other: Trait) -> bool:
        constructs = other.construct, _UPDATE.sub("assignment", other.construct), "value"
        if other.construct.startswith(("image load", "image sample", "image gather")):
            constructs += (ANY_READ,)
        return self.construct in constructs and self.qualities <= other.qualities

    @property
    def phrase(self) -> str:
        news = [each for each in self.qualities if each not in self.construct]
        news.sort(key=lambda each: (_ORDER.index(each) if each in _ORDER else len(_ORDER), each))
        if "float" in news and {"half", "double"} & set(news):
            news.remove("float")
        if "struct" in news and len(news) > 1:
            news = ["struct holding", *(each for each in news if each != "struct")]
        return f"{self.construct} ({' '.join(news)})" if news else self.construct


@lru_cache(maxsize=1024)
def qualities_of(type: Type, *, thorough: bool) -> frozenset[str]:
    """Unless `thorough`, a special record hides its fields, which any number of types could be."""
    own: list[object] = []
    inner = type.parts
    match type:
        case Scalar(category="float"):
            own = ["float", {16: "half", 64: "double"}.get(type.bits)]
        case Scalar(category="bool"):
            own = ["bool"]
        case Scalar():
            width = "narrow" if type.bits < 32 else "wide" if type.bits == 64 else None
            exotic = type.kind if type.kind.startswith("_") else None
            own = [not type.signed and "unsigned", exotic or width]
            own += ["wide"] * (thorough and type.bits > 32)
        case Vector():
            own = ["vector", type.length == 3 and "3-lane", type.element == BOOL and "bool vector"]
        case Record():
            special = type.descriptions != ("struct",)
            own = [*type.descriptions, not type.fields and "empty", thorough and "struct"]
            own += [also for each in type.descriptions for also in _ALSO.get(each, ()) if thorough]
            inner = inner if thorough or not special else ()
        case Pointer():
            own = [type.kind, thorough and type.sort, thorough and not type.extent and "nullable"]
            own.append(type.space in ("shared", "private") and "32-bit pointer")
            own.append(type.qualifier == "volatile" and "volatile")
            inner = (type.target,)
        case Array() | Enum() | types.Texture() | types.Sampling():
            own = [type.sort]
    found = frozenset(each for each in own if isinstance(each, str) and each)
    found = found.union(*(qualities_of(part, thorough=thorough) for part in inner))
    return found if thorough else found & ODD_LAYOUTS or found
