"""Compare what the two sides promise the optimiser: flags, attributes, alignment and volatile.

A promise that only CIR makes lets the optimiser do what classic forbids, and is a mismatch. One
that only classic makes is a hint.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from ...corpus.verdict import Symptom
from . import harmless
from .decoding import DecodedFunction
from .difference import family, hint, instruction_of, mismatch
from .instructions import FAST_MATH
from .machine import Machine
from .memory import Access
from .proof import Pair, Proof
from .signature import Parameter, Signature
from .terms import Term, likelihood, may_be_undefined
from .unshared import promises_no_more, unshared_promise

Doubt = str
"""A reason to leave a function unproven."""

_MODE = re.compile(r'denormal_fpenv|"denormal-fp-math(?:-f32)?"|"amdgpu-(?:ieee|dx10-clamp)"')
_PROMISE = re.compile(r'noreturn|speculatable|memory|noalias|nofpclass|"no-\w+(?:-zeros)?-fp-math"')


def operations(proof: Proof) -> Iterator[Symptom]:
    """What the proof's near misses come to. Only a whole proof vouches for a mismatch."""
    lost: dict[str, Pair] = {}
    for pair in proof.near_misses:
        ours, theirs = (node.head for node in pair)
        if ours.name != theirs.name:
            yield mismatch(f"{ours.name} becomes {theirs.name}", *_instructions(proof, pair))
        elif added := theirs.flags - ours.flags:
            signature = f"adds {' '.join(sorted(added))} to {family(ours.name)}"
            yield mismatch(signature, *_instructions(proof, pair), names_cause=True)
        elif ours.name == "getelementptr":
            lost.setdefault("leaves inbounds off an address", pair)
        elif ours.flags - theirs.flags - FAST_MATH:
            lost.setdefault("leaves nsw, nuw or exact off integer arithmetic", pair)
    for signature, pair in lost.items():
        yield hint(signature, *(_spelled(node) for node in pair))


def _instructions(proof: Proof, pair: Pair) -> tuple[str, str]:
    return instruction_of(proof.classic, pair[0]), instruction_of(proof.cir, pair[1])


def _spelled(node: Term) -> str:
    return " ".join((node.head.name, *sorted(node.head.flags)))


def values(proof: Proof) -> Iterator[Doubt]:
    if promise := unshared_promise(proof):
        yield f"only CIR promises {_keyword(promise)}"
    if (count := _hazards(proof.cir)) and count > _hazards(proof.classic):
        yield "CIR's behaviour may be undefined where classic's is not"


def _hazards(machine: Machine) -> int:
    """The optimiser may drop any path that leads to one."""
    unset = [
        at
        for call in machine.calls
        for at, value in enumerate(call.values)
        if value.bits
        and may_be_undefined(value)
        and "noundef" in machine.code(call.name).signature.places[at].promises
    ]
    return len(machine.hazards) + len(unset)


def _keyword(text: str) -> str:
    return re.split("[ =(]", text)[0][:40]


def fast_math(classic: Machine, cir: Machine) -> Iterator[Symptom]:
    ours, theirs = (
        {flag for code in machine.functions.values() for flag in code.fast_math}
        for machine in (classic, cir)
    )
    if ours:
        counts = [_fast_calls(machine) for machine in (classic, cir)]
        if ours - theirs or counts[0] > counts[1]:
            flags = (" ".join(sorted(side)) for side in (ours, theirs))
            yield hint("drops fast-math flags", *flags)


def _fast_calls(machine: Machine) -> int:
    flagged = re.compile(rf" = \w+ (?:fast|{'|'.join(FAST_MATH)}) ")
    return sum(len(flagged.findall(p.function.body or "")) for p in machine.functions.values())


def attributes(classic: DecodedFunction, cir: DecodedFunction) -> Iterator[Symptom | Doubt]:
    ours, theirs = classic.signature, cir.signature
    yield from _function_attributes(ours.attributes, theirs.attributes)
    headers = [f"{p.function.prefix}@{p.function.name}({p.function.suffix}" for p in (classic, cir)]
    if ours.kernel != theirs.kernel:
        yield mismatch("only one path makes a function a kernel", *headers, names_cause=True)
    pairs = zip(ours.places, theirs.places, strict=False)
    if ours.kernel and any(a.type.space == 1 and b.type.name == "ptr" for a, b in pairs):
        yield hint("kernel pointers are generic, not global", *headers)
    if ours.kernel and list(map(_placing, ours.parameters)) != list(
        map(_placing, theirs.parameters)
    ):
        yield "another layout of the kernel's arguments"
    if not ours.kernel and not same_convention(ours, theirs):
        yield hint("passes a device function's arguments another way", *headers)
    elif added := _promises(theirs) - _promises(ours):
        signature = f"adds {min(added)[1]} to a parameter or result"
        yield mismatch(signature, *headers, names_cause=True)
    if _hides_memory(theirs) and not _hides_memory(ours):
        yield "only CIR passes values in memory to a function that may touch none"
    if differing := ours.properties ^ theirs.properties:
        yield f"only one path's function is marked {_keyword(min(differing))}"


def convergence(classic: Machine, cir: Machine, name: str) -> Iterator[Symptom]:
    """Callers may move a function that is not convergent to where other lanes run with it."""
    ours, theirs = (machine.code(name).signature for machine in (classic, cir))
    lost = "convergent" in ours.attributes - theirs.attributes and not ours.kernel
    if lost and any(map(cir.decoded.is_convergent, cir.declared)):
        both = (" ".join(sorted(side.attributes)) for side in (ours, theirs))
        yield mismatch("leaves convergent off a function", *both, names_cause=True)


def _hides_memory(signature: Signature) -> bool:
    in_memory = any(each.referent or each.returns for each in signature.parameters)
    return in_memory and "memory(none)" in signature.attributes


def callees(classic: Machine, cir: Machine, entry: str) -> Iterator[Symptom | Doubt]:
    """Compare the headers of the functions that are called. LLVM fixes those of intrinsics."""
    for name, code in (classic.functions | cir.functions).items():
        if name not in classic.functions or name not in cir.functions:
            yield from _unpaired(code, classic.functions[entry])
        elif name != entry:
            yield from attributes(classic.functions[name], code)
    for name in sorted(classic.declared & cir.declared):
        if not name.startswith("llvm."):
            ours, theirs = (machine.decoded.signature(name) for machine in (classic, cir))
            if not _declared_alike(ours, theirs):
                yield "a function is declared another way"


def _unpaired(helper: DecodedFunction, entry: DecodedFunction) -> Iterator[Doubt]:
    """A function that only one path calls must say nothing that its caller does not."""
    own, callers = helper.signature, entry.signature
    differing = {w for w in own.attributes ^ callers.attributes if _MODE.match(w)}
    differing |= own.attributes - callers.attributes
    differing |= {word for word in own.properties if word.startswith("!")}
    if said := [word for word in differing if not harmless.ATTRIBUTE.fullmatch(word)]:
        yield f"a function that only one path calls is marked {_keyword(min(said))}"


def _declared_alike(ours: Signature, theirs: Signature) -> bool:
    return (
        same_convention(ours, theirs)
        and promises_no_more(ours, theirs)
        and not _function_attributes(ours.attributes, theirs.attributes)
        # A visibility is for the definition to settle.
        and ours.properties ^ theirs.properties <= {"hidden", "protected"}
    )


def same_convention(ours: Signature, theirs: Signature) -> bool:
    return _convention(ours) == _convention(theirs)


def _convention(signature: Signature) -> list[object]:
    return [_passing(parameter) for parameter in signature.places]


def _passing(parameter: Parameter) -> object:
    return parameter.type.name, {word.partition("(")[0] for word in parameter.passing}


def _placing(parameter: Parameter) -> tuple[int, int]:
    if parameter.referent:
        return parameter.referent.size, parameter.align
    return parameter.type.size, parameter.type.align


@lru_cache(maxsize=256)
def _promises_in(attributes: str) -> list[str]:
    return _PROMISE.findall(attributes)


def _promises(signature: Signature) -> set[tuple[int, str]]:
    return {
        (position, promise)
        for position, parameter in enumerate(signature.places)
        for promise in _promises_in(parameter.attributes)
    }


@lru_cache(maxsize=256)
def _function_attributes(ours: frozenset[str], theirs: frozenset[str]) -> list[Symptom | Doubt]:
    found: list[Symptom | Doubt] = []
    both = [" ".join(sorted(side)) for side in (ours, theirs)]
    for word in sorted(ours ^ theirs):
        promise = _PROMISE.match(word)
        if mode := _MODE.match(word):
            signature = f"the function attribute {mode[0]} differs"
            found.append(mismatch(signature, *both, names_cause=True))
        elif promise and not any(other.startswith(promise[0]) for other in ours):
            found.append(mismatch(f"adds {promise[0]} to a function", *both, names_cause=True))
        elif promise and word in ours:
            found.append(hint(f"leaves {promise[0]} off a function", *both))
        elif not harmless.ATTRIBUTE.fullmatch(word):
            found.append(f"the function attribute {_keyword(word)}")
    return found


def alignments(proof: Proof) -> Iterator[Symptom | Doubt]:
    classic, cir = proof.classic, proof.cir
    if cir.misaligned and not classic.misaligned:
        signature = "an access claims more alignment than its variable has"
        yield mismatch(signature, "no such access", cir.misaligned[0].text)
    partners: dict[Term, dict[tuple[int, int], Access]] = {}
    for ours, theirs in proof.bases:
        partners.setdefault(theirs, {}).update(classic.claims.get(ours, {}))
    for base, known in partners.items():
        facts = list(known)
        if len(base.parts) == 1 and base.parts[0] in cir.alignments:
            facts.append((0, cir.alignments[base.parts[0]]))
        for (offset, align), access in cir.claims.get(base, {}).items():
            if (offset, align) in known or any(
                most >= align and (offset - at) % align == 0 for at, most in facts
            ):
                continue
            same = [a for (at, _), a in known.items() if at == offset and a.bits == access.bits]
            if same:
                yield mismatch("an access claims more alignment", same[0].text, access.text)
            else:
                yield "an alignment that classic does not claim"


def lost_volatile(classic: Machine, cir: Machine) -> Symptom | None:
    """For two runs that match but for what is volatile, so that their guards mean the same."""
    ours, theirs = _volatile_bytes(classic), _volatile_bytes(cir)
    for kind, count in ours.items():
        # A copy may stand for loads and stores, or they for it.
        others = [other for other in theirs if "copy" in (kind, other) and other != kind]
        if count > theirs[kind] and all(theirs[other] <= ours[other] for other in others):
            kept = {(guard.level, access.text) for guard, access in cir.volatiles}
            accesses = [(g.level, a.text) for g, a in classic.volatiles if a.volatile == kind]
            text = next((access for access in accesses if access not in kept), accesses[0])[1]
            return mismatch(
                f"a volatile {kind.replace('copy', 'memcpy or memset')} is lost",
                text,
                "not volatile, or not there",
            )
    return None


def widened_volatile(classic: Machine, cir: Machine) -> Symptom | None:
    """For the same two runs: as many volatile accesses, of which one touches more bytes."""
    if len(classic.volatiles) != len(cir.volatiles):
        return None
    pairs = [(a, b) for (_, a), (_, b) in zip(classic.volatiles, cir.volatiles, strict=True)]
    ours, theirs = _volatile_bytes(classic), _volatile_bytes(cir)
    if all(first.volatile == second.volatile != "copy" for first, second in pairs):
        for first, second in pairs:
            kind = first.volatile
            if second.bits >= first.bits + 8 and theirs[kind] > ours[kind]:
                return mismatch(f"a volatile {kind} is wider", first.text, second.text)
    return None


def _volatile_bytes(machine: Machine) -> dict[str, float]:
    """Weighed by their guards, since one path may share a block that the other repeats."""
    totals = {"load": 0.0, "store": 0.0, "copy": 0.0}
    for guard, access in machine.volatiles:
        # An access of 13 bits touches the same bytes as one of 16.
        totals[access.volatile] += (access.bits + 7) // 8 * likelihood(guard)
    return totals
