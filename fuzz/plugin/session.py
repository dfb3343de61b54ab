"""One pytest session's checker and reports. Under xdist each worker is a run of its own into the
one output folder, and the controller reports on them together.
"""

import contextlib
from typing import Any

import pytest

from ...corpus.errors import LowerdiffError
from ...corpus.runs import read_runs
from ...corpus.store import Store
from ...reports.publish import publish
from ...reports.summary import summarise
from ..checker import configured
from . import OPTIONS, RUNS


class Session:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        names = (*OPTIONS, "allow-undecided")
        given = {name: config.getoption(f"--lowerdiff-{name}") or () for name in names}
        try:
            # The checker may be made in a test that has changed directory.
            with contextlib.chdir(config.invocation_params.dir):
                self.checker = configured(config.rootpath, given, config.rootpath / "lowerdiff-out")
        except LowerdiffError as error:
            raise pytest.UsageError(f"lowerdiff: {error}") from error
        self.run_ids: set[str] = set()
        self.closing_line = ""

    def finish(self) -> None:
        try:
            self._finish()
        except LowerdiffError as error:
            self.closing_line = f"lowerdiff: no report was written: {error}"

    def _finish(self) -> None:
        for log in self.checker.logs.values():
            log.save("finished")
            self.run_ids.add(log.run.id)
        if (output := getattr(self._config, "workeroutput", None)) is not None:
            output[RUNS] = sorted(self.run_ids)
        elif self.run_ids and self.checker.out:
            store = Store.open(self.checker.out)
            runs = [run for run in read_runs(store) if run.id in self.run_ids]
            summary = summarise(store, self.checker.known, runs)
            self.closing_line = f"lowerdiff: {summary.verdict}. See {publish(summary, store)}"


def allow_for_compiling(test: Any) -> None:
    """Lift those of Hypothesis's defaults that do not suit a test that calls a compiler.

    A compile outlasts the deadline, and Hypothesis would spend minutes on shrinking what
    lowerdiff has already reduced. What the test has set for itself stays.
    """
    from hypothesis import Phase, settings

    # Hypothesis has no public way to change the settings of a test that has some.
    own = test._hypothesis_internal_use_settings
    lifted = {
        "deadline": None,
        "phases": [phase for phase in own.phases if phase not in (Phase.shrink, Phase.explain)],
    }
    default = settings.default
    kept = {name: to for name, to in lifted.items() if getattr(own, name) == getattr(default, name)}
    test._hypothesis_internal_use_settings = settings(own, **kept)
