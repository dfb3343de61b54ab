"""Blocks of statements, and the outputs through which their values are seen."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from ..tree import nodes
from ..tree.nodes import Binary, Body, Expression, Literal, Place, Read, Statement, Variable
from ..tree.outputs import as_number, leaves
from ..tree.types import INT, ULONG, Scalar, Type, Vector
from .builder import Avoided, Builder
from .scope import Binding

_MOST_OUTPUTS_A_VARIABLE = 3


def block(
    builder: Builder,
    count: int,
    counters: Sequence[Variable] = (),
    last: Callable[[], Statement | None] | None = None,
) -> Body:
    """Up to `count` statements in a scope of their own, in which `counters` are read-only."""
    scope = builder.scope
    start = len(scope.locals)
    scope.depth += 1
    try:
        for counter in counters:
            scope.bind(counter, writable=counter.type.sort == "reference").unread = False
        body = statements(builder, count)
        if not scope.context.pure:
            body += outputs(builder, scope.locals[start:])
        if last and (final := builder.sequenced(last)):
            body.append(final)
        return tuple(body)
    finally:
        scope.depth -= 1
        del scope.locals[start:]


def room(builder: Builder) -> int:
    """How many statements are left, after the outputs that are owed already."""
    scope = builder.scope
    owed = [_outputs_of(each.variable.type) for each in scope.locals if _is_owed(each)]
    owed += [_outputs_of(each.variable.type) for each in scope.globals if each.unread]
    return builder.fuel - sum(owed)


def _is_owed(binding: Binding) -> bool:
    return binding.unread or (binding.role == "exposed" and binding.writable)


def _outputs_of(type: Type) -> int:
    return 1 if isinstance(type, Scalar | Vector) else _MOST_OUTPUTS_A_VARIABLE - 1


def statements(builder: Builder, count: int) -> list[Statement]:
    made = [builder.statement() for index in range(count) if not index or room(builder) > 0]
    return [statement for statement in made if statement]


def outputs(builder: Builder, bindings: Sequence[Binding]) -> list[Statement]:
    """Write out what has not flowed anywhere else."""
    written: list[Statement] = []
    for binding in bindings:
        if _is_owed(binding):
            places = list(leaves(binding.variable))
            while len(places) > _MOST_OUTPUTS_A_VARIABLE:
                del places[builder.below(len(places))]
            for place in places:
                with suppress(Avoided):
                    written.append(nodes.Output(_plain(builder, _vetted_read(builder, place))))
    builder.fuel -= len(written)
    return written


def _vetted_read(builder: Builder, place: Place) -> Read:
    step = place
    while isinstance(step, nodes.Member | nodes.Element):
        step = builder.vet(step).base
    builder.vet(step)
    return builder.vet(Read(place.type, place))


def _plain(builder: Builder, value: Expression) -> Expression:
    """The value in a form that a buffer can hold."""
    type = value.type
    if isinstance(type, Scalar) and type.bits > 64:
        folded = Binary(type, "^", value, Binary(type, ">>", value, Literal(INT, 64)))
        return builder.vet(nodes.Convert(ULONG, folded))
    return builder.vet(as_number(value))
