"""Run x86-64 code that is not trusted, such as a stranger's finding.

It is linked into a static executable with no libc, no dynamic loader and no constructors. Each run
is a fresh process, at about a millisecond, which locks itself in with seccomp before any of the
code runs. All that it shares with lowerdiff is the *arena*, a block of memory at a fixed address.
"""

from .arena import Arena
from .program import Executable, Linker, native_refusal

__all__ = ["Arena", "Executable", "Linker", "native_refusal"]
