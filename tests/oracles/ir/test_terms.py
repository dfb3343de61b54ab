"""The normal forms must keep each term's value, and folding must give what LLVM's gives."""

import itertools
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from lowerdiff.lowering.ir.types import Types
from lowerdiff.lowering.process import run_tool
from lowerdiff.oracles.ir import arithmetic, compare
from lowerdiff.oracles.ir.folding import fold_binary
from lowerdiff.oracles.ir.terms import Constant, Node, Operation, Terms, constant

BYTE = Types({}).parse("i8")
BYTES = st.integers(0, 255) | st.sampled_from([0, 1, 3, 4, 7, 15, 0xF0, 0x3C, 0xFF])
STEPS = st.tuples(
    st.sampled_from(
        ["and", "or", "xor", "sub", "shl", "lshr", "ashr", "choose", "splice", "given"]
    ),
    *[st.integers(0, 30)] * 3,
    BYTES,
)


def value(term, inputs):
    parts = [value(part, inputs) for part in term.parts]
    if term.kind == "constant":
        return term.value
    if term.kind == "input":
        return inputs[term.head]
    if term.kind == "slice":
        return constant(term.bits, parts[0] >> term.head).value
    if term.kind == "concat":
        offsets = itertools.accumulate((part.bits for part in term.parts), initial=0)
        return sum(part << offset for part, offset in zip(parts, offsets, strict=False))
    if term.kind == "choice":
        return parts[1] if parts[0] else parts[2]
    operands = [Constant(part.bits, bits) for part, bits in zip(term.parts, parts, strict=True)]
    if term.head.name == "sext":
        return constant(term.bits, operands[0].signed).value
    return constant(term.bits, fold_binary(term.head, BYTE, *operands)).value


@settings(max_examples=300)
@given(st.lists(STEPS, max_size=7), st.tuples(BYTES, BYTES))
def test_a_term_has_the_value_of_the_steps_that_made_it(steps, inputs):
    terms = Terms()
    made = [(Node("input", 8, at, ()), number) for at, number in enumerate(inputs)]
    for name, *picks, number in steps:
        (a, x), (b, y), (c, z) = (made[pick % len(made)] for pick in picks)
        equal = arithmetic.equals(terms, c, Constant(8, number))
        if name == "choose":
            made.append((terms.choose(equal, a, b), x if z == number else y))
        elif name == "given":
            made.append((terms.given(a, equal if z == number else terms.negate(equal)), x))
        elif name == "splice":
            made.append((terms.replace(a, 2, terms.slice(b, 1, 3)), x & 0xE3 | (y & 0xE) << 1))
        else:
            if "sh" in name or picks[2] % 2:
                y = number % 8 if "sh" in name else number
                b = Constant(8, y)
            operation = Operation(name, "i8")
            result = fold_binary(operation, BYTE, Constant(8, x), Constant(8, y))
            made.append((arithmetic.binary(terms, (operation, BYTE), a, b), result & 0xFF))
        assert value(made[-1][0], inputs) == made[-1][1]


def constant_instructions():
    integers = ["0", "1", "5", "-1", "-128", "127"]
    floats = ["0.0", "-0.0", "1.5", "-3.0", "0x7FF0000000000000", "0x3FB9980000000000"]
    comparisons = [
        f"icmp {name}"
        for name in ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
    ]
    for a, b in itertools.product(integers, repeat=2):
        for name in ("add", "sub nsw", "mul nuw", "sdiv", "udiv", "srem", "urem", "ashr", "shl"):
            yield "i8", f"{name} i8 {a}, {b}"
        for name in ("smin", "umax", "sadd.sat", "ssub.sat", "uadd.sat", "usub.sat"):
            yield "i8", f"call i8 @llvm.{name}.i8(i8 {a}, i8 {b})"
        yield from (("i1", f"{name} i8 {a}, {b}") for name in comparisons)
    for a, b in itertools.product(floats, repeat=2):
        yield from (("half", f"{name} half {a}, {b}") for name in ("fadd", "fsub", "fmul", "fdiv"))
    relations = [
        f"{order}{name}" for order in "ou" for name in ("eq", "ne", "lt", "le", "gt", "ge")
    ]
    for a, b in itertools.product(["1.5", "-3.0", "0x7FF8000000000000"], repeat=2):
        yield from (("i1", f"fcmp {name} float {a}, {b}") for name in (*relations, "ord", "uno"))
    for number in (-1, 2**53 + 2**29 + 1, -(2**62) - 2**38 - 1, 65520):
        for name, wanted in itertools.product(("sitofp", "uitofp"), ("half", "float", "double")):
            yield wanted, f"{name} i64 {number} to {wanted}"
    for a in floats:
        yield from (("i8", f"{name} float {a} to i8") for name in ("fptosi", "fptoui"))


def test_constants_fold_as_in_llvm(clang, tmp_path):
    lines = list(constant_instructions())
    ir = "".join(
        f"define {type_} @f{at}() {{\n  %1 = {line}\n  ret {type_} %1\n}}\n"
        for at, (type_, line) in enumerate(lines)
    )
    ir += "".join(
        f"declare i8 @{name}(i8, i8) #0\n" for name in set(re.findall(r"@(llvm\S+)\(", ir))
    )
    ir += "attributes #0 = { memory(none) }\n"
    (tmp_path / "in.ll").write_text(ir)
    folded = run_tool([clang.tool("opt"), "-S", "-passes=instsimplify", tmp_path / "in.ll"]).stdout
    results = re.findall(r"ret \w+ (.*)", folded)
    answers = compare(folded, ir).values()
    wrong = [
        (line, result)
        for (_, line), result, each in zip(lines, results, answers, strict=True)
        if each.answer != "equal" and "nan" not in result and not re.search("nsw|nuw|div|rem", line)
    ]
    assert wrong == []
    assert all(each.answer != "different" for each in answers)
