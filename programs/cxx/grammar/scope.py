"""What a program may touch at the point being generated, so that it stays well defined.

Order of evaluation. An effect inside an expression is on a *private* variable, one whose address is
never taken, and nothing else in that statement names the variable. A *pure* function writes only
its own variables, and only pure ones are called inside an expression.

Lifetimes. A value that holds a pointer is made only from variables no deeper than the *horizon*,
which is the depth of the variable that will keep it.
"""

from dataclasses import dataclass, field
from typing import Literal

from ..tree.nodes import Jump, Variable
from ..tree.types import VOID, Type

UNLIMITED = 1 << 10


@dataclass(slots=True, eq=False)
class Binding:
    variable: Variable
    depth: int
    """Of the block that declares it. -1 for a variable that is not local."""
    writable: bool
    role: Literal["", "private", "exposed"] = ""
    unread: bool = True
    """Whether it holds a value that has yet to flow anywhere."""


@dataclass(slots=True)
class Context:
    """Of the function being generated."""

    pure: bool = False
    result: Type = VOID
    first_depth: int = 0
    """That of its parameters. A lambda sees shallower variables, which are not its own."""
    jumps: tuple[Jump, ...] = ()


@dataclass(slots=True)
class Scope:
    locals: list[Binding] = field(default_factory=list)
    globals: list[Binding] = field(default_factory=list)
    context: Context = field(default_factory=Context)
    depth: int = 0
    horizon: int = UNLIMITED
    named: set[Binding] = field(default_factory=set)
    """By the statement so far."""
    locked: frozenset[Binding] = frozenset()
    """Changed inside the statement, which must not name them again."""

    def bind(self, variable: Variable, *, writable: bool = True) -> Binding:
        writable = writable and variable.qualifier != "const"
        if variable.storage == "local":
            self.locals.append(binding := Binding(variable, self.depth, writable))
        else:
            self.globals.append(binding := Binding(variable, -1, writable, "exposed", unread=False))
        return binding

    def owns(self, binding: Binding) -> bool:
        return binding.depth >= self.context.first_depth

    def visible(self) -> list[Binding]:
        everything = self.locals + self.globals
        return (
            [each for each in everything if each not in self.locked] if self.locked else everything
        )
