"""The one boundary at which an exception becomes the outcome `error`, so that it costs a case and
not the night.
"""

import itertools
import re
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..corpus.case import Case
from ..corpus.errors import LowerdiffError
from ..corpus.local_paths import without_local_paths
from ..corpus.verdict import EVERY_PATH, Decision, Symptom, Tally, Verdict, error_symptom
from ..lowering.batching import Failed, isolate
from .families import Family

BISECTION_LIMIT = 16
"""After this many exceptions in one batch, the cases are no longer told apart."""
_SOURCE = Path(__file__).parents[1]


def symptom_of(error: Exception) -> Symptom:
    """Named by where it was raised, which is the same for every case with that cause."""
    detail = "".join(traceback.format_exception(error)).replace(f"{_SOURCE}/", "")
    if isinstance(error, LowerdiffError | OSError):
        return error_symptom(without_local_paths(str(error)), detail)
    # From the text, since a traceback crosses from a worker only as that.
    ours = re.findall(r'File "(\w[\w/]*\.py)", line \d+, in (\w+)', detail)
    place = " in {}:{}".format(*ours[-1]) if ours else ""
    return error_symptom(f"lowerdiff raised {type(error).__name__}{place}", detail)


def error_verdict(symptom: Symptom) -> Verdict:
    tally = Tally(stages={"cases": 1})
    tally.decide({EVERY_PATH: Decision("error")})
    return Verdict([symptom], tally)


def examine_or_err(family: Family[Any], cases: Sequence[Case]) -> list[Verdict]:
    raised = itertools.count(1)

    def attempt(group: Sequence[int]) -> list[Verdict] | Failed[Symptom]:
        try:
            return family.examine([cases[at] for at in group])
        except Exception as error:
            symptom = symptom_of(error)
        blamed = group if next(raised) > BISECTION_LIMIT else ()
        return Failed(symptom, dict.fromkeys(blamed, symptom))

    examined, errors = isolate(range(len(cases)), attempt)
    verdicts = {at: error_verdict(symptom) for at, symptom in errors.items()}
    for group, found in examined:
        verdicts.update(zip(group, found, strict=True))
    return [verdicts[at] for at in range(len(cases))]
