"""Ask whether a stored finding still fails, from its source and inputs alone."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import structs

from ... import corpus
from ...corpus.errors import LowerdiffError
from ...corpus.finding import Finding
from ...corpus.folder import Record, read_corpus, read_finding
from ...corpus.known import KnownIssues
from ...corpus.settings import Settings
from ...corpus.verdict import Kind, Milestone, Oracle, Symptom, Verdict
from ...lowering.flags import check_stored
from ...oracles.diagnostics import without_offsets
from ...oracles.outputs import difference
from ..errors import examine_or_err
from ..families import Family, load_family
from ..workers.local import map_tasks
from .sources import read_source

REGRESSIONS = Path(corpus.__file__).with_name("regressions")

FLAKY_TRIES = 5

_CATALOG = "catalog: "
_WRONG_CODE = {"miscompile", "ir-mismatch"}
_PROOF: dict[Oracle, tuple[Milestone, ...]] = {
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


def overall(results: Sequence[Result]) -> Outcome:
    decisive = {result.outcome for result in results if result.decisive}
    if "fails" in decisive:
        return "fails"
    nothing_told = all(result.outcome == "unknown" for result in results)
    return "unknown" if "unknown" in decisive or nothing_told else "passes"


def settings_for(settings: Settings, finding: Finding | Record) -> Settings:
    """Those that ask the oracle which saw a finding, on its own path."""
    symptom = finding.symptom
    return structs.replace(
        settings,
        family=finding.case.family,
        paths=(symptom.path,) if symptom.path else (),
        run_all=settings.run_all or symptom.oracle == "reference",
    )


def replay_finding(settings: Settings, finding: Finding, source: str | None = None) -> Replayed:
    """With another `source`, as from a text reducer, only the very same symptom counts."""
    case, wanted = check_stored(finding.case), finding.symptom
    if source is not None:
        case = structs.replace(case, source=source, generated=False, expected=(), expected_calls=())
    if wanted.detail.startswith(_CATALOG):
        if source is not None:
            return Replayed("unknown", "nothing says which calls another source should make")
        # Format 1 has the expected call only in the detail.
        stated = wanted.detail.removeprefix(_CATALOG).partition("\n")[0]
        case = structs.replace(case, expected_calls=case.expected_calls or (stated,))
    if wanted.launch and not case.launches:
        case = structs.replace(case, launches=(wanted.launch,))
    family = load_family(settings_for(settings, finding))
    for _ in range(FLAKY_TRIES if wanted.flaky else 1):
        [verdict] = examine_or_err(family, [case])
        own = [each for each in verdict.symptoms if _concerns(each, wanted)]
        for symptom in own:
            if _same_cause(symptom, finding, family, edited=source is not None):
                return Replayed("fails", symptom.detail.partition("\n")[0] or symptom.signature)
        absence = _absence(verdict, own, wanted)
    if wanted.flaky:
        return Replayed("unknown", f"it is flaky, and did not show in {FLAKY_TRIES} tries")
    return absence  # pyright: ignore[reportPossiblyUnboundVariable]


def replay_folder(
    settings: Settings, folder: Path | None, source: Path | None, known: KnownIssues, jobs: int
) -> Iterator[Result]:
    """Replay one finding or a folder of them, by default those that lowerdiff ships."""
    entries = read_corpus(folder or REGRESSIONS)
    if not entries:
        raise LowerdiffError(f"{folder} holds no finding")
    if source and len(entries) > 1:
        raise LowerdiffError("--source goes with one finding, and not with a corpus")
    for entry in entries:
        check_stored(entry.record.case)
    text = read_source(source) if source else None
    try:
        for each in {settings_for(settings, entry.record) for entry in entries}:
            load_family(each)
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


def _same_cause(symptom: Symptom, finding: Finding, family: Family[Any], *, edited: bool) -> bool:
    wanted = finding.symptom
    if symptom.side != wanted.side and (edited or "both" not in (symptom.side, wanted.side)):
        return False
    if symptom.kind != wanted.kind:
        # Little but the fault is left in a reduced program, whichever oracle sees it.
        return finding.reduced and not edited and {symptom.kind, wanted.kind} == _WRONG_CODE
    if not (finding.reduced or edited) and _other_outputs(symptom, finding, family.device):
        return False
    if family.compiler == finding.compiler:
        return symptom.signature == wanted.signature
    return without_offsets(symptom.signature) == without_offsets(wanted.signature)


def _other_outputs(symptom: Symptom, finding: Finding, device: str) -> bool:
    """A whole program may go wrong in many ways, and only its outputs tell them apart."""
    side, launch = finding.symptom.side, finding.symptom.launch
    then, now = finding.symptom.outputs.get(side), symptom.outputs.get(side)
    if not (launch and then and now and device == finding.device):
        return False
    return symptom.launch != launch or difference(launch, {"then": then, "now": now}) is not None


def _absence(verdict: Verdict, symptoms: Sequence[Symptom], wanted: Symptom) -> Replayed:
    """The symptom is gone. Is that because it was fixed, or because something hides it?"""
    tally = verdict.tally
    for symptom in symptoms:
        if symptom.kind == "error":
            return Replayed("unknown", symptom.signature)
        stops = symptom.oracle == "compile" and wanted.kind == "nyi"
        if stops or (symptom.failing and wanted.failing):
            return Replayed("unknown", f"it fails in another way: {symptom.signature}")
    stages = ("abi", "refused") if wanted.goal == "code" else _PROOF[wanted.oracle]
    stops_cleanly = [each for each in symptoms if each.kind == "nyi"]
    if any(map(tally.stages.get, stages)) or (stops_cleanly and wanted.oracle == "compile"):
        return Replayed("passes", "")
    reasons = [*(each.signature for each in symptoms if each.kind != "hint"), *tally.not_run]
    return Replayed("unknown", next(iter([*reasons, *tally.unchecked]), "it was not checked"))
