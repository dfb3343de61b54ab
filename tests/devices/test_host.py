from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from lowerdiff.corpus.case import Case
from lowerdiff.corpus.launch import Block, Image, Launch, Patch
from lowerdiff.devices.emulator import Emulator
from lowerdiff.devices.hip.samples import build, samples
from lowerdiff.devices.host import HostReference

PRELUDE = """\
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define LANE __builtin_amdgcn_workitem_id_x()
#define LOAD(dmask, x) __builtin_amdgcn_image_load_1d_v4f32_i32(dmask, x, texture, 0, 0)
"""
OUT = Block(bytes(8), (Patch(0, "buffer", 0),))
TEXTURE = Block(bytes(32), (Patch(0, "image", 0),))
WIDE = st.integers(-(2**126), 2**126)
ROW = Image("1d", "rgba32f", 64, 1, 1, 1, np.arange(256, dtype=np.float32).tobytes())


def case(body, before="", lanes=4, groups=1, **changes):
    entry = 'extern "C" __global__ void kernel(int *out, __amdgpu_texture_t texture)'
    buffers = (Block(bytes(4 * lanes * groups)),)
    launch = Launch("kernel", lanes, (OUT, TEXTURE), buffers, (ROW,), groups=groups)
    source = f"{PRELUDE}{before}\n{entry} {{ {body} }}"
    made = Case(family="hip", source=source, target="gfx1100", launches=(launch,), generated=True)
    return replace(made, **changes)


def words(outputs):
    assert outputs.status == "ok", outputs.reason
    return np.frombuffer(outputs.buffers[0], np.int32).tolist()


@pytest.fixture(scope="module")
def run(clang):
    return lambda *cases, **options: [
        outputs for each in HostReference(clang).run(cases, **options) for outputs in each
    ]


def test_one_bad_member_costs_the_batch_nothing(run):
    good, overflow, stray, unknown, outside, also_good = run(
        case("out[LANE] = LOAD(2, LANE).x;"),
        case("out[LANE] = 0x7fffffff + int(LANE);"),
        case("out[1L << 40] = 1;"),
        case("out[0] = __builtin_amdgcn_readfirstlane(LANE);"),
        case("out[0] = getpid();", before='extern "C" __device__ int getpid();'),
        case("out[LANE] = 7;"),
    )
    assert (words(good), words(also_good)) == ([1, 5, 9, 13], [7] * 4)
    for outputs in (overflow, stray):
        assert outputs.status == "fault"
        assert "undefined behaviour" in outputs.reason
    assert unknown.status == outside.status == "unsupported"
    assert "readfirstlane" in unknown.reason
    assert "undefined symbol: getpid" in outside.reason


def test_lanes_that_diverge_each_get_their_own_texels(run):
    body = "for (int i = 0; i < LANE; i++) out[LANE] += i % 2 ? LOAD(1, i).x : LOAD(8, LANE).x;"
    assert words(*run(case(body))) == [0, 7, 11 + 4, 15 + 4 + 15]


def test_a_barrier_orders_shared_memory_across_waves_and_groups(run):
    body = """
        __shared__ int tile[96];
        int group = __builtin_amdgcn_workgroup_id_x();
        tile[LANE] = LANE + 100 * group + LOAD(1, 0).x;
        __builtin_amdgcn_s_barrier();
        out[group * __builtin_amdgcn_workgroup_size_x() + LANE] = tile[95 - LANE];
    """
    assert words(*run(case(body, lanes=96, groups=2))) == [*range(95, -1, -1), *range(195, 99, -1)]


def test_each_launch_starts_with_fresh_variables(run):
    once = case("out[0] = ++count;", before="__device__ int count = 4;", lanes=1)
    assert [*map(words, run(replace(once, launches=once.launches * 2)))] == [[5], [5]]


def test_whatever_is_undefined_changes_with_its_stand_in(run):
    body = """
        __shared__ int shared; int local; struct { char c; int i; } padded; padded.c = 1;
        out[0] = LOAD(1, 1).y; out[1] = local; out[2] = shared;
        __builtin_memcpy(out + 3, &padded, 4); out[4] = LOAD(1, 1).x;
    """
    zero, pattern = (
        words(*run(case(body, lanes=5), undefined=each)) for each in ("zero", "pattern")
    )
    assert [a != b for a, b in zip(zero, pattern, strict=True)] == [True] * 4 + [False]


def test_channels_that_a_store_names_without_data_are_undefined(run):
    made = case("__builtin_amdgcn_image_store_2d_f32_i32(5, 3, 0, 0, texture, 0, 0);")
    image = Image("2d", "rgba32f", 1, 1, 1, 1, bytes(16), writable=True)
    made = replace(made, launches=(replace(made.launches[0], images=(image,)),))
    (zero,), (pattern,) = (run(made, undefined=each) for each in ("zero", "pattern"))
    zero, pattern = (np.frombuffer(each.images[0], np.float32) for each in (zero, pattern))
    assert zero.tolist() == [5, 0, 0, 0]
    assert (zero != pattern).tolist() == [False, True, False, False]


def test_halves_round_at_each_step_and_from_double_only_once(run):
    body = """
        _Float16 big = 2048, one = 1; out[0] = big + one + one;
        double just_past_a_tie = 2049 + 1e-9; out[1] = _Float16(just_past_a_tie);
    """
    assert words(*run(case(body, lanes=2))) == [2048, 2050]


@settings(max_examples=5)
@given(st.lists(st.tuples(WIDE, WIDE.filter(bool)), min_size=32, max_size=32))
def test_128_bit_arithmetic_matches_pythons(run, pairs):
    body = """
        __int128 *row = (__int128 *)out + 4 * LANE, a = row[0], b = row[1];
        row[0] = a / b; row[1] = a % b; row[2] = double(a); row[3] = (unsigned __int128)a / b;
    """

    def block(rows):
        return b"".join((each % 2**128).to_bytes(16, "little") for row in rows for each in row)

    made = case(body, lanes=len(pairs))
    launch = replace(made.launches[0], buffers=(Block(block((*pair, 0, 0) for pair in pairs)),))
    (outputs,) = run(replace(made, launches=(launch,)))
    quotients = [int(Fraction(a, b)) for a, b in pairs]
    assert outputs.buffers[0] == block(
        (quotient, a - quotient * b, int(float(a)), a % 2**128 // (b % 2**128))
        for (a, b), quotient in zip(pairs, quotients, strict=True)
    )


def test_a_hand_written_kernel_may_have_any_name_and_arguments(run):
    source = """
        struct Loud { int value; __device__ Loud(const Loud &) : value(-1) {} };
        namespace space { template <int N> __global__ void scale(char c, Loud loud, int &out) {
          __shared__ int sum; sum += loud.value++ * N + c + EXTRA; out = sum; } }
        template __global__ void space::scale<10>(char, Loud, int &);
    """
    arguments = (Block(b"\1"), Block(b"\2\0\0\0"), OUT)
    launch = Launch("_ZN5space5scaleILi10EEEvc4LoudRi", 2, arguments, (Block(bytes(4)),))
    flags = ("-O2", "-DEXTRA=300", "-std=c++11")
    fits, short = run(
        case(
            "",
            source=source,
            generated=False,
            flags=flags,
            launches=(launch, replace(launch, arguments=())),
        )
    )
    assert words(fits) == [2 * 321]
    assert short.status == "unsupported"


@pytest.mark.parametrize(
    ("abstains", "cause"),
    [
        (case("__attribute__((address_space(3))) int *p;"), "address space"),
        (case("__attribute__((aligned(8), shared)) int x;"), "shared memory"),
        (case("", flags=("-fgpu-flush-denormals-to-zero",)), "denormals"),
        (case("", portable=False), "means something else"),
        (case('asm("nop");'), "inline assembly"),
        (case("", before='asm("nop");'), "inline assembly"),
    ],
)
def test_the_host_abstains(run, abstains, cause):
    (outputs,) = run(abstains)
    assert outputs.status == "unsupported"
    assert cause in outputs.reason


@pytest.mark.parametrize("target", ["gfx1030", "gfx1100", "gfx1200"])
def test_the_host_and_the_emulator_agree_on_every_builtin(clang, run, target):
    source, launches = samples(target)
    code = build(clang, target, source)
    emulated = [Emulator().run(code, launch, code.kernels[launch.kernel]) for launch in launches]
    hosted = run(Case(family="hip", source=source, target=target, launches=tuple(launches)))
    assert len(hosted) == 1 + 112
    for launch, ours, theirs in zip(launches, hosted, emulated, strict=True):
        assert ours == theirs, launch.kernel
        assert ours.status == "ok"
        stored = [
            new != old.texels for new, old in zip(ours.images, launch.images, strict=True) if new
        ]
        assert ours.buffers[0] != launch.buffers[0].data or any(stored)
