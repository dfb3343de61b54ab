"""The load and sample intrinsics as plain IR, with masks that the verifier may have to refuse."""

from itertools import product
from typing import NamedTuple

from ....corpus.case import Case
from ....lowering.bundle import ENTRY
from ....lowering.catalog import AXES

_SUFFIXES = {
    "float": "f32",
    "<2 x float>": "v2f32",
    "<4 x float>": "v4f32",
    "<4 x half>": "v4f16",
    "{ float, i32 }": "sl_f32i32s",
    "{ <4 x float>, i32 }": "sl_v4f32i32s",
    "void": "",
}
_SAMPLE_KINDS = ("", "b", "b.cl", "cd", "cd.cl", "cl", "d", "d.cl", "l", "lz")
_MULTISAMPLED = {"2dmsaa": 3, "2darraymsaa": 4}


class Form(NamedTuple):
    result: str
    dmask: int


FORMS = [
    *(Form("float", dmask) for dmask in (0, 8, 3, 16)),
    *(Form("<2 x float>", dmask) for dmask in (5, 7)),
    *(Form("<4 x float>", dmask) for dmask in (15, 31)),
    Form("<4 x half>", 15),
    *(Form("{ float, i32 }", dmask) for dmask in (2, 3)),
    Form("{ <4 x float>, i32 }", 15),
    *(Form("void", dmask) for dmask in (15, 31)),
]


class Intrinsic(NamedTuple):
    name: str
    """Without its type suffixes."""
    suffixes: str
    """Those after the result's."""
    operands: tuple[str, ...]
    """Those between the dmask and the controls."""

    def takes(self, form: Form) -> bool:
        return self.name.endswith(".nortn") == (form.result == "void")


def _load(kind: str, dimension: str, addresses: int) -> Intrinsic:
    operands = ("i32 %i",) * addresses + ("<8 x i32> %texture",)
    return Intrinsic(f"llvm.amdgcn.image.{kind}.{dimension}", "i32.v8i32", operands)


def _sample(compare: str, kind: str, offset: str, dimension: str, no_return: str) -> Intrinsic:
    axes = next(axes for name, axes in AXES.items() if name == dimension)
    bias, gradients = kind.startswith("b"), kind.startswith(("d", "cd"))
    floats = bias + bool(compare) + gradients * 2 * axes.count("coordinate") + len(axes)
    floats += kind.endswith("l")
    operands = ("i32 %i",) * bool(offset) + ("float %x",) * floats
    name = ".".join(filter(None, ("sample", compare, kind, offset, dimension, no_return)))
    return Intrinsic(
        f"llvm.amdgcn.image.{name}",
        "f32." * (1 + (bias or gradients)) + "v8i32.v4i32",
        (*operands, "<8 x i32> %texture", "<4 x i32> %sampler", "i1 false"),
    )


INTRINSICS = [
    *(_load("load", dimension, len(axes)) for dimension, axes in AXES.items()),
    *(_load("load", dimension, addresses) for dimension, addresses in _MULTISAMPLED.items()),
    *(_load("load.mip", dimension, len(axes) + 1) for dimension, axes in AXES.items()),
    *(
        _sample(*parts)
        for parts in product(("", "c"), _SAMPLE_KINDS, ("", "o"), AXES, ("", "nortn"))
    ),
]


def available_on(target: str) -> list[Intrinsic]:
    """Coarse derivatives went with gfx11, and samples with no result came with gfx10."""
    if target.startswith("gfx10"):
        return INTRINSICS
    if target.startswith(("gfx90a", "gfx94", "gfx95", "gfx125")):
        return []
    lacking = ".cd." if target.startswith("gfx1") else ".nortn"
    return [intrinsic for intrinsic in INTRINSICS if lacking not in intrinsic.name]


def to_case(intrinsic: Intrinsic, form: Form, target: str) -> Case:
    name = ".".join(filter(None, (intrinsic.name, _SUFFIXES[form.result], intrinsic.suffixes)))
    # A struct result is how an instruction says that it failed to fetch.
    controls = f"i32 {int(form.result.startswith('{'))}, i32 0"
    call = (
        f"call {form.result} @{name}(i32 {form.dmask}, {', '.join(intrinsic.operands)}, {controls})"
    )
    kept = f"%texel = {call}\n  store {form.result} %texel, ptr addrspace(1) %out"
    source = (
        f"define amdgpu_kernel void @{ENTRY}(ptr addrspace(1) %out, <8 x i32> %texture,"
        f" <4 x i32> %sampler, i32 %i, float %x) {{\n"
        f"  {call if form.result == 'void' else kept}\n  ret void\n}}\n"
    )
    return Case(family="hip", source=source, target=target, depth="code", swept="ir")
