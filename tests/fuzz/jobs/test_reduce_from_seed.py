"""A finding does not say which paths its run had, and those decide what its seed gives."""

import pytest

from lowerdiff.corpus.finding import Cause, Finding
from lowerdiff.corpus.settings import Settings
from lowerdiff.corpus.verdict import Symptom
from lowerdiff.fuzz.families import load_family
from lowerdiff.fuzz.families.hip.family import HipFamily
from lowerdiff.fuzz.jobs import reduce
from lowerdiff.lowering.catalog import BUILTINS
from lowerdiff.programs.avoided import Avoided

NYI_IN_CIR = tuple(Avoided(each.name, "nyi in cir: it", 0, "") for each in BUILTINS[::2])


@pytest.mark.parametrize("path", ["gisel", "all"])
def test_the_program_of_a_gisel_finding_is_made_again(monkeypatch, path):
    monkeypatch.setattr(HipFamily, "calibrate", lambda x: NYI_IN_CIR if "cir" in x.paths else ())
    family = load_family(Settings(paths=(path,), device="emulator"))
    program = family.generate(3, family.calibrate())
    assert family.generate(3, ()) != family.generate(3, NYI_IN_CIR)
    symptom = Symptom(kind="crash", side="gisel", path="gisel", oracle="compile", signature="it")
    finding = Finding(
        id="it", cause=Cause("", ""), symptom=symptom, case=family.case(program), compiler=""
    )
    monkeypatch.setattr(reduce, "reduce_finding", lambda _, made, __: made == program and finding)
    assert reduce._reduce_from_seed(Settings(device="emulator"), finding) is finding
