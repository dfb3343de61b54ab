"""Made-up findings and runs, for tests of what stores and shows them."""

import struct

from lowerdiff.corpus.case import Case
from lowerdiff.corpus.finding import Cause, Finding, finding_id
from lowerdiff.corpus.jobs import Job
from lowerdiff.corpus.launch import Block, Launch, Outputs, Patch
from lowerdiff.corpus.runs import RunLog
from lowerdiff.corpus.verdict import Decision, Symptom

SOURCE = 'extern "C" __global__ void kernel(float *out) { *out = 1; }\n'


def finding(name="a", kind="crash", *, source=SOURCE, reduced=False, title=None, detail="boom"):
    symptom = Symptom(
        kind=kind, side="cir", path="cir", oracle="compile", signature=name, detail=detail
    )
    cause = Cause(title or f"CIR: {name}", name)
    return Finding(
        id=finding_id("hip", symptom, cause),
        cause=cause,
        symptom=symptom,
        case=Case(family="hip", source=source, target="gfx1100", flags=("-O2",)),
        compiler="clang version 24",
        reduced=reduced,
        commands={"classic": ["clang repro.hip"], "cir": ["clang -fclangir repro.hip"]},
    )


def miscompile(name="m", lanes=32):
    good = struct.pack(f"<{lanes}f", *range(lanes))
    bad = good[:20] + struct.pack("<f", -5) + good[24:]
    launch = Launch(
        "kernel",
        lanes,
        arguments=(Block(bytes(8), (Patch(0, "buffer", 0),)),),
        buffers=(Block(bytes(4 * lanes), element="f32", lane_bytes=4),),
    )
    outputs = {"classic": Outputs("ok", buffers=(good,)), "cir": Outputs("ok", buffers=(bad,))}
    symptom = Symptom(
        kind="miscompile",
        side="cir",
        path="cir",
        oracle="run",
        signature=name,
        launch=launch,
        outputs=outputs,
    )
    cause = Cause(f"CIR: {name}", name)
    ir = "define void @kernel(ptr %out) {{\n  %x = {} float 1.0, 2.0\n  ret void\n}}\n"
    return Finding(
        id=finding_id("hip", symptom, cause),
        cause=cause,
        symptom=symptom,
        case=Case(family="hip", source=SOURCE, target="gfx1100", launches=(launch,)),
        compiler="clang version 24",
        device="emulator",
        ir={"classic": ir.format("fadd"), "cir": ir.format("fsub")},
    )


def start_run(store, seed=None, compared=10, job=None):
    log = RunLog(
        store,
        command="run",
        job=job or Job(),
        family="hip",
        compiler="clang 24",
        device="emulator",
        seed=seed,
    )
    log.run.tally.reach("cases", 10)
    log.run.tally.reach("compiled", compared)
    log.run.tally.reach("ir-equal", compared)
    for place in range(10):
        log.run.tally.decide({"cir": Decision("agreed" if place < compared else "nyi")})
    return log


def finished_run(store, *findings, **options):
    log = start_run(store, **options)
    for each in findings:
        log.add(each)
    log.save("finished")
    return log.run
