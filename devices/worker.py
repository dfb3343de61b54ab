"""Keep an object in a process of its own, so that a driver's crash or hang costs only one call.

The object is the *service*. It is built in the worker, and built anew after a loss. Calls and
answers travel as pickles, so this contains accidents; `native` confines code that is not trusted.
"""

import contextlib
import fcntl
import os
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Mapping
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from multiprocessing.util import Finalize
from typing import Any

from ..corpus.errors import LowerdiffError

_START_SECONDS = 120
_STOP_SECONDS = 3
_LAST_WORDS_BYTES = 2000


class WorkerLost(Exception):
    """The worker died or hung in a call. The next call starts another."""

    def __init__(self, reason: str, *, hung: bool) -> None:
        super().__init__(reason)
        self.hung = hung


class Worker[Service]:
    """Starts on the first call. It ends on `close`, on collection, or with this process."""

    def __init__(
        self,
        build: Callable[..., Service],
        *arguments: Any,
        environment: Mapping[str, str] = frozendict(),
    ) -> None:
        self._recipe = (build, arguments)
        self._environment = environment
        self._process: _Process | None = None
        self._lock = threading.RLock()

    def call[Answer](
        self, method: Callable[..., Answer], *arguments: Any, seconds: float | None
    ) -> Answer:
        """The answer or error of `method(service, *arguments)`, within that time on the clock."""
        with self._lock:
            if self._process is None or not self._process.usable():
                self.close()
                self._process = _Process(self._environment)
                self._process.build(self._recipe)
            return self._process.ask((method, arguments), seconds)

    def kill(self) -> None:
        """From another thread: make a call under way raise WorkerLost. Spares an idle worker."""
        if self._lock.acquire(blocking=False):
            self._lock.release()
        elif self._process:
            self._process.kill()

    def close(self) -> None:
        """End the worker, and so add its CPU time to that of this process's children."""
        with self._lock:
            if self._process:
                self._process.stop()


class _Process:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._connection, theirs = Pipe()
        lifeline, ours = Pipe(duplex=False)
        self._log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115 (closed by `stop`)
        defaults = {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        with theirs, lifeline:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                env={**os.environ, **defaults, **environment},
                stdin=lifeline.fileno(),
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                process_group=0,
            )
            # The kernel kills the worker when our end closes, however we die and wherever it hangs.
            fcntl.fcntl(lifeline, fcntl.F_SETOWN, self._child.pid)
            fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        self._owner = os.getpid()
        self._killed = False
        # Unlike `atexit`, this also runs when a process of a multiprocessing pool ends.
        held = (self._child, self._connection, ours, self._log)
        self.stop = Finalize(self, _stop, held, exitpriority=0)

    def usable(self) -> bool:
        return self._owner == os.getpid() and not self._killed and self._child.poll() is None

    def kill(self) -> None:
        self._killed = True
        self._child.kill()

    def build(self, recipe: object) -> None:
        try:
            self.ask(recipe, _START_SECONDS)
        except WorkerLost as loss:
            # A signal from outside, such as the kernel's when memory is short, may not come again.
            if self._child.returncode == -signal.SIGKILL and not loss.hung:
                raise
            raise LowerdiffError(f"a worker process could not start: {loss}") from loss
        except Exception:
            self.stop()
            raise

    def ask(self, request: object, seconds: float | None) -> Any:
        self._log.truncate(0)
        try:
            self._connection.send(request)
            if not self._connection.poll(seconds):
                raise WorkerLost(f"no answer in {seconds:g} s", hung=True)
            error, answer = self._connection.recv()
        except EOFError, ConnectionError:
            reason = self._cause_of_death()
            self.stop()
            raise WorkerLost(reason, hung=False) from None
        except BaseException:
            # A late answer must not be taken for that of the next call.
            self.kill()
            self.stop()
            raise
        if error:
            raise error
        return answer

    def _cause_of_death(self) -> str:
        status = self._child.wait()
        cause = f"exit status {status}" if status >= 0 else signal.strsignal(-status)
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LAST_WORDS_BYTES))
        last_line = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return f"{cause}: {last_line}" if last_line else f"{cause}"


def _stop(child: subprocess.Popen[bytes], connection: Connection, *files: Any) -> None:
    # A worker that leaves by itself reaps any workers of its own, so their CPU time is counted.
    connection.close()
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(_STOP_SECONDS)
    child.kill()
    child.wait()
    for file in files:
        file.close()


def _serve(connection: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Or a process that the service starts would hold it open, and hide the worker's death.
    os.set_inheritable(connection.fileno(), False)
    service: tuple[object, ...] = ()
    while True:
        function, arguments = connection.recv()
        try:
            answer = function(*service, *arguments)
        except Exception as error:
            if not isinstance(error, LowerdiffError):
                error.add_note(f"In the worker:\n{traceback.format_exc()}")
            connection.send((error, None))
            continue
        connection.send((None, answer if service else None))
        service = service or (answer,)


if __name__ == "__main__":
    with contextlib.suppress(EOFError):
        _serve(Connection(int(sys.argv[1])))
