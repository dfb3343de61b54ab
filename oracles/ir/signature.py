"""Read the first line of a function's definition."""

import re
from functools import lru_cache
from typing import NamedTuple

from ...lowering.ir.module import Function, Module
from ...lowering.ir.syntax import UnreadableError, split_list, words
from ...lowering.ir.types import Type, Types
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
_NO_NAMED_TYPES = Types({})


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
    text = function.prefix + shape
    named = any(mark in text for mark in ("%struct.", "%class.", "%union.", '%"'))
    types = module.types if named else _NO_NAMED_TYPES
    read = _read.__wrapped__ if named else _read
    return read(function.prefix, shape, module.attributes(function), types)


@lru_cache(maxsize=1 << 10)
def _read(prefix: str, parameters: str, attributes: str, types: Types) -> Signature:
    linkage = _LINKAGE.match(prefix)
    promises, result = split_attributes(prefix[linkage.end() if linkage else 0 :])
    return Signature(
        kernel="amdgpu_kernel " in prefix,
        result=Parameter("", types.parse(result), promises, None),
        parameters=tuple(_parameter(item, types) for item in split_list(parameters)),
        attributes=frozenset(words(attributes)),
    )


def _parameter(text: str, types: Types) -> Parameter:
    type_, rest = types.read(text)
    attributes, rest = split_attributes(rest)
    name, referent = _NAME.fullmatch(rest), _BY_REFERENCE.search(attributes)
    if not name:
        raise UnreadableError("an unknown parameter")
    return Parameter(name[1], type_, attributes, types.parse(referent[1]) if referent else None)
