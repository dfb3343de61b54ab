"""Expressions, and the functions that they call."""

from collections.abc import Iterator
from typing import Annotated
from typing import Literal as OneOf

from msgspec import structs

from .....corpus.launch import Image, Sampler
from .....lowering.catalog import Builtin, Prototype
from ....trees import walk
from ..traits import Trait, qualities_of
from ..types import INT, VOID, Array, Type, Vector, common, scalar_of
from .base import Body, Exposed, Expression, Literal, Node, Typed, Used, Written, any_types, options
from .places import TRACE, Input, Temporary, Variable

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_PLAIN_OPERATORS = ("^", "+", "==")

CastStyle = OneOf["cast", "implicit", "static_cast", "bit_cast"]
FunctionStyle = OneOf[
    "function",
    "noinline function",
    "template",
    "method",
    "lambda",
    "lambda by reference",
    "statement expression",
]


def _mixing(result: Type, *operands: Type) -> str:
    splats = isinstance(result, Vector) and any(operand != result for operand in operands)
    return " with a scalar" if splats else ""


def _unguarded(type: Type) -> str:
    """An operator that needs no guard."""
    return "+" if scalar_of(type).is_float else "^"


def _arithmetic(construct: str, qualities: frozenset[str]) -> Trait:
    """Integer and float arithmetic share no instruction, and so hardly ever a fault."""
    return Trait(f"{'float' if 'float' in qualities else 'integer'} {construct}", qualities)


class Immediate(Node, frozen=True):
    """An operand that must be a constant. See `printer.spellings`."""

    value: int
    spelling: str = "literal"
    cost = 0
    plain = options(spelling="literal")
    well_typed = any_types

    @property
    def construct(self) -> str:
        return f"immediate spelled as {self.spelling}"

    def blame(self, qualities: frozenset[str]) -> Trait:
        logical = self.spelling.startswith("logical")
        return Trait("immediate spelled with a logical operator" if logical else self.construct)


class Lane(Expression, frozen=True):
    cost = 2

    def well_typed(self) -> bool:
        return self.type == INT


class Descriptor(Expression, frozen=True):
    """A texture or a sampler. Outside a variable's initial value it is a kernel argument."""

    resource: Image | Sampler
    cost = 0
    plain = options()


class Access(Expression, frozen=True):
    """An expression that reads or writes a place. If its type is a reference it gives the place."""

    place: Used

    @property
    def verb(self) -> str:
        return type(self).__name__.lower()

    @property
    def construct(self) -> str:
        action = f"{'volatile ' if self.place.volatile else ''}{self.place.access}{self.verb}"
        return action if self.type == self.place.type else f"{action} as an lvalue"

    @property
    def subject(self) -> Type:
        return self.place.type

    def blame(self, qualities: frozenset[str]) -> Trait:
        return Trait("variable") if self.place == TRACE else super().blame(qualities)


class Read(Access, frozen=True):
    cost = 1

    @property
    def weight(self) -> int:
        return 0 if isinstance(self.place, Input) else self.cost

    @property
    def varies(self) -> bool:
        whole = self.place.whole
        if isinstance(whole, Variable):
            return whole.qualifier != "const" and whole.storage != "constexpr"
        return whole.value.varies if isinstance(whole, Temporary) else True


class Assign(Access, frozen=True):
    place: Written
    value: Expression
    operator: str = ""
    """That of a compound assignment, without the `=`."""
    cost = 4

    @property
    def verb(self) -> str:
        return "compound assignment" if self.operator else "assignment"

    @property
    def trait(self) -> str:
        mixing = _mixing(self.place.type, self.value.type)
        if mixing and self.operator in ("<<", ">>"):
            return f"{self.operator}{mixing} of {self.subject.kind}"
        return super().trait

    @property
    def weight(self) -> int:
        return self.cost + bool(self.operator) * (3 + (self.operator not in _PLAIN_OPERATORS))

    def plainer(self) -> Iterator[Node]:
        if self.operator:
            yield structs.replace(self, operator=_unguarded(self.subject))


class Increment(Access, frozen=True):
    place: Written
    operator: OneOf["++", "--"]
    postfix: bool
    cost = 8
    plain = options(operator="++", postfix=False)

    @property
    def verb(self) -> str:
        return "postfix increment" if self.postfix else "prefix increment"

    def plainer(self) -> Iterator[Node]:
        yield from super().plainer()
        one = Literal(scalar_of(self.subject), 1)
        yield Assign(self.type, self.place, one, _unguarded(self.subject))


class Address(Expression, frozen=True):
    """A pointer or a reference to a place, or to the first element of an array."""

    place: Exposed
    cost = 2

    @property
    def construct(self) -> str:
        if isinstance(self.place, Temporary):
            return f"{self.place.type.sort} temporary bound to a reference"
        return "address"


class Offset(Expression, frozen=True):
    """A pointer moved by an index modulo its extent, from its start or back from its end."""

    pointer: Expression
    index: Expression
    backwards: bool = False
    cost = 2
    plain = options()

    @property
    def construct(self) -> str:
        return "pointer arithmetic"


class Distance(Expression, frozen=True):
    """The difference or the order of two pointers into what one pointer variable points at."""

    operator: str
    pointer: Annotated[Variable, "used"]
    left: Expression
    right: Expression
    cost = 2
    plain = options()

    @property
    def construct(self) -> str:
        return "difference" if self.operator == "-" else "ordering"

    @property
    def subject(self) -> Type:
        return self.pointer.type


class Construct(Expression, frozen=True):
    """A vector, an array or a record. Items left off the end get their simplest values."""

    items: tuple[Expression, ...] = ()
    cost = 0

    @property
    def varies(self) -> bool:
        return any(item.varies for item in self.items)

    @property
    def construct(self) -> str:
        if isinstance(self.type, Array) and len(self.items) < self.type.length:
            return "filled initialiser"
        return "initialiser list" if self.varies else "constant initialiser"

    @property
    def laid_out(self) -> bool:
        """Whether a front end lays out its bytes itself. For any other it runs code."""
        if isinstance(self.type, Vector) or self.varies:
            return False
        return any(isinstance(node, Literal) and node.value for node in walk(self))

    def blame(self, qualities: frozenset[str]) -> Trait:
        return Trait(self.construct if self.laid_out else "initialiser list", qualities)


class Unary(Expression, frozen=True):
    operator: str
    operand: Expression
    cost = 4
    plain = options()

    @property
    def construct(self) -> str:
        return f"unary {self.operator}"

    @property
    def subject(self) -> Type:
        return self.operand.type

    def blame(self, qualities: frozenset[str]) -> Trait:
        return _arithmetic(self.construct, qualities)


class Binary(Expression, frozen=True):
    """Its type is the one that C++ gives it."""

    operator: str
    left: Expression
    right: Expression
    cost = 3

    @property
    def construct(self) -> str:
        if self.operator in COMPARISONS:
            return "comparison"
        if self.operator == ",":
            return "comma"
        return self.operator + _mixing(self.type, self.left.type, self.right.type)

    @property
    def subject(self) -> Type:
        return self.left.type if self.operator in COMPARISONS else self.type

    @property
    def weight(self) -> int:
        return self.cost + (self.operator not in _PLAIN_OPERATORS)

    def plainer(self) -> Iterator[Node]:
        if self.operator in COMPARISONS:
            yield structs.replace(self, operator="==")
        elif self.operator not in (",", "&&", "||"):
            # A shift's type does not depend on its count, as that of any other operator would.
            mixed = common(scalar_of(self.left.type), scalar_of(self.right.type))
            if isinstance(self.type, Vector) or mixed == self.type:
                yield structs.replace(self, operator=_unguarded(self.type))

    def blame(self, qualities: frozenset[str]) -> Trait:
        if self.construct in ("&&", "||", "comma"):
            return Trait("comma" if self.operator == "," else "&& or ||", qualities)
        return _arithmetic(self.construct, qualities)


class Select(Expression, frozen=True):
    condition: Expression
    then: Expression | None
    """None is GNU's `a ?: b`."""
    otherwise: Expression
    cost = 4

    @property
    def varies(self) -> bool:
        return self.condition.varies

    @property
    def construct(self) -> str:
        mask = self.condition
        if isinstance(mask.type, Vector):
            compared = isinstance(mask, Binary) and mask.operator in COMPARISONS
            return "?: by a vector comparison" if compared else "?: by a vector mask"
        return "?:" if self.then else "?: with no middle"


class Convert(Expression, frozen=True):
    """From a scalar to a vector it is a splat. An implicit one is spelled out where it must be."""

    operand: Expression
    style: CastStyle = "cast"
    cost = 2

    @property
    def construct(self) -> str:
        if isinstance(self.type, Vector) and self.style != "bit_cast" and not self.subject.parts:
            return "splat"
        verb = "bit cast" if self.style == "bit_cast" else "conversion"
        return f"{verb} to {self.type.kind}"

    @property
    def subject(self) -> Type:
        return self.operand.type

    @property
    def weight(self) -> int:
        return self.cost + (self.style == "static_cast")

    def plainer(self) -> Iterator[Node]:
        if self.style == "static_cast":
            yield structs.replace(self, style="cast")

    def blame(self, qualities: frozenset[str]) -> Trait:
        target = Trait("", qualities_of(self.type, thorough=False)).phrase.strip(" ()") or "int"
        return Trait(f"{self.construct.partition(' to ')[0]} to {target}", qualities)


class Intrinsic(Expression, frozen=True):
    builtin: Prototype
    operands: tuple[Expression, ...]
    constants: tuple[int, ...] = ()
    """Its immediates, and then the lanes of a shuffle."""
    cost = 2
    plain = options()

    @property
    def construct(self) -> str:
        return self.builtin.name

    @property
    def subject(self) -> Type:
        return self.operands[0].type if self.operands else VOID


class ImageCall(Expression, frozen=True):
    builtin: Builtin
    operands: tuple[Expression | Immediate, ...]
    """One for each of the builtin's parameters."""
    cost = 8
    plain = options()

    @property
    def construct(self) -> str:
        return f"image {self.builtin.operation}"

    @property
    def observable(self) -> bool:
        return self.builtin.stores

    @property
    def _oddities(self) -> frozenset[str]:
        return frozenset({self.builtin.dimension, self.builtin.texel} - {"2d", "v4f32"})

    @property
    def weight(self) -> int:
        return self.cost + len(self._oddities) + (self.builtin.operation not in ("load", "store"))

    def blame(self, qualities: frozenset[str]) -> Trait:
        return Trait(self.construct, self._oddities)


class TypeParameter(Typed, frozen=True):
    """It stands for its type, which is the template's argument, in a function's signature."""

    cost = 2
    well_typed = any_types

    @property
    def construct(self) -> str:
        return "template"

    @property
    def subject(self) -> Type:
        return VOID


class Function(Node, frozen=True):
    style: FunctionStyle
    parameters: Annotated[tuple[Variable, ...], "bound"]
    body: Body
    result: Expression | None
    type_parameters: tuple[TypeParameter, ...] = ()
    """Of a template. Its other parameters are the immediates in it that are spelled as one."""
    cost = 4
    plain = options(style="function", type_parameters=())
    well_typed = any_types

    @property
    def construct(self) -> str:
        return self.style

    @property
    def subject(self) -> Type:
        return self.result.type if self.result else VOID

    @property
    def weight(self) -> int:
        return super().weight + self.style.endswith("reference")

    def blame(self, qualities: frozenset[str]) -> Trait:
        returns = self.style == "function" and qualities
        return Trait("returning" if returns else self.construct, qualities)


class Argument(Node, frozen=True):
    value: Expression
    cost = 2
    well_typed = any_types

    @property
    def construct(self) -> str:
        return "passing"

    @property
    def subject(self) -> Type:
        return self.value.type


class Call(Expression, frozen=True):
    function: Function
    arguments: tuple[Argument, ...]
    cost = 2

    @property
    def varies(self) -> bool:
        return not self.function.style.startswith("lambda")  # a lambda is constexpr if it can be

    def well_typed(self) -> bool:
        wanted = [each.subject for each in (self.function, *self.function.parameters)]
        return wanted == [each.subject for each in (self, *self.arguments)]
