"""The compile oracle: did both paths get through a step, and if not, whose fault is it?"""

import re

from ...corpus.verdict import Goal, Symptom
from ...lowering.hip import CLASSIC
from ..diagnostics import Failure

# These only say that something went wrong in ClangIR or GlobalISel, and many faults end in each.
_VAGUE = re.compile(
    r"unrealized_conversion_cast|module verification error|immarg operand has non-immediate"
    r"|unable to lower (arguments|function)|unable to translate instruction: call"
)


def judge(path: str, goal: Goal, classic: Failure | None, tested: Failure | None) -> Symptom | None:
    """None where both sides succeed, and where both refuse the source with a diagnostic."""
    side, failure = (path, tested) if tested else (CLASSIC, classic)
    if classic and tested:
        stops_cleanly = tested.kind in ("reject", "nyi")
        if stops_cleanly and classic.kind == "reject":
            return None
        if classic[:2] == tested[:2]:
            side = "both"
        elif stops_cleanly:
            side, failure = CLASSIC, classic
    if not failure:
        return None
    vague = side == path and _VAGUE.search(failure.signature)
    return Symptom(
        kind=failure.kind,
        side=side,
        oracle="compile",
        signature=failure.signature,
        detail=failure.detail,
        names_cause=failure.kind != "hang" and not vague,
        goal=goal,
    )
