"""All that the two sides may spell differently, and still be proved equal.

Any other text that the prover does not understand must match exactly, or the pair is unproven.
"""

import re

METADATA = frozenset(
    {
        *("dbg", "srcloc", "heapallocsite"),  # For debuggers and diagnostics.
        *("prof", "unpredictable", "llvm.loop"),  # Advice on how to optimise a branch or a loop.
        "nosanitize",  # Keeps a sanitiser from checking its own checks.
    }
)

ATTRIBUTE = re.compile(
    # Advice on how to optimise.
    r"alwaysinline|inlinehint|noinline|optnone|optsize|minsize|cold|hot"
    # True of all that can be proved: nothing throws or recurses, and the loops are matched.
    r"|nounwind|norecurse|mustprogress"
    # A device has no unwinder, stack protector or floating-point traps.
    r'|uwtable.*|"(?:frame-pointer|stack-protector-buffer-size|no-trapping-math)".*'
)
"""Of a function or a call."""

HEADER = re.compile(r"align \d+|personality ptr @\w+")
"""Of a function. Where its code lies is open, and nothing throws."""

MODULE = re.compile(
    r"!llvm\.(?:ident|dbg\.cu) .*"  # For people and debuggers.
    r"|!llvm\.errno\.tbaa .*"  # A device has no errno.
    # The back end is given these again, or they shape only tables for debuggers.
    r'|.*!"(?:PIC Level|uwtable|frame-pointer|Dwarf Version|Debug Info Version)".*'
)
"""Of the entries of a module's named metadata."""

PROMISE = re.compile(
    r"!?(?:noundef|nonnull|align|range|dereferenceable(?:_or_null)?|nofpclass|noalias|returned"
    r"|readonly|writeonly|writable|dead_on_unwind|dead_on_return|nocapture|captures|nofreeobj"
    r"|tbaa|tbaa\.struct|invariant\.load|memory|willreturn|tail)(?:[ (].*)?"
)
"""Attributes and metadata that only make more behaviour undefined. CIR may leave them out."""


def is_harmless_property(word: str) -> bool:
    """Of a function or a global. How it is reached, and whether it shares its address, is open."""
    if word.startswith("!"):
        return word[1:].partition(" ")[0] in METADATA
    return word in ("dso_local", "unnamed_addr", "local_unnamed_addr")
