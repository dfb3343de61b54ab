"""Measure the CPU time of commands, with every process that they start."""

import contextlib
import ctypes
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

_PR_SET_CHILD_SUBREAPER = 36


class Cost(NamedTuple):
    cpu: float
    clock: float
    stdout: str


def cpu_seconds(who: int = resource.RUSAGE_CHILDREN) -> float:
    usage = resource.getrusage(who)
    return usage.ru_utime + usage.ru_stime


def total_cpu_seconds() -> float:
    """Of this process, and of the children that it has waited for."""
    return cpu_seconds(resource.RUSAGE_SELF) + cpu_seconds()


def cost(*command: str | Path, cwd: Path | None = None) -> Cost:
    # An orphan's time would otherwise go to init, and be missing from the figure.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    before, started = cpu_seconds(), time.monotonic()
    done = subprocess.run(command, cwd=cwd, capture_output=True, errors="replace")
    clock = time.monotonic() - started
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    return Cost(cpu_seconds() - before, clock, done.stdout)


def lowerdiff(*arguments: object, cwd: Path | None = None) -> Cost:
    return cost(Path(sys.executable).with_name("lowerdiff"), *map(str, arguments), cwd=cwd)


def print_rows(rows: list[tuple[str, str]]) -> None:
    width = max((len(label) for label, _ in rows), default=0)
    for label, figure in rows:
        print(f"  {label:{width}}  {figure}", flush=True)
