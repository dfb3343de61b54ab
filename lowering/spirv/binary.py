"""Read a SPIR-V binary that the validator has passed: its types, resources and functions."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ...corpus.launch import Dimension
from .opcodes import NAMES, OPCODES
from .types import (
    BOOL,
    F16,
    F32,
    SAMPLER,
    VOID,
    Array,
    Matrix,
    Opaque,
    Pointer,
    Record,
    Sampled,
    Scalar,
    Texture,
    Type,
    Vector,
)

HEADER_WORDS = 5
LINKAGE = 5
"""The capability of a module that is a library, which Vulkan does not take."""
BUFFER_BLOCK, ARRAY_STRIDE, BUILT_IN, BINDING, DESCRIPTOR_SET, OFFSET = 3, 6, 11, 33, 34, 35
COMPUTE = 5
LOCAL_SIZE = 17
STORAGE_CLASSES = {
    0: "UniformConstant",
    1: "Input",
    2: "Uniform",
    4: "Workgroup",
    6: "Private",
    7: "Function",
    12: "StorageBuffer",
}
_RGBA32F = 1
_DIMENSIONS: dict[tuple[int, int], Dimension] = {
    (0, 0): "1d",
    (0, 1): "1darray",
    (1, 0): "2d",
    (1, 1): "2darray",
    (2, 0): "3d",
    (3, 0): "cube",
}

ResourceKind = Literal["buffer", "uniform", "image", "sampler", "combined", "other"]


class Instruction(NamedTuple):
    name: str
    """Without "Op". An opcode that has no name here goes by its number."""
    operands: Sequence[int]


class Resource(NamedTuple):
    group: int
    binding: int
    variable: int
    kind: ResourceKind
    type: Type


@dataclass
class Function:
    id: int
    result: Type
    parameters: list[tuple[int, Type]] = field(default_factory=list)
    body: list[Instruction] = field(default_factory=list)

    @property
    def on_scalars(self) -> bool:
        """Whether it is defined here, and takes and gives only what a buffer can hand over."""
        types = [self.result, *(type_ for _, type_ in self.parameters)]
        return bool(self.body) and all(isinstance(each, Scalar) and each != F16 for each in types)


class Module:
    def __init__(self, binary: bytes) -> None:
        self.binary = binary
        self.words = array("I", binary).tolist()
        self.version = (self.words[1] >> 16, self.words[1] >> 8 & 0xFF)
        self.declarations: list[Instruction] = []
        """All that comes before the first function."""
        self.types: dict[int, Type] = {}
        self.variables: dict[int, Pointer] = {}
        self.decorations: dict[tuple[int, int], Sequence[int]] = {}
        self.names: dict[int, str] = {}
        self.functions: dict[int, Function] = {}
        self.entry_points: dict[str, int] = {}
        """Those for compute shaders."""
        self._literals: dict[int, int] = {}
        function = None
        for instruction in _instructions(self.words):
            name, operands = instruction
            if name == "Function":
                function = Function(operands[1], self.type(operands[0]))
                self.functions[function.id] = function
            elif function is None:
                self._declare(instruction)
            elif name == "FunctionParameter":
                function.parameters.append((operands[1], self.type(operands[0])))
            elif name != "FunctionEnd":
                function.body.append(instruction)

    def type(self, id_: int) -> Type:
        return self.types.get(id_) or Opaque("unknown")

    def declared(self, name: str) -> list[Sequence[int]]:
        return [each.operands for each in self.declarations if each.name == name]

    def function(self, name: str) -> Function | None:
        named = (each for each in self.functions.values() if self.names.get(each.id) == name)
        return self.functions.get(self.entry_points.get(name, 0)) or next(named, None)

    def resources(self) -> list[Resource]:
        """By descriptor set and binding, which is the order that a launch lists them in."""
        return sorted(
            Resource(
                self.decorations.get((variable, DESCRIPTOR_SET), [0])[0],
                self.decorations[variable, BINDING][0],
                variable,
                self._resource_kind(pointer),
                pointer.target,
            )
            for variable, pointer in self.variables.items()
            if (variable, BINDING) in self.decorations
        )

    def _resource_kind(self, pointer: Pointer) -> ResourceKind:
        match pointer.target:
            case Record() if pointer.storage == "Uniform":
                blocks = (id_ for id_, type_ in self.types.items() if type_ is pointer.target)
                return "buffer" if (next(blocks), BUFFER_BLOCK) in self.decorations else "uniform"
            case Record():
                return "buffer"
            case Texture() | Opaque("image"):
                return "image"
            case Sampled(Texture()):
                return "combined"
        return "sampler" if pointer.target == SAMPLER else "other"

    def _declare(self, instruction: Instruction) -> None:
        self.declarations.append(instruction)
        match instruction:
            case "Name", [target, *words]:
                self.names[target] = decode_string(words)
            case "Decorate", [target, decoration, *values]:
                self.decorations[target, decoration] = values
            case "EntryPoint", [model, function, *words] if model == COMPUTE:
                self.entry_points[decode_string(words)] = function
            case "Constant" | "SpecConstant", [_, result, value, *_]:
                self._literals[result] = value
            case "Variable", [type_, result, *_] if isinstance(found := self.type(type_), Pointer):
                self.variables[result] = found
            case name, [result, *operands] if name.startswith("Type"):
                self.types[result] = self._read_type(name.removeprefix("Type"), operands)

    def _read_type(self, name: str, operands: Sequence[int]) -> Type:
        inner = self.type(operands[0]) if operands else VOID
        match name, operands, inner:
            case "Bool", _, _:
                return BOOL
            case "Int", [bits, signed], _:
                return Scalar("int", bits, "s" if signed else "")
            case "Float", [bits], _:
                return Scalar("float", bits)
            case "Vector", [_, count], Scalar():
                return Vector(inner, count)
            case "Matrix", [_, count], Vector():
                return Matrix(inner, count)
            case "Array", [_, length], _ if length in self._literals:
                return Array(inner, self._literals[length])
            case "RuntimeArray", _, _:
                return Array(inner, 0)
            case "Struct", _, _:
                return Record(tuple(map(self.type, operands)))
            case "Pointer", [storage, target], _:
                return Pointer(self.type(target), STORAGE_CLASSES.get(storage, "other"))
            case "SampledImage", _, _:
                return Sampled(inner)
            case "Image", [_, shape, 0, arrayed, 0, sampled, format_], _ if (
                inner == F32
                and (shape, arrayed) in _DIMENSIONS
                and (sampled == 1 or format_ == _RGBA32F)
            ):
                return Texture(_DIMENSIONS[shape, arrayed], writable=sampled != 1)
        return Opaque(name.lower())


def decode_string(words: Sequence[int]) -> str:
    return array("I", words).tobytes().partition(b"\0")[0].decode(errors="replace")


def encode_string(text: str) -> list[int]:
    data = text.encode()
    return array("I", data + bytes(4 - len(data) % 4)).tolist()


def encode(instructions: Sequence[Instruction]) -> list[int]:
    words = []
    for name, operands in instructions:
        words += [(len(operands) + 1) << 16 | (OPCODES.get(name) or int(name)), *operands]
    return words


def _instructions(words: Sequence[int]) -> Iterator[Instruction]:
    at = HEADER_WORDS
    while at < len(words):
        length, opcode = max(words[at] >> 16, 1), words[at] & 0xFFFF
        yield Instruction(NAMES.get(opcode) or str(opcode), words[at + 1 : at + length])
        at += length
