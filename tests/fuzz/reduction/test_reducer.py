"""The loop and triage, on a family whose programs are lists of words."""

from msgspec import structs

from lowerdiff.corpus.case import Case
from lowerdiff.corpus.finding import Cause
from lowerdiff.corpus.verdict import Symptom, Tally, Verdict
from lowerdiff.fuzz.reduction import reducer
from lowerdiff.fuzz.triage.causes import Causes, outline
from lowerdiff.fuzz.triage.sorting import FailingCase, reduce_finding, triage

WRONG = Symptom(kind="miscompile", side="cir", oracle="run", signature="differs", names_cause=False)
CRASH = Symptom(kind="crash", side="cir", oracle="compile", signature="boom")
HANG = structs.replace(CRASH, kind="hang")
NOISE = tuple(f"word{number}" for number in range(30))


class Words:
    """Both the family and its shrinker. An edit is a word to delete."""

    compiler = device = "words"
    spoiling_kinds = frozenset({"crash", "hang"})

    def __init__(self, symptom_of):
        self.symptom_of, self.shrinker, self.blame, self.rounds = symptom_of, self, self, []

    def case(self, words):
        return Case(family="hip", source=" ".join(words), generated=True)

    def examine(self, cases, focus=None, path=""):
        self.rounds.append(len(cases))
        symptoms = [self.symptom_of(set(case.source.split())) for case in cases]
        return [Verdict([symptom] if symptom else []) for symptom in symptoms]

    def locate(self, finding):
        return finding

    def passes(self, symptom):
        return [lambda words, symptom: words]

    def apply(self, words, edits):
        return tuple(word for word in words if word not in edits)

    def size(self, words):
        return (len(words),)

    def tidy(self, words):
        return tuple(sorted(words))

    def cause(self, words, symptom, fails):
        return Cause(" ".join(words), " ".join(words), words)

    def without(self, words, cause):
        return self.apply(words, cause.traits[:1]) if set(cause.traits) <= set(words) else None


def wrong_with(*causes):
    return Words(lambda words: WRONG if any(set(each) <= words for each in causes) else None)


def sort(family, programs, symptom=WRONG, stored=(), **options):
    tally = Tally()
    failing = [FailingCase(words, family.case(words), symptom) for words in programs]
    return triage(family, failing, Causes(stored), tally, **options), tally.unchecked


def test_the_edits_of_a_round_are_merged():
    family = wrong_with("ab")
    finding = reduce_finding(family, ("b", *NOISE, "a"), WRONG)
    assert (finding.case.source, finding.reduced) == ("a b", True)
    assert family.rounds == [32, 1, 2, 1]


def test_edits_that_only_work_apart_are_not_merged():
    finding = reduce_finding(wrong_with("a", "b"), ("a", "b", *NOISE), WRONG)
    assert finding.case.source in ("a", "b")


def test_a_hang_gets_few_tries():
    family = Words(lambda words: HANG if "a" in words else None)
    assert reduce_finding(family, (*NOISE, "a"), HANG)
    assert sum(family.rounds) <= 6


def test_the_budget_bounds_a_reduction(monkeypatch):
    monkeypatch.setattr(reducer, "DEFAULT_BUDGET", 20)
    family = wrong_with("a")
    assert "word29" in reduce_finding(family, ("a", *NOISE), WRONG).case.source
    assert sum(family.rounds) <= 20


def test_a_repeated_diagnostic_costs_nothing():
    family = Words(lambda words: CRASH if "a" in words else None)
    [first], _ = sort(family, [("a", "x")], CRASH)
    family.rounds.clear()
    [again], _ = sort(family, [("y", "a")], CRASH, [outline(first)])
    assert (again, family.rounds) == (outline(first), [])


def test_repeats_of_a_miscompile_cost_one_round_together():
    family = wrong_with("a")
    [first], _ = sort(family, [("a", "x")])
    family.rounds.clear()
    again, _ = sort(family, [("a", word) for word in NOISE], stored=[outline(first)])
    assert again == [outline(first)] * len(NOISE)
    assert family.rounds == [len(NOISE)]


def test_a_stored_cause_does_not_hide_another_in_the_same_program():
    family = wrong_with("a", "bc")
    [first], _ = sort(family, [("a",)])
    [second], _ = sort(family, [("a", "b", "x", "c")], stored=[outline(first)])
    assert second.cause.title == "b c"


def test_a_cleaned_program_that_does_not_compile_is_not_taken_for_a_repeat():
    def symptom_of(words):
        return CRASH if "b" in words and not {"a", "c"} & words else WRONG if words else None

    stored = structs.replace(reduce_finding(wrong_with("a"), ("a",), WRONG), id="old")
    family = Words(symptom_of)
    [finding], _ = sort(family, [("a", "b")], stored=[stored])
    assert finding is not stored


def test_what_shows_alone_in_place_of_the_batchs_symptom_is_kept():
    findings, unchecked = sort(Words(lambda words: CRASH), [("a",)])
    assert [each.symptom for each in findings] == [CRASH]
    assert unchecked == {}


def test_what_does_not_show_again_is_kept_as_flaky():
    [finding], _ = sort(Words(lambda words: None), [("a",)], CRASH)
    assert (finding.symptom.flaky, finding.case.source) == (True, "a")


def test_a_cause_that_cleaning_cannot_find_loses_no_case():
    family = wrong_with("a")
    family.without = lambda words, cause: None
    findings, unchecked = sort(family, [("a", word) for word in NOISE])
    assert (len(findings), len({each.id for each in findings}), unchecked) == (len(NOISE), 1, {})


def test_without_reduction_a_symptom_is_one_finding_that_says_so():
    findings, _ = sort(wrong_with("a", "b"), [("a", "x"), ("b", "y")], reduce=False)
    assert len({each.id for each in findings}) == 1
    assert "not reduced" in findings[0].cause.title
    assert not findings[0].reduced


def test_hand_written_files_are_never_merged_on_a_vague_signature():
    family = wrong_with("a")
    cases = [Case(family="hip", source=f"a {name}", origin=f"{name}.hip") for name in "xy"]
    findings = triage(family, [FailingCase(None, case, WRONG) for case in cases], Causes(), Tally())
    assert [each.cause.title for each in findings] == [
        "CIR: differs in x.hip",
        "CIR: differs in y.hip",
    ]
    assert len({each.id for each in findings}) == 2
