"""What instructions do. Each step gets the machine, what its reader worked out, and terms."""

from ...lowering.ir.types import MAX_BYTES, Type
from . import arithmetic, pointers
from .abstract_machine import AbstractMachine
from .bit_fields import sign_extend, zero_extend
from .memory import Access
from .terms import Constant, Operation, Term, Terms, Undefined, UnprovenError


def nothing(_machine: AbstractMachine, _detail: None) -> None:
    """For the lines that shape the control flow, which the machine follows itself."""


def forget(machine: AbstractMachine, _detail: None, *operands: Term) -> None:
    pointer = operands[-1]
    if pointer.kind != "pointer" or pointer.parts[0].kind != "object":
        raise UnprovenError("the lifetime of an unknown variable")
    machine.cells.pop(pointer.parts[0], None)


def without_padding(terms: Terms, type_: Type, value: Term) -> Term:
    if not type_.padding:
        return value
    kept, end = [], 0
    for offset, bits in type_.padding:
        kept += (terms.slice(value, end, offset - end), Undefined(bits))
        end = offset + bits
    return terms.concat((*kept, terms.slice(value, end, value.bits - end)))


def store_padded(
    machine: AbstractMachine, detail: tuple[Access, Type], value: Term, pointer: Term
) -> None:
    access, type_ = detail
    machine.store(access, without_padding(machine, type_, value), pointer)


def copy(machine: AbstractMachine, accesses: list[Access], target: Term, source: Term) -> None:
    if accesses[0].bits:
        machine.store(accesses[0], machine.load(accesses[1], source), target)


def move(machine: AbstractMachine, accesses: list[Access], target: Term, source: Term) -> None:
    """A copy on the other side, which may assume that nothing overlaps, does not match this."""
    machine.affect("annotation", "may overlap", ())
    copy(machine, accesses, target, source)


def fill(machine: AbstractMachine, accesses: list[Access], target: Term, byte: Term) -> None:
    count = accesses[0].bits // 8
    if not isinstance(byte, Constant) or count > MAX_BYTES:
        raise UnprovenError("a memset of an unknown byte")
    if count:
        value = Constant(8 * count, int.from_bytes(bytes([byte.value]) * count, "little"))
        machine.store(accesses[0], value, target)


def address(
    machine: AbstractMachine,
    detail: tuple[int, list[tuple[int, Operation]], frozenset[str]],
    pointer: Term,
    *indices: Term,
) -> Term:
    offset, scales, flags = detail
    scaled: tuple[Term, ...] = ()
    for (scale, operation), index in zip(scales, indices, strict=True):
        if isinstance(index, Constant):
            offset += scale * index.signed
        else:
            wide = sign_extend(machine, index, 64)
            scaled += (machine.node("operation", 64, operation, (wide,)),)
    if not (offset or scaled):
        return pointer
    moved = pointers.advance(machine, pointer, offset, scaled)
    if not scaled and not pointers.is_named(machine, moved):
        # No node carries these flags. Within a variable, the language itself promises as much.
        for flag in flags:
            machine.promise(flag, (moved,))
    return moved


def resize(machine: AbstractMachine, bits: int, value: Term) -> Term:
    return zero_extend(machine, value, bits)


def comparison(
    machine: AbstractMachine, detail: tuple[Operation, Type, bool, bool], left: Term, right: Term
) -> Term:
    operation, type_, swap, negate = detail
    if swap:
        left, right = right, left
    holds = arithmetic.comparison(machine, operation, type_, left, right)
    return arithmetic.invert(machine, holds) if negate else holds


def select(machine: AbstractMachine, count: int, condition: Term, yes: Term, no: Term) -> Term:
    columns = (arithmetic.lanes(machine, term, count) for term in (condition, yes, no))
    return machine.concat([machine.choose(*lane) for lane in zip(*columns, strict=True)])


def extract_lane(machine: AbstractMachine, count: int, vector: Term, index: Term) -> Term:
    bits = vector.bits // count
    if isinstance(index, Constant) and index.value < count:
        return machine.slice(vector, index.value * bits, bits)
    return machine.value("lane", bits, None, (vector, zero_extend(machine, index, 64)))


def insert_lane(
    machine: AbstractMachine, count: int, vector: Term, lane: Term, index: Term
) -> Term:
    if isinstance(index, Constant) and index.value < count:
        return machine.replace(vector, index.value * lane.bits, lane)
    parts = (vector, lane, zero_extend(machine, index, 64))
    return machine.value("with lane", vector.bits, None, parts)


def shuffle(
    machine: AbstractMachine, counts: tuple[int, int], first: Term, second: Term, mask: Term
) -> Term:
    count = counts[0]
    bits = first.bits // count
    return machine.concat(
        machine.slice((first, second)[index.value // count], index.value % count * bits, bits)
        if isinstance(index, Constant)
        else Undefined(bits)
        for index in arithmetic.lanes(machine, mask, counts[1])
    )


def extract_member(machine: AbstractMachine, place: tuple[int, int], whole: Term) -> Term:
    return machine.slice(whole, *place)


def insert_member(
    machine: AbstractMachine, place: tuple[int, int], whole: Term, member: Term
) -> Term:
    return machine.replace(whole, place[0], member)


def fence(machine: AbstractMachine, ordering: str) -> None:
    machine.affect("fence", ordering, ())


def call(machine: AbstractMachine, detail: tuple[Operation, Type], *arguments: Term) -> Term:
    return machine.apply(*detail, arguments)
