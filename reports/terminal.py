"""The summary as it is shown at the end of a command."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from . import coverage
from .summary import Row, Summary
from .text import one_line, plural

ROW_LIMIT = 60
REASON_LIMIT = 10
_VERDICT_STYLES = {0: "bold green", 1: "bold red", 2: "bold yellow"}


def show(summary: Summary, console: Console) -> None:
    for row in summary.rows[:ROW_LIMIT]:
        console.print(_finding(row), soft_wrap=True)
    if (left_out := len(summary.rows) - ROW_LIMIT) > 0:
        console.print(f"... and {plural(left_out, 'more finding')} in the report")
    if summary.rows:
        console.print()
    console.print(_coverage(summary))
    verdict = Text(one_line(summary.verdict), _VERDICT_STYLES[summary.status.code()])
    console.print(Text("\n") + verdict, soft_wrap=True)


def _finding(row: Row) -> Text:
    style = "green" if row.status == "fixed" else "bold red" if row.fails else "yellow"
    notes = [row.standing, plural(row.count, "case") if row.count else "replayed"]
    symptom = row.entry.record.symptom
    notes += [f"pass {symptom.pass_name}"] if symptom.pass_name else []
    if row.issue and row.issue.link:
        notes.append(row.issue.link)
    return Text.assemble(
        (f"{row.kind:<12}", style),
        (one_line(row.title), "bold" if row.fails else ""),
        (f"\n{'':12}{one_line(', '.join(notes))}: {one_line(str(row.entry.folder))}", "dim"),
    )


def _coverage(summary: Summary) -> Table:
    reached = [
        f"{label}: {count:,} ({share:.0%})" for label, count, share in coverage.shares(summary)
    ]
    reasons = [f"{reason} ({count:,})" for reason, count in coverage.unchecked(summary.tally)]
    if (left_out := len(reasons) - REASON_LIMIT) > 0:
        reasons[REASON_LIMIT:] = [f"... and {plural(left_out, 'more reason')} in the report"]
    table = Table.grid(padding=(0, 2))
    table.add_column(style="cyan", no_wrap=True)
    table.add_column(overflow="fold")
    for label, lines in (
        *((label, [value]) for label, value in coverage.facts(summary)),
        ("Cases", [f"{summary.reached('cases'):,}", *reached]),
        ("Unchecked", reasons or ["nothing"]),
    ):
        table.add_row(label, Text("\n".join(map(one_line, lines))))
    return table
