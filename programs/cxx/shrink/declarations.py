"""Make variables local, and fold those that never change into their uses."""

from collections.abc import Iterator

from msgspec import structs

from ....corpus.verdict import Symptom
from ..tree import nodes
from ..tree.nodes import TRACE, Declare, Expression, Read, Tree, Variable
from ..tree.types import Array, Pointer
from ..tree.values import all_items, simplest
from .edits import Edit, Replace, Set, replace, set_fields
from .queries import binds_temporary, distinct, every, free_variables, objects
from .stand_ins import stand_in


def offer(program: Tree, _: Symptom) -> Iterator[Edit]:
    yield from _localised(program)
    yield from _declared(program)
    yield from _folded(program)
    yield from _shortcuts(program)


def _localised(program: Tree) -> Iterator[Edit]:
    pinned = {
        address.place.whole
        for address in every(nodes.Address, program)
        if isinstance(address.type, Pointer) and address.type.space != "generic"
    }
    escaping = objects("exposed", program)
    for variable in every(Variable, program):
        # Behind a pointer that a function returns, a local one would die too soon.
        outlives = variable in escaping and every(nodes.Function, program)
        if variable.storage != "local" and variable not in (*pinned, TRACE) and not outlives:
            yield replace(variable, structs.replace(variable, storage="local"))
            if variable.storage == "buffer":
                yield replace(variable, structs.replace(variable, storage="argument"))
        if variable.initial and variable not in pinned and not outlives:
            local = Variable(variable.type, variable.number, qualifier=variable.qualifier)
            opening = Declare(stand_in(local.type, variable.number % 16), local)
            yield Set((("body", (opening, *program.body)),), replace(variable, local))


def _declared(program: Tree) -> Iterator[Edit]:
    """A declaration that the printer has to make up could not be blamed."""
    enclosed = {each for function in every(nodes.Function, program) for each in distinct(function)}
    if free := [variable for variable in free_variables(program) if variable not in enclosed]:
        opening = (Declare(simplest(variable.type), variable) for variable in free)
        yield set_fields(body=(*opening, *program.body))


def _folded(program: Tree) -> Iterator[Edit]:
    changing = objects("exposed", program) | objects("written", program)
    for declaration in every(Declare, program):
        variable, value = declaration.variable, declaration.value
        if binds_temporary(value) or isinstance(variable.type, Array):
            continue
        if variable not in changing and _is_steady(value, changing):
            temporary = nodes.Temporary(variable.type, value)
            read = Read(variable.type, variable)
            yield Replace(((declaration, ()), (read, value), (variable, temporary)))


def _shortcuts(program: Tree) -> Iterator[Edit]:
    """Go straight to an object, or to the value in it."""
    for temporary in every(nodes.Temporary, program):
        if isinstance(temporary.value, Read) and not any(map(binds_temporary, distinct(program))):
            yield replace(temporary, temporary.value.place)
    for pointee in every(nodes.Pointee, program):
        address = pointee.pointer
        target = address.place if isinstance(address, nodes.Address) else None
        if target and target.type == pointee.type and not binds_temporary(address):
            yield replace(pointee, target)
    for read in every(Read, program):
        if value := _constant_part(read.place):
            yield replace(read, value)


def _is_steady(value: Expression, changing: set[nodes.Place]) -> bool:
    """Whether it has no effects, and the same value wherever it is moved to."""
    reads = {read.place.whole for read in every(Read, value)}
    moving = (node.observable or isinstance(node, nodes.Pointee) for node in distinct(value))
    return not (reads & changing or objects("written", value) or any(moving))


def _constant_part(place: nodes.Place) -> Expression | None:
    """What was put in this part of a temporary, or of a variable when it was made."""
    if isinstance(place, nodes.Temporary):
        return place.value
    if isinstance(place, Variable):
        return place.initial or simplest(place.type)
    holder = _constant_part(place.base) if isinstance(place, nodes.Part) else None
    if not isinstance(holder, nodes.Construct):
        return None
    return next((item for item in all_items(holder) if item.type == place.type), None)
