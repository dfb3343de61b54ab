"""What each instruction does: one reader for each opcode, from a template to an `Instruction`."""

import re
from collections.abc import Callable, Sequence
from sys import intern
from typing import Any, NamedTuple

from msgspec import Struct

from ...lowering.ir.body import HOLE
from ...lowering.ir.syntax import SYMBOL, UnreadableError, bracketed, split_list, words
from ...lowering.ir.types import Type, Types, cached_reader
from . import arithmetic, pointers, semantics
from .abstract_machine import Callee
from .atomics import ORDER, Atomic
from .folding import FLOATING, INTEGER
from .memory import Access, Memory, Variable
from .operands import (
    Value,
    attribute_words,
    read_operand,
    read_operands,
    read_value,
    split_attributes,
)
from .terms import FALSE, Constant, Operation, Term, Undefined

FAST_MATH = frozenset({"nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"})

_FLAG = "|".join([*FAST_MATH, "fast", "nsw", "nuw", "nusw", "exact", "disjoint", "nneg"])
_LINE = re.compile(
    rf" +(?P<named>{HOLE} = )?(?:(?P<marker>tail|notail) )?(?P<opcode>[a-z_]+)"
    rf"(?P<flags>(?: (?:{_FLAG}|inbounds|samesign|volatile|inrange\(.*?\)))*)"
    r"(?: (?P<rest>.*))?"
)
# The rules of `arithmetic` heed the others, or keep them in the node that they make.
_RARE_FLAGS = frozenset({"exact", "disjoint", "nneg", "samesign"})
_DIVISIONS = ("udiv", "sdiv", "urem", "srem")
_LABEL = re.compile(r"[-\w.$]+:")
_ALIGNED = re.compile(r"(.+), align ([1-9]\d*)(?:, addrspace\((\d)\))?")
_ATOMIC = re.compile(
    r"(?:atomic )?(?P<weak>weak )?(?P<volatile>volatile )?(?P<operands>.*?) ?"
    rf'(?:syncscope\("(?P<scope>[^"]*)"\) )?(?P<orders>(?:{ORDER})(?: (?:{ORDER}))?)'
    r"(?:, align (?P<align>\d+))?"
)
_CODE_SPACE = re.compile(r"^addrspace\([01]\) ")
_CALLEE = re.compile(
    rf"(?:{SYMBOL}|{HOLE}"
    r'|asm (?P<keywords>(?:[a-z]+ )*)(?P<assembly>"[^"]*", "[^"]*"))(?P<arguments>\(.*)'
)
_TRAILER = re.compile(r'(?: (#\d+))?(?: \[ "(?P<tag>\w+)"\((?P<bundle>[^"]*)\) \])?')
_TRANSFER = re.compile(r"llvm\.(memcpy|memmove|memset)(?:\.inline)?\.p\d.*")
_SWITCH = re.compile(rf"(.+), label {HOLE} \[((?: i\d+ [-\w]+, label {HOLE})*) \]")

# Each predicate as one of a few: which one, whether the operands swap, whether it is negated.
_PREDICATES = {
    **{"icmp eq": ("eq", False, False), "icmp ne": ("eq", False, True)},
    **{
        f"icmp {sign}{relation}": (f"{sign}lt", relation in ("gt", "le"), relation[1] == "e")
        for sign in "su"
        for relation in ("lt", "gt", "le", "ge")
    },
    **{
        f"fcmp {name}": (base, swap, name[0] == "u")
        for names, base, swap in (
            ("oeq une", "oeq", False),
            ("one ueq", "one", False),
            ("ord uno", "ord", False),
            ("olt uge", "olt", False),
            ("ogt ule", "olt", True),
            ("ole ugt", "ole", False),
            ("oge ult", "ole", True),
        )
        for name in names.split()
    },
}


class Line(NamedTuple):
    opcode: str
    flags: frozenset[str]
    rest: str
    types: Types
    text: str


class CallSite(NamedTuple):
    """What a call says beside its operands. Types and places start with the result."""

    callee: str
    """Empty for assembly and for a call through a pointer."""
    types: tuple[str, ...]
    places: Sequence[frozenset[str]]
    """The attributes of each."""
    group: str | None
    keywords: tuple[str, ...] = ()


class Effect(NamedTuple):
    """What a reader makes of a line. The machine calls `run(machine, detail, *operands)`."""

    run: Callable[..., Term | None]
    detail: Any
    operands: Sequence[Value]
    """With None for each hole, in the order of the text. Labels count."""
    site: CallSite | None = None


class Instruction(Struct, frozen=True):
    role: str
    """`step` for most. Else `label`, `blank`, `phi`, or the opcode that ends a block."""
    run: Callable[..., Term | None]
    detail: Any
    operands: Sequence[Value] = ()
    named: bool = False
    holes: int = 0
    """The name of the result included."""
    shape: str = ""
    """Such as `=rc`: a result, then for each operand a register, a constant or a deferred one."""
    fast_math: frozenset[str] = frozenset()
    promises: frozenset[str] = frozenset()
    """The flags that its result may not carry."""
    site: CallSite | None = None


_READERS: dict[str, Callable[[Line], Effect]] = {}
_ROLES = ("phi", "br", "switch", "ret", "unreachable")


def _reads(*opcodes: str) -> Callable[[Callable[[Line], Effect]], None]:
    return lambda reader: _READERS.update(dict.fromkeys(opcodes, reader))


@cached_reader
def decode(template: str, types: Types) -> Instruction:
    if not template or _LABEL.fullmatch(template):
        role = "label" if template else "blank"
        return Instruction(role, semantics.nothing, template[:-1])
    parts = _LINE.fullmatch(template)
    if not parts:
        raise UnreadableError("an unknown line")
    opcode, flags = parts["opcode"], frozenset(words(parts["flags"]))
    if opcode not in _READERS:
        raise UnreadableError(f"the instruction {opcode[:16]}")
    if "fast" in flags:
        flags = flags - {"fast"} | FAST_MATH
    if "volatile" in flags and opcode not in ("load", "store", "atomicrmw", "cmpxchg"):
        raise UnreadableError("an unknown line")
    text = template.strip().replace(HOLE, "%_")
    line = Line(opcode, flags, parts["rest"] or "", types, text)
    run, detail, operands, site = _READERS[opcode](line)
    if site and parts["marker"]:
        site = site._replace(keywords=(parts["marker"],))
    named, registers = bool(parts["named"]), sum(value is None for value in operands)
    if named + registers != template.count(HOLE):
        raise UnreadableError("an unknown line")
    role = opcode if opcode in _ROLES else "step"
    kinds = ("r" if value is None else "d" if callable(value) else "c" for value in operands)
    shape = intern("=" * named + "".join(kinds))
    holes = named + registers
    followed = site and not site.callee.startswith("llvm.")
    promises = flags if followed or opcode in ("phi", "select", "trunc") else flags & _RARE_FLAGS
    if "inrange" in template:
        promises |= {flag for flag in flags if flag.startswith("inrange")}
    fast_math = flags & FAST_MATH
    return Instruction(role, run, detail, operands, named, holes, shape, fast_math, promises, site)


def _aligned(line: Line) -> re.Match[str]:
    if parts := _ALIGNED.fullmatch(line.rest):
        return parts
    raise UnreadableError("an unknown line")


@_reads("alloca")
def _alloca(line: Line) -> Effect:
    parts = _aligned(line)
    if parts[3] not in (None, "5"):
        raise UnreadableError("a variable in an unknown address space")
    type_, *count = split_list(parts[1])
    local = Variable(8 * line.types.parse(type_).size, int(parts[2])), 32 if parts[3] else 64
    if count:
        return Effect(semantics.allocate_many, local, [read_operand(count[0], line.types).value])
    return Effect(Memory.allocate, local, ())


@_reads("load", "store")
def _access(line: Line) -> Effect:
    if line.rest.startswith("atomic"):
        return _atomic(line)
    parts = _aligned(line)
    first, second = split_list(parts[1])
    pointer = read_operand(second, line.types)
    stored = read_operand(first, line.types) if line.opcode == "store" else None
    type_ = stored.type if stored else line.types.parse(first)
    volatile = line.opcode if "volatile" in line.flags else ""
    access = Access(type_.bits, int(parts[2]), pointer.type.space, volatile, line.text)
    if not stored:
        return Effect(Memory.load, access, [pointer.value])
    if type_.padding:
        return Effect(semantics.store_padded, (access, type_), [stored.value, pointer.value])
    return Effect(Memory.store, access, [stored.value, pointer.value])


@_reads("getelementptr")
def _address(line: Line) -> Effect:
    first, *rest = split_list(line.rest)
    type_ = line.types.parse(first)
    pointer, *indices = (read_operand(item, line.types) for item in rest)
    flags = line.flags | {"nusw"} if "inbounds" in line.flags else line.flags
    offset, scales, values = 0, [], [pointer.value]
    for position, index in enumerate(indices):
        if index.type.kind != "int" or pointer.type.kind != "pointer":
            raise UnreadableError("a vector of addresses")
        if position and type_.kind == "struct" and isinstance(index.value, Constant):
            bits, type_ = type_.member(index.value.value)
            offset += bits // 8
            continue
        (type_,) = type_.members if position else (type_,)
        if isinstance(index.value, Constant):
            offset += index.value.signed * type_.size
        else:
            scales.append((type_.size, Operation("getelementptr", str(type_.size), flags)))
            values.append(index.value)
    return Effect(semantics.address, (offset, scales, flags), values)


def _pair(text: str, types: Types) -> tuple[Type, list[Value]]:
    first, second = split_list(text)
    left = read_operand(first, types)
    return left.type, [left.value, read_value(second, left.type, types)]


@_reads("frem", *(name for name in (*INTEGER, *FLOATING) if " " not in name))
def _binary(line: Line) -> Effect:
    type_, values = _pair(line.rest, line.types)
    run = semantics.divide if line.opcode in _DIVISIONS else arithmetic.binary
    return Effect(run, (Operation(line.opcode, type_.name, line.flags), type_), values)


@_reads("icmp", "fcmp")
def _comparison(line: Line) -> Effect:
    predicate, _, rest = line.rest.partition(" ")
    if f"{line.opcode} {predicate}" not in _PREDICATES:
        raise UnreadableError("an unknown predicate")
    base, swap, negate = _PREDICATES[f"{line.opcode} {predicate}"]
    type_, values = _pair(rest, line.types)
    name = f"i{type_.bits}" if type_.kind == "pointer" else type_.name
    operation = Operation(f"{line.opcode} {base}", name, line.flags)
    return Effect(semantics.comparison, (operation, type_, swap, negate), values)


@_reads(
    *("trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"),
    *("bitcast", "ptrtoint", "ptrtoaddr", "inttoptr", "addrspacecast"),
)
def _cast(line: Line) -> Effect:
    before, _, after = line.rest.rpartition(" to ")
    given, _, value = read_operand(before, line.types)
    wanted = line.types.parse(after)
    operation = Operation(line.opcode, f"{given.name} to {wanted.name}", line.flags)
    if line.opcode == "addrspacecast" and not {given.space, wanted.space} <= {0, 1, 4}:
        return Effect(pointers.change_space, (operation, wanted.bits), [value])
    if line.opcode == "bitcast" or "pointer" in (given.lane.kind, wanted.lane.kind):
        if given.bits != wanted.bits and (wanted.kind == "vector" or line.opcode == "bitcast"):
            raise UnreadableError("a cast between sizes")
        return Effect(semantics.resize, wanted.bits, [value])
    return Effect(arithmetic.cast, (operation, given, wanted), [value])


@_reads("fneg")
def _negation(line: Line) -> Effect:
    type_, _, value = read_operand(line.rest, line.types)
    operation = Operation("fneg", type_.name, line.flags)
    return Effect(arithmetic.cast, (operation, type_, type_), [value])


@_reads("select", "extractelement", "insertelement")
def _by_lanes(line: Line) -> Effect:
    operands = read_operands(line.rest, line.types)
    run = {
        "select": semantics.select,
        "extractelement": semantics.extract_lane,
        "insertelement": semantics.insert_lane,
    }[line.opcode]
    return Effect(run, operands[0].type.count, [operand.value for operand in operands])


@_reads("shufflevector")
def _shuffle(line: Line) -> Effect:
    operands = read_operands(line.rest, line.types)
    counts = operands[0].type.count, operands[2].type.count
    return Effect(semantics.shuffle, counts, [operand.value for operand in operands])


@_reads("extractvalue", "insertvalue")
def _member(line: Line) -> Effect:
    items = split_list(line.rest)
    count = 1 if line.opcode == "extractvalue" else 2
    operands = [read_operand(item, line.types) for item in items[:count]]
    offset, type_ = 0, operands[0].type
    for index in items[count:]:
        inner, type_ = type_.member(int(index))
        offset += inner
    run = semantics.extract_member if count == 1 else semantics.insert_member
    return Effect(run, (offset, type_.bits), [operand.value for operand in operands])


def _atomic(line: Line) -> Effect:
    parts = _ATOMIC.fullmatch(line.rest)
    if not parts:
        raise UnreadableError("an unknown line")
    opcode, text, operation = line.opcode, parts["operands"], ""
    if opcode == "atomicrmw":
        operation, _, text = text.partition(" ")
    items = split_list(text)
    type_ = line.types.parse(items.pop(0) if opcode == "load" else "void")
    operands = [read_operand(item, line.types) for item in items]
    if opcode not in ("load", "fence"):
        type_ = operands[opcode != "store"].type
    head = Atomic(
        opcode,
        operation,
        type_.name if operation.startswith("f") else f"i{type_.bits}",
        tuple(parts["orders"].split()),
        parts["scope"] or "",
        volatile=bool(parts["volatile"]) or "volatile" in line.flags,
        weak=bool(parts["weak"]),
        align=int(parts["align"] or 0),
    )
    if opcode == "cmpxchg":
        type_ = line.types.parse(f"{{ {type_.name}, i1 }}")
    space = operands[opcode == "store"].type.space if operands else 0
    detail = head, space, 0 if opcode == "store" else type_.bits, line.text
    return Effect(semantics.atomic, detail, [operand.value for operand in operands])


_reads("atomicrmw", "cmpxchg", "fence")(_atomic)


@_reads("freeze")
def _freeze(line: Line) -> Effect:
    return Effect(semantics.freeze, line.text, [read_operand(line.rest, line.types).value])


@_reads("call")
def _call(line: Line) -> Effect:
    attributes, rest = split_attributes(line.rest)
    result, rest = line.types.read(_CODE_SPACE.sub("", rest))
    fixed, rest = bracketed(rest) if rest.startswith("(") else ("", rest)
    callee = _CALLEE.fullmatch(rest.lstrip())
    if not callee:
        raise UnreadableError("a call of an expression")
    arguments, rest = bracketed(callee["arguments"])
    group = _TRAILER.fullmatch(rest)
    if not group or (group["tag"] and callee[1] != "llvm.assume"):
        raise UnreadableError("a call with an operand bundle")
    name, operands = (callee[1] or "").strip('"'), read_operands(arguments, line.types)
    values = [operand.value for operand in operands]
    types = (result.name, *(operand.type.name for operand in operands))
    said = [attribute_words(text) for text in (attributes, *(at.attributes for at in operands))]
    site = CallSite(name, types, said, group[1])
    if not name:
        flags = frozenset((callee["keywords"] or "").split())
        # The types say in which registers the operands travel.
        form = f"{callee['assembly'] or fixed} {types}"
        operation = Operation("asm" if callee["assembly"] else "indirect", form, flags)
        pointer = [] if callee["assembly"] else [None]
        unknown = Callee(operation, result, line.text)
        return Effect(semantics.call_unknown, unknown, [*pointer, *values], site)
    if (transfer := _TRANSFER.fullmatch(name)) and isinstance(length := values[2], Constant):
        places = operands[:2]
        bits, kind = 8 * length.value, "" if values[3] == FALSE else "copy"
        accesses = [Access(bits, at.align, at.type.space, kind, line.text) for at in places]
        run = {"memset": semantics.fill, "memcpy": semantics.copy, "memmove": semantics.move}
        # The accesses carry the alignments.
        said = [frozenset(w for w in each if not w.startswith("align ")) for each in said]
        if any(said[3:]):
            raise UnreadableError("an attribute on the length of a copy")
        return Effect(run[transfer[1]], accesses, values[:2], site._replace(places=said))
    if name.startswith("llvm.lifetime."):
        return Effect(semantics.forget, ".start" in name, values, site)
    values += (operand.value for operand in read_operands(group["bundle"] or "", line.types))
    operation = Operation(name, group["tag"] or (" ".join(types) if fixed else ""), line.flags)
    return Effect(semantics.call, Callee(operation, result, line.text), values, site)


@_reads("va_arg")
def _next_argument(line: Line) -> Effect:
    first, second = split_list(line.rest)
    type_ = line.types.parse(second)
    callee = Callee(Operation(line.opcode, type_.name), type_, line.text)
    return Effect(semantics.call_unknown, callee, [read_operand(first, line.types).value])


@_reads("phi")
def _phi(line: Line) -> Effect:
    type_, rest = line.types.read(line.rest)
    values: list[Value] = []
    for incoming in split_list(rest):
        value, _ = split_list(bracketed(incoming)[0])
        values += (read_value(value, type_, line.types), None)
    return Effect(semantics.nothing, None, values)


@_reads("br")
def _branch(line: Line) -> Effect:
    *condition, last = split_list(line.rest)
    if last != f"label {HOLE}" or condition[1:] != [last] * bool(condition):
        raise UnreadableError("an unknown line")
    values = [read_operand(condition[0], line.types).value, None] if condition else []
    return Effect(semantics.nothing, None, [*values, None])


@_reads("switch")
def _switch(line: Line) -> Effect:
    parts = _SWITCH.fullmatch(line.rest)
    if not parts:
        raise UnreadableError("an unknown line")
    cases = parts[2].split(f", label {HOLE}")[:-1]
    numbers = [read_operand(case.strip(), line.types).value for case in cases]
    tested = read_operand(parts[1], line.types).value
    return Effect(semantics.nothing, numbers, [tested, *[None] * (1 + len(cases))])


@_reads("ret", "unreachable")
def _return(line: Line) -> Effect:
    if line.rest == ("void" if line.opcode == "ret" else ""):
        return Effect(semantics.nothing, None, [Undefined(0)])
    return Effect(semantics.nothing, None, [read_operand(line.rest, line.types).value])
