"""What a summary's runs reached, and what they left unchecked, in words that all reports share."""

from collections.abc import Iterator

from ..corpus.verdict import OUTCOMES, Milestone, Tally
from ..lowering.catalog import BUILTINS
from .summary import Summary
from .text import plural

SEEDS_SHOWN = 8
STAGES: dict[Milestone, str] = {
    "compiled": "compiled by every path",
    "refused": "refused alike",
    "ir-equal": "IR proved equal",
    "ir-different": "IR proved different",
    "ir-unproven": "IR unproven",
    "abi": "ABI compared",
    "identical": "identical code",
    "executed": "executed",
    "reference": "held to the reference",
}


def builtins_compiled(tally: Tally) -> int:
    return len({call.partition("/")[0] for call in tally.calls})


def shares(summary: Summary) -> list[tuple[str, int, float]]:
    """Each stage that some case reached, with how many did and their share of all."""
    cases = max(summary.reached("cases"), 1)
    counts = ((label, summary.reached(stage)) for stage, label in STAGES.items())
    return [(label, count, count / cases) for label, count in counts if count]


def facts(summary: Summary) -> Iterator[tuple[str, str]]:
    tally = summary.tally
    yield "Compiler", summary.compiler or "unknown"
    yield "Device", summary.device or "none"
    seeds = list(dict.fromkeys(run.seed for run in summary.runs if run.seed is not None))
    if len(summary.runs) > 1:
        yield "Runs", f"{len(summary.runs):,}"
    if seeds:
        yield "Seed", ", ".join(map(str, seeds[-SEEDS_SHOWN:]))
    if cut_short := sum(run.ending == "unfinished" for run in summary.runs):
        yield "Not finished", plural(cut_short, "run")
    counts = ((tally.outcomes.get(each, 0), each) for each in reversed(OUTCOMES))
    yield "Outcomes", ", ".join(f"{count:,} {each}" for count, each in counts if count) or "none"
    if functions := summary.reached("functions"):
        yield "Functions", f"{functions:,}"
    if tally.calls:
        legal = {f"{each.short_name}/{mask}" for each in BUILTINS for mask in each.dmasks}
        masks = {call.partition("/")[2] for call in legal & tally.calls.keys()}
        yield "Builtins", f"{builtins_compiled(tally)} of {len(BUILTINS)}"
        pairs = f"{len(legal & tally.calls.keys()):,} of {len(legal):,}"
        yield "Dmasks", f"{len(masks)} of 16, and {pairs} legal pairs of builtin and dmask"
    if tally.features:
        yield "Features", f"{len(tally.features):,}"
    if avoided := summary.avoided:
        causes = plural(len(set(avoided.values())), "way")
        yield "Avoided", f"{plural(len(avoided), 'trait')}, seen to fail in {causes}"
    for pattern in summary.unmatched_patterns:
        yield "Known issues", f"the pattern {pattern!r} matches nothing"


def unchecked(tally: Tally) -> list[tuple[str, int]]:
    """The reasons, the commonest first."""
    reasons = [(f"not run: {reason}", count) for reason, count in tally.not_run.items()]
    reasons += [(f"undecided: {reason}", count) for reason, count in tally.undecided.items()]
    return sorted([*reasons, *tally.unchecked.items()], key=lambda pair: (-pair[1], pair[0]))
