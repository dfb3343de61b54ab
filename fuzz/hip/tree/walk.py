"""Walk and rebuild a tree without knowing its nodes."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from msgspec.structs import astuple

from .nodes import Node

N = TypeVar("N", bound=Node)


def children(node: Node) -> list[Node]:
    found: list[Node] = []
    for value in astuple(node):
        if isinstance(value, Node):
            found.append(value)
        elif type(value) is tuple and value and isinstance(value[0], Node):
            found += value
    return found


def walk(root: Node) -> Iterator[Node]:
    """Each node before its children."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(children(node))


def map_children(node: N, change: Callable[[Any], Node]) -> N:
    def changed(value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(changed, value))
        return change(value) if isinstance(value, Node) else value

    values = map(changed, astuple(node))
    return type(node)(**dict(zip(node.__struct_fields__, values, strict=True)))
