"""Inline the program's functions, or drop their parameters, results and unusual styles."""

from collections.abc import Iterator, Sequence

from msgspec import structs

from ....corpus.verdict import Symptom
from ..tree import nodes
from ..tree.nodes import Call, Function, Tree, Variable
from ..tree.types import VOID
from .edits import Edit, Replace, replace, substitute
from .queries import distinct, every, own_statements, subexpressions


def offer(program: Tree, _: Symptom) -> Iterator[Edit]:
    for statement in every(nodes.Valued, program):
        for call in subexpressions(statement):
            if isinstance(call, Call) and (inlined := _inlined(statement, call)):
                yield replace(statement, inlined)
    for function in every(Function, program):
        calls = [call for call in every(Call, program) if call.function == function]
        named = distinct(structs.replace(function, parameters=()))
        if unused := [each for each in function.parameters if each not in named]:
            yield _dropping(calls, unused)
        for parameter in function.parameters:
            yield _dropping(calls, [parameter])
        if function.style == "lambda by reference":
            yield replace(function, structs.replace(function, style="lambda"))
        if function.result:
            yield from _without_result(program, function)


def _inlined(statement: nodes.Valued, call: Call) -> nodes.Body | None:
    function = call.function
    if any(isinstance(each, nodes.Return) for each in own_statements(function.body)):
        return None
    pairs = zip(call.arguments, function.parameters, strict=True)
    opening = tuple(nodes.Declare(argument.value, parameter) for argument, parameter in pairs)
    result = function.result or nodes.Construct(VOID)
    return *opening, *function.body, substitute(statement, {call: result})


def _dropping(calls: Sequence[Call], dropped: Sequence[Variable]) -> Replace:
    function = calls[0].function
    kept = [at for at, each in enumerate(function.parameters) if each not in dropped]
    shorter = structs.replace(function, parameters=tuple(function.parameters[at] for at in kept))
    return Replace(
        tuple(
            (call, Call(call.type, shorter, tuple(call.arguments[at] for at in kept)))
            for call in calls
        )
    )


def _without_result(program: Tree, function: Function) -> Iterator[Edit]:
    for statement in every(nodes.Valued, program):
        call = statement.value
        if isinstance(call, Call) and call.function == function:
            silent = Call(VOID, structs.replace(function, result=None), call.arguments)
            yield replace(statement, nodes.Evaluate(silent))
