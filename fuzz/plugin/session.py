"""One pytest session's checker and reports. Under xdist each worker is a run of its own into the
one output folder, and the controller reports on them together.
"""

import contextlib
from collections.abc import Iterable, Iterator

import pytest
lazy from hypothesis import Phase, settings

from ...corpus import DEFAULT_OUT
from ...corpus.errors import LowerdiffError
from ...corpus.runs import read_runs
from ...corpus.store import Store
from ...reports.publish import publish
from ...reports.summary import summarise
from ..checker import configured


class Session:
    def __init__(self, config: pytest.Config, options: Iterable[str]) -> None:
        self._config = config
        names = (*options, "allow-undecided")
        given = {name: config.getoption(f"--lowerdiff-{name}") or () for name in names}
        try:
            # The checker may be made in a test that has changed directory.
            with contextlib.chdir(config.invocation_params.dir):
                self.checker = configured(config.rootpath, given, config.rootpath / DEFAULT_OUT)
        except LowerdiffError as error:
            raise pytest.UsageError(f"lowerdiff: {error}") from error
        self.run_ids: set[str] = set()
        self.closing_line = ""

    def finish(self, key: str) -> None:
        try:
            self._finish(key)
        except LowerdiffError as error:
            self.closing_line = f"lowerdiff: no report was written: {error}"

    def _finish(self, key: str) -> None:
        for log in self.checker.logs.values():
            log.save("finished")
            self.run_ids.add(log.run.id)
        if (output := getattr(self._config, "workeroutput", None)) is not None:
            output[key] = sorted(self.run_ids)
        elif self.run_ids and self.checker.out:
            store = Store.open(self.checker.out)
            runs = [run for run in read_runs(store) if run.id in self.run_ids]
            summary = summarise(store, self.checker.known, runs)
            self.closing_line = f"lowerdiff: {summary.verdict}. See {publish(summary, store)}"


@contextlib.contextmanager
def settings_for_compiling() -> Iterator[None]:
    """A compile outlasts Hypothesis's deadline, and lowerdiff has already reduced what fails."""
    before, current = settings.get_current_profile_name(), settings()
    phases = [phase for phase in current.phases if phase not in (Phase.shrink, Phase.explain)]
    settings.register_profile("lowerdiff", current, deadline=None, phases=phases)
    settings.load_profile("lowerdiff")
    try:
        yield
    finally:
        if settings.get_current_profile_name() == "lowerdiff":
            settings.load_profile(before)
