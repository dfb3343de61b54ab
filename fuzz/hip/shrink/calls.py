"""Simplify calls: of the program's own functions, and of the image builtins."""

from collections.abc import Iterator, Sequence

from msgspec import structs

from ....corpus.verdict import Symptom
from ....lowering.catalog import BUILTINS, Builtin, Parameter
from ..tree import nodes
from ..tree.nodes import Call, Expression, Function, ImageCall, Immediate, Program, Variable
from ..tree.types import FLOAT, INT, VOID, Texture
from .edits import Edit, Replace, replace, substitute
from .queries import distinct, every, own_statements, subexpressions
from .stand_ins import stand_in


def offer(program: Program, _: Symptom) -> Iterator[Edit]:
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
        yield replace(function, structs.replace(function, style="function"))
        if function.style == "lambda by reference":
            yield replace(function, structs.replace(function, style="lambda"))
        if function.result:
            yield from _without_result(program, function)
    for call in every(ImageCall, program):
        for builtin in _plainer_builtins(call.builtin):
            yield replace(call, _recast(call, builtin))
        for operand in call.operands:
            if isinstance(operand, Immediate) and operand.spelling != "literal":
                yield replace(operand, Immediate(operand.value))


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


def _without_result(program: Program, function: Function) -> Iterator[Edit]:
    for statement in every(nodes.Valued, program):
        call = statement.value
        if isinstance(call, Call) and call.function == function:
            silent = Call(VOID, structs.replace(function, result=None), call.arguments)
            yield replace(statement, nodes.Evaluate(silent))


def _plainer_builtins(builtin: Builtin) -> list[Builtin]:
    operations = (builtin.operation, "store" if builtin.stores else "load")
    return [
        each
        for each in BUILTINS
        if each.texel == builtin.texel
        and each.operation in operations
        and each.dimension in ("2d", builtin.dimension)
    ]


def _recast(call: ImageCall, builtin: Builtin) -> ImageCall:
    """The call of another builtin, with each of the old operands that it has a use for."""
    spare = list(zip(call.builtin.parameters, call.operands, strict=True))
    if builtin.dimension != call.builtin.dimension:
        spare = [pair for pair in spare if pair[0].role != "texture"]
    operands: list[Expression | Immediate] = []
    for salt, parameter in enumerate(builtin.parameters):
        match = next((pair for pair in spare if pair[0] == parameter), None)
        if match:
            spare.remove(match)
        operands.append(match[1] if match else _new_operand(builtin, parameter, salt))
    return ImageCall(call.type, builtin, tuple(operands))


def _new_operand(builtin: Builtin, parameter: Parameter, salt: int) -> Expression:
    if parameter.role == "texture":
        return stand_in(Texture(builtin.dimension, builtin.width * builtin.stores), salt)
    return stand_in(FLOAT if builtin.samples else INT, salt)
