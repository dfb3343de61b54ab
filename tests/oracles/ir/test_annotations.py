"""What the IR oracle does with text that it does not understand, on IR that LLVM accepts."""

import pytest

from lowerdiff.lowering.hip import HipPath
from lowerdiff.lowering.process import run_tool
from lowerdiff.oracles.ir import compare

MODULE = """
target triple = "amdgcn-amd-amdhsa"
@count = addrspace(1) global i32 0, align 4
@table = internal addrspace(4) constant i32 5, align 4
@other = alias i32 (i32), ptr @helper
@loose = weak alias i32 (i32), ptr @helper
declare i32 @opaque(i32) #0
declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
define internal i32 @helper(i32 %n) #0 {
  ret i32 %n
}
define float @f(ptr %p, ptr %q, float %x, i1 %c) #0 {
  %a = load i32, ptr %p, align 4
  %b = load i32, ptr %q, align 4, !range !2
  fence release, !mmra !0
  fence acquire
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %h = call i32 @helper(i32 %a)
  %o = call i32 @opaque(i32 %h)
  %k = load i32, ptr addrspace(4) @table, align 4
  %or = or i32 %id, %k
  %next = getelementptr i8, ptr %p, i64 4
  store i32 %or, ptr %next, align 4
  store i32 %b, ptr addrspace(1) @count, align 4
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 8, i1 false)
  %zero = icmp eq i32 %o, 0
  %big = fadd float 0x7FF0000000000000, 1.0
  %s = select i1 %zero, float %x, float %big
  br label %end
end:
  %r = phi float [ %s, %0 ]
  ret float %r
}
attributes #0 = { nounwind }
attributes #1 = { "frobnicate" }
attributes #2 = { nounwind cold }
attributes #3 = { memory(none) }
!llvm.module.flags = !{!4}
!0 = !{!"amdgpu-synchronize-as", !"global"}
!1 = !{!"amdgpu-synchronize-as", !"local"}
!2 = !{i32 0, i32 9}
!3 = !{}
!4 = !{i32 1, !"amdhsa_code_object_version", i32 600}
!5 = !{!"amdgpu-synchronize-as", !"global"}
!6 = !{i32 1}
"""

NOT_UNDERSTOOD = [
    ("!mmra !0", "!mmra !0, !frobnicate !3"),
    ("ptr %next, align 4", "ptr %next, align 4, !nontemporal !6"),
    ("i32 0, i32 9", "i32 0, i32 8"),
    (
        "4\n  %b = load i32, ptr %q, align 4, !range !2",
        "4, !range !2\n  %b = load i32, ptr %q, align 4",
    ),
    ("br label %end", "br label %end, !frobnicate !3"),
    ("@opaque(i32 %h)", "@opaque(i32 %h) #1"),
    ("@opaque(i32 %h)", '@opaque(i32 %h) [ "tag"(i32 1) ]'),
    ("@opaque(i32 %h)", "@opaque(i32 inreg %h)"),
    ("@helper(i32 %a)", "@helper(i32 %a) #1"),
    ("call i32 @opaque", "call fastcc i32 @opaque"),
    ("call i32 @opaque", "notail call i32 @opaque"),
    ("declare i32 @opaque", "declare fastcc i32 @opaque"),
    ("@opaque(i32) #0", "@opaque(i32) #1"),
    ("@opaque(i32) #0", "@opaque(i32 signext) #0"),
    ("define float", "define weak_odr float"),
    ("%c) #0", "%c) #0 !frobnicate !6"),
    ("%n) #0", "%n) #1"),
    ("@count = ", "@count = internal "),
    ("i32 0, align 4", "i32 0, align 2"),
    ("i32 0, align 4", "i32 0, align 4, !frobnicate !3"),
    ("i32 5, align 4", 'i32 5, section "x", align 4'),
    ("call void @llvm.memmove", "call void @llvm.memcpy"),
    ("i32 600", "i32 500"),
    ("amd-amdhsa", "amd-amdpal"),
]
PROMISES = [
    ("ptr %p, align 4", "ptr %p, align 4, !noundef !3"),
    ("call i32 @llvm.amdgcn", "call range(i32 0, 4) i32 @llvm.amdgcn"),
    ("@opaque(i32 %h)", "@opaque(i32 noundef %h)"),
    ("@opaque(i32 %h)", "@opaque(i32 %h) #3"),
    ("call i32 @opaque", "tail call i32 @opaque"),
    ("@opaque(i32) #0", "@opaque(i32 noundef) #0"),
    ("@helper(i32 %n)", "@helper(i32 range(i32 0, 4) %n)"),
    ("@f(ptr %p", "@f(ptr dereferenceable(64) %p"),
    ("define float", "define noundef float"),
    ("i64(ptr %p", "i64(ptr nonnull %p"),
    ("getelementptr", "getelementptr inbounds"),
    ("icmp eq", "icmp samesign eq"),
    ("select", "select nnan"),
    ("phi", "phi ninf"),
]
HARMLESS = [
    ("@helper(i32 %a)", "@other(i32 %a)"),
    ("!mmra !0", "!mmra !5"),
    ("@opaque(i32 %h)", "@opaque(i32 %h) #2, !srcloc !6"),
    ("define float", "define dso_local float"),
    ("@count = ", "@count = local_unnamed_addr "),
]
BEYOND_THE_PROVER = [
    ("@helper(i32 %a)", "@loose(i32 %a)", "a call of a weak alias"),
    ("@helper(i32 %a)", "@helper()", "a call that does not fit its function"),
    ("@helper(i32 %a)", "@helper(i1 %c)", "a call that does not fit its function"),
    ("fadd float 0x7FF0000000000000, 1.0", "fadd ninf float 0x7FF0000000000000, 1.0", "other"),
    ("fadd float 0x7FF0000000000000, 1.0", "uitofp i2000 -1 to float", "other operations"),
    (
        "fence acquire",
        "%v = getelementptr { i8, i8 }, <2 x ptr> poison, i32 0, <2 x i32> splat (i32 1)",
        "a vector of addresses",
    ),
]


def edit(old, new):
    assert old in MODULE
    return MODULE.replace(old, new, 1)


def answer(classic, cir):
    return compare(classic, cir, ["f"])["f"].answer


def test_every_variant_is_valid_ir(clang, tmp_path):
    variants = [*NOT_UNDERSTOOD, *PROMISES, *HARMLESS, *BEYOND_THE_PROVER]
    files = [tmp_path / f"{at}.ll" for at in range(len(variants))]
    for file, (old, new, *_) in zip(files, variants, strict=True):
        file.write_text(edit(old, new))
        done = run_tool([clang.tool("opt"), "-disable-output", file])
        assert done.ok, done.stderr


@pytest.mark.parametrize(("old", "new"), NOT_UNDERSTOOD)
def test_what_is_not_understood_must_match(old, new):
    assert answer(MODULE, edit(old, new)) == answer(edit(old, new), MODULE) == "unproven"


@pytest.mark.parametrize(("old", "new"), PROMISES)
def test_cir_may_promise_less_but_not_more(old, new):
    promising = edit(old, new)
    assert answer(MODULE, promising) == "unproven"
    assert answer(promising, MODULE) == answer(promising, promising) == "equal"


@pytest.mark.parametrize(("old", "new"), HARMLESS)
def test_what_is_harmless_may_differ(old, new):
    assert answer(MODULE, edit(old, new)) == answer(edit(old, new), MODULE) == "equal"


@pytest.mark.parametrize(("old", "new", "reason"), BEYOND_THE_PROVER)
def test_valid_ir_that_cannot_be_followed_has_its_reason(old, new, reason):
    assert compare(MODULE, edit(old, new), ["f"])["f"].reason.startswith(reason)


def test_a_helper_that_one_path_calls_may_promise_nothing_new():
    inlined = edit("call i32 @helper(i32 %a)", "bitcast i32 %a to i32")
    assert answer(inlined, MODULE) == "equal"
    assert answer(inlined, edit("%n) #0", "%n) #1")) == "unproven"
    assert answer(inlined, edit("i32 %n)", "i32 range(i32 0, 4) %n)")) == "unproven"


def test_fences_on_other_address_spaces_are_not_equal(clang):
    source = '__device__ void f() {{ __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent", "{}"); }}'
    classic, cir = (HipPath(side, clang, "gfx1100", ("-O2",)) for side in ("classic", "cir"))
    ours = classic.front_end(source.format("global"))
    answers = [compare(ours, cir.front_end(source.format(space))) for space in ("global", "local")]
    assert [each["_Z1fv"].answer for each in answers] == ["equal", "different"]
