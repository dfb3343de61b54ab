import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowerdiff.lowering.process import Finished
from lowerdiff.oracles.diagnostics import classify, without_offsets

NYI = "repro.hip:7:70: error: ClangIR code gen Not Yet Implemented: a thing\n"
STACK = """\
PLEASE submit a bug report and include the crash backtrace.
Stack dump:
0  libLLVM.so.24.0      0x00007fb949da34c0 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) + 64
1  libLLVM.so.24.0      0x00007fb949cc1141
2  libc.so.6            0x00007fb9448421e0
3  libclang-cpp.so.24.0 0x00007fb9526d91db
4  libLLVM.so.24.0      0x00007f21b3c37ddb llvm::Thing<int>::add(llvm::Other&) + 75
"""
SYMBOLISED = """\
Stack dump:
 #0 0x000055d0c1a2b3c4 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) (/b/bin/clang+0x3a2b3c4)
 #1 0x00007f5e1e442520 (/lib/libc.so.6+0x42520)
 #2 0x000055d0c2000123 (anonymous namespace)::Emitter::Visit(clang::Expr*) /s/Expr.cpp:12:3
 #3 0x000055d0c2000456 clang::CIRGen::CIRGenFunction::emitStmt(clang::Stmt*) (/b/bin/clang+0x4)
"""


@pytest.mark.parametrize(
    ("status", "output", "kind", "signature"),
    [
        (1, NYI, "nyi", "a thing"),
        (-11, NYI + STACK, "crash", "crashes after reporting: a thing"),
        (-11, STACK, "crash", "crashes in libclang-cpp+0x1db, from llvm::Thing::add"),
        (
            -11,
            SYMBOLISED,
            "crash",
            "crashes in Emitter::Visit, from clang::CIRGen::CIRGenFunction::emitStmt",
        ),
        (
            -6,
            'clang: /s/A.cpp:9: void f(): Assertion `isValid() && "no"\' failed.\n' + STACK,
            "crash",
            'Assertion `isValid() && "no"\' failed',
        ),
        (
            1,
            "fatal error: error in backend: Cannot select: intrinsic %llvm.amdgcn.image.load.2d",
            "crash",
            "Cannot select: intrinsic llvm.amdgcn.image.*",
        ),
        (
            70,
            "bad operand\n  %4 = call @f()\nfatal error: error in backend: Broken module found\n"
            + STACK,
            "invalid-ir",
            "bad operand",
        ),
        (1, "repro.hip:3:1: error: expected ';'\n", "reject", "expected ';'"),
        (0, "", "reject", "exits with status 0 and no result"),
    ],
)
def test_a_failure_gets_its_kind_and_signature(status, output, kind, signature):
    assert classify(Finished(status, "", output, False))[:2] == (kind, signature)


@given(st.integers(0, 999), st.sampled_from(["!s8i", "!u32i"]), st.sampled_from([2, 4, 8]))
def test_one_fault_has_one_signature_in_every_program(member, element, length):
    output = (
        f"loc(\"member_{member}_\":{length}:3): error: 'cir.cast' op cannot take "
        f"'!cir.vector<{length} x {element}>' in @_ZN5batch9member_{member}_1fEv"
    )
    signature = classify(Finished(1, "", output, False)).signature
    assert signature == "'cir.cast' op cannot take '!cir.vector' in _"


NO_RULE = "AMDGPU RegBankLegalize: none of the rules defined with 'Any' for MI's opcode matched MI"
ILLEGAL = "unable to legalize instruction"


@pytest.mark.parametrize(
    ("reason", "instruction", "rest"),
    [
        (ILLEGAL, "%9:_(i33) = G_SMULH %5:_, %7:_", ": G_SMULH"),
        (ILLEGAL, "%9:_(i64) = G_SMULH %5:_, %7:_", ": G_SMULH"),
        (ILLEGAL, "%9:_(<3 x i8>), %2:_(<3 x i1>) = G_SMULO %5:_, %7:_", ": G_SMULO of a vector"),
        (ILLEGAL, "G_STORE %1:_(i3), %2:_(p5) :: (store (i3) into %ir.G_1)", ": G_STORE"),
        ("cannot select", "%8:vgpr_32(s32) = nuw nsw G_MUL %8:vgpr_32, %3:vgpr", ": G_MUL of s32"),
        ("cannot select", "%8:vgpr(i32) = G_MUL %8:vgpr_32, %3:vgpr", ": G_MUL of s32"),
        ("cannot select", "%8:vgpr(<2 x i16>) = G_MUL %8:vgpr, %3:vgpr", ": G_MUL of <2 x s16>"),
        (NO_RULE, "%1:sgpr(i16) = G_TRUNC %47:sgpr(i64)", ": G_TRUNC of s16 and s64"),
        (NO_RULE, "%1:vgpr(i16) = G_TRUNC %47:vgpr(i32)", ": G_TRUNC of s16 and s32"),
        (
            "cannot select",
            "%4:vgpr(f16) = G_INTRINSIC intrinsic(@llvm.amdgcn.image.load.1d), 8, %42:vgpr",
            ": G_INTRINSIC llvm.amdgcn.image.* of s16",
        ),
        ("unable to lower arguments", "void (ptr addrspace(1), i32)", ""),
    ],
)
def test_globalisel_is_known_by_its_reason_opcode_and_types(reason, instruction, rest):
    output = f"fatal error: error in backend: {reason}: {instruction} (in function: k_member_8_)\n"
    assert classify(Finished(1, "", output + STACK, False))[:2] == ("crash", reason + rest)


@given(st.integers(-64, 255), st.text())
def test_any_output_gives_one_short_line(status, output):
    signature = classify(Finished(status, "", output, False)).signature
    assert "\n" not in signature
    assert len(signature) < 400


def test_offsets_belong_to_one_build():
    assert without_offsets("crashes in lib+0x1db, from f") == "crashes in lib, from f"
