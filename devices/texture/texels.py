"""Where texels lie in an image's bytes, and what their bits mean.

A *table* is every texel of an image as float32, one row a channel, with one more column at the
end. Any index past the texels reads that column, which is how borders and misses are served.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...corpus.launch import CHANNELS, Dimension, Format, Size, level_size, texel_bytes

Array = NDArray[Any]

FORMATS: dict[Format, tuple[np.dtype[Any], int]] = {
    format: (np.dtype(codes[0]), len(codes)) for format, codes in CHANNELS.items()
}
"""The type of a channel, and how many a texel has."""

OUTSIDE = 1 << 30
"""A coordinate that takes any index past the last texel."""

_BORDERS = {"transparent": (0, 0, 0, 0), "black": (0, 0, 0, 1), "white": (1, 1, 1, 1)}


def example_size(dimension: Dimension) -> Size:
    """Powers of two, which differ where they may, so that a mix-up of axes shows."""
    height = {"1d": 1, "1darray": 1, "cube": 32}.get(dimension, 8)
    return 32, height, {"1d": 1, "2d": 1, "cube": 6}.get(dimension, 4)


@dataclass(frozen=True)
class Pyramid:
    """The visible levels and layers of an image."""

    levels: Array
    """A column for each level: its width, height and depth, and the index of its first texel."""
    end: int
    """One past the index of the last texel."""


@lru_cache(maxsize=1024)
def pyramid(dimension: Dimension, size: Size, levels: range, first_layer: int = 0) -> Pyramid:
    columns, start = [], 0
    for level in range(levels.stop):
        width, height, depth = level_size(dimension, size, level)
        columns.append((width, height, depth - first_layer, start + first_layer * width * height))
        start += width * height * depth
    return Pyramid(np.array(columns[levels.start :], np.int64).T.copy(), start)


def stored_texels(data: bytes, format: Format) -> Array:
    """A read-only view with a row for each whole texel."""
    channel, count = FORMATS[format]
    return np.frombuffer(data, channel, len(data) // texel_bytes(format) * count).reshape(-1, count)


@lru_cache(maxsize=64)
def table(data: bytes, format: Format, selects: tuple[int, ...], border: str | None) -> Array:
    """The table for sampling with that border colour, or with none, for loading."""
    stored = stored_texels(data, format).T
    # The rows are numbered as the channel selects are.
    sources = np.zeros((8, stored.shape[1] + 1), np.float32)
    sources[1] = 1
    sources[4 : 4 + len(stored), :-1] = stored / np.float32(255) if format == "rgba8" else stored
    if border:
        sources[4:, -1] = _BORDERS[border]
        bits = sources.view(np.uint32)
        bits[bits & 0x7F800000 == 0] &= 0x80000000  # Sampling flushes denormals.
    return sources.take(selects, axis=0)


def to_stored(channels: Array, format: Format) -> Array:
    """Rows of float32 channels, as texels in that format."""
    channel, count = FORMATS[format]
    values = channels[:count].T
    if format == "rgba8":
        values = np.rint(np.fmin(np.fmax(np.where(values == values, values, 0), 0), 1) * 255)
    return values.astype(channel)
