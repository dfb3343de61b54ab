"""The sorts of node."""

from .... import trees
from ..types import INT, VOID, Array, Type


def indexed(whole: Type, index: Expression | None, trait: str) -> str:
    """Where an index is no plain int, its type matters more than what it counts in."""
    if index is None or index.type == INT:
        return trait
    return f"{'array ' * isinstance(whole, Array)}index of {index.type.kind}"


class Node(trees.Node, frozen=True):
    @property
    def construct(self) -> str:
        return type(self).__name__.lower()

    @property
    def subject(self) -> Type:
        return VOID

    @property
    def trait(self) -> str:
        """The construct with the kind of its subject, such as "?: of float vector"."""
        subject = self.subject
        return self.construct if subject is VOID else f"{self.construct} of {subject.kind}"


class Typed(Node, frozen=True):
    type: Type

    @property
    def subject(self) -> Type:
        return self.type


class Expression(Typed, frozen=True):
    @property
    def varies(self) -> bool:
        """False if a front end might work it out as a constant."""
        parts = [child for child in trees.children(self) if isinstance(child, Expression)]
        return any(part.varies for part in parts) if parts else not isinstance(self, Literal)


class Place(Typed, frozen=True):
    @property
    def access(self) -> str:
        """How the object is reached, as a prefix for the name of what is done to it."""
        return ""

    @property
    def volatile(self) -> bool:
        return False


class Statement(Node, frozen=True):
    pass


Body = tuple[Statement, ...]


class Literal(Expression, frozen=True):
    """A scalar or an enum, or with 0 a null pointer."""

    value: int | float
