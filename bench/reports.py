"""What it costs to merge, report on and open folders with many findings."""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from msgspec import structs
from playwright.sync_api import sync_playwright

from lowerdiff.corpus.finding import Cause, Finding, finding_id
from lowerdiff.corpus.folder import read_corpus
from lowerdiff.corpus.jobs import Job
from lowerdiff.corpus.known import KnownIssues
from lowerdiff.corpus.runs import RunLog, merge
from lowerdiff.corpus.store import Store
from lowerdiff.fuzz.jobs.replay import REGRESSIONS
from lowerdiff.reports.publish import publish
from lowerdiff.reports.summary import summarise


def measure(quick: bool) -> list[tuple[str, str]]:
    """The findings are the shipped ones, over and over under new ids."""
    samples = [entry.load() for entry in read_corpus(REGRESSIONS)]
    figures = []
    for count in (1000,) if quick else (1000, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            figures += _measure(Path(folder), samples, count)
    return figures


def _measure(root: Path, samples: list[Finding], count: int) -> list[tuple[str, str]]:
    shards = [_shard(root / str(half), samples, range(half, count, 2)) for half in (0, 1)]
    out = root / "merged"
    merging = _cpu_seconds(lambda: merge(shards, out))
    store = Store.open(out)
    reporting = _cpu_seconds(lambda: publish(summarise(store, KnownIssues()), store))
    page = out / "report.html"
    return [
        (f"merge, {count:,} findings", f"{merging:.1f} CPU-s"),
        (f"report, {count:,} findings", f"{reporting:.1f} CPU-s"),
        (
            f"report.html, {count:,} findings",
            f"{page.stat().st_size / 1e6:.1f} MB, {_opening(page)}",
        ),
    ]


def _shard(root: Path, samples: list[Finding], numbers: range) -> Path:
    store = Store.create(root)
    log = RunLog(
        store, command="bench", job=Job(), family="hip", compiler=samples[0].compiler, device=""
    )
    for number in numbers:
        sample = samples[number % len(samples)]
        cause = Cause(f"{sample.cause.title} {number}", str(number))
        name = finding_id(sample.case.family, sample.symptom, cause)
        store.add(structs.replace(sample, id=name, cause=cause), sync=False)
        log.count(name)
    log.save("finished")
    return root


def _cpu_seconds(job: Callable[[], object]) -> float:
    started = time.process_time()
    job()
    return time.process_time() - started


def _opening(page: Path) -> str:
    if not (chromium := shutil.which("chromium")):
        return "not opened: chromium is not on PATH"
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        tools = tab.context.new_cdp_session(tab)
        tools.send("Performance.enable")
        started = time.monotonic()
        tab.goto(page.as_uri())
        # Two frames on, the first has been painted.
        tab.evaluate("new Promise(f => requestAnimationFrame(() => requestAnimationFrame(f)))")
        seconds = time.monotonic() - started
        metrics = {
            each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]
        }
        return f"opens in {seconds:.2f} s, with {metrics['ProcessTime']:.2f} CPU-s in the renderer"


if __name__ == "__main__":
    for label, figure in measure("--quick" in sys.argv):
        print(f"{label}: {figure}")
