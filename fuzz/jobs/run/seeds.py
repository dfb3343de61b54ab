"""Cut a run's seeds into batches. Which cases a run has never depends on how it is cut."""

import itertools
import math
from collections.abc import Iterator

from ....corpus.jobs import SEED_SPAN, Shard

SMALLEST_BATCH = 16
"""Below this, starting the tools costs more than another core gives."""


def first_seed(run_seed: int) -> int:
    """Each run seed stands for its own span of case seeds, so that runs 1 and 2 share no case."""
    return run_seed * SEED_SPAN


def batches(
    first: int, cases: int | None, shard: Shard, block_size: int, slots: int
) -> Iterator[range]:
    """No batch crosses a block, within which the compile options are the same."""
    if cases is None:
        origin = first - first % block_size
        for block in itertools.count(shard.number - 1, shard.total):
            start = origin + block * block_size
            yield range(max(start, first), start + block_size)
    else:
        start, stop = (
            first + cases * part // shard.total for part in (shard.number - 1, shard.number)
        )
        size = max(SMALLEST_BATCH, math.ceil((stop - start) / slots))
        while start < stop:
            end = min(stop, start + size, start - start % block_size + block_size)
            yield range(start, end)
            start = end
