"""The compile oracle: did both paths get through a step, and if not, whose fault is it?"""

import re

from ...corpus.verdict import Symptom
from ..diagnostics import Failure

# In ClangIR these only say that something went wrong earlier, and many faults end in each.
_VAGUE = re.compile(
    r"unrealized_conversion_cast|module verification error|immarg operand has non-immediate"
)


def judge(classic: Failure | None, cir: Failure | None) -> Symptom | None:
    """None where both paths succeed, and where both refuse the source with a diagnostic."""
    if classic and cir:
        if classic.kind == "reject" and cir.kind in ("reject", "nyi"):
            return None
        if (classic.kind, classic.signature) == (cir.kind, cir.signature):
            return _symptom("both", cir)
        if cir.kind in ("reject", "nyi"):
            return _symptom("classic", classic)
    if cir:
        return _symptom("cir", cir)
    return _symptom("classic", classic) if classic else None


def _symptom(side: str, failure: Failure) -> Symptom:
    vague = side == "cir" and _VAGUE.search(failure.signature)
    return Symptom(
        kind=failure.kind,
        side=side,
        oracle="compile",
        signature=failure.signature,
        detail=failure.detail,
        names_cause=failure.kind != "hang" and not vague,
    )
