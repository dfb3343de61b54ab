"""Shrink a generated HIP program. Each pass has a file, and `edits` applies what they offer."""

from collections.abc import Iterator, Sequence
from itertools import chain

from msgspec import structs

from ....corpus.verdict import Kind, Symptom
from ...shrinker import Pass
from ..tree.nodes import Tree
from . import (
    calls,
    constants,
    declarations,
    edits,
    expressions,
    images,
    isolation,
    options,
    slices,
    statements,
    types,
)
from .size import size


def _together(*passes: Pass[Tree]) -> Pass[Tree]:
    """One round costs much the same however many sorts of edit are in it."""

    def offer(program: Tree, symptom: Symptom) -> Iterator[object]:
        return chain.from_iterable(each(program, symptom) for each in passes)

    return offer


class HipShrinker:
    spoiling_kinds: frozenset[Kind] = frozenset({"crash", "hang", "invalid-ir", "reject", "nyi"})
    apply = staticmethod(edits.apply)
    size = staticmethod(size)

    def passes(self, symptom: Symptom) -> Sequence[Pass[Tree]]:
        # Lanes go late: among many lanes' inputs, one is likely to suit each simpler program.
        return (
            options.plainest,
            isolation.single_operations,
            _together(slices.single_outputs, isolation.single_statements),
            _together(
                statements.offer,
                expressions.offer,
                calls.offer,
                images.offer,
                declarations.offer,
                types.offer,
            ),
            _together(options.one_by_one, constants.single_lanes),
            constants.offer,
        )

    def tidy(self, program: Tree) -> Tree:
        return structs.replace(program, features=(), risky=False)
