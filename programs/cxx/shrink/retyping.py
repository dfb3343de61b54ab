"""Change types throughout a program, and mend each node that the change touches.

The printer's guards go by the nodes' types, so each must stay the one that C++ gives. Where no such
program exists, the change is given up.
"""

import math
from collections.abc import Mapping
from functools import cache, singledispatch
from typing import Any

from msgspec import structs

from ...trees import map_children
from ..grammar.operators import mask_of
from ..tree import builtins, nodes, types
from ..tree.layout import is_dense, is_plain_number, layout
from ..tree.nodes import COMPARISONS, TRACE, Construct, Convert, Expression, Literal, Node, Tree
from ..tree.types import BOOL, Array, Enum, Pointer, Record, Scalar, Type, Vector, scalar_of
from ..tree.values import item_types, simplest
from .stand_ins import busy_constant, stand_in


class _IllTypedError(Exception):
    pass


def _require(condition: object) -> None:
    if not condition:
        raise _IllTypedError


def retype(program: Tree, changes: Mapping[Type, Type]) -> Tree | None:
    @cache
    def changed(type: Type) -> Type:
        type = changes.get(type, type)
        match type:
            case Vector() | Array():
                element = changed(type.element)
                _require(isinstance(type, Array) or isinstance(element, Scalar))
                return structs.replace(type, element=element)
            case Enum():
                return structs.replace(type, base=changed(type.base))
            case Pointer():
                target = changed(type.target)
                _require(target == type.target or not isinstance(target, Array))
                return structs.replace(type, target=target)
            case Record():
                fields = tuple(sorted(map(changed_field, type.fields), key=lambda f: not f.base))
                needed = [layout(field.type).alignment for field in fields if type.alignment]
                alignment = max([type.alignment, *needed])
                type = structs.replace(type, fields=fields, alignment=alignment)
                _require(type.valid)
        return type

    def changed_field(field: types.Field) -> types.Field:
        type = changed(field.type)
        if type == field.type:
            return field
        bits = min(field.bits, scalar_of(type).bits) if field.bits else 0
        base = field.base and type.sort in ("struct", "class")
        default = min(field.default, 1)
        return structs.replace(field, type=type, bits=bits, base=base, default=default)

    @cache
    def rebuilt(old: Node) -> Node:
        if old == TRACE:
            return old
        lenient = isinstance(old, nodes.Output | nodes.Evaluate | Convert)
        new = map_children(old, rebuilt if lenient else fitted)
        if isinstance(old, nodes.Typed):
            new = structs.replace(new, type=changed(old.type))
        return old if new == old else _mend(new, old)

    def fitted(old: Node) -> Node:
        new = rebuilt(old)
        if isinstance(old, Expression) and isinstance(new, Expression):
            return _fit(new, changed(old.type))
        return new

    try:
        return map_children(program, rebuilt)
    except _IllTypedError:
        return None


def binary(operator: str, left: Expression, right: Expression) -> nodes.Binary:
    """The operation, with the type that C++ gives it."""
    vector = next((each.type for each in (left, right) if isinstance(each.type, Vector)), None)
    if operator == ",":
        type = right.type
    elif operator in (*COMPARISONS, "&&", "||"):
        type = mask_of(vector) if vector else BOOL
    elif operator in ("<<", ">>"):
        type = vector or types.promoted(scalar_of(left.type))
    else:
        type = vector or types.common(scalar_of(left.type), scalar_of(right.type))
    return nodes.Binary(type, operator, left, right)


def _fit(value: Expression, type: Type) -> Expression:
    if value.type == type:
        return value
    if isinstance(value.type, Scalar | Enum) and isinstance(type, Scalar | Enum):
        return _literal(type, value.value) if isinstance(value, Literal) else Convert(type, value)
    _require(isinstance(value.type, Vector) and isinstance(type, Vector))
    _require(len(item_types(value.type)) == len(item_types(type)))
    return Convert(type, value)


def _literal(type: Type, value: float) -> Literal:
    scalar = scalar_of(type)
    if scalar.is_float:
        return Literal(type, float(value))
    low, high = scalar.limits if scalar != BOOL else (0, 1)
    whole = math.ceil(value) if math.isfinite(value) else high
    return Literal(type, (whole - low) % (high - low + 1) + low)


@singledispatch
def _mend(new: Node, old: Any) -> Node:
    """`new` is `old` with its own type and its children changed."""
    _require(new.well_typed())
    return new


@_mend.register
def _constant(new: Literal | nodes.Descriptor, old: Expression) -> Node:
    if isinstance(new, Literal) and isinstance(new.type, Scalar | Enum):
        return _literal(new.type, new.value)
    return simplest(new.type)


@_mend.register
def _construct(new: Construct, old: Construct) -> Node:
    wanted = item_types(new.type)
    items = list(new.items)
    if type(new.type) is not type(old.type) or new.type in (item.type for item in items):
        fitting = (item for item in items if item.type == new.type)
        return next(fitting, busy_constant(new.type, 0) if items else simplest(new.type))
    if isinstance(old.type, Record) and isinstance(new.type, Record):
        given = dict(zip((field.name for field in old.type.fields), items, strict=False))
        items = [given.get(f.name) or simplest(f.type) for f in new.type.initialised if items]
    return Construct(new.type, tuple(map(_fit, items, wanted, strict=False)))


@_mend.register
def _input(new: nodes.Input, old: nodes.Input) -> Node:
    _require(is_plain_number(new.type))
    read = stand_in(new.type, sum(old.data[:64]) % 64)
    assert isinstance(read, nodes.Read)
    return read.place


@_mend.register
def _member(new: nodes.Member, old: nodes.Member) -> Node:
    record = new.base.type
    if record == new.type:
        return new.base
    if not isinstance(record, Record):
        raise _IllTypedError
    _require(any((field.name, field.type) == (new.name, new.type) for field in record.fields))
    if record.union and new.name != record.fields[0].name:
        live = record.fields[0].type
        _require(is_dense(live) and is_dense(new.type))
        _require(layout(new.type).size <= layout(live).size)
    return new


@_mend.register
def _element(new: nodes.Element | nodes.Swizzle, old: nodes.Part) -> Node:
    whole = new.base.type
    if whole == new.type and not (isinstance(new, nodes.Swizzle) and isinstance(whole, Vector)):
        return new.base
    if isinstance(new, nodes.Element):
        _require(isinstance(whole, Array | Vector) and whole.element == new.type)
        return new
    _require(isinstance(whole, Vector) and scalar_of(new.type) == whole.element)
    length, count = len(item_types(whole)), len(item_types(new.type)) or 1
    if (length, count) == (len(item_types(old.base.type)), len(new.lanes)):
        return new
    _require(count <= length)
    lanes = [*dict.fromkeys([*(lane % length for lane in new.lanes), *range(length)])]
    return nodes.Swizzle(new.type, new.base, tuple(lanes[:count]))


@_mend.register
def _pointee(new: nodes.Pointee, old: nodes.Pointee) -> Node:
    _require(isinstance(new.pointer.type, Pointer))
    return new


@_mend.register
def _pointer_arithmetic(new: nodes.Offset | nodes.Distance, old: Expression) -> Node:
    _require(isinstance(new.pointer.type, Pointer))
    return structs.replace(new, type=new.pointer.type if type(new) is nodes.Offset else old.type)


@_mend.register
def _address(new: nodes.Address, old: nodes.Address) -> Node:
    pointer, held = new.type, new.place.type
    if not isinstance(pointer, Pointer):
        return simplest(pointer)
    row = isinstance(held, Array) and held.element == pointer.target
    _require(len(item_types(held)) >= pointer.extent if row else held == pointer.target)
    _require(row or pointer.extent <= 1)
    return new


@_mend.register
def _access(new: nodes.Access, old: nodes.Access) -> Node:
    if old.type == old.place.type:
        return structs.replace(new, type=new.place.type)
    _require(isinstance(new.type, Pointer) and new.type.target == new.place.type)
    return new


@_mend.register
def _assign(new: nodes.Assign, old: nodes.Assign) -> Node:
    type, operator, value = new.place.type, new.operator, new.value
    if not operator:
        value = _fit(value, type)
    elif type != old.place.type:
        value = _fit(value, type if isinstance(value.type, Vector) else scalar_of(type))
        # The printer cannot guard the target of these.
        if scalar_of(type).signed and (operator == "<<" or isinstance(type, Vector)):
            operator = "^"
    return _access(structs.replace(new, value=value, operator=operator), old)


@_mend.register
def _unary(new: nodes.Unary, old: nodes.Unary) -> Node:
    type, tests = new.operand.type, new.operator == "!"
    if isinstance(type, Vector):
        return structs.replace(new, type=mask_of(type) if tests else type)
    return structs.replace(new, type=BOOL if tests else types.promoted(scalar_of(type)))


@_mend.register
def _binary(new: nodes.Binary, old: nodes.Binary) -> Node:
    if new.operator != ",":
        vectors = {each.type for each in (new.left, new.right) if isinstance(each.type, Vector)}
        _require(len(vectors) <= 1)
    return binary(new.operator, new.left, new.right)


@_mend.register
def _select(new: nodes.Select, old: nodes.Select) -> Node:
    if isinstance(new.condition.type, Vector):
        _require(isinstance(new.type, Vector) and mask_of(new.type) == new.condition.type)
    return new


@_mend.register
def _convert(new: Convert, old: Convert) -> Node:
    source, target = new.operand.type, new.type
    if source == target:
        return new.operand
    _require(isinstance(source, Pointer) == isinstance(old.operand.type, Pointer))
    _require(isinstance(target, Pointer) == isinstance(old.type, Pointer))
    if new.style == "bit_cast":
        _require(is_plain_number(source) and is_plain_number(target))
        _require(layout(source).size == layout(target).size)
        floats = scalar_of(source).is_float or scalar_of(target).is_float
        _require(not floats or scalar_of(source).bits == scalar_of(target).bits)
    elif isinstance(source, Vector):
        _require(len(item_types(source)) == len(item_types(target)))
    return new


@_mend.register
def _intrinsic(new: nodes.Intrinsic, old: nodes.Intrinsic) -> Node:
    builtin, length = new.builtin, len(item_types(new.subject))
    if not builtin.over:
        return _with_fixed_signature(new, old)
    if builtin.result == "element":
        new = structs.replace(new, type=scalar_of(new.subject))
    _require(builtins.fits(builtin, [new.type, *(each.type for each in new.operands)]))
    if builtin.parameters[-1].role != "lanes":
        return new
    _require(len(item_types(new.type)) == len(new.constants))
    return structs.replace(new, constants=tuple(lane % (2 * length) for lane in new.constants))


@_mend.register
def _with_fixed_signature(new: nodes.ImageCall, old: Any) -> Node:
    operands = tuple(
        _fit(operand, before.type) if isinstance(operand, Expression) else operand
        for operand, before in zip(new.operands, old.operands, strict=True)
    )
    return structs.replace(new, type=old.type, operands=operands)


@_mend.register
def _each(new: nodes.Each, old: nodes.Each) -> Node:
    _require(isinstance(new.array.type, Array))
    return new


@_mend.register
def _output(new: nodes.Output, old: nodes.Output) -> Node:
    _require(is_plain_number(new.value.type))
    return new
