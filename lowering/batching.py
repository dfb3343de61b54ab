"""Put many members through one tool call, without letting a bad one cost the others."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

_MOST_TRIES = 32


@dataclass(frozen=True)
class Failed[Failure]:
    """What an attempt returns when it makes no product."""

    failure: Failure
    blamed: Mapping[int, Failure] = field(default_factory=dict)
    """The members that the tool's output points at, each with its own part of the failure."""


def isolate[Product, Failure](
    members: Sequence[int],
    attempt: Callable[[Sequence[int]], Product | Failed[Failure]],
    *,
    mostly_bad: bool = False,
) -> tuple[list[tuple[Sequence[int], Product]], dict[int, Failure]]:
    """Each product with the members that are in it, and each failure by its member.

    Blamed members are dropped and the rest tried again. Bisection is the last resort, and where
    the members are `mostly_bad`, trying each alone is cheaper still.
    """
    products: list[tuple[Sequence[int], Product]] = []
    failures: dict[int, Failure] = {}
    pending = [members]
    while pending:
        group = pending.pop()
        if not group:
            continue
        result = attempt(group)
        if not isinstance(result, Failed):
            products.append((group, result))
        elif len(group) == 1:
            failures[group[0]] = result.failure
        elif blamed := {each: result.blamed[each] for each in group if each in result.blamed}:
            failures |= blamed
            pending.append([member for member in group if member not in blamed])
        elif mostly_bad:
            pending += [[member] for member in reversed(group)]
        else:
            pending += [group[len(group) // 2 :], group[: len(group) // 2]]
    return products, failures


def fewest(members: Sequence[int], fails: Callable[[Sequence[int]], bool]) -> Sequence[int]:
    """Drop ever smaller runs of the members, for as long as the rest still fail together."""
    size, tries = len(members), 0
    while size := size // 2:
        for start in reversed(range(0, len(members), size)):
            rest = [*members[:start], *members[start + size :]]
            if rest and (tries := tries + 1) <= _MOST_TRIES and fails(rest):
                members = rest
    return members
