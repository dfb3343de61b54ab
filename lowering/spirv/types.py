"""SPIR-V's types, as program trees and binaries both have them. `str` gives MLIR's spelling."""

from typing import Literal

from msgspec import Struct

from ...corpus.launch import Dimension


class Scalar(Struct, frozen=True, cache_hash=True):
    kind: Literal["bool", "int", "float"]
    bits: int
    sign: Literal["", "s", "u"] = ""
    """MLIR tells i32, si32 and ui32 apart. What an operation does never depends on it."""

    def __str__(self) -> str:
        return f"{self.sign}{'f' if self.kind == 'float' else 'i'}{self.bits}"


class Vector(Struct, frozen=True, cache_hash=True):
    element: Scalar
    count: int

    def __str__(self) -> str:
        return f"vector<{self.count}x{self.element}>"


class Matrix(Struct, frozen=True, cache_hash=True):
    element: Vector
    count: int

    def __str__(self) -> str:
        return f"!spirv.matrix<{self.count} x {self.element}>"


class Array(Struct, frozen=True, cache_hash=True):
    element: Type
    count: int
    """0 for an array whose length is the buffer's."""

    def __str__(self) -> str:
        return f"!spirv.array<{self.count} x {self.element}>"


class Record(Struct, frozen=True, cache_hash=True):
    fields: tuple[Type, ...]

    def __str__(self) -> str:
        return f"!spirv.struct<({', '.join(map(str, self.fields))})>"


class Pointer(Struct, frozen=True, cache_hash=True):
    target: Type
    storage: str = "Function"

    def __str__(self) -> str:
        return f"!spirv.ptr<{self.target}, {self.storage}>"


class Texture(Struct, frozen=True, cache_hash=True):
    """An image of 32-bit floats. One that is `writable` has four channels and no sampler."""

    dimension: Dimension
    writable: bool = False

    def __str__(self) -> str:
        shape = "Cube" if self.dimension == "cube" else f"Dim{self.dimension[0]}D"
        layers = "Arrayed" if self.dimension.endswith("array") else "NonArrayed"
        use = "NoSampler, Rgba32f" if self.writable else "NeedSampler, Unknown"
        return f"!spirv.image<f32, {shape}, NoDepth, {layers}, SingleSampled, {use}>"


class Sampled(Struct, frozen=True, cache_hash=True):
    image: Type

    def __str__(self) -> str:
        return f"!spirv.sampled_image<{self.image}>"


class Opaque(Struct, frozen=True, cache_hash=True):
    name: str

    def __str__(self) -> str:
        return f"!spirv.{self.name}"


Type = Scalar | Vector | Matrix | Array | Record | Pointer | Texture | Sampled | Opaque

BOOL = Scalar("bool", 1)
I32 = Scalar("int", 32)
F16 = Scalar("float", 16)
F32 = Scalar("float", 32)
SAMPLER = Opaque("sampler")
VOID = Opaque("void")


def members(type_: Type) -> tuple[Type, ...]:
    """The types one level down, which only a composite has."""
    if isinstance(type_, Record):
        return type_.fields
    return (type_.element,) * type_.count if isinstance(type_, Vector | Matrix | Array) else ()


def scalar_of(type_: Type) -> Scalar:
    """The type of each component of a scalar or a vector."""
    found = type_.element if isinstance(type_, Vector) else type_
    assert isinstance(found, Scalar), type_
    return found


def shaped_like(type_: Type, scalar: Scalar) -> Type:
    return Vector(scalar, type_.count) if isinstance(type_, Vector) else scalar
