"""Small parts of the sweep, on a sound compiler and on ones with a fault."""

import pytest
from msgspec import structs

from lowerdiff.corpus.settings import Settings
from lowerdiff.fuzz.families import load_family
from lowerdiff.fuzz.families.hip.sweep import parts, sweep_builtins, sweep_intrinsics
from lowerdiff.fuzz.jobs.replay import replay_finding
from lowerdiff.lowering.catalog import BUILTINS
from lowerdiff.lowering.targets import SWEPT
from lowerdiff.programs.cxx.sweep import intrinsics
from lowerdiff.programs.cxx.sweep.calls import covering_calls, legal_calls
from support import faults
from support.commands import script

STORE = next(each for each in BUILTINS if each.short_name == "store_2d_f32_i32")
GATHER = next(each for each in BUILTINS if each.operation == "gather4_lz")
SWAP_IN_STORES = faults.Fault("swap", r"/call .*image.store/s/(, i32 %[0-9]+)(, i32 %[0-9]+)/\2\1/")


def settings_with(tmp_path, clang, fault):
    wrapper = faults.faulty_clang(tmp_path, clang, fault.on_classic())
    return Settings(clang=str(wrapper), device="emulator")


def mismatches(checked):
    return {each.id: each for each in checked.findings if each.symptom.kind == "ir-mismatch"}


def test_the_parts_cover_each_builtin_on_each_target():
    swept = [
        (builtin, part.args[1])
        for part in parts(())
        if part.func is sweep_builtins
        for builtin in part.args[0]
    ]
    assert len(swept) == len(set(swept)) == 112 * len(SWEPT)
    assert all(part.args[-1] == "gfx900" for part in parts(["gfx900"]))


def test_every_combination_is_called_and_every_value_reaches_the_back_end():
    every = [call for dmask in GATHER.dmasks for call in legal_calls(GATHER, dmask, "gfx1200")]
    assert len(set(every)) == 4 * 2 * 4 * 10
    columns = zip(*covering_calls(GATHER, "gfx1200"), strict=True)
    assert list(map(set, columns)) == list(map(set, zip(*every, strict=True)))


def test_a_builtin_that_a_target_lacks_is_refused(tmp_path, clang):
    family = load_family(settings_with(tmp_path, clang, faults.CLASSIC_ON_BOTH_SIDES))
    checked = sweep_builtins([STORE, GATHER], "gfx942", family)
    assert (checked.tally.stages, checked.findings) == ({"cases": 2, "refused": 2}, [])


def test_a_fault_in_one_combination_is_narrowed_to_its_call(tmp_path, clang):
    fault = faults.Fault("rare", r"/call .*image.store.*, i32 11,/s/i32 7\)/i32 4)/")
    settings = settings_with(tmp_path, clang, fault)
    checked = sweep_builtins([STORE], "gfx1100", load_family(settings))
    [finding] = mismatches(checked).values()
    assert finding.cause.title == "CIR: an image call has another cachepolicy"
    [call] = [line for line in finding.case.source.splitlines() if "__builtin" in line]
    assert call.endswith("(data, 11, coordinate0, coordinate1, texture, 0, 7);")
    assert checked.tally.stages["ir-equal"] >= 15 * 6
    assert replay_finding(settings, finding).outcome == "fails"


def test_the_catalog_shows_a_fault_that_both_paths_share(tmp_path, clang):
    wrong = faults.faulty_clang(tmp_path, clang, SWAP_IN_STORES.on_classic())
    both = script(tmp_path / "both", f'exec "{wrong}" -fclangir "$@"')
    settings = Settings(clang=str(both), device="emulator")
    [finding] = mismatches(sweep_builtins([STORE], "gfx1100", load_family(settings))).values()
    assert finding.symptom.side == "both"
    assert "($0, 0, $2, $1, $3, 0, 0)" in finding.symptom.detail
    assert replay_finding(settings, finding).outcome == "fails"
    sound = settings_with(tmp_path, clang, faults.CLASSIC_ON_BOTH_SIDES)
    assert replay_finding(sound, finding).outcome == "passes"
    finding.case = structs.replace(finding.case, expected_calls=())  # as format 1 has it
    assert [replay_finding(x, finding).outcome for x in (settings, sound)] == ["fails", "passes"]


@pytest.mark.parametrize("form", [intrinsics.Form("<4 x half>", 15), intrinsics.Form("void", 15)])
def test_all_494_intrinsics_compile_with_a_legal_mask(form):
    assert len({each.name for each in intrinsics.INTRINSICS}) == 494
    group = [each for each in intrinsics.INTRINSICS if each.takes(form)]
    checked = sweep_intrinsics(group, form, "gfx1030", load_family(Settings(device="emulator")))
    assert checked.findings == []
    assert checked.tally.stages == {"cases": len(group), "compiled": len(group)}


@pytest.mark.parametrize(
    ("ending", "titles", "outcome"),
    [
        ("kill -ABRT $$", 1, "fails"),
        ("echo 'error: invalid LLVM IR input: bad dmask' >&2; exit 1", 0, None),
    ],
    ids=["aborts", "verifies"],
)
def test_aborts_on_illegal_masks_are_one_finding(tmp_path, clang, ending, titles, outcome):
    body = f'case "$*" in *"-x ir"*) {ending};; esac\nexec "{clang.path}" "$@"'
    settings = Settings(clang=str(script(tmp_path / "clang", body)), device="emulator")
    forms = intrinsics.Form("float", 3), intrinsics.Form("<4 x float>", 31)
    group, family = intrinsics.INTRINSICS[:3], load_family(settings)
    results = [sweep_intrinsics(group, form, "gfx1030", family) for form in forms]
    findings = {each.id: each for checked in results for each in checked.findings}
    assert len(findings) == titles
    assert results[0].tally.stages.get("refused", 0) == 3 * (not titles)
    for finding in findings.values():
        assert finding.symptom.detail.startswith("a dmask sets")
        assert "clang -x ir" in finding.commands["both"][1]
        assert finding.case.suffix == ".ll"
        assert replay_finding(settings, finding).outcome == outcome


@pytest.mark.parametrize(("path", "flag"), [("gisel", "-global-isel"), ("opt", "-O2")])
def test_the_sweep_reaches_the_back_end_of_a_path(tmp_path, clang, path, flag):
    body = f'case "$*" in *"-x ir"*{flag}*) kill -ABRT $$;; esac\nexec "{clang.path}" "$@"'
    broken = Settings(clang=str(script(tmp_path / "clang", body)), paths=(path,))
    part = intrinsics.INTRINSICS[:1], intrinsics.Form("<4 x float>", 15), "gfx1030"
    [finding] = sweep_intrinsics(*part, load_family(broken)).findings
    assert (finding.symptom.kind, finding.symptom.side) == ("crash", path)
    assert finding.symptom.stage == {"gisel": "codegen", "opt": "optimiser"}[path]
    assert replay_finding(broken, finding).outcome == "fails"
    assert replay_finding(Settings(), finding).outcome == "passes"


def test_the_parts_leave_out_what_the_compiler_lacks():
    groups = [part.args[0] for part in parts(["gfx900"], {STORE.name})]
    assert {each for group in groups for each in group} & {STORE, GATHER} == {GATHER}
