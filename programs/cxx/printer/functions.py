"""How functions and their calls print, in each style."""

from typing import NamedTuple

from ..tree.nodes import Call, Expression, Function, Variable
from ..tree.types import Pointer, Type
from .expressions import converted
from .guards import cast
from .places import declaration
from .statements import braced, lines, returning
from .types import spell
from .unit import Frame, Unit, prints


class _Callee(NamedTuple):
    text: str
    needs: dict[str, str]
    borrowed: list[Variable]
    """Variables that the caller must lend, since the result may point into them."""


@prints(Call)
def _call(unit: Unit, call: Call) -> str:
    function, values = call.function, [argument.value for argument in call.arguments]
    if function.style == "statement expression":
        return _in_place(unit, function, values)
    is_lambda = function.style.startswith("lambda")
    if is_lambda or (callee := unit.known.get(function)) is None:
        callee = unit.known[function] = _define(unit, function)
    unit.frame.needs |= callee.needs
    head = callee.text
    if function.style == "method":
        head += f"{{{unit.text(values.pop(0)) if values else ''}}}"
    arguments = [converted(unit, value) for value in values]
    arguments += map(unit.text, callee.borrowed)
    return f"{head}({', '.join(arguments if is_lambda else [*arguments, *callee.needs])})"


def _in_place(unit: Unit, function: Function, values: list[Expression]) -> str:
    """The parameters are variables of the block. Nothing may jump out of it."""
    outer = unit.frame
    names = {parameter: unit.fresh("p") for parameter in function.parameters}
    pairs = zip(names.items(), values, strict=True)
    start = [declaration(unit, *named, value) for named, value in pairs]
    with unit.entering(Frame(visible=outer.visible | names, needs=outer.needs, jumps=())) as frame:
        body = lines(unit, function.body)
        if result := function.result:
            body.append(f"{cast(unit, result.type, unit.text(result))};")
    return f"({_joined('', [*start, *frame.opening, *body]).lstrip()})"


def _define(unit: Unit, function: Function) -> _Callee:
    style, result = function.style, function.subject
    names = {parameter: unit.fresh("p") for parameter in function.parameters}
    captured = unit.frame.visible if style.startswith("lambda") else {}
    frame = Frame(result, captured | names, constants={} if style == "template" else None)
    with unit.entering(frame):
        body = lines(unit, function.body)
        if function.result:
            body.append(returning(unit, function.result))
    body = frame.opening + body
    generic = {each.type: unit.fresh("T") for each in function.type_parameters}

    def declared(type: Type, name: str, qualifier: str = "") -> str:
        return f"{generic[type]} {name}" if type in generic else spell(unit, type, name, qualifier)

    parameters = [declared(each.type, name, each.qualifier) for each, name in names.items()]
    borrowed = [each for each in frame.adopted if result.has_pointer and each.storage == "local"]
    parameters += [spell(unit, _lent(each.type), frame.adopted[each]) for each in borrowed]
    if style.startswith("lambda"):
        start, end = ("[=]", " mutable") if style == "lambda" else ("[&]", "")
        head = f"{start}({', '.join(parameters)}){end} -> {spell(unit, result)}"
        return _Callee(_joined(head, body), frame.needs, borrowed)
    parameters += frame.needs.values()
    name = unit.fresh("F" if style == "method" else "f")
    if style == "method":  # the first parameter becomes a member of a function object
        members = [f"{parameters.pop(0)};"] if function.parameters else []
        head = declared(result, f"operator()({', '.join(parameters)})")
        method = _joined(f"__device__ {head}", body)
        unit.declarations.append("\n".join(braced(f"struct {name}", [*members, method])) + ";")
        return _Callee(name, frame.needs, borrowed)
    head = "static __device__ " + "__attribute__((noinline)) " * (style == "noinline function")
    head += declared(result, f"{name}({', '.join(parameters)})")
    if generic or style == "template":
        given = {f"class {each}": spell(unit, type) for type, each in generic.items()}
        given |= {f"int {each}": str(value) for each, value in (frame.constants or {}).items()}
        head = f"template <{', '.join(given) or 'class = void'}> {head}"
        name += f"<{', '.join(given.values())}>"
    unit.declarations.append(_joined(head, body))
    return _Callee(name, frame.needs, borrowed)


def _lent(type: Type) -> Type:
    return type if type.sort == "reference" else Pointer(type, reference=True)


def _joined(head: str, body: list[str]) -> str:
    if len(body) == 1 and "\n" not in body[0] and len(head) + len(body[0]) < 95:
        return f"{head} {{ {body[0]} }}"
    return "\n".join(braced(head, body))
