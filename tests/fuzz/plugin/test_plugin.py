import json
import shutil
from pathlib import Path

import pytest

from lowerdiff.corpus.folder import read_corpus
from lowerdiff.corpus.known import accept
from lowerdiff.fuzz import Checker, PathsDisagree, Settings
from lowerdiff.lowering.cache import cache_folder
from support.faults import CHANGE_DMASK, FADD_TO_FSUB, faulty_clang

CACHE = cache_folder()
ADDS = 'extern "C" __global__ void k(float *out, float a) { *out = a + 1.5f; }\n'
COPIES = 'extern "C" __global__ void k(int *out, int a) { *out = a; }\n'
MODULE = """\
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Linkage], []> {
  spirv.func @twice(%a: i32) -> i32 "None" {
    %sum = spirv.IAdd %a, %a : i32
    spirv.ReturnValue %sum : i32
  }
}
"""


@pytest.fixture
def faulty(tmp_path, clang):
    return f"--lowerdiff-clang={faulty_clang(tmp_path, clang, FADD_TO_FSUB)}"


@pytest.fixture
def project(pytester, clang, monkeypatch):
    # pytester moves HOME, and with it the cache that holds the toolchains.
    monkeypatch.setenv("LOWERDIFF_CACHE", str(CACHE))
    return pytester


def run(project, *arguments):
    return project.runpytest_subprocess("-p", "no:cacheprovider", *arguments)


def test_a_project_that_does_not_use_it_loads_and_writes_nothing(project):
    project.makefile(".hip", kernel=ADDS)
    project.makepyfile("""
        import sys
        def test_modules():
            ours = {name for name in sys.modules if name.startswith("lowerdiff.")}
            assert ours == {"lowerdiff.fuzz", "lowerdiff.fuzz.plugin"}
            assert not {"numpy", "msgspec", "rich", "hypothesis"} & set(sys.modules)
    """)
    run(project).assert_outcomes(passed=1)
    assert not (project.path / "lowerdiff-out").exists()


def test_a_source_string_fails_with_the_source_and_the_difference(project, faulty):
    project.makepyfile(f"""
        from lowerdiff.fuzz import assert_paths_agree
        def test_adds(): assert_paths_agree({ADDS!r})
        def test_copies(lowerdiff): lowerdiff.assert_paths_agree({COPIES!r}, flags=["-O0"])
        def test_nonsense(): assert_paths_agree("no C++ at all")
    """)
    result = run(project, faulty)
    result.assert_outcomes(passed=1, failed=2)
    result.stdout.fnmatch_lines(
        [
            "E * miscompile: CIR: *",
            "E *out = a + 1.5f*",
            "E *buffer 0, word 0: classic 0x*, cir 0x*",
            "E *Stored in *lowerdiff-out/findings/miscompile-*",
            "E *NotCompared: *neither path compiles it*",
            "lowerdiff: 1 failing finding (1 new) in 3 cases. 1 error: *. See *report.html",
        ]
    )


def test_a_drawn_program_fails_with_its_reduced_repro(project, tmp_path, clang):
    project.makepyfile("""
        from hypothesis import given, settings
        from lowerdiff.fuzz import assert_paths_agree, calls

        @settings(max_examples=30, derandomize=True)
        @given(calls(builtins="load_2d_f32*"))
        def test_calls(call): assert_paths_agree(call)
    """)
    result = run(project, f"--lowerdiff-clang={faulty_clang(tmp_path, clang, CHANGE_DMASK)}")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(
        ["E *Reduced repro (gfx1100*", "E *image_load_2d_*", "E *Difference:"]
    )
    result.stdout.no_fnmatch_line("*Deadline*")
    result.stdout.no_fnmatch_line("*texels*")


def test_only_files_that_compile_lose_the_deadline_and_the_shrinking(project):
    template = """
        from hypothesis import Phase, given, settings, strategies as st
        {first}

        @settings(max_examples=1)
        @given(st.none())
        def test_inherits(x):
            assert (settings().deadline is None, Phase.shrink not in settings().phases) == {lifted}

        @settings(deadline=5000, phases=list(Phase))
        @given(st.none())
        def test_own(x):
            assert settings().deadline.seconds == 5 and Phase.shrink in settings().phases
    """
    project.makeconftest("from hypothesis import settings; settings.load_profile('default')")
    project.makepyfile(
        test_a=template.format(
            first="from lowerdiff.fuzz import assert_paths_agree", lifted=(1, 1)
        ),
        test_b=template.format(first="def uses(tmp_path, lowerdiff): ...", lifted=(1, 1)),
        test_c=template.format(first="", lifted=(0, 0)),
    )
    run(project).assert_outcomes(passed=6)


def test_files_are_collected_and_workers_share_one_folder(project, faulty):
    project.makefile(".hip", adds=ADDS, copies=COPIES, again=ADDS + "\n// again")
    project.makefile(".mlir", twice=MODULE)
    result = run(project, "--lowerdiff", "-n", "2", faulty)
    result.assert_outcomes(passed=2, failed=2)
    report = json.loads((project.path / "lowerdiff-out" / "report.json").read_text())
    assert (report["cases"], sum(each["fails"] for each in report["findings"])) == (4, 2)
    assert len(report["runs"]) >= 2


def test_known_issues_are_strict_xfails(project, faulty):
    project.makefile(".hip", adds=ADDS)
    run(project, "--lowerdiff", faulty).assert_outcomes(failed=1)
    found = [each for each in read_corpus(project.path) if each.record.symptom.failing]
    accept(project.path / "known.toml", found, link="https://example.org/1")
    project.makepyprojecttoml('[tool.lowerdiff]\nknown = "known.toml"\n')

    # The second test is the stored repro, which accepting has put beside the file.
    still = run(project, "--lowerdiff", "-rx", faulty)
    still.assert_outcomes(xfailed=2)
    still.stdout.fnmatch_lines(["XFAIL adds.hip*known: CIR: *https://example.org/1"])
    fixed = run(project, "--lowerdiff")
    fixed.assert_outcomes(failed=2)
    fixed.stdout.fnmatch_lines([f"*XPASS(strict)* {found[0].id} is fixed*"])


def test_without_a_toolchain_tests_fail_with_the_command(project, tmp_path, monkeypatch):
    monkeypatch.setenv("LOWERDIFF_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("LOWERDIFF_CLANG", raising=False)
    project.makefile(".hip", adds=ADDS)
    project.makepyfile(f"def test_it(lowerdiff): lowerdiff.assert_paths_agree({ADDS!r})")
    result = run(project, "--lowerdiff")
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["*run `lowerdiff toolchain install`*"] * 2)
    assert not list(tmp_path.glob("empty/**/clang*"))


def test_a_mistake_in_the_known_issues_is_a_usage_error(project):
    project.makefile(".toml", known="[[issue]]\nid = 1\n")
    result = run(project, "--lowerdiff", "--lowerdiff-known=known.toml")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["ERROR: lowerdiff: known.toml:2: *"])


def test_the_api_works_without_the_plugin(tmp_path, clang):
    checker = Checker(Settings(clang=str(faulty_clang(tmp_path, clang, FADD_TO_FSUB))))
    checker.assert_paths_agree("\ufeff" + COPIES.replace("\n", "\r\n"))
    with pytest.raises(PathsDisagree) as failure:
        checker.assert_paths_agree(ADDS)
    [found] = failure.value.findings
    assert checker.check(found).findings == [found]
    Checker(Settings(clang=clang.path)).assert_paths_agree(found)


def test_the_example_project_passes(project):
    shutil.copytree(
        Path(__file__).parents[3] / "examples" / "pytest-project", project.path, dirs_exist_ok=True
    )
    run(project, "-n", "2").assert_outcomes(passed=5)
