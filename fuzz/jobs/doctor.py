"""Find out what this machine can do, and install what it lacks. Looking downloads nothing."""

from typing import get_args

from ...corpus.case import FamilyName
from ...corpus.settings import Settings
from ..families import family_module
from ..families.diagnosis import Diagnosis, check_extra


def diagnose(settings: Settings) -> Diagnosis:
    diagnosis = Diagnosis(True, None, [])
    for family in get_args(FamilyName):
        family_module(family, "doctor").examine(settings, diagnosis)
    diagnosis.checks.append(check_extra("cluster", "distributed", needed=False))
    diagnosis.ok = all(check.ok for check in diagnosis.checks if check.needed)
    return diagnosis


def install(family: FamilyName, mirror: str | None, mlir: str | None) -> None:
    family_module(family, "doctor").install(mirror, mlir)
