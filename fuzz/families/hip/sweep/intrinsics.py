"""Sweep the load and sample intrinsics as plain IR, for masks that the verifier should refuse."""

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from .....corpus.case import Case
from .....corpus.finding import Finding
from .....corpus.verdict import EVERY_PATH, Decision, Symptom, Tally, Verdict
from .....lowering.batching import Failed, isolate
from .....lowering.bundle import ENTRY, entry_symbol
from .....lowering.catalog import AXES
from .....lowering.hip import HipPath
from .....lowering.ir.calls import image_calls
from .....lowering.process import Finished
from .....oracles.diagnostics import classify
from .....oracles.hip.dmask import check_dmasks
from .....oracles.hip.examination import Rig
from ....jobs.check import Checked
from ....triage.sorting import unreduced_finding

if TYPE_CHECKING:
    from ..family import HipFamily


# The optimiser mends some masks, by dropping the channels that no lane takes.
_FLAGS = ("-O0",)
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


def function(symbol: str, intrinsic: Intrinsic, form: Form) -> str:
    name = ".".join(filter(None, (intrinsic.name, _SUFFIXES[form.result], intrinsic.suffixes)))
    # A struct result is how an instruction says that it failed to fetch.
    controls = f"i32 {int(form.result.startswith('{'))}, i32 0"
    call = (
        f"call {form.result} @{name}(i32 {form.dmask}, {', '.join(intrinsic.operands)}, {controls})"
    )
    kept = f"%texel = {call}\n  store {form.result} %texel, ptr addrspace(1) %out"
    return (
        f"define amdgpu_kernel void @{symbol}(ptr addrspace(1) %out, <8 x i32> %texture,"
        f" <4 x i32> %sampler, i32 %i, float %x) {{\n"
        f"  {call if form.result == 'void' else kept}\n  ret void\n}}\n"
    )


def sweep(intrinsics: Sequence[Intrinsic], form: Form, target: str, family: HipFamily) -> Checked:
    path = _path(family.rig, target)

    def attempt(members: Sequence[int]) -> bytes | Failed[Finished]:
        functions = [function(entry_symbol(at), intrinsics[at], form) for at in members]
        code = path.back_end("\n".join(functions))
        return code if isinstance(code, bytes) else Failed(code)

    _, failures = isolate(range(len(intrinsics)), attempt, mostly_bad=True)
    checked = Checked(Tally(), [])
    findings: dict[object, Finding] = {}
    for at, intrinsic in enumerate(intrinsics):
        source = function(ENTRY, intrinsic, form)
        case = Case(family="hip", source=source, target=target, depth="code", swept="ir")
        verdict = _verdict(path, case, failures.get(at))
        checked.tally.add(verdict.tally)
        for symptom in verdict.symptoms:
            finding = unreduced_finding(family, case, symptom, verdict)
            checked.findings.append(findings.setdefault(symptom.key, finding))
    return checked


def examine(rig: Rig, case: Case) -> Verdict:
    path = _path(rig, case.target)
    code = path.back_end(case.source)
    return _verdict(path, case, None if isinstance(code, bytes) else code)


def _path(rig: Rig, target: str) -> HipPath:
    return HipPath("cir", rig.clangs["cir"], target, _FLAGS)


def _verdict(path: HipPath, case: Case, failed: Finished | None) -> Verdict:
    verdict = Verdict(commands={"both": [f"llc -mtriple=amdgcn -mcpu={path.target} -O0 repro.ll"]})
    verdict.tally.reach("cases")
    broken = next(iter(check_dmasks(image_calls(f"\n{case.source}"), "both").values()), None)
    if not failed:
        verdict.tally.reach("compiled")
        verdict.tally.decide({EVERY_PATH: Decision("agreed")})
        return verdict
    kind, signature, detail = classify(failed)
    if broken and kind in ("invalid-ir", "reject"):
        verdict.tally.reach("refused")
        verdict.tally.decide({EVERY_PATH: Decision("agreed")})
        return verdict
    if broken:
        # Wherever the back end gives up, the cause is that the verifier lacks the rules.
        signature = "the verifier passes an illegal dmask, and the back end aborts"
        detail = f"{broken.signature}\n{detail}"
    verdict.symptoms.append(
        Symptom(
            kind=kind, side="both", path="cir", oracle="compile", signature=signature, detail=detail
        )
    )
    verdict.tally.decide({EVERY_PATH: Decision("differs", compiled=False)})
    return verdict
