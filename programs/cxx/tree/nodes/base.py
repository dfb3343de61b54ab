"""The sorts of node, and what each node tells the code that knows no node by name."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Annotated, Any, ClassVar, Self, get_args, get_type_hints

from msgspec import structs

from .... import trees
from ..traits import Trait
from ..types import INT, VOID, Array, Type


def options(**values: Any) -> Mapping[str, Any]:
    return values


def any_types(self: Node) -> bool:
    """The `well_typed` of a node that asks nothing of its children's types."""
    return True


@cache
def fields_in(role: str, sort: type[Node]) -> list[str]:
    hints = get_type_hints(sort, include_extras=True)
    return [name for name in sort.__struct_fields__ if role in get_args(hints[name])]


class Node(trees.Node, frozen=True):
    """A field that holds statements or a place is annotated with its role, such as `Written`."""

    cost: ClassVar[int]
    """Its weight when it is plain, without its children. Most weigh 2, and constants 0."""
    plain: ClassVar[Mapping[str, Any]] = options()
    """The value that reduction tries for each option. A class that has options must say."""

    @property
    def weight(self) -> int:
        return self.cost + sum(getattr(self, name) != value for name, value in self.plain.items())

    def plainer(self) -> Iterator[Node]:
        """Its own edits. The passes see to deleting it, and to putting a child in its place."""
        for fields in (self.plain, *({name: value} for name, value in self.plain.items())):
            if (other := structs.replace(self, **fields)) != self:
                yield other

    def well_typed(self) -> bool:
        """Asked once types have changed, unless `shrink.retyping` has a rule that mends it."""
        raise NotImplementedError(type(self))

    @property
    def bodies(self) -> list[Body]:
        return [getattr(self, name) for name in fields_in("body", type(self))]

    def emptied(self) -> Self:
        return structs.replace(self, **dict.fromkeys(fields_in("body", type(self)), ()))

    def places(self, role: str) -> Iterator[Any]:
        """Those that it has "bound", "written" or "exposed"."""
        for name in fields_in(role, type(self)):
            held = getattr(self, name)
            yield from held if type(held) is tuple else (held,)

    @property
    def observable(self) -> bool:
        """Whether it writes something that is compared after the run."""
        return False

    @property
    def construct(self) -> str:
        """What it does."""
        return type(self).__name__.lower()

    @property
    def subject(self) -> Type:
        """The type that it does it to."""
        return VOID

    @property
    def trait(self) -> str:
        """What calibration probes and avoids, such as "?: of float vector"."""
        subject = self.subject
        if (index := getattr(self, "index", None)) and index.type != INT:
            # Where a field `index` is no plain int, its type matters more than the subject.
            return f"{'array ' * isinstance(subject, Array)}index of {index.type.kind}"
        return self.construct if subject is VOID else f"{self.construct} of {subject.kind}"

    def blame(self, qualities: frozenset[str]) -> Trait:
        """What a cause calls it, given its subject's qualities. Ids hang on these words."""
        return Trait(self.construct, qualities)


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
    def whole(self) -> Place:
        """The variable, pointee, input or temporary that it is a part of."""
        return self

    @property
    def access(self) -> str:
        """How the object is reached, as a prefix for the name of what is done to it."""
        return ""

    @property
    def volatile(self) -> bool:
        return False


class Statement(Node, frozen=True):
    convergent: ClassVar[bool] = False
    """Whether every lane must reach it."""


Body = Annotated[tuple[Statement, ...], "body"]
Used = Annotated[Place, "used"]
Written = Annotated[Place, "written"]
Exposed = Annotated[Place, "exposed"]
"""A pointer or a reference may lead to it from then on."""


class Literal(Expression, frozen=True):
    """A scalar or an enum, or with 0 a null pointer."""

    value: int | float
    cost = 0
    plain = options()
