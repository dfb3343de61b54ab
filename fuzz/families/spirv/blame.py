"""Name the cause of a reduced SPIR-V program, and take a stored cause out of another."""

from ....corpus.finding import Cause
from ....corpus.verdict import Symptom
from ....lowering.spirv.types import VOID
from ....programs.spirv.shrink import SpirvShrinker, passes
from ....programs.spirv.shrink.rewriting import Replace, spelled
from ....programs.spirv.shrink.traits import blame, traits_of
from ....programs.spirv.tree import Arm, Expr, Function, Let, Program
from ....programs.trees import Node, walk
from ...triage.naming import title
from .. import Fails

_CLEANING_LIMIT = 24
_apply = SpirvShrinker().apply


class SpirvBlame:
    def cause(self, program: Program, symptom: Symptom, fails: Fails[Program]) -> Cause:
        traits = blame(program.module)
        wrong = "a wrong result" if symptom.oracle == "run" else symptom.signature
        what = f"{wrong} from {', '.join(traits) or 'a constant'}"
        return Cause(title(symptom, what), what, traits)

    def without(self, program: Program, cause: Cause) -> Program | None:
        present = {trait for node in walk(program.module) for trait in traits_of(node)}
        if not cause.traits or not present.issuperset(cause.traits):
            return None
        for _ in range(_CLEANING_LIMIT):
            bearers = _bearers(program, cause.traits[0])
            if not bearers:
                return program
            if not (cleaned := self._without_one(program, bearers[0], cause.traits[0])):
                return None
            program = cleaned
        return None

    def _without_one(self, program: Program, bearer: Node, trait: str) -> Program | None:
        if isinstance(bearer, Expr) and bearer.type == VOID:
            return _apply(program, [Replace(Let("", bearer), ())])
        if isinstance(bearer, Expr):
            seen = passes.seen_in(program)
            options = [
                *passes.simpler_values(bearer, seen),
                *spelled(bearer.type, seen.get(bearer)),
            ]
        else:
            options = list(passes.simpler_forms(bearer))[::-1]
            options += [] if isinstance(bearer, Arm | Function) else [()]
        for option in options:
            if isinstance(option, Node) and trait in traits_of(option):
                continue
            edited = _apply(program, [Replace(bearer, option)])
            if edited and len(_bearers(edited, trait)) < len(_bearers(program, trait)):
                return edited
        return None


def _bearers(program: Program, trait: str) -> list[Node]:
    return [node for node in walk(program.module) if trait in traits_of(node)]
