"""The state of one program being generated, and the tables of rules that it draws from."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ....lowering.catalog import BUILTINS, Builtin
from ...choices import Choices
from ..tree.nodes import (
    Address,
    Declare,
    Expression,
    Function,
    Intrinsic,
    Node,
    Statement,
    Storage,
    Variable,
)
from ..tree.types import Qualifier, Type
from ..tree.values import simplest
from .scope import UNLIMITED, Scope

StatementRule = Callable[["Builder"], Statement | None]

NUMBERS = ("integer", "float", "vector")
RECORDS = ("struct", "union", "class")
VALUES = (*NUMBERS, *RECORDS, "bool", "enum", "pointer", "texture", "sampler")
"""Sorts of types, by what can be done with them. An array is no value: it is never copied."""

Rules = list[tuple[str, Callable[..., Any]]]
"""Each with its feature, and as often as its weight."""

_TRIES = 10
_MOST_SETBACKS = 100
"""Tries within tries multiply, and never end where nearly everything is avoided."""
_RULES: dict[str, Rules] = defaultdict(list)
"""By what they make: "statement", or such as "float leaf" and "float branch"."""


def expression_rule[E: Callable[..., Expression | None]](
    sorts: Collection[str], weight: int, feature: str = "", *, leaf: bool = False
) -> Callable[[E], E]:
    """The rule takes the builder, the type wanted, and how much deeper its operands may nest."""

    def register(rule: E) -> E:
        for sort in sorts:
            _RULES[f"{sort} {'leaf' if leaf else 'branch'}"] += [(feature, rule)] * weight
        return rule

    return register


def statement_rule[S: StatementRule](weight: int, feature: str = "") -> Callable[[S], S]:
    def register(rule: S) -> S:
        _RULES["statement"] += [(feature, rule)] * weight
        return rule

    return register


@dataclass(frozen=True)
class Limits:
    """What the user, the target and the compiler allow."""

    target: str
    builtins: tuple[Builtin, ...] = BUILTINS
    """The image builtins to call. With none, a program has no textures either."""
    always: frozenset[str] = frozenset()
    never: frozenset[str] = frozenset()
    avoided: frozenset[str] = frozenset()
    """Traits that the compiler fails on. They are avoided."""
    tolerated: frozenset[str] = frozenset()
    """Avoided traits that this program may have."""
    lacking: frozenset[str] = frozenset()
    """Avoided traits that the compiler does not have. A builtin's name stands for all its calls."""
    runs: bool = True


class Avoided(Exception):
    """A rule made a node with an avoided trait, so another rule must be drawn."""


class Builder:
    def __init__(self, choices: Choices, limits: Limits, features: set[str]) -> None:
        self.choices, self.limits = choices, limits
        self.chance, self.pick, self.below = choices.chance, choices.pick, choices.below
        self.features = features | {""}
        self.scope = Scope()
        self.types: dict[Type, str] = {}
        """The program's own types, each with its feature. There are few, so that they meet."""
        self.insisted: set[Type] = set()
        """Those that the user asked for, though the compiler cannot even declare them."""
        self.fuel = 0
        """Statements left to make."""
        self.risky = False
        self.used: list[str] = []
        """Features, with repeats."""
        self.functions: list[Function] = []
        """Pure ones, which may be called again."""
        self.function_count = 0
        self._numbers = 0
        self._setbacks = 0
        self._enabled: dict[str, Rules] = {}

    def wants(self, feature: str, probability: float) -> bool:
        """Draw an option of a rule that belongs to a feature of its own."""
        if feature in self.features and self.chance(probability):
            self.used.append(feature)
            return True
        return False

    def number(self) -> int:
        self._numbers += 1
        return self._numbers

    def variable(
        self,
        type: Type,
        storage: Storage = "local",
        initial: Expression | None = None,
        qualifier: Qualifier = "",
    ) -> Variable:
        return self.vet(Variable(type, self.number(), storage, initial, qualifier))

    def some_type(self, sorts: Collection[str]) -> Type | None:
        fitting = [type for type in self.types if type.sort in sorts]
        return self.pick(fitting) if fitting else None

    def vet[N: Node](self, node: N) -> N:
        """Let a node through, unless the compiler is known to fail on it."""
        limits = self.limits
        if isinstance(node, Intrinsic) and node.builtin.name in limits.lacking:
            raise Avoided
        if limits.avoided and (trait := node.trait) in limits.avoided:
            insisted = not self.insisted.isdisjoint(node.subject.within)
            if trait not in limits.tolerated and not insisted:
                raise Avoided
            self.risky = True
        return node

    def regardless[N: Node](self, make: Callable[[], N]) -> N:
        """What a program cannot do without: clear of the avoided traits if it can be."""
        for _ in range(_TRIES):
            with suppress(Avoided):
                return make()
        limits = self.limits
        self.limits = replace(limits, tolerated=limits.avoided - limits.lacking)
        try:
            return make()
        finally:
            self.limits = limits

    def expression(self, type: Type, depth: int) -> Expression:
        if feature := self.types.get(type):
            self.used.append(feature)
        made = self._first(f"{type.sort} branch", type, depth - 1) if depth > 0 else None
        return made or self._first(f"{type.sort} leaf", type, 0) or self._simplest(type)

    def _simplest(self, type: Type) -> Expression:
        value = simplest(type)
        if isinstance(value, Address):  # the printer will declare what it points at
            self.vet(Declare(self._simplest(value.place.type), Variable(value.place.type, 0)))
        for held in type.within[1:]:
            self._simplest(held)
        return self.vet(value)

    def operand(self, type: Type, depth: int) -> Expression:
        """An expression that is often shallower than it might be, which keeps trees lean."""
        return self.expression(type, depth if depth and self.chance(0.4) else 0)

    def in_order(self, makers: Iterable[Callable[[], Expression]]) -> list[Expression]:
        """Operands that C++ evaluates in order, so that each may name what another changes."""
        scope = self.scope
        named, locked = set(scope.named), scope.locked
        all_named, all_locked, made = scope.named, locked, []
        try:
            for make in makers:
                scope.named, scope.locked = set(named), locked
                made.append(make())
                all_named |= scope.named
                all_locked |= scope.locked
        finally:
            scope.named, scope.locked = all_named, all_locked
        return made

    def statement(self) -> Statement | None:
        return self.sequenced(lambda: self._first("statement"))

    def sequenced[N: Node](self, make: Callable[[], N | None]) -> N | None:
        """Make one statement, which starts afresh as to what it has named and changed."""
        scope = self.scope
        named, locked, horizon = scope.named, scope.locked, scope.horizon
        scope.named, scope.horizon = set(), UNLIMITED
        self.fuel -= 1
        try:
            return make()
        except Avoided:
            return None
        finally:
            named |= scope.named
            scope.named, scope.locked, scope.horizon = named, locked, horizon

    def _first(self, goal: str, *wanted: object) -> Any:
        """What the first rule to fit makes."""
        if (rules := self._enabled.get(goal)) is None:
            rules = self._enabled[goal] = [r for r in _RULES[goal] if r[0] in self.features]
        used, declared = len(self.used), len(self.scope.locals)
        risky, fuel = self.risky, self.fuel
        for _ in range(_TRIES if rules else 0):
            feature, rule = rules[self.below(len(rules))]
            try:
                if made := rule(self, *wanted):
                    self.vet(made)
                    self.used.append(feature)
                    return made
            except Avoided:
                self._setbacks += 1
            del self.used[used:], self.scope.locals[declared:]
            self.risky, self.fuel = risky, fuel
            if self._setbacks > _MOST_SETBACKS:
                break
        return None
