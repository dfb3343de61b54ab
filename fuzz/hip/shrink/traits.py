"""Name what is left in a reduced program, and take it out of other programs.

A trait is a construct with the *qualities* that its type must have, written "passing [union]".
Plain int has no qualities, so a trait without any stands for the construct on every type. The
construct "value" stands for any.

*Silent* constructs are in every program, and only their types can be to blame. *Plumbing* is often
there just to get a value in or out, and is blamed only if nothing else is left.
"""

import dataclasses
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from msgspec import structs

from ....corpus.finding import Cause
from ....corpus.verdict import Symptom
from ...reduction.naming import title
from ...reduction.shrinker import Probe
from ...settings import DEFAULT_TARGET
from ...trees import children
from ..tree import nodes
from ..tree.layout import is_plain_number
from ..tree.nodes import TRACE, Expression, Node, Program, Statement
from ..tree.types import (
    BOOL,
    VOID,
    Array,
    Enum,
    Pointer,
    Record,
    Sampling,
    Scalar,
    Texture,
    Type,
    Vector,
)
from ..tree.values import simplest
from .edits import Replacement, substitute
from .images import recast
from .queries import (
    bodies,
    distinct,
    every,
    is_constant_aggregate,
    operands,
    subexpressions,
    types_in,
)
from .size import PLAIN_FLAGS, is_leaf
from .stand_ins import stand_in

_SILENT = frozenset({
    "program", "block", "statement", "output", "input", "literal", "lane", "descriptor", "variable",
    "temporary", "declaration", "read", "member", "initialiser list", "call", "case", "default",
    "immediate spelled as literal",
})  # fmt: skip
_PLUMBING = frozenset({"subscript", "address", "dereference", "assignment", "function"})
_HOLDERS = ("declaration", "variable", "initialiser list", "output", "literal", "address")
_EXOTIC = frozenset({
    "bool vector", "3-lane", "_BitInt", "__int128", "shared pointer", "private pointer",
})  # fmt: skip
"""Types whose size or layout is a case of its own. What lies beside one just makes padding."""
_ALSO = {
    "packed bit-field struct": ("packed struct", "bit-field struct"),
    "class with a copy constructor": ("class with a constructor",),
}
"""What else a sort of record is."""
_UPDATE = re.compile(r"(compound|shift) assignment.*|\w+fix increment.*")
_ANY_READ = "image read"
_ORDER = ("unsigned", "narrow", "wide", "half", "double", "float", "3-lane")
"""Adjectives, as they are said."""


class Trait(NamedTuple):
    construct: str
    qualities: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, text: str) -> "Trait":
        construct, _, qualities = text.removesuffix("]").partition(" [")
        return cls(construct, frozenset(filter(None, qualities.split(", "))))

    def __str__(self) -> str:
        qualities = ", ".join(sorted(self.qualities))
        return f"{self.construct} [{qualities}]" if qualities else self.construct

    def covers(self, other: "Trait") -> bool:
        constructs = other.construct, _UPDATE.sub("assignment", other.construct), "value"
        if other.construct.startswith(("image load", "image sample", "image gather")):
            constructs += (_ANY_READ,)
        return self.construct in constructs and self.qualities <= other.qualities

    @property
    def phrase(self) -> str:
        news = [each for each in self.qualities if each not in self.construct]
        news.sort(key=lambda each: (_ORDER.index(each) if each in _ORDER else len(_ORDER), each))
        if "float" in news and {"half", "double"} & set(news):
            news.remove("float")
        if "struct" in news and len(news) > 1:
            news = ["struct holding", *(each for each in news if each != "struct")]
        return f"{self.construct} ({' '.join(news)})" if news else self.construct


@lru_cache(maxsize=1024)
def _qualities(type: Type, *, thorough: bool) -> frozenset[str]:
    """Unless `thorough`, a special record hides its fields, which any number of types could be."""
    own: list[object] = []
    inner = type.parts
    match type:
        case Scalar(category="float"):
            own = ["float", {16: "half", 64: "double"}.get(type.bits)]
        case Scalar(category="bool"):
            own = ["bool"]
        case Scalar():
            width = "narrow" if type.bits < 32 else "wide" if type.bits == 64 else None
            exotic = type.kind if type.kind.startswith("_") else None
            own = [not type.signed and "unsigned", exotic or width]
            own += ["wide"] * (thorough and type.bits > 32)
        case Vector():
            own = ["vector", type.length == 3 and "3-lane", type.element == BOOL and "bool vector"]
        case Record():
            special = type.flavour != "struct"
            own = [type.flavour, not type.fields and "empty", thorough and "struct"]
            own += _ALSO.get(type.flavour, ()) if thorough else ()
            inner = inner if thorough or not special else ()
        case Pointer():
            own = [type.kind, thorough and type.family]
            own.append(type.qualifier == "volatile" and "volatile")
            inner = (type.target,)
        case Array() | Enum() | Texture() | Sampling():
            own = [type.family]
    found = frozenset(each for each in own if isinstance(each, str) and each)
    found = found.union(*(_qualities(part, thorough=thorough) for part in inner))
    return found if thorough else found & _EXOTIC or found


def _trait(node: Node, *, thorough: bool) -> Trait:
    construct, qualities = node.construct, _qualities(node.subject, thorough=thorough)
    if node.subject == VOID and isinstance(node, nodes.Evaluate):
        return Trait("statement")
    if TRACE in (node, getattr(node, "place", None)):
        return Trait("variable")
    if isinstance(node, nodes.Function) and node.style == "function" and qualities:
        construct = "returning"
    if isinstance(node, nodes.Construct) and not is_constant_aggregate(node):
        construct = "initialiser list"
    if construct == "argument variable" and qualities in ({"texture"}, {"sampler"}):
        return Trait("descriptor")
    if isinstance(node, nodes.ImageCall):
        builtin = node.builtin
        return Trait(construct, frozenset({builtin.dimension, builtin.texel} - {"2d", "v4f32"}))
    if isinstance(node, nodes.Binary | nodes.Unary) and construct not in ("comma", "&&", "||"):
        # Integer and float arithmetic share no instruction, and so hardly ever a fault.
        construct = f"{'float' if 'float' in qualities else 'integer'} {construct}"
    if isinstance(node, nodes.Convert):
        target = Trait("", _qualities(node.type, thorough=False)).phrase.strip(" ()") or "int"
        construct = f"{construct.partition(' to ')[0]} to {target}"
    return Trait(construct, qualities)


def _option_traits(program: Program) -> list[Trait]:
    options = [*program.flags, program.target]
    return [Trait(each) for each in options if each not in (*PLAIN_FLAGS, DEFAULT_TARGET)]


def oddness(root: Node) -> int:
    """How far a small tree is from what every program has in it."""
    traits = {_trait(node, thorough=True) for node in distinct(root)}
    return max(
        (trait.construct not in _SILENT) + len(trait.qualities - {"float"}) for trait in traits
    )


def _spelled_out(node: Node) -> Iterator[Node]:
    """The nodes of a tree, but for the values that the launch brings."""
    yield node
    if not (isinstance(node, nodes.Variable) and node.storage in ("argument", "buffer")):
        for child in children(node):
            yield from _spelled_out(child)


def _casts_for_output(program: Program) -> Iterator[Node]:
    """What is done to a value only because no buffer could hold it as it is."""
    for output in every(nodes.Output, program):
        operand = next(operands(output.value), None)
        is_cast = output.value.construct.startswith(("conversion", "comparison"))
        if is_cast and operand and not is_plain_number(operand.type):
            yield output.value


def _to_blame(program: Program) -> list[Trait]:
    """The most telling first."""
    present = {_trait(node, thorough=False) for node in _spelled_out(program)}
    spoken = {trait for trait in present if trait.construct not in _SILENT}
    plumbing = {_trait(node, thorough=False) for node in _casts_for_output(program)}
    blamed = {trait for trait in spoken - plumbing if trait.construct not in _PLUMBING} or spoken
    blamed -= {one for one in blamed for other in blamed if one != other and _implies(other, one)}
    explained = frozenset().union(*(trait.qualities for trait in blamed))
    held = [trait.qualities for trait in present if trait.construct in _HOLDERS]
    everything = frozenset().union(*(_qualities(each, thorough=True) for each in types_in(program)))
    if not spoken and everything & _EXOTIC:
        held = [everything & _EXOTIC]
    for qualities in held:
        unexplained = frozenset(filter(_is_special, qualities - explained)) if spoken else qualities
        if unexplained:
            blamed.add(Trait("value", unexplained))
    blamed -= {one for one in blamed for other in blamed if one != other and one.covers(other)}
    return sorted(blamed, key=lambda each: (each.construct == "value", -len(str(each)), str(each)))


def _implies(one: Trait, other: Trait) -> bool:
    """As a "volatile swizzle read" does a "swizzle"."""
    return one.construct != other.construct and f" {other.construct} " in f" {one.construct} "


def _is_special(quality: str) -> bool:
    """Whether it is that of an unusual record, or of a pointer into an address space."""
    return quality == "union" or " " in quality


def _widened(program: Program, traits: list[Trait], fails: Probe[Program]) -> list[Trait]:
    """Reduction turns any read of an image into a load, so a load may stand for them all."""
    loads = [call for call in every(nodes.ImageCall, program) if call.builtin.operation == "load"]
    samples = {c: recast(c, dataclasses.replace(c.builtin, operation="sample_lz")) for c in loads}
    if not loads or fails([substitute(program, samples)]) != [True]:
        return traits
    return [t._replace(construct=_ANY_READ) if t.construct == "image load" else t for t in traits]


def cause(program: Program, symptom: Symptom, fails: Probe[Program]) -> Cause:
    traits = _to_blame(program)
    if symptom.oracle == "abi":
        # Whatever the kernel does with its arguments, it does only to have them.
        traits = [each for each in traits if each.construct == "argument variable"] or traits
    traits = [*_widened(program, traits, fails), *_option_traits(program)]
    constructs = ", ".join(trait.phrase for trait in traits) or "any kernel"
    names = tuple(map(str, traits))
    key = "; ".join(sorted(names))
    if symptom.kind == "miscompile":
        return Cause(title(symptom, f"wrong result from {constructs}"), key, names)
    what = f"{symptom.signature}, with {constructs}"
    return Cause(title(symptom, what), f"{symptom.signature}: {key}", names)


def without(program: Program, cause: Cause) -> Program | None:
    """The fault needs all of its traits, so taking out the most telling one cures it."""
    traits = [Trait.parse(text) for text in cause.traits]
    present = {_trait(node, thorough=True) for node in distinct(program)}
    present.update(_option_traits(program))
    if not all(any(map(trait.covers, present)) for trait in traits):
        return None
    if traits[0] in _option_traits(program):
        flags = tuple(flag for flag in program.flags if flag != traits[0].construct)
        return structs.replace(program, flags=flags, target=DEFAULT_TARGET)
    return substitute(program, dict(_cures(program, traits[0])))


def _cures(program: Program, trait: Trait) -> Iterator[tuple[Node, Replacement]]:
    """For each node with the trait, a change to the nearest node round it that can be changed."""

    def shows(node: Node) -> bool:
        parts = (each for each in children(node) if not isinstance(each, _CURABLE))
        return trait.covers(_trait(node, thorough=True)) or any(map(shows, parts))

    for salt, node in enumerate(distinct(program)):
        if not isinstance(node, _CURABLE) or not shows(node):
            continue
        if isinstance(node, Expression) and is_leaf(node):
            yield node, simplest(node.type)
        elif isinstance(node, Expression):
            inner = (each for each in subexpressions(node) if each.type == node.type)
            yield node, next(inner, stand_in(node.type, salt % 16))
        elif isinstance(node, Statement):
            yield node, tuple(each for body in bodies(node) for each in body)
        else:
            yield node, nodes.Immediate(node.value)


_CURABLE = Expression | Statement | nodes.Immediate
