"""Give weight to what an instruction says beside its operands: metadata, attributes and flags.

A promise is recorded with the values that it is about, for `promises` to find in classic too. Any
other annotation is an effect of its own, which the proof must match in content and in place.
"""

from typing import NamedTuple

from msgspec.structs import replace

from ...lowering.ir.module import Module
from ...lowering.ir.syntax import UnreadableError, words
from . import harmless, semantics
from .abstract_machine import AbstractMachine
from .instructions import CallSite, Instruction
from .signature import Signature, read_signature
from .terms import Term, UnprovenError

type Said = list[tuple[int, str]]


class Annotated(NamedTuple):
    bare: Instruction
    effects: tuple[str, ...]
    promises: tuple[tuple[int, str], ...]
    """Each with the position of its operand, or -1 for the result."""


def annotate(bare: Instruction, attachments: list[str], module: Module) -> Instruction:
    """`attachments` are such as `!range !7`."""
    said = [(-1, module.spell_out(each)) for each in attachments]
    if bare.site:
        said += _call_attributes(bare.site, len(bare.operands), module)
    if said:
        bare, said = _absorb(bare, said)
    if not (said or bare.promises):
        return bare
    promises = [each for each in said if harmless.PROMISE.fullmatch(each[1])]
    effects = tuple(sorted(f"{at} {text}" for at, text in said if (at, text) not in promises))
    if bare.role != "step":
        if said:
            raise UnreadableError("metadata on a branch or a phi")
        return bare
    promises += [(-1, flag) for flag in sorted(bare.promises)]
    return replace(bare, run=_run, detail=Annotated(bare, effects, tuple(promises)))


def _absorb(bare: Instruction, said: Said) -> tuple[Instruction, Said]:
    """Move into an effect's head what `effects` can weigh when the two sides differ in it."""
    if bare.run is semantics.atomic:
        head, *rest = bare.detail
        taken = frozenset(text for _, text in said if not harmless.PROMISE.fullmatch(text))
        detail = replace(head, metadata=taken), *rest
    elif bare.run is semantics.call_unknown and (-1, "convergent") in said:
        operation, taken = bare.detail.operation, {"convergent"}
        detail = bare.detail._replace(operation=replace(operation, flags=operation.flags | taken))
    else:
        return bare, said
    return replace(bare, detail=detail), [each for each in said if each[1] not in taken]


def _call_attributes(site: CallSite, operands: int, module: Module) -> Said:
    """Those that do not just repeat the callee's header, which is compared by itself."""
    if site.callee and site.callee not in module.functions:
        raise UnprovenError("a call of a weak alias")
    own = words(module.group(site.group)) if site.group else []
    callees = words(module.attributes(module.functions[site.callee])) if own and site.callee else []
    said = [(-1, w) for w in own if w not in callees and not harmless.ATTRIBUTE.fullmatch(w)]
    places = site.places
    if site.callee and not site.callee.startswith("llvm."):
        places = _beyond(site, read_signature(module.functions[site.callee], module))
    # A pointer that is called comes before the arguments.
    skip = operands - len(places) + 1 if not site.callee else 0
    for at, attributes in enumerate(places, -1):
        said += [(at + skip * (at >= 0), word) for word in sorted(attributes)]
    return said + [(-1, word) for word in site.keywords]


def _beyond(site: CallSite, callee: Signature) -> list[frozenset[str]]:
    count = len(callee.places) if callee.variadic else len(site.types)
    if site.types[:count] != tuple(place.type.name for place in callee.places):
        raise UnprovenError("a call that does not fit its function")
    pairs = zip(site.places, callee.places, strict=False)
    return [
        *(given - place.passing - place.promises for given, place in pairs),
        *site.places[count:],
    ]


def _run(machine: AbstractMachine, detail: Annotated, *operands: Term) -> Term | None:
    if detail.effects:
        # An unknown call is the very next effect, and has the operands itself.
        own = detail.bare.run is semantics.call_unknown
        machine.affect("annotation", detail.effects, () if own else operands)
    result = detail.bare.run(machine, detail.bare.detail, *operands)
    for at, promise in detail.promises:
        whole = (result,) if result is not None and result.bits else operands
        machine.promise(promise, (operands[at],) if at >= 0 else whole)
    return result
