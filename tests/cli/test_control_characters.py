import re

import pytest
from msgspec.structs import replace

from lowerdiff.cli.display import console
from lowerdiff.corpus.errors import LowerdiffError
from lowerdiff.corpus.settings import Settings
from lowerdiff.corpus.store import Store
from lowerdiff.fuzz.jobs.reduce import reduce_stored
from lowerdiff.reports.export import export
from support import findings
from support.commands import lowerdiff, refusal, script

NOISE = "\x1b]0;title\x07\x9b2J\u202e"
CONTROL = re.compile("[\x07\x1b\x9b\u202e]")


def stored(folder, finding):
    store = Store.create(folder)
    store.add(finding)
    return store.folder(finding.id)


@pytest.mark.parametrize("character", "\r\n\0\x1b\x85\u2028")
@pytest.mark.parametrize("field", ["flag", "inexact flag", "target", "kernel"])
def test_a_stored_control_character_is_refused(tmp_path, field, character):
    finding = findings.miscompile()
    change = {
        "flag": {"flags": (f"-DA=1{character}2",)},
        "inexact flag": {"flags": (f"-ffp-model={character}",)},
        "target": {"target": f"gfx1100{character}"},
        "kernel": {"launches": (replace(finding.symptom.launch, kernel=f"k{character}"),)},
    }[field]
    finding = replace(finding, case=replace(finding.case, **change))
    with pytest.raises(LowerdiffError, match=r"stored|not an AMDGPU target"):
        export(finding, tmp_path / "export")
    with pytest.raises(LowerdiffError, match=r"stored|not an AMDGPU target"):
        reduce_stored(Settings(), stored(tmp_path, finding), tmp_path)


def test_replay_names_the_flag(tmp_path):
    finding = findings.finding()
    finding = replace(finding, case=replace(finding.case, flags=("-DA=\r",)))
    assert r"'-DA=\r'" in refusal(lowerdiff("replay", stored(tmp_path, finding)))


def test_no_command_prints_a_control_character(tmp_path, clang):
    (source := tmp_path / f"name{NOISE}.hip").write_text(f'#error "said{NOISE}"\n')
    noisy = f'[ "$1" = --version ] && echo "clang version 24{NOISE}" || exec "{clang.path}" "$@"'
    finding = stored(tmp_path / "corpus", findings.finding(title=f"stored{NOISE}"))
    for word, *arguments in (
        ("name", "check", source, "--jobs", 1),
        ("stored", "replay", finding),
        ("made", "reduce", finding, "--out", f"made{NOISE}"),
        ("version 24", "doctor", "--clang", script(tmp_path / "clang", noisy)),
        ("missing", "replay", f"missing{NOISE}"),
    ):
        done = lowerdiff(*arguments, cwd=tmp_path)
        assert f"{word}\ufffd" in done.stdout + done.stderr
        assert not CONTROL.search(done.stdout + done.stderr)


def test_the_console_keeps_its_own_colours(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    console(stderr=False).print("a\x1b[2Jb", style="bold")
    assert "\x1b[1ma\ufffd[2Jb\x1b[0m" in capsys.readouterr().out
