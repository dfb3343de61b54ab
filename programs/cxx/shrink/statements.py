"""Delete statements, and flatten control flow."""

from collections.abc import Iterator

from ....corpus.verdict import Symptom
from ...trees import children
from ..tree import nodes
from ..tree.nodes import Statement, Tree
from .edits import Edit, Replace, replace
from .queries import every, new_variable
from .slices import dead_code
from .stand_ins import needs_values, use


def offer(program: Tree, symptom: Symptom) -> Iterator[Edit]:
    shown = needs_values(symptom)
    if shown:
        yield dead_code(program)
    # Each of several outputs may go, but not all of them, so they are also offered as a set.
    outputs = every(nodes.Output, program)
    for kept in (*outputs, None) if len(outputs) > 2 else ():
        yield Replace(tuple((output, ()) for output in outputs if output != kept))
    for statement in every(Statement, program):
        yield replace(statement, ())
        for body in filter(None, statement.bodies):
            yield replace(statement, body)
        yield from (replace(statement, plainer) for plainer in statement.plainer())
        steering = statement.bodies or isinstance(statement, nodes.Transfer)
        for value in children(statement) if steering else ():
            if isinstance(value, nodes.Expression):
                yield replace(statement, use(value, new_variable(value.type, program), shown=shown))
