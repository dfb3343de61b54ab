"""The real faults that lowerdiff ships. Only these tests may depend on a compiler's bugs."""

from pathlib import Path

import pytest

from lowerdiff.corpus.finding import finding_id
from lowerdiff.corpus.folder import read_corpus, read_finding
from lowerdiff.corpus.settings import Settings
from lowerdiff.fuzz.families import load_family
from lowerdiff.fuzz.jobs.replay import REGRESSIONS, replay_finding, settings_for
from lowerdiff.fuzz.triage.sorting import finding_of

ENTRIES = read_corpus(REGRESSIONS)
PAGES = {"hip": "faults.md", "spirv": "spirv.md"}


def test_each_is_reduced_named_by_its_cause_and_listed_in_the_docs():
    docs = Path(__file__).parents[2] / "docs"
    assert {entry.record.case.family for entry in ENTRIES} == set(PAGES)
    for entry in ENTRIES:
        finding = entry.load()
        family = finding.case.family
        assert entry.folder.name == finding_id(family, finding.symptom, finding.cause)
        assert finding.reduced
        assert finding.id in (docs / PAGES[family]).read_text()


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.id)
def test_each_fails_on_the_compiler_that_it_was_seen_on_and_gets_an_answer_on_any(entry):
    finding = entry.load()
    settings = Settings(family=finding.case.family, device="emulator")
    outcome, reason = replay_finding(settings, finding)
    if load_family(settings).compiler == finding.compiler:
        assert outcome == "fails", reason
    else:
        # It may be fixed, or have become another fault. An error, or no answer, is neither.
        assert outcome != "unknown" or reason.startswith("it fails in another way: "), reason


@pytest.mark.parametrize(
    ("name", "stage"),
    [
        ("miscompile-1a00cb21af", "codegen"),
        ("miscompile-a1ba1920a0", "codegen"),
        ("miscompile-ce38cb671a", "codegen"),
        ("miscompile-ff30e330c7", "codegen"),
        ("miscompile-2ef527f247", "front-end"),
        ("miscompile-7f2de8ed9c", "front-end"),
    ],
)
def test_a_wrong_result_is_put_down_to_the_stage_that_its_assembly_and_ir_show(name, stage):
    stored = read_finding(REGRESSIONS / name)
    family = load_family(settings_for(Settings(device="emulator"), stored))
    [verdict] = family.examine([stored.case])
    found = [finding_of(family, stored.case, x, verdict) for x in verdict.symptoms if x.failing]
    stages = [each.symptom.stage for each in found]
    assert all(stages)
    if family.compiler == stored.compiler:
        assert stages == [stage]
