"""Hold the texture unit against Mesa's, which we did not write.

Inputs avoid ties, such as a position on a texel's border, where two right samplers may differ.
"""

import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from lowerdiff.corpus.launch import AddressMode, Block, Dimension, Image, Launch, Sampler
from lowerdiff.devices.texture import TextureUnit, sampling
from lowerdiff.devices.texture.texels import FORMATS, example_size, pyramid
from lowerdiff.devices.vulkan import Vulkan
from lowerdiff.lowering.catalog import AXES
from lowerdiff.lowering.spirv import validator
from lowerdiff.lowering.spirv.toolchain import find_validator

LANES = 64
LEVELS = 3
DIMENSIONS = get_args(Dimension)

# Each lane has four vectors: a texel, its coordinates, and its level or its two gradients.
SHADER = """
OpCapability Shader
OpCapability Sampled1D
OpCapability Image1D
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %id %buffer %image
OpExecutionMode %main LocalSize {lanes} 1 1
OpDecorate %id BuiltIn LocalInvocationIndex
OpDecorate %Lane ArrayStride 16
OpDecorate %Lanes ArrayStride 64
OpDecorate %Buffer Block
OpMemberDecorate %Buffer 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
OpDecorate %image DescriptorSet 0
OpDecorate %image Binding 1
%void = OpTypeVoid
%Main = OpTypeFunction %void
%int = OpTypeInt 32 1
%int4 = OpTypeVector %int 4
%float1 = OpTypeFloat 32
%float2 = OpTypeVector %float1 2
%float3 = OpTypeVector %float1 3
%float4 = OpTypeVector %float1 4
%c0 = OpConstant %int 0
%c1 = OpConstant %int 1
%c2 = OpConstant %int 2
%c3 = OpConstant %int 3
%c4 = OpConstant %int 4
%Lane = OpTypeArray %float4 %c4
%Lanes = OpTypeRuntimeArray %Lane
%Buffer = OpTypeStruct %Lanes
%Image = OpTypeImage %float1 {shape} 0 {arrayed} 0 {use}
%Sampled = {sampled}
%ToId = OpTypePointer Input %int
%ToBuffer = OpTypePointer StorageBuffer %Buffer
%ToVector = OpTypePointer StorageBuffer %float4
%ToImage = OpTypePointer UniformConstant {bound}
%id = OpVariable %ToId Input
%buffer = OpVariable %ToBuffer StorageBuffer
%image = OpVariable %ToImage UniformConstant
%main = OpFunction %void None %Main
%start = OpLabel
%lane = OpLoad %int %id
%to_texel = OpAccessChain %ToVector %buffer %c0 %lane %c0
%to_at = OpAccessChain %ToVector %buffer %c0 %lane %c1
%to_x = OpAccessChain %ToVector %buffer %c0 %lane %c2
%to_y = OpAccessChain %ToVector %buffer %c0 %lane %c3
%texel = OpLoad %float4 %to_texel
%at = OpLoad %float4 %to_at
%x = OpLoad %float4 %to_x
%y = OpLoad %float4 %to_y
%x1 = OpCompositeExtract %float1 %x 0
%y1 = OpCompositeExtract %float1 %y 0
%x2 = OpVectorShuffle %float2 %x %x 0 1
%y2 = OpVectorShuffle %float2 %y %y 0 1
%x3 = OpVectorShuffle %float3 %x %x 0 1 2
%y3 = OpVectorShuffle %float3 %y %y 0 1 2
%whole_at = OpConvertFToS %int4 %at
%whole_level = OpConvertFToS %int %x1
%it = OpLoad {bound} %image
{access}
OpStore %to_texel %result
OpReturn
OpFunctionEnd
"""
ACCESSES = {
    "sample_l": "%result = OpImageSampleExplicitLod %float4 %it %at Lod %x1",
    "sample_d": "%result = OpImageSampleExplicitLod %float4 %it %at Grad %x{axes} %y{axes}",
    "gather4_lz": "%result = OpImageGather %float4 %it %at %c1",
    "load_mip": "%result = OpImageFetch %float4 %it %whole_at Lod %whole_level",
    "store": "OpImageWrite %it %whole_at %texel\n%result = OpCopyObject %float4 %texel",
}
STORAGE_FORMATS = {"rgba32f": "Rgba32f", "rgba16f": "Rgba16f", "rgba8": "Rgba8", "r32f": "R32f"}


@cache
def shader(operation, dimension, stored_format):
    samples = operation not in ("load_mip", "store")
    text = SHADER.format(
        lanes=LANES,
        shape=dimension.removesuffix("array").upper().replace("CUBE", "Cube"),
        arrayed=int(dimension.endswith("array")),
        use=f"2 {STORAGE_FORMATS[stored_format]}" if stored_format else "1 Unknown",
        sampled="OpTypeSampledImage %Image" if samples else "OpTypeBool",
        bound="%Sampled" if samples else "%Image",
        access=ACCESSES[operation].format(axes=sampling.SPATIAL_AXES[dimension]),
    )
    assembler = Path(find_validator()).with_name("spirv-as")
    command = [assembler, "--target-env", "vulkan1.3", "-", "-o", "-"]
    binary = subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
    assert validator.validate(find_validator(), {0: binary}, validator.VULKAN) == {}
    return binary


def direction(s, t, face):
    """The vector that the Vulkan specification's table of cube faces maps to this place."""
    u, v, one = 2 * s - 3, 2 * t - 3, np.ones_like(s)
    faces = [(one, -v, -u), (-one, -v, u), (u, one, v), (u, -one, -v), (u, -v, one), (-u, -v, -one)]
    return np.choose(face.astype(int), np.array(faces))


@dataclass
class Bench:
    device: Vulkan
    chance: np.random.Generator

    def image(self, dimension, format="rgba32f", levels=LEVELS, whole=True, writable=False):
        size, (channel, count) = example_size(dimension), FORMATS[format]
        length = pyramid(dimension, size, range(levels)).end * count
        values = self.chance.integers(0, 256, length) if whole else self.chance.random(length)
        return Image(dimension, format, *size, levels, values.astype(channel).tobytes(), writable)

    def odd(self, low, high, denominator, rows=1):
        halves = self.chance.integers(low * denominator / 2, high * denominator / 2, (rows, LANES))
        return (2 * halves + 1) / denominator

    def positions(self, dimension):
        if dimension == "cube":
            # Vulkan filters across the edges of faces, and our samplers ask not to.
            return np.vstack([self.odd(1.125, 1.875, 64, 2), self.chance.integers(0, 6, LANES)])
        axes = sampling.SPATIAL_AXES[dimension]
        near = self.chance.random(LANES) < 0.5
        spatial = np.where(near, self.odd(0, 1, 64, axes), self.odd(-2, 3, 64, axes))
        return np.vstack([spatial, self.odd(-1, 5, 4)]) if "array" in dimension else spatial

    def both(self, operation, image, sampler, at, x=(), y=(), texels=()):
        """Our texels and lavapipe's, or after a store, the two images."""
        vectors = np.zeros((4, 4, LANES), np.float32)
        theirs_at = direction(*at) if image.dimension == "cube" and sampler else at
        for vector, rows in zip(vectors, (texels, theirs_at, x, y), strict=True):
            vector[: len(rows)] = np.reshape(rows, (-1, LANES))
        buffer = Block(vectors.transpose(2, 0, 1).tobytes())
        launch = Launch("main", LANES, (), (buffer,), (image,), (sampler,) if sampler else ())
        binary = shader(operation, image.dimension, image.format if image.writable else None)
        outputs = self.device.run(binary, launch)
        assert outputs.status == "ok", outputs.reason

        unit = TextureUnit("gfx1100", [image])
        rows = [*x, *y, *at] if operation == "sample_d" else [*at, *x]
        operands = np.array(rows, np.float32 if sampler else np.uint32)
        if image.writable:
            unit.write(image.dimension, 15, vectors[0], operands, *unit.descriptors)
            return unit.contents(), outputs.images
        dmask = 2 if operation == "gather4_lz" else 15
        descriptors = (*unit.descriptors, *unit.bind(launch, ()).samplers)
        ours = unit.read(operation, image.dimension, dmask, operands, *descriptors)
        return ours, np.frombuffer(outputs.buffers[0], np.float32).reshape(LANES, 16).T[:4]

    def error(self, *arguments):
        ours, theirs = self.both(*arguments)
        assert len(np.unique(ours)) > 4
        return np.abs(ours - theirs).max()

    def filtering_error(self, dimension, sampler):
        image, at = self.image(dimension), self.positions(dimension)
        return self.error("sample_l", image, sampler, at, self.odd(-1, LEVELS, 8))

    def gather_error(self, mode):
        # Shifted, since a gather's ties lie at the centres of texels.
        at = self.positions("2d") + 1 / 256
        return self.error("gather4_lz", self.image("2d", levels=1), Sampler((mode,) * 3), at)


@pytest.fixture(scope="module")
def device():
    device = Vulkan(gpu=False)
    yield device
    device.close()


@pytest.fixture
def bench(device):
    return Bench(device, np.random.default_rng(0))


LINEAR = Sampler(("repeat", "mirror", "edge"), "linear", "linear", "linear")


@pytest.mark.parametrize("dimension", DIMENSIONS)
@pytest.mark.parametrize("mode", get_args(AddressMode))
def test_filters_address_modes_and_levels_are_exact(bench, dimension, mode):
    for filter in ("point", "linear"):
        sampler = Sampler((mode,) * 3, filter, filter, filter, border="white")
        assert bench.filtering_error(dimension, sampler) == 0


@pytest.mark.parametrize(
    "sampler",
    [
        LINEAR,
        Sampler(("border", "edge", "repeat"), "point", "linear", "point", border="black"),
        Sampler(("mirror", "border", "border"), "linear", "point", "linear"),
        Sampler(magnify="point", minify="linear"),
    ],
)
def test_axes_and_filters_are_independent(bench, sampler):
    assert bench.filtering_error("3d", sampler) == 0


@pytest.mark.parametrize("dimension", DIMENSIONS)
@pytest.mark.parametrize(("format", "tolerance"), [("rgba32f", 2e-6), ("rgba8", 2 / 255)])
def test_linear_filtering_of_any_texels_is_close(bench, dimension, format, tolerance):
    image = bench.image(dimension, format, whole=format == "rgba8")
    at = bench.positions(dimension).astype(np.float32)
    if dimension != "cube":
        at += bench.chance.random(at.shape, np.float32) / 128
    assert bench.error("sample_l", image, LINEAR, at, bench.odd(0, 2, 8)) <= tolerance


@pytest.mark.parametrize("dimension", [each for each in DIMENSIONS if each != "cube"])
def test_gradients_along_the_axes_pick_the_same_level(bench, dimension):
    axes = sampling.SPATIAL_AXES[dimension]
    x, y = (
        np.eye(axes)[:, bench.chance.integers(0, axes, LANES)]
        * bench.chance.choice([-8, -2, -0.5, 0.25, 1, 4], LANES)
        / np.array(example_size(dimension))[:axes, None]
        for _ in range(2)
    )
    assert (
        bench.error("sample_d", bench.image(dimension), LINEAR, bench.positions(dimension), x, y)
        == 0
    )


def test_any_gradients_pick_nearly_the_same_level(bench):
    # Each level holds its own number, so a sample is its level of detail.
    size = example_size("2d")
    levels = [np.full(size[0] * size[1] >> 2 * level, level, "f") for level in range(LEVELS)]
    image = Image("2d", "r32f", *size, LEVELS, np.concatenate(levels).tobytes())
    x, y = bench.chance.uniform(-3, 3, (2, 2, LANES)) / np.array(size)[:2, None]
    assert bench.error("sample_d", image, LINEAR, bench.positions("2d"), x, y) <= 0.044


@pytest.mark.parametrize("dimension", ["1d", "2d"])
@pytest.mark.parametrize(("mode", "filter"), [("edge", "linear"), ("border", "point")])
def test_unnormalised_coordinates_are_exact(bench, dimension, mode, filter):
    sampler = Sampler((mode,) * 3, filter, filter, unnormalised=True)
    image, at = bench.image(dimension, levels=1), bench.odd(-2, 12, 8, len(AXES[dimension]))
    assert bench.error("sample_l", image, sampler, at, np.zeros((1, LANES))) == 0


@pytest.mark.parametrize("mode", get_args(AddressMode))
def test_gather_is_exact(bench, mode):
    assert bench.gather_error(mode) == 0


@pytest.mark.parametrize("dimension", DIMENSIONS)
@pytest.mark.parametrize("format", FORMATS)
def test_loads_and_stores_of_each_format(bench, dimension, format):
    width, height, depth = example_size(dimension)
    extents = (width, depth) if dimension == "1darray" else (width, height, depth)
    extents = np.array(extents[: len(AXES[dimension])])[:, None]
    at = bench.chance.integers(0, extents, (len(extents), LANES))

    # Lanes that store to one texel store the same value.
    texels = np.sin(np.arange(1, 5)[:, None] * (1 + (at * extents).sum(axis=0)))
    texels = np.round(texels * 1.2 * 51) / 51 if format == "rgba8" else texels.astype(np.float16)
    target = bench.image(dimension, format, levels=1, writable=True)
    ours, theirs = bench.both("store", target, None, at, (), (), texels)
    assert ours == theirs != (target.texels,)

    if dimension != "cube":  # Vulkan cannot fetch from one.
        level = bench.chance.integers(0, LEVELS, (1, LANES))
        # Mesa multiplies an RGBA8 channel by a rounded 1/255, where we divide.
        tolerance = 1e-7 if format == "rgba8" else 0
        assert (
            bench.error("load_mip", bench.image(dimension, format), None, at >> level, level)
            <= tolerance
        )


@pytest.mark.parametrize("dimension", DIMENSIONS)
def test_a_changed_filter_weight_is_caught(bench, monkeypatch, dimension):
    blend = sampling.blend
    monkeypatch.setattr(sampling, "blend", lambda a, b, weight: blend(a, b, weight + 1 / 256))
    assert bench.filtering_error(dimension, Sampler(magnify="linear", minify="linear")) > 0


def test_a_changed_gather_order_is_caught(bench, monkeypatch):
    monkeypatch.setattr(sampling, "GATHER_ORDER", sampling.GATHER_ORDER[::-1])
    assert bench.gather_error("repeat") > 0
