"""Delete statements, and flatten control flow."""

from collections.abc import Iterator

from msgspec import structs

from ....corpus.verdict import Symptom
from ..tree import nodes
from ..tree.nodes import Statement, Tree
from .edits import Edit, Replace, replace
from .queries import bodies, every, new_variable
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
        for body in filter(None, bodies(statement)):
            yield replace(statement, body)
        if isinstance(statement, nodes.Loop):
            yield replace(statement, structs.replace(statement, style="for"))
        if isinstance(statement, nodes.Arm):
            yield replace(statement, structs.replace(statement, more=0))
        steering = isinstance(statement, nodes.If | nodes.Switch | nodes.Loop | nodes.Return)
        if steering and (value := statement.value):
            yield replace(statement, use(value, new_variable(value.type, program), shown=shown))
