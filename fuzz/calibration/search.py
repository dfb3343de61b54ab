"""Find the traits that a compiler fails on, so that ordinary cases can keep clear of them.

Programs are generated with no regard to any option, and each new trait in them is compiled as a
probe. A trait is avoided only if its own probe failed.
"""

import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched
from typing import NamedTuple

from msgspec import structs

from ...corpus.case import Case
from ...corpus.settings import DEFAULT_TARGET
from ...corpus.verdict import Verdict
from ...lowering.catalog import BUILTINS, Builtin
from ...programs.avoided import LACKING, Avoided, Calibration
from ...programs.choices import SeededChoices
from ...programs.cxx.cases import limits_avoiding, palette_choices
from ...programs.cxx.grammar.builder import Limits
from ...programs.cxx.grammar.programs import draft_call, draft_kernel, with_palette
from ...programs.cxx.grammar.sources import constant
from ...programs.cxx.printer import print_program
from ...programs.cxx.probes import calls_builtin, occurrences, probe, probes_wanted, traits
from ...programs.cxx.tree.nodes import Body, Declare, Tree, Variable
from ...programs.cxx.tree.types import Type
from ...programs.cxx.tree.values import simplest

Examine = Callable[[Sequence[Case]], list[Verdict]]

_TYPE_PALETTES = range(1500)
_PROGRAM_PALETTES = (range(120), range(120, 1500))
_RISKY_PALETTES = range(1500, 9000)
_PROGRAMS_A_RISKY_KIND = 100
_BATCH = 128
_PROBE_SECONDS = 3
"""A batch takes well under one, and bisecting a hang spends them all eight times over."""
_MOST_FAILURES = 300
"""A compiler that fails more often than this is broken throughout, and more probes say nothing."""
_SAMPLED_BUILTINS = 16
_CANARIES = 16
_TIMEOUT = "LOWERDIFF_TIMEOUT"
_REFUSED = "neither path compiles it"
_MOST_REFUSED_CANARIES = 2


def _limits(avoided: Collection[Avoided]) -> Limits:
    return limits_avoiding(Limits(DEFAULT_TARGET, runs=False), avoided)


def _draft(palette: int, limits: Limits) -> Body:
    return draft_kernel(palette_choices(palette), SeededChoices(palette), limits).body


def _call(builtin: Builtin) -> Body:
    plain = frozenset({"spelled-immediates", "kernel-arguments"})
    return draft_call(SeededChoices(0), Limits(DEFAULT_TARGET, (builtin,), never=plain)).body


def _declarations(palette: int) -> Body:
    builder = with_palette(palette_choices(palette), Limits(DEFAULT_TARGET))
    own = [type for type, feature in builder.types.items() if feature]
    values = [simplest(type) if type.has_handle else constant(builder, type) for type in own]
    values += [simplest(type) for type in own if type.sort == "array"]
    return tuple(Declare(value, Variable(value.type, 0)) for value in values)


def _source(body: Body) -> str:
    return print_program(Tree(body=body, target=DEFAULT_TARGET, depth="ir")).source


@contextmanager
def _impatient() -> Generator[None]:
    """Shorten the time limit of a call, unless the user has set one."""
    unset = _TIMEOUT not in os.environ
    os.environ.setdefault(_TIMEOUT, str(_PROBE_SECONDS))
    try:
        yield
    finally:
        if unset:
            del os.environ[_TIMEOUT]


def _failures(
    examine: Examine, sources: Iterable[str], risky: Container[str] = ()
) -> list[str | None]:
    """What is wrong with each program, as far as its IR."""
    causes: list[str | None] = []
    for batch in batched(sources, _BATCH, strict=False):
        if sum(bool(cause) and not _is_lacking(cause) for cause in causes) > _MOST_FAILURES:
            break
        cases = [
            Case(
                family="hip",
                source=source,
                target=DEFAULT_TARGET,
                flags=("-O2",),
                depth="ir",
                generated=True,
                risky=source in risky,
            )
            for source in batch
        ]
        with _impatient():
            causes += map(_cause, examine(cases))
    return causes


def _cause(verdict: Verdict) -> str | None:
    for symptom in verdict.symptoms:
        if symptom.kind not in ("hint", "error"):  # avoiding an error of ours would hide it
            return f"{symptom.kind} in {symptom.side}: {symptom.signature}"
    for symptom in verdict.symptoms:
        if symptom.signature.startswith(_REFUSED):
            return LACKING + symptom.signature.removeprefix(_REFUSED)
    return None if verdict.tally.stages.get("compiled") else _REFUSED


def _is_lacking(cause: str | None) -> bool:
    return cause is not None and cause.startswith(LACKING)


def _is_refusal(cause: str | None) -> bool:
    return cause is not None and not cause.startswith("ir-mismatch")


class _Failure(NamedTuple):
    found: Avoided
    """With the trait that the probe was made for."""
    traits: list[str]


def calibrate(examine: Examine) -> Calibration:
    print("Calibrating the generator, once for this compiler...", file=sys.stderr)
    search = _Search(examine)
    if not search.probe_builtins():
        return ()  # every program calls one, so nothing is gained by avoiding anything
    # Each round avoids what the ones before found, so that a type that cannot be declared fails a
    # few probes and not hundreds.
    search.probe((palette, _declarations(palette)) for palette in _TYPE_PALETTES)
    for palettes in _PROGRAM_PALETTES:
        search.probe_programs(palettes)
    search.probe_programs(search.risky_palettes())
    return tuple(search.avoided)


def lacking_builtins(examine: Examine) -> Calibration:
    """The image builtins that the compiler does not have, at far less cost than a calibration."""
    search = _Search(examine)
    search.probe_builtins()
    return tuple(each for each in search.avoided if each.lacking)


class _Search:
    def __init__(self, examine: Examine) -> None:
        self._examine = examine
        self.avoided: list[Avoided] = []
        self._probed: dict[str, set[Type]] = defaultdict(set)
        """The subjects of each trait's probes."""
        self._passes: Counter[str] = Counter()
        """Of probes, by each trait that they have."""
        self._builtin_causes: set[str | None] = set()

    def probe_builtins(self) -> bool:
        """Probe each image builtin, unless the compiler fails on all of an even sample of them."""
        calls = {builtin.name: _source(_call(builtin)) for builtin in BUILTINS}
        sample = list(calls.values())[:: len(calls) // _SAMPLED_BUILTINS]
        empty, *sampled = _failures(self._examine, [_source(()), *sample])
        if _is_refusal(empty) or all(_is_refusal(x) and not _is_lacking(x) for x in sampled):
            return False
        causes = _failures(self._examine, calls.values())
        self._builtin_causes = set(causes)
        for (name, source), cause in zip(calls.items(), causes, strict=True):
            # One that compiles wrongly is what a run is for, and costs its batch nothing.
            if cause and _is_refusal(cause):
                self.avoided.append(Avoided(name, cause, 0, source))
        return True

    def risky_palettes(self) -> Iterator[int]:
        """More of each kind of type that has failed, since it may well fail in other ways."""
        kinds = [_kind(each.trait) for each in self.avoided if _is_refusal(each.cause)]
        wanted = Counter(dict.fromkeys(kinds, _PROGRAMS_A_RISKY_KIND))
        limits = _limits(self.avoided)
        for palette in _RISKY_PALETTES:
            own = with_palette(palette_choices(palette), limits).types.items()
            if found := {type.kind for type, feature in own if feature and wanted[type.kind] > 0}:
                wanted.subtract(found)
                yield palette

    def probe_programs(self, palettes: Iterable[int]) -> None:
        limits = _limits(self.avoided)
        self.probe((palette, _draft(palette, limits)) for palette in palettes)

    def probe(self, programs: Iterable[tuple[int, Body]]) -> None:
        """Probe what is new in the programs, each of which comes with its palette."""
        probes = dict(self._new_probes(programs))
        # Probes of one kind of type tend to fail together, and neighbours are cheap to bisect.
        bodies = sorted(probes, key=lambda body: (_kind(probes[body][0]), probes[body][0]))
        causes = _failures(self._examine, map(_source, bodies))
        failures = []
        for body, cause in zip(bodies, causes, strict=False):
            trait, palette = probes[body]
            if cause is None:
                self._passes.update(traits(body))
            elif cause not in self._builtin_causes or not calls_builtin(body):
                failures.append(
                    _Failure(Avoided(trait, cause, palette, _source(body)), traits(body))
                )
        self._blame(failures)

    def _new_probes(
        self, programs: Iterable[tuple[int, Body]]
    ) -> Iterator[tuple[Body, tuple[str, int]]]:
        """Each with the trait that it is made for, and the palette that it came from."""
        for palette, body in programs:
            for statement in body:
                for node, host in occurrences(statement, statement):
                    subjects = self._probed[trait := node.trait]
                    if node.subject not in subjects and len(subjects) < probes_wanted(node):
                        subjects.add(node.subject)
                        yield probe(host, trait), (trait, palette)

    def _blame(self, failures: list[_Failure]) -> None:
        """Take the trait that best tells failures from passes, until each failure has one."""
        known = {found.trait for found in self.avoided}
        unexplained = failures
        while unexplained := [each for each in unexplained if known.isdisjoint(each.traits)]:
            counts = Counter(trait for each in unexplained for trait in each.traits)
            worst = max(
                unexplained,
                key=lambda each: (
                    (n := counts[trait := each.found.trait]) ** 2 / (n + self._passes[trait] or 1)
                ),
            )
            unexplained.remove(worst)
            if (found := _widened(worst.found)).trait not in known:
                self.avoided.append(found)
            known |= {found.trait, worst.found.trait}
        for found, _ in failures:
            if found.trait not in known:  # its probe told nothing about it
                self._probed.pop(found.trait, None)


def _widened(found: Avoided) -> Avoided:
    """A builtin that the compiler does not know is lacking for every type, probed or not."""
    name = found.trait.partition(" of ")[0]
    unknown = found.lacking and name.startswith("__builtin_") and f"'{name}'" in found.cause
    return structs.replace(found, trait=name) if unknown else found


def _spoils_batch(found: Avoided) -> bool:
    return not found.cause.startswith(("ir-mismatch", "nyi", LACKING))


def _kind(trait: str) -> str:
    return trait.partition(" of ")[2]


def still_failing(avoided: Calibration, examine: Examine) -> Calibration:
    """Those whose probes fail now, each with the cause that it has now."""
    apart = {each.probe for each in avoided if _spoils_batch(each)}
    # Where a build has mended one side, that side's probes then pass in one call.
    sides = [[x for x in avoided if (" in cir: " in x.cause) == cir] for cir in (True, False)]
    causes = {
        found: cause
        for side in sides
        for found, cause in zip(
            side, _failures(examine, (x.probe for x in side), apart), strict=False
        )
    }
    pairs = ((found, causes.get(found)) for found in avoided)
    return tuple(structs.replace(found, cause=cause) for found, cause in pairs if cause)


def unforeseen(avoided: Calibration, examine: Examine) -> list[str]:
    """Why a few programs that avoid all this do not compile. Empty if nearly all do."""
    limits = _limits(avoided)
    causes = _failures(examine, (_source(_draft(palette, limits)) for palette in range(_CANARIES)))
    refused = [f"{at}: {cause}" for at, cause in enumerate(causes) if _is_refusal(cause)]
    return refused if len(refused) > _MOST_REFUSED_CANARIES else []
