"""A stored case reads no file of this machine, and the user's own source reads what it likes."""

import pytest
from msgspec.structs import replace

from lowerdiff.corpus.case import Case
from lowerdiff.devices.host import HostReference
from lowerdiff.fuzz.families.hip.user_files import read_cases
from lowerdiff.lowering.hip import HipPath
from lowerdiff.lowering.process import Finished
from lowerdiff.reports.export import export
from lowerdiff.reports.export.front_end import FrontEnd
from support import findings

KERNEL = 'extern "C" __global__ void kernel(int *out) { *out = VALUE; }\n'
MODULE = 'target triple = "amdgcn-amd-amdhsa"\n'
CLIMB = "../" * 20


@pytest.fixture
def local(tmp_path):
    """Valid C++ and valid assembly, so that a compile which can read it succeeds."""
    (tmp_path / "local.h").write_text("/* private */\n")
    return tmp_path / "local.h"


def path_of(clang, *flags, side="classic"):
    return HipPath(side, clang, "gfx1100", flags)


@pytest.mark.parametrize(
    "source",
    [
        '#include "FILE"',
        f'#include "{CLIMB}FILE"',
        f"#include <{CLIMB}FILE>",
        "%:import BY_FLAG",
        'char bytes[] = {\n#embed "FILE"\n};',
        '#if !__has_include("FILE") && !__has_embed("FILE")\n#error not found\n#endif',
        '_Pragma("GCC dependency \\"FILE\\"")',
    ],
)
def test_a_source_finds_no_local_file(clang, local, source):
    source, flag = source.replace("FILE", str(local)), f'-DBY_FLAG="{local}"'
    assert path_of(clang, flag).preprocess(source, confined=False).ok
    assert "not found" in path_of(clang, flag).preprocess(source).stderr
    for side in ("classic", "cir"):
        assert "not found" in path_of(clang, flag, side=side).front_end(source).stderr


def test_the_compilers_own_headers_are_found(clang):
    assert isinstance(path_of(clang).front_end("#include <stdint.h>\nuint8_t byte;"), str)


@pytest.mark.parametrize("directive", [".include", ".incbin"])
@pytest.mark.parametrize(
    "place",
    ['module asm "TEXT"', 'define amdgpu_kernel void @k() { call void asm "TEXT", ""() ret void }'],
)
def test_assembly_finds_no_local_file(clang, local, place, directive):
    ir = MODULE + place.replace("TEXT", rf"{directive} \22{local}\22")
    failed = path_of(clang, "-O0").back_end(ir)
    assert isinstance(failed, Finished)
    assert "Could not find" in failed.stderr
    front_end = FrontEnd(clang, Case(family="hip", source="", target="gfx1100", flags=("-O0",)))
    assert not front_end.view("ASM", ir)
    assert front_end.view("ASM", MODULE + place.replace("TEXT", ""))


def test_the_linker_opens_no_library_that_the_ir_names(clang, local):
    local.write_text("private text\n")
    ir = f'{MODULE}!llvm.dependent-libraries = !{{!0}}\n!0 = !{{!"{local}"}}\n'
    assert isinstance(path_of(clang).back_end(ir), bytes)


@pytest.mark.parametrize("generated", [False, True])
def test_the_host_reference_finds_no_local_file(clang, local, generated):
    case = findings.miscompile().case
    case = replace(case, source=f'#include "{local}"\n{case.source}', generated=generated)
    [[outputs]] = HostReference(clang).run([case])
    assert "file not found" in str(outputs)


def test_the_trial_of_an_exported_test_finds_no_local_file(tmp_path, local):
    def passes(source):
        notes = export(findings.finding(source=source), tmp_path / "export").notes
        return any("passes" in note for note in notes)

    # A source that crashes the compiler fails the test, and any other passes it.
    crash = "#pragma clang __debug crash\n"
    assert not passes(crash)
    assert passes(f'#if __has_include("{local}")\n{crash}#endif\n')


@pytest.mark.parametrize(
    "start",
    [
        '#include "value.h"',
        '#include "FOLDER/value.h"',
        '#ifndef __global__\n#include <no/runtime.h>\n#endif\n#include "value.h"',
        '/* first */ #include "value.h"',
        '#if __has_include("value.h")\n#define VALUE 55\n#endif',
        'constexpr int VALUE =\n#embed "seven"\n;',
    ],
)
def test_the_users_own_source_becomes_a_case_that_stands_alone(clang, tmp_path, start):
    (tmp_path / "value.h").write_text("#define VALUE 55\n")
    (tmp_path / "seven").write_text("7")
    source = f"{start.replace('FOLDER', str(tmp_path))}\n{KERNEL}"
    [case] = read_cases(clang, source, tmp_path / "k.hip", (), (), "gfx1100")
    assert "store i32 55" in path_of(clang).front_end(case.source)


def test_a_source_that_only_speaks_of_includes_is_left_as_it_is(clang):
    source = f"// We include and embed nothing.\n#define VALUE __LINE__\n{KERNEL}"
    assert read_cases(clang, source, None, (), (), "gfx1100")[0].source == source


def test_the_header_that_is_missing_is_the_one_that_is_named(clang, local):
    source = f'#include "{local.name}"\n#include "missing.h"\n'
    [case] = read_cases(clang, source, local.with_name("k.hip"), (), (), "gfx1100")
    assert "'missing.h' file not found" in path_of(clang).front_end(case.source).stderr
