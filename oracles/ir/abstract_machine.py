"""What an instruction may ask of the machine that executes it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import NamedTuple

from ...lowering.ir.types import Type
from .memory import Memory
from .terms import Operation, Term

type Deferred = Callable[[AbstractMachine], Term]
"""A constant that names a global or has gaps, and so needs one side's terms."""


class Promise(NamedTuple):
    text: str
    guard: Term
    about: tuple[Term, ...]


class Callee(NamedTuple):
    operation: Operation
    result: Type
    template: str


class AbstractMachine(Memory, ABC):
    def __init__(self, *, heed_volatile: bool) -> None:
        super().__init__(heed_volatile=heed_volatile)
        self.promises: list[Promise] = []
        """Those that no node carries."""
        self.templates: dict[Term, str] = {}
        """Of the instruction that made each call, atomic or freeze."""
        self.marked: set[Term] = set()
        """The escaped variables whose lifetime has a marker."""
        self.defined: set[Term] = set()
        """The arguments that are sure to have a value."""

    def promise(self, text: str, about: tuple[Term, ...]) -> None:
        self.promises.append(Promise(text, self.guard, about))

    def perform(
        self, kind: str, head: Hashable, parts: tuple[Term, ...], bits: int, template: str
    ) -> Term:
        """An effect that is not looked into, and its result."""
        node = self.affect(kind, head, parts)
        self.templates[node] = template
        return self.value("result", bits, None, (node,)) if bits else node

    @abstractmethod
    def apply(self, callee: Callee, arguments: tuple[Term, ...]) -> Term: ...

    @abstractmethod
    def resolve(self, value: Term | Deferred) -> Term: ...

    @abstractmethod
    def evaluate(self, expression: str) -> Term: ...

    @abstractmethod
    def address_of(self, name: str) -> Term: ...
