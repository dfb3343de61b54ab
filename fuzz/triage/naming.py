"""Name the cause of a symptom where no reduced program does it."""

import hashlib
from pathlib import PurePath

from ...corpus.case import Case
from ...corpus.finding import NOT_REDUCED, Cause
from ...corpus.verdict import Symptom

_SIDES = {"cir": "CIR", "classic": "Classic", "both": "Both paths"}


def title(symptom: Symptom, what: str) -> str:
    side = _SIDES.get(symptom.side, symptom.side)
    return what if what.startswith(side) or symptom.kind == "error" else f"{side}: {what}"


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
