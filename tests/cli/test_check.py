import re

import pytest

from lowerdiff.corpus.settings import Settings
from lowerdiff.fuzz.jobs.check import check_file
from support import faults
from support.commands import ADDS_TEXELS, CASES, failing, lowerdiff, lowerdiff_json, refusal, script

LIT_TEST = """\
// RUN: touch {marker}
// RUN: %clang_cc1 -triple amdgcn-amd-amdhsa -target-cpu gfx1200 -fcuda-is-device -DPOLICY=99 \\
// RUN:   -I%S/Inputs -emit-llvm %s -o - | FileCheck %s
#include "types.h"
__global__ void load(float4 *out, __amdgpu_texture_t texture) {{
  *out = __builtin_amdgcn_image_load_1d_v4f32_i32(15, 0, texture, 120, POLICY);
}}
"""


def header(path):
    return dict(re.findall(r"^// (\w+): (.*)$", path.read_text(), re.MULTILINE))


def above_hint(path):
    checked = check_file(Settings(device="emulator"), path, header(path)["flags"].split())
    kinds = {(each.symptom.kind, each.symptom.side) for each in checked.findings}
    return {each for each in kinds if each[0] != "hint"}, kinds, checked.tally


@pytest.mark.parametrize("path", sorted(CASES.glob("agreeing/*.hip")), ids=lambda path: path.stem)
def test_agreeing_cases_raise_no_alarm(path):
    serious, _, tally = above_hint(path)
    assert not serious
    assert set(tally.outcomes) == {"agreed"}
    if re.search("__global__|\\(\\(global\\)\\)", path.read_text()):
        assert tally.stages.get("executed") or tally.stages.get("identical")


@pytest.mark.parametrize("path", sorted(CASES.glob("divergent/*.hip")), ids=lambda path: path.stem)
def test_the_regression_cases_get_their_labels(path, clang):
    label = (header(path)["kind"], header(path)["side"])
    serious, every, tally = above_hint(path)
    assert tally.stages["cases"] == 1
    if clang.version == (path.parent / "seen-on.txt").read_text().strip():
        assert label in every
        assert serious <= {label}


@pytest.mark.parametrize("path", sorted(CASES.glob("gisel/*.hip")), ids=lambda path: path.stem)
def test_the_cases_for_globalisel_get_their_labels(path, clang):
    label = header(path)
    settings = Settings(device="emulator", paths=("gisel",))
    checked = check_file(settings, path, label["flags"].split())
    assert set(checked.tally.outcomes) <= {"agreed", "differs"}
    if clang.version == (path.parent / "seen-on.txt").read_text().strip():
        [symptom] = [each.symptom for each in checked.findings]
        assert symptom.kind in label["kind"].split()
        assert (symptom.side, symptom.stage) == (label["side"], label["stage"])


@pytest.fixture
def wrong(tmp_path, clang):
    return faults.faulty_clang(tmp_path, clang, faults.FADD_TO_FSUB.on_classic())


def test_a_file_as_windows_saves_it_gives_the_same_finding(tmp_path, wrong):
    clean, saved = tmp_path / "blend.hip", tmp_path / "my files é" / "blend.hip"
    clean.write_text("// naïve\n" + ADDS_TEXELS)
    saved.parent.mkdir()
    saved.write_text(clean.read_text(), encoding="utf-8-sig", newline="\r\n")
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    results = [
        lowerdiff_json("check", path, "--clang", wrong, cwd=tmp_path, **environment)
        for path, environment in ((clean, {}), (saved, ascii_locale))
    ]
    assert [status for status, _ in results] == [1, 1]
    [first], [second] = (failing(report) for _, report in results)
    assert (first["kind"], first["side"], first["id"]) == ("miscompile", "cir", second["id"])
    assert (tmp_path / first["path"] / "repro.hip").read_text() == clean.read_text()


def test_a_folder_of_lit_tests_is_read_and_never_run(tmp_path, wrong):
    suite = tmp_path / "suite"
    (suite / "Inputs").mkdir(parents=True)
    (suite / "Inputs" / "types.h").write_text(ADDS_TEXELS.splitlines()[0])
    (suite / "Inputs" / "not-a-test.hip").write_text("#error")
    (suite / "load.hip").write_text(LIT_TEST.format(marker=tmp_path / "ran"))
    (suite / "broken.hip").write_text("this is no C++")
    done = lowerdiff("check", suite, "--clang", wrong, cwd=tmp_path)
    assert done.returncode == 2
    assert "broken.hip: error: neither path compiles it" in done.stdout
    assert "load.hip: the paths agree in the IR, but were not run" in done.stdout
    assert "not-a-test" not in done.stdout
    assert not (tmp_path / "ran").exists()


def test_nothing_compared_is_no_success(tmp_path):
    (tmp_path / "broken.hip").write_text("this is no C++")
    assert lowerdiff("check", "broken.hip", "--exit-zero", cwd=tmp_path).returncode == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (ADDS_TEXELS.encode("utf-16"), "not UTF-8 text"),
        (b" " * (5 << 20), "limit of 4 MiB"),
        (b"int x = " + b"(" * 100_000, "deeper than the limit"),
    ],
    ids=["missing", "utf-16", "large", "deep"],
)
def test_a_bad_source_is_refused_in_a_line(tmp_path, content, cause):
    if content:
        (tmp_path / "bad.hip").write_bytes(content)
    assert cause in refusal(lowerdiff("check", "bad.hip", cwd=tmp_path))


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        (None, "a broken link"),
        (r"printf '\377\376garbage'", "is not a clang"),
        ("exec sleep 600", "does not answer"),
        ('case "$*" in *-emit-cir*) exit 1 ;; esac; exec "{}" "$@"', "-DCLANG_ENABLE_CIR=ON"),
    ],
)
def test_an_unfit_clang_is_refused_and_not_replaced(tmp_path, clang, behaviour, cause):
    named = tmp_path / "clang"
    if behaviour:
        script(named, behaviour.replace("{}", clang.path))
    else:
        named.symlink_to("gone")
    (tmp_path / "blend.hip").write_text(ADDS_TEXELS)
    done = lowerdiff("check", "blend.hip", "--clang", named, cwd=tmp_path, LOWERDIFF_TIMEOUT="1")
    assert cause in refusal(done)


def test_an_output_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "blend.hip").write_text(ADDS_TEXELS)
    assert "blend.hip" in refusal(
        lowerdiff("check", "blend.hip", "--out", "blend.hip/out", cwd=tmp_path)
    )
