"""The numbers of the SPIR-V instructions that lowerdiff reads or writes."""


def _numbered(runs: dict[int, str]) -> dict[int, str]:
    return {
        first + offset: name
        for first, names in runs.items()
        for offset, name in enumerate(names.split())
    }


NAMES = _numbered(
    {
        1: "Undef SourceContinued Source SourceExtension Name MemberName String Line",
        10: "Extension ExtInstImport ExtInst",
        14: "MemoryModel EntryPoint ExecutionMode Capability",
        19: "TypeVoid TypeBool TypeInt TypeFloat TypeVector TypeMatrix TypeImage TypeSampler "
        "TypeSampledImage TypeArray TypeRuntimeArray TypeStruct TypeOpaque TypePointer "
        "TypeFunction",
        41: "ConstantTrue ConstantFalse Constant ConstantComposite ConstantSampler ConstantNull",
        48: "SpecConstantTrue SpecConstantFalse SpecConstant SpecConstantComposite",
        54: "Function FunctionParameter FunctionEnd FunctionCall",
        59: "Variable ImageTexelPointer Load Store CopyMemory CopyMemorySized AccessChain "
        "InBoundsAccessChain",
        71: "Decorate MemberDecorate",
        77: "VectorExtractDynamic VectorInsertDynamic VectorShuffle CompositeConstruct "
        "CompositeExtract CompositeInsert CopyObject Transpose",
        86: "SampledImage ImageSampleImplicitLod ImageSampleExplicitLod",
        95: "ImageFetch ImageGather ImageDrefGather ImageRead ImageWrite Image",
        103: "ImageQuerySizeLod ImageQuerySize",
        109: "ConvertFToU ConvertFToS ConvertSToF ConvertUToF UConvert SConvert FConvert",
        124: "Bitcast",
        126: "SNegate FNegate IAdd FAdd ISub FSub IMul FMul UDiv SDiv FDiv UMod SRem SMod FRem "
        "FMod VectorTimesScalar MatrixTimesScalar",
        149: "IAddCarry ISubBorrow UMulExtended SMulExtended",
        154: "Any All IsNan IsInf",
        164: "LogicalEqual LogicalNotEqual LogicalOr LogicalAnd LogicalNot Select IEqual "
        "INotEqual UGreaterThan SGreaterThan UGreaterThanEqual SGreaterThanEqual ULessThan "
        "SLessThan ULessThanEqual SLessThanEqual FOrdEqual FUnordEqual FOrdNotEqual "
        "FUnordNotEqual FOrdLessThan FUnordLessThan FOrdGreaterThan FUnordGreaterThan "
        "FOrdLessThanEqual FUnordLessThanEqual FOrdGreaterThanEqual FUnordGreaterThanEqual",
        194: "ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical BitwiseOr BitwiseXor "
        "BitwiseAnd Not BitFieldInsert BitFieldSExtract BitFieldUExtract BitReverse BitCount",
        245: "Phi LoopMerge SelectionMerge Label Branch BranchConditional Switch Kill Return "
        "ReturnValue Unreachable",
    }
)
OPCODES = {name: number for number, name in NAMES.items()}

EXTENDED_NAMES = _numbered(
    {
        2: "GL.RoundEven GL.Trunc GL.FAbs GL.SAbs GL.FSign GL.SSign GL.Floor GL.Ceil",
        37: "GL.FMin GL.UMin GL.SMin GL.FMax GL.UMax GL.SMax GL.FClamp GL.UClamp GL.SClamp",
        73: "GL.FindILsb GL.FindSMsb GL.FindUMsb",
    }
)
"""Of the GLSL.std.450 set, as the dialect names them."""
