"""Run the command line as a user does."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

LOWERDIFF = str(Path(sys.executable).with_name("lowerdiff"))
CASES = Path(__file__).parents[1] / "cases"

ADDS_TEXELS = """\
typedef float float4 __attribute__((ext_vector_type(4)));
extern "C" __global__ void blend(float4 *out, const int *in, __amdgpu_texture_t texture) {
  float4 texel = __builtin_amdgcn_image_load_2d_v4f32_i32(15, in[1], in[2], texture, 0, 0);
  out[__builtin_amdgcn_workitem_id_x()] = texel + 1.5f;
}
"""


def lowerdiff(*arguments, cwd=None, **environment):
    done = subprocess.run(
        [LOWERDIFF, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def lowerdiff_json(command, *arguments, **options):
    """The exit status, and the object."""
    done = lowerdiff(command, "--json", *arguments, **options)
    return done.returncode, json.loads(done.stdout)


def failing(report):
    return [each for each in report["findings"] if each["kind"] not in ("hint", "nyi")]


def refusal(done):
    """The one line of a command that could not do its job."""
    assert done.returncode == 2, done.stdout + done.stderr
    [line] = done.stderr.splitlines()
    return line


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def marked_processes(mark):
    """The command lines, by pid, of the live processes that have `mark` in their environment."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if str(mark).encode() in (folder / "environ").read_bytes():
                found[int(folder.name)] = (folder / "cmdline").read_text().replace("\0", " ")
    return found
