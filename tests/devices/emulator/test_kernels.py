"""Whole kernels: memory, calls, waves, cross-lane work, and the ways in which a run ends."""

from functools import cache

import numpy as np
import pytest
from msgspec.structs import replace

from lowerdiff.devices.emulator import Emulator
from lowerdiff.lowering.bundle import entry_symbol
from support.emulation import TARGETS, build, kernel, launch_with

LANES, GROUPS = 96, 2
ID = np.arange(LANES * GROUPS)
LANE = ID % LANES
INPUT = (ID * 7 + 3).astype(np.int32)
IN_GROUPS = INPUT.reshape(GROUPS, LANES)

# Each body sets `r` from its `lane`, its `id` in the grid, and `x`, which is INPUT[id].
PROGRAMS = {
    "grid": (
        "",
        "r = __builtin_amdgcn_grid_size_x() * 1000 + __builtin_amdgcn_workgroup_size_y()"
        " + __builtin_amdgcn_workitem_id_y() + __builtin_amdgcn_workgroup_id_z() + id;",
        LANES * GROUPS * 1000 + 1 + ID,
    ),
    "barrier": (
        "",
        "__shared__ long tile[96]; tile[lane] = x; __builtin_amdgcn_s_barrier();"
        "r = tile[95 - lane] + tile[1] + tile[70];",
        (IN_GROUPS[:, ::-1] + IN_GROUPS[:, [1]] + IN_GROUPS[:, [70]]).ravel(),
    ),
    "recursion": (
        "__device__ __attribute__((noinline)) int fib(int n)"
        "{ return n < 2 ? n : fib(n - 1) + fib(n - 2); }",
        "r = fib(lane % 6);",
        np.array([0, 1, 1, 2, 3, 5])[LANE % 6],
    ),
    "function pointers": (
        "__device__ int twice(int n) { return 2 * n; } __device__ int less(int n) { return n - 1; }"
        "__device__ int (*table[])(int) = {twice, less};",
        "r = table[lane & 1](x);",
        np.where(LANE & 1, INPUT - 1, 2 * INPUT),
    ),
    "globals": (
        "__constant__ short primes[] = {2, 3, 5, -7}; __device__ int counts[192] = {9};"
        "__device__ int *first = counts;",
        "first[id] += primes[lane & 3]; r = counts[id];",
        np.array([2, 3, 5, -7])[LANE & 3] + 9 * (ID == 0),
    ),
    "one pointer to three spaces": (
        "__device__ __attribute__((noinline)) void bump(int *p) { *p += 5; }",
        "__shared__ int tile[96]; int own = 1; tile[lane] = 2;"
        "bump(lane % 3 == 0 ? &own : lane % 3 == 1 ? tile + lane : in + id);"
        "r = own + 10 * tile[lane] + 100 * (in[id] - x);",
        np.array([26, 71, 521])[LANE % 3],
    ),
    "indexed registers and scratch": (
        "typedef int int16 __attribute__((ext_vector_type(16)));",
        "int16 v = x; v[in[0] * 4] = 1; v[lane & 7] = 2; signed char bytes[40];"
        "for (int i = 0; i < 40; i++) bytes[i] = -i; r = v[12] + v[in[0]] + bytes[lane % 40];",
        1 + np.where(LANE & 7 == 3, 2, INPUT) - LANE % 40,
    ),
    "atomics": (
        "",
        "__shared__ int sum, most; __shared__ float real; __shared__ long bits;"
        "if (!lane) sum = most = real = bits = 0; __builtin_amdgcn_s_barrier();"
        "__atomic_fetch_add(&sum, x, 0); __atomic_fetch_max(&most, 50 - lane, 0);"
        "__atomic_fetch_add(&real, 0.5f, 0); __atomic_fetch_or(&bits, 1l << lane % 40, 0);"
        "int expected = x; __atomic_compare_exchange_n(in + id, &expected, 4, false, 0, 0);"
        "__builtin_amdgcn_s_barrier();"
        "r = sum + most + (int)real + (bits >> 32) + __atomic_exchange_n(in + id, 0, 0);",
        np.repeat(IN_GROUPS.sum(axis=1), LANES) + 50 + 48 + 255 + 4,
    ),
    "shuffles": (
        "",
        "r = __builtin_amdgcn_ds_bpermute(4 * (lane ^ 5), x)"
        " + 2 * __builtin_amdgcn_ds_swizzle(x, 0x041f)"
        " + 3 * __builtin_amdgcn_update_dpp(-1, x, 0x112, 15, 15, false)"
        " + 4 * __builtin_amdgcn_permlanex16(0, x, 0x76543210, 0xfedcba98, false, false)"
        " + 5 * __builtin_amdgcn_mov_dpp(x, 0x1b, 15, 15, true);",
        INPUT[ID ^ 5]
        + 2 * INPUT[ID ^ 1]
        + 3 * np.where(ID % 16 < 2, -1, INPUT - 14)
        + 4 * INPUT[ID ^ 16]
        + 5 * INPUT[ID ^ 3],
    ),
    "votes": (
        "",
        "unsigned long odd = __builtin_amdgcn_ballot_w64(lane & 1);"
        "int wave = __builtin_amdgcn_wavefrontsize();"
        "r = __builtin_amdgcn_mbcnt_hi(odd >> 32, __builtin_amdgcn_mbcnt_lo(odd, 0))"
        " + (lane - lane % wave) / 2 + __builtin_amdgcn_readfirstlane(x) + lane % wave * 7;",
        LANE // 2 + INPUT,
    ),
}
ENDINGS = {
    "out[-1] = 1;": ("fault", "a store outside any buffer"),
    "out[0] = in[4096];": ("fault", "a load from outside any buffer"),
    "volatile int own[4]; own[in[99]] = 1;": ("fault", "a store outside private memory"),
    'const char *text = "constant"; ((volatile char *)text)[in[0]] = 1;': (
        "fault",
        "a store to read-only memory",
    ),
    "if (in[0]) __builtin_trap();": ("fault", "a trap"),
    "while (*(volatile int *)in) {}": ("endless", "the budget of instructions is used up"),
    "((double *)out)[0] = __builtin_amdgcn_trig_preop(in[0], 1);": (
        "unsupported",
        "v_trig_preop_f64",
    ),
}
SOURCES = {
    name: kernel(
        "int *out, int *in",
        f"int lane = LANE, id = GROUP * {LANES} + lane, x = in[id], r; {body} out[id] = r;",
        before,
    )
    for name, (before, body, _) in PROGRAMS.items()
} | {body: kernel("int *out, int *in", body) for body in ENDINGS}


@cache
def built(clang, target, flags):
    return build(clang, list(SOURCES.values()), target, flags.split())


def run(code, name):
    symbol = entry_symbol(list(SOURCES).index(name))
    launch = launch_with(np.zeros_like(INPUT), INPUT, name=symbol, lanes=LANES, groups=GROUPS)
    return Emulator(budget=20_000).run(code, launch, code.kernels[symbol])


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-Os -mwavefrontsize64"])
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_gives_its_result_each_time(clang, name, target, flags):
    code = built(clang, target, flags)
    outputs = run(code, name)
    assert (outputs.status, outputs.reason) == ("ok", "")
    assert np.frombuffer(outputs.buffers[0], np.int32).tolist() == PROGRAMS[name][2].tolist()
    assert run(code, name) == outputs


@pytest.mark.parametrize("flags", ["-O0", "-O2"])
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("body", ENDINGS)
def test_a_run_that_cannot_end_well_says_why(clang, body, target, flags):
    outputs = run(built(clang, target, flags), body)
    assert (outputs.status, outputs.reason) == ENDINGS[body]


@pytest.mark.parametrize("target", TARGETS)
def test_the_denormal_mode_governs_floats_and_leaves_doubles(clang, target):
    source = kernel(
        "float *f, double *d",
        "f[0] = f[3] * f[4]; f[1] = f[5] + f[5]; f[2] = f[6] / f[7]; d[0] = d[1] + d[1];",
    )
    floats = np.array([9, 9, 9, 1e-30, -1e-10, 1e-40, 1e-37, 3], np.float32)
    launch = launch_with(floats, np.array([9, 1e-320]), lanes=1)
    results = {}
    for flag in "-fgpu-flush-denormals-to-zero", "-fno-gpu-flush-denormals-to-zero":
        code = build(clang, source, target, ("-O2", flag))
        single, double = Emulator().run(code, launch, code.kernels["kernel"]).buffers
        assert np.frombuffer(double)[0] == 2 * 1e-320
        results[flag] = single[:12]
    third = floats[6] / floats[7]
    assert list(results.values()) == [
        np.array([-0.0, 0, third], np.float32).tobytes(),
        np.array([floats[3] * floats[4], 2 * floats[5], third], np.float32).tobytes(),
    ]


def test_memory_that_was_never_written_keeps_nothing_of_an_earlier_run(clang):
    body = "volatile int own[2]; __shared__ volatile int tile[2];"
    body += "out[0] = own[out[2]]; out[1] = tile[out[2]]; own[1] = tile[1] = 5;"
    code = build(clang, kernel("int *out", body))
    launch = launch_with(np.array([0, 0, 1], np.int32), lanes=1)
    for _ in range(2):
        assert Emulator().run(code, launch, code.kernels["kernel"]).buffers[0][:8] == b"\xa5" * 8


def test_other_generations_are_refused(clang):
    launch = launch_with(INPUT)
    assert [Emulator().refusal(target, launch) for target in TARGETS] == [None] * 3
    code = build(clang, kernel("int *out", "*out = 1;"), "gfx90a")
    outputs = Emulator().run(code, replace(launch, lanes=64), code.kernels["kernel"])
    assert (outputs.status, outputs.reason) == ("unsupported", "no emulator for gfx90a")
