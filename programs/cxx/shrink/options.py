"""Go back to the default target and flags, and stop the case at the stage where it fails."""

from collections.abc import Iterator

from ....corpus.settings import DEFAULT_TARGET
from ....corpus.verdict import Symptom
from ..tree.nodes import Tree
from ..tree.traits import Trait
from .edits import Edit, set_fields
from .size import PLAIN_FLAGS


def option_traits(program: Tree) -> list[Trait]:
    options = [*program.flags, program.target]
    return [Trait(each) for each in options if each not in (*PLAIN_FLAGS, DEFAULT_TARGET)]


def plainest(program: Tree, symptom: Symptom) -> Iterator[Edit]:
    fields: dict[str, object] = {"target": DEFAULT_TARGET, "flags": PLAIN_FLAGS}
    yield set_fields(**fields, **_unrun(symptom))


def one_by_one(program: Tree, symptom: Symptom) -> Iterator[Edit]:
    yield set_fields(target=DEFAULT_TARGET)
    yield set_fields(**_unrun(symptom))
    for flag in program.flags:
        others = tuple(other for other in program.flags if other != flag)
        yield set_fields(flags=(*PLAIN_FLAGS, *others) if flag.startswith("-O") else others)


def _unrun(symptom: Symptom) -> dict[str, object]:
    """A program that is never run needs no lanes, and fewer guards."""
    if symptom.kind == "miscompile":
        return {}
    return {
        "depth": "code" if symptom.oracle == "abi" or symptom.goal == "code" else "ir",
        "lanes": 1,
    }
