import os
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from lowerdiff.corpus.errors import LowerdiffError
from lowerdiff.devices.worker import Worker, WorkerLost

# The service is a source text, so `eval` and `exec` are its methods.
PID = "__import__('os').getpid()"


def evaluate(worker, text, seconds=30):
    return worker.call(eval, {"text": text}, seconds=seconds)


@pytest.fixture
def worker():
    worker = Worker(str, "eval(text)", environment={"GREETING": "hello"})
    yield worker
    worker.close()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_one_process_serves_every_call_and_survives_an_error(worker):
    first = evaluate(worker, PID)
    with pytest.raises(ZeroDivisionError):
        evaluate(worker, "1 / 0")
    assert evaluate(worker, PID) == first != os.getpid()
    assert evaluate(worker, "__import__('os').environ['GREETING']") == "hello"


def test_a_crash_is_put_down_to_its_call_with_its_last_words(worker):
    with pytest.raises(WorkerLost, match="Aborted: out of cheese") as caught:
        evaluate(worker, "(os := __import__('os')).write(2, b'out of cheese\\n') and os.abort()")
    assert not caught.value.hung
    assert evaluate(worker, "6 * 7") == 42


def test_a_hang_is_killed(worker):
    hung = evaluate(worker, PID)
    with pytest.raises(WorkerLost) as caught:
        evaluate(worker, "__import__('time').sleep(600)", seconds=0.05)
    assert caught.value.hung
    assert not is_running(hung)
    assert evaluate(worker, "6 * 7") == 42


def test_another_thread_can_end_a_call(worker):
    idle = evaluate(worker, PID)
    worker.kill()
    assert evaluate(worker, PID) == idle
    with ThreadPoolExecutor() as pool:
        call = pool.submit(evaluate, worker, "__import__('time').sleep(600)", seconds=None)
        while wait([call], timeout=0.02).not_done:
            worker.kill()
    assert isinstance(call.exception(), WorkerLost)


def test_a_service_that_cannot_be_built_is_an_error():
    with pytest.raises(LowerdiffError, match="could not start: Aborted"):
        Worker(os.abort).call(str, seconds=30)


def test_closing_counts_the_cpu_time(worker):
    used = evaluate(worker, "__import__('time').process_time()")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    worker.close()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert sum(after[:2]) - sum(before[:2]) >= 0.9 * used > 0


def test_a_busy_worker_dies_with_a_parent_that_is_killed():
    doom = "import os, time; os.kill(os.getppid(), 9); time.sleep(600)"
    script = (
        "from lowerdiff.devices.worker import Worker\n"
        "worker = Worker(str, 'exec(text) or __import__(\"os\").getpid()')\n"
        "print(worker.call(eval, {'text': ''}, seconds=30), flush=True)\n"
        f"worker.call(eval, {{'text': {doom!r}}}, seconds=None)\n"
    )
    parent = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert parent.returncode == -signal.SIGKILL
    for _ in range(3000):
        if not is_running(int(parent.stdout)):
            break
        time.sleep(0.01)
    assert not is_running(int(parent.stdout))
