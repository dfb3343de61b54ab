"""The named features of generated modules. Each program draws a subset of them.

A fault on one path hides the rest of that path's work on the program, so no feature is in most
programs, and degenerate forms are in few.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ...corpus.errors import LowerdiffError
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
from ..trees import Node
from .tree import Arm, Empty, Expr, Function, Jump, Leave, Loop, Selection


class Feature(NamedTuple):
    share: float
    """Of the programs that may draw it."""
    meaning: str
    convertible: bool = True
    """Whether the `llvm` path can take it."""


FEATURES = {
    "narrow-ints": Feature(0.3, "i8 or i16"),
    "wide-ints": Feature(0.3, "i64"),
    "signedness": Feature(0.2, "a signed or unsigned type"),
    "floats": Feature(0.5, "a float"),
    "other-floats": Feature(0.4, "f16 or f64"),
    "vectors": Feature(0.6, "a vector"),
    "arrays": Feature(0.4, "an array"),
    "structs": Feature(0.4, "a struct"),
    "matrices": Feature(0.6, "a matrix", convertible=False),
    "division": Feature(0.3, "a division"),
    "shifts": Feature(0.4, "a shift"),
    "bit-fields": Feature(0.3, "a bit-field operation"),
    "bit-counts": Feature(0.3, "a count or reversal of bits"),
    "min-max": Feature(0.3, "a minimum, maximum or magnitude"),
    "other-glsl": Feature(0.3, "a clamp, sign or rounding"),
    "bit-searches": Feature(0.3, "a search for a bit", convertible=False),
    "extended-arithmetic": Feature(0.2, "arithmetic with two results"),
    "reductions": Feature(0.3, "Any or All", convertible=False),
    "construct": Feature(0.7, "CompositeConstruct", convertible=False),
    "aggregate-constants": Feature(0.4, "a constant aggregate", convertible=False),
    "deep-indices": Feature(0.2, "several indices at once"),
    "dynamic-indices": Feature(0.3, "a dynamic index into a vector", convertible=False),
    "shuffles": Feature(0.4, "a shuffle"),
    "composite-select": Feature(0.6, "Select on a composite"),
    "variables": Feature(0.8, "a variable"),
    "initialisers": Feature(0.4, "a variable's initialiser"),
    "access-chains": Feature(0.4, "an access chain"),
    "calls": Feature(0.4, "a call"),
    "pointer-parameters": Feature(0.3, "a pointer parameter"),
    "block-arguments": Feature(0.3, "a branch with arguments"),
    "weights": Feature(0.3, "branch weights"),
    "controls": Feature(0.15, "a control hint"),
    "selections": Feature(0.6, "a selection"),
    "header-statements": Feature(0.2, "a statement in a selection's header"),
    "merge-only": Feature(0.2, "a header that branches twice to the merge block"),
    "early-returns": Feature(0.25, "an early return"),
    "yields": Feature(0.25, "a selection that yields"),
    "switches": Feature(0.2, "a selection by a switch", convertible=False),
    "loops": Feature(0.5, "a loop"),
    "loop-yields": Feature(0.2, "a loop that yields"),
    "loop-exits": Feature(0.25, "a break or continue"),
    "tested-last": Feature(0.2, "a loop that tests last"),
    "empty-regions": Feature(0.02, "an empty region"),
    "sampling": Feature(0.2, "a sample", convertible=False),
    "fetches": Feature(0.1, "a fetch", convertible=False),
    "storage-images": Feature(0.15, "a storage image", convertible=False),
    "ill-typed": Feature(0.15, "an ill-typed operation"),
}
IMAGE_FEATURES = frozenset({"sampling", "fetches", "storage-images"})

INCONVERTIBLE = frozenset(name for name, feature in FEATURES.items() if not feature.convertible)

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


def check_names(settings: Settings) -> None:
    for name in (*settings.with_features, *settings.without_features):
        if name not in FEATURES:
            raise LowerdiffError(f"SPIR-V has no feature {name!r}: it has {', '.join(FEATURES)}")


def draw_features(choices: Choices, settings: Settings) -> frozenset[str]:
    convertible = choices.chance(_CONVERTIBLE_SHARE)
    drawn = {
        name
        for name, feature in FEATURES.items()
        if choices.chance(feature.share) and (feature.convertible or not convertible)
    }
    return frozenset(drawn.union(settings.with_features).difference(settings.without_features))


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
