"""Hold image calls to the catalog, which shows a fault that the two paths share."""

from collections.abc import Mapping
from itertools import zip_longest

from ...corpus.case import Case
from ...corpus.verdict import Symptom, Verdict
from ...lowering.hip import CLASSIC
from ..ir.arguments import trace_calls


def hold_to_catalog(
    kernels: Mapping[str, tuple[Case, Verdict]], irs: Mapping[str, str], path: str
) -> None:
    """Add to each verdict, once the paths' IR has been compared. Kernels go by their symbols."""
    held = [name for name, (case, _) in kernels.items() if case.expected_calls]
    equal = {name for name in held if "ir-equal" in kernels[name][1].tally.stages}
    found: dict[str, dict[str, str]] = {}
    for side in irs:
        names = [name for name in held if side == CLASSIC or name not in equal]
        for name, traced in trace_calls(irs[side], names).items() if names else ():
            case, verdict = kernels[name]
            if isinstance(traced, str):
                verdict.tally.leave_unchecked(f"not held to the catalog: {traced}")
                continue
            for wanted, emitted in zip_longest(case.expected_calls, map(str, traced)):
                if wanted != emitted:
                    found.setdefault(name, {})[side] = f"catalog: {wanted}\nemitted: {emitted}"
                    break
    for name, details in found.items():
        side, symptoms = next(iter(details)), kernels[name][1].symptoms
        symptom = Symptom(
            kind="ir-mismatch",
            side="both" if name in equal or len(details) == 2 else side,
            path=path,
            stage="front-end",
            oracle="ir",
            signature="a builtin's intrinsic or operands are not those of the catalog",
            detail=details[side],
        )
        # The comparison says more of a fault in CIR, but takes classic to be right.
        symptoms.insert(0 if side == CLASSIC else len(symptoms), symptom)
