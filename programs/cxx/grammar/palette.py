"""Draw the few types that one program is made of. Later ones are built from earlier ones."""

from collections.abc import Callable
from string import ascii_lowercase
from typing import get_args

from msgspec import structs

from ....corpus.launch import Dimension
from ..tree import types
from ..tree.layout import has_known_layout, is_dense, layout
from ..tree.nodes import Declare, Read, Variable
from ..tree.types import (
    BOOL,
    FLOAT,
    FLOAT4,
    INT,
    UINT,
    Array,
    Enum,
    Field,
    Flavour,
    Pointer,
    Record,
    Sampling,
    Scalar,
    Texture,
    Type,
    Vector,
    scalar_of,
)
from ..tree.values import simplest
from .builder import RECORDS, Avoided, Builder

TypeRule = Callable[[Builder], Type | None]
_LARGEST = 96
"""In bytes. Large objects cost compile time and show nothing new."""
_SIMPLE: dict[str, TypeRule] = {}
_COMPOUND: dict[str, TypeRule] = {}
_STANDARD: dict[str, tuple[Scalar, ...]] = {
    "narrow-integers": (types.CHAR, types.UCHAR, types.SHORT, types.USHORT),
    "long-integers": (types.LONG, types.ULONG),
    "half": (types.HALF,),
    "double": (types.DOUBLE,),
}


def draw_types(builder: Builder) -> None:
    builder.types = dict.fromkeys((INT, FLOAT, FLOAT4, builder.pick((UINT, BOOL, UINT))), "")
    for rules, count in ((_SIMPLE, 4), (_COMPOUND, builder.choices.between(2, 4))):
        features = [feature for feature in rules if feature in builder.features]
        drawn = [builder.pick(features) for _ in range(count if features else 0)]
        for feature in [*drawn, *(each for each in features if each in builder.limits.always)]:
            _add(builder, feature, rules[feature](builder))


def _add(builder: Builder, feature: str, type: Type | None) -> None:
    if type is None or type in builder.types or layout(type).size > _LARGEST:
        return
    try:
        for held in type.within:
            variable = Variable(held, 0)
            builder.vet(Declare(simplest(held), variable))
            builder.vet(Read(held, variable))
    except Avoided:
        if feature not in builder.limits.always or feature in builder.types.values():
            return
        builder.insisted.add(type)
    builder.types[type] = feature


def _rule(table: dict[str, TypeRule], feature: str) -> Callable[[TypeRule], TypeRule]:
    return lambda rule: table.setdefault(feature, rule)


def _one_of(scalars: tuple[Scalar, ...]) -> TypeRule:
    return lambda builder: builder.pick(scalars)


_SIMPLE |= {feature: _one_of(scalars) for feature, scalars in _STANDARD.items()}
_SIMPLE["int128"] = _one_of((types.INT128, types.UINT128))


def _element(builder: Builder) -> Scalar:
    allowed = [
        each for name, group in _STANDARD.items() if name in builder.features for each in group
    ]
    return builder.pick([INT, UINT, FLOAT, *allowed])


def _integer(builder: Builder) -> Scalar:
    element = _element(builder)
    return UINT if element.is_float else element


def _member(builder: Builder, fits: Callable[[Type], bool] = lambda _: True) -> Type:
    """Mostly one of the program's latest types, so that they nest."""
    known = [type for type in builder.types if fits(type)]
    if builder.chance(0.35) or not known:
        return _element(builder)
    return builder.pick(known[-3:] if builder.chance(0.6) else known)


def _record(flavour: Flavour, members: list[Type], alignment: int = 0, first: int = 0) -> Record:
    named = zip(ascii_lowercase[first:], members, strict=False)
    fields = (Field(name, type, default=index + 1) for index, (name, type) in enumerate(named))
    return Record(flavour, tuple(fields), alignment)


def _members(builder: Builder, fits: Callable[[Type], bool] = lambda _: True) -> list[Type]:
    return [_member(builder, fits) for _ in range(builder.pick((2, 1, 2, 3, 3, 4)))]


@_rule(_SIMPLE, "bit-precise-integers")
def _bit_precise(builder: Builder) -> Type:
    return types.integer(builder.pick((7, 13, 24, 37)), signed=builder.chance(0.5))


@_rule(_SIMPLE, "enums")
def _enum(builder: Builder) -> Type:
    return Enum(_integer(builder), builder.chance(0.5))


@_rule(_SIMPLE, "vectors")
@_rule(_COMPOUND, "vectors")
def _vector(builder: Builder) -> Type:
    element = _element(builder)
    return Vector(element, builder.pick((2, 4, 2, 4, 4, 8) if element.bits < 64 else (2, 2, 4)))


@_rule(_SIMPLE, "vec3")
def _vec3(builder: Builder) -> Type:
    return Vector(_element(builder), 3)


@_rule(_SIMPLE, "bool-vectors")
def _bool_vector(builder: Builder) -> Type:
    return Vector(BOOL, builder.pick((4, 2, 8, 3)))


@_rule(_SIMPLE, "stored-textures")
def _texture(builder: Builder) -> Type:
    if builder.chance(0.25):
        return Sampling()
    return Texture(builder.pick(get_args(Dimension)), 4 * builder.chance(0.15))


@_rule(_COMPOUND, "arrays")
def _array(builder: Builder) -> Type:
    record = builder.some_type(RECORDS) if builder.chance(0.5) else None
    return Array(record or _member(builder), builder.pick((2, 1, 2, 3, 4, 2, 3, 12)))


@_rule(_COMPOUND, "structs")
def _struct(builder: Builder) -> Type:
    first, *rest = _record("struct", _members(builder)).fields
    if isinstance(first.type, Scalar) and builder.wants("volatile", 0.5):
        first = structs.replace(first, volatile=True)
    return Record("struct", (first, *rest))


@_rule(_COMPOUND, "packed-structs")
def _packed(builder: Builder) -> Type:
    # Copying a record binds a reference to it, which must be aligned.
    members = _members(builder, lambda type: not any(isinstance(t, Record) for t in type.within))
    return _record("packed struct", members)


@_rule(_COMPOUND, "aligned-structs")
def _aligned(builder: Builder) -> Type:
    members = _members(builder)
    natural = max(layout(member).alignment for member in members)
    return _record("over-aligned struct", members, max(2 * natural, builder.pick((8, 16, 32))))


@_rule(_SIMPLE, "empty-structs")
def _empty(_: Builder) -> Type:
    return _record("struct", [])


@_rule(_COMPOUND, "bit-fields")
def _bit_fields(builder: Builder) -> Type:
    packed = builder.wants("packed-structs", 0.6)
    fields = []
    for name in ascii_lowercase[: builder.choices.between(2, 4)]:
        type = BOOL if builder.chance(0.1) else builder.some_type(("enum",)) or _integer(builder)
        type = type if builder.chance(0.5) else _integer(builder)
        bits = builder.choices.between(1, max(scalar_of(type).bits - 1, 1))
        if builder.chance(0.8):
            fields.append(Field(name, type, bits, volatile=builder.wants("volatile", 0.5)))
        else:
            fields.append(Field(name, _element(builder) if packed else _member(builder)))
    return Record("packed bit-field struct" if packed else "bit-field struct", tuple(fields))


@_rule(_COMPOUND, "inheritance")
def _derived(builder: Builder) -> Type:
    base = builder.some_type(("struct", "class"))
    if not isinstance(base, Record) or base.flavour == "derived struct":
        base = _record("struct", _members(builder))
    own = _record("struct", _members(builder)[:2], first=len(base.fields))
    return Record("derived struct", (Field("base", base), *own.fields))


@_rule(_COMPOUND, "unions")
def _union(builder: Builder) -> Type:
    def member() -> Type:
        if builder.chance(0.5):
            return _member(builder, lambda type: type.trivial and has_known_layout(type))
        if builder.chance(0.5):
            return Array(_integer(builder), builder.pick((2, 4)))
        first = BOOL if builder.chance(0.3) else _element(builder)
        return _record("struct", [first, _element(builder)])

    members = [member() for _ in range(builder.pick((2, 2, 3)))]
    if builder.chance(0.6):  # the others can be read only where this covers them with integers
        members.sort(key=lambda type: (not is_dense(type), -layout(type).size))
    return Record("union", _record("union", members).fields, rotation=builder.below(len(members)))


@_rule(_COMPOUND, "classes")
def _class(builder: Builder) -> Type:
    flavours: list[Flavour] = [each for each in get_args(Flavour) if Record(each, ()).runs_code]
    members = _members(builder, lambda type: not isinstance(type, Array))
    return _record(builder.pick(flavours), members)


@_rule(_COMPOUND, "pointers")
def _pointer(builder: Builder) -> Type:
    target = _member(builder)
    extent = builder.pick((1, 1, 1, 2, 0))
    if isinstance(target, Array):
        target, extent = target.element, target.length
    if isinstance(target, Array):
        return target
    if isinstance(target, Scalar | Vector) and builder.wants("volatile", 0.5):
        return Pointer(target, extent=extent, qualifier="volatile")
    return Pointer(target, extent=extent, qualifier="const" if builder.wants("const", 0.3) else "")


@_rule(_SIMPLE, "address-spaces")
def _spaced_pointer(builder: Builder) -> Type:
    # A record's copy constructor takes no reference into a numbered address space.
    target = _member(builder, lambda type: isinstance(type, Scalar | Vector))
    space = builder.pick(get_args(types.Space)[1:])
    qualifier = "const" if space == "constant" else ""
    return Pointer(target, space, builder.pick((1, 1, 2, 0)), qualifier)
