from concurrent.futures import ThreadPoolExecutor

import pytest

from lowerdiff.corpus.errors import LowerdiffError
from lowerdiff.corpus.jobs import SEED_SPAN
from lowerdiff.corpus.runs import merge, read_runs
from lowerdiff.corpus.store import Store
from support.findings import finding, finished_run, miscompile, start_run


def contents(root):
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_runs_that_share_a_folder_get_seeds_of_their_own(tmp_path, monkeypatch):
    monkeypatch.setattr("lowerdiff.corpus.runs._SPANS", 6)
    store = Store.create(tmp_path)
    start_run(store, seed=5)
    with ThreadPoolExecutor(4) as pool:
        seeds = pool.map(lambda _: start_run(store, seed="unused").run.first_seed, range(4))
    assert sorted(seeds) == [SEED_SPAN * span for span in (2, 3, 4, 5)]


def test_findings_are_new_seen_or_fixed(tmp_path):
    store = Store.create(tmp_path)
    again, gone, fresh = finding("again"), finding("gone"), finding("fresh")
    finished_run(store, again, gone)
    log = start_run(store)
    log.replayed(gone.id, fails=False)
    log.add(again, 3)
    log.add(fresh)
    killed = read_runs(store)[-1]
    assert (killed.new, killed.seen, killed.fixed) == ({fresh.id}, {again.id}, {gone.id})
    assert (killed.counts[again.id], killed.ending) == (3, "unfinished")


def test_a_cause_that_outlives_its_repro_gets_the_new_one(tmp_path):
    store = Store.create(tmp_path)
    finished_run(store, stale := finding(reduced=True))
    log = start_run(store)
    log.replayed(stale.id, fails=False)
    log.add(live := finding(source="int longer_than_before;\n" * 9))
    assert store.load(stale.id) == live
    assert not log.run.fixed


def test_merge_ignores_order_and_repeats(tmp_path):
    one, two = Store.create(tmp_path / "one"), Store.create(tmp_path / "two")
    finished_run(one, finding("shared"), miscompile())
    finished_run(two, best := finding("shared", reduced=True), finding("other"))
    first = merge([one.root, two.root], tmp_path / "first")
    merge([two.root, one.root, two.root], tmp_path / "second")
    merge([first.root, tmp_path / "second", one.root], tmp_path / "second")
    assert contents(first.root) == contents(tmp_path / "second")
    assert (len(first.ids()), len(read_runs(first)), first.load(best.id)) == (3, 2, best)


def test_merge_keeps_the_later_checkpoint_of_a_run(tmp_path):
    log = start_run(live := Store.create(tmp_path / "live"))
    early = merge([live.root], tmp_path / "early")
    log.save("finished")
    merged = merge([live.root, early.root], tmp_path / "merged")
    assert [run.ending for run in read_runs(merged)] == ["finished"]


def test_merge_refuses_what_is_no_output_folder(tmp_path):
    with pytest.raises(LowerdiffError, match="not an output folder"):
        merge([tmp_path], tmp_path / "merged")
    assert not (tmp_path / "merged").exists()
