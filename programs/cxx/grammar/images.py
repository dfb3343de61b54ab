"""Image calls, with operands that mostly land inside the image."""

from ....lowering.catalog import Builtin, Role, cache_policies
from ..inputs import draw_coordinates
from ..printer.spellings import SPELLINGS
from ..tree import nodes
from ..tree.nodes import Binary, Convert, Expression, ImageCall, Immediate, Input, Literal, Read
from ..tree.types import FLOAT, FLOAT4, HALF4, INT, VOID, Sampling, Texture, Type
from .builder import Avoided, Builder, expression_rule
from .effects import declare

TEXELS: dict[str, Type] = {"v4f32": FLOAT4, "v4f16": HALF4, "f32": FLOAT}
_TRIES = 24
_SPELLINGS = tuple(SPELLINGS)


def image_call(builder: Builder, builtin: Builtin, depth: int) -> ImageCall:
    operands: list[Expression | Immediate] = []
    for parameter in builtin.parameters:
        role = parameter.role
        if (value := _immediate(builder, builtin, role)) is not None:
            operands.append(_spelled(builder, value))
        elif role == "data":
            operands.append(builder.expression(TEXELS[builtin.texel], depth))
        elif role == "texture":
            operands.append(_descriptor(builder, _texture_type(builtin), depth))
        elif role == "sampler":
            any_level = builtin.convergent or Sampling() in builder.types
            operands.append(_descriptor(builder, Sampling(any_level), depth))
        else:
            position = _float_position if builtin.samples else _whole_position
            operands.append(position(builder, builtin, role, depth))
    builder.risky |= builtin.name in builder.limits.avoided
    return ImageCall(VOID if builtin.stores else TEXELS[builtin.texel], builtin, tuple(operands))


def _texture_type(builtin: Builtin) -> Texture:
    return Texture(builtin.dimension, builtin.width if builtin.stores else 0)


def _descriptor(builder: Builder, type: Type, depth: int) -> Expression:
    # One that differs between lanes costs a loop round the call.
    return builder.expression(type, min(depth, 1) if builder.wants("stored-textures", 0.3) else 0)


def _immediate(builder: Builder, builtin: Builtin, role: Role) -> int | None:
    limits = builder.limits
    if role == "dmask":
        if not limits.runs:
            return builder.pick(builtin.dmasks)
        whole = builtin.stores or (builtin.dmasks[-1] == 15 and builder.chance(0.25))
        return (1 << builtin.width) - 1 if whole else builder.pick([m for m in builtin.dmasks if m])
    if role == "unorm":
        return int(builder.chance(0.15))
    if role == "texfailctrl":
        return 0 if limits.runs else builder.pick(builtin.texfailctrls(limits.target))
    if role == "cachepolicy":
        return builder.pick(cache_policies(limits.target)) if builder.chance(0.4) else 0
    return None


def _spelled(builder: Builder, value: int) -> Immediate:
    try:
        if builder.wants("spelled-immediates", 0.25):
            return builder.vet(Immediate(value, builder.pick(_SPELLINGS)))
    except Avoided:
        pass
    return Immediate(value)


def _whole_position(builder: Builder, builtin: Builtin, role: Role, depth: int) -> Expression:
    value = builder.operand(INT, min(depth, 1))
    guarded = builtin.stores and role == "coordinate" and builtin.dimension != "3d"
    if guarded or not builder.limits.runs or builder.chance(0.05):
        return value
    mask = 1 if builtin.stores or role == "level" or builtin.operation == "load_mip" else 3
    if isinstance(value, Literal):
        return Literal(INT, int(value.value) & mask)
    return Binary(INT, "&", value, Literal(INT, mask))


def _float_position(builder: Builder, builtin: Builtin, role: Role, depth: int) -> Expression:
    if not builder.limits.runs:
        return builder.operand(FLOAT, min(depth, 1))
    if role in ("layer", "face"):
        return Convert(FLOAT, _whole_position(builder, builtin, role, 0), "implicit")
    if builder.chance(0.1 if role == "gradient" else 0.35):
        value = builder.operand(FLOAT, min(depth, 1))
    else:
        value = Read(FLOAT, Input(FLOAT, draw_coordinates(builder.choices)))
    if role == "gradient":  # so that the level of detail is not always the last
        return Binary(FLOAT, "*", value, Literal(FLOAT, 0.25))
    if role == "coordinate" and builtin.dimension == "cube":
        return Binary(FLOAT, "+", value, Literal(FLOAT, 1.0))
    return value


def _suits(builder: Builder, builtin: Builtin, levelled: bool, own: Type | None) -> bool:
    if builtin.stores and "image-stores" not in builder.features:
        return False
    picks_level = builtin.operation.endswith(("_mip", "_l", "_d"))
    return picks_level == levelled and (own is None or own == _texture_type(builtin))


def some_builtin(builder: Builder) -> Builtin:
    """Often one that takes a texture type of the program's own, as may be kept in an aggregate."""
    # Half of them pick a level, and so take the greater share where there are mipmaps.
    levelled = "mipmaps" in builder.features and builder.chance(0.8)
    own = builder.some_type(("texture",)) if builder.chance(0.7) else None
    builtins = builder.limits.builtins
    for _ in range(_TRIES):
        if _suits(builder, builtin := builder.pick(builtins), levelled, own):
            return builtin
    fitting = [each for each in builtins if _suits(builder, each, levelled, None)]
    return builder.pick(fitting or builtins)


def image_statement(builder: Builder) -> nodes.Statement:
    builtin = some_builtin(builder)
    call = image_call(builder, builtin, 2)
    if builtin.stores:
        builder.used.append("image-stores")
        return nodes.Evaluate(call)
    return declare(builder, call)


@expression_rule(("vector", "float"), 3)
def _image_value(builder: Builder, type: Type, depth: int) -> Expression | None:
    builtin = some_builtin(builder) if builder.limits.builtins and type in TEXELS.values() else None
    if builtin is None or builtin.stores or TEXELS[builtin.texel] != type:
        return None
    return image_call(builder, builtin, depth)
