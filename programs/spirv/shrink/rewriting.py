"""Apply edits to a tree, and mend what they leave dangling."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import astuple, replace

from ....devices.spirv.operations import Value, from_bits
from ....lowering.spirv.types import Pointer, Scalar, Type, Vector, members, scalar_of
from ...trees import Node, map_children
from ..tree import Arm, Body, Expr, Function, Jump, Leave, Let, Loop, Module, Selection, constant


class Replace(NamedTuple):
    """Of every node equal to `old`. In a list of nodes, a tuple takes its place in the list."""

    old: Node
    new: Node | tuple[Node, ...]


class Dangling(Exception):
    """Something is used that is gone, and nothing can stand in for it."""


def rewrite(root: Module, edits: Sequence[Replace]) -> Module:
    table = dict(reversed(edits))

    def visit(value: Any, applied: frozenset[Node]) -> Any:
        if type(value) is tuple:
            parts = [(each, visit(each, applied)) for each in value]
            spliced = (
                new if isinstance(old, Node) and type(new) is tuple else (new,)
                for old, new in parts
            )
            return tuple(each for part in spliced for each in part)
        if not isinstance(value, Node):
            return value
        if value in table and value not in applied:
            return visit(table[value], applied | {value})
        return type(value)(*(visit(each, applied) for each in astuple(value)))

    return visit(root, frozenset())


def stand_in(type_: Type, value: Value = None) -> Expr:
    """A leaf of the type: that value if a constant can spell it, and else any."""
    if isinstance(type_, Scalar | Vector):
        zero = from_bits(scalar_of(type_), 0)
        # Adding zero also turns -0.0, which equals 0.0 and would share its constant, into it.
        known = [
            type(zero)((x or zero) + zero) for x in (value if isinstance(value, tuple) else [value])
        ]
        parts = (known * 4)[: len(members(type_))]
        return constant(type_, tuple(parts) or known[0])
    if members(type_):
        return Expr("Undef", type_)
    raise Dangling


def spelled(type_: Type, value: Value) -> list[Expr]:
    """An aggregate with that value, put together member by member. Other types give none."""
    if isinstance(type_, Vector) or not members(type_):
        return []
    whole = Expr("Undef", type_)
    for at, member in enumerate(members(type_)):
        known = value and value[at]
        [part] = spelled(member, known) or [stand_in(member, known)]
        whole = Expr("CompositeInsert", type_, (part, whole), (at,))
    return [whole]


class Mender:
    """Puts the values that they last had in place of names and calls whose source has gone."""

    def __init__(self, seen: Mapping[Expr, Value]) -> None:
        self._seen = seen
        self._functions: dict[Hashable, Function] = {}

    def module(self, module: Module) -> Module:
        for function in module.functions:
            scope = {each.data for each in function.parameters}
            body = self._body(function.body, scope)
            result = function.result and self._expr(function.result, scope)
            self._functions[function.name] = replace(function, body=body, result=result)
        return Module(tuple(self._functions.values()))

    def _expr(self, expr: Expr, scope: set[Hashable]) -> Expr:
        try:
            if expr.op == "name" and expr.data not in scope:
                raise Dangling
            if expr.op == "FunctionCall":
                callee = self._functions.get(expr.data)
                if not callee or not callee.result or callee.result.type != expr.type:
                    raise Dangling
                if [each.type for each in callee.parameters] != [each.type for each in expr.args]:
                    raise Dangling
            return map_children(expr, lambda each: self._expr(each, scope)) if expr.args else expr
        except Dangling:
            return stand_in(
                expr.type, None if isinstance(expr.type, Pointer) else self._seen.get(expr)
            )

    def _lets(self, lets: Sequence[Let], scope: set[Hashable]) -> tuple[Let, ...]:
        return tuple(replace(let, value=self._expr(let.value, scope)) for let in lets)

    def _body(self, body: Body, scope: set[Hashable], *, in_loop: bool = False) -> Body:
        """Adds to `scope` what the body binds."""
        mended = []
        for statement in body:
            match statement:
                case Let(name):
                    try:
                        mended += self._lets([statement], scope)
                        scope.add(name)
                    except Dangling:
                        continue
                case Jump(bindings):
                    mended.append(Jump(self._lets(bindings, scope)))
                    scope.update(each.name for each in bindings)
                case Leave(to, condition):
                    mended += [Leave(to, self._expr(condition, scope))] if in_loop else []
                case Selection():
                    mended.append(self._selection(statement, set(scope)))
                    scope.update(each.data for each in statement.results)
                case Loop():
                    mended.append(self._loop(statement, set(scope)))
                    scope.update(each.result for each in statement.carried)
                case _:
                    mended.append(statement)
        return tuple(mended)

    def _selection(self, node: Selection, scope: set[Hashable]) -> Selection:
        header = self._body(node.header, scope)
        # An arm that no longer returns has to yield something.
        anything = tuple((spelled(x.type, None) or [stand_in(x.type)])[0] for x in node.results)
        filled = (x if x.returns or x.values else replace(x, values=anything) for x in node.arms)
        arms = tuple(self._arm(arm, set(scope)) for arm in filled)
        if any(not arm.returns and len(arm.values) != len(node.results) for arm in arms):
            raise Dangling
        return replace(node, header=header, selector=self._expr(node.selector, scope), arms=arms)

    def _arm(self, arm: Arm, scope: set[Hashable]) -> Arm:
        bindings = self._lets(arm.bindings, scope)
        scope.update(each.name for each in bindings)
        body = self._body(arm.body, scope)
        values = tuple(self._expr(each, scope) for each in arm.values)
        returns = arm.returns and self._expr(arm.returns, scope)
        return replace(arm, bindings=bindings, body=body, values=values, returns=returns)

    def _loop(self, node: Loop, scope: set[Hashable]) -> Loop:
        trips = self._expr(node.trips, scope)
        initials = [self._expr(each.initial, scope) for each in node.carried]
        scope.update([node.counter, *(each.name for each in node.carried)])
        body = self._body(node.body, scope, in_loop=True)
        carried = tuple(
            replace(each, initial=initial, next=self._expr(each.next, scope))
            for each, initial in zip(node.carried, initials, strict=True)
        )
        return replace(node, trips=trips, carried=carried, body=body)
