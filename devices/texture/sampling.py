"""Level selection, address modes and filtering, for all lanes at once.

A *tap* is one texel that a sample reads. Lanes are the last axis of every array, and no lane's
result depends on which others come with it. Weights are exact, where hardware keeps 8 bits.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...corpus.launch import Dimension, Filter
from .descriptors import SamplerState, Wrap
from .texels import OUTSIDE, Array

SPATIAL_AXES: dict[Dimension, int] = {
    "1d": 1, "1darray": 1, "2d": 2, "2darray": 2, "cube": 2, "3d": 3,
}  # fmt: skip
GATHER_ORDER = ((0, 1), (1, 1), (1, 0), (0, 0))
"""The (x, y) taps of a gather, anticlockwise from the bottom left."""

_COORDINATE_LIMIT = float(1 << 32)
_PAIR = np.array([[0], [1]])


def _edge(index: Array, size: Array) -> Array:
    return np.minimum(np.maximum(index, 0), size - 1)


def _border(index: Array, size: Array) -> Array:
    return np.where((index >= 0) & (index < size), index, OUTSIDE)


def _mirror(index: Array, size: Array) -> Array:
    index = index % (2 * size)
    return np.minimum(index, 2 * size - 1 - index)


_WRAPS: dict[Wrap, Callable[[Array, Array], Array]] = {
    "repeat": np.remainder,
    "mirror": _mirror,
    "edge": _edge,
    "mirror-once": lambda index, size: np.minimum(np.maximum(index, ~index), size - 1),
    "border": _border,
    "mirror-once-border": lambda index, size: _border(np.maximum(index, ~index), size),
}
# Hardware cannot repeat a coordinate that counts texels.
_UNNORMALISED_WRAPS = _WRAPS | {"repeat": _edge, "mirror": _WRAPS["mirror-once"]}


def tame(operands: Array) -> Array:
    """As finite float64, with NaN as zero."""
    limited = np.minimum(np.maximum(operands.astype(float), -_COORDINATE_LIMIT), _COORDINATE_LIMIT)
    limited[limited != limited] = 0
    return limited


def blend(first: Array, second: Array, weight: Array) -> Array:
    return first * (1 - weight) + second * weight


@dataclass(slots=True)
class Lookup:
    """One instruction's view of an image through a sampler."""

    table: Array
    levels: Array
    """As in a pyramid."""
    state: SamplerState
    dimension: Dimension
    unnormalised: bool

    def level_of_detail(self, gradients: Array) -> Array:
        """From all the horizontal derivatives, then all the vertical ones."""
        axes = SPATIAL_AXES[self.dimension]
        steps = gradients.reshape(2, axes, -1)
        if not self.unnormalised:
            steps = steps * self.levels[:axes, :1]
        lengths = (steps * steps).sum(axis=1)
        # Rounding drops the last bits, in which log2 may differ between machines.
        return (np.log2(np.maximum(*lengths)) / 2).astype(np.float32).astype(float)

    def sample(self, coordinates: Array, lod: Array | None) -> Array:
        """Four rows of channels. No `lod` means zero."""
        state = self.state
        last = self.levels.shape[1] - 1 if state.mip else 0
        level_matters = last or state.magnify != state.minify
        if not level_matters or (lod is None and not state.bias and not state.min_lod):
            return self._filter(coordinates, self.levels[:, 0], state.magnify)
        level = np.zeros(coordinates.shape[1]) if lod is None else lod
        level = np.minimum(np.maximum(level + state.bias, state.min_lod), state.max_lod)
        result = self._minify(coordinates, np.minimum(level, last), last)
        if state.magnify == state.minify or level.all():
            return result
        magnified = self._filter(coordinates, self.levels[:, 0], state.magnify)
        return np.where(level > 0, result, magnified)

    def gather(self, coordinates: Array, channel: int) -> Array:
        index, _ = self._taps(coordinates, self.levels[:, 0], "linear")
        x, y = zip(*GATHER_ORDER, strict=True)
        return self.table[channel].take(index[y, x], mode="clip")

    def _minify(self, coordinates: Array, lod: Array, last: int) -> Array:
        if self.state.mip != "linear" or not last:
            nearest = (lod + 0.5).astype(np.intp)
            return self._filter(coordinates, self.levels.take(nearest, axis=1), self.state.minify)
        # Both levels go through the filter together, as twice the lanes.
        lower = lod.astype(np.intp)
        levels = self.levels.take(np.concatenate((lower, lower + 1)), axis=1, mode="clip")
        both = self._filter(np.concatenate((coordinates,) * 2, axis=1), levels, self.state.minify)
        fine, coarse = both[:, : len(lod)], both[:, len(lod) :]
        # A whole level must equal a sample of that level alone, even beside an infinite texel.
        return np.where(lod == lower, fine, blend(fine, coarse, lod - lower))

    def _filter(self, coordinates: Array, level: Array, filter: Filter) -> Array:
        index, weights = self._taps(coordinates, level, filter)
        texels = self.table.take(index, axis=1, mode="clip")
        for weight in reversed(weights):
            texels = blend(texels[:, 0], texels[:, 1], weight)
        return texels

    def _taps(self, coordinates: Array, level: Array, filter: Filter) -> tuple[Array, list[Array]]:
        """The index of each tap, with an axis of two for each weight: z first, and x last."""
        axes = SPATIAL_AXES[self.dimension]
        width, height, depth, index = level
        strides = (1, width, width * height)
        wraps = _UNNORMALISED_WRAPS if self.unnormalised else _WRAPS
        if len(coordinates) > axes:
            index = index + _edge(np.rint(coordinates[axes]).astype(np.int64), depth) * strides[2]
        weights: list[Array] = []
        for axis in range(axes):
            size, position = level[axis], coordinates[axis]
            if self.dimension == "cube":
                position = position - 1  # A face spans [1, 2].
            if not self.unnormalised:
                position = position * size
            if ((axis == 2 and self.state.z_filter) or filter) == "linear":
                position = position - 0.5
                first = np.floor(position)
                taps = first.astype(np.int64) + _PAIR.reshape(2, *[1] * (len(weights) + 1))
                weights.append(position - first)
            else:
                taps = np.floor(position).astype(np.int64)
            index = index + wraps[self.state.wraps[axis]](taps, size) * strides[axis]
        return index, weights
