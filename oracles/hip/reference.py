"""The run oracle's second half: whose fault is it, given the host reference's third opinion?"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...corpus.launch import Outputs
from ...corpus.verdict import Oracle, Symptom
from ..outputs import SIGNATURE, difference, differing_regions
from .run import NotRun, Ran

UNDEFINED = "undefined behaviour on the host reference"


def judge(ran: Ran, opinions: Sequence[Outputs], *, generated: bool) -> Symptom | NotRun | None:
    """`opinions` are the reference's runs, each with another value for whatever is undefined.

    Output that changes between them is left out. With no opinion, classic is taken as right.
    """
    if any(opinion.status == "fault" for opinion in opinions):
        return NotRun(UNDEFINED, input_dropped=True)
    launch, outputs = ran.launch, ran.outputs
    spoken = [opinion for opinion in opinions if opinion.status == "ok"]
    undefined = {
        region.name: whole_words(region.differing)
        for other in spoken[1:]
        for region in differing_regions(launch, spoken[0], other)
    }

    def against_reference(side: str) -> str | None:
        return difference(launch, {side: outputs[side], "reference": spoken[0]}, undefined)

    def miscompile(side: str, oracle: Oracle, detail: str) -> Symptom:
        return Symptom(
            kind="miscompile",
            side=side,
            oracle=oracle,
            signature=SIGNATURE,
            names_cause=False,
            detail=detail,
            function=launch.kernel,
            launch=launch,
            outputs=outputs | ({"reference": spoken[0]} if spoken else {}),
        )

    if detail := difference(launch, outputs, undefined):
        is_right = spoken and not against_reference(ran.tested)
        return miscompile("classic" if is_right else ran.tested, "run", detail)
    if ran.wrong_string:
        return miscompile(ran.tested, "run", ran.wrong_string)
    # A user's file may hold undefined behaviour that no sanitizer sees, and a GPU filters in its
    # own way, so only here does the reference's word stand against both binaries.
    if spoken and generated and not ran.on_gpu and (detail := against_reference("classic")):
        return miscompile("both", "reference", detail)
    return None


def whole_words(differing: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Two values of one undefined word may still share some of its bytes."""
    starts = np.arange(0, len(differing), 4)
    return np.repeat(np.logical_or.reduceat(differing, starts), 4)[: len(differing)]
