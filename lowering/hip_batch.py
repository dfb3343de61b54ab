"""Lower any subset of a batch down any path, and read from a failure whose fault it is."""

import re
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

from ..corpus.verdict import Goal
from .batching import Failed
from .bundle import bundle, member_of
from .code_object import CodeObject
from .hip import HipPath
from .process import Finished

_ORDINARY_END = 1
# Under `#line`, clang cannot map MLIR's locations, and prints them after the word.
_PLACED_ERROR = re.compile(r"\S*member_\d+_\S* error: |error: \S*member_\d+_")


class Batch:
    """Sources by member. Unless they are `bundled` there is one, and it is compiled as it is."""

    def __init__(self, sources: Sequence[str], *, bundled: bool) -> None:
        self._sources = sources
        self._bundled = bundled
        self._made: dict[object, Any] = {}

    def source(self, members: Sequence[int]) -> str:
        if not self._bundled:
            return self._sources[members[0]]
        return bundle({member: self._sources[member] for member in members})

    def make(self, path: HipPath, goal: Goal, members: Sequence[int]) -> Any | Failed[Finished]:
        """The IR as text, or the code object."""
        result = self._made_once(path, goal, members)
        if isinstance(result, Finished):
            return _blame(result, members, partial(self._made_once, path, goal))
        return result

    def symbolised(self, path: HipPath, members: Sequence[int]) -> object:
        """Repeat a crash with names on its stack frames."""
        if isinstance(ir := self._made_once(path, "ir", members), str):
            return path.back_end(ir, symbolise=True)
        return path.front_end(self.source(members), symbolise=True)

    def _made_once(self, path: HipPath, goal: Goal, members: Sequence[int]) -> Any:
        if (key := (work(path, goal), tuple(members))) not in self._made:
            if goal == "ir":
                made = path.front_end(self.source(members))
            elif isinstance(made := self._made_once(path, "ir", members), str):
                made = path.back_end(made)
            if isinstance(made, bytes):
                made = CodeObject(made, path.target, path.clang.tool("llvm-objdump"))
            self._made[key] = made
        return self._made[key]


def work(path: HipPath, goal: Goal) -> Hashable:
    """The same for two paths that take the same steps to a goal, and so share them."""
    return path.clang, path.steps()[: 1 if goal == "ir" else None]


def _blame(
    call: Finished, members: Sequence[int], step: Callable[[Sequence[int]], object]
) -> Failed[Finished]:
    if len(members) == 1:
        return Failed(call)
    lines = call.stderr.splitlines()
    closing = [line for line in lines if line.startswith("fatal error: ")]
    blamed: dict[int, Finished] = {}
    for line in lines:
        member = member_of(line) if _PLACED_ERROR.match(line) else None
        if member is not None and member not in blamed:
            blamed[member] = Finished(_ORDINARY_END, "", "\n".join([line, *closing]), False)
    if call.status == _ORDINARY_END and blamed:
        return Failed(call, blamed)
    # The member that a crash names last is only blamed once it has failed alone.
    named = (member_of(line) for line in reversed(lines))
    last = next((member for member in named if member in members), None)
    if last is not None:
        blamed.pop(last, None)
        if isinstance(alone := step([last]), Finished):
            blamed[last] = alone
    return Failed(call, blamed)
