"""What the commands show while they work, and how they end."""

import shlex
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn, override

import typer
from rich.console import Console, ConsoleOptions, RenderableType
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.segment import Segment

from ..corpus.files import storable
from ..corpus.jobs import Run
from ..corpus.known import KnownIssues
from ..corpus.local_paths import without_local_paths
from ..corpus.store import Store
from ..reports import json_report, terminal
from ..reports.publish import publish
from ..reports.summary import summarise
from ..reports.text import printable
from .streams import unfiltered

LOG_INTERVAL = 60
"""Seconds between progress lines where they go to a log, and cannot overwrite each other."""


def command_line() -> str:
    return without_local_paths(storable(shlex.join(["lowerdiff", *sys.argv[1:]])))


class _PrintableConsole(Console):
    @override
    def render(
        self, renderable: RenderableType, options: ConsoleOptions | None = None
    ) -> Iterator[Segment]:
        for segment in super().render(renderable, options):
            yield segment if segment.control else segment._replace(text=printable(segment.text))


def console(*, stderr: bool) -> Console:
    file = unfiltered(stderr=stderr)
    return _PrintableConsole(file=file, markup=False, emoji=False, highlight=False)


@contextmanager
def progress_line() -> Iterator[Callable[[Run, float], None]]:
    screen = console(stderr=True)
    columns = (BarColumn(24), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    bar = Progress(*columns, console=screen, transient=True, refresh_per_second=2)
    task = bar.add_task("", total=1)
    logged = time.monotonic()

    def show(run: Run, done: float) -> None:
        nonlocal logged
        cases, executed = (run.tally.stages.get(stage, 0) for stage in ("cases", "executed"))
        line = f"{cases:,} cases, {executed:,} executed, {len(run.counts)} findings"
        if screen.is_terminal:
            bar.start()
            bar.update(task, completed=done, description=line)
        elif time.monotonic() > logged + LOG_INTERVAL:
            logged = time.monotonic()
            screen.print(f"{done:.0%}: {line}")

    try:
        yield show
    finally:
        if screen.is_terminal:
            bar.stop()


@contextmanager
def stop_on_signal() -> Iterator[threading.Event]:
    """Set by the first SIGINT or SIGTERM. A second one does not wait."""
    stop = threading.Event()

    def handle(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def conclude(
    store: Store, known: KnownIssues, run: Run | None, *, json: bool, exit_zero: bool
) -> NoReturn:
    """Write the reports of one run, or with None of the whole folder, and exit."""
    summary = summarise(store, known, run)
    page = publish(summary, store)
    screen = console(stderr=json)
    terminal.show(summary, screen)
    screen.print(f"Report: {page}", soft_wrap=True)
    if json:
        print(json_report.render(summary))
    raise typer.Exit(summary.status.code(exit_zero=exit_zero))
