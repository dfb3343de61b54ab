"""How expressions print."""

import math

from ..tree import nodes, types
from ..tree.nodes import Construct, Convert, Expression, Literal, Member, Place, Temporary, Variable
from ..tree.types import BOOL, INT, VOID, Enum, Pointer, Record, Scalar, Vector, promoted, scalar_of
from ..tree.values import all_items
from . import guards
from .guards import cast
from .types import ENUMERATORS, spell
from .unit import Loose, Prefixed, Unit, postfixable, prints, tight

_PRVALUES = (Construct, Convert, Literal, nodes.Call, nodes.Intrinsic, nodes.Unary)
_SUFFIXES = {"int": "", "unsigned": "u", "long": "l", "unsigned long": "ul"}
_FLOAT_SUFFIXES = {16: "f16", 32: "f", 64: ""}


def converted(unit: Unit, value: Expression) -> str:
    """For a context that converts to the value's type by itself."""
    if isinstance(value, Convert) and value.style == "implicit":
        return _convertible(unit, value)
    if isinstance(value, Literal) and isinstance(value.type, Scalar) and value.type.is_integer:
        return _digits(int(value.value), "")
    if isinstance(value, Literal) and isinstance(value.type, Pointer):
        return "nullptr"
    return unit.text(value)


def initialiser(unit: Unit, value: Expression) -> str:
    return _braces(unit, value) if isinstance(value, Construct) else converted(unit, value)


def _braces(unit: Unit, value: Construct) -> str:
    type, items = value.type, value.items
    constructed = isinstance(type, Record) and "constructor" in type.specials
    if not type.zeroable or (items and (constructed or isinstance(type, Vector))):
        items = all_items(value)
    texts = [_item(unit, item, named=constructed) for item in items]
    if isinstance(type, Record) and type.union and type.fields:
        return f"{{.{type.fields[0].name} = {texts[0] if texts else '{}'}}}"
    return f"{{{', '.join(texts)}}}"


def _item(unit: Unit, item: Expression, *, named: bool) -> str:
    # Braces refuse a narrowing conversion, and a bare list could pick the copy constructor.
    if isinstance(item, Literal) or (isinstance(item, Construct) and not named):
        return initialiser(unit, item)
    return unit.text(item)


@prints(Construct)
def _construct(unit: Unit, value: Construct) -> str:
    if value.type == VOID:
        return Prefixed("(void)0")
    return spell(unit, value.type) + _braces(unit, value)


def _digits(number: int, suffix: str) -> str:
    if number in (-1 << 31, -1 << 63):
        return Loose(f"{number + 1}{suffix} - 1")
    if number < 0:
        return Prefixed(f"{number}{suffix}")
    # A hexadecimal literal past 31 bits would be unsigned unless it has a suffix that says so.
    hexadecimal = number >= 1 << 16 and ("u" in suffix or not suffix or number < 1 << 31)
    return f"{number:#x}{suffix}" if hexadecimal else f"{number}{suffix}"


@prints(Literal)
def _literal(unit: Unit, literal: Literal) -> str:
    type, value = literal.type, literal.value
    if isinstance(type, Pointer):
        return cast(unit, type, "nullptr")
    if isinstance(type, Enum) and value in ENUMERATORS:
        name = spell(unit, type)
        return f"{name}::" * type.scoped + name + ENUMERATORS[int(value)]
    if type == BOOL:
        return "true" if value else "false"
    if isinstance(type, Scalar) and type.is_float:
        suffix = _FLOAT_SUFFIXES[type.bits]
        text = f"__builtin_inf{suffix}()" if math.isinf(value) else f"{abs(float(value))}{suffix}"
        return Prefixed(f"-{text}") if math.copysign(1, value) < 0 else text
    if isinstance(type, Scalar) and type.name in _SUFFIXES:
        return _digits(int(value), _SUFFIXES[type.name])
    return cast(unit, type, _digits(int(value), ""))


@prints(nodes.Lane)
def _lane(unit: Unit, _: nodes.Lane) -> str:
    return unit.lane()


@prints(nodes.Descriptor)
def _descriptor(unit: Unit, value: nodes.Descriptor) -> str:
    return unit.text(Variable(value.type, 0, "argument", value))


def _is_bit_field(place: Place) -> bool:
    return isinstance(place, Member) and place.bits > 0


def _of_own_type(unit: Unit, place: Place, text: str) -> str:
    """A narrow bit-field promotes to int, whatever its declared type."""
    wide = _is_bit_field(place) and scalar_of(place.type).bits >= 32 and place.type != INT
    return cast(unit, place.type, text) if wide else text


@prints(nodes.Read)
def _read(unit: Unit, read: nodes.Read) -> str:
    return _of_own_type(unit, read.place, unit.text(read.place))


def effect(unit: Unit, value: nodes.Assign | nodes.Increment) -> str:
    target = unit.text(value.place)
    if isinstance(value, nodes.Assign):
        return Loose(f"{tight(target)} {value.operator}= {_assigned(unit, value)}")
    scalar = scalar_of(value.place.type)
    if scalar.signed and promoted(scalar) == scalar:
        target = f"({tight(target)} >>= 1)"
    if value.postfix:
        return postfixable(target) + value.operator
    return Prefixed(value.operator + tight(target))


@prints(nodes.Assign)
@prints(nodes.Increment)
def _effect(unit: Unit, value: nodes.Assign | nodes.Increment) -> str:
    return _of_own_type(unit, value.place, effect(unit, value))


def _assigned(unit: Unit, assign: nodes.Assign) -> str:
    """The right side. The target cannot be guarded, so signed arithmetic is done unsigned."""
    value, operator = assign.value, assign.operator
    if not operator:
        return converted(unit, value)
    target, bit_field = scalar_of(assign.place.type), _is_bit_field(assign.place)
    if target.is_float or operator in "&|^":
        return unit.text(value)
    if operator in "/%":
        return guards.divisor(unit, value)
    if operator in ("<<", ">>"):
        return guards.shift_count(unit, value, min(target.bits, 32) if bit_field else target.bits)
    other = scalar_of(value.type)
    working = types.common(INT if bit_field and target.bits == 32 else target, other)
    fits = target.bits + other.bits < 32 or (operator != "*" and max(target.bits, other.bits) < 32)
    fits = fits and not target.bit_precise
    if isinstance(assign.place.type, Vector) or fits or not (working.signed or bit_field):
        return unit.text(value)
    return cast(unit, types.integer(working.bits, signed=False), unit.text(value))


@prints(nodes.Address)
def _address(unit: Unit, address: nodes.Address) -> str:
    type, place = address.type, address.place
    assert isinstance(type, Pointer)
    if isinstance(place, Temporary):
        # Bound to an lvalue, the reference would see later writes, and could outlive it.
        text = unit.text(place.value)
        return text if isinstance(place.value, _PRVALUES) else cast(unit, place.type, text)
    text = unit.text(place)
    if type.reference:
        return text
    decays = isinstance(place.type, types.Array)
    text = text if decays else Prefixed(f"&{tight(text)}")
    return text if type.space == "generic" else cast(unit, type, text)


@prints(nodes.Offset)
def _offset(unit: Unit, offset: nodes.Offset) -> str:
    assert isinstance(offset.pointer.type, Pointer)
    extent = offset.pointer.type.extent
    pointer, index = unit.operand(offset.pointer), tight(guards.below(unit, offset.index, extent))
    return Loose(
        f"{pointer} + {extent - 1} - {index}" if offset.backwards else f"{index} + {pointer}"
    )


@prints(nodes.Distance)
def _distance(unit: Unit, distance: nodes.Distance) -> str:
    pointer = nodes.Read(distance.pointer.type, distance.pointer)
    left, right = (
        unit.operand(nodes.Offset(pointer.type, pointer, index))
        for index in (distance.left, distance.right)
    )
    return Loose(f"{left} {distance.operator} {right}")


@prints(nodes.Unary)
def _unary(unit: Unit, unary: nodes.Unary) -> str:
    overflows = unary.operator == "-" and scalar_of(unary.operand.type).signed
    if overflows and unary.operand.type == unary.type:
        text = guards.odd(unit, unary.operand)
    else:
        text = unit.text(unary.operand)
    # Two signs in a row would read as an increment.
    return Prefixed(unary.operator + (f"({text})" if text[0] in "+-" else tight(text)))


@prints(nodes.Binary)
def _binary(unit: Unit, binary: nodes.Binary) -> str:
    if binary.operator == ",":
        return f"({discarded(unit, binary.left)}, {unit.text(binary.right)})"
    left, right = _operands(unit, binary)
    return Loose(f"{tight(left)} {binary.operator} {tight(right)}")


def _operands(unit: Unit, binary: nodes.Binary) -> tuple[str, str]:
    operator, left, right = binary.operator, binary.left, binary.right
    result = scalar_of(binary.type)
    if result.is_integer:
        if operator in "/%":
            return unit.text(left), guards.divisor(unit, right)
        if operator == "<<" and result.signed:
            half = result.bits // 2
            return guards.below(unit, left, 1 << min(half, 63)), guards.shift_count(
                unit, right, half
            )
        if operator in ("<<", ">>"):
            return unit.text(left), guards.shift_count(unit, right, result.bits)
        if result.signed and operator in "+-*":
            guard = guards.factor if operator == "*" else guards.summand
            return guard(unit, left, result), guard(unit, right, result)
    return unit.text(left), unit.text(right)


def discarded(unit: Unit, value: Expression) -> str:
    if isinstance(value, nodes.Assign | nodes.Increment):
        return effect(unit, value)
    if value.type == VOID or isinstance(value, nodes.Call):
        return unit.text(value)
    return cast(unit, VOID, unit.text(value))


@prints(nodes.Select)
def _select(unit: Unit, select: nodes.Select) -> str:
    condition = unit.operand(select.condition)
    middle = f" {_arm(unit, select, select.then)} " if select.then else ""
    return Loose(f"{condition} ?{middle}: {_arm(unit, select, select.otherwise)}")


def _arm(unit: Unit, select: nodes.Select, arm: Expression) -> str:
    """A vector computed from a const one may be const, and the arms of a vector `?:` must agree."""
    named = isinstance(arm, nodes.Read) and not isinstance(arm.place, nodes.Swizzle)
    plain = named or isinstance(arm, Construct | Convert | nodes.Call)
    if isinstance(select.condition.type, Vector) and not plain:
        return cast(unit, arm.type, unit.text(arm))
    return unit.operand(arm)


def _convertible(unit: Unit, convert: Convert) -> str:
    operand = convert.operand
    if isinstance(operand.type, Pointer | Record) or isinstance(convert.type, Record):
        return unit.text(operand)
    source, target = scalar_of(operand.type), scalar_of(convert.type)
    if source.is_float == target.is_float or target == BOOL:
        return unit.text(operand)
    if convert.style == "bit_cast":
        if source.is_float:
            return guards.finite(unit, operand)
        return guards.float_bits(unit, operand, target)
    return guards.convertible(unit, operand, target) if source.is_float else unit.text(operand)


@prints(Convert)
def _convert(unit: Unit, convert: Convert) -> str:
    type, text = convert.type, _convertible(unit, convert)
    if convert.style == "bit_cast":
        return f"__builtin_bit_cast({spell(unit, type)}, {text})"
    if isinstance(convert.operand.type, Vector):
        return f"__builtin_convertvector({text}, {spell(unit, type)})"
    if convert.style == "static_cast":
        return f"static_cast<{spell(unit, type)}>({text})"
    return cast(unit, type, text)


@prints(nodes.Intrinsic)
def _intrinsic(unit: Unit, call: nodes.Intrinsic) -> str:
    builtin, operands, constants = call.builtin, iter(call.operands), map(str, call.constants)
    unit.runnable &= builtin.depth == "run" and not builtin.convergent
    unit.portable &= "_amdgcn_" not in builtin.name
    arguments = [
        guards.NAMED[each.guard](unit, next(operands))
        if each.role == "operand"
        else next(constants)
        for each in builtin.parameters
    ]
    if lanes := list(constants):
        # A shuffle keeps its operand's `const`, which a generic builtin takes for another type.
        arguments[0] = cast(unit, call.operands[0].type, Loose(arguments[0]))
    text = f"{builtin.name}({', '.join([*arguments, *lanes])})"
    return cast(unit, call.type, text) if _may_promote(call.type) else text


def _may_promote(type: types.Type) -> bool:
    """Compilers have differed on whether a generic builtin promotes a narrow integer."""
    return isinstance(type, Scalar) and type.is_integer and promoted(type) != type
