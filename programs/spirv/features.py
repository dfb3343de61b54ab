"""The named features of generated modules. Each program draws a subset of them.

A fault on one path hides the rest of that path's work on the program, so no feature is in most
programs, and degenerate forms are in few.
"""

from collections.abc import Iterator

from ...corpus.settings import Settings
from ...lowering.spirv.types import (
    Array,
    Matrix,
    Pointer,
    Record,
    Scalar,
    Texture,
    Type,
    Vector,
    members,
)
from ..choices import Choices
from ..swarm import Features
from ..trees import Node
from .tree import Arm, Empty, Expr, Function, Jump, Leave, Loop, Selection

_SHARES = {
    "narrow-ints": 0.3,
    "wide-ints": 0.3,
    "signedness": 0.2,
    "floats": 0.5,
    "other-floats": 0.4,
    "vectors": 0.6,
    "arrays": 0.4,
    "structs": 0.4,
    "matrices": 0.6,
    "division": 0.3,
    "shifts": 0.4,
    "bit-fields": 0.3,
    "bit-counts": 0.3,
    "min-max": 0.3,
    "other-glsl": 0.3,
    "bit-searches": 0.3,
    "extended-arithmetic": 0.2,
    "reductions": 0.3,
    "construct": 0.7,
    "aggregate-constants": 0.4,
    "deep-indices": 0.2,
    "dynamic-indices": 0.3,
    "shuffles": 0.4,
    "composite-select": 0.6,
    "variables": 0.8,
    "initialisers": 0.4,
    "access-chains": 0.4,
    "calls": 0.4,
    "pointer-parameters": 0.3,
    "block-arguments": 0.3,
    "weights": 0.3,
    "controls": 0.15,
    "selections": 0.6,
    "header-statements": 0.2,
    "merge-only": 0.2,
    "early-returns": 0.25,
    "yields": 0.25,
    "switches": 0.2,
    "loops": 0.5,
    "loop-yields": 0.2,
    "loop-exits": 0.25,
    "tested-last": 0.2,
    "empty-regions": 0.02,
    "sampling": 0.2,
    "fetches": 0.1,
    "storage-images": 0.15,
    "ill-typed": 0.15,
}
FEATURES = Features(_SHARES)
IMAGE_FEATURES = frozenset({"sampling", "fetches", "storage-images"})
INCONVERTIBLE = IMAGE_FEATURES.union(
    ("matrices", "bit-searches", "reductions", "construct", "aggregate-constants"),
    ("dynamic-indices", "switches"),
)
"""Those that the `llvm` path cannot take."""
_CONVERTIBLE_SHARE = 0.5

OPERATIONS = {
    op: feature
    for feature, ops in {
        "division": "SDiv UDiv SRem SMod UMod",
        "shifts": "ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic",
        "bit-fields": "BitFieldInsert BitFieldSExtract BitFieldUExtract",
        "bit-counts": "BitCount BitReverse",
        "min-max": "GL.SMin GL.SMax GL.UMin GL.UMax GL.FMin GL.FMax GL.SAbs GL.FAbs",
        "other-glsl": "GL.SClamp GL.UClamp GL.FClamp GL.SSign GL.FSign GL.Floor GL.Ceil GL.Trunc "
        "GL.RoundEven",
        "bit-searches": "GL.FindILsb GL.FindSMsb GL.FindUMsb",
        "extended-arithmetic": "IAddCarry ISubBorrow UMulExtended SMulExtended",
        "reductions": "Any All",
        "construct": "CompositeConstruct",
        "dynamic-indices": "VectorExtractDynamic VectorInsertDynamic",
        "shuffles": "VectorShuffle",
        "matrices": "Transpose",
        "variables": "Variable",
        "access-chains": "AccessChain",
        "calls": "FunctionCall",
        "sampling": "SampledImage ImageSampleExplicitLod",
        "fetches": "ImageFetch",
        "storage-images": "ImageRead ImageWrite ImageQuerySize",
    }.items()
    for op in ops.split()
}
"""The feature of each operation that has one."""


def draw_features(choices: Choices, settings: Settings) -> frozenset[str]:
    barred = INCONVERTIBLE if choices.chance(_CONVERTIBLE_SHARE) else frozenset()
    never = barred.difference(settings.with_features).union(settings.without_features)
    return frozenset(FEATURES.draw(choices, settings.with_features, never))


def features_of(node: Node) -> set[str]:
    """What the node itself uses, whatever its children do."""
    flags: dict[str, object] = {}
    match node:
        case Expr(op, type_, args, data):
            aggregate = isinstance(type_, Array | Record | Matrix)
            flags = {
                **dict.fromkeys(_type_features(type_), True),
                OPERATIONS.get(op, ""): op in OPERATIONS,
                "aggregate-constants": op == "constant" and aggregate,
                "composite-select": op == "Select" and members(type_) and not members(args[0].type),
                "initialisers": op == "Variable" and data,
                "deep-indices": op.startswith("Composite") and isinstance(data, tuple) and data[1:],
            }
        case Jump():
            flags = {"block-arguments": True}
        case Arm():
            flags = {"block-arguments": node.bindings, "early-returns": node.returns}
        case Selection():
            flags = {
                "selections": True,
                "header-statements": node.header,
                "merge-only": sum(not arm.has_block for arm in node.arms) > 1,
                "yields": node.results,
                "switches": node.cases,
                "weights": node.weights,
                "controls": node.control,
            }
        case Loop():
            flags = {
                "loops": True,
                "loop-yields": any(each.result for each in node.carried),
                "tested-last": node.tested_last,
                "weights": node.weights,
                "controls": node.control,
            }
        case Leave():
            flags = {"loop-exits": True}
        case Empty():
            flags = {"empty-regions": True}
        case Function():
            pointers = any(isinstance(each.type, Pointer) for each in node.parameters)
            flags = {"controls": node.control != "None", "pointer-parameters": pointers}
    return {name for name, used in flags.items() if used}


def _type_features(type_: Type) -> Iterator[str]:
    match type_:
        case Scalar("float", bits):
            yield from ("floats",) if bits == 32 else ("floats", "other-floats")
        case Scalar("int", bits, sign):
            yield from () if bits == 32 else ("wide-ints" if bits > 32 else "narrow-ints",)
            yield from ("signedness",) if sign else ()
        case Pointer(target):
            yield from _type_features(target)
        case Texture(writable=True):
            yield "storage-images"
        case Vector() | Matrix() | Array() | Record():
            yield _COMPOSITES[type(type_)]
            for member in set(members(type_)):
                yield from _type_features(member)


_COMPOSITES: dict[type, str] = {
    Vector: "vectors",
    Matrix: "matrices",
    Array: "arrays",
    Record: "structs",
}
