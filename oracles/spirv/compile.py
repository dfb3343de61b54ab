"""The compile oracle of the SPIR-V paths, and the rule checks."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from ...corpus.verdict import Kind, Symptom
from ...lowering.process import Finished
from ...lowering.spirv.binary import Module
from ...lowering.spirv.paths import STEPS, TRIPLE, Lowered, PathName
from ...lowering.spirv.steps import CONVERT, DEDUCE, OPTIMISE, TRANSLATE, Step
from ...lowering.spirv.types import Array, Matrix, Record
from ..diagnostics import classify, crashed, normalise

EXPECTS_ERROR = re.compile(r"//\s*expected-error")
"""Marks an ill-typed module, as in MLIR's own tests."""

DEDUCING = "spirv-update-vce: "
_ACCEPTING = "accepts ill-typed IR: "
SELECT_RULE = "deduces a version before 1.4 for Select on a composite"
_BACK_END = "llc: "
_LOST = "loses a function or changes its type"
FOUND_LATE = (_BACK_END, _LOST)
"""How the signatures begin that show only on the way to a run."""

_ERROR = re.compile(r"\berror: (.*)")
_NOT_IMPLEMENTED = re.compile(
    r"failed to legalize operation '[\w.]+'"
    r"|.*\b(unimplemented|unhandled|unsupported|not supported).*",
    re.IGNORECASE,
)
_UNSOUND_IR = re.compile(r"'[\w.]+' op |: note: see current operation")
_PARTICULARS = re.compile(
    r"'?\d+\[%[^]]*\]'?| ?\(\d+\)|\('[^)]*'\)|(?<='llvm\.)cond_|(?<=integer) element(?= types)"
    r"|(, but (got|found|provided)| or LLVM dialect|\. OpSampledImage Result|\. Opcode:"
    r"|: '\w+' vs\.).*"
)
"""What to cut from a complaint. Ids are made of the rest, so no part of this may change."""
_TYPED = re.compile(r"\n.*\bOp(Type)?(Composite|Vector|Select|Transpose|Image|SampledImage)")
"""The validator points at an instruction on composites or images."""
_MALFORMED = re.compile(
    r"Id is 0|End of input|Invalid (instruction|opcode)|cannot be a type|not been defined"
    r"|defined more than once|must be the id of an OpLabel|must be IDs of OpLabel"
)
"""Words out of place draw any of these, so they say little about the cause."""
_NEVER_THE_AUTHORS = re.compile(_MALFORMED.pattern + "|Duplicate non-aggregate|OpPhi|dominate")
"""What the validator can say that no module that passes MLIR's verifier is itself to blame for."""


def path_of(symptom: Symptom) -> PathName:
    if symptom.signature.startswith(DEDUCING):
        return "update-vce"
    return symptom.side if symptom.side in STEPS else "direct"


def refusal(paths: Mapping[PathName, Lowered]) -> str | None:
    """Why the paths have nothing to answer for: neither tool will read the source."""
    serializing, optimising = (
        paths[x].stopped if x in paths else None for x in ("direct", "passes")
    )
    if not serializing or not optimising or optimising[0] != OPTIMISE:
        return None
    error = _first_error(optimising[1]) and _first_error(serializing[1])
    return error and _general(error)


def authors_fault(direct: Lowered) -> str | None:
    """MLIR checks only some of SPIR-V's rules, and a hand-written module may break the others."""
    if direct.stopped and (error := _first_error(direct.stopped[1])):
        return _general(error)
    if direct.invalid and not _NEVER_THE_AUTHORS.search(direct.invalid):
        return _general(direct.invalid)
    return None


def judge_regardless(path: PathName, lowered: Lowered) -> Symptom | None:
    """What is a fault even where the module is not valid SPIR-V, since MLIR's verifier took it."""
    symptom = judge(path, lowered)
    within_mlir = lowered.stopped and lowered.stopped[0] in (OPTIMISE, CONVERT, TRANSLATE)
    return symptom if within_mlir or (symptom and symptom.kind in ("crash", "hang")) else None


def judge(path: PathName, lowered: Lowered) -> Symptom | None:
    """What stopped a path, for a module that is known to be valid."""
    if lowered.stopped:
        kind, signature, detail = _stoppage(*lowered.stopped, rewritten=bool(lowered.text))
    elif _MALFORMED.search(lowered.invalid):
        symptom = _symptom(path, "invalid-ir", "a malformed binary", lowered.invalid)
        return replace(symptom, names_cause=False)
    elif lowered.invalid:
        kind, signature, detail = (
            "invalid-ir",
            f"spirv-val: {_general(lowered.invalid)}",
            lowered.invalid,
        )
    else:
        return None
    return _symptom(path, kind, signature, detail)


def judge_ill_typed(direct: Lowered) -> Symptom | None:
    """A diagnostic is the right answer."""
    if direct.stopped and _first_error(direct.stopped[1]):
        return None
    if direct.invalid:
        # A hand-written test may expect its error of some pass, and be invalid for other reasons.
        if not _TYPED.search(direct.invalid) or "apabilit" in direct.invalid:
            return None
        return _symptom(
            "direct", "invalid-ir", _ACCEPTING + _general(direct.invalid), direct.invalid
        )
    return judge("direct", direct)


def judge_deduction(direct: Module, deduced: Lowered) -> Symptom | None:
    """What `spirv-update-vce` deduces has to be enough for the module."""
    if deduced.stopped and deduced.stopped[0] == DEDUCE and _first_error(deduced.stopped[1]):
        return None  # It asks for more than the module declares, which does no harm.
    triple = TRIPLE.search(deduced.text.replace(" attributes {", " {"))
    if triple and triple[2] < "v1.4" and _selects_composites(direct):
        return _symptom("update-vce", "invalid-ir", SELECT_RULE, triple[0])
    # An entry point lists other variables in other versions, and that is for its author to do.
    if deduced.invalid and direct.declared("EntryPoint"):
        return None
    return judge("update-vce", deduced)


def judge_back_end(call: Finished) -> Symptom:
    """`llc` has failed on the `llvm` path's IR."""
    kind, signature, detail = classify(call)
    return _symptom(
        "llvm", "invalid-ir" if kind == "reject" else kind, _BACK_END + signature, detail
    )


def lost_function(path: PathName, name: str) -> Symptom:
    return _symptom(path, "invalid-ir", _LOST, name)


def _symptom(path: PathName, kind: Kind, signature: str, detail: str) -> Symptom:
    if path == "update-vce":
        path, signature = "passes", DEDUCING + signature
    return Symptom(kind=kind, side=path, oracle="compile", signature=signature, detail=detail)


def _stoppage(step: Step, call: Finished, *, rewritten: bool) -> tuple[Kind, str, str]:
    _, signature, detail = classify(call)
    error = _first_error(call)
    unsound = _UNSOUND_IR.search(call.stderr)
    if crashed(call) and step in (OPTIMISE, CONVERT):
        # Printing IR that the verifier has just rejected may well crash.
        reported = _ERROR.search(call.stderr)
        if reported and not _NOT_IMPLEMENTED.match(reported[1]):
            return "invalid-ir", _general(reported[1]), detail.strip()
    if crashed(call) or call.timed_out:
        return ("hang" if call.timed_out else "crash"), signature, detail.strip()
    if not error:
        # LLVM's own verifier speaks without saying "error".
        complaint = _general(call.stderr.strip()) or "stops with no result and no diagnostic"
        return "invalid-ir" if step == TRANSLATE else "reject", complaint, detail.strip()
    if missing := _NOT_IMPLEMENTED.match(error):
        return "nyi", normalise(missing[0]), detail.strip()
    # A step that reads what another step wrote, and cannot, has been handed invalid IR.
    return ("invalid-ir" if rewritten or unsound else "reject"), _general(error), detail.strip()


def _first_error(call: Finished) -> str | None:
    """None where the tool did not stop cleanly with a diagnostic."""
    found = _ERROR.search(call.stderr)
    return found[1] if found and not crashed(call) and not call.timed_out else None


def _general(complaint: str) -> str:
    return normalise(_PARTICULARS.sub("", complaint.partition("\n")[0]))


def _selects_composites(module: Module) -> bool:
    selected = (
        module.type(operands[0])
        for function in module.functions.values()
        for name, operands in function.body
        if name == "Select"
    )
    return any(isinstance(type_, Array | Record | Matrix) for type_ in selected)
