"""Take addresses, bind references, and move and compare pointers."""

from ..tree import nodes
from ..tree.layout import is_dense, layout
from ..tree.nodes import Address, Convert, Distance, Expression, Literal, Place, Pointee, Read
from ..tree.types import BOOL, INT, LONG, UCHAR, Array, Pointer, Space, Type
from ..tree.values import STORAGE_IN
from .builder import NUMBERS, VALUES, Builder, expression_rule
from .places import candidates, enter, index
from .scope import Binding
from .sources import can_hold, non_local

_FEATURE_OF: dict[Space, str] = {
    "global": "device-memory",
    "shared": "shared-memory",
    "constant": "constant-memory",
}


def _may_point_at(pointer: Pointer, binding: Binding) -> bool:
    variable = binding.variable
    if binding.role == "private" or variable.volatile:
        return False
    if pointer.space != "generic":
        in_space = variable.storage == STORAGE_IN[pointer.space] and not variable.type.has_pointer
        if not in_space:
            return False
    return binding.writable or pointer.qualifier == "const"


def _object(builder: Builder, pointer: Pointer, depth: int) -> Place | None:
    wanted = Array(pointer.target, pointer.extent) if pointer.extent > 1 else pointer.target
    found = [
        each for each in candidates(builder, wanted, "address") if _may_point_at(pointer, each)
    ]
    if not found:
        spaces = [space for space, feature in _FEATURE_OF.items() if feature in builder.features]
        space = builder.pick(spaces) if spaces and pointer.space == "generic" else pointer.space
        if space not in _FEATURE_OF or not can_hold(STORAGE_IN[space], wanted):
            return None
        found = [non_local(builder, wanted, STORAGE_IN[space])]
    binding = builder.pick(found)
    if not _may_point_at(pointer, binding):
        return None
    binding.role, binding.unread = "exposed", binding.writable
    return enter(builder, binding, wanted, "address", depth)


@expression_rule(("pointer", "reference"), 12, leaf=True)
def _address(builder: Builder, type: Pointer, depth: int) -> Expression | None:
    if not type.extent and builder.chance(0.5):
        return Literal(type, 0)
    place = _object(builder, type, depth)
    return place and Address(type, place)


def bound(builder: Builder, type: Pointer, depth: int) -> Expression:
    """What a reference is declared with, or passed. A const one may keep a temporary alive."""
    if type.qualifier == "const" and type.target.sort != "pointer" and builder.chance(0.5):
        value = builder.expression(type.target, depth)
        return builder.vet(Address(type, nodes.Temporary(type.target, value)))
    return builder.operand(type, depth)


@expression_rule(("pointer",), 5)
def _arithmetic(builder: Builder, type: Pointer, depth: int) -> Expression | None:
    longer = [
        other
        for other in builder.types
        if isinstance(other, Pointer) and other.extent > 1 and _with_extent(other, 1) == type
    ]
    if type.extent != 1:
        return None
    start = builder.pick(longer) if longer else _with_extent(type, 2)
    pointer = builder.operand(start, depth)
    return nodes.Offset(type, pointer, index(builder, start.extent, depth), builder.chance(0.4))


def _with_extent(type: Pointer, extent: int) -> Pointer:
    return Pointer(type.target, type.space, extent, type.qualifier)


@expression_rule(("pointer",), 4, "address-spaces")
def _to_generic(builder: Builder, type: Pointer, depth: int) -> Expression | None:
    if type.space != "generic" or type.target.sort not in NUMBERS:
        return None
    spaces: list[Space] = ["global", "shared", "private"]
    space = (
        "constant" if type.qualifier == "const" and builder.chance(0.3) else builder.pick(spaces)
    )
    source = Pointer(type.target, space, type.extent, type.qualifier)
    return Convert(type, builder.operand(source, depth))


@expression_rule(("bool",), 6)
def _equality(builder: Builder, _: Type, depth: int) -> Expression | None:
    type = builder.some_type(("pointer",))
    if not isinstance(type, Pointer):
        return None
    left = builder.operand(type, depth)
    # Whether two constants share an address is the compiler's choice.
    to_null = type.qualifier == "const" or builder.chance(0.5)
    right = Literal(_with_extent(type, 0), 0) if to_null else builder.operand(type, depth)
    return nodes.Binary(BOOL, builder.pick(nodes.COMPARISONS[:2]), left, right)


@expression_rule(("integer", "bool"), 3)
def _distance(builder: Builder, type: Type, depth: int) -> Expression | None:
    found = [
        each
        for each in builder.scope.visible()
        if isinstance(pointer := each.variable.type, Pointer) and pointer.extent > 1
    ]
    if not found:
        return None
    binding = builder.pick(found)
    builder.scope.named.add(binding)
    left, right = builder.operand(INT, depth), builder.operand(INT, 0)
    if type == BOOL:
        return Distance(BOOL, builder.pick(nodes.COMPARISONS), binding.variable, left, right)
    return Convert(type, builder.vet(Distance(LONG, "-", binding.variable, left, right)))


def referent(builder: Builder, type: Type, depth: int) -> Place:
    """An lvalue that an expression picks, such as a `?:` or a call."""
    reference = builder.expression(Pointer(type, reference=True), max(depth, 1))
    return builder.vet(Pointee(type, reference))


@expression_rule(VALUES, 1, "references")
def _through_reference(builder: Builder, type: Type, depth: int) -> Expression | None:
    if not candidates(builder, type, "address"):
        return None
    return Read(type, referent(builder, type, depth))


@expression_rule(("integer",), 2, "bit-casts")
def _byte_of(builder: Builder, type: Type, depth: int) -> Expression | None:
    """Any object may be read as bytes, and in a dense one each of them has a value."""
    whole = builder.pick(list(builder.types))
    if isinstance(whole, Array) or not is_dense(whole) or not candidates(builder, whole, "address"):
        return None
    bytes = Pointer(UCHAR, extent=layout(whole).size, qualifier="const")
    view = builder.vet(Convert(bytes, builder.operand(Pointer(whole), depth)))
    byte = builder.vet(Pointee(UCHAR, view, index(builder, bytes.extent, 0)))
    return Convert(type, Read(UCHAR, byte), "implicit")
