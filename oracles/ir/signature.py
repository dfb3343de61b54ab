"""Read the first line of a function's definition or declaration."""

import re
from functools import lru_cache
from typing import NamedTuple

from ...lowering.ir.module import Function, Module
from ...lowering.ir.syntax import UnreadableError, split_list, words
from ...lowering.ir.types import Type, Types, cached_reader
from . import harmless
from .operands import alignment, attribute_words, split_attributes

_PREFIX = re.compile(
    r"((?:(?:private|internal|available_externally|linkonce_odr|weak_odr|weak|extern_weak"
    r"|dso_local|hidden|protected|![\w.]+ !\d+) )*)(amdgpu_kernel )?(.*)"
)
_PROPERTY = re.compile(r"align \d+|personality ptr @\w+|![\w.]+ !\d+|[^ ]+")
_TRAILER = re.compile(
    r"(?: (?:(?:local_)?unnamed_addr|#\d+|comdat|align \d+|personality ptr @\w+"
    r"|![\w.]+ !\d+))*(?: \{)?"
)
_PASSING = ("signext", "zeroext", "inreg", "sret(", "byref(", "byval(")
_BY_REFERENCE = re.compile(r"byref\(([^()]*)\)")
_RETURNED = re.compile(r"sret\(([^()]*)\)")
_NAME = re.compile(r"(?:%([-\w.$]+))?")


class Parameter(NamedTuple):
    name: str
    type: Type
    attributes: str
    passing: frozenset[str]
    """The attributes that say how it is passed."""
    promises: frozenset[str]
    """All the others."""
    referent: Type | None
    """What it points at, where it stands for a value that is passed in memory."""
    returns: Type | None = None
    """What it points at, where the result goes there."""

    @property
    def align(self) -> int:
        return alignment(self.attributes)


class Signature(NamedTuple):
    kernel: bool
    result: Parameter
    parameters: tuple[Parameter, ...]
    variadic: bool
    attributes: frozenset[str]
    properties: frozenset[str]
    """Linkage, visibility and metadata, but for what is harmless."""

    @property
    def places(self) -> tuple[Parameter, ...]:
        return self.result, *self.parameters


def read_signature(function: Function, module: Module) -> Signature:
    shape, _, trailer = function.suffix.rpartition(")")
    prefix = _PREFIX.fullmatch(function.prefix)
    if not (prefix and _TRAILER.fullmatch(trailer)):
        raise UnreadableError("an unknown function header")
    linkage, kernel, result = prefix.groups()
    return Signature(
        kernel=bool(kernel),
        result=_result(result, module.types),
        parameters=_parameters(shape.removesuffix("..."), module.types),
        variadic=shape.endswith("..."),
        attributes=_attribute_set(module.attributes(function)),
        properties=frozenset(map(module.spell_out, _properties(linkage + trailer))),
    )


@lru_cache(maxsize=256)
def _properties(text: str) -> list[str]:
    return [
        found
        for found in _PROPERTY.findall(text)
        if not (
            found.startswith(("#", "{"))
            or harmless.HEADER.fullmatch(found)
            or harmless.is_harmless_property(found)
        )
    ]


@lru_cache(maxsize=256)
def _attribute_set(text: str) -> frozenset[str]:
    return frozenset(words(text))


def _sorted_out(attributes: str) -> tuple[frozenset[str], frozenset[str]]:
    found = attribute_words(attributes)
    passing = frozenset(word for word in found if word.startswith(_PASSING))
    return passing, found - passing


@cached_reader
def _result(text: str, types: Types) -> Parameter:
    attributes, type_ = split_attributes(text)
    return Parameter("", types.parse(type_), attributes, *_sorted_out(attributes), None)


@cached_reader
def _parameters(text: str, types: Types) -> tuple[Parameter, ...]:
    return tuple(_parameter(item, types) for item in split_list(text))


@cached_reader
def _parameter(text: str, types: Types) -> Parameter:
    type_, rest = types.read(text)
    attributes, rest = split_attributes(rest)
    name = _NAME.fullmatch(rest)
    if not name:
        raise UnreadableError("an unknown parameter")
    found = (pattern.search(attributes) for pattern in (_BY_REFERENCE, _RETURNED))
    referent, returns = (types.parse(each[1]) if each else None for each in found)
    return Parameter(name[1] or "", type_, attributes, *_sorted_out(attributes), referent, returns)
