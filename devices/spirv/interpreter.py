"""Work out what a valid SPIR-V binary means, one invocation after another.

Drivers have faults of their own, and may round as they like. So a difference that Vulkan shows
counts against MLIR only if it is there in the binaries too, as this reads them.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product

from ...corpus.launch import Launch, Outputs
from ...lowering.spirv.binary import (
    BUILT_IN,
    LOCAL_SIZE,
    Function,
    Instruction,
    Module,
    decode_string,
)
from ...lowering.spirv.opcodes import EXTENDED_NAMES
from ...lowering.spirv.types import VOID, Array, Opaque, Pointer, Scalar, Type, members, scalar_of
from .images import Images
from .memory import Layout, Stored, Variable
from .operations import Undefined, Unsupported, Value, compute, from_bits, observed, undefined

STEP_LIMIT = 200_000
CALL_DEPTH_LIMIT = 64
COMPONENT_LIMIT = 1 << 16

_IGNORED = frozenset({"SelectionMerge", "LoopMerge", "Line"})
_IDS_BEFORE_LITERALS = {"CompositeExtract": 1, "CompositeInsert": 2, "VectorShuffle": 2}
_IDS_BEFORE_MASK = {"ImageSampleExplicitLod": 2, "ImageFetch": 2, "ImageRead": 2, "ImageWrite": 3}
_LOD = 2
_LOGICAL = 0

_parsed = lru_cache(maxsize=4)(Module)


class _Endless(Exception):
    pass


def interpret(binary: bytes, launch: Launch, steps: int = STEP_LIMIT) -> Outputs:
    """The outputs of one workgroup. A `fault` is undefined behaviour."""
    try:
        return _Run(_parsed(binary), launch, steps).outputs()
    except Undefined as error:
        return Outputs("fault", str(error))
    except Unsupported as error:
        what = f"opcode {error}" if str(error).isdecimal() else str(error)
        return Outputs("unsupported", f"the interpreter lacks {what}")
    except _Endless:
        return Outputs("endless", "out of steps")


class _Run:
    def __init__(self, module: Module, launch: Launch, steps: int) -> None:
        self.module, self.launch = module, launch
        self.buffers = [bytearray(block.data) for block in launch.buffers]
        self.images = Images(launch)
        self.steps_left, self.depth = steps, 0
        self.globals: dict[int, Value] = {}
        self.types: dict[int, Type] = {}
        for type_ in module.types.values():
            if _components(type_) > COMPONENT_LIMIT:
                raise Unsupported("values as large as these")
            if isinstance(type_, Opaque) and type_.name not in ("void", "function", "sampler"):
                raise Unsupported("one of the module's types")
        if module.declared("MemoryModel")[0][0] != _LOGICAL:
            raise Unsupported("physical addresses")
        for name, operands in module.declarations:
            if "Constant" in name or name == "Undef":
                self._constant(name.removeprefix("Spec"), *operands)
        self._bind()

    def outputs(self) -> Outputs:
        entry = self.module.entry_points[self.launch.kernel]
        modes = self.module.declared("ExecutionMode")
        size = next((mode[2:] for mode in modes if list(mode[:2]) == [entry, LOCAL_SIZE]), None)
        if size is None:
            raise Unsupported("a workgroup size that is not LocalSize")
        for index, position in enumerate(product(*map(range, reversed(size)))):
            place = position[::-1]
            # NumWorkgroups, WorkgroupId, the local and global ids, and LocalInvocationIndex.
            self._start_invocation({24: (1, 1, 1), 26: (0, 0, 0), 27: place, 28: place, 29: index})
            self._call(self.module.functions[entry], [])
        return Outputs("ok", buffers=tuple(map(bytes, self.buffers)), images=self.images.contents())

    def _constant(self, name: str, type_id: int, result: int, *operands: int) -> None:
        type_ = self.types[result] = self.module.type(type_id)
        match name:
            case "ConstantTrue" | "ConstantFalse":
                self.globals[result] = name == "ConstantTrue"
            case "Constant":
                bits = sum(word << 32 * at for at, word in enumerate(operands))
                self.globals[result] = from_bits(scalar_of(type_), bits)
            case "ConstantComposite":
                self.globals[result] = tuple(self._get(self.globals, each) for each in operands)
            case "ConstantNull":
                self.globals[result] = _zero(type_)
            case "Undef":
                self.globals[result] = undefined(type_)

    def _bind(self) -> None:
        layout = Layout(self.module)
        pointers = {operands[1]: operands[0] for operands in self.module.declared("Variable")}
        buffers, images = iter(self.buffers), iter(range(len(self.launch.images)))
        samplers = iter(range(len(self.launch.samplers)))
        for _, _, variable, kind, _ in self.module.resources():
            if kind in ("buffer", "uniform"):
                place = Stored(next(buffers), layout, layout.target(pointers[variable]))
            elif kind == "combined":
                place = Variable([(next(images), next(samplers))])
            else:
                place = Variable([next(images if kind == "image" else samplers)])
            self.globals[variable] = place

    def _start_invocation(self, built_ins: dict[int, Value]) -> None:
        for _, variable, _, *initial in self.module.declared("Variable"):
            pointer = self.module.variables[variable]
            [built_in] = self.module.decorations.get((variable, BUILT_IN), [-1])
            if built_in in built_ins:
                self.globals[variable] = Variable([built_ins[built_in]])
            elif pointer.storage == "Private":
                self.globals[variable] = self._variable(self.globals, pointer, initial)

    def _variable(
        self, values: dict[int, Value], pointer: Type, initial: Sequence[int]
    ) -> Variable:
        assert isinstance(pointer, Pointer)
        return Variable([self._get(values, initial[0]) if initial else undefined(pointer.target)])

    def _get(self, values: dict[int, Value], id_: int) -> Value:
        if id_ not in values:
            raise Unsupported("one of the module's variables or constants")
        return values[id_]

    def _call(self, function: Function, arguments: Sequence[Value]) -> Value:
        if not function.body or self.depth > CALL_DEPTH_LIMIT:
            raise Unsupported("calls that recurse or leave the module")
        values = dict(self.globals)
        for (id_, type_), argument in zip(function.parameters, arguments, strict=True):
            values[id_], self.types[id_] = argument, type_
        body = function.body
        labels = {each.operands[0]: at for at, each in enumerate(body) if each.name == "Label"}
        at, block, previous, on_entry = 0, 0, 0, values
        while True:
            self.steps_left -= 1
            if self.steps_left < 0:
                raise _Endless
            name, operands = body[at]
            at += 1
            if name == "Label":
                # A block's phis all read the values of before any of them.
                previous, block = block, operands[0]
                on_entry = dict(values) if body[at].name == "Phi" else values
            elif name == "Phi":
                type_, result, *pairs = operands
                incoming = dict(zip(pairs[1::2], pairs[::2], strict=True))[previous]
                values[result] = self._get(on_entry, incoming)
                self.types[result] = self.module.type(type_)
            elif name in ("Branch", "BranchConditional", "Switch"):
                at = labels[self._successor(name, operands, values)]
            elif name in ("Return", "ReturnValue"):
                return self._get(values, operands[0]) if operands else None
            elif name not in _IGNORED:
                self._execute(Instruction(name, operands), values)

    def _successor(self, name: str, operands: Sequence[int], values: dict[int, Value]) -> int:
        if name == "Branch":
            return operands[0]
        selector = observed(self._get(values, operands[0]))
        if name == "BranchConditional":
            return operands[1 if selector else 2]
        scalar = scalar_of(self.types[operands[0]])
        width = (scalar.bits + 31) // 32
        for at in range(2, len(operands), width + 1):
            literal = sum(word << 32 * n for n, word in enumerate(operands[at : at + width]))
            if from_bits(scalar, literal) == selector:
                return operands[at + width]
        return operands[1]

    def _execute(self, instruction: Instruction, values: dict[int, Value]) -> None:
        name, operands = instruction
        if name == "Unreachable":
            raise Undefined("it reaches OpUnreachable")
        if name in ("Store", "CopyMemory"):
            target, source = (self._get(values, each) for each in operands[:2])
            observed(target).store(source if name == "Store" else observed(source).load())
        elif name == "ImageWrite":
            self._image(name, operands, values)
        elif name.isdecimal() or len(operands) < 2:
            raise Unsupported(name)
        else:
            type_id, result, *rest = operands
            type_ = self.types[result] = self.module.type(type_id)
            values[result] = self._result(name, type_, rest, values)

    def _result(self, name: str, type_: Type, ids: list[int], values: dict[int, Value]) -> Value:
        if name == "Variable":
            return self._variable(values, type_, ids[1:])
        if name == "Load":
            return observed(self._get(values, ids[0])).load()
        if name.endswith("AccessChain"):
            place = observed(self._get(values, ids[0]))
            for index in ids[1:]:
                place = place.part(self._get(values, index))
            return place
        if name == "FunctionCall":
            self.depth += 1
            arguments = [self._get(values, each) for each in ids[1:]]
            result = self._call(self.module.functions[ids[0]], arguments)
            self.depth -= 1
            return result
        if "Image" in name:
            return self._image(name, ids, values)
        if name == "ExtInst":
            sets = {
                each[0]: decode_string(each[1:]) for each in self.module.declared("ExtInstImport")
            }
            known = EXTENDED_NAMES if sets[ids[0]] == "GLSL.std.450" else {}
            name, ids = known.get(ids[1], f"{sets[ids[0]]} instruction {ids[1]}"), ids[2:]
        count = _IDS_BEFORE_LITERALS.get(name, len(ids))
        first = self.types.get(ids[0], VOID) if ids else VOID
        return compute(name, type_, first, [self._get(values, x) for x in ids[:count]], ids[count:])

    def _image(self, name: str, ids: Sequence[int], values: dict[int, Value]) -> Value:
        count = _IDS_BEFORE_MASK.get(name, len(ids))
        [form] = ids[count : count + 1] or [0]
        if form not in (0, _LOD) and name != "ImageSampleExplicitLod":
            raise Unsupported(f"the operands of this {name}")
        operands = [self._get(values, each) for each in (*ids[:count], *ids[count + 1 :])]
        return self.images.apply(name, operands, form)


def _components(type_: Type) -> int:
    if isinstance(type_, Array):
        return type_.count * _components(type_.element)
    return sum(map(_components, members(type_))) or 1


def _zero(type_: Type) -> Value:
    if isinstance(type_, Scalar):
        return from_bits(type_, 0)
    return tuple(map(_zero, members(type_))) or None
