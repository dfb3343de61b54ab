from lowerdiff.programs.choices import SeededChoices
from lowerdiff.programs.cxx.cases import limits_for, to_case
from lowerdiff.programs.cxx.grammar.builder import Builder
from lowerdiff.programs.cxx.grammar.intrinsics import call
from lowerdiff.programs.cxx.printer import print_program
from lowerdiff.programs.cxx.shrink.retyping import retype
from lowerdiff.programs.cxx.tree.builtins import PROTOTYPES, fits, row
from lowerdiff.programs.cxx.tree.nodes import Declare, Tree, Variable
from lowerdiff.programs.cxx.tree.types import FLOAT, FLOAT4, INT, INT4, SCALARS, UINT, Vector
from support.generation import TARGET, sema_errors

TYPES = [*SCALARS.values(), FLOAT4, INT4, Vector(UINT, 4)]


def calling(builtin, type):
    builder = Builder(SeededChoices(0), limits_for(TARGET, (), ()), set())
    builder.types = dict.fromkeys(TYPES, "")
    made = call(builder, builtin, type, 0)
    return made and Tree(body=(Declare(made, Variable(type, -5)),), target=TARGET)


def test_the_compiler_takes_each_builtin_at_each_type_that_its_row_allows(clang):
    sources = []
    for builtin in PROTOTYPES:
        trees = [tree for t in TYPES if fits(builtin, [t]) and (tree := calling(builtin, t))]
        assert trees, builtin.name
        sources += [print_program(tree).source for tree in trees]
    assert sema_errors(clang, sources) == ""


def test_one_row_is_all_that_a_builtin_needs(clang):
    [swizzle] = row("amdgcn_ds_swizzle", "int(int:nonzero, 31..31)", convergent=True)
    case = to_case(calling(swizzle, INT))
    assert "| 64, 31)" in case.source
    assert (case.depth, case.portable) == ("code", False)
    assert sema_errors(clang, [case.source]) == ""


def test_a_call_is_retyped_only_within_its_row():
    [floor] = row("elementwise_floor", "number(number)", "float")
    tree = calling(floor, FLOAT4)
    assert retype(tree, {FLOAT4: FLOAT}).body[0].value.type == FLOAT
    assert retype(tree, {FLOAT: INT}) is None
