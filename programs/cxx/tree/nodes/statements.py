"""Statements, and the program that they make up."""

from typing import Literal as OneOf

from .....corpus.case import Depth
from ..types import VOID, Type
from .base import Body, Expression, Node, Place, Statement
from .expressions import Assign, Increment
from .places import Variable

LoopStyle = OneOf["for", "while", "do", "goto"]


class Valued(Statement, frozen=True):
    """A statement about one value."""

    value: Expression

    @property
    def subject(self) -> Type:
        return self.value.type


class Declare(Valued, frozen=True):
    variable: Variable

    @property
    def construct(self) -> str:
        return f"{self.variable.qualifier} declaration".lstrip()


class Evaluate(Valued, frozen=True):
    @property
    def construct(self) -> str:
        return "statement" if isinstance(self.value, Assign | Increment) else "discarding"


class Output(Valued, frozen=True):
    """Write a scalar or a vector, with no padding in it, to a buffer slot of its own."""


class Return(Statement, frozen=True):
    value: Expression | None = None


class If(Valued, frozen=True):
    then: Body
    otherwise: Body = ()


class Arm(Statement, frozen=True):
    """A case of a switch, which falls through unless it jumps. Anywhere else it is a block."""

    label: int | None
    body: Body
    more: int = 0
    """How many of the following values it takes too."""

    @property
    def construct(self) -> str:
        return "default" if self.label is None else "case range" if self.more else "case"


class Switch(Valued, frozen=True):
    arms: Body


class Loop(Valued, frozen=True):
    """Runs `value & 3` times, give or take one. Nothing else writes the counter."""

    style: LoopStyle
    counter: Variable
    body: Body

    @property
    def construct(self) -> str:
        return f"{self.style} loop"


class Each(Statement, frozen=True):
    """A loop over an array. The variable is an element, or a reference or a pointer to one."""

    variable: Variable
    array: Place
    body: Body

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


class Jump(Statement, frozen=True):
    keyword: OneOf["break", "continue", "goto"]
    label: int = 0

    @property
    def construct(self) -> str:
        return self.keyword


class Exchange(Statement, frozen=True):
    """Take another lane's value of a variable, through LDS. Each lane must get here."""

    variable: Variable
    distance: int

    @property
    def construct(self) -> str:
        return "exchange through LDS"

    @property
    def subject(self) -> Type:
        return self.variable.type


class Tree(Node, frozen=True, kw_only=True):
    body: Body
    target: str
    flags: tuple[str, ...] = ()
    depth: Depth = "run"
    """The furthest that it goes. Its flags or its image calls may stop it sooner."""
    lanes: int = 32
    seed: int | None = None
    features: tuple[str, ...] = ()
    risky: bool = False
