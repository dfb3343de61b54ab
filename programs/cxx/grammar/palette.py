"""Draw the few types that one program is made of. Later ones are built from earlier ones."""

from collections.abc import Callable
from functools import partial
from string import ascii_lowercase
from typing import get_args

from msgspec import structs

from ....corpus.launch import Dimension
from ..tree import types
from ..tree.layout import is_dense, layout
from ..tree.nodes import Declare, Read, Variable
from ..tree.types import BOOL, FLOAT, INT, UINT, Array, Field, Pointer, Record, Scalar, Type, Vector
from ..tree.values import simplest
from .builder import RECORDS, Avoided, Builder

TypeRule = Callable[[Builder], Type | None]
_LARGEST = 96
"""In bytes. Large objects cost compile time and show nothing new."""
_COMBINED = 0.35
"""How often a record that is drawn for one feature has another too."""
_STANDARD: dict[str, tuple[Scalar, ...]] = {
    "narrow-integers": (types.CHAR, types.UCHAR, types.SHORT, types.USHORT),
    "long-integers": (types.LONG, types.ULONG),
    "half": (types.HALF,),
    "double": (types.DOUBLE,),
}


def draw_types(builder: Builder) -> None:
    builder.types = dict.fromkeys((INT, FLOAT, types.FLOAT4, builder.pick((UINT, BOOL, UINT))), "")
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


def _element(builder: Builder) -> Scalar:
    groups = (group for feature, group in _STANDARD.items() if feature in builder.features)
    return builder.pick(sum(groups, (INT, UINT, FLOAT)))


def _integer(builder: Builder) -> Scalar:
    element = _element(builder)
    return UINT if element.is_float else element


def _member(builder: Builder, fits: Callable[[Type], bool] = lambda _: True) -> Type:
    """Mostly one of the program's latest types, so that they nest."""
    known = [type for type in builder.types if fits(type)]
    if builder.chance(0.35) or not known:
        return _element(builder)
    return builder.pick(known[-3:] if builder.chance(0.6) else known)


def _fields(members: list[Type], first: int = 0) -> tuple[Field, ...]:
    named = zip(ascii_lowercase[first:], members, strict=False)
    return tuple(Field(name, type, default=index + 1) for index, (name, type) in enumerate(named))


def _vector(builder: Builder) -> Type:
    element = _element(builder)
    return Vector(element, builder.pick((2, 4, 2, 4, 4, 8) if element.bits < 64 else (2, 2, 4)))


def _texture(builder: Builder) -> Type:
    if builder.chance(0.25):
        return types.Sampling()
    return types.Texture(builder.pick(get_args(Dimension)), 4 * builder.chance(0.15))


def _array(builder: Builder) -> Type:
    record = builder.some_type(RECORDS) if builder.chance(0.5) else None
    return Array(record or _member(builder), builder.pick((2, 1, 2, 3, 4, 2, 3, 12)))


def _record(feature: str, builder: Builder) -> Type | None:
    def has(option: str) -> bool:
        return option == feature or builder.wants(option, _COMBINED)

    def fits(type: Type) -> bool:
        return structs.replace(record, fields=(Field("", type),)).valid

    record = Record((), _specials(builder) if has("classes") else (), has("packed-structs"))
    bases = _bases(builder) if has("inheritance") else ()
    count = builder.pick((2, 1, 1, 2, 0) if bases else (2, 1, 2, 3, 3, 4))
    inherited = sum(len(base.type.parts) for base in bases)
    own = _fields([_member(builder, fits) for _ in range(count)], inherited)
    if has("bit-fields"):
        own = tuple(_bit_field(builder, each) if builder.chance(0.8) else each for each in own)
    own = tuple(_qualified(builder, each, packed=record.packed) for each in own)
    record = structs.replace(record, fields=bases + own)
    record = _aligned(builder, record) if has("aligned-structs") else record
    return record if record.valid else None


def _specials(builder: Builder) -> tuple[types.Special, ...]:
    every = get_args(types.Special)
    drawn = {builder.pick(every), *(each for each in every if builder.chance(0.2))}
    drawn |= {"constructor"} if "copy constructor" in drawn else set()
    return tuple(each for each in every if each in drawn)


def _bases(builder: Builder) -> tuple[Field, ...]:
    bases: list[Type] = []
    for _ in range(builder.pick((1, 1, 2))):
        base = builder.some_type(("struct", "class"))
        if not base or base in bases:
            members = [_member(builder) for _ in range(builder.pick((2, 1, 2, 3, 0)))]
            base = Record(_fields(members, sum(len(each.parts) for each in bases)))
        bases.append(base)
    return tuple(Field(f"base{at or ''}", base, base=True) for at, base in enumerate(bases))


def _bit_field(builder: Builder, field: Field) -> Field:
    type = BOOL if builder.chance(0.1) else builder.some_type(("enum",)) or _integer(builder)
    type = type if builder.chance(0.5) else _integer(builder)
    bits = builder.choices.between(1, max(types.scalar_of(type).bits - 1, 1))
    return Field(field.name, type, bits)


def _qualified(builder: Builder, field: Field, *, packed: bool) -> Field:
    if (field.bits or isinstance(field.type, Scalar)) and builder.wants("volatile", 0.3):
        return structs.replace(field, volatile=True)
    referable = isinstance(field.type, Scalar | Vector) and not (packed or field.bits)
    return structs.replace(field, accessor=referable and builder.wants("methods", 0.4))


def _aligned(builder: Builder, record: Record) -> Record:
    natural = max((layout(part).alignment for part in record.parts), default=1)
    return structs.replace(record, alignment=max(2 * natural, builder.pick((8, 16, 32))))


def _union(builder: Builder) -> Type:
    def member() -> Type:
        if builder.chance(0.5):
            return _member(builder, lambda type: type.trivial)
        if builder.chance(0.5):
            return Array(_integer(builder), builder.pick((2, 4)))
        first = BOOL if builder.chance(0.3) else _element(builder)
        return Record(_fields([first, _element(builder)]))

    members = [member() for _ in range(builder.pick((2, 2, 3)))]
    if builder.chance(0.6):  # the others can be read only where this covers them with integers
        members.sort(key=lambda type: (not is_dense(type), -layout(type).size))
    union = Record(_fields(members), union=True, rotation=builder.below(len(members)))
    return _aligned(builder, union) if builder.wants("aligned-structs", _COMBINED) else union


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


def _spaced_pointer(builder: Builder) -> Type:
    # A record's copy constructor takes no reference into a numbered address space.
    target = _member(builder, lambda type: isinstance(type, Scalar | Vector))
    space = builder.pick(get_args(types.Space)[1:])
    qualifier = "const" if space == "constant" else ""
    return Pointer(target, space, builder.pick((1, 1, 2, 0)), qualifier)


_SIMPLE: dict[str, TypeRule] = {
    **{name: lambda b, group=group: b.pick(group) for name, group in _STANDARD.items()},
    "int128": lambda b: b.pick((types.INT128, types.UINT128)),
    "bit-precise-integers": lambda b: types.integer(b.pick((7, 13, 24, 37)), signed=b.chance(0.5)),
    "enums": lambda b: types.Enum(_integer(b), b.chance(0.5)),
    "vectors": _vector,
    "vec3": lambda b: Vector(_element(b), 3),
    "bool-vectors": lambda b: Vector(BOOL, b.pick((4, 2, 8, 3))),
    "stored-textures": _texture,
    "empty-structs": lambda _: Record(()),
    "address-spaces": _spaced_pointer,
}
_RECORDS = "structs", "packed-structs", "aligned-structs", "bit-fields", "inheritance", "classes"
_COMPOUND: dict[str, TypeRule] = {name: partial(_record, name) for name in _RECORDS}
_COMPOUND |= {"vectors": _vector, "arrays": _array, "unions": _union, "pointers": _pointer}
