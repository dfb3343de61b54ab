"""Move each image call towards the plainest one: a 2D load or store of four floats."""

from collections.abc import Collection, Iterator

from msgspec import structs

from ....corpus.verdict import Symptom
from ....lowering.catalog import BUILTINS, IMMEDIATES, Builtin, Parameter, Role
from ..grammar.images import TEXELS
from ..printer.spellings import SPELLINGS
from ..tree import nodes
from ..tree.nodes import Expression, ImageCall, Immediate, Tree
from ..tree.types import FLOAT, INT, VOID, Sampling, Texture
from .edits import Edit, replace
from .queries import every, new_variable
from .stand_ins import needs_values, stand_in, use


def offer(program: Tree, symptom: Symptom) -> Iterator[Edit]:
    shown = needs_values(symptom)
    for call in every(ImageCall, program):
        users = [s for s in every(nodes.Valued, program) if s.value == call and not s.bodies]
        for other in _plainer_calls(call):
            if other.type == call.type:
                yield replace(call, other)
            elif users:
                yield replace(users[0], use(other, new_variable(other.type, program), shown=shown))
    for immediate in every(Immediate, program):
        # "logical or" may do as "logical and", but one spelling's fault is not another's.
        sort = immediate.spelling.split()[0]
        for spelling in (each for each in SPELLINGS if each.split()[0] == sort):
            yield replace(immediate, Immediate(immediate.value, spelling))


def _plainer_calls(call: ImageCall) -> Iterator[ImageCall]:
    for builtin in _plainer_builtins(call.builtin):
        other = recast(call, builtin)
        yield other
        yield _with_plain_immediates(other, IMMEDIATES)
    yield from (_with_plain_immediates(call, {role}) for role in sorted(IMMEDIATES))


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


def _with_plain_immediates(call: ImageCall, roles: Collection[Role]) -> ImageCall:
    operands = (
        Immediate(_plain_value(call.builtin, parameter), operand.spelling)
        if isinstance(operand, Immediate) and parameter.role in roles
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
