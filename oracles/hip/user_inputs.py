"""Seeded inputs for a hand-written kernel, made from nothing but its parameter types.

Nobody has told us what the kernel expects, so the first sets are *tame*: small numbers that fit
as sizes, indices and coordinates. The *wild* ones that follow hold boundary values and random bits.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from ...corpus.launch import Block, Dimension, Element, Image, Launch, Patch, PatchKind, Sampler
from ...corpus.settings import Settings
from ...lowering.catalog import BY_INTRINSIC
from ...lowering.code_object import Kernel
from ...lowering.hip import HipPath
from ...lowering.ir.calls import image_calls
from ...lowering.ir.debug_info import SIGNATURE_FLAGS, Shape, kernel_signatures
from ...programs.choices import SeededChoices
from ...programs.cxx.inputs import draw_image, draw_sampler
from ...programs.cxx.tree.types import Sampling, Texture

Draw = Callable[[np.random.Generator, int, np.dtype], NDArray]

_TEXTURE_OBJECT = Shape("record", 80, ((0, Shape("texture", 32)), (48, Shape("sampler", 16))))
_PATCHED_ELEMENTS = 64
"""Buffers of textures or pointers get this many, and zeros after them."""
_RESOURCES = 8
_LARGEST_TARGET = 1 << 20
"""A pointer to a larger type gets a plain buffer of the usual size."""


def _ramp(_: np.random.Generator, count: int, dtype: np.dtype) -> NDArray:
    numbers = np.arange(count) % 251 if count > 1 else np.array([4])
    return numbers.astype(dtype)


def _between(low: int, high: int) -> Draw:
    def draw(random: np.random.Generator, count: int, dtype: np.dtype) -> NDArray:
        if dtype.kind == "f":
            return (random.integers(low * 8, high * 8, count) / 16).astype(dtype)
        return random.integers(low, high, count, endpoint=True).astype(dtype)

    return draw


def _boundaries(random: np.random.Generator, count: int, dtype: np.dtype) -> NDArray:
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        edges = [-0.0, 0.5, limits.max, limits.tiny, limits.smallest_subnormal, np.inf, np.nan]
    else:
        limits = np.iinfo(dtype)
        edges = [2, limits.min, limits.max, limits.max // 2 + 1, 1 << 4 * dtype.itemsize]
    return random.choice(np.array([0, 1, -1, *edges], dtype), count)


def _bits(random: np.random.Generator, count: int, dtype: np.dtype) -> NDArray:
    return np.frombuffer(random.bytes(count * dtype.itemsize), dtype)


_TAME: tuple[Draw, ...] = (_ramp, _between(0, 1), _between(1, 7), _between(-8, 8))
_WILD: tuple[Draw, ...] = (_boundaries, _bits)
TAME_SETS = len(_TAME)


@dataclass(frozen=True)
class ImageUse:
    """What the module's image calls ask of a texture."""

    dimensions: Sequence[Dimension]
    samples: bool
    stores: bool
    levels: bool


def launches_for(
    path: HipPath, source: str, kernels: Sequence[Kernel], settings: Settings
) -> dict[str, list[Launch]]:
    """Several launches for each kernel. `path` is the classic one."""
    ir = replace(path, flags=(*path.flags, *SIGNATURE_FLAGS)).front_end(source)
    if not isinstance(ir, str):
        return {}
    signatures = kernel_signatures(ir)
    intrinsics = dict.fromkeys(call.intrinsic for call in image_calls(ir))
    builtins = [BY_INTRINSIC[name] for name in intrinsics if name in BY_INTRINSIC]
    use = ImageUse(
        dimensions=list(dict.fromkeys(builtin.dimension for builtin in builtins)),
        samples=any(builtin.samples for builtin in builtins),
        stores=any(builtin.stores for builtin in builtins),
        levels=any(builtin.operation.endswith(("_mip", "_l", "_d")) for builtin in builtins),
    )
    return {
        kernel.name: _launches(
            kernel.name,
            signatures[kernel.name],
            use,
            min(settings.lanes or kernel.wave_size, kernel.max_lanes),
            settings.buffer_size,
        )
        for kernel in kernels
        if kernel.name in signatures
    }


def _launches(
    kernel: str, parameters: Sequence[Shape], use: ImageUse, lanes: int, buffer_size: int
) -> list[Launch]:
    result = []
    for seed, draw in enumerate(_TAME + _WILD):
        maker = _Maker(seed, draw, use, buffer_size)
        arguments = tuple(maker.block(shape, 1) for shape in parameters)
        resources = tuple(maker.buffers), tuple(maker.images), tuple(maker.samplers)
        result.append(Launch(kernel, lanes, arguments, *resources))
    return result


@dataclass
class _Maker:
    seed: int
    draw: Draw
    use: ImageUse
    buffer_size: int
    buffers: list[Block] = field(default_factory=list)
    images: list[Image] = field(default_factory=list)
    samplers: list[Sampler] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.random = np.random.default_rng(self.seed)
        self.choices = SeededChoices(self.seed)

    def block(self, shape: Shape, count: int) -> Block:
        data = np.zeros(shape.size * count, np.uint8)
        patches: list[Patch] = []
        self._fill(shape, np.arange(count) * shape.size, data, patches)
        return Block(data.tobytes(), tuple(patches), _element(shape))

    def _fill(self, shape: Shape, offsets: NDArray, data: NDArray, patches: list[Patch]) -> None:
        """Write a value of the shape at each of the offsets."""
        if shape.kind == "record":
            for start, part in shape.parts:
                steps = start + np.arange(shape.repeat) * part.size
                self._fill(part, np.add.outer(offsets, steps).ravel(), data, patches)
        elif shape.kind in ("texture", "pointer") or (shape.kind == "sampler" and self.use.samples):
            made = [self._resource(shape) for _ in offsets[:_RESOURCES]]
            for at, offset in enumerate(offsets[:_PATCHED_ELEMENTS]):
                patches.append(Patch(int(offset), *made[at % len(made)]))
        elif shape.kind != "opaque" and shape.size:
            width = shape.size if shape.size <= 8 else 4
            dtype = np.dtype(f"<{'f' if shape.kind == 'float' else 'i'}{width}")
            values = self.draw(self.random, len(offsets) * shape.size // width, dtype)
            values = values & 1 if shape.kind == "bool" else values
            data[np.add.outer(offsets, np.arange(shape.size)).ravel()] = values.view(np.uint8)

    def _resource(self, shape: Shape) -> tuple[PatchKind, int]:
        if shape.kind == "texture":
            self.images.append(self._image())
            return "image", len(self.images) - 1
        if shape.kind == "sampler":
            self.samplers.append(
                draw_sampler(self.choices, Sampling(any_level=not self.use.levels))
            )
            return "sampler", len(self.samplers) - 1
        target = shape.parts[0][1]
        if target.size > _LARGEST_TARGET:
            target = Shape("int", 4)
        elif not target.size:
            # A hipTextureObject_t is a pointer to a type that is never defined.
            target = _TEXTURE_OBJECT if self.use.dimensions else Shape("int", 4)
        buffer = self.block(target, max(self.buffer_size // target.size, 1))
        self.buffers.append(buffer)
        return "buffer", len(self.buffers) - 1

    def _image(self) -> Image:
        dimensions = self.use.dimensions or ["2d"]
        dimension = dimensions[(len(self.images) + self.seed) % len(dimensions)]
        image = draw_image(self.choices, Texture(dimension), mipmapped=self.use.levels)
        return structs.replace(image, writable=self.use.stores)


def _element(shape: Shape) -> Element:
    """Kernels cast their buffers, so only one declared as floats is taken at its word."""
    while shape.kind == "record" and len(shape.parts) == 1:
        shape = shape.parts[0][1]
    by_size: dict[int, Element] = {2: "f16", 4: "f32", 8: "f64"}
    return by_size.get(shape.size, "mixed") if shape.kind == "float" else "mixed"
