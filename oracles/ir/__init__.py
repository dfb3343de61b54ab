"""Do the two paths' IRs mean the same?

Each side of a function is executed on symbolic arguments (`machine`), and the terms for what it
returns and does to memory are matched (`proof`). *Equal* means that they match, and that CIR
promises the optimiser nothing that classic does not (`promises`). *Different* needs a difference
that is certain. All else is *unproven*, and no finding.
"""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ...corpus.verdict import Symptom
from . import effects, promises
from .decoding import DecodedModule
from .difference import mismatch
from .escapes import escaping
from .machine import Machine, giving_up
from .memory import OverrunError
from .origins import image_difference, independent
from .promises import Doubt
from .proof import Pair, Proof
from .terms import Undefined, UnprovenError, pieces


class Comparison(NamedTuple):
    answer: Literal["equal", "different", "unproven"]
    reason: str = ""
    """Why it is unproven, in a few words that many functions share."""
    symptoms: tuple[Symptom, ...] = ()
    """The mismatch if it is different, and then any hints."""


def compare(
    classic_ir: str, cir_ir: str, functions: Iterable[str] | None = None
) -> dict[str, Comparison]:
    """Compare the named functions of two modules, or else every one that both define."""
    classic, cir = DecodedModule(classic_ir), DecodedModule(cir_ir)
    if functions is None:
        names = classic.module.functions
        functions = [
            name for name in names if classic.module.defines(name) and cir.module.defines(name)
        ]
    return {name: _compare_function(classic, cir, name, {name}) for name in functions}


def _compare_function(
    classic: DecodedModule, cir: DecodedModule, name: str, assumed: set[str]
) -> Comparison:
    """`assumed` holds the functions whose proofs are under way, or done, for the same answer."""
    found: list[Symptom | Doubt] = []
    with giving_up(found.append):
        found.extend(_examine(classic, cir, name, assumed))
    symptoms = {item.signature: item for item in reversed(found) if isinstance(item, Symptom)}
    named = [replace(symptom, function=name) for symptom in reversed(symptoms.values())]
    hints = [symptom for symptom in named if not symptom.failing]
    if failing := [symptom for symptom in named if symptom.failing]:
        return Comparison("different", "", (failing[0], *hints))
    doubt = next((item for item in found if isinstance(item, str)), "")
    return Comparison("unproven" if doubt else "equal", doubt, tuple(hints))


def _examine(
    ours: DecodedModule, theirs: DecodedModule, name: str, assumed: set[str]
) -> Iterator[Symptom | Doubt]:
    if not (ours.module.defines(name) and theirs.module.defines(name)):
        raise UnprovenError("only one path defines the function")
    if ours.module.layout != theirs.module.layout:
        raise UnprovenError("another data layout")
    classic, cir = (Machine(side, heed_volatile=True) for side in (ours, theirs))
    entries = classic.code(name), cir.code(name)
    yield from promises.attributes(*entries)
    first, second = (entry.signature for entry in entries)
    counts = [sum(not each.returns for each in side.parameters) for side in (first, second)]
    if counts[0] != counts[1] or first.variadic != second.variadic:
        raise UnprovenError("the arguments are passed another way")
    try:
        proof, results = _prove(classic, cir, name)
    except OverrunError as overrun:
        # Classic runs first, so CIR has a frame only if classic kept within its variables.
        if cir.frames:
            yield mismatch("an access overruns its variable", "no such access", overrun.access.text)
        raise
    if proof.escapes:
        proof, results = _prove_with_escapes(proof, results, name)
        classic, cir = proof.classic, proof.cir
    yield from promises.callees(classic, cir, name)
    if ours.settings != theirs.settings:
        yield "another target, or other module flags"
    if not proof.obstacle:
        yield from promises.operations(proof)
        yield from promises.alignments(proof)
        yield from promises.values(proof)
        yield from effects.differences(proof)
        yield from promises.convergence(classic, cir, name)
        for other in sorted(classic.unfollowed | cir.unfollowed):
            if not _interchangeable(ours, theirs, other, assumed):
                yield "a function that it may call is not proved equal"
    elif first.kernel or promises.same_convention(first, second):
        yield from _certain_differences(classic, cir, name, results)
    yield from promises.fast_math(classic, cir)
    if proof.obstacle:
        yield proof.reason


def _interchangeable(
    ours: DecodedModule, theirs: DecodedModule, name: str, assumed: set[str]
) -> bool:
    if not (ours.module.defines(name) and theirs.module.defines(name)):
        return False
    if not promises.same_convention(ours.signature(name), theirs.signature(name)):
        return False
    if name in assumed:
        return True
    assumed.add(name)
    return _compare_function(ours, theirs, name, assumed).answer == "equal"


def _prove_with_escapes(proof: Proof, results: Pair, name: str) -> tuple[Proof, Pair]:
    """Run again with the variables that escape in the world, where they may let others out."""
    while proof.escapes:
        old = proof.classic, proof.cir
        found = [escaping(x, (x.guard, x.world(), y)) for x, y in zip(old, results, strict=True)]
        if all(sites <= side.escaping for side, sites in zip(old, found, strict=True)):
            break
        classic, cir = (
            Machine(side.decoded, heed_volatile=True, escaping=side.escaping | sites)
            for side, sites in zip(old, found, strict=True)
        )
        proof, results = _prove(classic, cir, name)
    return proof, results


def _prove(classic: Machine, cir: Machine, name: str) -> tuple[Proof, Pair]:
    by_value = len({len(side.code(name).signature.parameters) for side in (classic, cir)}) > 1
    ours, theirs = classic.enter(name, by_value=by_value), cir.enter(name, by_value=by_value)
    # One path may return a small struct in a wider integer.
    bits = min(ours.bits, theirs.bits)
    spare = classic.slice(ours, bits, ours.bits - bits) if ours.bits > bits else Undefined(0)
    if bits and all(piece.kind in ("undefined", "constant") for piece in pieces(spare)):
        ours, theirs = classic.slice(ours, 0, bits), cir.slice(theirs, 0, bits)
    proof = Proof(classic, cir)
    proof.matches([*_effects(classic, cir), (ours, theirs)])
    return proof, (ours, theirs)


def _effects(classic: Machine, cir: Machine) -> list[Pair]:
    """Whether the function returns, and what it has done by then."""
    return [(classic.guard, cir.guard), (classic.world(), cir.world())]


def _certain_differences(
    classic: Machine, cir: Machine, name: str, results: Pair
) -> Iterator[Symptom]:
    if found := image_difference(classic, cir):
        yield found
    elif independent(classic, cir, *results) and Proof(classic, cir).matches(
        _effects(classic, cir)
    ):
        headers = (machine.code(name).function.prefix for machine in (classic, cir))
        yield mismatch("a result has another origin", *(f"ret {text}" for text in headers))
    elif _volatile_difference(classic, cir):
        classic, cir = (
            Machine(side.decoded, heed_volatile=False, escaping=side.escaping)
            for side in (classic, cir)
        )
        proof, _ = _prove(classic, cir, name)
        if not proof.obstacle and (found := _volatile_difference(classic, cir)):
            yield found


def _volatile_difference(classic: Machine, cir: Machine) -> Symptom | None:
    return promises.lost_volatile(classic, cir) or promises.widened_volatile(classic, cir)
