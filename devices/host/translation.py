"""Turn HIP source into C++ for the host, or abstain where that would change its meaning.

clang ignores the GPU's attributes in plain C++, so only `shared` needs rewriting.
"""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from ...lowering.catalog import BUILTINS, PREFIX, Builtin

_SHARED = re.compile(r"__attribute__\s*\(\(\s*(?:shared|__shared__)\s*\)\)")
_SHARED_STORAGE = 'static __attribute__((section(".lowerdiff.shared")))'
_ABSTENTIONS = {
    "a numbered address space": re.compile(r"address_space\w*\s*\(|\bopencl_\w+\s*[)\]]"),
    "shared memory that is declared unusually": re.compile(
        r"__attribute__\s*\(\([^;{}]*?\b(?:shared|__shared__)\s*(?:,[^;{}]*)?\)\)"
    ),
}

_IRRELEVANT_FLAG = re.compile(
    r"-[OgDUWw].*|-m(no-)?(wavefrontsize\d+|cumode)|-mcode-object-version=.*"
    r"|-ffp-contract=off|-fno-strict-aliasing|-Xclang=(-target-feature|\+.*)"
)
_LANGUAGE_FLAG = re.compile(
    r"--?std=[\w+]+|-f(no-)?((un)?signed-char|short-enums|wrapv|pack-struct(=\d+)?)"
)

_IMAGE_BUILTIN = re.compile(PREFIX + r"\w+")
_NUMBERS = {builtin.name: number for number, builtin in enumerate(BUILTINS)}
_TO_FLOAT4 = {"float4": "{}", "half4": "__builtin_convertvector({}, float4)", "float": "float4({})"}
_FROM_FLOAT4 = {
    "float4": "{}",
    "half4": "__builtin_convertvector({}, half4)",
    "float": "{}.x",
    "void": "(void){}",
}


class Abstention(Exception):
    """The host has no opinion. The message is a short name to count by."""


def host_flags(flags: Sequence[str]) -> tuple[str, ...]:
    """The flags that the host must be given too. Any that is not understood is an abstention."""
    for flag in flags:
        if not (_IRRELEVANT_FLAG.fullmatch(flag) or _LANGUAGE_FLAG.fullmatch(flag)):
            raise Abstention(f"the host has no counterpart of {flag}")
    return tuple(filter(_LANGUAGE_FLAG.fullmatch, flags))


def host_source(source: str, kernels: dict[str, str]) -> str:
    """The source, with an entry of each given name that launches the given kernel."""
    source = _SHARED.sub(_SHARED_STORAGE, source)
    for cause, pattern in _ABSTENTIONS.items():
        if pattern.search(source):
            raise Abstention(f"the host cannot model {cause}")
    entries = (
        f'extern "C" void {entry}(lowerdiff_host::Launch *lowerdiff_launch) '
        f"{{ lowerdiff_host::launch(lowerdiff_launch, {kernel}); }}"
        for entry, kernel in kernels.items()
    )
    return "\n".join([source, *entries])


def with_prelude(source: str) -> str:
    """The source behind the prelude and a function for each image builtin that it names."""
    names = sorted(set(_IMAGE_BUILTIN.findall(source)) & _NUMBERS.keys())
    functions = [_image_function(BUILTINS[_NUMBERS[name]]) for name in names]
    return "\n".join([resource("prelude.h"), *functions, '#line 1 "repro.hip"', source])


@cache
def resource(name: str) -> str:
    return Path(__file__).with_name(name).read_text()


@cache
def _image_function(builtin: Builtin) -> str:
    fields = {"unorm": "0", "sampler": "{}", "data": "{}"}
    declared, operands = [], []
    for number, parameter in enumerate(builtin.parameters):
        name = f"a{number}"
        declared.append(f"{parameter.type} {name}")
        if parameter.role in ("gradient", "coordinate", "layer", "face", "level"):
            operands.append(f"__builtin_bit_cast(unsigned, {name})")
        elif parameter.role == "data":
            fields["data"] = _TO_FLOAT4[parameter.type].format(name)
        else:
            fields[parameter.role] = name
    key = "{dmask}, {unorm}, {texture}, {sampler}".format_map(fields)
    values = f"{fields['data']}, {{{', '.join(operands)}}}"
    call = (
        f"image({{{_NUMBERS[builtin.name]}, {key}}}, {{{values}}},"
        " __builtin_frame_address(1), __builtin_return_address(0))"
    )
    return (
        f"namespace lowerdiff_host {{ static {builtin.result} {builtin.name}({', '.join(declared)})"
        f" {{ return {_FROM_FLOAT4[builtin.result].format(call)}; }} }}"
        f" using lowerdiff_host::{builtin.name};"
    )
