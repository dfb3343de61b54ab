"""Spell types, and declare each the first time that it is spelled."""

from ..tree.nodes import TRACE, Literal
from ..tree.types import (
    CONSTRUCTED,
    INT4,
    Array,
    Enum,
    Field,
    Pointer,
    Record,
    Sampling,
    Scalar,
    Texture,
    Type,
    Vector,
)
from .unit import Unit

ENUMERATORS = {0: "Off", 1: "On", 5: "Auto"}
_SPACES = {"global": 1, "shared": 3, "constant": 4, "private": 5}


def short_name(type: Type) -> str:
    """A scalar's or a vector's name in one word, such as `ushort4`."""
    if isinstance(type, Vector):
        return f"{short_name(type.element)}{type.length}"
    assert isinstance(type, Scalar)
    return {"unsigned": "uint", "_Float16": "half"}.get(
        type.name, type.name.replace("nsigned ", "")
    )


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
    if isinstance(type, Enum):
        enumerators = ", ".join(f"@{name} = {value}" for value, name in ENUMERATORS.items())
        head = f"enum {'class ' if type.scoped else ''}@ : {type.base.name}"
        return unit.declare("E", f"{head} {{ {enumerators} }};")
    if isinstance(type, Record):
        return unit.declare("U" if type.flavour == "union" else "S", _record(unit, type))
    if isinstance(type, Sampling):
        return spell(unit, INT4)
    return "__amdgpu_texture_t" if isinstance(type, Texture) else "void"


def _record(unit: Unit, record: Record) -> str:
    fields, head = record.fields, "struct @"
    if record.flavour == "union":
        others = fields[1:]
        fields, head = (
            (*others[: record.rotation], *fields[:1], *others[record.rotation :]),
            "union @",
        )
    elif record.packed:
        head = "struct __attribute__((packed)) @"
    elif record.alignment:
        head = f"struct alignas({record.alignment}) @"
    elif base := base_of(record):
        fields, head = fields[1:], f"struct @ : {spell(unit, base.type)}"
    members = " ".join(_field(unit, record, field) for field in fields)
    if methods := _methods(unit, record):
        return "\n  ".join([f"{head} {{", members, *methods]) + "\n};"
    return f"{head} {{ {members} }};" if members else f"{head} {{}};"


def base_of(record: Record) -> Field | None:
    derived = record.flavour == "derived struct" and record.fields
    return record.fields[0] if derived and isinstance(record.fields[0].type, Record) else None


def _field(unit: Unit, record: Record, field: Field) -> str:
    text = spell(unit, field.type, field.name, "volatile" * field.volatile)
    if field.bits:
        return f"{text} : {field.bits};"
    if record.flavour == "struct with default initialisers" and field.type.zeroable:
        return f"{text} = {_default(unit, field) or '{}'};"
    return f"{text};"


def _default(unit: Unit, field: Field) -> str:
    return unit.text(Literal(field.type, field.default)) if isinstance(field.type, Scalar) else ""


def _methods(unit: Unit, record: Record) -> list[str]:
    def method(head: str, initialisers: list[str], weight: int) -> str:
        start = f" : {', '.join(initialisers)}" if initialisers else ""
        seen = [f"(unsigned){f.name}" for f in record.fields if f.type.sort == "integer"]
        effect = f"{_trace(unit)} += {' ^ '.join([f'{weight}u', *seen[:1]])};"
        return f"__device__ {head}{start} {{ {effect} }}"

    fields = record.fields
    if record.flavour == "class with a destructor":
        return [method("~@()", [], 0x10000)]
    if record.flavour not in CONSTRUCTED:
        return []
    methods = [method("@()", [f"{f.name}({_default(unit, f)})" for f in fields], 1)]
    if fields:
        parameters = ", ".join(spell(unit, f.type, f.name) for f in fields)
        methods.append(method(f"@({parameters})", [f"{f.name}({f.name})" for f in fields], 0x10))
    if record.flavour == "class with a copy constructor":
        copies = [f"{f.name}(other.{f.name})" for f in fields]
        methods.append(method("@(const @ &other)", copies, 0x100))
        steps = "".join(f"{f.name} = other.{f.name}; " for f in fields)
        assignment = method("@ &operator=(const @ &other)", [], 0x1000)
        methods.append(assignment.removesuffix("}") + f"{steps}return *this; }}")
    return methods


def _trace(unit: Unit) -> str:
    """A method takes no extra parameters, so it finds its own lane."""
    return unit.text(TRACE).replace("lane", "__builtin_amdgcn_workitem_id_x()")
