"""The commands that look for findings."""

import json as json_module
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Context, Option

from ..corpus import DEFAULT_OUT
from . import options as o
lazy from ..corpus.files import storable
lazy from ..corpus.jobs import Shard
lazy from ..corpus.known import read_known
lazy from ..fuzz.jobs.check import check_files
lazy from ..fuzz.jobs.generate import write_cases
lazy from ..fuzz.jobs.run.campaign import Campaign, Plan
lazy from ..fuzz.jobs.sweep import run_sweep
lazy from ..fuzz.triage.causes import Checked
lazy from . import display

DEFAULT_SECONDS = 60


def run(
    context: Context,
    seed: Annotated[
        int | None, Option(min=0, max=o.MAX_SEED, metavar="N", help="By default, a fresh one.")
    ] = None,
    cases: Annotated[
        int | None, Option(min=1, max=1 << 32, metavar="N", help="Stop after this many cases.")
    ] = None,
    time: Annotated[
        float | None,
        Option(parser=o.parse_seconds, metavar="10m", help="Stop after this long. By default 1m."),
    ] = None,
    family: o.Family = "hip",
    shape: o.Shape = "kernel",
    with_features: o.WithFeatures = None,
    without_features: o.WithoutFeatures = None,
    paths: o.Paths = None,
    jobs: o.Jobs = None,
    shard: Annotated[str, Option(metavar="I/N", help="Take part I of N, from 1.")] = "1/1",
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Of a Dask cluster.")] = None,
    base_clang: Annotated[
        str | None, Option(metavar="PATH", help="Fail only on findings that this build lacks.")
    ] = None,
    no_reduce: Annotated[bool, Option("--no-reduce", help="Store findings as found.")] = False,
    run_all: o.RunAll = False,
    ir_oracle: o.IrOracle = True,
    clang: o.Clang = None,
    cir_clang: o.CirClang = None,
    mlir: o.Mlir = None,
    targets: o.Targets = None,
    device: o.Device = "auto",
    gpus: o.Gpus = None,
    out: o.Out = DEFAULT_OUT,
    known: o.Known = None,
    allow_undecided: o.AllowUndecided = False,
    exit_zero: o.ExitZero = False,
    json: o.Json = False,
) -> None:
    """Fuzz: generate programs, compare the paths, and reduce what differs."""
    issues = read_known(known)
    plan = Plan(
        out=out,
        jobs=o.jobs_or_cores(jobs),
        command=display.command_line(),
        seed=seed,
        cases=cases,
        seconds=time or (None if cases else DEFAULT_SECONDS),
        shard=Shard(*o.parse_shard(shard)),
        scheduler=scheduler,
        base_clang=base_clang,
        reduce=not no_reduce,
    )
    campaign = Campaign(o.settings(context), plan, issues)
    with display.stop_on_signal() as stop:
        with display.progress_line() as report:
            campaign.run(stop, report)
        display.conclude(
            campaign.log.store, issues, campaign.log.run, json=json, exit_zero=exit_zero
        )


def check(
    context: Context,
    files: Annotated[
        list[Path],
        Argument(metavar="FILE... [-- FLAGS]", help="HIP or MLIR sources, lit tests or folders."),
    ],
    lanes: Annotated[
        int | None, Option(min=1, max=1024, metavar="N", help="Work-items. By default one wave.")
    ] = None,
    buffer_size: Annotated[
        int, Option(min=64, max=16 << 20, metavar="BYTES", help="Of each pointer argument.")
    ] = 64 << 10,
    paths: o.Paths = None,
    jobs: o.Jobs = None,
    run_all: o.RunAll = False,
    ir_oracle: o.IrOracle = True,
    clang: o.Clang = None,
    cir_clang: o.CirClang = None,
    mlir: o.Mlir = None,
    targets: o.Targets = None,
    device: o.Device = "auto",
    gpus: o.Gpus = None,
    out: o.Out = DEFAULT_OUT,
    known: o.Known = None,
    allow_undecided: o.AllowUndecided = False,
    exit_zero: o.ExitZero = False,
    json: o.Json = False,
) -> None:
    """Put your own sources through the oracles, at -O2 unless FLAGS say otherwise."""
    issues = read_known(known)
    screen = display.console(stderr=json)

    def report(path: Path, checked: Checked) -> None:
        screen.print(f"{storable(path)}: {checked.outcome}", soft_wrap=True)

    log = check_files(
        o.settings(context),
        files,
        context.obj,
        out=out,
        jobs=o.jobs_or_cores(jobs),
        command=display.command_line(),
        report=report,
    )
    display.conclude(log.store, issues, log.run, json=json, exit_zero=exit_zero)


def sweep(
    context: Context,
    paths: o.Paths = None,
    jobs: o.Jobs = None,
    clang: o.Clang = None,
    cir_clang: o.CirClang = None,
    targets: Annotated[
        list[str] | None, Option("--target", metavar="GFX", help="Repeatable. By default all six.")
    ] = None,
    out: o.Out = DEFAULT_OUT,
    known: o.Known = None,
    allow_undecided: o.AllowUndecided = False,
    exit_zero: o.ExitZero = False,
    json: o.Json = False,
) -> None:
    """Try every builtin with every immediate on every target, legal and illegal."""
    issues = read_known(known)
    with display.progress_line() as report:
        log = run_sweep(
            o.settings(context),
            out=out,
            jobs=o.jobs_or_cores(jobs),
            command=display.command_line(),
            report=report,
        )
    display.conclude(log.store, issues, log.run, json=json, exit_zero=exit_zero)


def generate(
    context: Context,
    seed: Annotated[int, Option(min=0, max=o.MAX_SEED, metavar="N", help="As for `run`.")] = 0,
    cases: Annotated[int, Option(min=1, max=1 << 32, metavar="N", help="How many.")] = 1,
    family: o.Family = "hip",
    shape: o.Shape = "kernel",
    with_features: o.WithFeatures = None,
    without_features: o.WithoutFeatures = None,
    paths: o.Paths = None,
    clang: o.Clang = None,
    cir_clang: o.CirClang = None,
    mlir: o.Mlir = None,
    targets: o.Targets = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where to write.")] = Path("lowerdiff-cases"),
    json: o.Json = False,
) -> None:
    """Write the cases of a run as standalone sources."""
    files = write_cases(o.settings(context), seed, cases, out)
    if json:
        print(json_module.dumps({"cases": len(files), "files": list(map(str, files))}))
    else:
        typer.echo(f"Wrote {files[0]}" if len(files) == 1 else f"Wrote {len(files)} cases to {out}")
