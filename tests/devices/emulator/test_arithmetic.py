"""Each operation on each type gives on the emulator what it gives on the host."""

import itertools

import numpy as np
import pytest
from msgspec.structs import replace

from lowerdiff.corpus.case import Case
from lowerdiff.devices.emulator import Emulator
from lowerdiff.devices.host import HostReference
from lowerdiff.lowering.bundle import entry_symbol
from lowerdiff.oracles.outputs import difference
from support.emulation import TARGETS, awkward, build, kernel, launch_with

INTEGERS = {
    "signed char": "i1", "unsigned char": "u1", "short": "i2", "unsigned short": "u2",
    "int": "i4", "unsigned": "u4", "long": "i8", "unsigned long": "u8",
}  # fmt: skip
FLOATS = {"_Float16": "f2", "float": "f4", "double": "f8"}

# T is the type, U its unsigned twin and BITS its width. Vectors wrap where scalars may not.
FOR_INTEGERS = """
    a + b; a - b - c; a * b + c; a & b | c; a ^ ~b; a & b | ~a & c; (a ^ b) + c; 7 - a
    a >> (b & BITS - 1); (T)((U)a << (U)(b & BITS - 1)); (a >> 3) & 15; a / (b & 63 | 1)
    a % (b >> 1 & (T)(~0ul >> 65 - BITS) | 1); a / 7; a < b ? c : b; a >= c ? a : 5; a == b ? b : c
    min(a, b); max(max(a, b), c); min(max(a, (T)3), (T)90); max(min(a, b), c)
    add_sat(a, b); sub_sat(a, b); popcount(a); bitreverse(a); fshl(a, b, c); fshr(a, a, b)
    clzg(a, b); ctzg(a, b); (a & 255) * (b & 255) + c; (a >> BITS / 2) * (b >> BITS / 2)
"""
FOR_FLOATS = """
    a + b; a - b; -a * b; a / b; (T)1 / a; fma(a, b, c); fma(a, -b, (T)3); sqrt(a); abs(a) - b
    floor(a); ceil(a); trunc(a); roundeven(a); copysign(a, b == b ? b : (T)1) * c; a * (T)0.5
    minimum(a, b); maximum(maximum(a, b), c); minimumnum(a, b); maximumnum(minimumnum(a, b), c)
    a < b ? c : -b; a != b ? a : c; !(a >= b) ? a : abs(c); a < b || a > b ? b : c
"""
FUNCTIONS = """min max add_sat sub_sat popcount bitreverse fshl fshr clzg ctzg fma sqrt abs
    floor ceil trunc roundeven copysign minimum maximum minimumnum maximumnum"""
COUNT = 64


def expressions(text):
    return [each.strip() for line in text.strip().splitlines() for each in line.split(";")]


def operations_case(name, dtype, width, index):
    """With GROUP as the index, values are uniform and the scalar ALU computes them."""
    listed = expressions(FOR_FLOATS if name in FLOATS else FOR_INTEGERS)
    unsigned = name if name in FLOATS else f"unsigned {name.split()[-1].replace('unsigned', 'int')}"
    vector = "" if name in FLOATS and width == 1 else f"__attribute__((ext_vector_type({width})))"
    before = [
        f"typedef {name} T {vector};",
        f"typedef {unsigned} U {vector};",
        f"#undef BITS\n#define BITS {8 * int(dtype[1])}",
        *(f"#define {each} __builtin_elementwise_{each}" for each in FUNCTIONS.split()),
    ]
    body = [f"T a = x[{index}], b = y[{index}], c = z[{index}];"]
    body += [f"out[{at * COUNT} + {index}] = {each};" for at, each in enumerate(listed)]
    inputs = [awkward(dtype, COUNT * width, seed) for seed in range(3)]
    out = np.zeros(COUNT * width * len(listed), dtype)
    source = kernel("T *__restrict out, T *x, T *y, T *z", "\n".join(body), "\n".join(before))
    return case_of(source, [out, *inputs], index)


def conversions_case(name, dtype, index):
    types = INTEGERS | FLOATS
    body, outs = [f"{name} a = x[{index}];"], []
    for at, (other, result) in enumerate(types.items()):
        value = f"({other})a"
        if name in FLOATS and other in INTEGERS:
            limits = np.iinfo(result)
            value = f"(double)a > {limits.min}.0 && (double)a < {limits.max}.0 ? {value} : 9"
        body.append(f"out{at}[{index}] = {value};")
        outs.append(np.zeros(COUNT, result))
    parameters = [f"{other} *__restrict out{at}" for at, other in enumerate(types)]
    source = kernel(", ".join([*parameters, f"{name} *x"]), "\n".join(body))
    return case_of(source, [*outs, awkward(dtype, COUNT, 3)], index)


def case_of(source, arrays, index):
    shape = {"lanes": COUNT} if index == "LANE" else {"lanes": 1, "groups": 8}
    launches = (launch_with(*arrays, **shape),)
    return Case(family="hip", source=source, target="gfx1100", launches=launches, generated=True)


@pytest.fixture(scope="module")
def answered(clang):
    cases = {}
    for (name, dtype), index in itertools.product((INTEGERS | FLOATS).items(), ("LANE", "GROUP")):
        cases[f"{name} by {index}"] = operations_case(name, dtype, 1, index)
        cases[f"{name} converted by {index}"] = conversions_case(name, dtype, index)
        if index == "LANE" and dtype[1] in "12":
            cases[f"{name} packed"] = operations_case(name, dtype, 2, index)
    answers = HostReference(clang).run(list(cases.values()))
    return [(*named, answer) for named, (answer,) in zip(cases.items(), answers, strict=True)]


@pytest.mark.parametrize("flags", [("-O2",), ("-O0", "-mwavefrontsize64")], ids=" ".join)
@pytest.mark.parametrize("target", TARGETS)
def test_the_emulator_agrees_with_the_host(clang, answered, target, flags):
    code = build(clang, [case.source for _, case, _ in answered], target, flags)
    wrong = {}
    for member, (name, case, expected) in enumerate(answered):
        assert expected.status == "ok", (name, expected.reason)
        launch = replace(case.launches[0], kernel=entry_symbol(member))
        outputs = Emulator().run(code, launch, code.kernels[launch.kernel])
        if found := difference(launch, {"emulator": outputs, "host": expected}):
            wrong[name] = outputs.reason or found
    assert wrong == {}
