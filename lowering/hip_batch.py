"""Lower any subset of a batch down one path, and read from a failure whose fault it is."""

import re
from collections.abc import Callable, Mapping, Sequence

from .batching import Failed
from .bundle import bundle, member_of
from .hip import HipPath
from .process import Finished

_ORDINARY_END = 1
# Under `#line`, clang cannot map MLIR's locations, and prints them after the word.
_PLACED_ERROR = re.compile(r"\S*member_\d+_\S* error: |error: \S*member_\d+_")


class Batch:
    """Sources by member. Unless they are `bundled` there is one, and it is compiled as it is."""

    def __init__(self, path: HipPath, sources: Mapping[int, str], *, bundled: bool) -> None:
        self.path = path
        self._sources = sources
        self._bundled = bundled
        self._irs: dict[tuple[int, ...], str | Finished] = {}

    def ir(self, members: Sequence[int]) -> str | Failed[Finished]:
        result = self._front_end(members)
        return result if isinstance(result, str) else _blame(result, members, self._front_end)

    def code(self, members: Sequence[int]) -> bytes | Failed[Finished]:
        result = self._back_end(members)
        return result if isinstance(result, bytes) else _blame(result, members, self._back_end)

    def symbolised(self, members: Sequence[int]) -> object:
        """Repeat a crash with names on its stack frames."""
        ir = self._front_end(members)
        if isinstance(ir, str):
            return self.path.back_end(ir, symbolise=True)
        return self.path.front_end(self.source(members), symbolise=True)

    def source(self, members: Sequence[int]) -> str:
        if not self._bundled:
            return self._sources[members[0]]
        return bundle({member: self._sources[member] for member in members})

    def _front_end(self, members: Sequence[int]) -> str | Finished:
        key = tuple(members)
        if key not in self._irs:
            self._irs[key] = self.path.front_end(self.source(members))
        return self._irs[key]

    def _back_end(self, members: Sequence[int]) -> bytes | Finished:
        ir = self._front_end(members)
        return self.path.back_end(ir) if isinstance(ir, str) else ir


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
    # The member that a crash names last is only a suspect, until it has failed alone.
    named = (member_of(line) for line in reversed(lines))
    suspect = next((member for member in named if member in members), None)
    if suspect is not None:
        blamed.pop(suspect, None)
        if isinstance(alone := step([suspect]), Finished):
            blamed[suspect] = alone
    return Failed(call, blamed)
