"""What the reducer asks of HIP programs."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

from msgspec import structs

from ....corpus.verdict import Kind, Symptom
from ....oracles.outputs import differing_regions
from ....programs.cxx.shrink import (
    calls,
    constants,
    declarations,
    edits,
    expressions,
    images,
    isolation,
    options,
    size,
    slices,
    statements,
    types,
)
from ....programs.cxx.tree.nodes import Tree
from ....programs.shrinker import Pass


def _together(*passes: Pass[Tree]) -> Pass[Tree]:
    """One round costs much the same however many sorts of edit are in it."""
    return lambda program, symptom: chain.from_iterable(each(program, symptom) for each in passes)


def _wrong_bytes(symptom: Symptom) -> Iterator[int]:
    if symptom.launch:
        first, *others = symptom.outputs.values()
        for other in others:
            for region in differing_regions(symptom.launch, first, other):
                yield int(region.differing.argmax())


class _Shrinker:
    spoiling_kinds: frozenset[Kind] = frozenset({"crash", "hang", "invalid-ir", "reject", "nyi"})
    apply = staticmethod(edits.apply)
    size = staticmethod(size.size)

    def passes(self, symptom: Symptom) -> Sequence[Pass[Tree]]:
        small = statements, expressions, calls, images, declarations, types
        # Lanes go late: among many lanes' inputs, one is likely to suit each simpler program.
        return (
            options.plainest,
            isolation.single_operations,
            _together(slices.single_outputs, isolation.single_statements),
            _together(*(module.offer for module in small)),
            _together(options.one_by_one, partial(constants.single_lanes, _wrong_bytes)),
            constants.offer,
        )

    def tidy(self, program: Tree) -> Tree:
        return structs.replace(program, features=(), risky=False)


SHRINKER = _Shrinker()
