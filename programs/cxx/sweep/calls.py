"""The calls that the sweep makes, legal and illegal, and the kernels that hold them."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from ....corpus.case import Case, Depth
from ....corpus.verdict import Kind, Symptom
from ....lowering.catalog import IMMEDIATES, Builtin, Role, cache_policies
from ...shrinker import Pass

VARIABLE = "variable"
"""The kernel's parameter that stands where a constant should."""

_TYPEDEFS = {"float4": "float", "half4": "_Float16", "int4": "int"}


class Call(NamedTuple):
    builtin: Builtin
    dmask: int | str
    unorm: int | str = 0
    texfailctrl: int | str = 0
    cachepolicy: int | str = 0


class Kernel(NamedTuple):
    """It passes its own parameters to each of some calls of one builtin."""

    calls: tuple[Call, ...]
    target: str
    depth: Depth
    illegal: bool = False


class KernelShrinker:
    """An edit is the calls to keep."""

    spoiling_kinds: frozenset[Kind] = frozenset({"crash", "hang", "invalid-ir", "reject", "nyi"})

    def passes(self, symptom: Symptom) -> Sequence[Pass[Kernel]]:
        def parts(kernel: Kernel, _: Symptom) -> Iterator[tuple[Call, ...]]:
            calls, half = kernel.calls, len(kernel.calls) // 2
            return filter(None, (calls[:1], calls[:half], calls[half:]))

        return [parts]

    def apply(self, program: Kernel, edits: Sequence[tuple[Call, ...]]) -> Kernel:
        return program._replace(calls=edits[0])

    def size(self, program: Kernel) -> tuple[int, ...]:
        return (len(program.calls),)

    def tidy(self, program: Kernel) -> Kernel:
        return program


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


def to_case(kernel: Kernel) -> Case:
    calls, builtin = kernel.calls, kernel.calls[0].builtin
    names, variable = _names(builtin), any(VARIABLE in call for call in calls)
    types = {
        name: parameter.type
        for parameter, name in zip(builtin.parameters, names, strict=True)
        if parameter.role not in IMMEDIATES
    } | ({VARIABLE: "int"} if variable else {})
    places = {name: f"${at}" for at, name in enumerate(types)}
    parameters = [f"{type} {name}" for name, type in types.items()]
    parameters += [f"{builtin.result} *out"] * (not builtin.stores)
    header = f'extern "C" __global__ void kernel({", ".join(parameters)}) {{'
    lines = ["#define __global__ __attribute__((global))"]
    lines += [
        f"typedef {lane} {name} __attribute__((ext_vector_type(4)));"
        for name, lane in _TYPEDEFS.items()
        if name in header
    ]
    lines.append(header)
    expected = []
    for index, call in enumerate(calls):
        operands = [str(getattr(call, name)) if name in IMMEDIATES else name for name in names]
        kept = "" if builtin.stores else f"out[{index}] = "
        lines.append(f"  {kept}{builtin.name}({', '.join(operands)});")
        expected.append(f"{builtin.intrinsic}({', '.join(places.get(x, x) for x in operands)})")
    return Case(
        family="hip",
        source="\n".join([*lines, "}\n"]),
        target=kernel.target,
        flags=("-O1",),
        depth=kernel.depth,
        expected_calls=tuple(expected),
        generated=True,
        illegal=kernel.illegal,
        risky=variable,
        swept="source",
    )


@cache
def _names(builtin: Builtin) -> list[str]:
    """Each parameter's role, numbered where several have it."""
    roles = [parameter.role for parameter in builtin.parameters]
    return [
        f"{role}{roles[:at].count(role)}" if roles.count(role) > 1 else role
        for at, role in enumerate(roles)
    ]
