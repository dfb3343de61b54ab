from itertools import islice

from hypothesis import given
from hypothesis import strategies as st

from lowerdiff.corpus.jobs import Shard
from lowerdiff.fuzz.jobs.run.seeds import batches, first_seed


@given(
    st.integers(0, 99),
    st.integers(1, 999),
    st.integers(1, 5),
    st.integers(1, 200),
    st.integers(1, 9),
)
def test_shards_and_jobs_only_cut_the_same_cases(seed, cases, shards, block, slots):
    first = first_seed(seed)
    parts = [
        batch
        for number in range(1, shards + 1)
        for batch in batches(first, cases, Shard(number, shards), block, slots)
    ]
    assert [seed for batch in parts for seed in batch] == list(range(first, first + cases))
    assert all(batch[0] // block == batch[-1] // block for batch in parts)


def test_endless_shards_take_turns():
    one, two = (list(islice(batches(0, None, Shard(each, 2), 10, 1), 2)) for each in (1, 2))
    assert (one, two) == ([range(10), range(20, 30)], [range(10, 20), range(30, 40)])
