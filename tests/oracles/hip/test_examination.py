"""The oracles on real compiles, with faults injected into an otherwise classic CIR path."""

import pytest

from lowerdiff.corpus.case import Case
from lowerdiff.corpus.settings import Settings
from lowerdiff.fuzz.families import load_family
from support import faults
from support.commands import ADDS_TEXELS, script

WRONG_CODE = [faults.SWAP_COORDINATES, faults.CHANGE_DMASK, faults.FADD_TO_FSUB]


def family_with(tmp_path, clang, fault, **settings):
    wrapper = faults.faulty_clang(tmp_path, clang, fault.on_classic())
    return load_family(Settings(clang=str(wrapper), device="emulator", **settings))


def failures(verdict):
    return [(each.kind, each.side, each.oracle) for each in verdict.symptoms if each.failing]


def examine(family, source, *flags):
    [verdict] = family.examine(family.read(source, None, flags))
    return verdict


def member(body):
    source = f'extern "C" __attribute__((global)) void kernel(int *out) {{\n{body}\n}}\n'
    return Case(family="hip", source=source, target="gfx1100", generated=True, depth="code")


@pytest.mark.parametrize("fault", WRONG_CODE, ids=lambda fault: fault.name)
def test_the_run_oracle_alone_catches_wrong_code(tmp_path, clang, fault):
    family = family_with(tmp_path, clang, fault, ir_oracle=False)
    assert failures(examine(family, ADDS_TEXELS)) == [("miscompile", "cir", "run")]


def test_a_device_function_gets_the_ir_oracle(tmp_path, clang):
    family = family_with(tmp_path, clang, faults.CHANGE_DMASK)
    source = ADDS_TEXELS.replace("__global__", "__device__")
    assert failures(examine(family, source)) == [("ir-mismatch", "cir", "ir")]


def test_another_build_for_cir_is_not_used_for_classic(tmp_path, clang):
    wrong = faults.faulty_clang(tmp_path, clang, faults.FADD_TO_FSUB.on_classic())
    always_wrong = script(tmp_path / "always", f'exec "{wrong}" -fclangir "$@"')
    family = load_family(Settings(cir_clang=str(always_wrong), device="emulator"))
    assert failures(examine(family, ADDS_TEXELS)) == [("miscompile", "cir", "run")]


def test_the_reference_can_blame_classic(tmp_path, clang):
    wrong = faults.faulty_clang(tmp_path, clang, faults.FADD_TO_FSUB.on_classic())
    classic = script(tmp_path / "classic", f'exec "{wrong}" -fclangir "$@"')
    sound = faults.faulty_clang(tmp_path, clang, faults.CLASSIC_ON_BOTH_SIDES)
    family = load_family(Settings(clang=str(classic), cir_clang=str(sound), device="emulator"))
    assert failures(examine(family, ADDS_TEXELS)) == [("miscompile", "classic", "run")]


@pytest.mark.parametrize(
    ("edit", "source", "flags"),
    [
        (
            r"s/(byref\([^)]*\)) align 16/\1 align 4/",
            "struct alignas(16) Box { int x; };\n"
            "__global__ void fill(char first, Box box, int *out) { *out = box.x; }",
            [],
        ),
        (r"s/denormal_fpenv\([^)]*\)//", ADDS_TEXELS, ["-fgpu-flush-denormals-to-zero"]),
    ],
)
def test_what_a_launcher_would_see_is_an_abi_finding(tmp_path, clang, edit, source, flags):
    family = family_with(tmp_path, clang, faults.Fault("abi", edit))
    assert failures(examine(family, source, *flags)) == [("abi", "cir", "abi")]


def test_an_instruction_that_the_emulator_lacks_is_counted_by_name(tmp_path, clang):
    family = family_with(tmp_path, clang, faults.FADD_TO_FSUB, ir_oracle=False)
    source = ADDS_TEXELS.replace("  out[", '  asm volatile("s_incperflevel 1");\n  out[')
    verdict = examine(family, source)
    assert not failures(verdict)
    assert ["s_incperflevel" in reason for reason in verdict.tally.not_run] == [True]


def test_a_difference_that_needs_undefined_behaviour_is_no_finding(tmp_path, clang):
    fault = faults.Fault("shift", r"s/ = shl / = lshr /")
    source = "__global__ void shift(unsigned *data) { data[0] = data[1] << (data[2] | 32); }"
    verdict = examine(family_with(tmp_path, clang, fault, ir_oracle=False), source, "-O0")
    assert not failures(verdict)
    assert verdict.tally.not_run


def test_one_bad_member_does_not_cost_its_batch(tmp_path, clang):
    sound = faults.faulty_clang(tmp_path, clang, faults.Fault("stub", "s/i32 777/i32 %none/", True))
    wrapper = script(
        tmp_path / "clang",
        f'''case " $* " in *" -fclangir "*" repro.hip "*)
          grep -q crash_here repro.hip && kill -SEGV $$
          exec "{sound}" -DCIR "$@" ;;
        esac
        exec "{sound}" "$@"''',
    )
    bodies = {
        "*out = 1;": [],
        "int crash_here;": [("crash", "cir", "compile")],
        "*out = 2;": [],
        "#ifdef CIR\nundeclared();\n#endif": [("reject", "cir", "compile")],
        "#ifndef CIR\nundeclared();\n#endif": [("reject", "classic", "compile")],
        "*out = 777;": [("invalid-ir", "cir", "compile")],
        "undeclared();": [],
    }
    family = load_family(Settings(clang=str(wrapper), device="emulator"))
    verdicts = family.examine([member(body) for body in bodies])
    assert [failures(verdict) for verdict in verdicts] == list(bodies.values())
    assert [verdict.tally.stages.get("abi", 0) for verdict in verdicts] == [1, 0, 1, 0, 0, 0, 0]
    outcomes = [outcome for verdict in verdicts for outcome in verdict.tally.outcomes]
    assert outcomes == ["agreed", "differs", "agreed", *["differs"] * 3, "error"]
    assert "neither path compiles it" in verdicts[-1].symptoms[0].signature


def test_a_compiler_that_never_ends_is_a_hang(tmp_path, clang, monkeypatch):
    spins = f"""case " $* " in *" -fclangir "*"-emit-llvm "*) while :; do :; done ;; esac
        exec "{clang.path}" "$@" """
    family = load_family(Settings(clang=str(script(tmp_path / "clang", spins)), device="emulator"))
    monkeypatch.setenv("LOWERDIFF_TIMEOUT", "1")
    [verdict] = family.examine([member("*out = 1;")])
    assert failures(verdict) == [("hang", "cir", "compile")]
