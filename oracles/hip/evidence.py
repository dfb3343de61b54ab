"""From what the oracles said of a case's functions to the outcome of each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...corpus.verdict import Decision, Symptom, decided_by
from ...lowering.ir.module import Module
from ...lowering.ir.syntax import SYMBOL
from ..ir import Comparison
from .run import NotRun

_DISCARDABLE = re.compile(r"\b(private|internal|linkonce\w*|available_externally)\b")


@dataclass
class Evidence:
    """By function. A generated case is one program, whose function has no name."""

    proofs: dict[str, Comparison] = field(default_factory=dict)
    runs: dict[str, NotRun | None] = field(default_factory=dict)
    """None where the code is identical, or the outputs were."""
    obstacle: str = ""
    """Why no kernel could run."""

    def _decide_alone(self, function: str, symptoms: Sequence[Symptom]) -> Decision:
        if decision := decided_by(each for each in symptoms if each.function in ("", function)):
            return decision
        proof = self.proofs.get(function)
        run = self.runs.get(function, NotRun(self.obstacle or "call it from a kernel to run it"))
        if run is None or (proof and proof.answer == "equal"):
            return Decision("agreed")
        unproven = f"IR unproven ({proof.reason})" if proof else "IR not compared"
        return Decision("undecided", f"{unproven}, and not run ({run.reason})")

    def decide(
        self, classic: str | None, tested: str | None, symptoms: Sequence[Symptom]
    ) -> list[tuple[str, Decision]]:
        """Each function of the two IRs. Without classic's, the case is decided as a whole.

        A function that could not be decided alone ends as the kernels that ran it did.
        """
        module, other = Module(classic or ""), Module(tested or classic or "")
        named = {symptom.function for symptom in symptoms}
        # Either side may leave out an inline function whose calls it has folded away.
        functions = [
            x for x in module.functions if module.defines(x) and (other.defines(x) or x in named)
        ]
        if not functions:
            return [("", self._decide_alone("", symptoms))] if symptoms or classic is None else []
        own = {function: self._decide_alone(function, symptoms) for function in functions}
        kernels = [name for name in own if "amdgpu_kernel" in module.functions[name].prefix]
        ran = [name for name in kernels if self.runs.get(name, "no") is None]
        differing = [name for name in kernels if own[name].outcome == "differs"]
        by_caller = {
            callee: own[kernel]
            for kernel in (*differing, *ran)
            for callee in _reached(module, kernel)
        }
        return [
            (name, by_caller.get(name, decision) if decision.outcome == "undecided" else decision)
            for name, decision in own.items()
        ]


def missing_bodies(classic: Module, cir: Module) -> Iterator[Symptom]:
    """Another file may call a function with external linkage, so neither path may leave it out."""
    for name, function in classic.functions.items():
        needed = function.body is not None and not _DISCARDABLE.search(function.prefix)
        if needed and not cir.defines(name) and name not in cir.globals:
            yield Symptom(
                kind="ir-mismatch",
                side="cir",
                oracle="ir",
                signature="a function with external linkage has no body",
                names_cause=False,
                detail=f"classic: define {function.prefix}@{name}\ncir:     no definition",
                function=name,
            )


def _reached(module: Module, start: str) -> set[str]:
    reached, pending = set[str](), [start]
    while pending:
        if (name := pending.pop()) not in reached:
            reached.add(name)
            function = module.functions.get(name)
            text = (function and function.body) or module.globals.get(name, "")
            pending += (symbol.strip('"') for symbol in re.findall(SYMBOL, text))
    return reached
