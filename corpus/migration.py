"""Read what earlier releases stored."""

import re
from typing import Any

from .files import FORMAT
from .jobs import Job, Run, Shard, superseded_by
from .verdict import EVERY_PATH


def migrate_finding(record: dict[str, Any]) -> None:
    """Format 1 had one HIP path, and its `stage` was what the failing step was to make."""
    record["format"] = FORMAT
    match record:
        case {"symptom": dict(symptom), "case": {"family": family}}:
            symptom["goal"] = symptom.pop("stage", "ir")
            if family == "hip":
                symptom["path"] = "cir"
                if symptom["goal"] == "ir" and symptom.get("oracle") not in ("run", "reference"):
                    symptom["stage"] = (
                        "codegen" if record["case"].get("swept") == "ir" else "front-end"
                    )


def migrate_runs(runs: list[Run]) -> list[Run]:
    """Give each run of format 1 its job and its outcomes. The runs come oldest first."""
    latest: list[Run] = []
    for run in runs:
        if run.format == 1:
            run.format, run.job = FORMAT, _job(run)
            run.supersedes = superseded_by(run.job, latest)
            _count_outcomes(run)
        latest = [*(each for each in latest if each.id not in run.supersedes), run]
    return runs


def _job(run: Run) -> Job:
    if run.command == "pytest":
        return Job("check", group="pytest")
    if run.first_seed is None:
        return Job("sweep" if run.command.startswith("lowerdiff sweep") else "check")
    if not (shard := re.search(r"--shard[ =](\d+)/(\d+)", run.command)):
        return Job("run")
    seed = run.seed if "--seed" in run.command else None
    return Job.of_shard(run.family, seed, Shard(int(shard[1]), int(shard[2])))


def _count_outcomes(run: Run) -> None:
    """Format 1 counted stages, from which follows only the least number that agreed."""
    tally = run.tally

    def reached(*stages: str) -> int:
        return sum(count for stage, count in tally.stages.items() if stage in stages)

    def hits(*kinds: str) -> int:
        return sum(count for name, count in run.counts.items() if name.startswith(kinds))

    left = reached("cases")
    differs = min(left, hits("") - hits("nyi", "hint"))
    nyi = min(left - differs, hits("nyi"))
    shown = reached("refused") + max(reached("ir-equal"), reached("identical", "executed"))
    agreed = min(left - differs - nyi, shown)
    undecided = left - differs - nyi - agreed
    errors = sum(n for why, n in tally.unchecked.items() if why.startswith("lowerdiff itself"))
    tally.reach("cases", errors)
    tally.outcomes = {
        "agreed": agreed, "differs": differs, "nyi": nyi, "undecided": undecided, "error": errors
    }  # fmt: skip
    tally.undecided = {"format 1 does not say": undecided} if undecided else {}
    tally.made_for = {EVERY_PATH: left + errors}
    tally.compared_on = {EVERY_PATH: min(agreed + differs, reached("compiled", "refused"))}
    tally.undecided_on = {EVERY_PATH: undecided}
