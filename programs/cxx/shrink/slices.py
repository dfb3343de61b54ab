"""Keep one output, and the statements that may flow into it."""

from collections.abc import Iterator, Set

from ....corpus.verdict import Symptom
from ..tree import nodes
from ..tree.nodes import TRACE, Place, Statement, Tree
from .edits import Edit, Replace
from .queries import distinct, every, objects, own_statements
from .stand_ins import needs_values


def single_outputs(program: Tree, symptom: Symptom) -> Iterator[Edit]:
    sinks = [statement for statement in own_statements(program.body) if _is_sink(statement)]
    if needs_values(symptom) and len(sinks) > 1:
        for sink in sinks:
            yield all_but(program, {sink})


def dead_code(program: Tree) -> Replace:
    return all_but(program, set(filter(_is_sink, own_statements(program.body))))


def all_but(program: Tree, sinks: Set[Statement]) -> Replace:
    """Delete the kernel's statements that the sinks do not depend on."""
    statements = list(own_statements(program.body))
    reachable = objects("exposed", program)
    kept: set[Statement] = set()
    needed: set[Place] = set()
    fresh = list(sinks)
    while fresh:
        kept.update(fresh)
        for statement in fresh:
            needed |= _reads(statement, reachable)
        fresh = [
            statement
            for statement in statements
            if statement not in kept
            and (_steers(statement, kept) or _writes(statement, reachable) & needed)
        ]
    return Replace(tuple((each, ()) for each in dict.fromkeys(statements) if each not in kept))


def _is_sink(statement: Statement) -> bool:
    return any(node.observable for node in distinct(statement.emptied()))


def _steers(statement: Statement, kept: Set[Statement]) -> bool:
    holds = any(inner in kept for body in statement.bodies for inner in body)
    return holds or isinstance(statement, nodes.Transfer)


def _reads(statement: Statement, reachable: set[Place]) -> set[Place]:
    head = statement.emptied()
    return {*every(nodes.Variable, head), *(reachable if every(nodes.Pointee, head) else ())}


def _writes(statement: Statement, reachable: set[Place]) -> set[Place]:
    head = statement.emptied()
    written = objects("written", head)
    if any(isinstance(place, nodes.Pointee) for place in written):
        written |= reachable
    if not all(node.type.trivial for node in every(nodes.Typed, head)):
        written.add(TRACE)
    return written.union(statement.places("bound"))
