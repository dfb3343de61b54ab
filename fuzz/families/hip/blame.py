"""Name the cause of a failure from the traits that are left in its reduced program.

Any two programs with one fault should get one name, so bystanders are left out. *Plumbing* is often
there just to get a value in or out, and is blamed only if nothing else is left.
"""

import dataclasses
import re
from collections.abc import Iterator

from ....corpus.finding import Cause
from ....corpus.verdict import Symptom
from ....programs.cxx.shrink.edits import substitute
from ....programs.cxx.shrink.images import recast
from ....programs.cxx.shrink.options import option_traits
from ....programs.cxx.shrink.queries import every, operands, trait_of, types_in
from ....programs.cxx.tree import nodes
from ....programs.cxx.tree.layout import is_plain_number
from ....programs.cxx.tree.nodes import Node, Tree
from ....programs.cxx.tree.traits import ANY_READ, ODD_LAYOUTS, SILENT, Trait, qualities_of
from ....programs.cxx.tree.types import Pointer
from ....programs.trees import children
from ...triage.naming import title
from .. import Fails

_PLUMBING = frozenset({
    "subscript", "address", "dereference", "assignment", "function", "volatile declaration",
})  # fmt: skip
_KEEPS_OR_TESTS = re.compile(
    r"value|\w+ (variable|declaration)|integer (comparison|unary !)|conversion to (bool|.*pointer)"
    r"|if|\?:|&& or \|\||subscript|address|dereference|assignment"
)
_HOLDERS = ("declaration", "variable", "initialiser list", "output", "literal", "address")


def _spelled_out(node: Node) -> Iterator[Node]:
    """The nodes of a tree, but for the values that the launch brings."""
    yield node
    if not (isinstance(node, nodes.Variable) and node.storage in ("argument", "buffer")):
        for child in children(node):
            yield from _spelled_out(child)


def _casts_for_output(program: Tree) -> Iterator[Node]:
    """What is done to a value only because no buffer could hold it as it is."""
    for output in every(nodes.Output, program):
        operand = next(operands(output.value), None)
        is_cast = output.value.construct.startswith(("conversion", "comparison"))
        if is_cast and operand and not is_plain_number(operand.type):
            yield output.value


def _to_blame(program: Tree) -> list[Trait]:
    """The most telling first."""
    present = {trait_of(node, thorough=False) for node in _spelled_out(program)}
    spoken = {trait for trait in present if trait.construct not in SILENT}
    plumbing = {trait_of(node, thorough=False) for node in _casts_for_output(program)}
    blamed = {trait for trait in spoken - plumbing if trait.construct not in _PLUMBING} or spoken
    blamed -= {one for one in blamed for other in blamed if one != other and _implies(other, one)}
    explained = frozenset().union(*(trait.qualities for trait in blamed))
    held = [trait.qualities for trait in present if trait.construct in _HOLDERS]
    everything = frozenset().union(
        *(qualities_of(each, thorough=True) for each in types_in(program))
    )
    if not spoken and everything & ODD_LAYOUTS:
        held = [everything & ODD_LAYOUTS]
    for qualities in held:
        unexplained = frozenset(filter(_is_special, qualities - explained)) if spoken else qualities
        if unexplained:
            blamed.add(Trait("value", unexplained))
    blamed -= {one for one in blamed for other in blamed if one != other and one.covers(other)}
    return sorted(blamed, key=lambda each: (each.construct == "value", -len(str(each)), str(each)))


def _only_tests_null(program: Tree, traits: list[Trait]) -> list[Trait] | None:
    """A pointer that may be null can only be kept and tested, and it matters little how."""
    nullable = [each for each in types_in(program) if isinstance(each, Pointer) and not each.extent]
    if not nullable or not all(_KEEPS_OR_TESTS.fullmatch(each.construct) for each in traits):
        return None
    odd = frozenset().union(*(qualities_of(each, thorough=True) & ODD_LAYOUTS for each in nullable))
    return [Trait("value", odd | {"nullable"})]


def _implies(one: Trait, other: Trait) -> bool:
    """As a "volatile swizzle read" does a "swizzle"."""
    return one.construct != other.construct and f" {other.construct} " in f" {one.construct} "


def _is_special(quality: str) -> bool:
    """Whether it is that of an unusual record, or of a pointer into an address space."""
    return quality == "union" or " " in quality


def _widened(program: Tree, traits: list[Trait], fails: Fails[Tree]) -> list[Trait]:
    """Reduction turns any read of an image into a load, so a load may stand for them all."""
    loads = [call for call in every(nodes.ImageCall, program) if call.builtin.operation == "load"]
    samples = {c: recast(c, dataclasses.replace(c.builtin, operation="sample_lz")) for c in loads}
    if all(trait.construct != "image load" for trait in traits):
        return traits
    if fails([substitute(program, samples)]) != [True]:
        return traits
    return [t._replace(construct=ANY_READ) if t.construct == "image load" else t for t in traits]


def cause(program: Tree, symptom: Symptom, fails: Fails[Tree]) -> Cause:
    traits = _to_blame(program)
    if symptom.kind == "miscompile":
        traits = _only_tests_null(program, traits) or traits
    if symptom.oracle == "abi":
        # Whatever the kernel does with its arguments, it does only to have them.
        traits = [each for each in traits if each.construct == "argument variable"] or traits
    if any(each.construct.startswith("immediate") for each in traits):
        # An immediate has to stand in some image call.
        traits = [each for each in traits if not each.construct.startswith("image")]
    traits = [*_widened(program, traits, fails), *option_traits(program)]
    constructs = ", ".join(trait.phrase for trait in traits) or "any kernel"
    names = tuple(map(str, traits))
    key = "; ".join(sorted(names))
    if symptom.kind == "miscompile":
        return Cause(title(symptom, f"wrong result from {constructs}"), key, names)
    what = f"{symptom.signature}, with {constructs}"
    return Cause(title(symptom, what), f"{symptom.signature}: {key}", names)
