"""Read the first line of a function's definition."""

import re
from functools import lru_cache
from typing import NamedTuple

from ...lowering.ir.module import Function, Module
from ...lowering.ir.syntax import UnreadableError, split_list, words
from ...lowering.ir.types import Type, Types, cached_reader
from .operands import alignment, split_attributes

_LINKAGE = re.compile(
    r"(?:(?:private|internal|available_externally|linkonce_odr|weak_odr|dso_local|hidden|protected)"
    r" )*(?:amdgpu_kernel )?"
)
_TRAILER = re.compile(
    r"(?: (?:(?:local_)?unnamed_addr|#\d+|comdat|align \d+|personality ptr @\w+"
    r"|![\w.]+ !\d+))* \{"
)
_BY_REFERENCE = re.compile(r"byref\(([^()]*)\)")
_NAME = re.compile(r"%([-\w.$]+)")


class Parameter(NamedTuple):
    name: str
    type: Type
    attributes: str
    referent: Type | None
    """What it points at, where it stands for a value that is passed in memory."""

    @property
    def align(self) -> int:
        return alignment(self.attributes)


class Signature(NamedTuple):
    kernel: bool
    result: Parameter
    parameters: tuple[Parameter, ...]
    attributes: frozenset[str]


def read_signature(function: Function, module: Module) -> Signature:
    shape, _, trailer = function.suffix.rpartition(")")
    if not _TRAILER.fullmatch(trailer):
        raise UnreadableError("an unknown function header")
    result = _LINKAGE.sub("", function.prefix, count=1)
    return Signature(
        kernel="amdgpu_kernel " in function.prefix,
        result=_result(result, module.types),
        parameters=_parameters(shape, module.types),
        attributes=_attribute_set(module.attributes(function)),
    )


@lru_cache(maxsize=256)
def _attribute_set(text: str) -> frozenset[str]:
    return frozenset(words(text))


@cached_reader
def _result(text: str, types: Types) -> Parameter:
    attributes, type_ = split_attributes(text)
    return Parameter("", types.parse(type_), attributes, None)


@cached_reader
def _parameters(text: str, types: Types) -> tuple[Parameter, ...]:
    return tuple(_parameter(item, types) for item in split_list(text))


@cached_reader
def _parameter(text: str, types: Types) -> Parameter:
    type_, rest = types.read(text)
    attributes, rest = split_attributes(rest)
    name, referent = _NAME.fullmatch(rest), _BY_REFERENCE.search(attributes)
    if not name:
        raise UnreadableError("an unknown parameter")
    return Parameter(name[1], type_, attributes, types.parse(referent[1]) if referent else None)
