"""Each way in which a job could pass without having compared. The compiler is the real one."""

import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from lowerdiff.corpus.case import Case
from lowerdiff.corpus.launch import Block, Launch, Patch
from lowerdiff.fuzz import Checker, Settings
from lowerdiff.fuzz.checker import NotCompared
from support import faults
from support.commands import (
    ADDS_TEXELS,
    LOWERDIFF,
    failing,
    lowerdiff,
    lowerdiff_json,
    script,
    wait_for,
)

CALLS = ("--shape", "call", "--seed", 3, "--cases", 32, "--jobs", 1)
HELPER = "__device__ int twice(int x) { return x + x; }\n"
NYI = 'echo "error: ClangIR code gen Not Yet Implemented: all" >&2; exit 1'


@pytest.fixture
def sound(tmp_path, clang):
    return faults.faulty_clang(tmp_path, clang, faults.CLASSIC_ON_BOTH_SIDES)


@pytest.fixture
def cir_that(tmp_path, sound):
    """A compiler whose CIR front end first does `action`, but for a run's calibration.

    That is all that the job's own process compiles: its cases go to workers.
    """

    def make(action, name="clang"):
        body = f"""case " $* " in *" -fclangir "*" repro.hip "*)
          grep -qzx run /proc/$PPID/cmdline || {{ {action}
          }} ;; esac
        exec "{sound}" "$@" """
        return script(tmp_path / name, body)

    return make


def job(tmp_path, command, *options):
    """The status, once the report's outcomes and JUnit's result are seen to fit it."""
    status, report = lowerdiff_json(command, *options, cwd=tmp_path)
    if command == "run":
        assert sum(report["outcomes"].values()) == report["cases"]
    out = options[options.index("--out") + 1] if "--out" in options else "lowerdiff-out"
    suite = ElementTree.parse(tmp_path / out / "report.xml").find("testsuite")
    assert (suite.get("failures") == suite.get("errors") == "0") == (report["exit_status"] == 0)
    return status, report


def test_exceptions_of_ours_are_errors_and_stop_the_run(tmp_path, sound):
    lowerdiff("generate", "--clang", sound, cwd=tmp_path)
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text(
        "import sys\n"
        "if 'lowerdiff.devices.worker' in sys.orig_argv:\n"
        "    from lowerdiff.lowering.ir import calls\n"
        "    calls._CALL = None\n"
    )
    options = ["--clang", sound, "--shape", "call", "--time", "1h", "--jobs", 1, "--exit-zero"]
    status, report = lowerdiff_json("run", *options, cwd=tmp_path, PYTHONPATH=f"{tmp_path}/site")
    [error] = report["errors"]
    assert (status, report["outcomes"]["error"]) == (2, error["count"])
    assert "errors piled up: lowerdiff raised AttributeError in lowering/ir" in report["verdict"]
    assert "Traceback" in (tmp_path / error["path"] / "finding.json").read_text()


def test_a_compiler_that_stops_starting_is_an_error(tmp_path, cir_that):
    status, report = job(tmp_path, "run", "--clang", cir_that("exit 127"), *CALLS)
    assert (status, failing(report), report["outcomes"]["error"]) == (2, [], 32)
    assert "cannot run" in report["verdict"]


def test_an_nyi_for_everything_fails_and_is_a_regression_against_the_base(
    tmp_path, cir_that, sound
):
    unfinished = cir_that(NYI)
    status, report = job(tmp_path, "run", "--clang", unfinished, *CALLS)
    assert (status, report["outcomes"]["nyi"]) == (2, 32)
    assert job(tmp_path, "run", "--clang", unfinished, "--base-clang", sound, *CALLS)[0] == 1
    assert job(tmp_path, "run", "--clang", unfinished, "--base-clang", unfinished, *CALLS)[0] == 2


def test_a_crash_of_several_kernels_is_stored_with_the_fewest(tmp_path, cir_that, sound):
    compiler = cir_that("[ $(grep -c 'void kernel' repro.hip) -ge 3 ] && kill -SEGV $$")
    status, report = job(tmp_path, "run", "--clang", compiler, *CALLS)
    [crash] = failing(report)
    assert (status, "several kernels" in crash["title"]) == (1, True)
    assert (tmp_path / crash["path"] / "repro.hip").read_text().count("void kernel") == 3
    assert lowerdiff("replay", crash["path"], "--clang", compiler).returncode == 1
    assert lowerdiff("replay", crash["path"], "--clang", sound).returncode == 0


def test_a_crash_that_comes_once_is_stored_as_flaky(tmp_path, cir_that):
    once = f"grep -q member_31_ repro.hip && mkdir {tmp_path}/once 2>&- && kill -SEGV $$"
    compiler = cir_that(once)
    status, report = job(tmp_path, "run", "--clang", compiler, *CALLS)
    [crash] = failing(report)
    assert (status, "flaky" in crash["title"]) == (1, True)
    assert lowerdiff("replay", crash["path"], "--clang", compiler).returncode == 125


@pytest.mark.parametrize("ir_oracle", [True, False])
def test_a_missing_body_is_a_finding(tmp_path, clang, ir_oracle):
    fault = faults.Fault("bodiless", "/^define.*twice/,/^}/d", classic=True)
    compiler = str(faults.faulty_clang(tmp_path, clang, fault))
    checked = Checker(Settings(clang=compiler, ir_oracle=ir_oracle)).check(ADDS_TEXELS + HELPER)
    [finding] = checked.findings
    assert (finding.symptom.kind, finding.symptom.function) == ("ir-mismatch", "_Z5twicei")
    assert checked.tally.outcomes == {"agreed": 1, "differs": 1}


def test_an_image_call_that_cannot_be_read_is_an_error(tmp_path, clang):
    broken_line = r"/call .*image.load/s/, i32 0, i32 0\)/,\n i32 0, i32 0)/"
    compiler = faults.faulty_clang(tmp_path, clang, faults.Fault("odd", broken_line, True))
    checked = Checker(Settings(clang=str(compiler))).check(ADDS_TEXELS)
    assert checked.tally.outcomes == {"error": 1}


@pytest.mark.parametrize(
    "body", ["out[0] = 1 << (out[1] + 40);", "out[1 << 28] = 1;"], ids=["traps", "faults"]
)
def test_a_generated_program_that_is_unsound_is_an_error(sound, body):
    source = f'extern "C" __attribute__((global)) void kernel(int *out) {{ {body} }}\n'
    launch = Launch("kernel", 1, (Block(bytes(8), (Patch(0, "buffer", 0),)),), (Block(bytes(8)),))
    case = Case(family="hip", source=source, target="gfx1100", launches=(launch,), generated=True)
    checker = Checker(Settings(clang=str(sound), run_all=True))
    assert checker.check(case).tally.outcomes == {"error": 1}
    with pytest.raises(NotCompared, match="unsound"):
        checker.assert_paths_agree(case)


def test_one_file_that_does_not_compile_fails_a_check_until_it_is_accepted(tmp_path, sound):
    (tmp_path / "good.hip").write_text(ADDS_TEXELS)
    (tmp_path / "bad.hip").write_text("this is no C++")
    options = ["good.hip", "bad.hip", "--clang", sound]
    status, report = job(tmp_path, "check", *options)
    assert (status, report["outcomes"]["agreed"], report["outcomes"]["error"]) == (2, 1, 1)
    lowerdiff("accept", "lowerdiff-out", "--known", "known.toml", cwd=tmp_path)
    assert (tmp_path / "known.toml").read_text() == ""
    lowerdiff("accept", report["errors"][0]["path"], "--known", "known.toml", cwd=tmp_path)
    assert job(tmp_path, "check", *options, "--known", "known.toml")[0] == 0


def test_a_file_of_a_folder_that_cannot_be_read_costs_only_itself(tmp_path, sound):
    (tmp_path / "good.hip").write_text(ADDS_TEXELS)
    (tmp_path / "dangling.hip").symlink_to("nowhere")
    status, report = job(tmp_path, "check", ".", "--clang", sound)
    assert (status, report["outcomes"]["agreed"], report["outcomes"]["error"]) == (2, 1, 1)


def test_unproven_and_not_run_is_undecided(tmp_path, clang):
    fault = faults.Fault("doubling", r"s/add nsw (i32 %[0-9]+), %[0-9]+/udiv \1, 3/", classic=True)
    (tmp_path / "both.hip").write_text(ADDS_TEXELS + HELPER)
    options = ["both.hip", "--clang", faults.faulty_clang(tmp_path, clang, fault)]
    status, report = job(tmp_path, "check", *options)
    assert (status, report["outcomes"]["agreed"], report["outcomes"]["undecided"]) == (2, 1, 1)
    assert job(tmp_path, "check", *options, "--allow-undecided")[0] == 0
    assert lowerdiff("report", "lowerdiff-out", cwd=tmp_path).returncode == 0


def test_a_merge_needs_each_shard_whole(tmp_path, sound):
    for number in (1, 2):
        shard = ["--shard", f"{number}/2", "--out", f"part{number}"]
        assert job(tmp_path, "run", "--clang", sound, *CALLS, *shard)[0] == 0
    status, report = job(tmp_path, "merge", "part1", "--out", "half")
    assert (status, report["verdict"]) == (2, "Shard 2/2 is missing")
    assert job(tmp_path, "merge", "part1", "part2", "--out", "whole")[0] == 0

    shutil.rmtree(tmp_path / "part2")
    command = ["run", "--clang", sound, *CALLS[:4], "--time", "1h", "--shard", "2/2", "-j", 1]
    kill_once_begun(tmp_path, *command, "--out", "part2")
    status, report = job(tmp_path, "merge", "part1", "part2", "--out", "killed")
    assert (status, "2/2 was killed" in report["verdict"]) == (2, True)


def kill_once_begun(tmp_path, *arguments):
    with subprocess.Popen([LOWERDIFF, *map(str, arguments)], cwd=tmp_path) as process:
        wait_for(lambda: list((tmp_path / arguments[-1]).glob("runs/*.json")))
        process.kill()


def test_a_report_after_a_killed_check_does_not_pass(tmp_path, cir_that):
    (tmp_path / "good.hip").write_text(ADDS_TEXELS)
    kill_once_begun(tmp_path, "check", "good.hip", "--clang", cir_that("sleep 60"), "--out", "out")
    status, report = lowerdiff_json("report", "out", cwd=tmp_path)
    assert (status, "was killed" in report["verdict"]) == (2, True)


def test_a_report_on_a_folder_that_has_lost_a_finding_does_not_pass(tmp_path, clang):
    wrong = faults.faulty_clang(tmp_path, clang, faults.FADD_TO_FSUB.on_classic())
    (tmp_path / "blend.hip").write_text(ADDS_TEXELS)
    [finding] = failing(job(tmp_path, "check", "blend.hip", "--clang", wrong)[1])
    shutil.rmtree(finding["path"])
    status, report = lowerdiff_json("report", "lowerdiff-out", cwd=tmp_path)
    assert (status, f"{finding['id']} has gone" in report["verdict"]) == (2, True)


def test_an_unreduced_finding_is_excused_by_neither_its_id_nor_the_base(tmp_path, clang):
    wrong = faults.faulty_clang(tmp_path, clang, faults.CHANGE_DMASK.on_classic())
    options = ["--clang", wrong, *CALLS, "--no-reduce"]
    status, report = job(tmp_path, "run", *options, "--base-clang", wrong)
    [finding] = failing(report)
    done = lowerdiff("accept", "lowerdiff-out", "--known", "known.toml", cwd=tmp_path)
    assert (status, "several causes" in done.stderr) == (1, True)
    (tmp_path / "known.toml").write_text(f'[[issue]]\nid = "{finding["id"]}"\n')
    assert job(tmp_path, "run", *options, "--known", "known.toml")[0] == 1


def test_replay_cannot_tell_another_crash_or_an_unfit_compiler(tmp_path, cir_that):
    def aborts(name):
        return cir_that(f"echo 'LLVM ERROR: the {name} fault' >&2; kill -ABRT $$", name)

    first, second = aborts("first"), aborts("second")
    (tmp_path / "blend.hip").write_text(ADDS_TEXELS)
    [crash] = failing(job(tmp_path, "check", "blend.hip", "--clang", first)[1])
    assert lowerdiff("replay", crash["path"], "--clang", first).returncode == 1
    assert lowerdiff("replay", crash["path"], "--clang", second).returncode == 125
    lowerdiff("accept", "lowerdiff-out", "--known", "known.toml", cwd=tmp_path)
    options = ["--known", "known.toml", "--clang", script(tmp_path / "unfit", "exit 1")]
    assert lowerdiff("replay", crash["path"], *options, cwd=tmp_path).returncode == 125


def test_replay_tells_two_wrong_results_of_one_file_apart(tmp_path, clang):
    one, other = (
        faults.faulty_clang(tmp_path, clang, fault.on_classic())
        for fault in (faults.FADD_TO_FSUB, faults.CHANGE_DMASK)
    )
    (tmp_path / "blend.hip").write_text(ADDS_TEXELS)
    [finding] = failing(job(tmp_path, "check", "blend.hip", "--clang", one)[1])
    assert lowerdiff("replay", finding["path"], "--clang", other).returncode == 125
