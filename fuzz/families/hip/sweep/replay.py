"""Examine one of the sweep's cases again, from its source alone."""

from .....corpus.case import Case
from .....corpus.verdict import Verdict
from .....oracles.hip.examination import Rig
from . import intrinsics
from .builtins import CatalogExamination


def examine_swept(rig: Rig, case: Case) -> Verdict:
    if case.swept == "ir":
        return intrinsics.examine(rig, case)
    return CatalogExamination(rig, [case], None).verdicts()[0]
