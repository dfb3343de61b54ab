"""How statements print."""

from collections.abc import Mapping

from ..tree import nodes
from ..tree.nodes import Body, Expression, Literal, Read, Variable
from ..tree.types import VOID, Array, Type
from ..tree.values import simplest
from . import guards
from .expressions import converted, discarded
from .places import declaration
from .types import short_name, spell
from .unit import Unit, prints, tight


def braced(head: str, body: list[str]) -> list[str]:
    inner = ["  " + line.replace("\n", "\n  ") for line in body]
    return [f"{head} {{".lstrip(), *inner, "}"]


def lines(unit: Unit, body: Body) -> list[str]:
    return [line for statement in body for line in unit.text(statement)]


def _scope(
    unit: Unit,
    body: Body,
    jumps: tuple[str, ...] = (),
    names: Mapping[Variable, str] = frozendict(),
) -> list[str]:
    frame = unit.frame
    outer = frame.visible, frame.jumps
    frame.visible, frame.jumps = {**frame.visible, **names}, frame.jumps + jumps
    inner = lines(unit, body)
    frame.visible, frame.jumps = outer
    return inner


def _headed(head: str, body: list[str]) -> list[str]:
    lone = len(body) == 1 and "\n" not in body[0] and len(head) + len(body[0]) < 80
    return [f"{head} {{ {body[0]} }}"] if lone else braced(head, body)


@prints(nodes.Declare)
def _declare(unit: Unit, statement: nodes.Declare) -> list[str]:
    # It is named last, so that any variables that its value declares get earlier numbers.
    line = declaration(unit, statement.variable, "@", statement.value)
    name = unit.frame.visible[statement.variable] = unit.fresh("v")
    return [line.replace("@", name, 1)]


@prints(nodes.Evaluate)
def _evaluate(unit: Unit, statement: nodes.Evaluate) -> list[str]:
    return [f"{discarded(unit, statement.value)};"]


@prints(nodes.Output)
def _output(unit: Unit, output: nodes.Output) -> list[str]:
    type = output.value.type
    name = f"out_{short_name(type)}"
    parameter = unit.frame.needs[name] = spell(unit, type, f"*{name}")
    row = unit.interface.add_row(parameter, type)
    return [f"{name}[{unit.own_slot(row)}] = {converted(unit, output.value)};"]


def returning(unit: Unit, value: Expression | None) -> str:
    type = unit.frame.result
    if type == VOID:
        return "return;"
    if value is None or value.type != type:
        value = simplest(type)
    if isinstance(value, Read) and not type.trivial:
        # Whether the copy of a named object is elided is the compiler's choice.
        return f"return {spell(unit, type)}({unit.text(value)});"
    return f"return {converted(unit, value)};"


@prints(nodes.Return)
def _return(unit: Unit, statement: nodes.Return) -> list[str]:
    return [returning(unit, statement.value)] if "return" in unit.frame.jumps else []


@prints(nodes.If)
def _if(unit: Unit, statement: nodes.If) -> list[str]:
    head = f"if ({unit.text(statement.value)})"
    then, otherwise = _scope(unit, statement.then), _scope(unit, statement.otherwise)
    if not otherwise:
        return _headed(head, then)
    return [*braced(head, then)[:-1], *braced("} else", otherwise)]


def _label(unit: Unit, arm: nodes.Arm, type: Type) -> str:
    if arm.label is None:
        return "default:"
    ends = dict.fromkeys((arm.label, arm.label + arm.more))
    return f"case {' ... '.join(converted(unit, Literal(type, end)) for end in ends)}:"


@prints(nodes.Switch)
def _switch(unit: Unit, switch: nodes.Switch) -> list[str]:
    head, arms = f"switch ({unit.text(switch.value)})", []
    for arm in switch.arms:
        if isinstance(arm, nodes.Arm):
            arms += _headed(
                _label(unit, arm, switch.value.type), _scope(unit, arm.body, ("break;",))
            )
        else:
            arms += braced("", _scope(unit, (arm,), ("break;",)))
    return braced(head, arms)


@prints(nodes.Arm)
def _stray_arm(unit: Unit, arm: nodes.Arm) -> list[str]:
    return braced("", _scope(unit, arm.body))


@prints(nodes.Loop)
def _loop(unit: Unit, loop: nodes.Loop) -> list[str]:
    name, count = unit.fresh("i"), tight(guards.below(unit, loop.value, 4))
    start = f"{spell(unit, loop.counter.type, name)} = 0;"
    jumps = () if loop.style == "goto" else ("break;", "continue;")
    body = _scope(unit, loop.body, jumps, {loop.counter: name})
    if loop.style == "for":
        return _headed(f"for ({start} {name} < {count}; {name}++)", body)
    again = f"({name}++ < {count})"
    if loop.style == "while":
        return [start, *_headed(f"while {again}", body)]
    if loop.style == "do":
        return [start, *braced("do", body)[:-1], f"}} while {again};"]
    label = unit.fresh("again")
    return [start, *braced(f"{label}:", body), f"if {again} goto {label};"]


@prints(nodes.Each)
def _each(unit: Unit, each: nodes.Each) -> list[str]:
    name = unit.fresh("v")
    declared, array = spell(unit, each.variable.type, name), unit.text(each.array)
    head = f"for ({declared} : {array})"
    if each.by_pointer:
        assert isinstance(each.array.type, Array)
        end, length = unit.fresh("end"), each.array.type.length
        head = f"for (auto {name} = {array}, {end} = {name} + {length}; {name} != {end}; {name}++)"
    return _headed(head, _scope(unit, each.body, ("break;", "continue;"), {each.variable: name}))


@prints(nodes.Block)
def _block(unit: Unit, block: nodes.Block) -> list[str]:
    if block.heads:
        declared, head, *rest = _scope(unit, block.body)
        return [head.replace("(", f"({declared} ", 1), *rest]
    jump = f"goto done{block.label};"
    body = braced("", _scope(unit, block.body, (jump,)))
    return [*body, f"done{block.label}:;"] if any(jump in line for line in body) else body


@prints(nodes.Jump)
def _jump(unit: Unit, jump: nodes.Jump) -> list[str]:
    line = f"goto done{jump.label};" if jump.keyword == "goto" else f"{jump.keyword};"
    return [line] if line in unit.frame.jumps else []
