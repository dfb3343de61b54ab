"""The edits that passes offer, and how several are applied at once.

An edit names nodes and types by value, and changes every equal one. So it means the same after
other edits, and a function that is called twice stays one function.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct, structs

from ..tree import nodes
from ..tree.nodes import Node, Return, Statement, Tree, Variable
from ..tree.types import Type
from .queries import distinct, is_literal, own_statements
from .retyping import retype

Replacement = Node | nodes.Body
"""A statement may give way to any number of statements."""


class Replace(Struct, frozen=True, cache_hash=True):
    pairs: tuple[tuple[Node, Replacement], ...]


class Retype(Struct, frozen=True, cache_hash=True):
    pairs: tuple[tuple[Type, Type], ...]


class Set(Struct, frozen=True, cache_hash=True):
    """Give fields of the program new values. It clashes with another that sets one of them."""

    fields: tuple[tuple[str, Any], ...]
    along_with: Replace = Replace(())


Edit = Replace | Retype | Set


def replace(old: Node, new: Replacement) -> Replace:
    return Replace(((old, new),))


def set_fields(**fields: object) -> Set:
    return Set(tuple(fields.items()))


def apply(program: Tree, edits: Sequence[Edit]) -> Tree | None:
    fields: dict[str, object] = {}
    changes: dict[Node, Replacement] = {}
    for edit in edits:
        if isinstance(edit, Set) and fields.keys().isdisjoint(dict(edit.fields)):
            fields.update(edit.fields)
            edit = edit.along_with
        if isinstance(edit, Replace) and changes.keys().isdisjoint(dict(edit.pairs)):
            changes.update(edit.pairs)
    program = substitute(structs.replace(program, **fields), changes)
    for edit in edits:
        if isinstance(edit, Retype):
            program = retype(program, dict(edit.pairs)) or program
    # One edit may fold a variable away while another declares it anew.
    bound = (each for node in distinct(program) for each in node.places("bound"))
    clash = not all(isinstance(each, Variable) for each in bound)
    return None if clash or _strands_lanes(program) else program


def substitute(root: Any, changes: Mapping[Any, Replacement]) -> Any:
    """Make the changes in a node or a tuple of nodes, and in what they bring in."""
    if not changes:
        return root
    if type(root) is tuple:
        items: list[object] = []
        for item in root:
            changed = substitute(item, changes)
            items += (
                changed if isinstance(item, Statement) and type(changed) is tuple else [changed]
            )
        return tuple(items)
    if not isinstance(root, Node):
        return root
    if root in changes:
        return substitute(changes[root], {old: changes[old] for old in changes if old != root})
    old = structs.astuple(root)
    new = tuple(substitute(value, changes) for value in old)
    if new == old:
        return root
    changed = type(root)(**dict(zip(root.__struct_fields__, new, strict=True)))
    if isinstance(changed, Variable) and changed.initial and not is_literal(changed.initial):
        return root
    return changed


def _strands_lanes(program: Tree) -> bool:
    """A lane that returns early would leave the others at a barrier."""
    own = list(own_statements(program.body))
    return any(each.convergent for each in own) and any(isinstance(each, Return) for each in own)
