import os
import random
import shutil
import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from lowerdiff.corpus.errors import LowerdiffError
from lowerdiff.corpus.settings import Settings
from lowerdiff.fuzz.calibration import cache as calibration_cache
from lowerdiff.fuzz.calibration import search as calibration
from lowerdiff.fuzz.calibration.cache import calibration_of
from lowerdiff.fuzz.calibration.classic import examine_classic
from lowerdiff.fuzz.families import load_family
from lowerdiff.lowering.catalog import BUILTINS
from lowerdiff.lowering.clang import Clang
from lowerdiff.programs.avoided import LACKING, Avoided
from lowerdiff.programs.choices import SeededChoices
from lowerdiff.programs.cxx.cases import CaseMaker, limits_avoiding, limits_for, to_case
from lowerdiff.programs.cxx.grammar.programs import draft_call, draft_kernel
from lowerdiff.programs.cxx.probes import calls_builtin, traits
from support.generation import TARGET, kernel

# What it refuses is in another file, so that the script itself never changes.
PICKY = """#!/bin/sh
echo >> "$0.calls"
case " $* " in
  *" -fclangir "*" repro.hip "* | *" repro.hip "*" -fclangir "*)
    awk -v refused="$(cat "$0.refused")" '
      /^#line/ {{ file = $3; gsub(/"/, "", file) }}
      $0 ~ refused {{
        print (file ? file : "repro.hip") ":1:1: error: ClangIR code gen Not Yet Implemented: it"
        failed = 1
      }}
      END {{ exit failed }}' repro.hip >&2 || exit 1 ;;
esac
exec "{clang}" "$@"
"""
NOTHING = "no program has this"


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.fixture
def refusing(clang, tmp_path):
    """Gives the settings of one wrapper, whose CIR path now says NYI to lines like this."""
    wrapper = script(tmp_path / "clang", PICKY.format(clang=clang.path))

    def refuse(pattern):
        Path(f"{wrapper}.refused").write_text(pattern)
        return Settings(clang=str(wrapper), device="emulator")

    return refuse


@pytest.fixture
def brief(real, monkeypatch, tmp_path):
    """Short calibrations, in a cache that starts with that of the real clang."""
    folder = shutil.copytree(calibration_cache._folder(), tmp_path / "calibrations")
    monkeypatch.setattr(calibration_cache, "_folder", lambda: folder)
    monkeypatch.setattr(calibration, "_TYPE_PALETTES", range(2))
    monkeypatch.setattr(calibration, "_PROGRAM_PALETTES", (range(2),))
    monkeypatch.setattr(calibration, "_RISKY_PALETTES", ())
    return folder


@pytest.fixture(scope="module")
def real():
    return calibration_of(Settings())


def cases_of(settings, count):
    avoided = calibration_of(settings)
    maker = CaseMaker(settings, [TARGET], avoided)
    return {each.trait for each in avoided}, [
        to_case(maker.generate(seed)) for seed in range(count)
    ]


def test_a_failing_construct_is_drawn_rarely_and_marked(refusing, brief, monkeypatch):
    drafts = ((at, calibration._draft(at, calibration._limits([]))) for at in range(1500))
    palette = next(at for at, body in drafts if "goto again" in calibration._source(body))
    monkeypatch.setattr(calibration, "_TYPE_PALETTES", ())
    monkeypatch.setattr(calibration, "_PROGRAM_PALETTES", ([palette],))
    avoided = calibration.calibrate(load_family(refusing("goto again")).examine)
    maker = CaseMaker(Settings(), [TARGET], avoided)
    cases = [to_case(maker.generate(seed)) for seed in range(1000)]
    looping = [case for case in cases if "goto again" in case.source]
    assert 0 < len(looping) < 26
    assert all(case.risky for case in looping)
    assert sum("goto done" in case.source for case in cases) > 10
    assert sum(case.risky for case in cases) <= 25


def test_a_wrapper_shares_the_calibration_of_its_clang_and_generating_asks_nothing(
    refusing, real, capsys
):
    settings = refusing(NOTHING)
    assert calibration_of(settings) == real
    assert "Calibrating" not in capsys.readouterr().err
    calls = Path(f"{settings.clang}.calls")
    family = load_family(settings)
    calls.unlink(missing_ok=True)
    assert family.generate(19, real) == CaseMaker(settings, [TARGET], real).generate(19)
    assert not calls.exists()


def test_a_failing_family_of_builtins_is_avoided_only_while_it_fails(refusing, real, brief):
    avoided, cases = cases_of(refusing("image_sample"), 40)
    named = {each for each in BUILTINS if each.name in avoided}
    assert named == {each for each in BUILTINS if "image_sample" in each.name}
    assert all("__builtin_amdgcn_image_" in case.source for case in cases)
    assert {case.risky for case in cases if "image_sample" in case.source} == {True}
    assert calibration_of(refusing(NOTHING)) == real


@pytest.mark.parametrize("pattern", ["void", "__builtin_amdgcn_image_"])
def test_a_compiler_that_refuses_every_builtin_shows_it_at_once(refusing, brief, pattern):
    settings = refusing(pattern)
    avoided, cases = cases_of(settings, 8)
    assert not avoided
    verdicts = load_family(settings).examine(cases)
    assert [each.symptoms[0].kind for each in verdicts].count("nyi") >= 6


def test_a_ban_that_no_longer_holds_is_lifted(real, refusing, monkeypatch):
    stale = Avoided("+ of float", "nyi in cir: it", 0, calibration._source(()))
    cached = calibration_cache._Cached((stale, *real), [])
    monkeypatch.setattr(calibration_cache, "_cached", lambda *_: cached)
    assert calibration_of(refusing(NOTHING)) == real


def test_nothing_is_cached_where_tools_stop_starting(brief):
    def examine(_):
        raise LowerdiffError("cannot run clang")

    before = set(brief.glob("*.json"))
    with pytest.raises(LowerdiffError):
        calibration_cache._cached("another compiler", examine)
    assert set(brief.glob("*.json")) == before


def test_a_library_that_is_rebuilt_behind_a_wrapper_changes_the_identity(clang, tmp_path):
    linked = subprocess.run(["ldd", clang.path], capture_output=True, text=True, check=True).stdout
    library = Path(shutil.copy(next(x for x in linked.split() if "/libm.so" in x), tmp_path))
    text = f'#!/bin/sh\nLD_PRELOAD="{library}" exec "{clang.path}" "$@"\n'
    wrapped = Clang(str(script(tmp_path / "clang", text)), clang.version)
    before, status = wrapped.identity, library.stat()
    assert wrapped.identity == before
    assert str(Path(clang.path).resolve()) in before
    library.write_bytes(library.read_bytes())
    os.utime(library, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert wrapped.identity != before


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9, 1])
def test_every_program_calls_a_builtin_whatever_is_avoided(share):
    known = {trait for seed in range(60) for trait in traits(kernel(seed).body)}
    names = [*sorted(known), *(builtin.name for builtin in BUILTINS)]
    for seed in range(15):
        banned = random.Random(seed).sample(names, int(share * len(names)))
        avoided = [Avoided(name, "", 0, "") for name in banned]
        limits, choices = limits_avoiding(limits_for(TARGET, (), ()), avoided), SeededChoices(seed)
        assert calls_builtin(draft_kernel(choices, choices, limits).body)
        assert calls_builtin(draft_call(choices, replace(limits, runs=False)).body)


def test_a_feature_that_is_asked_for_appears_whatever_the_compiler_makes_of_it():
    family = load_family(Settings(device="emulator", with_features=("vec3",)))
    avoided = family.calibrate()
    sources = [family.case(family.generate(seed, avoided)).source for seed in range(40)]
    assert sum("ext_vector_type(3)" in source for source in sources) > 20


def test_without_the_cir_path_only_classic_is_asked(clang, tmp_path, monkeypatch):
    for palettes in ("_TYPE_PALETTES", "_PROGRAM_PALETTES", "_RISKY_PALETTES"):
        monkeypatch.setattr(calibration, palettes, ())
    absent, crashing = BUILTINS[0].name, BUILTINS[-1].name
    text = f"""#!/bin/sh
case "$*" in *-fclangir*) exit 1 ;; esac
grep -qs {crashing} repro.hip && kill -ABRT $$
exec "{clang.path}" "$@" -D{absent}=unheard_of
"""
    settings = Settings(clang=str(script(tmp_path / "clang", text)), paths=("gisel", "opt"))
    family = load_family(settings)
    assert [each.trait for each in family.lacking()] == [absent]
    avoided = calibration.calibrate(partial(examine_classic, family.testbed.clangs["classic"]))
    assert {x.trait: x.lacking for x in avoided if x.trait in (absent, crashing)} == {
        absent: True,
        crashing: False,
    }
    maker = CaseMaker(settings, [TARGET], avoided)
    sought = "".join(to_case(maker.generate(seed)).source for seed in range(19, 400, 40))
    assert (absent in sought, crashing in sought) == (False, True)


def test_what_a_compiler_lacks_is_in_no_program():
    names = [*(builtin.name for builtin in BUILTINS), "__builtin_shufflevector"]
    lacking = tuple(Avoided(name, LACKING, 0, "") for name in names)
    maker = CaseMaker(Settings(with_features=("builtins",)), [TARGET], lacking)
    text = "".join(to_case(maker.generate(seed)).source for seed in range(40))
    assert "__builtin_elementwise" in text
    assert not any(word in text for word in (*names, "__amdgpu_texture_t"))
    with pytest.raises(LowerdiffError, match="no single calls"):
        CaseMaker(Settings(shape="call"), [TARGET], lacking)
