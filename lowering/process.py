"""Run a compiler tool within limits, so that it can neither hang a run nor outlive it."""

import contextlib
import os
import resource
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..corpus.errors import LowerdiffError

FILE_LIMIT = 1 << 30
# The limit is on CPU time, so that a busy machine does not look like a hang. The clock only
# catches a tool that sleeps.
CLOCK_FACTOR = 3
KILLED_RETRIES = 2
_CANNOT_START = (126, 127)
"""As shells and the dynamic loader say it."""


def time_limit() -> int:
    """The CPU-seconds that one call may take."""
    return _setting("LOWERDIFF_TIMEOUT", 30, "seconds")


def _setting(name: str, default: int, unit: str) -> int:
    text = os.environ.get(name, str(default))
    if not text.isdecimal() or not 1 <= int(text) < 1 << 30:
        raise LowerdiffError(f"{name} must be a whole number of {unit}, and not {text!r}")
    return int(text)


@dataclass(frozen=True)
class Finished:
    status: int
    """Negative for a signal."""
    stdout: str
    stderr: str
    timed_out: bool

    @property
    def ok(self) -> bool:
        return self.status == 0 and not self.timed_out

    @property
    def killed(self) -> bool:
        """From outside, as by the kernel when memory is short."""
        number = -self.status if self.status < 0 else self.status - 128
        return not self.timed_out and (
            number in (signal.SIGKILL, signal.SIGTERM)
            or "unable to execute command: Killed" in self.stderr
        )


class _Guard(threading.local):
    """A shell that leads the tools' process group, and waits on a pipe from this thread.

    The pipe closes however we die, SIGKILL included. The shell then removes our scratch folder
    and kills its group.
    """

    owner = 0
    folder = ""
    shell: subprocess.Popen[bytes] | None = None

    def group(self) -> int:
        if self.owner != os.getpid():
            self.owner, self.shell = os.getpid(), None
            self.folder = tempfile.mkdtemp(prefix="lowerdiff-")
        if self.shell is None or self.shell.poll() is not None:
            self.shell = subprocess.Popen(
                ["/bin/sh", "-c", 'read _; rm -rf "$0"; kill -9 0', self.folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                process_group=0,
            )
        return self.shell.pid

    def kill_tools(self) -> None:
        if self.shell:
            os.killpg(self.shell.pid, signal.SIGKILL)
            self.shell.communicate()
        self.group()


_guard = _Guard()


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """An empty folder, which goes away even if this process is killed."""
    _guard.group()
    with tempfile.TemporaryDirectory(dir=_guard.folder) as folder:
        yield Path(folder)


def run_tool(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    environment: Mapping[str, str] = {},
    seconds: int | None = None,
) -> Finished:
    """Raises LowerdiffError where the tool cannot start, since that says nothing of its input."""
    attempt = partial(_run_once, command, cwd, environment, seconds or time_limit())
    finished = attempt()
    for _ in range(KILLED_RETRIES):
        finished = attempt() if finished.killed else finished
    if not finished.ok and "No space left on device" in finished.stderr:
        raise LowerdiffError(f"no space is left in {tempfile.gettempdir()}")
    if finished.status in _CANNOT_START:
        cause = finished.stderr.strip().rpartition("\n")[2] or f"exit status {finished.status}"
        raise LowerdiffError(f"cannot run {command[0]}: {cause}")
    return finished


def _run_once(
    command: Sequence[str | Path], cwd: Path | None, environment: Mapping[str, str], seconds: int
) -> Finished:
    memory = _setting("LOWERDIFF_MEMORY", 2, "GiB") << 30
    group = _guard.group()
    settings = {"LLVM_DISABLE_SYMBOLIZATION": "1", "TMPDIR": _guard.folder, **environment}
    with (
        tempfile.TemporaryFile(
            "w+", encoding="utf-8", errors="replace", dir=_guard.folder
        ) as stdout,
        tempfile.TemporaryFile(
            "w+", encoding="utf-8", errors="replace", dir=_guard.folder
        ) as stderr,
    ):
        try:
            tool = subprocess.Popen(
                command,
                cwd=cwd,
                env={key: value for key, value in (os.environ | settings).items() if value},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                process_group=group,
            )
        except OSError as error:
            raise LowerdiffError(f"cannot run {command[0]}: {error.strerror}") from error
        timed_out = _wait(tool, seconds, memory)
        stdout.seek(0)
        stderr.seek(0)
        return Finished(tool.returncode, stdout.read(), stderr.read(), timed_out)


def _wait(tool: subprocess.Popen[bytes], seconds: int, memory: int) -> bool:
    """Wait for the tool to end, and say whether it ran out of time."""
    limits = {
        resource.RLIMIT_CPU: seconds,
        resource.RLIMIT_DATA: memory,
        resource.RLIMIT_FSIZE: FILE_LIMIT,
        resource.RLIMIT_CORE: 0,
    }
    for kind, limit in limits.items():
        # The tool may be gone already, or the user's own limit may be lower.
        with contextlib.suppress(OSError, ValueError):
            resource.prlimit(tool.pid, kind, (limit, limit + 1))
    expired = threading.Event()

    def expire(group: int) -> None:
        expired.set()
        os.killpg(group, signal.SIGKILL)

    alarm = threading.Timer(seconds * CLOCK_FACTOR, expire, [_guard.group()])
    alarm.start()
    try:
        _, status, usage = os.wait4(tool.pid, 0)
        tool.returncode = os.waitstatus_to_exitcode(status)
    finally:
        alarm.cancel()
        if tool.returncode is None or expired.is_set():
            _guard.kill_tools()
            tool.wait()
    # LLVM's handler turns the signal into an ordinary crash.
    used_up = usage.ru_utime + usage.ru_stime > 0.9 * seconds
    signalled = tool.returncode in (-signal.SIGXCPU, 128 + signal.SIGXCPU)
    return expired.is_set() or signalled or (tool.returncode != 0 and used_up)
