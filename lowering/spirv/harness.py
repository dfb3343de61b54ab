"""Give a function on scalars an entry point, by adding one to its binary.

The paths see only the module as it was written, so no finding owes anything to this wrapper.
Each lane reads its arguments from one buffer and writes its result to another. A value takes a
*slot* of 8 bytes there, zero-extended, and the two buffers are the launch's first.
"""

from array import array
from collections.abc import Sequence

from .binary import (
    ARRAY_STRIDE,
    BINDING,
    BUILT_IN,
    COMPUTE,
    DESCRIPTOR_SET,
    HEADER_WORDS,
    LINKAGE,
    LOCAL_SIZE,
    OFFSET,
    Function,
    Instruction,
    Module,
    encode,
    encode_string,
)
from .types import BOOL, Scalar, Type, scalar_of

ENTRY = "main"
SLOT = 8

_INPUT, _STORAGE_BUFFER = 1, 12
_BLOCK, _LINKAGE_ATTRIBUTES, _GLOBAL_INVOCATION_ID = 2, 41, 28
_SECTIONS = (
    ("Capability",),
    ("Extension",),
    ("ExtInstImport",),
    ("MemoryModel",),
    ("EntryPoint",),
    ("ExecutionMode",),
    ("String", "Source", "SourceExtension", "Name", "MemberName"),
    ("Decorate", "MemberDecorate"),
)
"""The order of a module's declarations. Types, constants and variables follow."""


def with_entry_point(module: Module, function: Function, lanes: int) -> bytes:
    builder = _Builder(module)
    body = builder.entry(function, lanes)
    order = {name: at for at, names in enumerate(_SECTIONS) for name in names}
    declarations = sorted(builder.declarations, key=lambda each: order.get(each.name, len(order)))
    functions = module.words[HEADER_WORDS + len(encode(module.declarations)) :]
    header = [*module.words[:3], builder.bound, 0]
    return array("I", [*header, *encode(declarations), *functions, *encode(body)]).tobytes()


class _Builder:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.bound = module.words[3]
        self.declarations = [each for each in module.declarations if not _links(each)]
        self.code: list[Instruction] = []
        self.word = self.type("TypeInt", 32, 0)
        self.slot = self.type("TypeVector", self.word, 2)

    def entry(self, function: Function, lanes: int) -> list[Instruction]:
        void, triple = self.type("TypeVoid"), self.type("TypeVector", self.word, 3)
        invocation = self.variable(triple, _INPUT)
        self.declare("Decorate", invocation, BUILT_IN, _GLOBAL_INVOCATION_ID)
        # The module's own resources are not buffers, so any free bindings keep these two first.
        free = max((resource.binding for resource in self.module.resources()), default=-1) + 1
        inputs, results = self.buffers(free)
        main = self.emit("Function", void, 0, self.type("TypeFunction", void))
        self.code.append(Instruction("Label", [self.fresh()]))
        lane = self.emit("CompositeExtract", self.word, self.emit("Load", triple, invocation), 0)
        first = self.emit("IMul", self.word, lane, self.constant(len(function.parameters)))
        arguments = []
        for at, (_, type_) in enumerate(function.parameters):
            place = self.place(inputs, self.emit("IAdd", self.word, first, self.constant(at)))
            arguments.append(self.unpack(self.emit("Load", self.slot, place), scalar_of(type_)))
        result = self.emit("FunctionCall", self.id_of(function.result), function.id, *arguments)
        packed = self.pack(result, scalar_of(function.result))
        self.code.append(Instruction("Store", [self.place(results, lane), packed]))
        interface = [invocation]
        if self.module.version >= (1, 4):
            interface += [inputs, results, *self.module.variables]
        if self.module.version < (1, 3):
            self.declare("Extension", *encode_string("SPV_KHR_storage_buffer_storage_class"))
        self.declare("EntryPoint", COMPUTE, main, *encode_string(ENTRY), *interface)
        self.declare("ExecutionMode", main, LOCAL_SIZE, lanes, 1, 1)
        return [*self.code, Instruction("Return", []), Instruction("FunctionEnd", [])]

    def buffers(self, binding: int) -> Sequence[int]:
        slots, block = self.fresh(), self.fresh()
        self.declare("TypeRuntimeArray", slots, self.slot)
        self.declare("TypeStruct", block, slots)
        self.declare("Decorate", slots, ARRAY_STRIDE, SLOT)
        self.declare("Decorate", block, _BLOCK)
        self.declare("MemberDecorate", block, 0, OFFSET, 0)
        pair = [self.variable(block, _STORAGE_BUFFER) for _ in range(2)]
        for at, variable in enumerate(pair):
            self.declare("Decorate", variable, DESCRIPTOR_SET, 0)
            self.declare("Decorate", variable, BINDING, binding + at)
        return pair

    def place(self, buffer: int, index: int) -> int:
        pointer = self.type("TypePointer", _STORAGE_BUFFER, self.slot)
        return self.emit("AccessChain", pointer, buffer, self.constant(0), index)

    def unpack(self, slot: int, scalar: Scalar) -> int:
        type_ = self.id_of(scalar)
        if scalar.bits == 64:
            return self.emit("Bitcast", type_, slot)
        word = self.emit("CompositeExtract", self.word, slot, 0)
        if scalar == BOOL:
            return self.emit("INotEqual", type_, word, self.constant(0))
        return self.emit("Bitcast" if scalar.bits == 32 else "SConvert", type_, word)

    def pack(self, value: int, scalar: Scalar) -> int:
        if scalar.bits == 64:
            return self.emit("Bitcast", self.slot, value)
        if scalar == BOOL:
            word = self.emit("Select", self.word, value, self.constant(1), self.constant(0))
        else:
            word = self.emit("Bitcast" if scalar.bits == 32 else "UConvert", self.word, value)
        return self.emit("CompositeConstruct", self.slot, word, self.constant(0))

    def id_of(self, type_: Type) -> int:
        return next(id_ for id_, each in self.module.types.items() if each == type_)

    def fresh(self) -> int:
        self.bound += 1
        return self.bound - 1

    def declare(self, name: str, *operands: int) -> None:
        self.declarations.append(Instruction(name, list(operands)))

    def type(self, name: str, *operands: int) -> int:
        """A module may not declare such a type twice."""
        for each in self.declarations:
            if each.name == name and each.operands[1:] == list(operands):
                return each.operands[0]
        self.declare(name, result := self.fresh(), *operands)
        return result

    def constant(self, value: int) -> int:
        self.declare("Constant", self.word, result := self.fresh(), value)
        return result

    def variable(self, target: int, storage: int) -> int:
        pointer = self.type("TypePointer", storage, target)
        self.declare("Variable", pointer, result := self.fresh(), storage)
        return result

    def emit(self, name: str, type_: int, *operands: int) -> int:
        self.code.append(Instruction(name, [type_, result := self.fresh(), *operands]))
        return result


def _links(instruction: Instruction) -> bool:
    name, operands = instruction
    exported = name == "Decorate" and operands[1] == _LINKAGE_ATTRIBUTES
    return exported or (name == "Capability" and operands[0] == LINKAGE)
