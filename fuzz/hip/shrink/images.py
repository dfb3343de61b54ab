"""Move each image call towards the plainest one: a 2D load or store of four floats."""

from collections.abc import Iterator

from msgspec import structs

from ....corpus.verdict import Symptom
from ....lowering.catalog import BUILTINS, IMMEDIATES, Builtin, Parameter
from ..grammar.images import TEXELS
from ..tree import nodes
from ..tree.nodes import Expression, ImageCall, Immediate, Program
from ..tree.types import FLOAT, INT, VOID, Sampling, Texture
from .edits import Edit, replace
from .queries import every
from .stand_ins import stand_in


def offer(program: Program, _: Symptom) -> Iterator[Edit]:
    for call in every(ImageCall, program):
        for builtin in _plainer_builtins(call.builtin):
            for other in dict.fromkeys([recast(call, builtin), _plain(recast(call, builtin))]):
                if other.type == call.type:
                    yield replace(call, other)
                else:
                    yield replace(nodes.Output(call), nodes.Output(other))
        for at, operand in enumerate(call.operands):
            if isinstance(operand, Immediate):
                yield replace(operand, Immediate(operand.value))
                value = _plain_value(call.builtin, call.builtin.parameters[at])
                operands = (*call.operands[:at], Immediate(value, operand.spelling))
                yield replace(
                    call, structs.replace(call, operands=operands + call.operands[at + 1 :])
                )


def _plainer_builtins(builtin: Builtin) -> list[Builtin]:
    return [
        each
        for each in BUILTINS
        if each.texel in (builtin.texel, "v4f32")
        and each.operation in (builtin.operation, "store" if builtin.stores else "load")
        and each.dimension in (builtin.dimension, "2d")
    ]


def _plain_value(builtin: Builtin, parameter: Parameter) -> int:
    if parameter.role != "dmask":
        return 0
    return 1 if builtin.operation == "gather4_lz" else (1 << builtin.width) - 1


def _plain(call: ImageCall) -> ImageCall:
    operands = (
        Immediate(_plain_value(call.builtin, parameter), operand.spelling)
        if isinstance(operand, Immediate)
        else operand
        for parameter, operand in zip(call.builtin.parameters, call.operands, strict=True)
    )
    return structs.replace(call, operands=tuple(operands))


def recast(call: ImageCall, builtin: Builtin) -> ImageCall:
    """The call of another builtin, with each of the old operands that it has a use for."""
    spare = list(zip(call.builtin.parameters, call.operands, strict=True))
    operands: list[Expression | Immediate] = []
    for salt, parameter in enumerate(builtin.parameters):
        new = _new_operand(builtin, parameter, salt)
        old = next((pair for pair in spare if pair[0] == parameter), None)
        if old and (isinstance(new, Immediate) or old[1].subject == new.type):
            spare.remove(old)
            new = old[1]
        operands.append(new)
    return ImageCall(VOID if builtin.stores else TEXELS[builtin.texel], builtin, tuple(operands))


def _new_operand(builtin: Builtin, parameter: Parameter, salt: int) -> Expression | Immediate:
    if parameter.role in IMMEDIATES:
        return Immediate(_plain_value(builtin, parameter))
    types = {
        "data": TEXELS[builtin.texel],
        "texture": Texture(builtin.dimension, builtin.width * builtin.stores),
        "sampler": Sampling(),
    }
    return stand_in(types.get(parameter.role, FLOAT if builtin.samples else INT), salt)
