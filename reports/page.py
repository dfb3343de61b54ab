"""The summary as one HTML page that needs no network.

The page is a fixed script and the summary as data, which the script only ever shows as text. Each
finding's bulk is compressed apart, and unpacked when that finding is opened.
"""

import base64
import hashlib
import json
import zlib
from importlib.resources import files
from string import Template

from ..corpus.finding import Finding
from ..corpus.verdict import Tally
from ..lowering.catalog import BUILTINS
from . import coverage
from .summary import Row, Summary
from .text import clipped, web_link
lazy from .pictures import compare_outputs

DETAILED_ROWS = 1000
"""Later rows have no IR or pictures, which keeps the page small enough to open."""
TEXT_LIMIT = 20_000
IR_LIMIT = 200_000
_SCRIPTS = ("dom.js", "diff.js", "detail.js", "charts.js", "main.js")


def render(summary: Summary) -> str:
    data = {
        "verdict": summary.verdict,
        "status": summary.status.code(),
        "facts": list(coverage.facts(summary)),
        "cases": summary.reached("cases"),
        "shares": coverage.shares(summary),
        "unchecked": coverage.unchecked(summary.tally),
        "avoided": sorted(summary.avoided.items()),
        "features": sorted(summary.tally.features.items()),
        "builtins": _builtin_map(summary.tally),
        "start": min((run.started.timestamp() for run in summary.runs), default=0),
        "end": max((run.updated.timestamp() for run in summary.runs), default=0),
        "findings": [
            _finding(row, place < DETAILED_ROWS) for place, row in enumerate(summary.rows)
        ],
    }
    script = "\n".join(map(_asset, _SCRIPTS))
    return Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _asset(name: str) -> str:
    return (files("lowerdiff.reports") / "templates" / "page" / name).read_text()


def _builtin_map(tally: Tally) -> dict[str, dict[str, list[int | None]]]:
    """By operation and variant, the calls with each dmask. None is a mask that is illegal."""
    blocks: dict[str, dict[str, list[int | None]]] = {}
    for builtin in BUILTINS if tally.calls else ():
        blocks.setdefault(builtin.operation, {})[f"{builtin.dimension} {builtin.texel}"] = [
            tally.calls.get(f"{builtin.short_name}/{mask}", 0) if mask in builtin.dmasks else None
            for mask in range(16)
        ]
    return blocks


def _finding(row: Row, detailed: bool) -> dict[str, object]:
    record = row.entry.record
    case = record.case
    facts = {
        "Options": " ".join((case.target, *case.flags)).strip(),
        "Case seed": "" if case.seed is None else str(case.seed),
        "File": case.origin,
        "Function": "" if case.generated else record.symptom.function,
        "Stage": record.symptom.stage or "",
        "Pass": record.symptom.pass_name,
        "Repro": "reduced" if record.reduced else "not reduced",
        "Compiler": record.compiler,
        "Device": record.device,
        "Note": row.issue.note if row.issue else "",
    }
    return {
        "id": record.id,
        "title": row.title,
        "kind": row.kind,
        "side": record.symptom.side,
        "oracle": record.symptom.oracle,
        "count": row.count,
        "standing": row.standing,
        "failing": record.symptom.failing,
        "fails": row.fails,
        "time": row.first_hit and row.first_hit.timestamp(),
        "link": web_link(row.issue.link) if row.issue else "",
        "facts": [pair for pair in facts.items() if pair[1]],
        "source": clipped(row.entry.source(), TEXT_LIMIT),
        "detail": clipped(record.symptom.detail, TEXT_LIMIT),
        "bulk": _bulk(row.entry.load()) if detailed else None,
    }


def _bulk(finding: Finding) -> str:
    bulk: dict[str, object] = {
        "commands": finding.commands,
        "ir": {name: clipped(text, IR_LIMIT) for name, text in finding.ir.items()},
    }
    if finding.symptom.outputs:
        bulk["outputs"] = compare_outputs(finding)
    return base64.b64encode(zlib.compress(json.dumps(bulk).encode(), 3)).decode()
