from lowerdiff.devices.host import HostReference
from lowerdiff.programs.choices import SeededChoices
from lowerdiff.programs.cxx.cases import limits_for, to_case
from lowerdiff.programs.cxx.grammar.blocks import outputs
from lowerdiff.programs.cxx.grammar.programs import with_palette
from lowerdiff.programs.cxx.grammar.scope import Binding
from lowerdiff.programs.cxx.grammar.sources import can_hold, constant
from lowerdiff.programs.cxx.printer.types import spell
from lowerdiff.programs.cxx.printer.unit import Unit
from lowerdiff.programs.cxx.tree.layout import has_known_layout, layout
from lowerdiff.programs.cxx.tree.nodes import Declare, Tree, Variable
from lowerdiff.programs.cxx.tree.types import Record
from lowerdiff.programs.trees import map_children
from support.generation import TARGET, sema_errors


def records(seeds, **switch):
    for seed in seeds:
        builder = with_palette(SeededChoices(seed), limits_for(TARGET, (), switch.get("never", ())))
        for type in builder.types:
            if isinstance(type, Record) and has_known_layout(type):
                yield builder, type


def test_sizes_and_alignments_are_the_compilers(clang):
    def check(type):
        unit = Unit(1, guarding=False)
        name, (size, alignment, _) = spell(unit, type), layout(type)
        claim = f"static_assert(sizeof({name}) == {size} && alignof({name}) == {alignment});"
        return "\n".join(["#define __device__ __attribute__((device))", *unit.declarations, claim])

    sources = [check(type) for _, type in records(range(600))]
    assert len(sources) > 500
    assert sema_errors(clang, sources) == ""


def test_an_argument_arrives_with_the_value_of_its_initialiser(clang):
    def swap(node, old, new):
        return new if node == old else map_children(node, lambda child: swap(child, old, new))

    passed, declared = [], []
    for builder, type in records(range(120), never=["address-spaces"]):
        if can_hold("argument", type):
            value = constant(builder, type)
            local, argument = Variable(type, -5), Variable(type, -5, "argument", value)
            body = tuple(outputs(builder, [Binding(local, 0, writable=True)]))
            declared.append(Tree(body=(Declare(value, local), *body), target=TARGET, lanes=1))
            passed.append(swap(Tree(body=body, target=TARGET, lanes=1), local, argument))

    def written(programs):
        cases = [to_case(program) for program in programs]
        return [
            [
                data
                for data, block in zip(run.buffers, case.launches[0].buffers, strict=True)
                if data != block.data
            ]
            for case, [run] in zip(cases, HostReference(clang).run(cases), strict=True)
        ]

    expected = written(declared)
    assert sum(map(bool, expected)) > 50
    assert written(passed) == expected
