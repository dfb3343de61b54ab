"""The summary as Markdown for a CI job's page, which on GitHub takes 1 MiB at most."""

from collections.abc import Iterable, Sequence

from ..corpus.case import FamilyName
from . import coverage
from .summary import Row, Summary
from .text import clipped, markdown_block, markdown_text, plural, web_link

ROW_LIMIT = 200
REPRO_LIMIT = 10
TEXT_LIMIT = 4000
LANGUAGES: dict[FamilyName, str] = {"hip": "cpp", "spirv": "mlir"}


def render(summary: Summary) -> str:
    parts = [f"## lowerdiff: {markdown_text(summary.verdict)}"]
    if summary.rows:
        heads = ("Standing", "Kind", "Finding", "Cases", "Id")
        parts.append(_table(heads, map(_cells, summary.rows[:ROW_LIMIT])))
    if (left_out := len(summary.rows) - ROW_LIMIT) > 0:
        parts.append(f"report.html has {plural(left_out, 'more finding')}.")
    parts += [_repro(row) for row in summary.rows[:REPRO_LIMIT] if row.fails]
    figures = [(label, markdown_text(value)) for label, value in coverage.facts(summary)]
    figures += [
        (f"Cases: {label}", f"{count:,} ({share:.0%})")
        for label, count, share in coverage.shares(summary)
    ]
    parts += ["### Coverage", _table(("What", "Reached"), figures)]
    if reasons := coverage.unchecked(summary.tally)[:ROW_LIMIT]:
        cells = [(markdown_text(reason), f"{count:,}") for reason, count in reasons]
        parts += ["### Unchecked", _table(("Reason", "Count"), cells)]
    return "\n\n".join(parts) + "\n"


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *rows))


def _cells(row: Row) -> Sequence[str]:
    standing = f"**{row.standing}**" if row.fails else row.standing
    if row.issue and (link := web_link(row.issue.link)):
        standing = f"[{standing}](<{link}>)"
    return standing, row.kind, markdown_text(row.title), f"{row.count:,}", f"`{row.entry.id}`"


def _repro(row: Row) -> str:
    record = row.entry.record
    parts = [
        f"<details><summary>{record.id}</summary>",
        markdown_text(row.title),
        markdown_block(clipped(row.entry.source(), TEXT_LIMIT), LANGUAGES[record.case.family]),
    ]
    if record.symptom.detail:
        parts.append(markdown_block(clipped(record.symptom.detail, TEXT_LIMIT)))
    return "\n\n".join([*parts, "</details>"])
