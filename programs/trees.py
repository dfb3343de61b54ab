"""Walk and rebuild any family's tree without knowing its nodes."""

from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple


class Node(Struct, frozen=True, cache_hash=True, gc=False):
    """Its children are those of its fields that are nodes, or tuples of nodes."""


def children(node: Node) -> list[Any]:
    found: list[Node] = []
    for value in astuple(node):
        if isinstance(value, Node):
            found.append(value)
        elif type(value) is tuple and value and isinstance(value[0], Node):
            found += value
    return found


def walk(root: Node) -> Iterator[Any]:
    """Each node before its children."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(children(node))


def map_children[N: Node](node: N, change: Callable[[Any], Node]) -> N:
    def changed(value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(changed, value))
        return change(value) if isinstance(value, Node) else value

    values = map(changed, astuple(node))
    return type(node)(**dict(zip(node.__struct_fields__, values, strict=True)))
