"""Execute a function on symbolic arguments, through every path at once.

Calls are followed, so it does not matter how the two sides pass values. Paths merge where they
meet. A loop's body runs with a `carried` node in each cell that it changes, and a *recurrence* says
what that node holds on entry and on the next trip. After the loop, the node stands for its value on
the last trip.
"""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import Any, NamedTuple

from msgspec.structs import replace

from ...lowering.ir.loops import Loop
from ...lowering.ir.syntax import UnreadableError, split_list
from . import harmless
from .abstract_machine import AbstractMachine, Callee, Deferred
from .arithmetic import equals, intrinsic
from .decoding import Block, DecodedFunction, DecodedModule, Step
from .instructions import Instruction
from .memory import WORLD, Access, Memory, State, Variable, merge
from .operands import Value, alignment, read_value
from .semantics import without_padding
from .terms import FALSE, UNBOUNDED, Constant, Node, Term, Undefined, UnprovenError

MAX_STEPS = 100_000
MAX_PASSES = 6

_RETURN = "the return"
_GLOBAL = re.compile(
    r"((?:(?:private|internal|external|linkonce_odr|weak_odr|weak|common|extern_weak"
    r"|available_externally|dso_local|hidden|protected|(?:local_)?unnamed_addr) )*)"
    r"(?:addrspace\((\d)\) )?(externally_initialized )?"
    r"(global|constant) (.*)"
)
# With these, a constant holds its initial value wherever it is linked.
_PLAIN = re.compile(r"private|internal|\w+_odr|hidden|protected|comdat|align \d+")

type Site = tuple[str, str]
"""A function and the register of one of its variables, or no function and a constant's name."""

Pending = dict[str, State]
"""The state that waits at each block."""


@contextmanager
def giving_up(note: Callable[[str], object]) -> Iterator[None]:
    """Where the IR cannot be followed, leave the block and note why."""
    try:
        yield
    except (UnreadableError, UnprovenError) as error:
        note(str(error))
    except RecursionError:
        note("too deep a nesting")


class Call(NamedTuple):
    """Of a function that was followed."""

    name: str
    guard: Term
    values: tuple[Term, ...]
    """The result, and then the arguments."""


class Recurrence(NamedTuple):
    loop: Node
    """Its parts are the conditions for entering and for going round again."""
    first: Term
    next: Term


class _Registers(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        raise UnreadableError("a value is used that is not defined")


@dataclass(slots=True)
class Frame:
    code: DecodedFunction
    registers: dict[str, Any]
    first_local: int
    carried: dict[str, dict[Hashable, int]] = field(default_factory=dict)
    """The cells that each loop is known to change, with their widths."""


class Machine(AbstractMachine):
    def __init__(
        self,
        decoded: DecodedModule,
        *,
        heed_volatile: bool,
        escaping: frozenset[Site] = frozenset(),
    ) -> None:
        super().__init__(heed_volatile=heed_volatile)
        self.decoded, self.escaping = decoded, escaping
        self.functions: dict[str, DecodedFunction] = {}
        self.frames: list[Frame] = []
        self.recurrences: dict[Term, Recurrence] = {}
        self.image_calls: list[Term] = []
        self.calls: list[Call] = []
        self.declared: set[str] = set()
        """The functions with no body that are called."""
        self.unfollowed: set[str] = set()
        """Those with a body that may run without being followed, and so need their own proof."""
        self._running: list[str] = []
        self.globals: dict[str, Term] = {}
        self._resolved: dict[Deferred, Term] = {}
        self._steps = 0

    def code(self, name: str) -> DecodedFunction:
        if name not in self.functions:
            self.functions[name] = self.decoded.read(name)
            if self.escaping:
                self._let_escape(self.functions[name])
        return self.functions[name]

    def _let_escape(self, code: DecodedFunction) -> None:
        name = code.function.name
        for block in code.blocks.values():
            for index, (step, at) in enumerate(block.steps):
                if step.run is Memory.allocate and (name, code.names[at]) in self.escaping:
                    escaped = replace(
                        step, run=Memory.allocate_escaped, detail=(*step.detail, name)
                    )
                    block.steps[index] = escaped, at

    def enter(self, name: str, *, by_value: bool = False) -> Term:
        """Run a function on unknown arguments, and give its result.

        `by_value` takes a result that is written through a pointer as if it were returned.
        """
        signature = self.code(name).signature
        arguments: list[Term] = []
        parameters, returned = signature.parameters, None
        if by_value and parameters and (returned := parameters[0].returns):
            first, *parameters = parameters
            arguments.append(self.allocate((Variable(returned.bits, first.align), first.type.bits)))
        for position, parameter in enumerate(parameters):
            argument = Node("argument", UNBOUNDED, position, ())
            if "noundef" in parameter.promises and not parameter.referent:
                self.defined.add(argument)
            bits = (parameter.referent or parameter.type).bits
            arguments.append(self.slice(argument, 0, bits))
            if parameter.referent:
                local = Variable(bits, parameter.align), parameter.type.bits
                escapes = (name, parameter.name) in self.escaping
                pointer = self.allocate_escaped((*local, "")) if escapes else self.allocate(local)
                self.store(Access(bits, 1, 0, "", ""), arguments[-1], pointer)
                arguments[-1] = pointer
        result = self.call(name, arguments)
        if returned:
            result = self.load(Access(returned.bits, 1, 0, "", ""), arguments[0])
        return without_padding(self, returned or signature.result.type, result)

    def _follows(self, name: str) -> bool:
        signature = self.decoded.signature(name)
        return not (name in self._running or signature.variadic or "weak" in signature.properties)

    def apply(self, callee: Callee, arguments: tuple[Term, ...]) -> Term:
        operation, type_, template = callee
        name, bits = operation.name, type_.bits
        if not self.decoded.module.defines(name):
            self.declared.add(name)
        elif self._follows(name):
            return self.call(name, arguments)
        else:
            self.unfollowed.add(name)
        touches = self.decoded.touches(name)
        if touches == "nothing":
            return intrinsic(self, operation, type_, arguments)
        if touches == "reads":
            node = self.node("call", bits, operation, (self.world(), *arguments))
            result = self.atom(node) if bits == 1 else node
            self.templates[node] = template
        else:
            if not name.startswith("llvm.") and self.decoded.is_convergent(name):
                operation = replace(operation, flags=operation.flags | {"convergent"})
            result = self.perform("call", operation, arguments, bits, template)
            node = self.cells[WORLD]
        if name.startswith("llvm.amdgcn.image."):
            self.image_calls.append(node)
        return result

    def call(self, name: str, arguments: Sequence[Term]) -> Term:
        code = self.code(name)
        names = [parameter.name for parameter in code.signature.parameters]
        frame = Frame(code, _Registers(zip(names, arguments, strict=True)), len(self.locals))
        self.frames.append(frame)
        self._running.append(name)
        guard = self.guard
        pending = {next(iter(code.blocks)): State(guard, self.cells)}
        self._run(code.schedule, frame, pending)
        if _RETURN not in pending:
            raise UnprovenError("a function that never returns")
        self._running.pop()
        del self.locals[frame.first_local :]
        self.guard, self.cells = pending[_RETURN].guard, pending[_RETURN].cells
        result = self.given(self.cells.pop(_RETURN), self.guard)
        if self._running and any(owner == name for owner, _ in self.escaping):
            self.affect("lifetime", name, ())
        self.calls.append(Call(name, guard, (result, *arguments)))
        return result

    def resolve(self, value: Term | Deferred) -> Term:
        if not callable(value):
            return value
        if value not in self._resolved:
            self._resolved[value] = value(self)
        return self._resolved[value]

    def evaluate(self, expression: str) -> Term:
        """A constant expression, spelled as an instruction."""
        instruction = self.decoded.instructions[f" {expression}"]
        operands = [value for value in instruction.operands if value is not None]
        result = instruction.run(self, instruction.detail, *map(self.resolve, operands))
        if result is None:
            raise UnreadableError("an unknown constant")
        return result

    def address_of(self, name: str) -> Term:
        if name in self.decoded.module.functions and name not in self.globals:
            (self.unfollowed if self.decoded.module.defines(name) else self.declared).add(name)
            self.globals[name] = self.node("pointer", 64, 0, (Node("symbol", 0, (name,), ()),))
        elif name not in self.globals:
            self._define(name)
        return self.globals[name]

    def _define(self, name: str) -> None:
        types = self.decoded.module.types
        parts = _GLOBAL.fullmatch(self.decoded.module.globals.get(name, ""))
        if not parts:
            raise UnreadableError("an unknown kind of global")
        linkage, space, set_by_host, mutability, rest = parts.groups()
        definition, *options = split_list(rest)
        type_, text = types.read(definition)
        value = read_value(text, type_, types) if text else None
        bits, align = 32 if space == "3" else 64, alignment(" ".join(options))
        kept = filterfalse(harmless.is_harmless_property, (*linkage.split(), *options))
        properties = frozenset(map(self.decoded.module.spell_out, kept))
        # Only one path may keep an initial value in a constant, or each under its own name.
        plain = all(map(_PLAIN.fullmatch, properties))
        local = Variable(type_.bits, align), bits
        if value is None or mutability != "constant" or not plain or set_by_host:
            symbol = Node("symbol", 0, (name, space, mutability, set_by_host, properties), ())
            self.alignments[symbol] = align
            pointer = self.node("pointer", bits, 0, (symbol,))
        elif ("", name) in self.escaping:
            known = properties.isdisjoint(("private", "internal"))
            pointer = self.allocate_escaped((*local, f"@{name}" if known else "@"))
        else:
            pointer = self.allocate(local)
        # The initial value may hold this very address.
        self.globals[name], root = pointer, pointer.parts[0]
        if value is not None and isinstance(root, Node):
            if root.kind == "object":
                self.constants[root] = self.resolve(value)
            else:
                root.parts = (self.resolve(value),)

    def _run(self, schedule: Sequence[str | Loop], frame: Frame, pending: Pending) -> None:
        blocks, names = frame.code.blocks, frame.code.names
        for label in schedule:
            if not isinstance(label, str):
                if label.header in pending:
                    self._loop(label, frame, pending)
            elif state := pending.pop(label, None):
                self.guard, self.cells = state.guard, state.cells
                block = blocks[label]
                for phi, at in block.phis:
                    value = self.given(self.cells.pop(names[at]), self.guard)
                    frame.registers[names[at]] = value
                    for flag in phi.promises:
                        self.promise(flag, (value,))
                if block.steps:
                    self._execute(block.steps, frame)
                self._leave(block, label, frame, pending)

    def _execute(self, steps: Sequence[Step], frame: Frame) -> None:
        self._steps += len(steps)
        if self._steps > MAX_STEPS:
            raise UnprovenError("too long a program")
        names, registers = frame.code.names, frame.registers
        for step, at in steps:
            # The commonest shapes are spelled out, since this loop is where the time goes.
            shape, run = step.shape, step.run
            if shape == "=r":
                registers[names[at]] = run(self, step.detail, registers[names[at + 1]])
            elif shape == "rr":
                run(self, step.detail, registers[names[at]], registers[names[at + 1]])
            elif shape == "=":
                registers[names[at]] = run(self, step.detail)
            elif shape == "=rr":
                left, right = registers[names[at + 1]], registers[names[at + 2]]
                registers[names[at]] = run(self, step.detail, left, right)
            elif shape == "r":
                run(self, step.detail, registers[names[at]])
            elif shape == "=rc":
                left, right = registers[names[at + 1]], step.operands[1]
                registers[names[at]] = run(self, step.detail, left, right)
            elif shape == "=cr":
                left, right = step.operands[0], registers[names[at + 1]]
                registers[names[at]] = run(self, step.detail, left, right)
            else:
                result = run(self, step.detail, *self._operands(step, at + step.named, frame))
                if step.named:
                    registers[names[at]] = result

    def _operands(self, step: Instruction, at: int, frame: Frame) -> list[Term]:
        values = []
        for operand in step.operands:
            if operand is None:
                values.append(frame.registers[frame.code.names[at]])
                at += 1
            else:
                values.append(self.resolve(operand) if callable(operand) else operand)
        return values

    def _operand(self, operand: Value, at: int, frame: Frame) -> Term:
        return frame.registers[frame.code.names[at]] if operand is None else self.resolve(operand)

    def _leave(self, block: Block, label: str, frame: Frame, pending: Pending) -> None:
        ending, at = block.ending
        if ending.role == "br" and len(block.targets) == 1:
            self._send(State(self.guard, self.cells), label, block.targets[0], frame, pending)
            return
        if ending.role == "unreachable":
            # Once the two sides stop in the same place, it does no harm to go on.
            self.affect("stop", None, ())
            tested = Undefined(frame.code.signature.result.type.bits)
        else:
            tested = self._operand(ending.operands[0], at, frame)
        if ending.role in ("ret", "unreachable"):
            for root in self.locals[frame.first_local :]:
                self.cells.pop(root, None)
            self.cells[_RETURN] = tested
            self._wait(State(self.guard, self.cells), _RETURN, pending)
            return
        if tested.kind == "undefined":
            self.hazards.append(self.guard)
        guards = self._guards(block, tested)
        for target, guard in guards.items():
            cells = dict(self.cells) if len(guards) > 1 else self.cells
            self._send(State(guard, cells), label, target, frame, pending)

    def _guards(self, block: Block, tested: Term) -> dict[str, Term]:
        """The condition for going on to each target that can be reached."""
        ending, _ = block.ending
        if ending.role == "br":
            tests, default = [(tested, block.targets[0])], block.targets[1]
        else:
            cases: list[tuple[Constant, str]] = sorted(
                zip(ending.detail, block.targets[1:], strict=True), key=lambda case: case[0].value
            )
            tests = [(equals(self, tested, number), target) for number, target in cases]
            default = block.targets[0]
        guards: dict[str, Term] = {}
        rest = self.guard
        for test, target in tests:
            guards[target] = self.either(guards.get(target, FALSE), self.both(test, rest))
            rest = self.choose(test, FALSE, rest)
        guards[default] = self.either(guards.get(default, FALSE), rest)
        return {target: guard for target, guard in guards.items() if guard != FALSE}

    def _send(self, state: State, label: str, target: str, frame: Frame, pending: Pending) -> None:
        # A phi is a cell on the way to its block, so that it merges and is carried like any other.
        names = frame.code.names
        for phi, start in frame.code.blocks[target].phis:
            at, incoming = start, {}
            for operand in phi.operands[::2]:
                at += 1 + (operand is None)
                incoming[names[at]] = operand, at - 1
            operand, at = incoming[label]
            state.cells[names[start]] = self._operand(operand, at, frame)
        self._wait(state, target, pending)

    def _wait(self, state: State, target: str, pending: Pending) -> None:
        pending[target] = merge(self, pending[target], state) if target in pending else state

    def _loop(self, loop: Loop, frame: Frame, pending: Pending) -> None:
        entry = pending.pop(loop.header)
        while loop.header not in frame.carried:
            mark = self._mark()
            back, exits = self._trip(loop, frame, entry)
            if back.guard == FALSE:
                break
            changed = self._changes(entry, back)
            if not exits and any(_steps_through_array(cell, entry, back) for cell in changed):
                entry = back
            else:
                self._forget_since(mark)
                frame.carried[loop.header] = changed
        else:
            exits = self._any_trip(loop, frame, entry)
        if not exits:
            # What it does would never reach the terms that are compared.
            raise UnprovenError("a loop that never ends")
        for target, state in exits.items():
            self._wait(state, target, pending)

    def _any_trip(self, loop: Loop, frame: Frame, entry: State) -> Pending:
        carried = frame.carried[loop.header]
        for _ in range(MAX_PASSES):
            mark = self._mark()
            nodes = {cell: Node("carried", bits, None, ()) for cell, bits in carried.items()}
            values = {cell: self.atom(n) if n.bits == 1 else n for cell, n in nodes.items()}
            start = State(entry.guard, entry.cells | values)
            back, exits = self._trip(loop, frame, start)
            changed = self._changes(start, back)
            if changed.keys() <= carried.keys():
                whole = Node("loop", 0, None, (entry.guard, back.guard))
                for cell, node in nodes.items():
                    first, next_ = (self._held(state, cell, node.bits) for state in (entry, back))
                    self.recurrences[node] = Recurrence(whole, first, next_)
                return exits
            carried |= changed
            self._forget_since(mark)
        raise UnprovenError("a loop that does not settle")

    def _trip(self, loop: Loop, frame: Frame, start: State) -> tuple[State, Pending]:
        """The state that comes round to the header again, and those that leave."""
        pending = {loop.header: State(start.guard, dict(start.cells))}
        self._run(loop.steps, frame, pending)
        return pending.pop(loop.header, State(FALSE, start.cells)), pending

    def _held(self, state: State, cell: Hashable, bits: int) -> Term:
        return self.given(state.cells.get(cell) or Undefined(bits), state.guard)

    def _changes(self, start: State, back: State) -> dict[Hashable, int]:
        before = State(back.guard, start.cells)
        return {
            cell: value.bits
            for cell, value in (start.cells | back.cells).items()
            if start.cells.get(cell) is not back.cells.get(cell)
            and self._held(before, cell, value.bits) != self._held(back, cell, value.bits)
        }

    def _records(self) -> tuple[list[Any], ...]:
        return self.image_calls, self.volatiles, self.promises, self.calls, self.hazards

    def _mark(self) -> list[int]:
        return list(map(len, self._records()))

    def _forget_since(self, mark: list[int]) -> None:
        for record, length in zip(self._records(), mark, strict=True):
            del record[length:]


def _steps_through_array(cell: Hashable, entry: State, back: State) -> bool:
    """Whether this is a loop of the compiler's own, which each path writes in its way."""
    before, after = entry.cells.get(cell), back.cells.get(cell)
    if not (before and after) or cell == WORLD:
        return False
    if isinstance(cell, str) and isinstance(after, Constant):
        return True
    return before.kind == after.kind == "pointer" and before.parts == after.parts
