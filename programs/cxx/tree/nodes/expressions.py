"""Expressions, and the functions that they call."""

from typing import Literal as OneOf

from .....corpus.launch import Image, Sampler
from .....lowering.catalog import Builtin, Prototype
from ..types import VOID, Array, Type, Vector
from .base import Body, Expression, Node, Place, Typed, indexed
from .places import Part, Temporary, Variable

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")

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


class Immediate(Node, frozen=True):
    """An operand that must be a constant. See `printer.spellings`."""

    value: int
    spelling: str = "literal"

    @property
    def construct(self) -> str:
        return f"immediate spelled as {self.spelling}"


class Lane(Expression, frozen=True):
    pass


class Descriptor(Expression, frozen=True):
    """A texture or a sampler. Outside a variable's initial value it is a kernel argument."""

    resource: Image | Sampler


class Access(Expression, frozen=True):
    """An expression that reads or writes a place. If its type is a reference it gives the place."""

    place: Place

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


class Read(Access, frozen=True):
    @property
    def varies(self) -> bool:
        whole = self.place
        while isinstance(whole, Part):
            whole = whole.base
        if isinstance(whole, Variable):
            return whole.qualifier != "const" and whole.storage != "constexpr"
        return whole.value.varies if isinstance(whole, Temporary) else True


class Assign(Access, frozen=True):
    value: Expression
    operator: str = ""
    """That of a compound assignment, without the `=`."""

    @property
    def verb(self) -> str:
        return "compound assignment" if self.operator else "assignment"

    @property
    def trait(self) -> str:
        mixing = _mixing(self.place.type, self.value.type)
        if mixing and self.operator in ("<<", ">>"):
            return f"{self.operator}{mixing} of {self.subject.kind}"
        return super().trait


class Increment(Access, frozen=True):
    operator: OneOf["++", "--"]
    postfix: bool

    @property
    def verb(self) -> str:
        return "postfix increment" if self.postfix else "prefix increment"


class Address(Expression, frozen=True):
    """A pointer or a reference to a place, or to the first element of an array."""

    place: Place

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

    @property
    def construct(self) -> str:
        return "pointer arithmetic"

    @property
    def trait(self) -> str:
        return indexed(self.subject, self.index, super().trait)


class Distance(Expression, frozen=True):
    """The difference or the order of two pointers into what one pointer variable points at."""

    operator: str
    pointer: Variable
    left: Expression
    right: Expression

    @property
    def construct(self) -> str:
        return "difference" if self.operator == "-" else "ordering"

    @property
    def subject(self) -> Type:
        return self.pointer.type


class Construct(Expression, frozen=True):
    """A vector, an array or a record. Items left off the end get their simplest values."""

    items: tuple[Expression, ...] = ()

    @property
    def varies(self) -> bool:
        return any(item.varies for item in self.items)

    @property
    def constant(self) -> bool:
        return not self.varies

    @property
    def construct(self) -> str:
        if isinstance(self.type, Array) and len(self.items) < self.type.length:
            return "filled initialiser"
        return "constant initialiser" if self.constant else "initialiser list"


class Unary(Expression, frozen=True):
    operator: str
    operand: Expression

    @property
    def construct(self) -> str:
        return f"unary {self.operator}"

    @property
    def subject(self) -> Type:
        return self.operand.type


class Binary(Expression, frozen=True):
    """Its type is the one that C++ gives it."""

    operator: str
    left: Expression
    right: Expression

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


class Select(Expression, frozen=True):
    condition: Expression
    then: Expression | None
    """None is GNU's `a ?: b`."""
    otherwise: Expression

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

    @property
    def construct(self) -> str:
        if isinstance(self.type, Vector) and self.style != "bit_cast" and not self.subject.parts:
            return "splat"
        verb = "bit cast" if self.style == "bit_cast" else "conversion"
        return f"{verb} to {self.type.kind}"

    @property
    def subject(self) -> Type:
        return self.operand.type


class Intrinsic(Expression, frozen=True):
    builtin: Prototype
    operands: tuple[Expression, ...]
    constants: tuple[int, ...] = ()
    """Its immediates, and then the lanes of a shuffle."""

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

    @property
    def construct(self) -> str:
        return f"image {self.builtin.operation}"


class TypeParameter(Typed, frozen=True):
    """It stands for its type, which is the template's argument, in a function's signature."""

    @property
    def construct(self) -> str:
        return "template"

    @property
    def subject(self) -> Type:
        return VOID


class Function(Node, frozen=True):
    style: FunctionStyle
    parameters: tuple[Variable, ...]
    body: Body
    result: Expression | None
    type_parameters: tuple[TypeParameter, ...] = ()
    """Of a template. Its other parameters are the immediates in it that are spelled as one."""

    @property
    def construct(self) -> str:
        return self.style

    @property
    def subject(self) -> Type:
        return self.result.type if self.result else VOID


class Argument(Node, frozen=True):
    value: Expression

    @property
    def construct(self) -> str:
        return "passing"

    @property
    def subject(self) -> Type:
        return self.value.type


class Call(Expression, frozen=True):
    function: Function
    arguments: tuple[Argument, ...]

    @property
    def varies(self) -> bool:
        return not self.function.style.startswith("lambda")  # a lambda is constexpr if it can be
