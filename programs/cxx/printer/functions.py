"""How functions and their calls print, in each style."""

from dataclasses import dataclass

from ..tree.nodes import Call, Expression, Function, Variable
from ..tree.types import Pointer
from .expressions import converted
from .guards import cast
from .places import declaration
from .statements import braced, lines, returning
from .types import spell
from .unit import Frame, Unit, prints


@dataclass(frozen=True)
class _Callee:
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
    start = [
        declaration(unit, *named, value) for named, value in zip(names.items(), values, strict=True)
    ]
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
    parameters = [spell(unit, each.type, name, each.qualifier) for each, name in names.items()]
    borrowed = [each for each in frame.adopted if result.has_pointer and each.storage == "local"]
    parameters += [_lent(unit, each, frame.adopted[each]) for each in borrowed]
    if style.startswith("lambda"):
        start, end = ("[=]", " mutable") if style == "lambda" else ("[&]", "")
        head = f"{start}({', '.join(parameters)}){end} -> {spell(unit, result)}"
        return _Callee(_joined(head, body), frame.needs, borrowed)
    parameters += frame.needs.values()
    if style == "method":
        name = _define_method(unit, function, parameters, body)
    elif frame.constants is not None:
        name = _define_template(unit, function, parameters, body, frame.constants)
    else:
        name = unit.fresh("f")
        start = "static __device__" + " __attribute__((noinline))" * (style != "function")
        head = spell(unit, result, f"{name}({', '.join(parameters)})")
        unit.declarations.append(_joined(f"{start} {head}", body))
    return _Callee(name, frame.needs, borrowed)


def _lent(unit: Unit, variable: Variable, name: str) -> str:
    type = variable.type
    return spell(unit, type if type.sort == "reference" else Pointer(type, reference=True), name)


def _joined(head: str, body: list[str]) -> str:
    if len(body) == 1 and "\n" not in body[0] and len(head) + len(body[0]) < 95:
        return f"{head} {{ {body[0]} }}"
    return "\n".join(braced(head, body))


def _define_method(unit: Unit, function: Function, parameters: list[str], body: list[str]) -> str:
    """The first parameter becomes a member of a function object."""
    name = unit.fresh("F")
    members = [f"{parameters.pop(0)};"] if function.parameters else []
    head = spell(unit, function.subject, f"operator()({', '.join(parameters)})")
    method = _joined(f"__device__ {head}", body)
    unit.declarations.append("\n".join(braced(f"struct {name}", [*members, method])) + ";")
    return name


def _define_template(
    unit: Unit,
    function: Function,
    parameters: list[str],
    body: list[str],
    constants: dict[str, int],
) -> str:
    """The first parameter's type becomes an argument of the template, as do some immediates."""
    name, argument = unit.fresh("f"), "void"
    if function.parameters:
        argument = spell(unit, function.parameters[0].type)
        parameters[0] = "T " + parameters[0].split()[-1].lstrip("*&")
    head = spell(unit, function.subject, f"{name}({', '.join(parameters)})")
    start = ", ".join(["class T", *(f"int {constant}" for constant in constants)])
    unit.declarations.append(_joined(f"template <{start}> static __device__ {head}", body))
    return f"{name}<{', '.join([argument, *map(str, constants.values())])}>"
