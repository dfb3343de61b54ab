"""The calls that the sweep makes, legal and illegal, and the kernels that hold them."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from .....corpus.case import Case, Depth
from .....lowering.catalog import BUILTINS, IMMEDIATES, PREFIX, Builtin, Role, cache_policies
from .....oracles.ir.arguments import TracedCall

VARIABLE = "variable"
"""The kernel's parameter that stands where a constant should."""

_TYPEDEFS = {"float4": "float", "half4": "_Float16", "int4": "int"}
_BY_NAME = {builtin.name: builtin for builtin in BUILTINS}
_CALL = re.compile(rf"({PREFIX}\w+)\((.*)\);")
_PARAMETERS = re.compile(r"void kernel\((.*)\)")


class Call(NamedTuple):
    builtin: Builtin
    dmask: int | str
    unorm: int | str = 0
    texfailctrl: int | str = 0
    cachepolicy: int | str = 0


def legal_calls(builtin: Builtin, dmask: int, target: str) -> list[Call]:
    """With every combination of the other immediates."""
    return [Call(builtin, dmask, *others) for others in product(*_choices(builtin, target)[1:])]


def covering_calls(builtin: Builtin, target: str) -> list[Call]:
    """As few as use each legal value of each immediate."""
    choices = _choices(builtin, target)
    turns = range(max(map(len, choices)))
    return [Call(builtin, *(values[turn % len(values)] for values in choices)) for turn in turns]


def _choices(builtin: Builtin, target: str) -> list[tuple[int, ...]]:
    unorms = (0, 1) if builtin.samples else (0,)
    return [builtin.dmasks, unorms, builtin.texfailctrls(target), cache_policies(target)]


def illegal_calls(builtin: Builtin, target: str) -> Iterator[Call]:
    """Each has one immediate wrong: just outside what is legal, or not a constant."""
    plain = Call(builtin, dmask=1)
    wrong: dict[Role, list[int | str]] = {
        "dmask": [mask for mask in range(-1, 17) if mask not in builtin.dmasks],
        "texfailctrl": [value for value in range(5) if value not in builtin.texfailctrls(target)],
        "cachepolicy": [value for value in (8, 1 << 20) if value not in cache_policies(target)],
    }
    if builtin.samples:
        wrong["unorm"] = []
    for role, values in wrong.items():
        for value in (*values, VARIABLE):
            yield plain._replace(**{role: value})


def kernel(calls: Sequence[Call], target: str, depth: Depth, *, illegal: bool = False) -> Case:
    """A kernel that passes its own parameters to each of some calls of one builtin."""
    builtin = calls[0].builtin
    names = _names(builtin)
    parameters = [
        f"{parameter.type} {name}"
        for parameter, name in zip(builtin.parameters, names, strict=True)
        if parameter.role not in IMMEDIATES
    ]
    parameters += [f"int {VARIABLE}"] * any(VARIABLE in call for call in calls)
    parameters += [f"{builtin.result} *out"] * (not builtin.stores)
    header = f'extern "C" __global__ void kernel({", ".join(parameters)}) {{'
    lines = ["#define __global__ __attribute__((global))"]
    lines += [
        f"typedef {lane} {name} __attribute__((ext_vector_type(4)));"
        for name, lane in _TYPEDEFS.items()
        if name in header
    ]
    lines.append(header)
    for index, call in enumerate(calls):
        operands = ", ".join(str(getattr(call, n)) if n in IMMEDIATES else n for n in names)
        lines.append(f"  {'' if builtin.stores else f'out[{index}] = '}{builtin.name}({operands});")
    source = "\n".join([*lines, "}\n"])
    return Case(
        family="hip",
        source=source,
        target=target,
        flags=("-O1",),
        depth=depth,
        generated=True,
        illegal=illegal,
    )


@cache
def _names(builtin: Builtin) -> list[str]:
    """Each parameter's role, numbered where several have it."""
    roles = [parameter.role for parameter in builtin.parameters]
    return [
        f"{role}{roles[:at].count(role)}" if roles.count(role) > 1 else role
        for at, role in enumerate(roles)
    ]


def expected_calls(source: str) -> list[TracedCall]:
    """What the catalog says that a kernel's calls lower to.

    It reads the source, which is all that a stored finding has.
    """
    header = _PARAMETERS.search(source)
    parameters = header[1].split(", ") if header else []
    places = {text.rpartition(" ")[2]: f"${at}" for at, text in enumerate(parameters)}
    return [
        TracedCall(
            _BY_NAME[name].intrinsic, tuple(places.get(x) or x for x in operands.split(", "))
        )
        for name, operands in _CALL.findall(source)
        if name in _BY_NAME
    ]
