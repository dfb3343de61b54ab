"""A stand-in for AMD's HIP runtime, which the real hip-python binding loads through ROCM_PATH.

It tests how lowerdiff calls the runtime, and says nothing of a real driver. All the processes
that load it share one folder, which holds its plan and a journal of what it was asked.
"""

import json
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

_HERE = Path(__file__).parent


@dataclass
class StandIn:
    folder: Path
    objdump: str

    @classmethod
    def build(cls, folder, clang):
        (folder / "lib").mkdir(parents=True)
        linking = ["-shared", "-fPIC", "-nostdlib", f"--ld-path={clang.tool('ld.lld')}"]
        library = folder / "lib" / "libamdhip64.so"
        subprocess.run([clang.path, *linking, _HERE / "amdhip64.c", "-o", library], check=True)
        return cls(folder, clang.tool("llvm-objdump"))

    def plan(self, gpus=("gfx1100",), padding=256, troubles=(), rocm=(7, 0), atomics=True):
        """Start afresh, and give the environment that selects the stand-in.

        A trouble is (call, n, what): at the nth such call of any process, "abort", "hang", or
        give the named status. After hipErrorIllegalAddress every call of that process fails.
        The runs that check an image are not counted. `padding` is that of an untiled image's rows.
        """
        plan = {"gpus": gpus, "padding": padding, "troubles": troubles, "objdump": self.objdump}
        plan |= {"rocm": rocm, "atomics": atomics}
        (self.folder / "plan.json").write_text(json.dumps(plan))
        (self.folder / "journal").write_text("")
        return {"ROCM_PATH": str(self.folder), "PYTHONPATH": str(_HERE.parents[1])}

    def journal(self):
        """Each event as (process, event, detail)."""
        lines = (self.folder / "journal").read_text().splitlines()
        return [tuple(line.split(" ", 2)) for line in lines]

    def details(self, event):
        return [detail for _, name, detail in self.journal() if name == event]

    def leaks(self):
        """What was never freed, by kind. A process that was wrecked on purpose cannot free."""
        wrecked = {process for process, event, _ in self.journal() if event == "wrecked"}
        held = Counter()
        for process, event, kind in self.journal():
            if process not in wrecked:
                held[kind] += {"allocated": 1, "freed": -1}.get(event, 0)
        return {kind: count for kind, count in held.items() if count}
