"""Work out what a program computes from its tree alone: the third opinion on every path."""

from collections.abc import Hashable, Sequence
from functools import lru_cache

from ...corpus.launch import Launch, Outputs, Sampler
from ...devices.spirv.images import Images
from ...devices.spirv.memory import Variable
from ...devices.spirv.operations import Undefined, Value, compute, observed, signed
from ...lowering.spirv.types import VOID, Scalar, scalar_of
from .inputs import function_launch, globals_of, slots
from .tree import Body, Expr, Function, Jump, Leave, Let, Loop, Module, Program, Selection

TRIP_LIMIT = 8
_FORMS = {"Lod": 2, "Grad": 4}

Lanes = tuple[tuple[Hashable, ...], ...]
Names = dict[object, Value]


class _Returned(Exception):
    pass


class Evaluation:
    """Raises `Undefined` unless the program is fully defined on each of its lanes."""

    def __init__(self, module: Module, lanes: Lanes) -> None:
        self._functions = {each.name: each for each in module.functions}
        entry = module.functions[-1]
        assert entry.result
        resources = globals_of(module)
        bound = [each.data[1] for each in resources if isinstance(each.data, tuple)]
        parameters = [scalar_of(each.type) for each in entry.parameters]
        self.launch: Launch = function_launch(entry.name, parameters, lanes, bound)
        self.seen: dict[Expr, Value] = {}
        """The last value that each expression had."""
        self._images = Images(self.launch)
        for at, resource in enumerate(resources):
            alike = [isinstance(each, Sampler) for each in bound[: at + 1]]
            self.seen[resource] = Variable([alike.count(alike[-1]) - 1])
        self._result_type: Scalar = scalar_of(entry.result.type)
        self._results = [[observed(self._call(entry, lane))] for lane in lanes]

    @property
    def expected(self) -> Outputs | None:
        """None if the outputs rest on how the driver filters."""
        buffers = self.launch.buffers[0].data, slots([self._result_type], self._results)
        outputs = Outputs("ok", buffers=buffers, images=self._images.contents())
        return None if self._images.sampled else outputs

    def _call(self, function: Function, arguments: Sequence[Value]) -> Value:
        names: Names = {p.data: a for p, a in zip(function.parameters, arguments, strict=True)}
        try:
            self._run(function.body, names)
        except _Returned as early:
            return early.args[0]
        return function.result and self._value(function.result, names)

    def _run(self, body: Body, names: Names) -> str | None:
        """Where a `Leave` goes, if one is taken."""
        for statement in body:
            match statement:
                case Let(name, value):
                    names[name] = self._value(value, names)
                case Jump(bindings):
                    self._run(bindings, names)
                case Leave(to, condition) if observed(self._value(condition, names)):
                    return to
                case Selection():
                    self._select(statement, names)
                case Loop():
                    self._loop(statement, names)
        return None

    def _select(self, node: Selection, names: Names) -> None:
        self._run(node.header, names)
        selector = observed(self._value(node.selector, names))
        # What the header passes on, it works out for every arm.
        passed = []
        for arm in node.arms:
            self._run(arm.bindings, names)
            passed.append([] if arm.has_block else [self._value(x, names) for x in arm.values])
        if node.cases:
            taken = node.cases.index(selector) + 1 if selector in node.cases else 0
        else:
            taken = 0 if selector else 1
        arm = node.arms[taken]
        self._run(arm.body, names)
        if arm.returns:
            raise _Returned(self._value(arm.returns, names))
        values = passed[taken] or [self._value(each, names) for each in arm.values]
        names.update(zip((each.data for each in node.results), values, strict=True))

    def _loop(self, node: Loop, names: Names) -> None:
        trips = signed(observed(self._value(node.trips, names)), 32)
        if trips > TRIP_LIMIT:
            raise Undefined("a loop runs for too long")
        values = [self._value(each.initial, names) for each in node.carried]
        for counter in range(TRIP_LIMIT + 1):
            names[node.counter] = counter
            names.update(zip((each.name for each in node.carried), values, strict=True))
            if not node.tested_last and counter >= trips:
                break
            left = self._run(node.body, names)
            if left is None:
                values = [self._value(each.next, names) for each in node.carried]
            if left == "merge" or (node.tested_last and counter + 1 >= trips):
                break
        names.update({each.result: names[each.name] for each in node.carried})

    def _value(self, expr: Expr, names: Names) -> Value:
        op = expr.op
        if op == "constant":
            return expr.data
        if op == "global":
            return self.seen[expr]
        if op == "name":
            value = names[expr.data]
        else:
            value = self._apply(expr, [self._value(each, names) for each in expr.args])
        self.seen[expr] = value
        return value

    def _apply(self, expr: Expr, values: list[Value]) -> Value:
        match expr.op:
            case "Variable":
                return Variable(values)
            case "Load":
                return values[0].load()
            case "Store":
                return values[0].store(values[1])
            case "AccessChain":
                return Variable(values[0].cell, (*values[0].path, *values[1:]))
            case "FunctionCall":
                return self._call(self._functions[str(expr.data)], values)
            case op if "Image" in op:
                return self._images.apply(op, values, _FORMS.get(str(expr.data), 0))
        first = expr.args[0].type if expr.args else VOID
        indices = expr.data if isinstance(expr.data, tuple) else ()
        return compute(expr.op, expr.type, first, values, indices)


_evaluation = lru_cache(maxsize=128)(Evaluation)


def evaluate(program: Program) -> Evaluation:
    """Remembered for a while: a program is checked when it is made, and again when printed."""
    return _evaluation(program.module, program.lanes)
