"""Spell types, and declare each the first time that it is spelled."""

from collections.abc import Iterator
from itertools import product

from ..tree import types
from ..tree.nodes import TRACE, Literal
from ..tree.types import Array, Field, Pointer, Record, Scalar, Type, Vector
from .unit import Unit

ENUMERATORS = {0: "Off", 1: "On", 5: "Auto"}
_SPACES = {"global": 1, "shared": 3, "constant": 4, "private": 5}


def short_name(type: Type) -> str:
    """A scalar's or a vector's name in one word, such as `ushort4`."""
    if isinstance(type, Vector):
        return f"{short_name(type.element)}{type.length}"
    assert isinstance(type, Scalar)
    short = {"unsigned": "uint", "_Float16": "half"}
    return short.get(type.name, type.name.replace("nsigned ", ""))


def spell(unit: Unit, type: Type, declarator: str = "", qualifier: str = "") -> str:
    """The declaration of `declarator`, or with none the type's own name."""
    if isinstance(type, Scalar) and not type.bit_precise:
        name = type.name
    elif isinstance(type, Array):
        return spell(unit, type.element, f"{declarator}[{type.length}]", qualifier)
    elif isinstance(type, Pointer):
        return _spell_pointer(unit, type, f"{qualifier} {declarator}".strip())
    elif (name := unit.known.get(type)) is None:
        name = unit.known[type] = _declare(unit, type)
    return f"{qualifier} {name} {declarator}".strip()


def _spell_pointer(unit: Unit, type: Pointer, declarator: str) -> str:
    qualifier = type.qualifier
    if type.space != "generic":
        unit.portable = False
        qualifier += f" __attribute__((address_space({_SPACES[type.space]})))"
    declarator = "*&"[type.reference] + declarator
    if isinstance(type.target, Array):
        declarator = f"({declarator})"
    return spell(unit, type.target, declarator, qualifier.strip())


def _declare(unit: Unit, type: Type) -> str:
    if isinstance(type, Scalar):
        name = f"{'i' if type.signed else 'u'}{type.bits}"
        return unit.declare(name, f"typedef {type.name} {name};")
    if isinstance(type, Vector):
        name = short_name(type)
        attribute = f"__attribute__((ext_vector_type({type.length})))"
        return unit.declare(name, f"typedef {type.element.name} {name} {attribute};")
    if isinstance(type, types.Enum):
        enumerators = ", ".join(f"@{name} = {value}" for value, name in ENUMERATORS.items())
        head = f"enum {'class ' if type.scoped else ''}@ : {type.base.name}"
        return unit.declare("E", f"{head} {{ {enumerators} }};")
    if isinstance(type, Record):
        # Each gets a name of its own, even if another reads the same: the layout depends on it.
        text, name = _record(unit, type), unit.fresh("U" if type.union else "S")
        return unit.declare(name, text.replace("@", name))
    if isinstance(type, types.Sampling):
        return spell(unit, types.INT4)
    if isinstance(type, types.Texture) and unit.texture_pointers:
        return unit.declare(
            "descriptor", "typedef int descriptor __attribute__((vector_size(32)));"
        )
    return "__amdgpu_texture_t" if isinstance(type, types.Texture) else "void"


def _record(unit: Unit, record: Record) -> str:
    fields = [field for field in record.fields if not field.base]
    if record.rotation:
        fields.insert(record.rotation, fields.pop(0))
    head = "union" if record.union else "struct"
    head += f" alignas({record.alignment})" * bool(record.alignment)
    head += " __attribute__((packed))" * record.packed + " @"
    if bases := [spell(unit, field.type) for field in record.fields if field.base]:
        head += f" : {', '.join(bases)}"
    members = " ".join(_field(unit, record, field) for field in fields)
    if methods := [*_special_members(unit, record), *_accessors(unit, record)]:
        return "\n  ".join([f"{head} {{", members, *methods]) + "\n};"
    return f"{head} {{ {members} }};" if members else f"{head} {{}};"


def _field(unit: Unit, record: Record, field: Field) -> str:
    text = spell(unit, field.type, field.name, "volatile" * field.volatile)
    if field in record.defaulted:
        return f"{text} = {_default(unit, field) or '{}'};"
    return f"{text} : {field.bits};" if field.bits else f"{text};"


def _default(unit: Unit, field: Field) -> str:
    return unit.text(Literal(field.type, field.default)) if isinstance(field.type, Scalar) else ""


def _accessors(unit: Unit, record: Record) -> Iterator[str]:
    for field, const in product(record.fields, ("", " const")):
        if field.accessor:
            head = spell(unit, field.type, f"&get_{field.name}(){const}", const)
            yield f"__device__ {head} {{ return {field.name}; }}"


def _special_members(unit: Unit, record: Record) -> Iterator[str]:
    """Each adds to the trace. It takes no extra parameters, so it finds its own lane."""

    def method(head: str, weight: int, values: dict[Field, str], rest: str = "") -> str:
        starts = [f"{spell(unit, f.type) if f.base else f.name}({values[f]})" for f in values]
        seen = [f"(unsigned){f.name}" for f in fields if f.type.sort == "integer"]
        trace = unit.text(TRACE).replace("lane", "__builtin_amdgcn_workitem_id_x()")
        body = f"{trace} += {' ^ '.join([f'{weight}u', *seen[:1]])}; {rest}"
        return f"__device__ {head}{' : ' * bool(starts)}{', '.join(starts)} {{ {body}}}"

    fields = record.fields
    if "constructor" in record.specials:
        yield method("@()", 1, {f: _default(unit, f) for f in fields if f not in record.defaulted})
        if parameters := ", ".join(spell(unit, f.type, f.name) for f in fields):
            yield method(f"@({parameters})", 0x10, {f: f.name for f in fields})
    if "copy constructor" in record.specials:
        bases = {f: spell(unit, f.type, "&") for f in fields if f.base}
        copies = {f: f"(const {bases[f]})other" if f.base else f"other.{f.name}" for f in fields}
        yield method("@(const @ &other)", 0x100, copies)
        targets = {f: f"({bases[f]})*this" if f.base else f.name for f in fields}
        steps = "".join(f"{targets[f]} = {copies[f]}; " for f in fields)
        yield method("@ &operator=(const @ &other)", 0x1000, {}, f"{steps}return *this; ")
    if "destructor" in record.specials:
        yield method("~@()", 0x10000, {})
