"""The nodes of a program. An *expression* gives a value, and a *place* names an object.

The printer adds whatever guard an operation needs, so these edits keep a program free of
undefined behaviour:

- replace an expression with `simplest` of its type, or with an expression of that type inside it
  (but not from inside a function that it calls);
- delete a statement, or replace it with its own body. A variable left with no declaration is
  declared by the printer, and a jump left with nowhere to go is not printed;
- change a function's style, an immediate's spelling, the flags or the number of lanes.

A place is never replaced with another. Functions, types and variables that are not local are held
by the nodes that use them, and are printed once for each distinct value.

A node's `construct` names what it does, and its `subject` is the type that it does it to.
"""

from typing import Literal as OneOf

from ....corpus.case import Depth
from ....corpus.launch import Image, Sampler
from ....lowering.catalog import Builtin
from ... import trees
from .types import INT, UINT, VOID, Array, Field, Pointer, Qualifier, Record, Type, Vector

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")

Storage = OneOf[
    "local",  # parameters too
    "argument",  # of the kernel, by value
    "buffer",  # read-only, behind a pointer that the kernel takes
    "device",  # read-only, as are the next three
    "constant",
    "constexpr",
    "static",
    "global",  # one for each lane, in __device__ memory
    "shared",  # one for each lane, in __shared__ memory
]
FunctionStyle = OneOf[
    "function",
    "noinline function",
    "template",
    "method",
    "lambda",
    "lambda by reference",
    "statement expression",
]
LoopStyle = OneOf["for", "while", "do", "goto"]
CastStyle = OneOf["cast", "implicit", "static_cast", "bit_cast"]


def _mixing(result: Type, *operands: Type) -> str:
    splats = isinstance(result, Vector) and any(operand != result for operand in operands)
    return " with a scalar" if splats else ""


def _indexed(whole: Type, index: "Expression | None", trait: str) -> str:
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


class Variable(Place, frozen=True):
    number: int
    storage: Storage = "local"
    initial: Expression | None = None
    """The constant value of one that is not local. None is the simplest."""
    qualifier: Qualifier = ""

    @property
    def construct(self) -> str:
        return "variable" if self.storage == "local" else f"{self.storage} variable"

    @property
    def volatile(self) -> bool:
        return self.qualifier == "volatile"


TRACE = Variable(UINT, -1, "global")
"""Constructors and destructors add to this. Sums do not depend on the order of evaluation."""


class Input(Place, frozen=True):
    """A scalar or a vector that each lane reads from a buffer."""

    data: bytes
    """One value after another, for at least as many lanes as the program has."""


class Temporary(Place, frozen=True):
    value: Expression


class Part(Place, frozen=True):
    base: Place

    @property
    def subject(self) -> Type:
        return self.base.type

    @property
    def volatile(self) -> bool:
        return self.base.volatile


class Member(Part, frozen=True):
    name: str
    by_pointer: bool = False

    @property
    def field(self) -> Field:
        assert isinstance(self.base.type, Record)
        return self.base.type.field(self.name)

    @property
    def bits(self) -> int:
        return self.field.bits

    @property
    def volatile(self) -> bool:
        return self.field.volatile

    @property
    def construct(self) -> str:
        return "pointer to member" if self.by_pointer else "member"

    @property
    def access(self) -> str:
        return "bit-field " if self.bits else ""


class Element(Part, frozen=True):
    """Of an array or a vector. The index is taken modulo the length."""

    index: Expression

    @property
    def construct(self) -> str:
        return "temporary subscript" if isinstance(self.base, Temporary) else "subscript"

    @property
    def trait(self) -> str:
        return _indexed(self.subject, self.index, super().trait)

    @property
    def access(self) -> str:
        if isinstance(self.base.type, Array):
            return ""
        return f"{self.base.access}vector element "


class Swizzle(Part, frozen=True):
    lanes: tuple[int, ...]
    spelling: str = ""
    """Such as "lo" or "odd". With none, the lanes are named one by one."""

    @property
    def construct(self) -> str:
        return f"{self.base.access}swizzle"

    @property
    def access(self) -> str:
        return "nested swizzle " if isinstance(self.base, Swizzle) else "swizzle "


class Pointee(Place, frozen=True):
    """What a pointer or a reference leads to. An index is taken modulo the extent."""

    pointer: Expression
    index: Expression | None = None

    @property
    def construct(self) -> str:
        return "dereference"

    @property
    def trait(self) -> str:
        return _indexed(self.subject, self.index, super().trait)

    @property
    def subject(self) -> Type:
        return self.pointer.type

    @property
    def volatile(self) -> bool:
        return isinstance(self.pointer.type, Pointer) and self.pointer.type.qualifier == "volatile"


class Literal(Expression, frozen=True):
    """A scalar or an enum, or with 0 a null pointer."""

    value: int | float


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
            return f"{self.place.type.family} temporary bound to a reference"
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
        return _indexed(self.subject, self.index, super().trait)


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
    """A call of `__builtin_<name>`. See `printer.guards`."""

    name: str
    operands: tuple[Expression, ...]
    constants: tuple[int, ...] = ()
    """Trailing arguments, such as the lanes of a shuffle."""

    @property
    def construct(self) -> str:
        return f"__builtin_{self.name}"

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


class Function(Node, frozen=True):
    style: FunctionStyle
    parameters: tuple[Variable, ...]
    body: Body
    result: Expression | None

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


class Valued(Statement, frozen=True):
    """A statement about one value."""

    value: Expression

    @property
    def subject(self) -> Type:
        return self.value.type


class Declare(Valued, frozen=True):
    variable: Variable

    @property
    def construct(self) -> str:
        return f"{self.variable.qualifier} declaration".lstrip()


class Evaluate(Valued, frozen=True):
    @property
    def construct(self) -> str:
        return "statement" if isinstance(self.value, Assign | Increment) else "discarding"


class Output(Valued, frozen=True):
    """Write a scalar or a vector, with no padding in it, to a buffer slot of its own."""


class Return(Statement, frozen=True):
    value: Expression | None = None


class If(Valued, frozen=True):
    then: Body
    otherwise: Body = ()


class Arm(Statement, frozen=True):
    """A case of a switch, which falls through unless it jumps. Anywhere else it is a block."""

    label: int | None
    body: Body
    more: int = 0
    """How many of the following values it takes too."""

    @property
    def construct(self) -> str:
        return "default" if self.label is None else "case range" if self.more else "case"


class Switch(Valued, frozen=True):
    arms: Body


class Loop(Valued, frozen=True):
    """Runs `value & 3` times, give or take one. Nothing else writes the counter."""

    style: LoopStyle
    counter: Variable
    body: Body

    @property
    def construct(self) -> str:
        return f"{self.style} loop"


class Each(Statement, frozen=True):
    """A loop over an array. The variable is an element, or a reference or a pointer to one."""

    variable: Variable
    array: Place
    body: Body

    @property
    def by_pointer(self) -> bool:
        type = self.variable.type
        return type.family == "pointer" and type not in self.array.type.parts

    @property
    def construct(self) -> str:
        return "pointer loop" if self.by_pointer else "range-based for"

    @property
    def subject(self) -> Type:
        return self.variable.type


class Block(Statement, frozen=True):
    body: Body
    label: int = 0
    """A goto with this label leaves the block."""

    @property
    def heads(self) -> bool:
        """Whether it is one declaration that can go into the head of one `if` or `switch`."""
        if len(self.body) != 2 or self.label:
            return False
        return isinstance(self.body[0], Declare) and isinstance(self.body[1], If | Switch)

    @property
    def construct(self) -> str:
        return "init-statement" if self.heads else "block"

    @property
    def subject(self) -> Type:
        return self.body[0].subject if self.heads else VOID


class Jump(Statement, frozen=True):
    keyword: OneOf["break", "continue", "goto"]
    label: int = 0

    @property
    def construct(self) -> str:
        return self.keyword


class Exchange(Statement, frozen=True):
    """Take another lane's value of a variable, through LDS. Each lane must get here."""

    variable: Variable
    distance: int

    @property
    def construct(self) -> str:
        return "exchange through LDS"

    @property
    def subject(self) -> Type:
        return self.variable.type


class Program(Node, frozen=True, kw_only=True):
    body: Body
    target: str
    flags: tuple[str, ...] = ()
    depth: Depth = "run"
    """The furthest that it goes. Its flags or its image calls may stop it sooner."""
    lanes: int = 32
    seed: int | None = None
    features: tuple[str, ...] = ()
    troubled: bool = False
