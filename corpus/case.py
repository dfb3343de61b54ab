"""A case: one standalone program with all that is needed to compile and run it."""

from typing import Literal

from msgspec import Struct

from .launch import Launch, Outputs

FamilyName = Literal["hip", "spirv"]
SUFFIXES: dict[FamilyName, str] = {"hip": ".hip", "spirv": ".mlir"}

Depth = Literal["ir", "code", "run"]
"""How far a case goes: to IR, on to code objects and their ABI, or on to running them."""


class Case(Struct, frozen=True, kw_only=True, omit_defaults=True):
    family: FamilyName
    source: str
    target: str = ""
    flags: tuple[str, ...] = ()
    """Driver flags beyond those that every compile gets, such as ("-O2", "-g")."""
    depth: Depth = "run"
    launches: tuple[Launch, ...] = ()
    """Where a hand-written case has none, they are made from its signatures."""
    expected: tuple[Outputs, ...] = ()
    """One for each launch, where the generator can work them out."""
    expected_calls: tuple[str, ...] = ()
    """The kernel's image intrinsics by the catalog, in order, with `$n` for its argument n."""
    generated: bool = False
    """Free of undefined behaviour by construction, and fit to share a file with others."""
    illegal: bool = False
    """It breaks a rule on purpose, so both paths should refuse it."""
    portable: bool = True
    """The same source means the same on the CPU, so the host reference may speak."""
    risky: bool = False
    """Uses a feature that the compiler is known to fail on, and so is batched apart."""
    seed: int | None = None
    features: tuple[str, ...] = ()
    """The generator's named features that the source uses."""
    swept: Literal["", "source", "ir"] = ""
    """From the sweep: a HIP source, or plain LLVM IR."""
    origin: str = ""
    """The name of the user's file."""

    @property
    def suffix(self) -> str:
        return ".ll" if self.swept == "ir" else SUFFIXES[self.family]
