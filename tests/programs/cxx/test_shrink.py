"""The HIP shrinker, with the real compiler and faults injected into it."""

import random
import re
import subprocess
from functools import cache

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from lowerdiff.corpus.folder import to_files, write_files
from lowerdiff.corpus.settings import Settings
from lowerdiff.corpus.verdict import Symptom, Tally
from lowerdiff.devices.host import HostReference
from lowerdiff.fuzz.families import load_family
from lowerdiff.fuzz.families.hip.shrinker import SHRINKER
from lowerdiff.fuzz.reduction.script import write_script
from lowerdiff.fuzz.triage.causes import Causes
from lowerdiff.fuzz.triage.sorting import FailingCase, reduce_finding, triage
from lowerdiff.programs.choices import SeededChoices
from lowerdiff.programs.cxx.cases import limits_for, to_case, to_program
from lowerdiff.programs.cxx.grammar.programs import draft_call, draft_kernel
from lowerdiff.programs.cxx.options import Options
from lowerdiff.programs.cxx.tree.traits import Trait
from support import faults, validity

WRONG = Symptom(kind="miscompile", side="cir", oracle="run", signature="")
XOR_TO_OR = faults.Fault("xor-to-or", "s/ = xor i32 / = or i32 /")


@cache
def program(seed, shape="kernel", flags=("-O2",)):
    choices, limits = SeededChoices(seed), limits_for("gfx1100", (), ())
    draft = (
        draft_call(choices, limits) if shape == "call" else draft_kernel(choices, choices, limits)
    )
    return to_program(draft, shape, Options("gfx1100", flags), seed)


def faulty(tmp_path, clang, fault, **options):
    wrapper = faults.faulty_clang(tmp_path, clang, fault.on_classic())
    return Settings(clang=str(wrapper), device="emulator", **options)


def failing_cases(family, programs, kind):
    cases = list(map(to_case, programs))
    return [
        FailingCase(each, case, symptom)
        for each, case, verdict in zip(programs, cases, family.examine(cases), strict=True)
        for symptom in verdict.symptoms
        if symptom.kind == kind and symptom.side == "cir"
    ]


def shrunk_blindly(start, seed, steps):
    """The programs on a random way down, through edits that leave most of the program."""
    choose, passes, current = random.Random(seed), SHRINKER.passes(WRONG), start
    for step in range(steps):
        edits = list(passes[3 if step < steps - 2 else choose.choice((1, 2, 4, 5))](current, WRONG))
        sort = type(choose.choice(edits)) if step % 2 and edits else object
        for edit in choose.sample(edits, len(edits)):
            smaller = isinstance(edit, sort) and SHRINKER.apply(current, [edit])
            if smaller and SHRINKER.size(smaller) < SHRINKER.size(current):
                yield (current := smaller)
                break


def test_edits_keep_programs_valid_and_defined(clang):
    ends = [list(shrunk_blindly(program(seed), seed, 8))[-3::2] for seed in range(24)]
    cases = [to_case(each) for pair in ends for each in pair]
    cases = [case for case in cases if case.portable and case.launches]
    assert len(cases) > 30
    reference = HostReference(clang)
    zero, pattern = (reference.run(cases, undefined) for undefined in ("zero", "pattern"))
    for case, [one], [other] in zip(cases, zero, pattern, strict=True):
        assert one.status == "ok", f"{one.reason}\n{case.source}"
        assert one == other, case.source


@settings(max_examples=15)
@given(st.integers(0, 1 << 20), st.randoms(use_true_random=False))
def test_any_edits_can_be_applied_together(seed, choose):
    start = program(seed)
    edits = [edit for offer in SHRINKER.passes(WRONG)[2:] for edit in offer(start, WRONG)]
    merged = SHRINKER.apply(start, choose.sample(edits, min(len(edits), 12)))
    assume(merged)
    assert list(validity.faults(merged)) == []
    assert "void kernel(" in to_case(merged).source


@given(st.sets(st.sampled_from(["float", "packed struct", "3-lane", "vector"])))
def test_a_trait_survives_being_stored(qualities):
    trait = Trait("?: by a vector mask", frozenset(qualities))
    assert Trait.parse(str(trait)) == trait


@pytest.fixture(scope="module")
def fadd(tmp_path_factory, clang):
    options = faulty(tmp_path_factory.mktemp("fadd"), clang, faults.FADD_TO_FSUB, ir_oracle=False)
    family = load_family(options)
    programs = [program(seed, flags=("-O1", "-g")) for seed in range(24)]
    found = failing_cases(family, programs, "miscompile")
    assert len(found) >= 3
    return options, family, found, reduce_finding(family, found[0].program, found[0].symptom)


def test_a_miscompile_ends_as_one_runnable_operation(fadd):
    finding = fadd[-1]
    assert finding.cause.title == "CIR: wrong result from float +"
    _, head, statement, _ = finding.case.source.splitlines()
    assert head == 'extern "C" __global__ void kernel(float *out, const float *in) {'
    assert re.fullmatch(r"  out\[0\] = (\S+ \+ in\[0\]|in\[0\] \+ \S+);", statement)
    assert (finding.case.flags, finding.symptom.launch.lanes) == (("-O2",), 1)
    assert finding.symptom.outputs["classic"] != finding.symptom.outputs["cir"]


def test_other_programs_with_the_fault_get_the_same_id(fadd):
    _, family, found, finding = fadd
    assert reduce_finding(family, found[-1].program, found[-1].symptom).id == finding.id
    findings = triage(family, found, Causes([finding]), Tally())
    assert [each is finding for each in findings] == [True] * len(found)


def test_two_faults_with_one_symptom_are_two_findings(tmp_path, clang, fadd):
    both = faults.Fault("both", f"{faults.FADD_TO_FSUB.script};{XOR_TO_OR.script}")
    family = load_family(faulty(tmp_path, clang, both, ir_oracle=False))
    found = failing_cases(family, [program(seed) for seed in range(24)], "miscompile")
    findings = triage(family, found, Causes([fadd[-1]]), Tally())
    titles = [each.cause.title for each in findings]
    assert "CIR: wrong result from integer ^" in titles
    assert fadd[-1].id in {each.id for each in findings}


def test_a_fault_in_every_image_builtin_is_one_finding_in_any_order(tmp_path, clang):
    family = load_family(faulty(tmp_path, clang, faults.CHANGE_DMASK))
    found = failing_cases(family, [program(seed, "call") for seed in range(96)], "ir-mismatch")
    assert len(found) >= 6
    halves = [triage(family, found[start::2], Causes(), Tally()) for start in (0, 1)]
    assert len({each.id for half in halves for each in half}) == 1
    assert sum(map(len, halves)) == len(found)


def test_the_script_tells_a_text_reducer_what_still_fails(tmp_path, fadd):
    options, _, _, finding = fadd
    stored, out = tmp_path / "a finding", tmp_path / "it's out"
    stored.mkdir()
    write_files(stored, to_files(finding), sync=False)
    script = write_script(stored, finding, options, out)
    (out / "mended.hip").write_text(finding.case.source.replace(" + ", " * "))
    (out / "broken.hip").write_text("kernel(")
    statuses = [
        subprocess.run([script, *source], cwd=out).returncode
        for source in ([], ["mended.hip"], ["broken.hip"])
    ]
    assert statuses == [0, 1, 1]
