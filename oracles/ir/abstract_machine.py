"""What an instruction may ask of the machine that executes it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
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


class AbstractMachine(Memory, ABC):
    def __init__(self, *, heed_volatile: bool) -> None:
        super().__init__(heed_volatile=heed_volatile)
        self.promises: list[Promise] = []
        """Those that no node carries."""

    def promise(self, text: str, about: tuple[Term, ...]) -> None:
        self.promises.append(Promise(text, self.guard, about))

    @abstractmethod
    def apply(self, operation: Operation, type_: Type, arguments: tuple[Term, ...]) -> Term: ...

    @abstractmethod
    def resolve(self, value: Term | Deferred) -> Term: ...

    @abstractmethod
    def evaluate(self, expression: str) -> Term: ...

    @abstractmethod
    def address_of(self, name: str) -> Term: ...
