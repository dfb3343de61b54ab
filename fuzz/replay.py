"""Ask whether a stored finding still fails, from its source and inputs alone."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import structs

from .. import corpus
from ..corpus.errors import LowerdiffError
from ..corpus.finding import Finding
from ..corpus.folder import read_corpus, read_finding
from ..corpus.known import KnownIssues
from ..corpus.verdict import Kind, Oracle, Stage, Symptom, Verdict
from ..lowering.flags import check_stored
from ..oracles.diagnostics import without_offsets
from .executors import map_tasks
from .family import load_family
from .settings import Settings
from .sources import read_source

REGRESSIONS = Path(corpus.__file__).with_name("regressions")

_WRONG_CODE = {"miscompile", "ir-mismatch"}
_PROOF: dict[Oracle, tuple[Stage, ...]] = {
    "compile": ("compiled", "refused"),
    "dmask": ("compiled",),
    "abi": ("abi",),
    "run": ("executed", "identical"),
    "reference": ("reference",),
    "ir": ("ir-equal", "ir-unproven", "ir-different"),
}
"""The stages of which a case must reach one, before an oracle's silence means anything."""


Outcome = Literal["fails", "passes", "unknown"]


class Replayed(NamedTuple):
    outcome: Outcome
    reason: str


class Result(NamedTuple):
    id: str
    kind: Kind
    title: str
    outcome: Outcome
    reason: str
    decisive: bool
    """Known issues have no say in the exit status, nor have a corpus's harmless findings."""


def replay_finding(settings: Settings, finding: Finding, source: str | None = None) -> Replayed:
    """With another `source`, as from a text reducer, only the very same symptom counts."""
    case, wanted = check_stored(finding.case), finding.symptom
    if source is not None:
        case = structs.replace(case, source=source, generated=False, expected=())
    if wanted.launch and not case.launches:
        case = structs.replace(case, launches=(wanted.launch,))
    run_all = settings.run_all or wanted.oracle == "reference"
    family = load_family(structs.replace(settings, family=case.family, run_all=run_all))
    [verdict] = family.examine([case])
    own = [each for each in verdict.symptoms if _concerns(each, wanted)]
    for symptom in own:
        if _same(symptom, wanted) or (source is None and _akin(symptom, wanted)):
            return Replayed("fails", symptom.detail.partition("\n")[0] or symptom.signature)
    return _absence(verdict, own, wanted)


def replay_folder(
    settings: Settings, folder: Path | None, source: Path | None, known: KnownIssues, jobs: int
) -> Iterator[Result]:
    """Replay one finding or a folder of them, by default those that lowerdiff ships."""
    entries = read_corpus(folder or REGRESSIONS)
    if not entries:
        raise LowerdiffError(f"{folder} holds no finding")
    if source and len(entries) > 1:
        raise LowerdiffError("--source goes with one finding, and not with a corpus")
    cases = [check_stored(entry.record.case) for entry in entries]
    text = read_source(source) if source else None
    try:
        for name in {case.family for case in cases}:
            load_family(structs.replace(settings, family=name))
    except LowerdiffError as error:
        # In a bisection, a commit whose compiler is unfit must be skipped, and not called bad.
        replays = [Replayed("unknown", str(error))] * len(entries)
    else:
        replays = map_tasks(
            _replay_entry, [(settings, each.folder, text) for each in entries], jobs
        )
    for entry, replayed in zip(entries, replays, strict=True):
        record = entry.record
        decisive = (len(entries) == 1 or record.symptom.failing) and not known.match(record)
        yield Result(entry.id, record.symptom.kind, record.cause.title, *replayed, decisive)


def _replay_entry(settings: Settings, folder: Path, source: str | None) -> Replayed:
    return replay_finding(settings, read_finding(folder), source)


def _concerns(symptom: Symptom, wanted: Symptom) -> bool:
    """Another function of a user's file may have a fault of its own."""
    functions = {symptom.function, wanted.function} - {""}
    return len(functions) < 2 or not wanted.failing


def _same(symptom: Symptom, wanted: Symptom) -> bool:
    signatures = {without_offsets(each.signature) for each in (symptom, wanted)}
    return (symptom.kind, symptom.side) == (wanted.kind, wanted.side) and len(signatures) == 1


def _akin(symptom: Symptom, wanted: Symptom) -> bool:
    """Another build words its diagnostics and names its stack frames in its own way."""
    kinds = {symptom.kind, wanted.kind}
    sides = {symptom.side, wanted.side}
    same_side = len(sides) == 1 or "both" in sides
    return wanted.failing and same_side and (len(kinds) == 1 or kinds == _WRONG_CODE)


def _absence(verdict: Verdict, symptoms: Sequence[Symptom], wanted: Symptom) -> Replayed:
    """The symptom is gone. Is that because it was fixed, or because something hides it?"""
    tally = verdict.tally
    blockers = [each for each in symptoms if each.failing and wanted.failing]
    if blockers:
        return Replayed("unknown", f"it fails in another way: {blockers[0].signature}")
    stages = ("abi", "refused") if wanted.stage == "code" else _PROOF[wanted.oracle]
    stops_cleanly = [each for each in symptoms if each.kind == "nyi"]
    if any(map(tally.stages.get, stages)) or (stops_cleanly and wanted.oracle == "compile"):
        return Replayed("passes", "")
    reasons = [*(each.signature for each in symptoms if each.kind != "hint"), *tally.not_run]
    return Replayed("unknown", next(iter([*reasons, *tally.unchecked]), "it was not checked"))
