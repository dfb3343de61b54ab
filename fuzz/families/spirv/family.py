"""The SPIR-V family, as the jobs see it."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from ....corpus.case import Case
from ....corpus.errors import LowerdiffError
from ....corpus.files import storable
from ....corpus.finding import Finding
from ....corpus.settings import Settings
from ....corpus.verdict import Symptom, Verdict
from ....devices.vulkan import Vulkan
from ....lowering.spirv.paths import CHOICES
from ....lowering.spirv.toolchain import find_mlir, find_validator
from ....oracles.spirv.examination import Testbed, examine
from ....programs.avoided import Calibration
from ....programs.choices import SeededChoices
from ....programs.spirv.cases import read_cases, to_case
from ....programs.spirv.features import FEATURES
lazy from ....programs.spirv.grammar.program import draw_program
lazy from ....programs.spirv.shrink import SpirvShrinker
lazy from ....programs.spirv.tree import Program
lazy from .blame import SpirvBlame


class SpirvFamily:
    block_size = 128

    def __init__(self, settings: Settings) -> None:
        FEATURES.check([*settings.with_features, *settings.without_features])
        self._settings = settings
        self.paths = settings.chosen_paths(CHOICES, CHOICES)
        device = Vulkan(install=settings.install)
        self.testbed = Testbed(
            find_mlir(settings.mlir, install=settings.install),
            find_validator(install=settings.install),
            device,
            settings.buffer_size,
            self.paths,
        )

    @property
    def compiler(self) -> str:
        return self.testbed.mlir.version

    @property
    def device(self) -> str:
        return self.testbed.device.name

    @property
    def shrinker(self) -> SpirvShrinker:
        return SpirvShrinker()

    @property
    def blame(self) -> SpirvBlame:
        return SpirvBlame()

    def calibrate(self) -> Calibration:
        return ()

    def lacking(self) -> Calibration:
        return ()

    def sweep_parts(self, lacking: Calibration) -> tuple[()]:
        return ()

    def generate(self, seed: int, avoided: Calibration = ()) -> Program:
        return replace(draw_program(SeededChoices(seed), self._settings), seed=seed)

    def case(self, program: Program) -> Case:
        return to_case(program)

    def read(self, source: str, path: Path | None, flags: Sequence[str]) -> list[Case]:
        return read_cases(source, storable(path or ""))

    def examine(
        self, cases: Sequence[Case], focus: Symptom | None = None, *, path: str = ""
    ) -> list[Verdict]:
        return examine(self.testbed, cases, focus)

    def locate(self, finding: Finding) -> Finding:
        """A path's steps are so few that its symptom has the stage already."""
        return finding

    @staticmethod
    def settings_for_case(settings: Settings, case: Case) -> Settings:
        return settings

    @staticmethod
    def settings_for_base(settings: Settings, base_clang: str) -> Settings:
        raise LowerdiffError("--base-clang is for the hip family")


FAMILY = SpirvFamily
