from hypothesis import given
from hypothesis import strategies as st

from lowerdiff.lowering.batching import Failed, isolate


@given(st.lists(st.sampled_from(["good", "named", "silent"]), max_size=40), st.booleans())
def test_each_member_ends_in_exactly_one_product_or_failure(states, mostly_bad):
    def attempt(group):
        if all(states[member] == "good" for member in group):
            return list(group)
        return Failed("failed", {member: "failed" for member in group if states[member] == "named"})

    products, failures = isolate(range(len(states)), attempt, mostly_bad=mostly_bad)
    survivors = sorted(member for _, product in products for member in product)
    assert survivors == [member for member, state in enumerate(states) if state == "good"]
    assert sorted(failures) == [member for member, state in enumerate(states) if state != "good"]


def test_blamed_members_cost_one_more_attempt():
    attempts = []

    def attempt(group):
        attempts.append(group)
        blamed = {member: "bad" for member in group if member % 10 == 0}
        return Failed("bad", blamed) if blamed else "product"

    isolate(range(100), attempt)
    assert len(attempts) == 2
