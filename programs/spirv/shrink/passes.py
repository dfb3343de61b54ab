"""The reduction passes. Each offers edits for a program, the biggest cuts first."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from ....corpus.verdict import Symptom
from ....devices.spirv.operations import Value
from ....lowering.spirv.harness import SLOT
from ....lowering.spirv.types import BOOL, I32, VOID, Sampled, Scalar, Vector, members
from ...shrinker import Pass
from ...trees import Node, children, walk
from ..evaluator import evaluate
from ..tree import (
    Arm,
    Carried,
    Empty,
    Expr,
    Function,
    Jump,
    Leave,
    Let,
    Loop,
    Module,
    Program,
    Selection,
    constant,
    named,
)
from .rewriting import Replace, stand_in


class Lanes(NamedTuple):
    """An edit of the inputs."""

    lanes: tuple[tuple[Hashable, ...], ...]


class Together(NamedTuple):
    """Replacements that are of no use apart."""

    parts: tuple[Replace, ...]


class Lift(NamedTuple):
    """An edit that turns a value of the last function into a parameter, with that argument."""

    expr: Expr
    argument: Hashable


class Prune(NamedTuple):
    """An edit that drops the parameters that nothing uses."""

    module: Module


Edit = Replace | Together | Lanes | Lift | Prune


def all_of(*passes: Callable[[Program, Symptom], Iterator[Edit]]) -> Pass[Program]:
    """Starting MLIR costs as much as thirty small candidates do, so small passes share a round."""
    return lambda program, symptom: (edit for each in passes for edit in each(program, symptom))


def seen_in(program: Program) -> Mapping[Expr, Value]:
    return evaluate(program).seen if program.lanes else {}


def one_lane(program: Program, symptom: Symptom) -> Iterator[Edit]:
    if symptom.oracle == "compile":
        yield Lanes(())
    results = [outputs.buffers[1] for outputs in symptom.outputs.values() if outputs.buffers]
    for at, lane in enumerate(program.lanes):
        if len({each[at * SLOT : (at + 1) * SLOT] for each in results}) != 1:
            yield Lanes((lane,))


def early_results(program: Program, _: Symptom) -> Iterator[Edit]:
    """Return a part of the result, which leaves the rest unused."""
    for function in program.module.functions:
        if function.result and function.result.type == I32:
            terms = [x for x in _terms(function.result) if x != function.result]
            for term in [*terms, constant(I32, 0)]:
                yield Replace(function, replace(function, result=term))


def _terms(expr: Expr) -> Iterator[Expr]:
    if expr.op in ("IAdd", "ISub", "BitwiseXor"):
        for each in expr.args:
            yield from _terms(each)
    else:
        yield expr


def deletions(program: Program, _: Symptom) -> Iterator[Edit]:
    yield from (Replace(helper, ()) for helper in program.module.functions[:-1])
    statements = Let | Jump | Selection | Loop | Leave | Empty | Carried
    yield from (Replace(node, ()) for node in walk(program.module) if isinstance(node, statements))


def unused(program: Program, _: Symptom) -> Iterator[Edit]:
    yield Prune(program.module)


def structure(program: Program, _: Symptom) -> Iterator[Edit]:
    for node in walk(program.module):
        for simpler in simpler_forms(node):
            yield Replace(node, simpler)


def simpler_forms(node: Node) -> Iterator[Node | tuple[Node, ...]]:
    """Of a node that is not an expression. The first few change the most."""
    match node:
        case Jump(bindings):
            yield bindings
        case Arm(bindings=bindings, body=body):
            yield replace(node, bindings=(), body=())
            yield replace(node, bindings=(), body=(*bindings, *body))
            yield replace(node, returns=None)
        case Selection():
            yield from _simpler_selections(node)
        case Loop():
            yield _first_trip(node)
            yield (
                replace(node, carried=tuple(replace(each, result="") for each in node.carried)),
                *(Let(each.result, each.initial) for each in node.carried if each.result),
            )
            yield replace(node, tested_last=False)
            yield replace(node, merge_arguments=False)
            yield replace(node, weights=())
            yield replace(node, control="")
        case Carried():
            yield replace(node, result="")
            yield replace(node, next=named(node.name, node.initial.type))
        case Function():
            yield replace(node, control="None")


def _simpler_selections(node: Selection) -> Iterator[Node | tuple[Node, ...]]:
    for arm in node.arms:
        results = (
            Let(str(name.data), x) for name, x in zip(node.results, arm.values, strict=False)
        )
        returned = [Let("", arm.returns)] if arm.returns else []
        yield (*node.header, *arm.bindings, *arm.body, *results, *returned)
    if node.header:
        yield (*node.header, replace(node, header=()))
    for at in range(len(node.results)):
        arms = tuple(
            replace(arm, values=arm.values[:at] + arm.values[at + 1 :]) for arm in node.arms
        )
        yield replace(node, arms=arms, results=node.results[:at] + node.results[at + 1 :])
    if node.cases:
        for chosen in (False, True):
            yield replace(node, selector=constant(BOOL, chosen), cases=(), arms=node.arms[:2])
    if node.cases[1:]:
        yield replace(node, cases=node.cases[:-1], arms=node.arms[:-1])
        yield replace(node, cases=node.cases[1:], arms=node.arms[:1] + node.arms[2:])
    if sum(not arm.has_block for arm in node.arms) > 1:
        yield replace(node, arms=tuple(replace(arm, has_block=True) for arm in node.arms))
    elif all(arm.has_block for arm in node.arms):
        for at, arm in enumerate(node.arms):
            if not (arm.bindings or arm.body or arm.returns):
                bare = replace(arm, has_block=False)
                yield replace(node, arms=(*node.arms[:at], bare, *node.arms[at + 1 :]))
    yield replace(node, weights=())
    yield replace(node, control="")


def _first_trip(node: Loop) -> tuple[Node, ...]:
    return (
        Let(node.counter, constant(I32, 0)),
        *(Let(each.name, each.initial) for each in node.carried),
        *(each for each in node.body if not isinstance(each, Leave)),
        *(Let(each.result, each.next) for each in node.carried),
    )


def calls(program: Program, _: Symptom) -> Iterator[Edit]:
    """Put a function's body in the place of its call, or make it the function that is run."""
    *helpers, entry = program.module.functions
    for at, helper in enumerate(helpers):
        yield Replace(program.module, Module((*helpers[:at], replace(helper, name=entry.name))))
        if not helper.result or _returns_early(helper):
            continue
        for let in (node for node in walk(program.module) if isinstance(node, Let)):
            if let.value.op == "FunctionCall" and let.value.data == helper.name:
                pairs = zip(helper.parameters, let.value.args, strict=True)
                passed = [Let(str(parameter.data), argument) for parameter, argument in pairs]
                inlined = (*passed, *helper.body, Let(let.name, helper.result))
                yield Together((Replace(let, inlined), Replace(helper, ())))


def _returns_early(function: Function) -> bool:
    return any(isinstance(node, Arm) and node.returns for node in walk(function))


def expressions(program: Program, _: Symptom) -> Iterator[Edit]:
    seen = seen_in(program)
    for expr in dict.fromkeys(node for node in walk(program.module) if isinstance(node, Expr)):
        if expr.args:
            yield from (Replace(expr, simpler) for simpler in simpler_values(expr, seen))


def simpler_values(expr: Expr, seen: Mapping[Expr, Value]) -> Iterator[Expr]:
    if expr.op == "Variable":
        yield replace(expr, data=False)
    elif expr.type != VOID:
        if members(expr.type) or isinstance(expr.type, Scalar):
            yield stand_in(expr.type, seen.get(expr))
        inner = [x for x in walk(expr) if isinstance(x, Expr) and x.type == expr.type and x != expr]
        yield from list(dict.fromkeys(inner))[:3]


def parameters(program: Program, _: Symptom) -> Iterator[Edit]:
    """For what a constant cannot stand in for: one would be folded, or the type has none."""
    seen, entry = seen_in(program), program.module.functions[-1]
    for expr in dict.fromkeys(node for node in walk(entry) if isinstance(node, Expr)):
        if program.lanes and expr.args and isinstance(expr.type, Scalar):
            yield Lift(expr, stand_in(expr.type, seen.get(expr)).data)
        elif not program.lanes and (expr.args or expr.op == "Undef") and expr.type != VOID:
            yield from [] if isinstance(expr.type, Sampled) else [Lift(expr, None)]


def returns(program: Program, _: Symptom) -> Iterator[Edit]:
    """Return nothing, or some value as it is, as soon as it has been worked out."""
    entry = program.module.functions[-1]
    if not entry.result or _returns_early(entry):
        return
    if not program.lanes:
        yield Replace(entry, replace(entry, body=(*entry.body, Let("", entry.result)), result=None))
        return
    for at, statement in enumerate((*entry.body, Let("", entry.result))):
        for expr in dict.fromkeys(walk(statement.value) if isinstance(statement, Let) else ()):
            if isinstance(expr.type, Scalar) and expr.type.kind != "float" and expr.args:
                yield Replace(entry, replace(entry, body=entry.body[:at], result=expr))


def operands(program: Program, _: Symptom) -> Iterator[Edit]:
    """Where nothing is run, a statement can give way to one of its operands, left unused."""
    for node in () if program.lanes else walk(program.module):
        if isinstance(node, Let):
            inner = node.value.args
        elif isinstance(node, Selection | Loop | Leave):
            parts = (node, *(each for each in children(node) if isinstance(each, Arm | Carried)))
            inner = [each for part in parts for each in children(part) if isinstance(each, Expr)]
        else:
            continue
        yield from (Replace(node, Let("", each)) for each in inner if each.args)


def forwarding(program: Program, _: Symptom) -> Iterator[Edit]:
    """Use a value that was stored, in place of a load."""
    for node in walk(program.module):
        match node:
            case Let(_, Expr("Store", _, (pointer, value))):
                load = Expr("Load", value.type, (pointer,))
            case Let(name, Expr("Variable", type_, (value,))):
                load = Expr("Load", value.type, (named(name, type_),))
            case _:
                continue
        yield Together((Replace(node, ()), Replace(load, value)))


def numbers(program: Program, _: Symptom) -> Iterator[Edit]:
    for expr in dict.fromkeys(node for node in walk(program.module) if isinstance(node, Expr)):
        if expr.op == "constant" and isinstance(expr.type, Scalar | Vector):
            yield from (Replace(expr, stand_in(expr.type, small)) for small in (0, 1))
    types = [each.type for each in program.module.functions[-1].parameters]
    for lane in program.lanes[:1]:
        for at in range(len(lane)):
            for small in (0, 1):
                simpler = stand_in(types[at], small).data
                yield Lanes(((*lane[:at], simpler, *lane[at + 1 :]),))
