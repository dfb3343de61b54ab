"""What the reducer and triage ask of HIP programs."""

from ....programs.cxx.shrink import HipShrinker
from . import blame, removal


class _Shrinker(HipShrinker):
    cause = staticmethod(blame.cause)
    without = staticmethod(removal.without)


SHRINKER = _Shrinker()
