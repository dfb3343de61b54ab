import contextlib
import struct
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lowerdiff.corpus.launch import AddressMode, Dimension, Format, Image, Sampler
from lowerdiff.devices.texture import TextureFault, TextureUnit, operand_count
from lowerdiff.devices.texture.descriptors import (
    decode_image,
    decode_sampler,
    encode_image,
    encode_sampler,
    generation_of,
)
from lowerdiff.devices.texture.texels import FORMATS, example_size, pyramid
from lowerdiff.lowering.catalog import BUILTINS

TARGETS = ("gfx1030", "gfx1100", "gfx1200")
READS = [builtin for builtin in BUILTINS if builtin.texel == "v4f32" and not builtin.stores]

filters = st.sampled_from(("point", "linear"))
samplers = st.builds(
    Sampler,
    address=st.tuples(*[st.sampled_from(get_args(AddressMode))] * 3),
    magnify=filters,
    minify=filters,
    mip=st.none() | filters,
    unnormalised=st.booleans(),
    border=st.sampled_from(("transparent", "black", "white")),
)
formats = st.sampled_from(get_args(Format))
seeds = st.integers(0, 2**32)


def counting(dimension, size=None, format="rgba32f", levels=1, writable=False):
    """An image whose nth channel value is n."""
    size = size or example_size(dimension)
    channel, count = FORMATS[format]
    values = np.arange(pyramid(dimension, size, range(levels)).end * count).astype(channel)
    return Image(dimension, format, *size, levels, values.tobytes(), writable)


def read(image, operation, operands, sampler=Sampler(), dmask=1, unorm=False):  # noqa: B008
    unit = TextureUnit("gfx1100", [image])
    operands = np.array(operands, np.uint32 if operation.startswith("load") else np.float32)
    descriptors = unit.descriptors[0], encode_sampler("gfx11", sampler)
    return unit.read(operation, image.dimension, dmask, operands, *descriptors, unorm).tolist()


def wild_operands(builtin, seed, lanes=16):
    chance = np.random.default_rng(seed)
    shape = (operand_count(builtin.operation, builtin.dimension), lanes)
    bits = chance.integers(0, 2**32, shape, np.uint32)
    if not builtin.samples:
        return np.where(chance.random(shape) < 0.8, bits % 5, bits)
    odd = chance.choice(np.array([np.nan, np.inf, -np.inf, 0, -0.0], np.float32), shape)
    plain = chance.uniform(-1, 3, shape).astype(np.float32)
    return np.choose(chance.choice(3, shape, p=(0.8, 0.1, 0.1)), [plain, odd, bits.view("f")])


@pytest.mark.parametrize(
    ("generation", "expected"),
    [
        ("gfx10.3", (0x34567890, 0xC4D00012, 0x8001C007, 0xD0020FAC, 3, 0x20, 0, 0)),
        ("gfx11", (0x34567890, 0xC3F20012, 0x0001C007, 0xD0020FAC, 3, 0, 0, 0)),
        ("gfx12", (0x34567890, 0xC07E2012, 0x0001C007, 0xD0010FAC, 3, 0, 0, 0)),
    ],
)
def test_an_image_descriptor_has_its_generations_layout(generation, expected):
    image = Image("2darray", "rgba32f", 32, 8, 4, 3, b"")
    assert struct.unpack("<8I", encode_image(generation, image, 0x1234_5678_9000)) == expected


@given(st.sampled_from(TARGETS), st.sampled_from(get_args(Dimension)), formats, samplers)
def test_descriptors_decode_to_what_was_encoded(target, dimension, format, sampler):
    generation, size = generation_of(target), example_size(dimension)
    image = Image(dimension, format, *size, 3, b"")
    view = decode_image(generation, encode_image(generation, image, 1 << 47))
    assert (view.dimension, view.format, view.size) == (dimension, format, size)
    assert (view.address, view.levels) == (1 << 47, range(3))
    state = decode_sampler(generation, encode_sampler(generation, sampler))
    filtering = (state.magnify, state.minify, state.mip)
    assert Sampler(state.wraps, *filtering, state.unnormalised, state.border) == sampler


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("repeat", [3, 2, 3, 0, 3, 0, 1]),
        ("mirror", [3, 1, 0, 0, 3, 3, 2]),
        ("edge", [0, 0, 0, 0, 3, 3, 3]),
        ("mirror-once", [3, 1, 0, 0, 3, 3, 3]),
        ("border", [1, 1, 1, 0, 3, 1, 1]),
    ],
)
def test_address_modes(mode, expected):
    positions = (np.array([[-5, -2, -1, 0, 3, 4, 5]]) + 0.5) / 4
    sampler = Sampler((mode,) * 3, border="white")
    assert read(counting("1d", (4, 1, 1), "r32f"), "sample", positions, sampler) == [expected]


def test_unnormalised_coordinates_count_texels_and_do_not_repeat():
    image, repeat = counting("1d", (4, 1, 1), "r32f"), ("repeat",) * 3
    by_sampler = read(image, "sample", [[2.5, 5.5]], Sampler(repeat, unnormalised=True))
    assert (
        by_sampler == read(image, "sample", [[2.5, 5.5]], Sampler(repeat), unorm=True) == [[2, 3]]
    )


def test_the_dmask_packs_channels_and_r32f_fills_the_missing_ones():
    assert read(counting("2d"), "load", [[1], [0]], dmask=0b1010) == [[5], [7]]
    assert read(counting("2d", format="r32f"), "load", [[3], [0]], dmask=15) == [[3], [0], [0], [1]]


def test_a_load_out_of_range_gives_zero():
    image = counting("2d", (4, 4, 1), levels=2)
    operands = [[1, 2, 0, 2**32 - 1], [1, 0, 0, 0], [1, 1, 2, 0]]
    assert read(image, "load_mip", operands) == [[4 * 19, 0, 0, 0]]


def test_the_level_picks_between_the_magnify_and_minify_filters():
    image, sampler = counting("1d", (4, 1, 1), "r32f"), Sampler(magnify="point", minify="linear")
    assert read(image, "sample_l", [[0.5] * 3, [-1, 0, 0.1]], sampler) == [[2, 2, 1.5]]


def test_sampling_flushes_a_denormal_and_loading_keeps_it():
    image = Image("1d", "r32f", 1, 1, 1, 1, struct.pack("<I", 1))
    assert read(image, "load", [[0]])[0][0] > 0 == read(image, "sample", [[0.5]])[0][0]


@pytest.mark.parametrize(
    ("target", "expected"), [("gfx1100", [5, 6, 0, 0]), ("gfx1200", [5, 6, 5, 5])]
)
def test_a_store_fills_unnamed_channels_as_its_generation_does(target, expected):
    unit = TextureUnit(target, [counting("1d", (2, 1, 1), writable=True)])
    data, columns = np.array([[5, 9], [6, 9]], np.float32), np.array([[1, 2]], np.uint32)
    unit.write("1d", 0b0011, data, columns, unit.descriptors[0])
    assert np.frombuffer(unit.contents()[0], np.float32).tolist() == [0, 1, 2, 3, *expected]


def test_a_store_to_rgba8_clamps_and_rounds_and_can_be_read_back():
    unit = TextureUnit("gfx1100", [counting("1d", (1, 1, 1), "rgba8", writable=True)])
    column, (texture,) = np.zeros((1, 1), np.uint32), unit.descriptors
    unit.write("1d", 15, np.array([[-1], [0.5], [7], [np.nan]], np.float32), column, texture)
    assert unit.contents() == (bytes([0, 128, 255, 0]),)
    assert unit.read("load", "1d", 4, column, texture).tolist() == [[1]]


def test_a_store_to_a_read_only_image_faults():
    unit, ones = TextureUnit("gfx1100", [counting("1d")]), np.ones((1, 1), np.uint32)
    with pytest.raises(TextureFault, match="read-only"):
        unit.write("1d", 1, ones, ones, unit.descriptors[0])


def test_a_null_descriptor_reads_as_zero():
    result = TextureUnit("gfx1100", []).read("load", "1d", 3, np.ones((1, 1), np.uint32), bytes(32))
    assert result.tolist() == [[0], [0]]


@settings(max_examples=100)
@given(st.sampled_from(READS), formats, samplers, seeds)
def test_a_lanes_result_does_not_depend_on_the_other_lanes(builtin, format, sampler, seed):
    """The emulator and the host reference group lanes differently."""
    shape = counting(builtin.dimension, format=format, levels=3)
    texels = np.random.default_rng(seed).bytes(len(shape.texels))
    unit = TextureUnit(
        "gfx1100", [Image(shape.dimension, format, *example_size(shape.dimension), 3, texels)]
    )
    descriptors = unit.descriptors[0], encode_sampler("gfx11", sampler)
    operands = wild_operands(builtin, seed)

    def bits(part):
        return unit.read(builtin.operation, builtin.dimension, 15, part, *descriptors).view("I")

    alone = np.hstack([bits(column) for column in np.hsplit(operands, operands.shape[1])])
    assert (bits(operands) == alone).all()


@settings(max_examples=300)
@given(
    st.sampled_from(TARGETS),
    st.sampled_from(BUILTINS),
    st.sampled_from(get_args(Dimension)),
    st.sets(st.integers(0, 191), max_size=3),
    st.binary(min_size=16, max_size=16),
    seeds,
)
def test_any_descriptor_bits_give_a_result_or_a_fault(
    target, builtin, dimension, flips, sampler, seed
):
    image = counting(dimension, levels=3, writable=True)
    unit, operands = TextureUnit(target, [image]), wild_operands(builtin, seed)
    bits = int.from_bytes(unit.descriptors[0], "little") ^ sum(1 << flip for flip in flips)
    texture = bits.to_bytes(32, "little")
    with contextlib.suppress(TextureFault):
        if builtin.stores:
            unit.write(builtin.dimension, seed % 16, np.ones((4, 16), "f"), operands, texture)
        else:
            result = unit.read(builtin.operation, builtin.dimension, 15, operands, texture, sampler)
            assert (result.shape, result.dtype) == ((4, 16), np.float32)
    assert len(unit.contents()[0]) == len(image.texels)
