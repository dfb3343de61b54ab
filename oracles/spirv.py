"""The compile oracle of the SPIR-V paths, and the rule checks."""

import re
from collections.abc import Mapping

from ..corpus.verdict import Kind, Symptom
from ..lowering.process import Finished
from ..lowering.spirv.binary import Module
from ..lowering.spirv.paths import TRIPLE, Lowered, PathName
from ..lowering.spirv.steps import DEDUCE, DESERIALIZE, OPTIMISE, SERIALIZE, Step
from ..lowering.spirv.types import Array, Matrix, Record
from .diagnostics import classify, crashed, normalise

DEDUCING = "spirv-update-vce: "
ACCEPTING = "accepts ill-typed IR: "
SELECT_RULE = "deduces a version before 1.4 for Select on a composite"
_BACK_END = "llc: "
_LOST = "loses a function or changes its type"
FOUND_LATE = (_BACK_END, _LOST)
"""How the signatures begin that show only on the way to a run."""

_ERROR = re.compile(r"\berror: (.*)")
_NOT_IMPLEMENTED = re.compile(
    r"failed to legalize operation '[\w.]+'|.*\b(unimplemented|unhandled|unsupported|not supported).*",
    re.IGNORECASE,
)
_UNSOUND_IR = re.compile(r"'[\w.]+' op |: note: see current operation")
_PARTICULARS = re.compile(
    r"'?\d+\[%[^]]*\]'?|(, but (got|found|provided)|\. OpSampledImage Result| id:| \(id:).*|\('[^)]*'\)"
)
_BROKEN_ENCODING = re.compile(
    r"Id is 0|End of input|Invalid (instruction|opcode)|Duplicate non-aggregate|OpPhi|dominate"
    r"|has not been defined|have not been defined|defined more than once"
)
"""What the validator can say that no module that passes MLIR's verifier is itself to blame for."""


def refusal(paths: Mapping[PathName, Lowered]) -> str | None:
    """Why a source gives the paths nothing to answer for: MLIR's parser or verifier refuses it."""
    stops = [paths[path].stopped for path in ("direct", "passes") if path in paths]
    if len(stops) < 2 or not stops[0] or not stops[1] or stops[1][0] != OPTIMISE:
        return None
    error = _first_error(stops[0][1])
    return error if error == _first_error(stops[1][1]) else None


def authors_fault(direct: Lowered) -> str | None:
    """MLIR does not check all of SPIR-V's rules, and a hand-written module may break the others."""
    if direct.stopped and "vce_triple" in direct.stopped[1].stderr.partition("note: ")[0]:
        return "the module does not say what it requires"
    if direct.invalid and not _BROKEN_ENCODING.search(direct.invalid):
        return _general(direct.invalid)
    return None


def judge(path: PathName, lowered: Lowered) -> Symptom | None:
    """What stopped a path, for a module that is known to be valid."""
    if lowered.stopped:
        kind, signature, detail = _stoppage(*lowered.stopped, rewritten=bool(lowered.text))
    elif lowered.invalid:
        kind, signature, detail = "invalid-ir", _general(lowered.invalid), lowered.invalid
    else:
        return None
    return _symptom(path, kind, signature, detail)


def judge_ill_typed(direct: Lowered) -> Symptom | None:
    """A diagnostic is the right answer."""
    if direct.stopped and _first_error(direct.stopped[1]):
        return None
    if direct.invalid:
        operation = re.search(r"\bOp\w+", direct.invalid.partition("\n")[2])
        signature = f"{ACCEPTING}{operation[0] if operation else ''}: {_general(direct.invalid)}"
        return _symptom("direct", "invalid-ir", signature, direct.invalid)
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
    kind, signature, detail = classify(call)
    error = _first_error(call)
    if not error:
        return ("crash" if crashed(call) and kind != "hang" else kind), signature, detail.strip()
    if missing := _NOT_IMPLEMENTED.match(error):
        return "nyi", normalise(missing[0]), detail.strip()
    # A step that reads what another step wrote, and cannot, has been handed invalid IR.
    unsound = _UNSOUND_IR.search(call.stderr) or (
        rewritten and step not in (SERIALIZE, DESERIALIZE)
    )
    return ("invalid-ir" if unsound else "reject"), _general(error), detail.strip()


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
