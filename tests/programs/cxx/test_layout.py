from itertools import chain, combinations

from lowerdiff.devices.host import HostReference
from lowerdiff.programs.choices import SeededChoices
from lowerdiff.programs.cxx.cases import limits_for, to_case
from lowerdiff.programs.cxx.grammar.blocks import outputs
from lowerdiff.programs.cxx.grammar.programs import with_palette
from lowerdiff.programs.cxx.grammar.scope import Binding
from lowerdiff.programs.cxx.grammar.sources import can_hold, constant
from lowerdiff.programs.cxx.printer.types import spell
from lowerdiff.programs.cxx.printer.unit import Unit
from lowerdiff.programs.cxx.shrink.types import offer
from lowerdiff.programs.cxx.tree.layout import layout
from lowerdiff.programs.cxx.tree.nodes import Declare, Tree, Variable
from lowerdiff.programs.cxx.tree.types import CHAR, INT, Field, Record
from lowerdiff.programs.cxx.tree.values import simplest
from lowerdiff.programs.trees import map_children
from support.generation import TARGET, kernel, sema_errors

COMBINED = ["inheritance", "empty-structs", "classes", "aligned-structs", "bit-fields", "methods"]


def records(seeds, always=(), never=()):
    for seed in seeds:
        builder = with_palette(SeededChoices(seed), limits_for(TARGET, always, never))
        for type in builder.types:
            if isinstance(type, Record):
                yield builder, type


def test_sizes_alignments_and_offsets_are_the_compilers(clang):
    def offsets(type, start):
        for field, offset in zip(type.fields, layout(type).offsets, strict=True):
            if field.base:
                yield from offsets(field.type, start + offset)
            else:
                yield field, (start + offset) // 8

    def check(type):
        unit = Unit(1, guarding=False)
        name, (size, alignment, *_) = spell(unit, type), layout(type)
        claims = [f"sizeof({name}) == {size}", f"alignof({name}) == {alignment}"]
        fields = list(offsets(type, 0))
        names = [field.name for field, _ in fields]
        claims += [
            f"__builtin_offsetof({name}, {field.name}) == {offset}"
            for field, offset in fields
            if not field.bits and names.count(field.name) == 1
        ]
        lines = [*unit.declarations, *(f"static_assert({claim});" for claim in claims)]
        return "\n".join(["#define __device__ __attribute__((device))", *lines])

    types = {type for _, type in chain(records(range(600)), records(range(300), COMBINED))}
    assert len(types) > 1000
    assert sema_errors(clang, list(map(check, types))) == ""


def test_what_follows_a_base_may_use_its_tail_padding_but_not_the_address_of_its_like():
    def derived(base, member):
        return layout(Record((Field("base", base, base=True), Field("c", member)))).offsets

    fields, empty = (Field("a", INT), Field("b", CHAR)), Record(())
    assert derived(Record(fields), CHAR) == (0, 64)
    assert derived(Record(fields, ("destructor",)), CHAR) == (0, 40)
    assert derived(empty, CHAR) == (0, 0)
    assert derived(empty, empty) == (0, 8)


def test_what_a_record_has_is_combined_and_each_part_can_be_dropped_alone():
    def parts(record):
        fields = {
            mark for mark in ("base", "bits", "accessor") for f in record.fields if getattr(f, mark)
        }
        return {
            *record.specials,
            *fields,
            *(m for m in ("packed", "alignment") if getattr(record, m)),
        }

    pairs = set()
    for _, record in records(range(150), [*COMBINED, "packed-structs"]):
        pairs |= set(combinations(sorted(had := parts(record)), 2))
        tree = Tree(body=(Declare(simplest(record), Variable(record, 1)),), target=TARGET)
        simpler = [new for edit in offer(tree, None) for old, new in edit.pairs if old == record]
        left = [parts(new) for new in simpler if isinstance(new, Record)]
        assert all(had - {part} in left for part in had)
    assert len(pairs) == 9 * 8 // 2 - 1  # a packed field has no accessor


def test_programs_with_combined_records_are_valid_and_have_one_answer(clang):
    features = [*COMBINED, "templates", "kernel-arguments"]
    cases = [to_case(kernel(seed, features, ["address-spaces"])) for seed in range(200)]
    assert sema_errors(clang, [case.source for case in cases]) == ""
    zeroed, patterned = (HostReference(clang).run(cases[:40], fill) for fill in ("zero", "pattern"))
    assert {outputs.status for [outputs] in zeroed} == {"ok"}
    assert zeroed == patterned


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
