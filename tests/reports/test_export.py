import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec import structs

from lowerdiff.corpus.errors import LowerdiffError
from lowerdiff.corpus.settings import Settings
from lowerdiff.fuzz.jobs.check import check_source
from lowerdiff.reports.export import export, host_program
from support import faults
from support.commands import script
from support.faults import Fault, faulty_clang
from support.findings import finding
from support.hip_stand_in import StandIn
from support.system_tools import cxx

SOURCE = """\
typedef float float4 __attribute__((ext_vector_type(4)));
extern "C" __global__ void k(float4 *out, const int *in, volatile int *flag, __amdgpu_texture_t t) {
  float4 texel = __builtin_amdgcn_image_load_2d_v4f32_i32(15, in[0] & 1, in[1] & 2, t, 0, 0);
  *out = texel + 1.5f;
  *flag = 1;
}
"""
MIXED_UP = Fault("mixed-up", r"s/(fsub float )([^,]+), (.*)/\1\3, \2/")
SUBTRACTION = 'extern "C" __global__ void k(float *out, float a, float b) { *out = a - b; }\n'
ADDITION = SUBTRACTION.replace("a - b", "a + b")
NO_VOLATILE = Fault("no-volatile", "s/store volatile/store/")
FLUSHES = Fault("flushes", r"s/^(attributes #0 = \{)/\1 denormal_fpenv(preservesign)/")
WIDENED = Fault(
    "widened",
    r"/^define/s/, float( noundef)? %[a-z0-9]+\)/, double %wide)/;"
    r"s/store float %(2|b),/store double %wide,/",
)
OVERSTATES = Fault("overstates", r"s/(store volatile i32 1, .*align) 4/\1 16/")
INVALID = Fault("invalid", "s/ret void/ret i32 0/")


def script_clang(folder, clang, action):
    """The real clang, but for what it does when ClangIR meets a HIP source."""
    path = folder / "scripted-clang"
    path.write_text(
        f'#!/bin/sh\ncase " $* " in *" -### "*) ;; *" hip "*" -fclangir "*) {action};; esac\n'
        f'exec "{clang.path}" "$@"\n'
    )
    path.chmod(0o755)
    return path


def export_failure(folder, compiler, source=SOURCE, flags=(), path="cir"):
    settings = Settings(clang=str(compiler), device="emulator", paths=(path,))
    [found] = [
        each
        for each in check_source(settings, source, None, flags).findings
        if each.symptom.failing
    ]
    exported = export(structs.replace(found, reduced=True), folder / "ex port", clang=str(compiler))
    return found, folder / "ex port", exported.notes


def run(command, folder, compiler):
    tools = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = {"CLANG": str(compiler), "LOWERDIFF_CLANG": str(compiler), "PATH": tools}
    return subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )


def lit(folder, compiler):
    output = run(["lit", "-a", "."], folder, compiler).stdout
    return re.search(r"^([A-Z]+): lowerdiff :: test", output, re.MULTILINE)[1]


@pytest.mark.parametrize(
    ("fault", "source", "flags", "kind", "check"),
    [
        (faults.FADD_TO_FSUB, SOURCE, ["-O0", "-g"], "miscompile", "OPT: fadd"),
        (faults.SWAP_COORDINATES, SOURCE, ["-mwavefrontsize64"], "miscompile", "OPT-DAG: call"),
        (faults.CHANGE_DMASK, SOURCE, [], "miscompile", "(i32 15, "),
        (MIXED_UP, SUBTRACTION, [], "miscompile", "[[ARG1]]"),
        (NO_VOLATILE, SOURCE, [], "ir-mismatch", "LLVM: store volatile"),
        (OVERSTATES, SOURCE, [], "ir-mismatch", "align 16"),
        (FLUSHES, SOURCE, [], "abi", "ASM: .amdhsa_float_denorm_mode_32 3"),
        (WIDENED, SUBTRACTION, [], "abi", "ASM: .offset: 12"),
        (INVALID, SOURCE, [], "invalid-ir", "-o %t.s"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_lit_fails_with_the_fault_and_passes_without(
    tmp_path, clang, fault, source, flags, kind, check
):
    faulty = faulty_clang(tmp_path, clang, fault)
    found, folder, notes = export_failure(tmp_path, faulty, source, flags)
    assert (found.symptom.kind, notes) == (kind, [])
    assert check in (folder / "test.hip").read_text()
    assert (lit(folder, faulty), lit(folder, clang.path)) == ("FAIL", "PASS")


@pytest.mark.parametrize(
    ("action", "kind"),
    [
        ("kill -SEGV $$", "crash"),
        ("echo 'repro.hip:1:1: error: no' >&2; exit 1", "reject"),
        ("while :; do :; done", "hang"),
    ],
)
def test_a_compile_that_fails_is_exported(tmp_path, clang, monkeypatch, action, kind):
    monkeypatch.setenv("LOWERDIFF_TIMEOUT", "1" if kind == "hang" else "30")
    faulty = script_clang(tmp_path, clang, action)
    found, folder, _ = export_failure(tmp_path, faulty)
    assert found.symptom.kind == kind
    assert (lit(folder, faulty), lit(folder, clang.path)) == ("FAIL", "PASS")


def test_a_crash_of_both_paths_may_be_cured_by_a_diagnostic(tmp_path, clang):
    def on_both_paths(name, action):
        path = script_clang(tmp_path, clang, action).rename(tmp_path / name)
        path.write_text(path.read_text().replace('*" -fclangir "', ""))
        return path

    crashing = on_both_paths("crashing", "kill -SEGV $$")
    refusing = on_both_paths("refusing", "echo 'test.hip:3:1: error: no' >&2; exit 1")
    found, folder, _ = export_failure(tmp_path, crashing)
    assert found.symptom.side == "both"
    verdicts = [lit(folder, compiler) for compiler in (crashing, refusing, clang.path)]
    assert verdicts == ["FAIL", "PASS", "PASS"]


@pytest.fixture(scope="module")
def miscompile(tmp_path_factory, clang):
    root = tmp_path_factory.mktemp("export")
    faulty = faulty_clang(root, clang, faults.FADD_TO_FSUB)
    source = f"// RUN: touch {root}/ran\n{SOURCE}/* PRERUN: touch {root}/ran */ // OPT: absent\n"
    return (faulty, *export_failure(root, faulty, source)[:2])


@pytest.mark.parametrize(
    "command",
    [["./repro.sh"], [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]],
    ids=["script", "pytest"],
)
def test_the_other_repros_fail_and_pass_likewise(miscompile, clang, command):
    faulty, _, folder = miscompile
    assert [run(command, folder, each).returncode for each in (faulty, clang.path)] == [1, 0]


def test_directives_in_the_source_are_not_obeyed(miscompile, clang):
    _, _, folder = miscompile
    assert lit(folder, clang.path) == "PASS"
    assert not (folder.parent / "ran").exists()


def test_the_bug_report_has_version_commands_and_both_values(miscompile, clang):
    _, found, folder = miscompile
    report = (folder / "report.md").read_text()
    for part in ("clang version", "-fclangir", "## Expected", "texel + 1.5f", found.symptom.detail):
        assert part in report


def test_where_no_check_can_be_derived_the_test_replays(miscompile, clang, tmp_path):
    faulty, found, _ = miscompile
    exported = export(structs.replace(found, ir={}), tmp_path, clang=clang.path)
    assert "calls `lowerdiff replay`" in exported.notes[0]
    assert "does not show" in exported.notes[1]
    assert run(["./repro.sh"], tmp_path, faulty).returncode == 2
    assert (lit(tmp_path, faulty), lit(tmp_path, clang.path)) == ("FAIL", "PASS")


def test_ir_that_is_not_stored_is_made_anew(miscompile, clang, tmp_path):
    faulty, found, _ = miscompile
    bare = structs.replace(found, ir={}, symptom=structs.replace(found.symptom, stage=None))
    export(bare, tmp_path, clang=str(faulty))
    assert [run(["./repro.sh"], tmp_path, x).returncode for x in (faulty, clang.path)] == [1, 0]
    assert "- Stage: front-end" in (tmp_path / "report.md").read_text()


def test_an_error_is_not_exported(tmp_path):
    with pytest.raises(LowerdiffError, match="no fault of the compiler's"):
        export(finding(kind="error"), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def without_clangir(folder, compiler, action=":"):
    body = f'case "$*" in *-emit-cir*) exit 1 ;; esac\n{action}\nexec "{compiler}" "$@"'
    return script(folder / "plain-clang", body)


def test_a_wrong_result_of_a_code_generator_is_checked_in_the_assembly(tmp_path, clang):
    faulty = faults.faulty_back_end(tmp_path, clang, "GlobalISel", faults.FADD_TO_FSUB)
    faulty = without_clangir(tmp_path, faulty)
    _, folder, notes = export_failure(tmp_path, faulty, ADDITION, path="gisel")
    # The fault is in the wrapper round clang, so the real llc is no stand-in.
    assert "test.ll calls clang" in notes[-1]
    assert "}}add_f32" in (folder / "test.ll").read_text()
    assert 'run("gisel.hsaco")' in (folder / "host.cpp").read_text()
    assert [run(["./repro.sh"], folder, x).returncode for x in (clang.path, faulty)] == [0, 1]


def test_a_wrong_result_of_the_optimiser_is_checked_against_another_level(tmp_path, clang):
    faulty = faults.faulty_back_end(tmp_path, clang, "optimiser", faults.FADD_TO_FSUB)
    at_one_level = f'case "$*" in *-O1*) exec "{clang.path}" "$@" ;; esac'
    faulty = without_clangir(tmp_path, faulty, at_one_level)
    _, folder, _ = export_failure(tmp_path, faulty, ADDITION, path="opt")
    assert "CHECK: fadd" in (folder / "test.ll").read_text()
    assert [run(["./repro.sh"], folder, x).returncode for x in (clang.path, faulty)] == [0, 1]


def test_a_crash_of_a_code_generator_is_reduced_to_one_llc_line(tmp_path, clang):
    crash = """for x; do case $x in *.ll) input=$x ;; esac; done
    case "$*" in *-emit-llvm*) ;; *-global-isel*) grep -q fadd ${input:-} &&
      { echo "LLVM ERROR: no sums" >&2; exit 70; } ;; esac"""
    script(tmp_path / "llc", f'{crash}\nexec "{clang.tool("llc")}" "$@"')
    for tool in ("FileCheck", "llvm-objdump"):
        (tmp_path / tool).symlink_to(clang.tool(tool))
    faulty = without_clangir(tmp_path, clang.path, f'{crash}\nset -- -B "{tmp_path}" "$@"')
    _, folder, notes = export_failure(tmp_path, faulty, ADDITION, path="gisel")
    test = (folder / "test.ll").read_text()
    assert test.startswith("; RUN: llc -global-isel ")
    assert (notes, "fadd" in test, "store" in test) == ([], True, False)
    assert "- Stage: codegen" in (folder / "report.md").read_text()
    assert [run(["./repro.sh"], folder, x).returncode for x in (clang.path, faulty)] == [0, 70]
    assert (lit(folder, clang.path), lit(folder, faulty)) == ("PASS", "FAIL")


def test_plain_ir_must_be_refused_or_compiled(tmp_path, clang):
    def verdict(body):
        found = finding(source=f"define void @f() {{\n  {body}\n}}\n")
        found.case = structs.replace(found.case, swept="ir")
        export(found, tmp_path, clang=clang.path)
        return lit(tmp_path, clang.path), run(["./repro.sh"], tmp_path, clang.path).returncode == 0

    assert verdict("ret void") == verdict("ret i32 0") == ("PASS", True)
    assert verdict('call void asm "no such instruction", "{nowhere}"(i32 0)\n  ret void') == (
        "FAIL",
        False,
    )


def test_a_flag_that_loads_code_is_refused(tmp_path):
    found = finding()
    found.case = structs.replace(found.case, flags=("-fplugin=x.so",))
    with pytest.raises(LowerdiffError, match="not known to be safe"):
        export(found, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_host_program_shows_the_miscompile(miscompile, clang, tmp_path, monkeypatch):
    faulty, found, folder = miscompile
    stand_in = StandIn.build(tmp_path, clang)
    for name, value in stand_in.plan(rocm=(6, 2)).items():
        monkeypatch.setenv(name, value)
    # The same image with one more level, which the runtime cannot make.
    launch = found.symptom.launch
    image = structs.replace(launch.images[0], levels=2)
    image = structs.replace(image, texels=image.texels.ljust(image.byte_size, b"\0"))
    symptom = structs.replace(found.symptom, launch=structs.replace(launch, images=(image,)))
    mipmapped = host_program.render(structs.replace(found, symptom=symptom), clang)
    (tmp_path / "mipmapped.cpp").write_text(mipmapped)
    # The stand-in calls into Python, so the program is loaded as a library.
    build = [cxx(), "-shared", "-fPIC", "-I", Path(__file__).with_name("include"), "-o", "host.so"]
    host = [sys.executable, "-c", "import ctypes; exit(ctypes.CDLL('./host.so').main())"]
    for compiler, source, status in (
        (faulty, "host.cpp", 1),
        (clang.path, tmp_path / "mipmapped.cpp", 0),
    ):
        subprocess.run([*build, source, tmp_path / "lib/libamdhip64.so"], cwd=folder, check=True)
        run(["./repro.sh"], folder, compiler)
        done = run(host, folder, compiler)
        assert done.returncode == status, done.stderr
        assert re.search(r"expected (0x\w+), classic \1,", done.stdout)
    assert not stand_in.details("misuse")
