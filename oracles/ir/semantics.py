"""What instructions do. Each step gets the machine, what its reader worked out, and terms."""

from ...lowering.ir.types import MAX_BYTES, Type
from . import arithmetic, pointers
from .abstract_machine import AbstractMachine, Callee
from .atomics import Atomic
from .bit_fields import sign_extend, zero_extend
from .memory import Access, Memory, Variable
from .terms import Constant, Node, Operation, Term, Terms, Undefined, UnprovenError, source


def nothing(_machine: AbstractMachine, _detail: None) -> None:
    """For the lines that shape the control flow, which the machine follows itself."""


def forget(machine: AbstractMachine, starts: bool, *operands: Term) -> None:
    root = pointers.take_apart(operands[-1])[0][0]
    if root.kind == "object":
        machine.cells.pop(root, None)
    else:
        machine.marked.add(root)
        machine.affect("marker", starts, (root,))


def allocate_many(machine: AbstractMachine, local: tuple[Variable, int], count: Term) -> Term:
    return machine.perform("alloca", local[0], (zero_extend(machine, count, 64),), local[1], "")


def freeze(machine: AbstractMachine, template: str, value: Term) -> Term:
    if value.literal or source(value)[0] in machine.defined:
        return value
    # Never shared, since each may settle on a value of its own.
    node = Node("freeze", value.bits, None, (value, machine.world()))
    machine.templates[node] = template
    return machine.atom(node) if node.bits == 1 else node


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


def copy(machine: AbstractMachine, accesses: list[Access], target: Term, origin: Term) -> None:
    if accesses[0].bits:
        machine.store(accesses[0], machine.load(accesses[1], origin), target)


def move(machine: AbstractMachine, accesses: list[Access], target: Term, origin: Term) -> None:
    """A copy on the other side, which may assume that nothing overlaps, does not match this."""
    machine.affect("annotation", "may overlap", ())
    copy(machine, accesses, target, origin)


def fill(machine: AbstractMachine, accesses: list[Access], target: Term, byte: Term) -> None:
    count = accesses[0].bits // 8
    if count > MAX_BYTES:
        raise UnprovenError("too long a memset")
    if count and not isinstance(byte, Constant):
        machine.store(accesses[0], machine.concat([byte] * count), target)
    elif count and isinstance(byte, Constant):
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


def divide(
    machine: AbstractMachine, typed: tuple[Operation, Type], left: Term, right: Term
) -> Term:
    if right.kind == "undefined" or right == Constant(right.bits, 0):
        machine.hazards.append(machine.guard)
    return arithmetic.binary(machine, typed, left, right)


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


def atomic(machine: AbstractMachine, detail: tuple[Atomic, int, int, str], *operands: Term) -> Term:
    head, space, bits, template = detail
    if operands:
        pointer, *values = operands[::-1] if head.opcode == "store" else operands
        operands = machine.map_leaves(pointer, Memory.locate, space), *values
    return machine.perform("atomic", head, operands, bits, template)


def call(machine: AbstractMachine, callee: Callee, *arguments: Term) -> Term:
    return machine.apply(callee, arguments)


def call_unknown(machine: AbstractMachine, callee: Callee, *operands: Term) -> Term:
    """Assembly, or whatever the first operand points at."""
    operation, result, template = callee
    return machine.perform("call", operation, operands, result.bits, template)
