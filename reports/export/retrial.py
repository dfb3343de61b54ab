"""Try a HIP finding again with the clang at hand, for what an export needs and a folder lacks."""

from msgspec import structs

from ...corpus.finding import Finding
from ...corpus.settings import Settings
from ...corpus.verdict import Symptom
from ...devices.host import HostReference
from ...lowering.clang import Clang
from ...lowering.code_object import CodeObject
from ...lowering.flags import exact
from ...lowering.hip import CLASSIC, HipPath, pair
from ...oracles.diagnostics import without_offsets
from ...oracles.hip.examination import Examination, Testbed
from ...oracles.hip.run import Ran, Runner
from ...oracles.hip.stages import locate
from ...oracles.outputs import differing_regions
from ..pictures import opposed


def paths_of(finding: Finding, clang: Clang) -> tuple[HipPath, HipPath]:
    """The other side and then the one at fault, with the flags under which the fault showed."""
    case, symptom = finding.case, finding.symptom
    flags = exact(case.flags) if symptom.outputs else case.flags
    classic, tested = pair(symptom.path, {CLASSIC: clang}, case.target, flags)
    return (classic, tested) if symptom.side == symptom.path else (tested, classic)


def seen_again(finding: Finding, clang: Clang) -> Symptom | None:
    """Two right builds differ too, so no check may be drawn from a compiler without the fault."""
    symptom = finding.symptom
    [verdict] = Examination(_testbed(clang), [finding.case], symptom).verdicts()
    keys = [tuple(map(without_offsets, each.key)) for each in (symptom, *verdict.symptoms)]
    return verdict.symptoms[keys.index(keys[0], 1) - 1] if keys[0] in keys[1:] else None


def completed(finding: Finding, clang: Clang) -> Finding | None:
    """With its IR, stage and pass. None where this clang does not have the fault."""
    case, symptom = finding.case, finding.symptom
    if not (fresh := seen_again(finding, clang)):
        return None
    if symptom.kind == "crash":  # For its stack.
        finding = structs.replace(finding, symptom=structs.replace(symptom, detail=fresh.detail))
    paths = pair(symptom.path, {CLASSIC: clang}, case.target, case.flags)
    made = {path.side: path.front_end(case.source) for path in paths}
    finding = structs.replace(finding, ir={k: ir for k, ir in made.items() if isinstance(ir, str)})
    return locate(_testbed(clang), finding) if symptom.failing else finding


def runs_right(finding: Finding, path: HipPath, image: bytes) -> bool:
    launch = finding.symptom.launch
    if not launch:
        return False
    code = CodeObject(image, path.target, path.clang.tool("llvm-objdump"))
    outputs = Runner(None, "").run_beside(Ran(launch, {}, False), code)
    expected = next(iter(opposed(finding.symptom).values()))
    differs = any(True for _ in differing_regions(launch, expected, outputs))
    return outputs.status == expected.status == "ok" and not differs


def _testbed(clang: Clang) -> Testbed:
    return Testbed(Settings(), {CLASSIC: clang}, Runner(None, ""), HostReference(clang))
