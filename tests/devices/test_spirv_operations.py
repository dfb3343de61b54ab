import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowerdiff.devices.spirv.operations import Undefined, compute, fit, from_bits, to_bits
from lowerdiff.lowering.spirv.types import F16, F32, I32, Record, Scalar, Vector

I8 = Scalar("int", 8)
WORDS = st.integers(0, 2**32 - 1)


def on_words(name, *values):
    return compute(name, I32, I32, [fit(I32, each) for each in values])


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("SDiv", (-7, 2), -3),
        ("SRem", (-7, 2), -1),
        ("SMod", (-7, 2), 1),
        ("SMod", (7, -2), -1),
        ("UMod", (-7, 2), 1),
        ("ShiftRightArithmetic", (-8, 1), -4),
        ("ShiftLeftLogical", (1, 32), None),
        ("BitFieldUExtract", (-1, 0, 32), -1),
        ("BitFieldSExtract", (0b1100, 2, 2), -1),
        ("BitFieldSExtract", (-1, 32, 0), 0),
        ("BitFieldInsert", (0, -1, 4, 2), 0b110000),
        ("BitFieldInsert", (0, 0, 31, 2), None),
        ("GL.FindSMsb", (-1,), -1),
        ("GL.FindILsb", (12,), 2),
    ],
)
def test_integer_operations(name, values, expected):
    assert on_words(name, *values) == fit(I32, expected)


@pytest.mark.parametrize("values", [(1, 0), (-(2**31), -1), (1, None)])
def test_a_bad_division_is_undefined_behaviour(values):
    with pytest.raises(Undefined):
        on_words("SDiv", *values)


def test_floats_that_drivers_may_disagree_on_have_no_value():
    assert compute("FMul", F16, F16, [300.0, 300.0]) is None
    assert compute("FMul", F32, F32, [2.0**-100, 2.0**-40]) is None
    assert compute("ConvertUToF", F32, I32, [2**24 + 1]) is None
    assert compute("GL.FMin", F32, F32, [0.0, -0.0]) is None
    assert compute("FAdd", F32, F32, [1.0, 2.0**-30]) == 1.0


@given(WORDS, WORDS)
def test_a_carry_and_a_sum_make_the_whole(a, b):
    low, high = compute("IAddCarry", Record((I32, I32)), I32, [a, b])
    assert high << 32 | low == a + b


@given(WORDS, WORDS, st.integers(0, 16), st.integers(0, 16))
def test_a_field_that_is_inserted_can_be_extracted(base, part, offset, count):
    inserted = on_words("BitFieldInsert", base, part, offset, count)
    assert on_words("BitFieldUExtract", inserted, offset, count) == part % 2**count


@given(WORDS)
def test_bits_survive_reinterpretation(word):
    quarters = compute("Bitcast", Vector(I8, 4), I32, [word])
    assert bytes(quarters) == word.to_bytes(4, "little")
    number = from_bits(F32, word)
    assert number is None or to_bits(F32, number) == word
