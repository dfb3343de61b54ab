import pytest

from lowerdiff.lowering.catalog import Builtin
from lowerdiff.programs.cxx.cases import to_case
from lowerdiff.programs.cxx.printer.spellings import SPELLINGS
from lowerdiff.programs.cxx.printer.unit import Unit
from lowerdiff.programs.cxx.tree import nodes
from lowerdiff.programs.cxx.tree.nodes import Binary, Convert, Literal, Output, Read, Variable
from lowerdiff.programs.cxx.tree.types import FLOAT, FLOAT4, INT, SHORT, UINT, Texture
from lowerdiff.programs.cxx.tree.values import simplest
from support.generation import TARGET, sema_errors

X = Variable(INT, 1)


def read(type):
    return Read(type, Variable(type, 1))


def case_of(*body):
    return to_case(nodes.Tree(body=body, target=TARGET, lanes=1))


def load(dmask):
    zero = nodes.Immediate(0)
    operands = (nodes.Immediate(dmask), Literal(INT, 0), simplest(Texture("1d")), zero, zero)
    return nodes.ImageCall(FLOAT4, Builtin("load", "1d", "v4f32"), operands)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Binary(INT, "/", read(INT), read(INT)), "v1 / ((v1 & ~2) | 1)"),
        (Binary(INT, "/", read(INT), Literal(INT, 3)), "v1 / 3"),
        (Binary(INT, "+", read(INT), Literal(INT, 3)), "(v1 >> 1) + 3"),
        (Binary(INT, "+", read(SHORT), read(SHORT)), "v1 + v1"),
        (Binary(UINT, "<<", read(UINT), Literal(INT, 33)), "v1 << 1"),
        (Convert(SHORT, read(FLOAT)), "(short)within(v1, -32768, 32768)"),
        (nodes.Assign(INT, X, read(INT), "*"), "v1 *= (unsigned)v1"),
        (nodes.Increment(INT, X, "++", postfix=True), "(v1 >>= 1)++"),
        (load(0b1010), "__builtin_amdgcn_image_load_1d_v4f32_i32(10, 0, tex1, 0, 0).xyxy"),
    ],
)
def test_an_operand_is_guarded_unless_it_is_plainly_safe(value, text):
    assert f"  out[0] = {text};\n" in case_of(Output(value)).source


def test_missing_declarations_are_supplied_and_stray_jumps_dropped():
    assert case_of(nodes.Jump("break"), Output(Read(INT, X))).source == (
        "#define __global__ __attribute__((global))\n"
        'extern "C" __global__ void kernel(int *out) {\n'
        "  int v1 = 0;\n"
        "  out[0] = v1;\n"
        "}\n"
    )


def test_a_call_with_an_empty_dmask_is_not_run():
    assert case_of(Output(load(1))).depth == "run"
    assert case_of(Output(load(0))).depth == "code"


def test_each_spelling_has_its_value(clang):
    def check(spelling, value):
        unit = Unit(1, guarding=False)
        claim = f"static_assert(({spelling(unit, value)}) == {value});"
        return "\n".join([*unit.declarations, *unit.frame.opening, claim])

    sources = [check(each, value) for each in SPELLINGS.values() for value in (0, 1, 2, 15, 128)]
    assert sema_errors(clang, sources) == ""
