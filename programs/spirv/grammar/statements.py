"""Draw functions: their statements, their control flow, and what makes their values observable.

A *digest* is an i32 that depends on some values. A body ends by taking one of its variables and
unused names, and either returns it or adds it to a variable.
"""

from collections.abc import Callable, Sequence

from ....devices.spirv.operations import fit
from ....lowering.spirv.types import BOOL, I32, VOID, Pointer, Scalar, Type, Vector, members
from ..features import IMAGE_FEATURES
from ..tree import (
    Arm,
    Body,
    Carried,
    Empty,
    Expr,
    Function,
    Jump,
    Leave,
    Let,
    Loop,
    Selection,
    Statement,
    constant,
    store,
)
from .arithmetic import convert
from .composites import extract, parts_of, place
from .images import image_operation
from .scope import Scope, splat

DEPTH = 2
NESTING = 2


class FunctionBuilder:
    def __init__(self, scope: Scope, result: Type) -> None:
        self.scope, self.choices, self.result = scope, scope.choices, result
        self.nesting = 0
        self.total: Expr | None = None
        """The variable that inner bodies add their digests to."""
        table: list[tuple[object, int, Callable[[], Statement | None]]] = [
            (True, 6, self.let),
            ("variables" in scope.features, 2, self.variable),
            ("variables" in scope.features, 2, self.store),
            (scope.functions, 4, self.call),
            ("block-arguments" in scope.features, 1, self.jump),
            ("selections" in scope.features, 3, self.selection),
            ("loops" in scope.features, 3, self.loop),
            ("empty-regions" in scope.features, 1, self.empty),
            (scope.features & IMAGE_FEATURES, 5, self.image),
        ]
        self.makers = [make for wanted, weight, make in table if wanted for _ in range(weight)]

    def build(
        self, name: str, types: Sequence[Type], resources: Sequence[Expr], length: int
    ) -> Function:
        scope = self.scope
        with scope.nested():
            parameters = tuple(scope.declare(type_) for type_ in types)
            loads = {self.bind(each): scope.visible[-1] for each in resources}
            body: Body = ()
            if "variables" in scope.features:
                initial = scope.literal(I32)
                body += (
                    self.bind(
                        Expr("Variable", Pointer(I32), (initial,), scope.maybe("initialisers"))
                    ),
                )
                self.total = scope.visible.pop()
            start = len(scope.visible)
            body += self.statements(length)
            result = self.outcome(start)
        body = (*(load for load, name in loads.items() if name in scope.used), *body)
        control = self.choices.pick(("Inline", "DontInline")) if scope.maybe("controls") else "None"
        return Function(name, parameters, body, result, control)

    def outcome(self, start: int) -> Expr:
        if self.result != I32:
            return self.scope.value(self.result, DEPTH)
        totals = [Expr("Load", I32, (self.total,))] if self.total else []
        return self.mix([*totals, *self.digests(start)] or [self.scope.value(I32, DEPTH)])

    def statements(self, length: int) -> Body:
        drawn = (self.choices.pick(self.makers)() for _ in range(length))
        return tuple(statement for statement in drawn if statement)

    def inner(self, start: int, length: int, exits: bool = False) -> Body:
        """The caller opens the scope, in which the names from `start` on are new."""
        self.nesting += 1
        body = self.statements(length)
        if exits:
            to = self.choices.pick(("merge", "continue"))
            body += (Leave(to, self.scope.value(BOOL, DEPTH)), *self.statements(1))
        self.nesting -= 1
        return body + self.observe(start)

    def observe(self, start: int) -> Body:
        if not self.total or not (digests := self.digests(start)):
            return ()
        before = Expr("IMul", I32, (Expr("Load", I32, (self.total,)), constant(I32, 3)))
        return (store(self.total, self.mix([before, *digests])),)

    def bind(self, value: Expr) -> Let:
        return Let("" if value.type == VOID else str(self.scope.declare(value.type).data), value)

    def let(self) -> Let:
        return self.bind(self.scope.value(self.scope.some_type(), DEPTH))

    def variable(self) -> Let:
        scope, type_ = self.scope, self.scope.some_type()
        # Within a loop, it would be unclear how often an initialiser takes effect.
        initialised = (
            not self.nesting and scope.can_spell(type_) and scope.maybe("initialisers", 0.7)
        )
        value = scope.literal(type_) if initialised else scope.operand(type_, DEPTH)
        return self.bind(Expr("Variable", Pointer(type_), (value,), initialised))

    def store(self) -> Let | None:
        if not (pointer := self.scope.variable()):
            return None
        parts = list(parts_of(_target(pointer)))
        if parts and self.scope.maybe("access-chains", 0.7):
            pointer = place(self.scope, pointer, self.choices.pick(parts)[0], 1)
        return store(pointer, self.scope.operand(_target(pointer), DEPTH))

    def call(self) -> Let | None:
        scope, callee = self.scope, self.choices.pick(self.scope.functions)
        assert callee.result
        arguments = []
        for type_ in (each.type for each in callee.parameters):
            if not isinstance(type_, Pointer):
                arguments.append(scope.operand(type_, 1))
            elif variable := scope.recall(lambda each, wanted=type_: each == wanted):
                arguments.append(variable)
            else:
                return self.bind(Expr("Variable", type_, (scope.leaf(type_.target),), False))
        return self.bind(Expr("FunctionCall", callee.result.type, tuple(arguments), callee.name))

    def image(self) -> Let | None:
        operation = image_operation(self.scope, 1)
        return operation and self.bind(operation)

    def empty(self) -> Empty:
        return Empty(self.choices.pick(("selection", "loop")), self.scope.fresh(VOID).data)

    def passed(self, most: int) -> list[Expr]:
        types = [self.scope.some_type() for _ in range(self.choices.between(1, most))]
        return [self.scope.operand(type_, 1) for type_ in types]

    def jump(self) -> Jump:
        return Jump(tuple(map(self.bind, self.passed(3))))

    def weights(self) -> tuple[int, ...]:
        if not self.scope.maybe("weights"):
            return ()
        return self.choices.below(10), self.choices.pick((1, 7, 2**31 - 1))

    def control(self, *hints: str) -> str:
        return self.choices.pick(hints) if self.scope.maybe("controls") else ""

    def selection(self) -> Selection | None:
        scope, choices = self.scope, self.choices
        if self.nesting >= NESTING:
            return None
        types = [each.type for each in self.passed(2)] if scope.maybe("yields", 0.6) else []
        with scope.nested():
            header: Body = ()
            if scope.maybe("header-statements", 0.7):
                start = len(scope.visible)
                header = (self.let(), *filter(None, [self.store()]), *self.observe(start))
            cases: tuple[int, ...] = ()
            if scope.maybe("switches"):
                scalar = choices.pick(scope.palette.ints)
                shift = choices.pick((0, 0 if scalar.sign == "u" else -2))
                selector = Expr("IAdd", scalar, (scope.below(4, scalar, 1), splat(scalar, shift)))
                cases = tuple(fit(scalar, at + shift) for at in range(choices.between(1, 3)))
            else:
                selector = scope.value(BOOL, DEPTH)
            arms = self.arms(len(cases) + 1 if cases else 2, types)
        results = tuple(scope.declare(type_) for type_ in types)
        weights = () if cases else self.weights()
        control = self.control("Flatten", "DontFlatten")
        return Selection(header, selector, arms, results, cases, weights, control)

    def arms(self, count: int, types: Sequence[Type]) -> tuple[Arm, ...]:
        scope = self.scope
        blockless = {self.choices.below(count)} if self.choices.chance(0.4) else set()
        if scope.maybe("merge-only", 0.6):
            blockless = {0, 1}
        returning = self.choices.below(count) if scope.maybe("early-returns") else None
        # Arms that only store to one variable are what passes turn into a Select.
        shared = scope.variable() if self.choices.chance(0.2) else None
        arms = []
        for at in range(count):
            with scope.nested():
                start, bindings, body, returns = len(scope.visible), (), (), None
                if at not in blockless:
                    if scope.maybe("block-arguments", 0.4):
                        bindings = self.jump().bindings
                    if shared:
                        body = (store(shared, scope.leaf(_target(shared))),)
                    else:
                        body = self.inner(start, self.choices.between(0, 2))
                    returns = self.outcome(start) if at == returning else None
                values = () if returns else tuple(scope.operand(type_, 1) for type_ in types)
                arms.append(Arm(bindings, body, values, returns, at not in blockless))
        return tuple(arms)

    def loop(self) -> Loop | None:
        scope = self.scope
        if self.nesting >= NESTING:
            return None
        trips = scope.below(4, I32, 1)
        initials = self.passed(2) if self.choices.chance(0.7) else []
        with scope.nested():
            counter = scope.declare(I32)
            start = len(scope.visible)
            names = [scope.declare(each.type) for each in initials]
            body = self.inner(start, self.choices.between(1, 3), scope.maybe("loop-exits", 0.7))
            following = [scope.operand(each.type, DEPTH) for each in initials]
        carried = tuple(
            Carried(
                str(name.data),
                initial,
                next_,
                str(scope.declare(name.type).data) if scope.maybe("loop-yields", 0.8) else "",
            )
            for name, initial, next_ in zip(names, initials, following, strict=True)
        )
        return Loop(
            str(counter.data),
            trips,
            carried,
            body,
            tested_last=scope.maybe("tested-last"),
            merge_arguments=any(each.result for each in carried) and self.choices.chance(0.5),
            weights=self.weights(),
            control=self.control("Unroll", "DontUnroll"),
        )

    def digests(self, start: int) -> list[Expr]:
        unused = [
            name
            for name in self.scope.visible[start:]
            if name not in self.scope.used or isinstance(name.type, Pointer)
        ]
        return [digest for name in unused for digest in self.digest(name)]

    def digest(self, value: Expr) -> list[Expr]:
        scope, type_ = self.scope, value.type
        if isinstance(type_, Pointer):
            return self.digest(Expr("Load", type_.target, (value,)))
        if members(type_):
            leaves = [path for path, part in parts_of(type_) if not members(part)]
            paths = dict.fromkeys(self.choices.pick(leaves) for _ in range(2))
            return [each for path in paths for each in self.digest(extract(scope, value, path))]
        if type_ == BOOL:
            return [Expr("Select", I32, (value, constant(I32, 5), constant(I32, 16)))]
        if type_ == Scalar("int", 64) and "vectors" in scope.features:
            return self.digest(Expr("Bitcast", Vector(I32, 2), (value,)))
        return [convert(scope, value, I32)]

    def mix(self, digests: Sequence[Expr]) -> Expr:
        total, *others = digests
        for other in others:
            total = Expr(self.choices.pick(("IAdd", "BitwiseXor", "ISub")), I32, (total, other))
        return total


def _target(pointer: Expr) -> Type:
    assert isinstance(pointer.type, Pointer)
    return pointer.type.target
