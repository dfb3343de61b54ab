"""GlobalISel and the optimiser as paths, and the stage that a fault is put down to."""

import pytest

from lowerdiff.fuzz import Checker, LowerdiffError, Settings
from lowerdiff.fuzz.families import load_family
from support import faults
from support.commands import ADDS_TEXELS, script

ADDS = 'extern "C" __global__ void k(float *out, float a) { out[0] = a + out[1]; }\n'


def check(compiler, *paths, source=ADDS, **settings):
    return Checker(Settings(clang=str(compiler), paths=paths, **settings)).check(source)


def failures(checked):
    return [each for each in checked.findings if each.symptom.failing]


@pytest.mark.parametrize(
    ("part", "path", "side", "stage", "title"),
    [
        ("GlobalISel", "gisel", "gisel", "codegen", "GlobalISel: "),
        ("SelectionDAG", "gisel", "classic", "codegen", "Back end: "),
        ("optimiser", "opt", "opt", "optimiser", "Optimiser: "),
        ("optimiser", "all", "opt", "optimiser", "Optimiser: "),
    ],
)
def test_a_wrong_result_is_put_down_to_its_stage(tmp_path, clang, part, path, side, stage, title):
    compiler = faults.faulty_back_end(tmp_path, clang, part, faults.FADD_TO_FSUB)
    [finding] = failures(checked := check(compiler, path))
    assert (finding.symptom.side, finding.symptom.stage) == (side, stage)
    assert finding.cause.title.startswith(title)
    assert checked.tally.outcomes == {"differs": 1}


def test_a_fault_of_cir_is_the_front_ends_and_comes_with_its_cir(tmp_path, clang):
    [finding] = failures(check(faults.faulty_clang(tmp_path, clang, faults.FADD_TO_FSUB), "all"))
    assert (finding.symptom.side, finding.symptom.stage) == ("cir", "front-end")
    assert "cir.func" in finding.extras["repro.cir"]


def test_a_pass_is_found_by_bisection_within_the_stage(tmp_path, clang):
    """The fault is there only once the limit lets the first `sroa` run."""
    faulty = faults.faulty_back_end(tmp_path, clang, "optimiser", faults.FADD_TO_FSUB)
    body = f"""case "$*" in *-emit-llvm*-bisect-limit* | *-bisect-limit*-emit-llvm*)
      "{clang.path}" "$@" 2>&1 | grep -q ': running.* sroa ' || exec "{clang.path}" "$@" ;; esac
    exec "{faulty}" "$@" """
    [finding] = failures(check(script(tmp_path / "clang", body), "opt"))
    assert (finding.symptom.stage, finding.symptom.pass_name) == ("optimiser", "sroa")


def complaining(tmp_path, compiler, part, opcode):
    """The compiler, but for a machine verifier that objects to all that one selector makes."""
    spared = "" if part == "GlobalISel" else "*-global-isel*) ;;"
    struck = "*-global-isel" if part == "GlobalISel" else ""
    body = f"""case "$*" in {spared} {struck}*-verify-machineinstrs*)
      printf '# After Legalizer\\n*** Bad machine code: Too few operands ***\\n' >&2
      printf -- '- instruction: %%3:_(s32) = {opcode} %%1\\n' >&2; exit 70 ;; esac
    exec "{compiler}" "$@" """
    return script(tmp_path / "clang", body)


@pytest.mark.parametrize(("part", "side"), [("GlobalISel", "gisel"), ("SelectionDAG", "classic")])
def test_the_machine_verifier_names_a_wrong_result(tmp_path, clang, part, side):
    wrong = faults.faulty_back_end(tmp_path, clang, part, faults.FADD_TO_FSUB)
    [finding] = failures(check(complaining(tmp_path, wrong, part, "G_FADD"), "gisel"))
    symptom = finding.symptom
    assert symptom.signature.endswith("Too few operands in G_FADD, after Legalizer")
    assert (symptom.side, symptom.stage, symptom.pass_name) == (side, "codegen", "Legalizer")


@pytest.mark.parametrize(
    ("part", "opcode"), [("GlobalISel", "DBG_VALUE"), ("SelectionDAG", "V_ADD_F32")]
)
def test_a_complaint_that_cannot_be_its_cause_hides_no_wrong_result(tmp_path, clang, part, opcode):
    wrong = faults.faulty_back_end(tmp_path, clang, "GlobalISel", faults.FADD_TO_FSUB)
    [finding] = failures(check(complaining(tmp_path, wrong, part, opcode), "gisel"))
    assert (finding.symptom.kind, finding.symptom.side) == ("miscompile", "gisel")


def test_a_reducers_candidate_that_the_verifier_explains_has_lost_its_wrong_result(tmp_path, clang):
    wrong = faults.faulty_back_end(tmp_path, clang, "GlobalISel", faults.FADD_TO_FSUB)
    malformed = complaining(tmp_path, wrong, "GlobalISel", "G_FADD")
    families = [load_family(Settings(clang=str(x), paths=("gisel",))) for x in (wrong, malformed)]
    cases = families[0].read(ADDS, None, ())
    [focus] = families[0].examine(cases)[0].symptoms
    kinds = [[x.kind for x in each.examine(cases, focus)[0].symptoms] for each in families]
    assert kinds == [["miscompile"], ["invalid-ir"]]


def test_the_verifier_names_a_crash_that_shows_with_two_sets_of_flags(tmp_path, clang):
    body = f'case "$*" in *-global-isel*) kill -SEGV $$ ;; esac; exec "{clang.path}" "$@"'
    compiler = complaining(tmp_path, script(tmp_path / "crashing", body), "GlobalISel", "G_FADD")
    checker = Checker(Settings(clang=str(compiler), paths=("gisel",)))
    [finding] = failures(checker.check(ADDS, flags=["-O2", "-fgpu-flush-denormals-to-zero"]))
    assert finding.symptom.signature.startswith("bad machine code")


def test_all_paths_share_classics_steps(tmp_path, clang):
    compiler = script(tmp_path / "clang", f'echo "$*" >> "$0.log"; exec "{clang.path}" "$@"')
    assert check(compiler, "all", source=ADDS_TEXELS).tally.outcomes == {"agreed": 1}
    calls = (tmp_path / "clang.log").read_text().splitlines()
    builds = [x for x in calls if "-x ir" in x and "-verify-machineinstrs" not in x]
    assert len(builds) == 4


def test_no_proof_makes_paths_with_one_ir_agree(clang):
    helper = "__device__ int twice(int x) { return x + x; }"
    assert check(clang.path, "gisel", source=helper).tally.outcomes == {"undecided": 1}


def test_all_leaves_out_what_nothing_here_can_run(clang):
    tally = check(clang.path, "all", targets=("gfx942",)).tally
    assert (tally.outcomes, list(tally.made_for)) == ({"agreed": 1}, ["cir"])
    assert any("left out gisel and opt" in reason for reason in tally.unchecked)


def test_the_back_ends_paths_need_no_clangir(tmp_path, clang):
    body = f'case "$*" in *-emit-cir*) exit 1 ;; esac; exec "{clang.path}" "$@"'
    compiler = script(tmp_path / "clang", body)
    assert check(compiler, "gisel", "opt").tally.outcomes == {"agreed": 1}
    with pytest.raises(LowerdiffError, match="no ClangIR"):
        check(compiler, "all")


def test_an_unknown_path_is_refused_with_the_names(clang):
    with pytest.raises(LowerdiffError, match="no path 'fast': it has cir, gisel, opt"):
        check(clang.path, "fast")
