"""Draw a module of one composite or image operation, with a mistake in its types or indices."""

from msgspec.structs import replace

from ....lowering.spirv.types import SAMPLER, VOID, Sampled, Texture, Type, Vector, members
from ...trees import walk
from ..features import IMAGE_FEATURES
from ..tree import ENTRY_FUNCTION, Expr, Function, Let, Module
from .images import draw_resources, image_operation
from .scope import Scope

NEEDS = IMAGE_FEATURES | {"floats", "vectors", "arrays", "structs", "construct", "composite-select"}

_TARGETS = ("Composite", "Vector", "Select", "Transpose", "Image", "SampledImage")


def draw_mistake(scope: Scope) -> Module | None:
    """None if there was no such operation to be had. The odd mistake turns out to be legal."""
    choices = scope.choices
    for resource in draw_resources(scope):
        scope.declare(resource.type)
    drawn = image_operation(scope, 0) if choices.chance(0.4) else scope.value(scope.some_type(), 2)
    nodes = walk(drawn) if drawn else ()
    found = [node for node in nodes if isinstance(node, Expr) and node.op.startswith(_TARGETS)]
    if not found:
        return None
    wrong = _spoil(scope, choices.pick(found))
    parameters = tuple(scope.fresh(each.type) for each in wrong.args)
    body = (Let("result", replace(wrong, args=parameters)),)
    return Module((Function(ENTRY_FUNCTION, parameters, body, None),))


def _spoil(scope: Scope, expr: Expr) -> Expr:
    choices = scope.choices
    if isinstance(expr.data, tuple) and choices.chance(0.6):
        *first, last = expr.data
        options = [
            (*first, last + 8),
            (*first, -2),
            (*expr.data, 0),
            (*expr.data, 0, 0, 0),
            (*first,),
        ]
        return replace(expr, data=choices.pick(options))
    if expr.op == "CompositeConstruct" and choices.chance(0.5):
        return replace(expr, args=choices.pick((expr.args[1:], expr.args + expr.args[:1])))
    if expr.type != VOID and choices.chance(0.3):
        return replace(expr, type=_other_type(scope, expr.type))
    at = choices.below(len(expr.args))
    wrong = scope.fresh(_other_type(scope, expr.args[at].type))
    return replace(expr, args=(*expr.args[:at], wrong, *expr.args[at + 1 :]))


def _other_type(scope: Scope, type_: Type) -> Type:
    """Mostly a near miss."""
    choices = scope.choices
    near: list[Type] = [*members(type_)[:1], scope.some_type(), SAMPLER]
    match type_:
        case Vector(element, count):
            near += [
                Vector(element, (count - 1) % 3 + 2),
                Vector(choices.pick(scope.palette.scalars), count),
            ]
        case Texture(dimension, writable):
            near += [Texture(dimension, not writable), Texture("3d", writable), Sampled(type_)]
        case Sampled(Texture(dimension) as image):
            near += [image, Sampled(Texture(dimension, True)), Sampled(Texture("3d"))]
    return choices.pick([each for each in near if each != type_] or scope.palette.types)
