"""What the grammar knows while it draws one program, and the table of ways to make a value.

A *producer* makes an expression of a wanted type, or gives None where it cannot.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from ....devices.spirv.operations import Value, fit
from ....lowering.spirv.types import Matrix, Pointer, Scalar, Type, Vector, members, scalar_of
from ...choices import Choices
from ..features import OPERATIONS
from ..tree import Expr, Function, constant, named
from .values import Palette, draw_value

Producer = Callable[["Scope", Type, int], Expr | None]

_PRODUCERS: list[tuple[Producer, str | None, tuple[str, ...]]] = []
_ATTEMPTS = 4


def producer(
    kinds: str, feature: str | None = None, weight: int = 1
) -> Callable[[Producer], Producer]:
    """Register for some of `int`, `float` and `bool`, as scalars and vectors, and `aggregate`."""

    def register(function: Producer) -> Producer:
        _PRODUCERS.extend([(function, feature, tuple(kinds.split()))] * weight)
        return function

    return register


ANY = "int float bool aggregate"


class Scope:
    def __init__(self, choices: Choices, features: frozenset[str]) -> None:
        self.choices, self.features = choices, features
        self.palette = Palette(choices, features)
        self.visible: list[Expr] = []
        self.used: set[Expr] = set()
        self.functions: list[Function] = []
        self._numbers = count()
        self._producers = {
            kind: [
                function
                for function, feature, kinds in _PRODUCERS
                if kind in kinds and (feature is None or feature in features)
            ]
            for kind in ANY.split()
        }

    def maybe(self, feature: str, probability: float = 0.5) -> bool:
        return feature in self.features and self.choices.chance(probability)

    def operation(self, names: Sequence[str]) -> str | None:
        """One of those that the features allow."""
        allowed = [op for op in names if op not in OPERATIONS or OPERATIONS[op] in self.features]
        return self.choices.pick(allowed) if allowed else None

    def fresh(self, type_: Type) -> Expr:
        return named(f"v{next(self._numbers)}", type_)

    def declare(self, type_: Type) -> Expr:
        self.visible.append(self.fresh(type_))
        return self.visible[-1]

    @contextmanager
    def nested(self) -> Iterator[None]:
        outer = len(self.visible)
        yield
        del self.visible[outer:]

    def some_type(self) -> Type:
        return self.choices.pick(self.palette.types)

    def recall(self, wanted: Callable[[Type], object]) -> Expr | None:
        """A name in scope, by preference a recent one."""
        found = [each for each in self.visible if wanted(each.type)]
        if not found:
            return None
        name = self.choices.pick(found[-2:] if self.choices.chance(0.5) else found)
        self.used.add(name)
        return name

    def variable(self, wanted: Callable[[Type], object] = lambda _: True) -> Expr | None:
        return self.recall(lambda type_: isinstance(type_, Pointer) and wanted(type_.target))

    def value(self, type_: Type, depth: int) -> Expr:
        if depth > 0:
            kind = scalar_of(type_).kind if isinstance(type_, Scalar | Vector) else "aggregate"
            for _ in range(_ATTEMPTS):
                if made := self.choices.pick(self._producers[kind])(self, type_, depth - 1):
                    return made
        return self.leaf(type_)

    def operand(self, type_: Type, depth: int) -> Expr:
        return self.value(type_, self.choices.between(0, depth))

    def operands(self, type_: Type, depth: int) -> tuple[Expr, Expr]:
        """Sometimes one name twice, or two constants, since folders look for those."""
        first = self.operand(type_, depth)
        if first.op == "name" and self.choices.chance(0.1):
            return first, first
        if first.op == "constant" and self.choices.chance(0.4):
            return first, self.literal(type_)
        return first, self.operand(type_, depth)

    def leaf(self, type_: Type) -> Expr:
        if self.choices.chance(0.75) and (name := self.recall(lambda each: each == type_)):
            return name
        if isinstance(type_, Scalar | Vector) or (
            self.can_spell(type_) and self.choices.chance(0.5)
        ):
            return self.literal(type_)
        return self.assemble(type_, 0)

    def can_spell(self, type_: Type) -> bool:
        """Whether the type has constants. It is unclear if a matrix's go by row or by column."""
        if isinstance(type_, Scalar | Vector):
            return True
        allowed = "aggregate-constants" in self.features and not isinstance(type_, Matrix)
        return allowed and all(map(self.can_spell, members(type_)))

    def literal(self, type_: Type) -> Expr:
        return constant(type_, draw_value(self.choices, type_))

    def assemble(self, type_: Type, depth: int) -> Expr:
        parts = tuple(self.operand(each, depth) for each in members(type_))
        if self.maybe("construct", 0.8):
            return Expr("CompositeConstruct", type_, parts)
        whole = Expr("Undef", type_)
        for at, part in enumerate(parts):
            whole = Expr("CompositeInsert", type_, (part, whole), (at,))
        return whole

    def below(self, limit: int, type_: Type, depth: int) -> Expr:
        """Integers that are less than `limit`, whatever the inputs."""
        if self.choices.chance(0.5):
            drawn = tuple(self.choices.below(limit) for _ in members(type_))
            return constant(type_, drawn or self.choices.below(limit))
        mask = (1 << limit.bit_length() - 1) - 1
        return Expr("BitwiseAnd", type_, (self.operand(type_, depth), splat(type_, mask)))


def splat(type_: Type, number: Value) -> Expr:
    value = fit(scalar_of(type_), number)
    return constant(type_, (value,) * len(members(type_)) or value)
