"""The commands that work on stored findings."""

import json as json_module
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Context, Option

from ..corpus import DEFAULT_OUT
from ..corpus.errors import LowerdiffError
from . import options as o
lazy from ..corpus.folder import read_corpus, read_finding
lazy from ..corpus.known import accept as add_known
lazy from ..corpus.known import read_known
lazy from ..corpus.runs import merge as merge_folders
lazy from ..corpus.store import Store
lazy from ..fuzz.jobs.reduce import reduce_stored
lazy from ..fuzz.jobs.replay import overall, replay_folder
lazy from ..reports.export import export as write_export
lazy from .display import conclude

CANNOT_TELL = 125
"""`git bisect run` skips a commit that exits with this."""


def reduce(
    context: Context,
    folder: o.FindingFolder,
    with_features: o.WithFeatures = None,
    without_features: o.WithoutFeatures = None,
    clang: o.Clang = None,
    cir_clang: o.CirClang = None,
    mlir: o.Mlir = None,
    targets: o.Targets = None,
    device: o.Device = "auto",
    gpus: o.Gpus = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default, where the finding lies.")
    ] = None,
    json: o.Json = False,
) -> None:
    """Shrink a finding. For a hand-written one, write a script for C-Vise or Shrink Ray."""
    result = reduce_stored(o.settings(context), folder, out)
    if json:
        print(json_module.dumps({"reduced": result.reduced, "path": str(result.path)}))
    typer.echo(result.message, err=json)


def replay(
    context: Context,
    folder: Annotated[
        Path | None,
        Argument(metavar="[DIR]", help="A finding or a corpus. By default the one that we ship."),
    ] = None,
    source: Annotated[
        Path | None, Option(metavar="FILE", help="Try this source in place of the finding's.")
    ] = None,
    jobs: o.Jobs = None,
    clang: o.Clang = None,
    cir_clang: o.CirClang = None,
    mlir: o.Mlir = None,
    device: o.Device = "auto",
    gpus: o.Gpus = None,
    known: o.Known = None,
    exit_zero: o.ExitZero = False,
    json: o.Json = False,
) -> None:
    """Do stored findings still fail? Exits 1 if so, 0 if not, and 125 if it cannot tell."""
    results = []
    for result in replay_folder(
        o.settings(context), folder, source, read_known(known), o.jobs_or_cores(jobs)
    ):
        results.append(result)
        reason = f" ({result.reason})" if result.outcome == "unknown" else ""
        typer.echo(f"{result.outcome:8}{result.id}  {result.title}{reason}", err=json)
    if json:
        print(json_module.dumps({"findings": [result._asdict() for result in results]}))
    statuses = {"fails": 0 if exit_zero else 1, "passes": 0, "unknown": CANNOT_TELL}
    raise typer.Exit(statuses[overall(results)])


def export(
    folder: o.FindingFolder,
    clang: o.Clang = None,
    mlir: o.Mlir = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default, lowerdiff-export/<id>.")
    ] = None,
    json: o.Json = False,
) -> None:
    """Write a finding as a lit test, a shell repro, a bug report and a pytest test."""
    finding = read_finding(folder)
    folder = out or Path("lowerdiff-export", finding.id)
    exported = write_export(finding, folder, clang=clang, mlir=mlir)
    files = list(map(str, exported.files))
    typer.echo(json_module.dumps({"files": files}) if json else "\n".join(files))
    for note in exported.notes:
        typer.echo(note, err=True)


def accept(
    folder: Annotated[Path, Argument(metavar="DIR", help="An output folder, or one finding.")],
    known: Annotated[Path, Option(metavar="FILE", help="The file to add them to.")],
    link: Annotated[str, Option(metavar="URL", help="Where they are tracked.")] = "",
    note: Annotated[str, Option(metavar="TEXT", help="Why they are accepted.")] = "",
) -> None:
    """Record failing findings as known issues."""
    entries = read_corpus(folder)
    if not entries:
        raise LowerdiffError(f"{folder} holds no finding")
    # An error is accepted only by name, so that none slips in among the compiler's faults.
    failing = [
        entry
        for entry in entries
        if entry.record.symptom.failing
        or (entry.record.symptom.kind == "error" and entry.folder == folder)
    ]
    vague = [entry for entry in failing if entry.record.cause.may_be_several]
    added = add_known(
        known, [entry for entry in failing if entry not in vague], link=link, note=note
    )
    for entry in vague:
        typer.echo(
            f"{entry.id} may stand for several causes: `lowerdiff reduce` it first", err=True
        )
    typer.echo(f"Added {len(added)} of {len(failing)} failing findings to {known}")


def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="An output folder.")],
    known: o.Known = None,
    exit_zero: o.ExitZero = False,
    json: o.Json = False,
) -> None:
    """Write the reports of an output folder, and exit as its latest job did."""
    conclude(Store.open(folder), read_known(known), None, json=json, exit_zero=exit_zero)


def merge(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Output folders.")],
    out: o.Out = DEFAULT_OUT,
    known: o.Known = None,
    exit_zero: o.ExitZero = False,
    json: o.Json = False,
) -> None:
    """Join output folders, such as those of shards, and report on the whole."""
    issues = read_known(known)
    conclude(merge_folders(folders, out), issues, None, json=json, exit_zero=exit_zero)
