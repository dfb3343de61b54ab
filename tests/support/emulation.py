"""Run small kernels, built by the real compiler, on the emulator."""

import numpy as np

from lowerdiff.corpus.launch import Block, Launch, Patch
from lowerdiff.lowering.bundle import bundle
from lowerdiff.lowering.code_object import CodeObject
from lowerdiff.lowering.hip import HipPath

TARGETS = ("gfx1030", "gfx1100", "gfx1200")

PRELUDE = """
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __constant__ __attribute__((constant))
#define __shared__ __attribute__((shared))
#define LANE __builtin_amdgcn_workitem_id_x()
#define GROUP __builtin_amdgcn_workgroup_id_x()
"""


def kernel(parameters, body, before=""):
    return f'{PRELUDE}{before}\nextern "C" __global__ void kernel({parameters}) {{\n{body}\n}}\n'


def build(clang, sources, target="gfx1100", flags=("-O2",)):
    """One source, or a list of them as the members of a batch."""
    path = HipPath("classic", clang, target, tuple(flags))
    ir = path.front_end(sources if isinstance(sources, str) else bundle(dict(enumerate(sources))))
    assert isinstance(ir, str), ir.stderr
    image = path.back_end(ir)
    assert isinstance(image, bytes), image.stderr
    return CodeObject(image, target, clang.tool("llvm-objdump"))


def launch_with(*arrays, name="kernel", lanes=32, groups=1):
    """A launch that passes a pointer to each array."""
    elements = [f"f{8 * each.itemsize}" if each.dtype.kind == "f" else "int" for each in arrays]
    return Launch(
        name,
        lanes,
        tuple(Block(bytes(8), (Patch(0, "buffer", at),)) for at in range(len(arrays))),
        tuple(Block(each.tobytes(), (), kind) for each, kind in zip(arrays, elements, strict=True)),
        groups=groups,
    )


def awkward(dtype, count, seed):
    """Boundary values, small ones and random bits, shuffled."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        edges = [0, 0.5, 1, 1.5, 2.5, np.inf, np.nan, limits.max, limits.tiny]
        edges = np.array([*edges, limits.smallest_subnormal], dtype)
        edges = np.concatenate([edges, -edges])
        small = random.normal(0, 20, count)
    else:
        limits = np.iinfo(dtype)
        edges = np.array([0, 1, 2, limits.max, limits.max - 1, limits.min, limits.max // 2], dtype)
        small = random.integers(-40, 40, count)
    bits = np.frombuffer(random.bytes(count * dtype.itemsize), dtype)
    if dtype.kind == "f":
        bits = np.where(np.isnan(bits), np.nan, bits)
    choices = [random.choice(edges, count), small.astype(dtype), bits, bits]
    return np.choose(random.integers(0, 4, count), choices)
