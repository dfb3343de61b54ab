"""Images and separate samplers: sampled, fetched, read, written and measured."""

from typing import get_args

from ....corpus.launch import Dimension, Sampler
from ....lowering.spirv.types import (
    F32,
    I32,
    SAMPLER,
    VOID,
    Pointer,
    Sampled,
    Scalar,
    Texture,
    Type,
    Vector,
)
from ..inputs import EXTENT, LEVELS
from ..tree import Expr
from .scope import Scope, splat

TEXEL = Vector(F32, 4)

_DIMENSIONS: tuple[Dimension, ...] = get_args(Dimension)
_COORDINATES = {"1d": 1, "1darray": 2, "2d": 2, "2darray": 3, "3d": 3, "cube": 3}


def draw_resources(scope: Scope) -> list[Expr]:
    """A load of each of the module's images and samplers."""
    choices, features = scope.choices, scope.features
    bound: list[Texture | Sampler] = []
    if "sampling" in features:
        bound += [Texture(choices.pick(_DIMENSIONS)) for _ in range(choices.between(1, 2))]
        for _ in range(choices.between(1, 2)):
            mode = choices.pick(("edge", "repeat", "mirror", "border"))
            filter_ = choices.pick(("point", "linear"))
            bound.append(Sampler((mode, mode, mode), filter_, filter_, filter_))
    flat: list[Dimension] = [each for each in _DIMENSIONS if each != "cube"]
    if "fetches" in features:
        bound.append(Texture(choices.pick(flat)))
    if "storage-images" in features:
        bound.append(Texture(choices.pick(flat), writable=True))
    loads = []
    for at, each in enumerate(bound):
        name, type_ = ("image", each) if isinstance(each, Texture) else ("sampler", SAMPLER)
        pointer = Expr("global", Pointer(type_, "UniformConstant"), data=(f"{name}{at}", each))
        loads.append(Expr("Load", type_, (pointer,)))
    return loads


def image_operation(scope: Scope, depth: int) -> Expr | None:
    image = scope.recall(lambda type_: isinstance(type_, Texture))
    if image is None:
        return None
    texture = image.type
    assert isinstance(texture, Texture)
    places = _several(I32, _COORDINATES[texture.dimension])
    if texture.writable:
        match scope.choices.below(5):
            case 0:
                return Expr("ImageQuerySize", places, (image,))
            case 1 | 2:
                return Expr("ImageRead", TEXEL, (image, _texel_place(scope, places, depth)))
        place, texel = _texel_place(scope, places, depth), scope.operand(TEXEL, depth)
        # Adding a little keeps zeros, whose sign is the driver's to choose, out of the image.
        texel = Expr("FAdd", TEXEL, (texel, splat(TEXEL, 1 / 1024)))
        return Expr("ImageWrite", VOID, (image, place, texel))
    sampler = scope.recall(lambda type_: type_ == SAMPLER)
    joined = sampler and Expr("SampledImage", Sampled(texture), (image, sampler))
    if joined and (texture.dimension == "cube" or not scope.maybe("fetches")):
        return _sample(scope, joined, texture, depth)
    if joined and scope.choices.chance(0.3):
        image = Expr("Image", texture, (joined,))
    place = scope.below(EXTENT >> LEVELS - 1, places, depth)
    return Expr("ImageFetch", TEXEL, (image, place, scope.below(LEVELS, I32, depth)), "Lod")


def _texel_place(scope: Scope, places: Type, depth: int) -> Expr:
    """Often the same texel, so that reads meet writes."""
    return splat(places, 1) if scope.choices.chance(0.6) else scope.below(EXTENT, places, depth)


def _sample(scope: Scope, joined: Expr, texture: Texture, depth: int) -> Expr:
    def fraction(count: int) -> Expr:
        type_ = _several(F32, count)
        scaled = Expr("FMul", type_, (scope.operand(type_, depth), splat(type_, 1 / 8)))
        return Expr("FAdd", type_, (scaled, splat(type_, 1 / 1024)))

    count = _COORDINATES[texture.dimension]
    operands = joined, fraction(count)
    if scope.choices.chance(0.5):
        return Expr("ImageSampleExplicitLod", TEXEL, (*operands, scope.operand(F32, depth)), "Lod")
    count -= texture.dimension.endswith("array")
    gradients = fraction(count), fraction(count)
    return Expr("ImageSampleExplicitLod", TEXEL, (*operands, *gradients), "Grad")


def _several(scalar: Scalar, count: int) -> Type:
    return Vector(scalar, count) if count > 1 else scalar
