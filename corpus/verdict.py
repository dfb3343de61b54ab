"""What the oracles say of a case: its symptoms, and a tally of what was and was not checked."""

from typing import Literal

from msgspec import Struct, field

from .launch import Launch, Outputs

Kind = Literal[
    "miscompile", "ir-mismatch", "abi", "invalid-ir", "crash", "hang", "reject", "nyi", "hint"
]
Oracle = Literal["compile", "dmask", "abi", "run", "reference", "ir"]
HARMLESS: frozenset[Kind] = frozenset({"nyi", "hint"})

Stage = Literal[
    "cases",
    "compiled",  # by every path
    "refused",  # illegal on purpose, and turned down by every path with a diagnostic
    "ir-equal",
    "ir-different",
    "ir-unproven",
    "abi",
    "identical",  # the same code on both sides, so no run was needed
    "executed",
    "reference",  # also run on a third opinion
    "functions",  # of hand-written files, compared one by one
]


class Symptom(Struct, frozen=True, kw_only=True, omit_defaults=True):
    kind: Kind
    side: str
    oracle: Oracle
    signature: str
    """One readable line with nothing of this particular case in it. Reduction keeps it."""
    names_cause: bool = True
    """False where many causes share the signature, and only a reduced program tells them apart."""
    stage: Literal["ir", "code"] = "ir"
    """For the compile oracle: what the failing step was to make."""
    detail: str = ""
    """The diagnostic, the two instructions, or the first outputs that differ."""
    function: str = ""
    launch: Launch | None = None
    outputs: dict[str, Outputs] = {}
    """Of `launch`, by the name of the path or of the reference."""

    @property
    def failing(self) -> bool:
        return self.kind not in HARMLESS

    @property
    def key(self) -> tuple[Kind, str, Oracle, str]:
        """What two symptoms of one fault share.

        A fault of both paths looks like one of classic alone wherever an NYI stops CIR first.
        """
        return (
            self.kind,
            "classic" if self.side == "both" else self.side,
            self.oracle,
            self.signature,
        )


class Tally(Struct):
    """Counts of cases. Tallies of parts add up to the tally of the whole."""

    stages: dict[Stage, int] = {}
    not_run: dict[str, int] = {}
    """Needed a run and could not have one, by reason."""
    unchecked: dict[str, int] = {}
    """Anything else that was left out or dropped, by reason."""
    calls: dict[str, int] = {}
    """Image calls that were compiled, by "<builtin without its prefix>/<dmask>"."""
    features: dict[str, int] = {}

    def reach(self, stage: Stage, count: int = 1) -> None:
        self.stages[stage] = self.stages.get(stage, 0) + count

    def skip_run(self, reason: str) -> None:
        self.not_run[reason] = self.not_run.get(reason, 0) + 1

    def leave_unchecked(self, reason: str) -> None:
        self.unchecked[reason] = self.unchecked.get(reason, 0) + 1

    def add(self, other: Tally) -> None:
        for name in self.__struct_fields__:
            totals = getattr(self, name)
            for key, count in getattr(other, name).items():
                totals[key] = totals.get(key, 0) + count


class Verdict(Struct):
    symptoms: list[Symptom] = []
    """At most one failing symptom for each function of a user's file. A generated case has at most
    one for each path that is under test."""
    tally: Tally = field(default_factory=Tally)
    commands: dict[str, list[str]] = {}
    """Shell lines for people to read, by path. Like `ir`, only for a case examined alone."""
    ir: dict[str, str] = {}
