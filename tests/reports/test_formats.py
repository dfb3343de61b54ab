import io
import json
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from lowerdiff.corpus.known import Issue, KnownIssues
from lowerdiff.corpus.store import Store
from lowerdiff.reports import json_report, junit, markdown, terminal
from lowerdiff.reports.publish import publish
from lowerdiff.reports.summary import summarise
from support.findings import finding, miscompile, start_run

MARKUP = "<img src=x> [red]a|b[/red] ]]> \x1b[2J\0"


@pytest.fixture
def summary(tmp_path):
    log = start_run(store := Store.create(tmp_path), seed=7)
    log.add(miscompile(), 3)
    log.add(finding(title=MARKUP, source=f"```\n{MARKUP}\n", detail=MARKUP))
    log.add(finding("listed"))
    log.run.tally.reach("executed", 4)
    log.run.tally.skip_run("v_unheard_of")
    log.run.tally.calls |= {"load_2d_f32_i32/1": 2, "load_2d_f32_i32/2": 1}
    log.save("finished")
    return summarise(store, KnownIssues([Issue(pattern="listed", link="javascript:x")]), log.run)


def test_json_has_the_figures_and_the_findings(summary, tmp_path):
    report = json.loads(json_report.render(summary))
    figures = {"cases": 10, "executed": 4, "not_run": 1, "device": "emulator", "builtins": 1}
    assert report.items() >= figures.items()
    first, _, last = report["findings"]
    expected = {"kind": "miscompile", "side": "cir", "oracle": "run", "count": 3, "known": False}
    assert first.items() >= expected.items()
    assert first["path"] == str(tmp_path / "findings" / first["id"])
    assert last["known"] is True


def test_junit_is_well_formed_whatever_the_text(summary):
    suite = ElementTree.fromstring(junit.render(summary))[0]
    counts = [suite.get(name) for name in ("tests", "failures", "skipped", "errors")]
    assert counts == ["4", "2", "1", "0"]
    assert "<img src=x>" in suite.findall("testcase/failure")[1].text


def test_junit_has_an_error_where_nothing_was_compared(tmp_path):
    log = start_run(store := Store.create(tmp_path), compared=0)
    suite = ElementTree.fromstring(junit.render(summarise(store, KnownIssues(), log.run)))[0]
    assert suite.get("errors") == "1"


def test_markdown_keeps_text_as_text(summary):
    page = MarkdownIt().enable("table").render(markdown.render(summary))
    assert "<td>&lt;img src=x&gt; [red]a|b[/red]" in page
    assert "<img" not in page
    assert "javascript" not in page
    assert "not run: v_unheard_of" in page


def test_the_terminal_obeys_nothing_in_a_title(summary):
    terminal.show(summary, Console(file=(screen := io.StringIO()), width=100))
    shown = screen.getvalue()
    assert "\x1b" not in shown
    for part in ("[red]a|b[/red]", "1 of 112", "executed: 4 (40%)", "v_unheard_of", "emulator"):
        assert part in shown
    assert shown.endswith("2 failing findings (2 new) in 10 cases\n")


def test_publishing_replaces_a_link_and_leaves_its_target(summary, tmp_path):
    (tmp_path / "precious").write_text("mine")
    (tmp_path / "report.html").symlink_to("precious")
    assert publish(summary, Store.open(tmp_path)).read_text().startswith("<!doctype html>")
    assert (tmp_path / "precious").read_text() == "mine"
