import signal
import subprocess
import sys

from lowerdiff.lowering.process import run_tool
from support.commands import marked_processes, wait_for


def test_a_spinning_tool_runs_out_of_time():
    assert run_tool(["sh", "-c", "while :; do :; done"], seconds=1).timed_out


def test_a_sleeping_tool_is_killed_with_its_children(tmp_path):
    done = run_tool(
        ["sh", "-c", "sleep 600 & wait"], environment={"MARK": str(tmp_path)}, seconds=1
    )
    assert done.timed_out
    wait_for(lambda: not marked_processes(tmp_path))
    assert run_tool(["echo", "the next call works"]).stdout == "the next call works\n"


def test_a_tool_cannot_take_all_memory(monkeypatch):
    monkeypatch.setenv("LOWERDIFF_MEMORY", "1")
    assert "MemoryError" in run_tool([sys.executable, "-c", "bytearray(2 << 30)"]).stderr


def test_output_that_is_not_text_is_still_read():
    assert run_tool(["printf", r"a\377b"]).stdout == "a\ufffdb"


def test_no_tool_and_no_scratch_folder_outlives_sigkill(tmp_path):
    code = "from lowerdiff.lowering.process import *; run_tool(['sh', '-c', 'sleep 600 & wait'])"
    owner = subprocess.Popen([sys.executable, "-c", code], env={"TMPDIR": str(tmp_path)})
    wait_for(lambda: "sleep 600 " in marked_processes(tmp_path).values())
    owner.send_signal(signal.SIGKILL)
    owner.wait()
    wait_for(lambda: not marked_processes(tmp_path))
    assert not list(tmp_path.iterdir())
