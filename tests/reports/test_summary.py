import pytest

from lowerdiff.corpus.known import Issue, KnownIssues, accept, read_known
from lowerdiff.corpus.runs import merge
from lowerdiff.corpus.store import Store
from lowerdiff.reports.summary import summarise
from support.findings import finding, finished_run, start_run

NONE = KnownIssues()


@pytest.fixture
def store(tmp_path):
    return Store.create(tmp_path / "out")


def standings(summary):
    return {row.title.removeprefix("CIR: "): row.standing for row in summary.rows}


@pytest.mark.parametrize(
    ("kinds", "compared", "status"),
    [
        ([], 10, 0),
        ([], 0, 2),
        (["nyi", "hint"], 10, 0),
        (["nyi"], 0, 2),
        ([], 4, 2),
        (["error"], 10, 2),
        (["crash"], 0, 1),
    ],
)
def test_exit_status(store, kinds, compared, status):
    run = finished_run(store, *(finding(kind=kind) for kind in kinds), compared=compared)
    assert (
        summarise(store, NONE, run).status.code() == summarise(store, NONE).status.code() == status
    )


def test_a_second_run_fails_only_if_it_hits_the_finding_too(store):
    finished_run(store, finding())
    again = summarise(store, NONE, finished_run(store, finding()))
    assert (again.status.code(), standings(again)) == (1, {"a": "seen before"})
    assert summarise(store, NONE, finished_run(store)).status.code() == 0
    assert summarise(store, NONE).rows[0].count == 2


def test_known_and_base_findings_are_counted_and_do_not_fail(store):
    run = finished_run(store, finding("listed"), old := finding("old"))
    run.in_base.add(old.id)
    summary = summarise(store, KnownIssues([Issue(pattern="listed")]), run)
    assert (summary.status.code(), standings(summary)) == (0, {"listed": "known", "old": "in base"})


def test_a_finding_is_fixed_until_it_shows_again(store):
    finished_run(store, found := finding())
    log = start_run(store)
    log.replayed(found.id, fails=False)
    log.save("finished")
    for summary in (summarise(store, NONE), summarise(store, NONE, log.run)):
        assert (summary.status.code(), standings(summary)) == (0, {"a": "fixed"})
    finished_run(store, found)
    assert summarise(store, NONE).status.code() == 1


def test_a_known_issue_is_reported_fixed_from_an_empty_folder(store, tmp_path):
    finished_run(store, found := finding())
    accept(tmp_path / "known.toml", store.entries())
    log = start_run(fresh := Store.create(tmp_path / "fresh"))
    log.replayed(found.id, fails=False)
    summary = summarise(fresh, read_known(tmp_path / "known.toml"), log.run)
    assert standings(summary) == {"a": "fixed"}


def test_what_two_shards_both_found_is_still_new(store, tmp_path):
    finished_run(store, finding())
    finished_run(other := Store.create(tmp_path / "other"), finding())
    summary = summarise(merge([store.root, other.root], tmp_path / "merged"), NONE)
    assert summary.verdict == "1 failing finding (1 new) in 20 cases"


def test_a_finding_that_no_run_lived_to_count_fails_the_report(store):
    start_run(store).save()
    store.add(finding())
    assert summarise(store, NONE).status.code() == 1
