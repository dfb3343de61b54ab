"""Whole campaigns. The injected fault sits on top of classic, so it is all there is to find."""

import contextlib
import json
import os
import random
import re
import resource
import signal
import subprocess
import time

import pytest

from lowerdiff.corpus.runs import read_runs
from lowerdiff.corpus.store import Store
from support import faults
from support.commands import (
    LOWERDIFF,
    failing,
    lowerdiff,
    lowerdiff_json,
    marked_processes,
    refusal,
    script,
    wait_for,
)

CALLS = ("--shape", "call", "--seed", 3, "--cases", 64)


@pytest.fixture
def sound(tmp_path, clang):
    return faults.faulty_clang(tmp_path, clang, faults.CLASSIC_ON_BOTH_SIDES)


@pytest.fixture
def wrong(tmp_path, clang):
    return faults.faulty_clang(tmp_path, clang, faults.CHANGE_DMASK.on_classic())


def run(tmp_path, compiler, *options):
    return lowerdiff_json("run", "--clang", compiler, *options, cwd=tmp_path)


def counts(report):
    return {each["id"]: each["count"] for each in failing(report)}


def start(tmp_path, compiler, *options, **popen):
    command = [LOWERDIFF, "run", "--clang", compiler, "--json", *options]
    return subprocess.Popen(
        list(map(str, command)),
        cwd=tmp_path,
        env=os.environ | {"MARK": str(tmp_path)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **popen,
    )


def stored(tmp_path):
    """Loading a finding reads all of it, so this fails on any that is damaged."""
    if not (tmp_path / "lowerdiff-out" / "runs").exists():
        return {}
    store = Store.open(tmp_path / "lowerdiff-out")
    return {name: store.load(name) for name in store.ids()}


def test_classic_on_both_sides_gives_no_finding_against_cir(tmp_path, sound):
    status, report = run(tmp_path, sound, "--seed", 1, "--cases", 32, "--run-all", "--no-reduce")
    assert [each for each in report["findings"] if each["side"] == "cir"] == []
    assert status == bool(failing(report))
    assert (report["cases"], report["device"], report["not_run"]) == (32, "emulator", 0)
    assert report["executed"] >= 28
    assert report["builtins"] >= 20


def test_a_miscompile_is_reduced_stored_and_replayed(tmp_path, clang, sound):
    wrong = faults.faulty_clang(tmp_path, clang, faults.SWAP_COORDINATES.on_classic())
    status, report = run(tmp_path, wrong, "--seed", 2, "--cases", 8, "--no-ir-oracle")
    finding = next(each for each in failing(report) if each["side"] == "cir")
    assert (status, finding["kind"], finding["oracle"]) == (1, "miscompile", "run")
    folder = tmp_path / finding["path"]
    assert len((folder / "repro.hip").read_text().splitlines()) <= 20
    assert lowerdiff("replay", folder, "--clang", wrong).returncode == 1
    assert lowerdiff("replay", folder, "--clang", sound).returncode == 0


def test_jobs_shards_and_a_cluster_give_the_same_findings(tmp_path, wrong):
    from distributed import LocalCluster

    _, alone = run(tmp_path, wrong, *CALLS, "--jobs", 1, "--out", "alone")
    _, jobs = run(tmp_path, wrong, *CALLS, "--jobs", 2, "--out", "jobs")
    for number in (1, 2):
        run(tmp_path, wrong, *CALLS, "--shard", f"{number}/2", "--out", f"shard{number}")
    _, merged = lowerdiff_json("merge", "shard1", "shard2", "shard1", cwd=tmp_path)
    with LocalCluster(
        n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0"
    ) as cluster:
        _, dask = run(
            tmp_path, wrong, *CALLS, "--scheduler", cluster.scheduler_address, "--out", "dask"
        )
    assert counts(alone)
    assert counts(alone) == counts(jobs) == counts(merged) == counts(dask)
    assert alone["cases"] == jobs["cases"] == merged["cases"] == dask["cases"] == 64


def test_a_cluster_refuses_another_compiler_and_survives_a_lost_worker(tmp_path, clang):
    from distributed import Client, LocalCluster

    compiler = script(
        tmp_path / "clang",
        f'''[ "$OTHER" ] && [ "$1" = --version ] && exec echo "clang version 1"
        case "$*" in *repro.hip*) [ "$DOOMED" ] && mkdir "{tmp_path}/died" && kill -9 $PPID ;; esac
        exec "{faults.faulty_clang(tmp_path, clang, faults.CLASSIC_ON_BOTH_SIDES)}" "$@"''',
    )
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as client,
    ):
        for worker, name in zip(client.nthreads(), ("OTHER", "DOOMED"), strict=True):
            client.run(lambda name=name: os.environ.update({name: "1"}), workers=[worker])
        options = ["--clang", compiler, "--scheduler", cluster.scheduler_address, "--json"]
        done = lowerdiff("run", *CALLS, *options, cwd=tmp_path)
    assert re.search(r"refusing worker .* clang version 1", done.stderr)
    assert (tmp_path / "died").exists()
    assert (done.returncode, json.loads(done.stdout)["cases"]) == (0, 64)


def test_only_what_is_neither_known_nor_in_the_base_fails_a_run(tmp_path, wrong, sound):
    assert run(tmp_path, wrong, *CALLS, "--base-clang", sound)[0] == 1
    assert run(tmp_path, wrong, *CALLS, "--base-clang", wrong)[0] == 0
    lowerdiff("accept", "lowerdiff-out", "--known", "known.toml", cwd=tmp_path)
    (tmp_path / "pyproject.toml").write_text('[tool.lowerdiff]\nknown = "known.toml"\njobs = 1\n')
    status, report = run(tmp_path, wrong, *CALLS)
    assert status == 0
    assert {each["known"] for each in failing(report)} == {True}
    run(tmp_path, sound, *CALLS)
    assert read_runs(Store.open(tmp_path / "lowerdiff-out"))[-1].fixed == set(counts(report))


def test_a_mistake_in_the_configuration_is_named(tmp_path):
    (tmp_path / "pyproject.toml").write_text("[tool.lowerdiff]\nsede = 3\n")
    assert "no option 'sede'" in refusal(lowerdiff("run", cwd=tmp_path))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda each: each.name)
def test_a_signal_ends_the_run_with_its_reports(tmp_path, wrong, number):
    process = start(tmp_path, wrong, "--shape", "call", "--time", "1h", "--jobs", 1)
    wait_for(lambda: stored(tmp_path))
    process.send_signal(number)
    output, _ = process.communicate(timeout=60)
    assert process.returncode == 1
    assert failing(json.loads(output))
    assert (tmp_path / "lowerdiff-out" / "report.html").exists()
    wait_for(lambda: not marked_processes(tmp_path))


def test_killing_the_run_loses_nothing_and_the_next_goes_on(tmp_path, wrong):
    moments = random.Random(0)
    kept = set()
    for attempt in range(3):
        process = start(tmp_path, wrong, "--shape", "call", "--time", "1h", "--jobs", 1)
        runs = tmp_path / "lowerdiff-out" / "runs"
        wait_for(lambda: stored(tmp_path) and len(list(runs.glob("*.json"))) > attempt)  # noqa: B023
        time.sleep(moments.random())
        process.kill()
        process.communicate()
        wait_for(lambda: not marked_processes(tmp_path))
        assert kept <= stored(tmp_path).keys()
        kept = set(stored(tmp_path))
    assert run(tmp_path, wrong, "--shape", "call", "--cases", 256)[0] == 1
    runs = read_runs(Store.open(tmp_path / "lowerdiff-out"))
    assert len({each.first_seed for each in runs}) == 4
    assert kept <= runs[-1].seen


@pytest.mark.parametrize("victim", ["devices.worker", "repro.hip"], ids=["worker", "compiler"])
def test_a_killed_worker_or_compiler_is_no_finding_and_costs_no_case(tmp_path, sound, victim):
    lowerdiff("generate", "--shape", "call", "--clang", sound, cwd=tmp_path)
    options = ["--shape", "call", "--without", "spelled-immediates", "--seed", 4, "--jobs", 1]
    process = start(tmp_path, sound, *options, "--cases", 3000)
    moments = random.Random(1)

    def kill_one():
        for pid, command in marked_processes(tmp_path).items():
            if victim in command:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
                    return True
        return process.poll() is not None

    for _ in range(2):
        wait_for(kill_one)
        time.sleep(moments.random() / 2)
    report = json.loads(process.communicate()[0])
    assert (process.returncode, report["cases"], failing(report)) == (0, 3000, [])


def test_a_full_disk_stops_the_run_and_damages_nothing(tmp_path, wrong, clang):
    run(tmp_path, wrong, *CALLS)
    before = stored(tmp_path)
    other = faults.faulty_clang(tmp_path, clang, faults.SWAP_COORDINATES.on_classic())
    process = start(tmp_path, other, "--shape", "call", "--time", "1h", "--jobs", 1)
    wait_for(lambda: len(list(tmp_path.glob("lowerdiff-out/runs/*.json"))) == 2)
    wait_for(lambda: "devices.worker" in " ".join(marked_processes(tmp_path).values()))
    # Writes then fail part of the way through, as on a full disk, which only root could make.
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (200, 200))
    _, errors = process.communicate(timeout=120)
    assert process.returncode == 2
    assert "cannot write" in errors
    assert "Traceback" not in errors
    assert before.items() <= stored(tmp_path).items()


def test_generate_writes_the_same_sources_each_time(tmp_path, sound):
    texts = []
    for folder, seed in (("one", 5), ("two", 5), ("other", 6)):
        options = ["--seed", seed, "--cases", 3, "--out", folder, "--clang", sound]
        lowerdiff("generate", *options, cwd=tmp_path, PYTHONHASHSEED=str(len(texts)))
        texts.append([path.read_text() for path in sorted((tmp_path / folder).glob("*.hip"))])
    assert len(texts[0]) == 3
    assert texts[0] == texts[1]
    assert not set(texts[0]) & set(texts[2])
