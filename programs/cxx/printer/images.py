"""How image calls print, with the guards that a bitwise comparison needs."""

from ....lowering.catalog import Builtin, Role
from ..tree.nodes import Expression, ImageCall, Immediate
from . import guards
from .expressions import converted
from .spellings import SPELLINGS
from .types import spell
from .unit import Unit, prints, tight

# It serves either kind of compiler, so that a finding replays on both, and on the host.
# Both give the type 32 bytes, so only a copy tells them apart.
_HANDLE = """__attribute__((always_inline))
__device__ __amdgpu_texture_t handle(const descriptor &d) {
  descriptor whole = {}, ones = ~whole;
  *(__amdgpu_texture_t *)&whole = *(__amdgpu_texture_t *)&ones;
  alignas(32) const void *p = &d;
  return *(const __amdgpu_texture_t *)(whole[7] ? p : &p);
}"""


@prints(ImageCall)
def _image_call(unit: Unit, call: ImageCall) -> str:
    builtin = call.builtin
    arguments: list[str] = []
    immediates: dict[Role, int] = {}
    axis = 0
    for parameter, operand in zip(builtin.parameters, call.operands, strict=True):
        if isinstance(operand, Immediate):
            immediates[parameter.role] = operand.value
            arguments.append(SPELLINGS[operand.spelling](unit, operand.value))
        elif parameter.role == "texture" and unit.texture_pointers:
            copy = f"{spell(unit, operand.type)}({converted(unit, operand)})"
            arguments.append(f"{unit.declare('handle', _HANDLE)}({copy})")
        elif not unit.guarding or parameter.role in ("data", "texture", "sampler"):
            arguments.append(converted(unit, operand))
        elif parameter.guard:
            arguments.append(guards.NAMED[parameter.guard](unit, operand))
        elif builtin.stores and parameter.role == "coordinate" and axis < 2 and unit.lanes > 1:
            arguments.append(_own_texel(unit, builtin, operand, axis))
            axis += 1
        else:
            arguments.append(converted(unit, operand))
    text = f"{builtin.name}({', '.join(arguments)})"
    if unit.texture_pointers and not builtin.stores:
        text = f"{spell(unit, call.type)}({text})"  # such a compiler's own result has no swizzles
    filled = immediates["dmask"].bit_count()
    if not filled or immediates["texfailctrl"] or (builtin.stores and filled != builtin.width):
        unit.runnable = False
    if builtin.stores or builtin.operation == "gather4_lz" or filled in (0, builtin.width):
        return text
    # Lanes past those that the dmask fills are poison.
    return f"{text}.{('xyz'[:filled] * 4)[:4]}" if unit.guarding else text


def _own_texel(unit: Unit, builtin: Builtin, operand: Expression, axis: int) -> str:
    """No two lanes store to one texel: each has two along x, and two along y if there is a y."""
    share = "" if builtin.dimension.startswith("1d") else (" % 8", " / 8")[axis]
    return f"{unit.lane()}{share} * 2 + {tight(guards.below(unit, operand, 2))}"
