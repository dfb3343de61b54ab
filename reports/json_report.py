"""The summary as one JSON object: what `--json` prints, and report.json holds."""

import json
from collections.abc import Sequence

from ..corpus.jobs import Run
from ..corpus.verdict import OUTCOMES
from . import coverage
from .summary import Row, Summary


def render(summary: Summary) -> str:
    tally = summary.tally
    hit = [row for row in summary.rows if row.hit]
    report = {
        "exit_status": summary.status.code(),
        "verdict": summary.verdict,
        "cases": summary.reached("cases"),
        "outcomes": {each: tally.outcomes.get(each, 0) for each in reversed(OUTCOMES)},
        "executed": summary.reached("executed"),
        "not_run": sum(tally.not_run.values()),
        "device": summary.device,
        "compiler": summary.compiler,
        "builtins": coverage.builtins_compiled(tally),
        "findings": [describe(row) for row in hit if row.kind != "error"],
        "errors": [describe(row) for row in hit if row.kind == "error"],
        "fixed": [describe(row) for row in summary.rows if row.status == "fixed"],
        "still_failing": [
            describe(row) for row in summary.rows if not row.hit and row.status != "fixed"
        ],
        "stages": dict(sorted(tally.stages.items())),
        "not_run_reasons": dict(sorted(tally.not_run.items())),
        "undecided_reasons": dict(sorted(tally.undecided.items())),
        "avoided": dict(sorted(summary.avoided.items())),
        "unmatched_patterns": summary.unmatched_patterns,
        "unchecked": dict(sorted(tally.unchecked.items())),
        "features": dict(sorted(tally.features.items())),
        "runs": [
            {
                "id": run.id,
                "command": run.command,
                "started": run.started.isoformat(timespec="seconds"),
                "seconds": round(run.seconds, 1),
                "ending": run.ending,
                "seed": run.seed,
                "seeds_done": run.seeds_done,
            }
            for run in summary.runs
        ],
    }
    return json.dumps(report, indent=2) + "\n"


def describe(row: Row) -> dict[str, object]:
    record = row.entry.record
    return {
        "id": record.id,
        "kind": row.kind,
        "side": record.symptom.side,
        "oracle": record.symptom.oracle,
        "stage": record.symptom.stage,
        "pass": record.symptom.pass_name or None,
        "title": row.title,
        "count": row.count,
        "known": row.issue is not None,
        "link": row.issue.link or None if row.issue else None,
        "first_seen": _when(row.seen_in[:1]),
        "last_seen": _when(row.seen_in[-1:]),
        "path": str(row.entry.folder.absolute()),
        "status": row.status,
        "in_base": row.in_base,
        "fails": row.fails,
        "reduced": record.reduced,
        "origin": record.case.origin,
        "function": record.symptom.function,
    }


def _when(runs: Sequence[Run]) -> dict[str, str] | None:
    for run in runs:
        return {"time": run.started.isoformat(timespec="seconds"), "compiler": run.compiler}
    return None
