"""Each class of node has every piece, and each edit of each pass leaves a valid tree."""

import random
from typing import get_args, get_type_hints

import pytest
from msgspec import structs

from lowerdiff.corpus.verdict import Symptom
from lowerdiff.fuzz.families.hip.shrinker import SHRINKER
from lowerdiff.programs.cxx.cases import to_case
from lowerdiff.programs.cxx.grammar.barriers import Exchange
from lowerdiff.programs.cxx.printer import unit
from lowerdiff.programs.cxx.shrink import retyping
from lowerdiff.programs.cxx.tree import nodes
from lowerdiff.programs.cxx.tree.types import FLOAT, INT
from lowerdiff.programs.trees import walk
from support.generation import kernel, sema_errors
from support.validity import faults, loose_ends

WRONG = Symptom(kind="miscompile", side="cir", oracle="run", signature="")
CRASH = Symptom(kind="crash", side="cir", oracle="compile", stage="ir", signature="")


def concrete(sort):
    below = [each for each in sort.__subclasses__() if each.__module__.startswith("lowerdiff")]
    return [leaf for each in below for leaf in concrete(each)] or [sort]


def holds(hint, sort):
    inner = any(holds(each, sort) for each in get_args(hint))
    return inner or (isinstance(hint, type) and issubclass(hint, sort))


def missing_pieces(sort):
    def has(name):
        return any(name in vars(each) for each in sort.__mro__ if each is not nodes.Node)

    hints = get_type_hints(sort, include_extras=True)
    fields = {name: hints[name] for name in sort.__struct_fields__ if name != "type"}
    roles = ("body", "bound", "used", "written", "exposed")
    for name, hint in fields.items():
        needs_role = holds(hint, nodes.Place | nodes.Statement)
        if needs_role and not any(name in nodes.fields_in(role, sort) for role in roles):
            yield f"role of {name}"
    if not has("cost"):
        yield "cost"
    has_options = not all(holds(hint, nodes.Node) for hint in fields.values())
    if has_options and not (has("plain") or has("plainer")):
        yield "edits"
    if not has("well_typed") and retyping._mend.dispatch(sort) is retyping._mend.dispatch(object):
        yield "type rule"
    if (
        issubclass(sort, nodes.Expression | nodes.Place | nodes.Statement)
        and sort not in unit._RENDERERS
    ):
        yield "text"


@pytest.fixture(scope="module")
def programs():
    rare = ["arrays", "loops", "pointers", "barriers"]
    return [kernel(seed, rare * (seed % 2)) for seed in range(400)]


def test_each_class_of_node_has_every_piece():
    missing = {sort: list(missing_pieces(sort)) for sort in concrete(nodes.Node)}
    assert Exchange in missing
    assert {sort: pieces for sort, pieces in missing.items() if pieces} == {}


def test_a_class_that_says_nothing_lacks_every_piece():
    class Repeat(nodes.Statement, frozen=True):
        times: int
        counter: nodes.Variable
        body: tuple[nodes.Statement, ...]

    assert list(missing_pieces(Repeat)) == [
        "role of counter", "role of body", "cost", "edits", "type rule", "text",
    ]  # fmt: skip


def test_generated_trees_are_valid_and_have_every_class_of_node(programs):
    for program in programs:
        assert [*faults(program), *loose_ends(program)] == []
    assert {type(node) for each in programs for node in walk(each)} == set(concrete(nodes.Node))


def test_the_check_sees_each_sort_of_fault():
    one, variable = nodes.Literal(INT, 1), nodes.Variable(INT, 1)
    constant = structs.replace(variable, qualifier="const")
    broken = {
        "types disagree": nodes.Declare(nodes.Literal(FLOAT, 1.0), variable),
        "writes what it may not": nodes.Evaluate(nodes.Assign(INT, constant, one)),
        "binds what is not local": nodes.Declare(one, nodes.TRACE),
        "not every lane reaches a barrier": nodes.If(one, (Exchange(variable, 1),)),
    }
    for rule, statement in broken.items():
        assert rule in dict(faults(nodes.Tree(body=(statement,), target="")))
    scoped = nodes.Block((nodes.Declare(one, variable),))
    late = nodes.Block((scoped, nodes.Output(nodes.Read(INT, variable)), nodes.Jump("break")))
    assert list(loose_ends(late)) == [variable, nodes.Jump("break")]


def test_each_edit_of_each_pass_leaves_a_valid_tree(clang, programs):
    edited = []
    for seed, program in enumerate(programs[:6]):
        symptom = CRASH if seed % 4 == 3 else WRONG
        for offer in SHRINKER.passes(symptom):
            for edit in dict.fromkeys(offer(program, symptom)):
                smaller = SHRINKER.apply(program, [edit])
                if smaller and SHRINKER.size(smaller) < SHRINKER.size(program):
                    assert list(faults(smaller)) == [], edit
                    edited.append(smaller)
    assert len(edited) > 1000
    # The printer declares what an edit leaves unbound, and drops a jump that has lost its target.
    loose = [each for each in random.Random(0).sample(edited, 600) if any(loose_ends(each))]
    assert len(loose) > 30
    assert sema_errors(clang, [to_case(each).source for each in loose]) == ""
