"""Look for MLIR, the validator and a Vulkan driver."""

from ....corpus.settings import Settings
from ....lowering.spirv import toolchain as spirv
from ..diagnosis import Check, Diagnosis, check_extra

install = spirv.install


def examine(settings: Settings, diagnosis: Diagnosis) -> None:
    needed, checks = settings.family == "spirv", diagnosis.checks
    for name, path in spirv.survey(settings.mlir).items():
        remedy = "run `lowerdiff toolchain install --family spirv`"
        if settings.mlir and name in spirv.NINJA_TARGETS:
            remedy = f"build it with `ninja {spirv.NINJA_TARGETS[name]}`"
        checks.append(Check(name, path is not None, str(path or remedy), needed))
    checks.append(check_extra("spirv", "vulkan", needed=needed))
