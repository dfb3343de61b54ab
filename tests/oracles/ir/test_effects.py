"""The IR oracle on atomics, assembly, calls that it cannot follow, and variables that escape."""

import re

import pytest

from lowerdiff.lowering.hip import HipPath
from lowerdiff.oracles.ir import compare
from lowerdiff.programs.cxx.cases import to_case
from tests.support import mutation
from tests.support.generation import kernel

from .test_compare import edited, verdict


@pytest.fixture(scope="module")
def classic(clang):
    return HipPath("classic", clang, "gfx1100", ("-O2",)).front_end(mutation.EFFECTS.read_text())


def after(classic, function, pattern, replacement):
    return verdict(classic, edited(classic, function, pattern, replacement), function)


def test_every_function_is_proved_equal_to_itself(classic):
    assert {each.answer for each in compare(classic, classic).values()} == {"equal"}


@pytest.mark.parametrize(
    ("function", "pattern", "replacement", "signature"),
    [
        ("add", "rmw add", "rmw xor", "an atomic has another operation"),
        ("bump", "rmw add", "rmw sub", "an atomic has another operation"),
        ("bump", r"(rmw add .*i32) %\d+", r"\1 2", "an atomic has another operand"),
        ("add", "seq_cst", "acq_rel", "an atomic has a weaker order"),
        ("add", '"agent"', '"workgroup"', "an atomic has a narrower scope"),
        ("add", '"agent"', '"agent-one-as"', "an atomic has a narrower scope"),
        ("acquire", " acquire", " monotonic", "an atomic has a weaker order"),
        ("swap", "cmpxchg", "cmpxchg weak", "an atomic is weak"),
        ("swap", r"(cmpxchg .*), (i32 %\d+), (i32 %\d+)", r"\1, \3, \2", "two operands of an"),
        ("fence", " release", " acquire", "a fence has a weaker order"),
        ("permute", r"(bpermute\()(.*), (.*)\)", r"\1\3, \2)", "two operands of llvm.amdgcn.ds"),
        ("computed", r"(bpermute\()(.*), (.*)\)", r"\1\3, \2)", "two operands of llvm.amdgcn.ds"),
        ("indirect", r"(%\d+\()(.*), (.*)\)", r"\1\3, \2)", "two operands of a call"),
        ("assembly", r"( asm .*\)) #\d+", r"\1", "leaves convergent off assembly"),
        ("assembly", "sideeffect ", "", "leaves sideeffect off assembly"),
        ("unset", r"freeze (.*)", r"bitcast \1 to i32", "a freeze is lost"),
        ("permute", r"\) #\d+ \{", ") {", "leaves convergent off a function"),
    ],
)
def test_an_effect_that_differs_is_shown(classic, function, pattern, replacement, signature):
    comparison = after(classic, function, pattern, replacement)
    assert comparison.answer == "different"
    assert comparison.symptoms[0].signature.startswith(signature)
    ours, theirs = (line[9:] for line in comparison.symptoms[0].detail.splitlines())
    assert ours != theirs


@pytest.mark.parametrize("intrinsic", ["ds.bpermute", "workitem.id.x"])
def test_another_intrinsic_is_a_mismatch(classic, intrinsic):
    function = {"ds.bpermute": "permute", "workitem.id.x": "across"}[intrinsic]
    cir = classic.replace(intrinsic, "yet.to.come")
    assert verdict(cir, cir, function).answer == "equal"
    [symptom] = verdict(classic, cir, function).symptoms
    assert symptom.signature == f"llvm.amdgcn.{intrinsic} becomes llvm.amdgcn.yet.to.come"


@pytest.mark.parametrize(
    ("function", "pattern", "replacement"),
    [
        ("bump", " acquire", " seq_cst"),
        ("bump", r'syncscope\("workgroup"\) ', ""),
        ("fence", r", !mmra !\d+", ""),
    ],
)
def test_synchronising_more_is_a_hint(classic, function, pattern, replacement):
    stronger = edited(classic, function, pattern, replacement)
    comparison = verdict(classic, stronger, function)
    assert (comparison.answer, [each.kind for each in comparison.symptoms]) == ("equal", ["hint"])
    assert verdict(stronger, classic, function).answer == "different"


@pytest.mark.parametrize(
    ("function", "pattern", "replacement"),
    [
        ("bump", r"rmw add (.*i32) %\d+", r"rmw sub \1 -1"),
        ("both", r"(?<=store i32 )[12]\b", lambda found: str(3 - int(found[0]))),
        ("escapes", r"(@two\()(.*), (.*)\)", r"\1\3, \2)"),
        ("escapes", r"(@two\()(.*), (.*)\)", r"\1\2, \2)"),
        ("in_loop", r"(  call void @opaque.*\n)((?s:.*?))(  call void @llvm.life.*\n)", r"\3\1\2"),
        ("checked", r"\n  call void @llvm.trap.*", ""),
        ("assembly", "v_sub", "v_add"),
        ("in_loop", r"\n.*lifetime.start.*", ""),
        ("aligned", "i64 16", "i64 32"),
    ],
)
def test_what_is_not_certain_is_unproven(classic, function, pattern, replacement):
    assert after(classic, function, pattern, replacement).answer == "unproven"


@pytest.mark.parametrize(
    ("caller", "callee"), [("made", "_ZN6Square4areaEv"), ("through", "_Z6targeti")]
)
def test_a_function_that_is_reached_by_its_address_counts(classic, caller, callee):
    cir = edited(classic, callee, r"= (mul|add) nsw", "= xor")
    assert verdict(classic, cir, caller).reason == "a function that it may call is not proved equal"


def test_cir_may_leave_out_lifetimes(classic):
    immortal = edited(classic, "in_loop", r"\n.*@llvm.lifetime.*", "")
    assert verdict(classic, immortal, "in_loop").answer == "equal"
    assert verdict(immortal, classic, "in_loop").answer == "unproven"


def test_a_vtable_counts(classic):
    cir = re.sub(r"(@_ZTV6Square = .*)6Square4area", r"\g<1>5Shape4area", classic)
    assert verdict(classic, cir, "made").answer == "unproven"


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (
            "i32 @f(i32 %x) {\n  ret i32 %x",
            "i8 @f(i32 %x) {\n  %y = trunc i32 %x to i8\n  ret i8 %y",
        ),
        tuple(
            "void @f(i1 %c, ptr %p) {\n  br i1 %c, label %spin, label %end\nspin:\n"
            f"  store volatile i32 {n}, ptr %p, align 4\n  br label %spin\nend:\n  ret void"
            for n in (1, 2)
        ),
    ],
    ids=["a narrower result", "a loop that never ends"],
)
def test_what_lies_outside_the_compared_terms_is_not_equal(ours, theirs):
    assert verdict(f"define {ours}\n}}", f"define {theirs}\n}}", "f").answer == "unproven"


@pytest.mark.parametrize(
    "step",
    [
        "%x = load i32, ptr undef, align 4",
        "%x = load i32, ptr null, align 4",
        "%x = udiv i32 %n, 0",
        "call void @ignore(i32 undef)",
    ],
)
def test_undefined_behaviour_counts_though_nothing_uses_its_result(step):
    ours, theirs = (
        f"define void @ignore(i32 noundef %n) {{\n  ret void\n}}\n"
        f"define void @f(i32 %n) {{\n  call void @ignore(i32 1)\n{line}  ret void\n}}"
        for line in ("", f"  {step}\n")
    )
    assert verdict(ours, theirs, "f").reason.startswith("CIR's behaviour may be undefined")
    assert verdict(theirs, theirs, "f").answer == "equal"


def test_no_mutant_is_falsely_proved_equal(clang):
    cases = [to_case(kernel(seed)) for seed in range(3)]
    for pool, count in (
        (mutation.hand_written(clang), 150),
        (mutation.generated(clang, cases), 40),
    ):
        ends, unsettled = mutation.trial(clang, pool, count, seed=1)
        assert [(x.before, x.after) for end, _, x in unsettled if end != "same outputs"] == []
        assert ends["different"] and ends["unproven"]
