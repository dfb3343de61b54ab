"""The sweep: every builtin with every immediate, and the load and sample intrinsics as plain IR."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from .....corpus.settings import Settings
from .....lowering.catalog import BUILTINS
from ....jobs.check import Checked
from ... import load_family
from . import builtins, intrinsics

if TYPE_CHECKING:
    from ..family import HipFamily

TARGETS = ("gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200")


class Part(NamedTuple):
    """A share of the work that one process can do alone."""

    name: str
    run: Callable[[HipFamily], Checked]


def parts(settings: Settings) -> list[Part]:
    targets = settings.targets or TARGETS
    found = []
    for target in targets:
        for operation in dict.fromkeys(builtin.operation for builtin in BUILTINS):
            group = [builtin for builtin in BUILTINS if builtin.operation == operation]
            found.append(Part(f"{operation} on {target}", partial(builtins.sweep, group, target)))
    # The dmask rules are the same on every target, so one is enough.
    target = max(targets, key=lambda target: len(intrinsics.available_on(target)))
    for form in intrinsics.FORMS:
        if group := [each for each in intrinsics.available_on(target) if each.takes(form)]:
            name = f"plain IR, {form.result} with dmask {form.dmask}, on {target}"
            found.append(Part(name, partial(intrinsics.sweep, group, form, target)))
    return found


def sweep_part(settings: Settings, part: Part) -> Checked:
    return part.run(load_family(settings))  # pyright: ignore[reportArgumentType]
