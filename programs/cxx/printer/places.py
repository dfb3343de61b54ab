"""How places print, and how a variable is declared for each sort of storage."""

from ..tree import nodes
from ..tree.nodes import TRACE, Construct, Expression, Temporary, Variable
from ..tree.types import Array, Pointer, Record, Sampling, Texture, Vector
from ..tree.values import all_items, simplest
from . import guards
from .expressions import converted, initialiser
from .types import short_name, spell
from .unit import Frame, Loose, Prefixed, Unit, postfixable, prints, tight

_KEYWORDS = {"device": "__device__", "constant": "__constant__", "constexpr": "constexpr"}


def declaration(unit: Unit, variable: Variable, name: str, value: Expression) -> str:
    head = spell(unit, variable.type, name, variable.qualifier)
    inner = variable.type
    while isinstance(inner, Array):
        inner = inner.element
    self_made = isinstance(inner, Record) and (
        "constructor" in inner.specials or (inner.specials and inner.defaulted == inner.fields)
    )
    if self_made and inner.zeroable and isinstance(value, Construct) and not value.items:
        return f"{head};"
    return f"{head} = {initialiser(unit, value)};"


@prints(Variable)
def _variable(unit: Unit, variable: Variable) -> str:
    frame = unit.frame
    if variable.storage in ("local", "static"):
        return frame.visible.get(variable) or frame.adopted.get(variable) or _adopt(unit, variable)
    if variable not in unit.known:
        with unit.entering(Frame()):
            unit.known[variable] = _declare(unit, variable)
    name, parameter = unit.known[variable]
    if parameter:
        frame.needs[name] = parameter
    if variable.storage in ("global", "shared"):
        return f"{name}[{unit.own_slot()}]"
    return Prefixed(f"*{name}") if variable.storage == "buffer" else name


def _adopt(unit: Unit, variable: Variable) -> str:
    frame, name = unit.frame, unit.fresh("v")
    value = variable.initial or simplest(variable.type)
    if variable.storage == "static":
        frame.opening.append(f"static {declaration(unit, variable, name, value)}")
    elif not frame.result.has_pointer:  # or else the caller lends it, so that it outlives the call
        frame.opening.append(declaration(unit, variable, name, value))
    frame.adopted[variable] = name
    return name


def _declare(unit: Unit, variable: Variable) -> tuple[str, str]:
    """The variable's name, and the parameter through which a function can reach it."""
    type, storage = variable.type, variable.storage
    value = variable.initial or simplest(type)
    if keyword := _KEYWORDS.get(storage):
        name = unit.fresh("g")
        unit.declarations.append(f"{keyword} {declaration(unit, variable, name, value)}")
        return name, ""
    if storage in ("global", "shared"):
        return _declare_for_each_lane(unit, variable, value)
    name = unit.fresh({Texture: "tex", Sampling: "sampler"}.get(variable.type.__class__, "arg"))
    if storage == "buffer":
        parameter = spell(unit, type, f"*{name}", "const")
        unit.interface.add_constant(parameter, value, indirect=True)
        return name, parameter
    unit.interface.add_constant(spell(unit, type, name), value, indirect=False)
    return name, spell(unit, type, f"&{name}")


def _declare_for_each_lane(unit: Unit, variable: Variable, value: Expression) -> tuple[str, str]:
    shared = variable.storage == "shared"
    name = "trace" if variable == TRACE else unit.fresh("lds" if shared else "g")
    table = spell(unit, Array(variable.type, unit.lanes), name, variable.qualifier)
    if shared:
        unit.prologue.append(f"__shared__ {table};")
    else:
        unit.declarations.append(f"__device__ {table};")
    unit.prologue += _fill(unit, f"{name}[{unit.own_slot()}]", value)
    return name, table if shared else ""


def _fill(unit: Unit, target: str, value: Expression) -> list[str]:
    if not (isinstance(value.type, Array) and isinstance(value, Construct)):
        return [f"{target} = {converted(unit, value)};"]
    items = enumerate(all_items(value))
    return [line for index, item in items for line in _fill(unit, f"{target}[{index}]", item)]


@prints(nodes.Input)
def _input(unit: Unit, place: nodes.Input) -> str:
    name = f"in_{short_name(place.type)}"
    parameter = unit.frame.needs[name] = spell(unit, place.type, f"*{name}", "const")
    if place not in unit.known:
        unit.known[place] = unit.interface.add_row(parameter, place.type, place.data)
    return f"{name}[{unit.own_slot(unit.known[place])}]"


@prints(Temporary)
def _temporary(unit: Unit, place: Temporary) -> str:
    return unit.text(place.value)


@prints(nodes.Member)
def _member(unit: Unit, member: nodes.Member) -> str:
    whole, name = member.base, member.name
    if member.field.base:
        reference = spell(unit, member.type, "&", "const" * isinstance(member.whole, Temporary))
        return Prefixed(f"({reference}){tight(unit.text(member.base))}")
    if isinstance(whole, nodes.Member) and isinstance(derived := whole.base.type, Record):
        names = [field.name for each in (derived, *derived.ancestors) for field in each.fields]
        whole = whole.base if whole.field.base and names.count(name) == 1 else whole
    base = unit.text(whole)
    if member.by_pointer and whole == member.base:
        return Loose(f"{tight(base)}.*&{spell(unit, whole.type)}::{name}")
    name = f"get_{name}()" if member.field.accessor else name
    if base.startswith("*") and base[1:].isidentifier():
        return f"{base[1:]}->{name}"
    return f"{postfixable(base)}.{name}"


@prints(nodes.Element)
def _element(unit: Unit, element: nodes.Element) -> str:
    whole = element.base.type
    assert isinstance(whole, Array | Vector)
    base = postfixable(unit.text(element.base))
    return f"{base}[{_index(unit, element.index, whole.length)}]"


def _index(unit: Unit, index: Expression, length: int) -> str:
    if isinstance(index, nodes.Literal):
        return str(int(index.value) % length)
    text = guards.below(unit, index, length)
    return f"({text})" if text.startswith("[") else text  # `[[` would open an attribute


@prints(nodes.Swizzle)
def _swizzle(unit: Unit, swizzle: nodes.Swizzle) -> str:
    if swizzle.spelling:
        lanes = swizzle.spelling
    elif max(swizzle.lanes) < 4:
        lanes = "".join("xyzw"[lane] for lane in swizzle.lanes)
    else:
        lanes = "s" + "".join(map(str, swizzle.lanes))
    return f"{postfixable(unit.text(swizzle.base))}.{lanes}"


@prints(nodes.Pointee)
def _pointee(unit: Unit, place: nodes.Pointee) -> str:
    type, pointer = place.pointer.type, unit.text(place.pointer)
    assert isinstance(type, Pointer)
    if type.reference:
        return pointer
    if place.index is None:
        return Prefixed(f"*{tight(pointer)}")
    return f"{postfixable(pointer)}[{_index(unit, place.index, type.extent)}]"
