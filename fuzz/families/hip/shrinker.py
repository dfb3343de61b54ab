"""What the reducer and triage ask of HIP programs."""

from ....programs.cxx.shrink import HipShrinker
from ....programs.cxx.tree.nodes import Program
from ....programs.shrinker import Shrinker
from . import blame, cures


class _Shrinker(HipShrinker):
    cause = staticmethod(blame.cause)
    without = staticmethod(cures.without)


SHRINKER: Shrinker[Program] = _Shrinker()
