"""What the oracles say of a case: its symptoms, and a tally of what was and was not checked."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, get_args

from msgspec import Struct, field

from .launch import Launch, Outputs

Kind = Literal[
    "miscompile", "ir-mismatch", "abi", "invalid-ir", "crash", "hang", "reject", "nyi", "hint",
    "error",  # ours or the input's, and no fact about the compiler
]  # fmt: skip
Oracle = Literal["compile", "dmask", "abi", "run", "reference", "ir"]
_NOT_FAILING: frozenset[Kind] = frozenset({"nyi", "hint", "error"})

Outcome = Literal["error", "differs", "undecided", "nyi", "agreed"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
"""A case takes the first that any of its paths gives."""
EVERY_PATH = ""
"""Stands for the paths of a case that came to grief before it reached them."""

Stage = Literal["front-end", "optimiser", "codegen"]
Goal = Literal["ir", "code"]

Milestone = Literal[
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
    path: str = ""
    """The path that was under test, whichever side is at fault."""
    goal: Goal = "ir"
    """For the compile oracle: what the failing step was to make."""
    stage: Stage | None = None
    """The one at fault, where that is known."""
    pass_name: str = field(default="", name="pass")
    detail: str = ""
    """The diagnostic, the two instructions, or the first outputs that differ."""
    function: str = ""
    batch: str = ""
    """The source of a file of several cases, where only that shows the symptom."""
    flaky: bool = False
    """It was seen, and did not show again."""
    launch: Launch | None = None
    outputs: dict[str, Outputs] = {}
    """Of `launch`, by the name of the path or of the reference."""

    @property
    def failing(self) -> bool:
        return self.kind not in _NOT_FAILING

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


class Decision(NamedTuple):
    """How one case, or one function of a user's file, ends on one path."""

    outcome: Outcome
    reason: str = ""
    """Why it is undecided, and what the user can do."""
    compiled: bool = True
    """By both sides."""


class Tally(Struct):
    """Counts of cases. Tallies of parts add up to the tally of the whole."""

    outcomes: dict[Outcome, int] = {}
    undecided: dict[str, int] = {}
    """By reason."""
    made_for: dict[str, int] = {}
    """By path, as are the next two."""
    compared_on: dict[str, int] = {}
    undecided_on: dict[str, int] = {}

    stages: dict[Milestone, int] = {}
    not_run: dict[str, int] = {}
    """Needed a run and could not have one, by reason."""
    unchecked: dict[str, int] = {}
    """Anything else that was left out or dropped, by reason."""
    calls: dict[str, int] = {}
    """Image calls that were compiled, by "<builtin without its prefix>/<dmask>"."""
    features: dict[str, int] = {}

    def decide(self, by_path: Mapping[str, Decision]) -> None:
        """Give a case, or a function, its one outcome."""
        first = min(by_path.values(), key=lambda decision: OUTCOMES.index(decision.outcome))
        _count(self.outcomes, first.outcome)
        if first.outcome == "undecided":
            _count(self.undecided, first.reason)
        for path, (outcome, _, compiled) in by_path.items():
            _count(self.made_for, path)
            if outcome == "undecided":
                _count(self.undecided_on, path)
            elif compiled and outcome in ("agreed", "differs"):
                _count(self.compared_on, path)

    def reach(self, stage: Milestone, count: int = 1) -> None:
        _count(self.stages, stage, count)

    def skip_run(self, reason: str) -> None:
        _count(self.not_run, reason)

    def leave_unchecked(self, reason: str) -> None:
        _count(self.unchecked, reason)

    def add(self, *others: Tally) -> Tally:
        for other in others:
            for name in self.__struct_fields__:
                for key, count in getattr(other, name).items():
                    _count(getattr(self, name), key, count)
        return self


def _count[Key](counts: dict[Key, int], key: Key, count: int = 1) -> None:
    counts[key] = counts.get(key, 0) + count


def error_symptom(signature: str, detail: str = "", *, names_cause: bool = True) -> Symptom:
    """Why a case could not be tried."""
    return Symptom(
        kind="error",
        side="lowerdiff",
        oracle="compile",
        signature=signature,
        detail=detail,
        names_cause=names_cause,
    )


def decided_by(symptoms: Iterable[Symptom]) -> Decision | None:
    """The outcome that follows from the symptoms alone, if they are more than hints."""
    decisions = [
        Decision("differs", compiled=each.oracle != "compile")
        if each.failing
        else Decision("nyi" if each.kind == "nyi" else "error", compiled=False)
        for each in symptoms
        if each.kind != "hint"
    ]
    return min(decisions, key=lambda decision: OUTCOMES.index(decision.outcome), default=None)


class Verdict(Struct):
    symptoms: list[Symptom] = []
    """At most one failing symptom for each function of a user's file. A generated case has at most
    one for each path that is under test."""
    tally: Tally = field(default_factory=Tally)
    commands: dict[str, list[str]] = {}
    """Shell lines for people to read, by path. Like `ir`, only for a case examined alone."""
    ir: dict[str, str] = {}
