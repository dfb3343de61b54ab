"""The HIP family, as the jobs see it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace

from msgspec import structs

from ....corpus.case import Case
from ....corpus.errors import LowerdiffError
from ....corpus.finding import Finding
from ....corpus.settings import DEFAULT_TARGET, Settings
from ....corpus.verdict import Symptom, Verdict
from ....devices.hip import open_gpu
from ....devices.host import HostReference
from ....lowering.clang import find_clangs
from ....lowering.hip import PATHS
from ....lowering.targets import check_target, target_of
from ....oracles.hip.examination import Examination, Testbed
from ....oracles.hip.plain_ir import examine_plain_ir, stage_of_plain_ir
from ....oracles.hip.run import Runner
from ....oracles.hip.stages import locate
from ....programs.avoided import Calibration
from ....programs.shrinker import Shrinker
from .. import Blame, SweepPart
from .user_files import read_cases

# `check` and `replay` need no generator, and start sooner without it.
lazy from ....programs.cxx.cases import CaseMaker, to_case
lazy from ....programs.cxx.tree.nodes import Tree
lazy from ...calibration.cache import calibration_of
lazy from ...calibration.classic import examine_classic
lazy from ...calibration.search import lacking_builtins
lazy from .blame import cause
lazy from .removal import without
lazy from .shrinker import SHRINKER
lazy from .sweep import parts


class HipFamily:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        for target in settings.targets:
            check_target(target)
        gpu = None
        try:
            if settings.device != "emulator":
                gpu = open_gpu(lambda: self.testbed.clangs["classic"], settings.gpus)
        except LowerdiffError:
            if settings.device == "hip":
                raise
        if gpu and settings.device == "auto" and gpu.target not in settings.targets:
            # Image calls are what most users are after, and the emulator can run them.
            gpu = None if target_of(gpu.target).images == "none" else gpu
        self._default_target = gpu.target if gpu else DEFAULT_TARGET
        targets = settings.targets or (self._default_target,)
        self._maker = cache(lambda avoided: CaseMaker(settings, targets, avoided))
        self.paths = settings.chosen_paths(list(PATHS), list(PATHS)[:1])
        classic, cir = find_clangs(settings, needs_cir="cir" in self.paths)
        self.testbed = Testbed(
            settings,
            {"classic": classic, "cir": cir},
            Runner(gpu, gpu.target if gpu else ""),
            HostReference(classic),
        )

    @property
    def compiler(self) -> str:
        classic, cir = (clang.version for clang in self.testbed.clangs.values())
        return cir if cir == classic else f"{cir}, against {classic}"

    @property
    def device(self) -> str:
        return self.testbed.runner.name

    @property
    def block_size(self) -> int:
        return self._maker(()).block_size

    @property
    def shrinker(self) -> Shrinker[Tree]:
        return SHRINKER

    @property
    def blame(self) -> Blame[Tree]:
        return SimpleNamespace(cause=cause, without=without)  # pyright: ignore[reportReturnType]

    def lacking(self) -> Calibration:
        if "cir" in self.paths:
            return lacking_builtins(self._examine_front_ends)
        return lacking_builtins(partial(examine_classic, self.testbed.clangs["classic"]))

    def sweep_parts(self, lacking: Calibration) -> Sequence[SweepPart]:
        return parts(self._settings.targets, {each.trait for each in lacking})

    def calibrate(self) -> Calibration:
        self._maker(())  # so that a bad option is refused at once
        return calibration_of(self._settings)

    def generate(self, seed: int, avoided: Calibration = ()) -> Tree:
        return self._maker(avoided).generate(seed)

    def case(self, program: Tree) -> Case:
        pointers = any(clang.texture_pointers for clang in self.testbed.clangs.values())
        return to_case(program, texture_pointers=pointers)

    def read(self, source: str, path: Path | None, flags: Sequence[str]) -> list[Case]:
        clang = self.testbed.clangs["classic"]
        return read_cases(clang, source, path, flags, self._settings.targets, self._default_target)

    def examine(
        self, cases: Sequence[Case], focus: Symptom | None = None, *, path: str = ""
    ) -> list[Verdict]:
        batches = defaultdict(list)
        for at, case in enumerate(cases):
            options = case.suffix, case.target, case.flags, case.depth
            batches[options if case.generated or case.swept == "ir" else at].append(at)
        verdicts: dict[int, Verdict] = {}
        for batch in batches.values():
            answers = self._examine_batch([cases[at] for at in batch], focus, path)
            verdicts.update(zip(batch, answers, strict=True))
        return [verdicts[at] for at in range(len(cases))]

    def _examine_batch(
        self, cases: Sequence[Case], focus: Symptom | None, path: str
    ) -> list[Verdict]:
        if cases[0].swept == "ir":
            paths = [focus.path] if focus else self.paths
            return examine_plain_ir(self.testbed.clangs, paths, cases)
        if cases[0].swept and cases[0].depth == "ir" and "cir" in self.paths and not focus:
            return self._examine_front_ends(cases)
        return Examination(self.testbed, cases, focus, path).verdicts()

    def _examine_front_ends(self, cases: Sequence[Case]) -> list[Verdict]:
        """The other paths would take each case on to their back ends."""
        testbed = replace(self.testbed, settings=structs.replace(self._settings, paths=("cir",)))
        return Examination(testbed, cases, None).verdicts()

    def locate(self, finding: Finding) -> Finding:
        if finding.case.swept == "ir":
            stage = stage_of_plain_ir(self.testbed.clangs, finding.case, finding.symptom)
            return structs.replace(finding, symptom=structs.replace(finding.symptom, stage=stage))
        return locate(self.testbed, finding)

    @staticmethod
    def settings_for_case(settings: Settings, case: Case) -> Settings:
        shape = "call" if case.depth == "ir" else "kernel"
        return structs.replace(settings, shape=shape, targets=settings.targets or (case.target,))

    @staticmethod
    def settings_for_base(settings: Settings, base_clang: str) -> Settings:
        # The base stands in for whichever build supplies the CIR path.
        replaced = {"cir_clang" if settings.cir_clang else "clang": base_clang}
        return structs.replace(settings, **replaced)


FAMILY = HipFamily
