"""Places: variables, inputs, and the paths into them."""

from collections.abc import Iterator
from typing import Annotated
from typing import Literal as OneOf

from msgspec import structs

from ..traits import Trait
from ..types import INT, UINT, Array, Field, Pointer, Qualifier, Record, Type
from .base import Expression, Literal, Node, Place, Used, options

Storage = OneOf[
    "local",  # parameters too
    "argument",  # of the kernel, by value
    "buffer",  # read-only, behind a pointer that the kernel takes
    "device",  # read-only, as are the next three
    "constant",
    "constexpr",
    "static",
    "global",  # one for each lane, in __device__ memory
    "shared",  # one for each lane, in __shared__ memory
]
_STORAGE_WEIGHTS = {"local": 3, "argument": 4, "buffer": 5, "device": 5, "global": 6}


class Variable(Place, frozen=True):
    number: int
    storage: Storage = "local"
    initial: Expression | None = None
    """The constant value of one that is not local. None is the simplest."""
    qualifier: Qualifier = ""
    cost = 0
    plain = options(qualifier="")

    @property
    def construct(self) -> str:
        return "variable" if self.storage == "local" else f"{self.storage} variable"

    @property
    def volatile(self) -> bool:
        return self.qualifier == "volatile"

    @property
    def weight(self) -> int:
        stored = self.storage != "local" or self.initial
        return super().weight + (_STORAGE_WEIGHTS.get(self.storage, 7) if stored else 0)

    def well_typed(self) -> bool:
        return not self.initial or self.initial.type == self.type

    def blame(self, qualities: frozenset[str]) -> Trait:
        if self.storage == "argument" and qualities in ({"texture"}, {"sampler"}):
            return Trait("descriptor")
        return Trait("variable") if self == TRACE else super().blame(qualities)


Bound = Annotated[Variable, "bound"]
TRACE = Variable(UINT, -1, "global")
"""Constructors and destructors add to this. Sums do not depend on the order of evaluation."""


class Input(Place, frozen=True):
    """A scalar or a vector that each lane reads from a buffer."""

    data: bytes
    """One value after another, for at least as many lanes as the program has."""
    cost = 0
    plain = options()


class Temporary(Place, frozen=True):
    value: Expression
    cost = 2

    def well_typed(self) -> bool:
        return self.value.type == self.type


class Part(Place, frozen=True):
    base: Used

    @property
    def whole(self) -> Place:
        return self.base.whole

    @property
    def subject(self) -> Type:
        return self.base.type

    @property
    def volatile(self) -> bool:
        return self.base.volatile


class Member(Part, frozen=True):
    name: str
    by_pointer: bool = False
    cost = 2
    plain = options(by_pointer=False)

    @property
    def field(self) -> Field:
        assert isinstance(self.base.type, Record)
        return self.base.type.field(self.name)

    @property
    def bits(self) -> int:
        return self.field.bits

    @property
    def volatile(self) -> bool:
        return self.field.volatile

    @property
    def construct(self) -> str:
        return "pointer to member" if self.by_pointer else "member"

    @property
    def access(self) -> str:
        return "bit-field " if self.bits else ""


class Element(Part, frozen=True):
    """Of an array or a vector. The index is taken modulo the length."""

    index: Expression
    cost = 2

    @property
    def construct(self) -> str:
        return "temporary subscript" if isinstance(self.base, Temporary) else "subscript"

    @property
    def access(self) -> str:
        if isinstance(self.base.type, Array):
            return ""
        return f"{self.base.access}vector element "

    def plainer(self) -> Iterator[Node]:
        if self.index:
            yield structs.replace(self, index=Literal(INT, 0))


class Swizzle(Part, frozen=True):
    lanes: tuple[int, ...]
    spelling: str = ""
    """Such as "lo" or "odd". With none, the lanes are named one by one."""
    cost = 3
    plain = options(spelling="")

    @property
    def construct(self) -> str:
        return f"{self.base.access}swizzle"

    @property
    def access(self) -> str:
        return "nested swizzle " if isinstance(self.base, Swizzle) else "swizzle "

    @property
    def weight(self) -> int:
        return super().weight + (len(self.lanes) > 1)


class Pointee(Place, frozen=True):
    """What a pointer or a reference leads to. An index is taken modulo the extent."""

    pointer: Expression
    index: Expression | None = None
    cost = 2

    @property
    def construct(self) -> str:
        return "dereference"

    @property
    def subject(self) -> Type:
        return self.pointer.type

    @property
    def volatile(self) -> bool:
        return isinstance(self.pointer.type, Pointer) and self.pointer.type.qualifier == "volatile"

    def plainer(self) -> Iterator[Node]:
        if self.index:
            yield structs.replace(self, index=Literal(INT, 0))
