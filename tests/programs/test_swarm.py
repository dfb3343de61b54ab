import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowerdiff.programs.choices import SeededChoices
from lowerdiff.programs.swarm import Features


@given(st.permutations("abcdef"), st.integers())
def test_a_seed_draws_the_same_whatever_the_order_of_the_declarations(order, seed):
    draws = []
    for names in (order, "abcdef"):
        features = Features({"z": 0.5, "off": 0, "on": 1})
        for name in names:
            features.declare(name, 0.5)
        draws.append(features.draw(SeededChoices(seed), always=["off"], never=["on"]))
    assert draws[0] == draws[1]
    assert draws[0] & {"on", "off"} == {"off"}


def test_a_feature_is_declared_once():
    with pytest.raises(ValueError, match="twice"):
        Features({"goto": 0.2}).declare("goto", 0.5)
