"""Which stage is at fault, and which pass of it?

The stage is settled by experiment first, since a bisection of the whole pipeline blames the pass
that merely exposes a fault of a later one.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from msgspec import structs

from ...corpus.finding import Finding
from ...corpus.launch import Outputs
from ...corpus.verdict import Stage
from ...lowering.code_object import CodeObject
from ...lowering.flags import exact
from ...lowering.hip import CLASSIC, PATHS, HipPath, pair
from ...lowering.process import Finished
from .. import ir
from ..diagnostics import classify
from ..outputs import differing_regions
from .examination import Testbed
from .run import Ran

_OPTIMISER_FILES = ("input.ll", "output.ll")
_BACK_END_FILES = ("input.ll", "output.o", "output.hsaco")
_BISECTED = re.compile(r"BISECT: running pass \(\d+\) (.*?) on ")
_RUNNING = re.compile(r"""Running pass ["'](.*?)["'] on (?:function|module|loop)|, after (.*)""")
_CIR_PASS = re.compile(r"IR Dump Before \S+: ([\w-]+)")


def locate(testbed: Testbed, finding: Finding) -> Finding:
    """The finding with its stage and pass, its own pair's commands, and a crash's named frames."""
    case, symptom = finding.case, finding.symptom
    flags = exact(case.flags) if symptom.outputs else case.flags
    paths = pair(symptom.path, testbed.clangs, case.target, flags)
    wrong = paths[symptom.side == symptom.path]
    text = finding.ir.get(wrong.side) if flags == case.flags else wrong.front_end(case.source)
    stage, name, detail = symptom.stage, "", symptom.detail
    if symptom.kind == "crash" and "Stack dump" in detail:
        again = (
            wrong.back_end(text, symbolise=True)
            if isinstance(text, str)
            else wrong.front_end(case.source, symbolise=True)
        )
        detail = classify(again).detail if isinstance(again, Finished) else detail
    if isinstance(text, str) and symptom.outputs:
        stage, name = _WrongResult(testbed, finding, paths, text).locate()
    elif isinstance(text, str) and symptom.oracle == "compile":
        stage = _failing_stage(wrong, text)
        name = "".join(next(reversed(_RUNNING.findall(f"{detail}\n{symptom.signature}")), ""))
    elif symptom.oracle == "abi" and not PATHS[symptom.path].front_end:
        stage = "codegen"
    extras = {}
    if stage == "front-end" and wrong.recipe.front_end and symptom.kind != "hang":
        name = "" if text else _failing_cir_pass(wrong, case.source)
        extras = _cir(wrong, case.source)
    return structs.replace(
        finding,
        symptom=structs.replace(symptom, stage=stage, pass_name=name, detail=detail),
        commands={path.side: path.commands(case.source) for path in paths},
        ir={path.side: finding.ir[path.side] for path in paths if path.side in finding.ir},
        extras=extras,
    )


def _generators(path: HipPath, *flags: str) -> list[HipPath]:
    """With each instruction selector."""
    return [replace(path, side=side, back_end_flags=flags) for side in (CLASSIC, "gisel")]


def _failing_stage(path: HipPath, text: str) -> Stage:
    """IR that no code generator takes even at -O0 is at fault itself, where classic's is taken."""
    plain = _generators(path, "-O0") if path.recipe.front_end else []
    if plain and all(isinstance(each.back_end(text), Finished) for each in plain):
        return "front-end"
    optimised = path.take(path.optimiser_alone(), _OPTIMISER_FILES, text)
    return "optimiser" if isinstance(optimised, Finished) else "codegen"


def _failing_cir_pass(path: HipPath, source: str) -> str:
    """The last that began. What only LLVM's verifier refuses, afterwards, may come from any."""
    tracing = ("-mmlir", "--mlir-print-ir-before-all", "-mmlir", "--mlir-disable-threading")
    failed = replace(path, flags=(*path.flags, *tracing)).front_end(source)
    if not isinstance(failed, Finished) or not re.search(
        r"(?<!fatal )error: |Stack dump", failed.stderr
    ):
        return ""
    return next(reversed(_CIR_PASS.findall(failed.stderr)), "cir-codegen")


def _cir(path: HipPath, source: str) -> dict[str, str]:
    step = path.steps(source)[0]
    emitting = step._replace(arguments=(*step.arguments, "-Xclang", "-emit-cir"))
    made = path.take([emitting], ("repro.hip", "repro.cir"), source)
    return {"repro.cir": made.decode(errors="replace")} if isinstance(made, bytes) else {}


class _WrongResult:
    def __init__(
        self, testbed: Testbed, finding: Finding, paths: Sequence[HipPath], text: str
    ) -> None:
        self._testbed, self._finding, self._text = testbed, finding, text
        symptom = finding.symptom
        self._wrong = paths[symptom.side == symptom.path]
        right = "reference" if symptom.side == "both" else paths[symptom.side != symptom.path].side
        self._bad, self._good = symptom.outputs[self._wrong.side], symptom.outputs[right]

    def locate(self) -> tuple[Stage, str]:
        wrong, symptom = self._wrong, self._finding.symptom
        # Where the two sides share their IR, and one is right, so is the IR.
        ir_in_doubt = symptom.side == "both" or bool(PATHS[symptom.path].front_end)
        selectors, plain = _generators(wrong), _generators(wrong, "-O0")
        if ir_in_doubt and not any(self._is_right(x.back_end(self._text)) for x in plain):
            return "front-end", ""
        optimised = self._optimised()
        if any(self._generates_right(each, optimised) for each in (*selectors, *plain)):
            return "codegen", self._first_bad_pass(
                lambda *flags, log: self._generates_right(wrong, optimised, *flags, log=log)
            )
        if symptom.side != "both" and ir_in_doubt and not self._ir_is_proved():
            return "front-end", ""
        return "optimiser", self._first_bad_pass(
            lambda *flags, log: self._generates_right(plain[0], self._optimised(*flags, log=log))
        )

    def _ir_is_proved(self) -> bool:
        symptom, irs = self._finding.symptom, self._finding.ir
        kernel = symptom.launch.kernel if symptom.launch else ""
        return ir.compare(irs[CLASSIC], irs[symptom.path], [kernel])[kernel].answer == "equal"

    def _optimised(self, *flags: str, log: list[str] | None = None) -> str | None:
        steps = self._wrong.optimiser_alone(*flags)
        made = self._wrong.take(steps, _OPTIMISER_FILES, self._text, log=log)
        return made.decode(errors="replace") if isinstance(made, bytes) else None

    def _generates_right(
        self, path: HipPath, text: str | None, *flags: str, log: list[str] | None = None
    ) -> bool | None:
        steps = path.codegen_alone(*flags)
        return self._is_right(path.take(steps, _BACK_END_FILES, text, log=log)) if text else None

    def _first_bad_pass(self, is_right: Callable[..., bool | None]) -> str:
        """Empty where the fault stays with every optional pass left out."""

        def is_wrong(limit: int, log: list[str] | None = None) -> bool:
            return is_right("-mllvm", f"-opt-bisect-limit={limit}", log=log) is False

        log: list[str] = []
        if is_wrong(0) or not is_wrong(-1, log):
            return ""
        passes = [found[1] for line in log if (found := _BISECTED.match(line))]
        return passes[bisect_left(range(1, len(passes)), True, key=is_wrong)] if passes else ""

    def _is_right(self, image: bytes | Finished) -> bool | None:
        """In the bytes that were wrong, since others may be undefined. None where it cannot run."""
        launch, path = self._finding.symptom.launch, self._wrong
        if not launch or not isinstance(image, bytes):
            return None
        code = CodeObject(image, path.target, path.clang.tool("llvm-objdump"))
        runner = self._testbed.runner
        on_gpu = runner.gpu is not None and not runner.gpu_refusal(path.target, launch)
        outputs = runner.run_beside(Ran(launch, {}, on_gpu), code)
        if on_gpu and outputs.status == "unsupported":
            outputs = runner.run_beside(Ran(launch, {}, on_gpu=False), code)
        if outputs.status == "unsupported":
            return None
        if outputs.status != "ok" or self._bad.status != "ok":
            return outputs.status == self._good.status
        was_wrong, is_wrong = (self._differences(each) for each in (self._bad, outputs))
        return not any(
            (was_wrong[name] & is_wrong[name]).any() for name in was_wrong.keys() & is_wrong
        )

    def _differences(self, outputs: Outputs) -> dict[str, Any]:
        assert self._finding.symptom.launch
        regions = differing_regions(self._finding.symptom.launch, outputs, self._good)
        return {region.name: region.differing for region in regions}
