"""Run one wave, a block at a time. A *block* is the steps up to the next jump."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

from ...lowering.disassembly import Listing, address_of
from .decoder import Decoded
from .instructions.control import Exit, Jump
from .memory import IMAGE
from .stops import Endless, Fault
from .wave import Step, Wave

_IMAGE_COST = 50
"""The instructions that an image instruction counts as, so that a budget bounds the time."""


class _Block(NamedTuple):
    steps: list[Step]
    exit: Exit
    cost: int


@cache
def _machine(width: int) -> tuple[Wave, defaultdict[int, Decoded]]:
    wave = Wave(width)
    return wave, defaultdict(lambda: Decoded(wave))


class Interpreter:
    """All interpreters of one wave size share their registers, so only one may run at a time."""

    def __init__(self, listing: Listing, width: int) -> None:
        self.wave, self._decoded = _machine(width)
        self._listing = listing
        self._blocks: dict[tuple[int, int], _Block] = {}

    def run(self, address: int, budget: int) -> tuple[int, int]:
        """Give where to go on after a barrier, or 0 at the end, and what is left of the budget."""
        blocks, denormals = self._blocks, self.wave.denormals
        while address > 0:
            key = address, denormals[0]
            if key not in blocks:
                blocks[key] = self._block(*key)
            steps, leave, cost = blocks[key]
            budget -= cost
            if budget < 0:
                raise Endless("the budget of instructions is used up")
            for step in steps:
                step()
            address = leave()
        return -address, budget

    def _block(self, address: int, denormals: int) -> _Block:
        steps: list[Step] = []
        decoded, cost = self._decoded[denormals], 0
        for line in self._listing.lines_from(address - (IMAGE << 32)):
            cost += _IMAGE_COST if line.startswith("\timage") else 1
            instruction = decoded[line.partition("//")[0]]
            if isinstance(instruction, Jump):
                return _Block(steps, instruction.exit(address_of(line) + (IMAGE << 32)), cost)
            steps += instruction
        raise Fault("a jump to where there is no code")
