"""What the paths that reach one place in a function have done to memory.

Each local variable is a *cell* that holds one term. All other memory is the *world*, one more cell,
which holds the chain of effects so far. A load from it is a slice of a `memory` node, which stands
for all the bytes from one base on, after one such chain. A variable whose address gets out is
`escaped`, and lies in the world.
"""

from collections.abc import Hashable

from msgspec import Struct

from .pointers import NAMED_ROOTS, take_apart
from .terms import TRUE, UNBOUNDED, Constant, Node, Term, Terms, Undefined, UnprovenError

WORLD = "the world"

_UNWRITTEN = Node("unwritten", UNBOUNDED, None, ())
_NULL = Constant(64, 0)

Cells = dict[Hashable, Term]


class State(Struct):
    guard: Term
    """The condition under which control gets here."""
    cells: Cells


class Access(Struct, frozen=True, gc=False):
    """What an instruction says of a load or a store, beside where."""

    bits: int
    align: int
    space: int
    volatile: str
    """Empty, or the kind of volatile access: load, store or copy."""
    text: str


class Variable(Struct, frozen=True, gc=False):
    """The head of an `object`."""

    bits: int
    align: int


class OverrunError(UnprovenError):
    def __init__(self, access: Access) -> None:
        super().__init__("an access outside a variable")
        self.access = access


class Memory(Terms):
    def __init__(self, *, heed_volatile: bool) -> None:
        super().__init__()
        self.guard: Term = TRUE
        self.cells: Cells = {WORLD: Node("start", 0, None, ())}
        self.locals: list[Term] = []
        self.constants: dict[Term, Term] = {}
        """The contents of each object that is never written."""
        self.claims: dict[Term, dict[tuple[int, int], Access]] = {}
        """For each base in the world, the offset and alignment of each access."""
        self.reached: dict[tuple[Term, tuple[Term, ...], int], Access] = {}
        """An access of the world for each guard, base and offset."""
        self.misaligned: list[Access] = []
        """Those that claim more than their local variable has."""
        self.volatiles: list[tuple[Term, Access]] = []
        """Each with its guard."""
        self.hazards: list[Term] = []
        """The guard of each step that is undefined behaviour, even if nothing uses its result."""
        self.alignments: dict[Term, int] = {}
        """Of each variable in the world."""
        self._heed_volatile = heed_volatile

    def world(self) -> Term:
        return self.given(self.cells[WORLD], self.guard)

    def affect(self, kind: str, head: Hashable, parts: tuple[Term, ...]) -> Node:
        effect = self.cells[WORLD] = self.node(kind, 0, head, (self.world(), *parts))
        return effect

    def allocate(self, local: tuple[Variable, int]) -> Node:
        """A pointer, of the given width, to a new variable of the running function."""
        root = Node("object", 0, local[0], ())
        self.locals.append(root)
        return Node("pointer", local[1], 0, (root,))

    def allocate_escaped(self, local: tuple[Variable, int, str]) -> Node:
        """With the name of the function whose return ends it, or else the name that others know."""
        variable, bits, owner = local
        root = Node("escaped", 0, (variable, owner), ())
        self.alignments[root] = variable.align
        return Node("pointer", bits, 0, (root,))

    def locate(self, pointer: Term, space: int) -> Term:
        """A place in the world, whichever address space it is reached through."""
        base, offset = take_apart(pointer)
        return self.node("place", 0, offset, (self._base(base, space),))

    def load(self, access: Access, pointer: Term) -> Term:
        # Most loads are of a whole variable, so that case comes first and makes no call.
        if pointer.kind == "pointer":
            value = self.cells.get(pointer.parts[0])
            if (
                value is not None
                and value.bits == access.bits
                and access.align <= pointer.parts[0].head.align
                and not (pointer.head or access.volatile)
            ):
                varies = value.kind == "choice" or value.kind == "concat"
                return self.given(value, self.guard) if varies else value
        if access.volatile:
            self._touch(access, pointer, ())
        return self.given(self._read(access, pointer), self.guard)

    def store(self, access: Access, value: Term, pointer: Term) -> None:
        if access.volatile:
            self._touch(access, pointer, (value,))
        elif pointer.kind == "pointer" and not pointer.head:
            root = pointer.parts[0]
            whole = root.kind == "object" and value.bits == root.head.bits
            if whole and access.align <= root.head.align and root not in self.constants:
                self.cells[root] = value
                return
        self._write(access, value, pointer)

    def _touch(self, access: Access, pointer: Term, stored: tuple[Term, ...]) -> None:
        self.volatiles.append((self.guard, access))
        if self._heed_volatile:
            place = self.map_leaves(pointer, Memory._place, access.space)
            self.affect("volatile", (access.volatile, access.bits), (place, *stored))

    def _place(self, pointer: Term, space: int) -> Term:
        base, offset = take_apart(pointer)
        local = base[0].kind == "object"
        return self.node("place", 0, offset, ()) if local else self.locate(pointer, space)

    def _read(self, access: Access, pointer: Term) -> Term:
        if pointer.kind == "choice":
            atom, yes, no = pointer.parts
            return self.choose(self.atom(atom), self._read(access, yes), self._read(access, no))
        base, offset = take_apart(pointer)
        if base[0].kind != "object":
            place = self._claim(access, base, offset)
            everything = self.node("memory", UNBOUNDED, None, (self.world(), place))
            return self.slice(everything, 8 * offset, access.bits)
        whole = self._contents(access, base, offset)
        if len(base) == 1:
            return self.slice(whole, 8 * offset, access.bits)
        indexed = self.node("elements", UNBOUNDED, None, (self.given(whole, self.guard), *base[1:]))
        return self.slice(indexed, 8 * offset, access.bits)

    def _write(self, access: Access, value: Term, pointer: Term) -> None:
        if pointer.kind == "choice":
            self._write_either(access, value, pointer)
            return
        base, offset = take_apart(pointer)
        root = base[0]
        if root.kind != "object":
            self._write_world(self._claim(access, base, offset), offset, value)
        elif root in self.constants:
            raise UnprovenError("a store to a constant")
        elif len(base) == 1:
            whole = self._contents(access, base, offset)
            self.cells[root] = self.replace(whole, 8 * offset, value)
        else:
            whole = self.given(self._contents(access, base, offset), self.guard)
            self.cells[root] = self.node("update", whole.bits, offset, (whole, value, *base[1:]))

    def _write_either(self, access: Access, value: Term, pointer: Term) -> None:
        atom, yes, no = pointer.parts
        before = self.cells
        self.cells = dict(before)
        self._write(access, value, yes)
        written, self.cells = self.cells, before
        self._write(access, value, no)
        self.cells = merge_cells(self, self.atom(atom), written, self.cells)

    def _write_world(self, base: Term, offset: int, value: Term) -> None:
        last = self.world()
        # One path copies a struct whole where the other copies each field.
        if last.kind == "store" and last.parts[1] is base:
            earlier, _, stored = last.parts
            if (gap := 8 * (offset - last.head) - stored.bits) >= 0:
                self.cells[WORLD], offset = earlier, last.head
                value = self.concat((self.stretch(stored, stored.bits + gap), value))
        self.affect("store", offset, (base, value))

    def stretch(self, stored: Term, bits: int) -> Term:
        """A store's value, followed by bits that it leaves as they were."""
        if bits == stored.bits:
            return stored
        rest = self.slice(_UNWRITTEN, stored.bits, bits - stored.bits)
        return self.concat((stored, rest))

    def _contents(self, access: Access, base: tuple[Term, ...], offset: int) -> Term:
        root = base[0]
        bits, align = root.head.bits, root.head.align
        if len(base) == 1:
            if offset < 0 or 8 * offset + access.bits > bits:
                raise OverrunError(access)
            if access.align > align or offset % access.align:
                self.misaligned.append(access)
        return self.cells.get(root) or self.constants.get(root) or Undefined(bits)

    def _base(self, base: tuple[Term, ...], space: int) -> Term:
        flat = base[0].kind in NAMED_ROOTS or space in (1, 4)
        return self.node("base", 0, 0 if flat else space, base)

    def _claim(self, access: Access, base: tuple[Term, ...], offset: int) -> Term:
        if base[0].kind == "undefined" or base[0] == _NULL:
            self.hazards.append(self.guard)
        node = self._base(base, access.space)
        self.claims.setdefault(node, {})[offset, access.align] = access
        self.reached[self.guard, base, offset] = access
        return node


def merge_cells(terms: Terms, condition: Term, yes: Cells, no: Cells) -> Cells:
    merged = dict(no)
    for cell, value in yes.items():
        other = no.get(cell)
        if other is not value:
            merged[cell] = terms.choose(condition, value, other or Undefined(value.bits))
    for cell in [cell for cell in no if cell not in yes]:
        merged[cell] = terms.choose(condition, Undefined(no[cell].bits), no[cell])
    return merged


def merge(terms: Terms, first: State, second: State) -> State:
    guard = terms.either(first.guard, second.guard)
    condition = terms.given(first.guard, guard)
    return State(guard, merge_cells(terms, condition, first.cells, second.cells))
