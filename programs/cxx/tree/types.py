"""The types of generated programs. Equal types are the same type, and the printer names them.

A type says more than C++ does where safety needs it: how many elements lie behind a pointer, which
member of a union is alive, which dimension a texture has. A type's `sort` is its broad class, and
its `kind` the narrower one by which a compiler's weak spots are told apart.
"""

from functools import cached_property
from typing import Literal

from msgspec import Struct

from ....corpus.launch import Dimension

Qualifier = Literal["", "const", "volatile"]
Space = Literal["generic", "global", "shared", "constant", "private"]
Special = Literal["destructor", "copy constructor", "constructor", "default initialisers"]


class Type(Struct, frozen=True, cache_hash=True, dict=True):
    @cached_property
    def sort(self) -> str:
        return type(self).__name__.lower()

    @cached_property
    def kind(self) -> str:
        return self.sort

    @property
    def parts(self) -> tuple[Type, ...]:
        """The types that a value holds directly. What a pointer points at is not among them."""
        return ()

    @property
    def unusual(self) -> bool:
        """Whether it is a number that cannot cross a buffer, or a pointer that is not generic."""
        if isinstance(self, Vector):
            return self.length == 3 or self.element == BOOL
        if isinstance(self, Scalar):
            return self.bit_precise or self.bits > 64
        return isinstance(self, Pointer) and self.space != "generic"

    @cached_property
    def within(self) -> tuple[Type, ...]:
        """This type and all that it holds, at any depth, each once."""
        return tuple(dict.fromkeys([self, *(held for part in self.parts for held in part.within)]))

    @cached_property
    def records(self) -> tuple[Record, ...]:
        return tuple(held for held in self.within if isinstance(held, Record))

    @cached_property
    def has_pointer(self) -> bool:
        return any(isinstance(held, Pointer) for held in self.within)

    @cached_property
    def has_handle(self) -> bool:
        """Whether it holds something that zero bytes are no good value of."""
        return any(isinstance(held, Pointer | Texture | Sampling) for held in self.within)

    @cached_property
    def zeroable(self) -> bool:
        """Whether `{}` makes a good value. For a union it sets only the member declared first."""
        return not (self.has_handle or any(held.rotation for held in self.records))

    @cached_property
    def trivial(self) -> bool:
        """Whether it is made, copied and destroyed without running any code."""
        return not any(held.specials for held in self.records)


class Void(Type, frozen=True):
    pass


class Scalar(Type, frozen=True):
    name: str
    bits: int
    category: Literal["bool", "signed", "unsigned", "float"]

    @property
    def is_float(self) -> bool:
        return self.category == "float"

    @property
    def is_integer(self) -> bool:
        return self.category in ("signed", "unsigned")

    @property
    def signed(self) -> bool:
        return self.category == "signed"

    @cached_property
    def bit_precise(self) -> bool:
        return "_BitInt" in self.name

    @cached_property
    def limits(self) -> tuple[int, int]:
        """The least and the greatest value of an integer."""
        half = 1 << (self.bits - 1)
        return (-half, half - 1) if self.signed else (0, 2 * half - 1)

    @cached_property
    def sort(self) -> str:
        return "integer" if self.is_integer else self.category

    @cached_property
    def kind(self) -> str:
        if self.bit_precise:
            return "_BitInt"
        if self.is_integer:
            widths = {32: "integer", 64: "long integer", 128: "__int128"}
            return widths.get(self.bits, "narrow integer")
        return "half" if self.bits == 16 else self.sort


class Enum(Type, frozen=True):
    """The underlying type is fixed, so that each of its values is one of the enum."""

    base: Scalar
    scoped: bool = False


class Vector(Type, frozen=True):
    element: Scalar
    length: int

    @property
    def parts(self) -> tuple[Type, ...]:
        return (self.element,)

    @cached_property
    def kind(self) -> str:
        return "3-lane vector" if self.length == 3 else f"{self.element.kind} vector"


class Array(Type, frozen=True):
    element: Type
    length: int

    @property
    def parts(self) -> tuple[Type, ...]:
        return (self.element,)

    @cached_property
    def kind(self) -> str:
        inner = self.element
        if not self.trivial:
            destroyed = any("destructor" in held.specials for held in self.records)
            return "array of class with a destructor" if destroyed else "array of class"
        return inner.kind if isinstance(inner, Array) else f"array of {inner.kind}"


class Field(Struct, frozen=True, cache_hash=True):
    name: str
    type: Type
    bits: int = 0
    """The width of a bit-field."""
    default: int = 0
    """What a default initialiser or constructor gives a scalar."""
    volatile: bool = False
    base: bool = False
    """Whether it stands for a base class. Those come first."""
    accessor: bool = False
    """Whether it is reached through methods that return a reference to it."""


class Record(Type, frozen=True):
    """A struct, a class or a union. What it has may be combined in any way that is `valid`."""

    fields: tuple[Field, ...]
    """The first of a union's is the live one: no other is ever written."""
    specials: tuple[Special, ...] = ()
    packed: bool = False
    alignment: int = 0
    union: bool = False
    rotation: int = 0
    """How many of a union's members are declared before the live one."""

    @property
    def parts(self) -> tuple[Type, ...]:
        return tuple(field.type for field in self.fields)

    @property
    def initialised(self) -> tuple[Field, ...]:
        """The fields that an initialiser list gives values to."""
        return self.fields[:1] if self.union else self.fields

    def field(self, name: str) -> Field:
        return next(field for field in self.fields if field.name == name)

    @cached_property
    def ancestors(self) -> tuple[Record, ...]:
        bases = [f.type for f in self.fields if f.base and isinstance(f.type, Record)]
        return tuple(each for base in bases for each in (base, *base.ancestors))

    @cached_property
    def empty(self) -> bool:
        return all(f.base for each in (self, *self.ancestors) for f in each.fields)

    @cached_property
    def defaulted(self) -> tuple[Field, ...]:
        """Those with a default initialiser. A bit-field can have none before C++20."""
        fields = self.fields if "default initialisers" in self.specials else ()
        return tuple(f for f in fields if f.type.zeroable and not (f.base or f.bits))

    @property
    def valid(self) -> bool:
        if "constructor" in self.specials and any(isinstance(t, Array) for t in self.parts):
            return False  # it takes each field by value
        if self.packed and any(f.accessor or (f.type.records and not f.base) for f in self.fields):
            return False  # a reference must be aligned, and copying a record binds one
        if "copy constructor" in self.specials and "constructor" not in self.specials:
            return False
        return len(set(self.ancestors)) == len(self.ancestors)

    @cached_property
    def descriptions(self) -> tuple[str, ...]:
        """The most telling first. The ids of findings are made from these words."""
        specials, bit_fields = self.specials, any(field.bits for field in self.fields)
        copies = "copy constructor" in specials
        described = {
            "union": self.union,
            "class with a destructor": "destructor" in specials,
            f"class with a {'copy ' * copies}constructor": "constructor" in specials,
            "struct with default initialisers": "default initialisers" in specials,
            f"{'packed ' * self.packed}{'bit-field ' * bit_fields}struct": self.packed | bit_fields,
            "derived struct": self.ancestors,
            "over-aligned struct": self.alignment,
            "struct with methods": any(field.accessor for field in self.fields),
        }
        return tuple(words for words in described if described[words]) or ("struct",)

    @cached_property
    def sort(self) -> str:
        return "class" if self.specials else "union" if self.union else "struct"

    @cached_property
    def kind(self) -> str:
        if self.empty and self.trivial:
            return "empty struct"
        if unusual := [held.kind for held in self.within if held.unusual]:
            return f"record holding {min(unusual)}"
        return self.descriptions[0] if self.trivial or self.specials else "struct holding a class"


class Pointer(Type, frozen=True):
    target: Type
    space: Space = "generic"
    extent: int = 1
    """How many elements lie behind it. With 0 it may be null, and is never followed."""
    qualifier: Qualifier = ""
    reference: bool = False

    @cached_property
    def sort(self) -> str:
        return "reference" if self.reference else "pointer"

    @cached_property
    def kind(self) -> str:
        return self.sort if self.space == "generic" else f"{self.space} pointer"


class Texture(Type, frozen=True):
    dimension: Dimension
    written: int = 0
    """How many channels a store writes. With 0 the image is only read."""


class Sampling(Type, frozen=True):
    """A sampler descriptor, which C++ knows as an int4."""

    any_level: bool = True
    """Whether the result is the same at each level of detail, as an implicit one needs."""

    @cached_property
    def sort(self) -> str:
        return "sampler"


VOID = Void()
BOOL = Scalar("bool", 1, "bool")
CHAR, UCHAR = Scalar("char", 8, "signed"), Scalar("unsigned char", 8, "unsigned")
SHORT, USHORT = Scalar("short", 16, "signed"), Scalar("unsigned short", 16, "unsigned")
INT, UINT = Scalar("int", 32, "signed"), Scalar("unsigned", 32, "unsigned")
LONG, ULONG = Scalar("long", 64, "signed"), Scalar("unsigned long", 64, "unsigned")
INT128, UINT128 = Scalar("__int128", 128, "signed"), Scalar("unsigned __int128", 128, "unsigned")
HALF = Scalar("_Float16", 16, "float")
FLOAT = Scalar("float", 32, "float")
DOUBLE = Scalar("double", 64, "float")
INT4, FLOAT4, HALF4 = Vector(INT, 4), Vector(FLOAT, 4), Vector(HALF, 4)

SCALARS = {each.name: each for each in list(globals().values()) if isinstance(each, Scalar)}
_INTEGERS = {(each.bits, each.signed): each for each in SCALARS.values() if each.is_integer}


def integer(bits: int, *, signed: bool) -> Scalar:
    name = f"{'' if signed else 'unsigned '}_BitInt({bits})"
    return _INTEGERS.get((bits, signed)) or Scalar(name, bits, "signed" if signed else "unsigned")


def scalar_of(type: Type) -> Scalar:
    """A scalar itself, the element of a vector, or the underlying type of an enum."""
    it = type.base if isinstance(type, Enum) else type.element if isinstance(type, Vector) else type
    assert isinstance(it, Scalar)
    return it


def shaped_like(type: Type, element: Scalar) -> Scalar | Vector:
    return Vector(element, type.length) if isinstance(type, Vector) else element


def promoted(scalar: Scalar) -> Scalar:
    return INT if scalar.bits < 32 and not scalar.is_float and not scalar.bit_precise else scalar


def common(left: Scalar, right: Scalar) -> Scalar:
    """The usual arithmetic conversions."""
    return max(promoted(left), promoted(right), key=lambda s: (s.is_float, s.bits, not s.signed))
