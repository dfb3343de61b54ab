"""Find the traits that a compiler fails on, so that ordinary cases can keep clear of them.

Programs are generated with no regard to any option, and each new trait in them is compiled as a
probe. The answer depends on the compiler and on lowerdiff alone, and is cached for the two.
"""

import hashlib
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec
from filelock import FileLock
from msgspec import Struct, structs

from ...corpus.case import Case
from ...corpus.errors import LowerdiffError
from ...corpus.verdict import Verdict
from ...lowering.cache import cache_folder
from ...lowering.clang import Clang, find_clang, open_clang
from ..choices import SeededChoices
from ..family import load_family
from ..settings import DEFAULT_TARGET, Settings
from .grammar.builder import Limits
from .grammar.programs import Draft, draft_kernel, themed
from .grammar.sources import constant
from .printer import print_program
from .probes import occurrences, probe, probes_wanted, traits
from .tree.nodes import Body, Declare, Program, Variable
from .tree.types import Type
from .tree.values import simplest

Examine = Callable[[Sequence[Case]], list[Verdict]]

_REVISION = 16
"""Raise it when the grammar gains or renames a trait, so that cached answers are not used."""
_TYPE_THEMES = range(1500)
_PROGRAM_THEMES = (range(120), range(120, 900))
_BATCH = 128
_MOST_FAILURES = 300
"""A compiler that fails more often than this is broken throughout, and more probes say nothing."""
_DISTRUST = (0.25, 0.03)
"""From how many failures for each pass a construct, and a kind, is taken to fail often."""
_CANARIES = 32
_KEPT = 64


class Trouble(Struct, frozen=True):
    trait: str
    cause: str
    """The signature of the failure."""
    theme: int
    """The seed of features and types with which the trait is likely to come up."""


Troubles = tuple[Trouble, ...]


def theme_choices(theme: int) -> SeededChoices:
    return SeededChoices(f"theme {theme}")


def _draft(theme: int, troubles: Sequence[Trouble]) -> Draft:
    limits = Limits(DEFAULT_TARGET, troubled=frozenset(each.trait for each in troubles))
    return draft_kernel(theme_choices(theme), SeededChoices(theme), replace(limits, runs=False))


def _declarations(theme: int) -> Body:
    builder = themed(theme_choices(theme), Limits(DEFAULT_TARGET))
    own = [type for type, feature in builder.types.items() if feature]
    values = [simplest(type) if type.has_handle else constant(builder, type) for type in own]
    values += [simplest(type) for type in own if type.family == "array"]
    return tuple(Declare(value, Variable(value.type, 0)) for value in values)


def _failures(examine: Examine, bodies: Sequence[Body]) -> list[str | None]:
    """What is wrong with each program, as far as its IR."""
    causes: list[str | None] = []
    for start in range(0, len(bodies), _BATCH):
        if len(causes) - causes.count(None) > _MOST_FAILURES:
            break
        programs = [
            Program(body=body, target=DEFAULT_TARGET, depth="ir")
            for body in bodies[start : start + _BATCH]
        ]
        cases = [
            Case(
                family="hip",
                source=print_program(program).source,
                target=program.target,
                flags=("-O2",),
                depth="ir",
                generated=True,
            )
            for program in programs
        ]
        causes += map(_cause, examine(cases))
    return causes


def _cause(verdict: Verdict) -> str | None:
    for symptom in verdict.symptoms:
        if symptom.kind != "hint":
            return f"{symptom.kind} in {symptom.side}: {symptom.signature}"
    return None if verdict.tally.stages.get("compiled") else "neither path compiles it"


class _Failure(NamedTuple):
    trait: str
    """The one that the probe was made for."""
    traits: list[str]
    cause: str
    theme: int


def calibrate(examine: Examine) -> Troubles:
    print("Calibrating the generator, once for this compiler...", file=sys.stderr)
    search = _Search(examine)
    # Each round avoids what the ones before found, so that a type that cannot be declared fails a
    # few probes and not hundreds.
    search.probe((theme, _declarations(theme)) for theme in _TYPE_THEMES)
    for themes in _PROGRAM_THEMES:
        search.probe((theme, _draft(theme, search.troubles).body) for theme in themes)
    return (*search.troubles, *search.suspects())


class _Search:
    def __init__(self, examine: Examine) -> None:
        self._examine = examine
        self.troubles: list[Trouble] = []
        self._probed: dict[str, set[Type]] = defaultdict(set)
        """The subjects of each trait's probes."""
        self._passes: Counter[str] = Counter()
        """Of probes, by each trait that they have."""

    def probe(self, programs: Iterable[tuple[int, Body]]) -> None:
        """Probe what is new in the programs, each of which comes with its theme."""
        probes = dict(self._new_probes(programs))
        # Probes of one kind of type tend to fail together, and neighbours are cheap to bisect.
        bodies = sorted(probes, key=lambda body: _split(probes[body][0])[::-1])
        failures = []
        for body, cause in zip(bodies, _failures(self._examine, bodies), strict=False):
            trait, theme = probes[body]
            if cause:
                failures.append(_Failure(trait, traits(body), cause, theme))
            else:
                self._passes.update(traits(body))
        self._blame(failures)

    def _new_probes(
        self, programs: Iterable[tuple[int, Body]]
    ) -> Iterator[tuple[Body, tuple[str, int]]]:
        """Each with the trait that it is made for, and the theme that it came from."""
        for theme, body in programs:
            for statement in body:
                for node, host in occurrences(statement, statement):
                    subjects = self._probed[trait := node.trait]
                    if node.subject not in subjects and len(subjects) < probes_wanted(node):
                        subjects.add(node.subject)
                        yield probe(host, trait), (trait, theme)

    def _blame(self, failures: list[_Failure]) -> None:
        """Take the trait that best tells failures from passes, until each failure has one."""
        known = {trouble.trait for trouble in self.troubles}
        unexplained = failures
        while unexplained := [each for each in unexplained if known.isdisjoint(each.traits)]:
            counts = Counter(trait for each in unexplained for trait in each.traits)
            worst = max(
                unexplained,
                key=lambda each: (
                    (n := counts[each.trait]) ** 2 / (n + self._passes[each.trait] or 1)
                ),
            )
            known.add(worst.trait)
            unexplained.remove(worst)
            self.troubles.append(Trouble(worst.trait, worst.cause, worst.theme))
        for failure in failures:
            if failure.trait not in known:  # its probe told nothing about it
                self._probed.pop(failure.trait, None)

    def suspects(self) -> Iterator[Trouble]:
        """Pairs of a construct and a kind that were never tried, where either often fails."""
        tried = [pair for pair in map(_split, self._probed) if all(pair)]
        sides = [dict.fromkeys(side) for side in zip(*tried, strict=True)]
        for side, others in enumerate(reversed(sides)):
            passing = Counter(_split(trait)[side] for trait in self._passes)
            failing = defaultdict(list)
            # Those that cost a batch nothing are no reason to give up a whole kind.
            for trouble in self.troubles if side == 0 else filter(_spoils_batch, self.troubles):
                failing[_split(trouble.trait)[side]].append(trouble)
            for name, alike in failing.items():
                if name in sides[side] and len(alike) >= _DISTRUST[side] * passing[name]:
                    for other in others:
                        trait = f"{other} of {name}" if side else f"{name} of {other}"
                        if trait not in self._passes:
                            yield structs.replace(alike[0], trait=trait)


def _spoils_batch(trouble: Trouble) -> bool:
    return not trouble.cause.startswith(("ir-mismatch", "nyi"))


def _split(trait: str) -> tuple[str, str]:
    """The construct and the kind."""
    construct, _, kind = trait.partition(" of ")
    return construct, kind


def _still_holds(troubles: Troubles, examine: Examine) -> bool:
    """Whether a few programs that avoid these troubles nearly all compile."""
    bodies = [_draft(theme, troubles).body for theme in range(_CANARIES)]
    causes = _failures(examine, bodies)
    refused = [cause for cause in causes if cause and not cause.startswith("ir-mismatch")]
    return len(refused) <= _CANARIES // 8


def by_cause(troubles: Troubles) -> list[list[Trouble]]:
    groups = defaultdict(list)
    for trouble in troubles:
        groups[trouble.cause].append(trouble)
    return list(groups.values())


def troubles_of(settings: Settings, compiler: str, examine: Examine) -> Troubles:
    """`compiler` identifies the clangs that `examine` uses.

    A wrapper script, or a pair of builds, shares the calibration of the clang that does the CIR
    path's work, for as long as that holds.
    """
    tested = find_clang(settings.cir_clang or settings.clang, install=settings.install)
    plain = _wrapped(tested) or tested
    build = f"{plain.identity} {Path(plain.path).stat().st_mtime_ns}"
    if plain is tested and not (settings.clang and settings.cir_clang):
        return _cached(build, lambda: calibrate(examine))

    def find() -> Troubles:
        alone = Settings(clang=plain.path, device="emulator")
        shared = _cached(build, lambda: calibrate(load_family(alone).examine))
        return shared if _still_holds(shared, examine) else calibrate(examine)

    return _cached(f"{build} in {compiler}", find)


def _wrapped(clang: Clang) -> Clang | None:
    def is_script(path: str) -> bool:
        with Path(path).open("rb") as file:
            return file.read(2) == b"#!"

    if is_script(clang.path) and (inner := clang.find_tool("clang")) and not is_script(inner):
        with suppress(LowerdiffError):
            return open_clang(inner)
    return None


def _cached(compiler: str, find: Callable[[], Troubles]) -> Troubles:
    """What `find` gave for this compiler. One process finds it, and any others wait."""
    key = hashlib.sha256(f"{compiler} {_REVISION}".encode()).hexdigest()[:24]
    folder = cache_folder() / "calibrations"
    if not _is_writable(folder):
        return find()
    file = folder / f"{key}.json"
    with FileLock(file.with_suffix(".lock")):
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(file.read_bytes(), type=Troubles)
        troubles = find()
        with suppress(OSError):
            file.write_bytes(msgspec.json.encode(troubles))
            for old in sorted(folder.glob("*.json"), key=os.path.getmtime)[:-_KEPT]:
                old.unlink()
                old.with_suffix(".lock").unlink(missing_ok=True)
    return troubles


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return os.access(folder, os.W_OK)
