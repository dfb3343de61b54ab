"""Statements, and the program that they make up."""

from typing import Literal as OneOf
from typing import Self

from msgspec import structs

from .....corpus.case import Depth
from ..traits import Trait
from ..types import INT, VOID, Type
from .base import Body, Exposed, Expression, Node, Statement, any_types, options
from .places import Bound

LoopStyle = OneOf["for", "while", "do", "goto"]


class Valued(Statement, frozen=True):
    """A statement about one value."""

    value: Expression

    @property
    def subject(self) -> Type:
        return self.value.type


class Declare(Valued, frozen=True):
    variable: Bound
    cost = 2

    @property
    def construct(self) -> str:
        return f"{self.variable.qualifier} declaration".lstrip()

    def well_typed(self) -> bool:
        return self.value.type == self.variable.type


class Evaluate(Valued, frozen=True):
    cost = 1
    well_typed = any_types

    @property
    def construct(self) -> str:
        return "statement" if any(self.value.places("written")) else "discarding"

    def blame(self, qualities: frozenset[str]) -> Trait:
        return Trait("statement") if self.subject == VOID else super().blame(qualities)


class Output(Valued, frozen=True):
    """Write a scalar or a vector, with no padding in it, to a buffer slot of its own."""

    cost = 1

    @property
    def observable(self) -> bool:
        return True


class Transfer(Statement, frozen=True):
    """It sends control elsewhere, so it means nothing out of its place."""

    cost = 2
    well_typed = any_types


class Return(Transfer, frozen=True):
    value: Expression | None = None


class If(Valued, frozen=True):
    then: Body
    otherwise: Body = ()
    cost = 4

    def well_typed(self) -> bool:
        return self.subject.sort in ("bool", "integer", "float", "pointer")


class Arm(Statement, frozen=True):
    """A case of a switch, which falls through unless it jumps. Anywhere else it is a block."""

    label: int | None
    body: Body
    more: int = 0
    """How many of the following values it takes too."""
    cost = 2
    plain = options(more=0)
    well_typed = any_types

    @property
    def construct(self) -> str:
        return "default" if self.label is None else "case range" if self.more else "case"


class Switch(Valued, frozen=True):
    arms: Body
    cost = 2

    def well_typed(self) -> bool:
        return self.subject.sort in ("integer", "enum")

    def emptied(self) -> Self:
        arms = tuple(arm.emptied() for arm in self.arms if isinstance(arm, Arm))
        return structs.replace(self, arms=arms)


class Loop(Valued, frozen=True):
    """Runs `value & 3` times, give or take one. Nothing else writes the counter."""

    style: LoopStyle
    counter: Bound
    body: Body
    cost = 6
    plain = options(style="for")

    @property
    def construct(self) -> str:
        return f"{self.style} loop"

    def well_typed(self) -> bool:
        return self.subject == self.counter.type == INT


class Each(Statement, frozen=True):
    """A loop over an array. The variable is an element, or a reference or a pointer to one."""

    variable: Bound
    array: Exposed
    body: Body
    cost = 2

    @property
    def by_pointer(self) -> bool:
        type = self.variable.type
        return type.sort == "pointer" and type not in self.array.type.parts

    @property
    def construct(self) -> str:
        return "pointer loop" if self.by_pointer else "range-based for"

    @property
    def subject(self) -> Type:
        return self.variable.type


class Block(Statement, frozen=True):
    body: Body
    label: int = 0
    """A goto with this label leaves the block."""
    cost = 2
    plain = options()
    well_typed = any_types

    @property
    def heads(self) -> bool:
        """Whether it is one declaration that can go into the head of one `if` or `switch`."""
        if len(self.body) != 2 or self.label:
            return False
        return isinstance(self.body[0], Declare) and isinstance(self.body[1], If | Switch)

    @property
    def construct(self) -> str:
        return "init-statement" if self.heads else "block"

    @property
    def subject(self) -> Type:
        return self.body[0].subject if self.heads else VOID


class Jump(Transfer, frozen=True):
    keyword: OneOf["break", "continue", "goto"]
    label: int = 0
    plain = options()

    @property
    def construct(self) -> str:
        return self.keyword


class Tree(Node, frozen=True, kw_only=True):
    """A whole program: its kernel's body, and how it is compiled and launched."""

    body: Body
    target: str
    flags: tuple[str, ...] = ()
    depth: Depth = "run"
    """The furthest that it goes. Its flags or its image calls may stop it sooner."""
    lanes: int = 32
    seed: int | None = None
    features: tuple[str, ...] = ()
    risky: bool = False
    cost = 2
    plain = options()
    well_typed = any_types
