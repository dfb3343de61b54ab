import pytest

from lowerdiff.corpus.jobs import Job, Shard
from lowerdiff.corpus.known import KnownIssues
from lowerdiff.corpus.runs import merge
from lowerdiff.corpus.store import Store
from lowerdiff.reports.summary import summarise
from support.findings import finding, finished_run, start_run


@pytest.fixture
def folder(tmp_path):
    return lambda name: Store.create(tmp_path / name)


def status(store):
    return summarise(store, KnownIssues()).status.code()


def shard(number, seed=None):
    return Job.of_shard("hip", seed, Shard(number, 2))


def test_only_the_latest_job_of_a_folder_has_a_say(folder):
    store = folder("out")
    finished_run(store, finding())
    assert status(store) == 1
    start_run(store)
    assert status(store) == 2
    finished_run(store)
    assert status(store) == 0


def test_merged_folders_each_keep_their_say(folder):
    finished_run(one := folder("one"), finding())
    finished_run(two := folder("two"))
    assert status(merge([one.root, two.root], folder("both").root)) == 1


@pytest.mark.parametrize("seeds", [(None, None), (1, 1), (1, 2)])
def test_last_nights_shard_does_not_stand_in_for_tonights(folder, seeds):
    night = folder("last night")
    for number in (1, 2):
        finished_run(night, job=shard(number, seeds[0]))
    assert status(night) == 0
    parts = [merge([night.root], folder(f"part {number}").root) for number in (1, 2)]
    finished_run(parts[0], job=shard(1, seeds[1]))
    assert status(merge([each.root for each in parts], folder("half").root)) == 2
    finished_run(parts[1], job=shard(2, seeds[1]))
    assert status(merge([each.root for each in parts], folder("whole").root)) == 0


def test_a_killed_shard_can_be_tried_again(folder):
    store = folder("out")
    finished_run(store, job=shard(1))
    start_run(store, job=shard(2))
    assert status(store) == 2
    finished_run(store, job=shard(2))
    assert status(store) == 0


def test_the_workers_of_one_session_are_one_job(folder):
    store, job = folder("out"), Job("check", group="session")
    finished_run(store, finding(), job=job)
    finished_run(store, job=job)
    assert status(store) == 1
