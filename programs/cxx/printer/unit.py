"""The state of one source being printed, and the table of how each node prints.

A *frame* is the function being printed. What it *needs* from the kernel, such as a buffer or the
lane number, reaches it as extra parameters, so any node is valid in any function.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ..tree.nodes import Node, Variable
from ..tree.types import VOID, Type
from .interface import Interface


class Prefixed(str):
    """Text that starts with a cast or a unary operator."""


class Loose(str):
    """Text that needs parentheses to be an operand."""


def tight(text: str) -> str:
    return f"({text})" if type(text) is Loose else text


def postfixable(text: str) -> str:
    return text if type(text) is str else f"({text})"


@dataclass
class Frame:
    result: Type = VOID
    visible: dict[Variable, str] = field(default_factory=dict)
    needs: dict[str, str] = field(default_factory=dict)
    """The parameter that would bring each name."""
    opening: list[str] = field(default_factory=list)
    """Declarations that go before the body."""
    adopted: dict[Variable, str] = field(default_factory=dict)
    """Variables that no statement in scope declares."""
    jumps: tuple[str, ...] = ("return",)
    """The jump statements that have somewhere to go."""
    constants: dict[str, int] | None = None
    """The values of a template's parameters. None in any other function."""


Render = Callable[["Unit", Any], Any]
_RENDERERS: dict[type[Node], Render] = {}


def prints[R: Render](sort: type[Node]) -> Callable[[R], R]:
    """Register how a node prints: as text, or for a statement as a list of lines."""

    def register(render: R) -> R:
        _RENDERERS[sort] = render
        return render

    return register


class Unit:
    def __init__(self, lanes: int, *, guarding: bool, texture_pointers: bool = False) -> None:
        self.lanes = lanes
        self.guarding = guarding
        """False leaves out the guards that matter only when outputs are compared."""
        self.texture_pointers = texture_pointers
        """The compiler's texture type points at a descriptor, so programs need one of their own."""
        self.interface = Interface(lanes)
        self.declarations: list[str] = []
        self.prologue: list[str] = []
        self.frame = Frame()
        self.runnable = True
        self.portable = True
        self.known: dict[Hashable, Any] = {}
        """What has been declared already, mostly as its name."""
        self._counts: dict[str, int] = {}

    def text(self, node: Node) -> Any:
        return _RENDERERS[type(node)](self, node)

    def operand(self, node: Node) -> str:
        return tight(_RENDERERS[type(node)](self, node))

    def fresh(self, prefix: str) -> str:
        count = self._counts[prefix] = self._counts.get(prefix, 0) + 1
        return f"{prefix}{count}"

    def declare(self, prefix: str, declaration: str) -> str:
        """Put a declaration at the top of the file, once, and give the name that replaces `@`."""
        if (name := self.known.get(declaration)) is None:
            name = self.known[declaration] = self.fresh(prefix) if "@" in declaration else prefix
            self.declarations.append(declaration.replace("@", name))
        return name

    def lane(self) -> str:
        self.frame.needs["lane"] = "int lane"
        return "lane"

    def own_slot(self, row: int = 0) -> str:
        """The index of this lane's value in a table with one row of values after another."""
        if self.lanes == 1:
            return str(row)
        return f"{row * self.lanes} + {self.lane()}" if row else self.lane()

    @contextmanager
    def entering(self, frame: Frame) -> Iterator[Frame]:
        outer, self.frame = self.frame, frame
        yield frame
        self.frame = outer
