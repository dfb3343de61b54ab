import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowerdiff.corpus.launch import Block, Launch, Outputs
from lowerdiff.oracles.hip.reference import judge
from lowerdiff.oracles.hip.run import NotRun, Ran
from lowerdiff.oracles.outputs import difference


def words(*values):
    return Outputs("ok", buffers=(struct.pack(f"<{len(values)}I", *values),))


def launch(element):
    return Launch("kernel", 1, buffers=(Block(b"", element=element),))


@pytest.mark.parametrize(
    ("element", "one", "other", "differs"),
    [
        ("f32", 0x7FC0_0001, 0xFFC1_2345, False),
        ("f32", 0x0000_0000, 0x8000_0000, True),
        ("f32", 0x7FC0_0000, 0x7F80_0000, True),
        ("f16", 0x7E00_3C00, 0xFE01_3C00, False),
        ("int", 0x7FC0_0000, 0xFFC0_0000, True),
        ("mixed", 0x7FC0_0000, 0xFFC0_0001, False),
        ("mixed", 0xFFFF_FFFF, 0xFFFF_FFFE, True),
    ],
)
def test_only_nan_payloads_are_exempt(element, one, other, differs):
    assert bool(difference(launch(element), {"a": words(one), "b": words(other)})) == differs


@given(st.lists(st.integers(0, 2**32 - 1), min_size=1), st.integers(0, 31), st.data())
def test_any_flipped_bit_of_an_integer_is_named(values, bit, data):
    at = data.draw(st.integers(0, len(values) - 1))
    changed = [*values[:at], values[at] ^ 1 << bit, *values[at + 1 :]]
    assert difference(launch("int"), {"a": words(*values), "b": words(*changed)}) == (
        f"buffer 0, word {at}: a 0x{values[at]:08x}, b 0x{changed[at]:08x}"
    )


@pytest.mark.parametrize(
    ("classic", "cir", "opinions", "generated", "side"),
    [
        (1, 1, [1], True, None),
        (1, 2, [], True, "cir"),
        (1, 2, [1], True, "cir"),
        (1, 2, [2], True, "classic"),
        (1, 1, [2], True, "both"),
        (1, 1, [2, 2], False, None),
        (1, 2, [0, 0xAAAA], False, None),
    ],
)
def test_the_reference_picks_the_side(classic, cir, opinions, generated, side):
    ran = Ran(launch("int"), {"classic": words(classic), "cir": words(cir)}, on_gpu=False)
    symptom = judge(ran, [words(each) for each in opinions], generated=generated)
    assert (symptom and symptom.side) == side


def test_undefined_behaviour_drops_the_input():
    ran = Ran(launch("int"), {"classic": words(1), "cir": words(2)}, on_gpu=False)
    assert isinstance(judge(ran, [Outputs("fault", "a trap")], generated=False), NotRun)
