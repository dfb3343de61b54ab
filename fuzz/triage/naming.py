"""Name the cause of a symptom where no reduced program does it."""

import hashlib
from pathlib import PurePath

from msgspec.structs import replace

from ...corpus.case import Case
from ...corpus.finding import NOT_REDUCED, Cause, Finding
from ...corpus.verdict import Symptom

_SIDES = {
    "cir": "CIR",
    "classic": "Classic",
    "both": "Both paths",
    "gisel": "GlobalISel",
    "opt": "Optimised",
}
_STAGES = {"optimiser": "Optimiser", "codegen": "Back end"}


def title(symptom: Symptom, what: str) -> str:
    side = _SIDES.get(symptom.side, symptom.side)
    return what if what.startswith(side) or symptom.kind == "error" else f"{side}: {what}"


def retitled(finding: Finding) -> Finding:
    """A fault of LLVM's is titled so, whichever path's IR exposes it."""
    symptom = finding.symptom
    part = _STAGES.get(symptom.stage or "")
    if not part or symptom.side not in _SIDES or (symptom.side, part) == ("gisel", "Back end"):
        return finding
    where = ", on CIR's IR" if symptom.side == "cir" else ""
    what = finding.cause.title.removeprefix(f"{_SIDES[symptom.side]}: ")
    return replace(finding, cause=replace(finding.cause, title=f"{part}{where}: {what}"))


def cause_by_signature(case: Case, symptom: Symptom) -> Cause:
    when = " (flaky)" if symptom.flaky else " (only with several kernels)" if symptom.batch else ""
    if symptom.names_cause:
        return Cause(title(symptom, symptom.signature + when), symptom.signature)
    if case.generated:
        # A campaign has no end of these, and so they are filed together.
        return Cause(
            title(symptom, f"{symptom.signature} (not reduced, so perhaps several causes){when}"),
            NOT_REDUCED + symptom.signature,
        )
    # Nothing shows that two of the user's functions fail for one reason, so they stay apart.
    digest = hashlib.sha256(case.source.encode()).hexdigest()
    place = " of ".join(filter(None, (symptom.function, PurePath(case.origin).name)))
    return Cause(
        title(symptom, f"{symptom.signature} in {place}" if place else symptom.signature),
        f"{symptom.signature} in {symptom.function} of {digest[:16]}",
    )
