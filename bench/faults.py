"""The faults that the detection benchmark injects, each as an edit of unoptimised IR."""

from tests.support.faults import CHANGE_DMASK, FADD_TO_FSUB, SWAP_COORDINATES, Fault

_VALUE = "[^,]+"


def _in_image_call(name: str, builtins: str, edit: str) -> Fault:
    return Fault(name, rf"/call .*@llvm.amdgcn.image.{builtins}/{edit}")


def _opcode(name: str, before: str, after: str, type_: str = "") -> Fault:
    return Fault(name, rf"s/ = {before} ({type_})/ = {after} \1/")


def _only_for_value(name: str, opcode: str, type_: str, value: str) -> Fault:
    """The result is zero where it should be one particular value."""
    return Fault(
        name,
        rf"s/^  %([0-9]+) = ({opcode} {type_} {_VALUE}, {_VALUE})(.*)/"
        rf"  %right\1 = \2\n  %hit\1 = icmp eq {type_} %right\1, {value}\n"
        rf"  %\1 = select i1 %hit\1, {type_} 0, {type_} %right\1/",
    )


_SWAP_FIRST_TWO = rf"s/(\(i32 [0-9]+), ({_VALUE}), ({_VALUE}),/\1, \3, \2,/"
_BEFORE_TEXTURE = rf"s/(i32|float) {_VALUE}, <8 x i32>/\1 zeroinitializer, <8 x i32>/"

FAULTS = [
    SWAP_COORDINATES,
    CHANGE_DMASK,
    FADD_TO_FSUB,
    # One builtin
    _in_image_call("one-load-swaps-coordinates", "load.mip.2darray.v4f16", _SWAP_FIRST_TWO),
    _in_image_call("one-sample-swaps-gradients", "sample.d.3d.v4f32", _SWAP_FIRST_TWO),
    _in_image_call("one-sample-loses-its-level", "sample.l.cube.v4f16", _BEFORE_TEXTURE),
    _in_image_call("one-load-loses-its-layer", "load.1darray.v4f32", _BEFORE_TEXTURE),
    _in_image_call("one-store-loses-its-level", "store.mip.2d.f32", _BEFORE_TEXTURE),
    # One immediate
    _in_image_call("dmask-11-becomes-13", "", r"s/\(i32 11,/(i32 13,/"),
    _in_image_call("gather4-takes-alpha-for-blue", "gather4", r"s/\(i32 4,/(i32 8,/"),
    _in_image_call("store-dmask-6-becomes-3", "store", r"s/^([^,]*), i32 6,/\1, i32 3,/"),
    _in_image_call("unorm-is-dropped-in-1d", r"sample[a-z.]*\.1d\.", "s/i1 true/i1 false/"),
    _in_image_call("cache-policy-7-becomes-4", "", r"s/i32 7\)/i32 4)/"),
    # NaNs, signed zeros and equal operands
    _opcode("not-equal-misses-nan", "fcmp une", "fcmp one"),
    _opcode("less-than-takes-nan", "fcmp olt", "fcmp ult"),
    Fault("maxnum-passes-nan-on", r"/call /s/@llvm.maxnum/@llvm.maximum/"),
    Fault("negation-loses-minus-zero", r"s/= fneg (float|half|double) /= fsub \1 0.0, /"),
    _opcode("float-at-least-becomes-above", "fcmp oge", "fcmp ogt"),
    _opcode("int-at-most-becomes-below", "icmp sle", "icmp slt"),
    # High bits, and one integer width
    _opcode("char-loses-its-sign", "sext", "zext", "i8 "),
    _opcode("unsigned-short-gains-a-sign", "zext", "sext", "i16 "),
    _opcode("long-shifts-in-zeros", "ashr", "lshr", "i64 "),
    _opcode("unsigned-shifts-in-its-top-bit", "lshr", "ashr", "i32 "),
    _opcode("unsigned-compares-as-signed", "icmp ult", "icmp slt", "i32 "),
    _opcode("long-compares-as-unsigned", "icmp slt", "icmp ult", "i64 "),
    _opcode("division-loses-its-sign", "sdiv", "udiv", "i32 "),
    _opcode("unsigned-long-remainder-is-signed", "urem", "srem", "i64 "),
    _opcode("unsigned-converts-as-signed", "uitofp", "sitofp", "i32 "),
    _opcode("int128-xor-becomes-or", "xor", "or", "i128 "),
    _only_for_value("a-sum-of-all-ones-is-zero", "add", "i32", "-1"),
    # Vectors and halves
    _opcode("half-vectors-add-for-multiply", "fmul", "fadd", "<[0-9] x half>"),
    _opcode("short-masks-lose-their-sign", "sext", "zext", "<[0-9] x i1> [^ ]+ to <[0-9] x i16>"),
    Fault("shuffles-take-lane-6-for-7", r"/= shufflevector <8 /s/i32 7([,>])/i32 6\1/"),
    Fault("half-lane-2-is-read-for-3", r"/= extractelement <4 x half>/s/(, i[0-9]+) 3/\1 2/"),
    Fault(
        "double-division-is-upside-down", rf"s/(= fdiv double) ({_VALUE}), ({_VALUE})/\1 \3, \2/"
    ),
    # Memory and control
    Fault("a-12-byte-copy-stops-short", r"/call void @llvm.memcpy/s/i64 12,/i64 8,/"),
    Fault("zero-fill-sets-a-bit", r"/call void @llvm.memset/s/, i8 0,/, i8 1,/"),
    Fault("short-circuit-and-gives-true", r"/= phi i1 /s/\[ false,/[ true,/"),
    Fault("case-2-becomes-case-77", r"s/^    i32 2, label/    i32 77, label/"),
    # Latent: no output need change
    Fault("stores-lose-volatile", "s/store volatile/store/"),
    Fault("shorts-claim-4-byte-alignment", r"/= load i16,/s/align 2/align 4/"),
    _opcode("unsigned-products-claim-nsw", "mul", "mul nsw", "i32 "),
]
