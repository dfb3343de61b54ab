"""Branches, loops and jumps."""

from typing import get_args

from ..tree import nodes
from ..tree.nodes import Arm, Block, Body, Each, If, Jump, Literal, Loop, LoopStyle, Statement
from ..tree.types import INT, UINT, VOID, Array, Pointer
from .blocks import block, room
from .builder import VALUES, Builder, statement_rule
from .effects import declare
from .operators import condition
from .places import candidates, enter
from .sources import any_number

_DEEPEST = 3
_BREAK, _CONTINUE = Jump("break"), Jump("continue")


def _has_room(builder: Builder) -> bool:
    return room(builder) > 2 and builder.scope.depth < _DEEPEST


def _body(builder: Builder, jumps: tuple[Jump, ...] = (), *counters: nodes.Variable) -> Body:
    context = builder.scope.context
    outer, context.jumps = context.jumps, context.jumps + jumps
    try:
        return block(builder, builder.pick((1, 2, 2, 3)), counters)
    finally:
        context.jumps = outer


@statement_rule(6, "if")
def _if(builder: Builder) -> Statement | None:
    if not _has_room(builder):
        return None
    return If(condition(builder, 2), _body(builder), _body(builder) if builder.chance(0.35) else ())


@statement_rule(3, "switch")
def _switch(builder: Builder) -> Statement | None:
    if not _has_room(builder):
        return None
    type = any_number(builder, ("integer", "enum")) or INT
    value = builder.operand(type, 1)
    if type == INT and builder.chance(0.7):
        value = nodes.Binary(INT, "&", value, Literal(INT, 3))
    labels: list[int | None] = [0, 1, 2, 3, None]
    arms = []
    for _ in range(builder.choices.between(2, 3)):
        label = labels.pop(builder.below(len(labels)))
        ending = (lambda: _BREAK) if builder.chance(0.7) else None
        more = builder.pick((0, 0, 2, 60)) if label == 3 else 0
        arms.append(builder.vet(Arm(label, block(builder, 1, last=ending), more)))
    return nodes.Switch(value, tuple(arms))


@statement_rule(2, "if")
def _with_init_statement(builder: Builder) -> Statement | None:
    scope, start = builder.scope, len(builder.scope.locals)
    scope.depth += 1
    try:
        value = builder.expression(builder.some_type(VALUES) or INT, 1)
        first = declare(builder, value)
        second = builder.sequenced(
            lambda: (_switch if builder.wants("switch", 0.5) else _if)(builder)
        )
        return second and Block((first, builder.vet(second)))
    finally:
        scope.depth -= 1
        del scope.locals[start:]


def _loop(builder: Builder, style: LoopStyle) -> Statement | None:
    # Loops do not nest deeply, since each trip is emulated.
    if not _has_room(builder) or builder.scope.context.jumps.count(_CONTINUE) > 1:
        return None
    count = Literal(INT, builder.pick((2, 3))) if builder.chance(0.4) else builder.operand(INT, 1)
    counter = builder.variable(INT)
    jumps = () if style == "goto" else (_BREAK, _CONTINUE)
    return Loop(count, style, counter, _body(builder, jumps, counter))


@statement_rule(4, "loops")
def _structured_loop(builder: Builder) -> Statement | None:
    return _loop(builder, builder.pick(get_args(LoopStyle)[:3]))


@statement_rule(1, "goto")
def _goto_loop(builder: Builder) -> Statement | None:
    return _loop(builder, "goto")


@statement_rule(8, "loops")
def _range_loop(builder: Builder) -> Statement | None:
    array = builder.some_type(("array",))
    if (
        not isinstance(array, Array)
        or isinstance(array.element, Array)
        or array.length > 4
        or not _has_room(builder)
    ):
        return None
    found = [
        each
        for each in candidates(builder, array, "address")
        if each.writable and each.role != "private" and not each.variable.volatile
    ]
    if not found:
        return None
    binding = builder.pick(found)
    binding.role = "exposed"
    place = enter(builder, binding, array, "address", 0)
    type = array.element
    if builder.wants("pointers", 0.5):
        type = Pointer(type)
    elif builder.wants("references", 0.7):
        type = Pointer(type, reference=True)
    variable = builder.variable(type)
    return Each(variable, place, _body(builder, (_BREAK, _CONTINUE), variable))


@statement_rule(2, "goto")
def _labelled_block(builder: Builder) -> Statement | None:
    if not _has_room(builder):
        return None
    jump = Jump("goto", builder.number())
    body = _body(builder, (jump,))
    at = builder.below(len(body) + 1)
    leave = builder.sequenced(lambda: builder.vet(If(condition(builder, 1), (builder.vet(jump),))))
    return Block((*body[:at], leave, *body[at:]) if leave else body, jump.label)


@statement_rule(10, "early-exits")
def _jump(builder: Builder) -> Statement | None:
    if not (jumps := builder.scope.context.jumps):
        return None
    return If(condition(builder, 1), (builder.vet(builder.pick(jumps)),))


@statement_rule(3, "early-exits")
def _return(builder: Builder) -> Statement | None:
    context = builder.scope.context
    in_kernel = not context.first_depth
    # Lanes that leave the kernel early write no outputs, and would miss a barrier.
    if in_kernel and ("barriers" in builder.features or builder.chance(0.85)):
        return None
    test = condition(builder, 1)
    value = None if context.result == VOID else builder.operand(context.result, 1)
    return If(test, (nodes.Return(value),))


@statement_rule(3, "classes")
def _checkpoint(builder: Builder) -> Statement | None:
    """Scaling the trace makes it show what ran before this point, and what after."""
    if builder.scope.context.pure or all(type.trivial for type in builder.types):
        return None
    return nodes.Evaluate(nodes.Assign(UINT, nodes.TRACE, Literal(UINT, 31), "*"))
