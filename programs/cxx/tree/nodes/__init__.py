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

from .base import Body, Expression, Literal, Node, Place, Statement, Typed
from .expressions import (
    COMPARISONS,
    Access,
    Address,
    Argument,
    Assign,
    Binary,
    Call,
    CastStyle,
    Construct,
    Convert,
    Descriptor,
    Distance,
    Function,
    FunctionStyle,
    ImageCall,
    Immediate,
    Increment,
    Intrinsic,
    Lane,
    Offset,
    Read,
    Select,
    TypeParameter,
    Unary,
)
from .places import (
    TRACE,
    Element,
    Input,
    Member,
    Part,
    Pointee,
    Storage,
    Swizzle,
    Temporary,
    Variable,
)
from .statements import (
    Arm,
    Block,
    Declare,
    Each,
    Evaluate,
    Exchange,
    If,
    Jump,
    Loop,
    LoopStyle,
    Output,
    Return,
    Switch,
    Tree,
    Valued,
)

__all__ = [
    "COMPARISONS",
    "TRACE",
    "Access",
    "Address",
    "Argument",
    "Arm",
    "Assign",
    "Binary",
    "Block",
    "Body",
    "Call",
    "CastStyle",
    "Construct",
    "Convert",
    "Declare",
    "Descriptor",
    "Distance",
    "Each",
    "Element",
    "Evaluate",
    "Exchange",
    "Expression",
    "Function",
    "FunctionStyle",
    "If",
    "ImageCall",
    "Immediate",
    "Increment",
    "Input",
    "Intrinsic",
    "Jump",
    "Lane",
    "Literal",
    "Loop",
    "LoopStyle",
    "Member",
    "Node",
    "Offset",
    "Output",
    "Part",
    "Place",
    "Pointee",
    "Read",
    "Return",
    "Select",
    "Statement",
    "Storage",
    "Switch",
    "Swizzle",
    "Temporary",
    "Tree",
    "TypeParameter",
    "Typed",
    "Unary",
    "Valued",
    "Variable",
]  # fmt: skip
