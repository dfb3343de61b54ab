"""FileCheck lines that the wrong assembly of a function may fail, and right builds meet.

Two code generators share no register and few choices of instruction, so a candidate is about
something that any right one keeps. The surest come first.
"""

import re
from collections.abc import Iterator

from .ir_checks import Lines
from .shapes import literal

_FUNCTION = re.compile(r"^([\w$][\w.$]*):[^\n]*\n(.*?)^\.Lfunc_end", re.MULTILINE | re.DOTALL)
_INSTRUCTION = re.compile(r"^\t([a-z]\w+[^;\n]*)", re.MULTILINE)
_ACCESS = re.compile(r"(?:global|flat|ds|buffer|image)_\w+")
_IMAGE = re.compile(r"(image_\w+) .*?( dmask:.*)")
# Integer arithmetic has too many right spellings, and so have comparisons and fused operations.
_OPERATION = re.compile(r"\b[sv]_(?:dual_)?(?!cmp|fma|ma[cd])(\w+?_f\d\d)(?:_e32|_e64)? ")


def instructions(assembly: str) -> dict[str, list[str]]:
    """By function."""
    return {
        name: [each.strip() for each in _INSTRUCTION.findall(body)]
        for name, body in _FUNCTION.findall(assembly)
    }


def assembly_label(name: str) -> tuple[str, str]:
    return "-LABEL", "{{^}}" + f"{literal(name)}:"


def assembly_checks(right: str, wrong: str) -> Iterator[Lines]:
    wanted, found = instructions(right), instructions(wrong)
    for propose in (_traps, _image_modifiers, _accesses_past_a_store, _lost_operations):
        for name in filter(wanted.__contains__, found):
            for lines in propose(wanted[name], found[name]):
                yield [assembly_label(name), *lines, ("-LABEL", "{{^}}.Lfunc_end")]


def _traps(right: list[str], wrong: list[str]) -> Iterator[Lines]:
    if "s_trap 2" in wrong and "s_trap 2" not in right:
        yield [("-NOT", "s_trap")]


def _image_modifiers(right: list[str], wrong: list[str]) -> Iterator[Lines]:
    found = [call.groups() for call in map(_IMAGE.match, wrong) if call]
    for call in filter(None, map(_IMAGE.match, right)):
        if call.groups() not in found:
            yield [("", call[1] + " {{.*}}" + literal(call[2]) + "{{$}}")]


def _accesses_past_a_store(right: list[str], wrong: list[str]) -> Iterator[Lines]:
    wanted, found = ([x[0] for x in map(_ACCESS.match, side) if x] for side in (right, wrong))
    for at, store in enumerate(found):
        if (
            re.search("store|write|atomic", store)
            and wanted.count(store) == found.count(store) == 1
        ):
            for access in dict.fromkeys(found[at + 1 :]):
                if access in wanted[: wanted.index(store)]:
                    yield [("", store), ("-NOT", access)]


def _lost_operations(right: list[str], wrong: list[str]) -> Iterator[Lines]:
    wanted, found = (_OPERATION.findall("\n".join(side)) for side in (right, wrong))
    for operation in dict.fromkeys(wanted):
        if operation not in found:
            yield [("", "{{[sv]_(dual_)?}}" + operation)]
