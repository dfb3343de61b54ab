"""The tree of a generated module: structured statements over expressions, which print as SSA.

A *name* stands for an SSA value. It is bound once in a program, and is in scope for the rest of
the body that binds it, and in what that body hands on.
"""

from collections.abc import Hashable
from typing import Literal

from msgspec import Struct

from ...lowering.spirv.types import VOID, Type
from ..trees import Node

ENTRY_FUNCTION = "f"


class Expr(Node, frozen=True, cache_hash=True):
    """An operation of the dialect, without "spirv.", or a leaf: `constant`, `name` or `global`.

    `data` is a leaf's value or name, the indices of an operation that has some, a call's callee,
    the optional operands of an image operation, or whether a `Variable` has its operand as an
    initialiser and not by a store.
    """

    op: str
    type: Type
    args: tuple[Expr, ...] = ()
    data: Hashable = None


class Let(Node, frozen=True, cache_hash=True):
    name: str
    """Empty for an operation with no result."""
    value: Expr


class Jump(Node, frozen=True, cache_hash=True):
    """A branch to the next block, which takes the bindings as its arguments."""

    bindings: tuple[Let, ...]


class Arm(Node, frozen=True, cache_hash=True):
    bindings: tuple[Let, ...] = ()
    """Worked out in the header, and passed as block arguments."""
    body: Body = ()
    values: tuple[Expr, ...] = ()
    """One for each of the selection's results."""
    returns: Expr | None = None
    has_block: bool = True
    """Without one, the header branches straight to the merge block."""


class Selection(Node, frozen=True, cache_hash=True):
    """On a bool, the arms are for true and false. On an int, the default and then each case."""

    header: Body
    selector: Expr
    arms: tuple[Arm, ...]
    results: tuple[Expr, ...] = ()
    cases: tuple[int, ...] = ()
    weights: tuple[int, ...] = ()
    control: str = ""


class Carried(Node, frozen=True, cache_hash=True):
    """An argument of a loop's header. The loop yields its last value if `result` names it."""

    name: str
    initial: Expr
    next: Expr
    result: str = ""


class Loop(Node, frozen=True, cache_hash=True):
    counter: str
    trips: Expr
    carried: tuple[Carried, ...]
    body: Body
    tested_last: bool = False
    merge_arguments: bool = False
    """Whether what it yields goes through arguments of the merge block."""
    weights: tuple[int, ...] = ()
    control: str = ""


class Leave(Node, frozen=True, cache_hash=True):
    """Only in a loop's own body, since a branch cannot leave its region."""

    to: Literal["merge", "continue"]
    condition: Expr


class Empty(Node, frozen=True, cache_hash=True):
    region: Literal["selection", "loop"]
    label: Hashable
    """Tells it from others, so that each can be deleted alone."""


Statement = Let | Jump | Selection | Loop | Leave | Empty
Body = tuple[Statement, ...]


class Function(Node, frozen=True, cache_hash=True):
    name: str
    parameters: tuple[Expr, ...]
    body: Body
    result: Expr | None
    control: str = "None"


class Module(Node, frozen=True, cache_hash=True):
    functions: tuple[Function, ...]
    """Each calls only those before it, and the last is the one that is run."""


class Program(Struct, frozen=True):
    module: Module
    lanes: tuple[tuple[Hashable, ...], ...] = ()
    """The arguments of each lane. A program with no lanes is only compiled."""
    ill_typed: bool = False
    seed: int | None = None


def constant(type_: Type, value: Hashable) -> Expr:
    return Expr("constant", type_, data=value)


def named(name: str, type_: Type) -> Expr:
    return Expr("name", type_, data=name)


def store(pointer: Expr, value: Expr) -> Let:
    return Let("", Expr("Store", VOID, (pointer, value)))
