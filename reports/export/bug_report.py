"""A finding as the text of an issue."""

from ...corpus.finding import Finding
from ...corpus.verdict import Kind
from ..markdown import LANGUAGES
from ..text import clipped, markdown_block, markdown_text
from .seam import Repro, fill

SOURCE_LIMIT = 20_000
"""GitHub takes 65,536 characters in an issue."""

_COMPILES = "The source compiles to valid IR, or every path refuses it with a diagnostic."
_EXPECTED_AND_ACTUAL: dict[Kind, tuple[str, str]] = {
    "miscompile": ("Every path writes what the source asks for.", "{} gives another result."),
    "ir-mismatch": ("The IR means the same on every path.", "The IR of {} means something else."),
    "abi": ("A kernel is launched alike, whichever path made it.", "{} needs another launch."),
    "invalid-ir": (_COMPILES, "The IR of {} is invalid."),
    "crash": (_COMPILES, "The compiler crashes on {}."),
    "hang": (_COMPILES, "The compiler does not end on {}."),
    "reject": ("The paths accept the same sources.", "Only {} refuses this one."),
    "nyi": (_COMPILES, "{} has not implemented a construct in it."),
    "hint": ("The IR holds the same information on every path.", "The IR of {} holds less."),
}


def render(finding: Finding, repro: Repro) -> str:
    symptom, case = finding.symptom, finding.case
    expected, actual = _EXPECTED_AND_ACTUAL[symptom.kind]
    actual = actual.format("each path" if symptom.side == "both" else f"the {symptom.side} path")
    if symptom.kind == "invalid-ir" and symptom.stage == "codegen":
        expected, actual = "The code generator makes valid code.", "It does not."
    return fill(
        "report.md",
        title=markdown_text(finding.cause.title),
        id=finding.id,
        compiler=markdown_text(finding.compiler),
        options=markdown_text(" ".join((case.target, *case.flags))),
        device=markdown_text(finding.device),
        stage=symptom.stage or "not known",
        pass_name=markdown_text(symptom.pass_name) or "none can be named",
        folder=repro.folder,
        ir=markdown_block(clipped(repro.ir, SOURCE_LIMIT), "llvm") if repro.ir else "",
        source=markdown_block(clipped(case.source, SOURCE_LIMIT), LANGUAGES[case.family]),
        commands=markdown_block("\n".join(repro.commands), "sh"),
        expected=expected,
        actual=markdown_text(actual[0].upper() + actual[1:]),
        detail=markdown_block(symptom.detail or symptom.signature),
        inputs=_inputs(finding),
    )


def _inputs(finding: Finding) -> str:
    if not (launch := finding.symptom.launch):
        return ""
    lines = [f"{launch.kernel}, as {launch.groups} x {launch.lanes} work-items"]
    for name, blocks in (("argument", launch.arguments), ("buffer", launch.buffers)):
        for at, block in enumerate(blocks):
            start = block.data[:32].hex(" ", -4) + " ..." * (len(block.data) > 32)
            held = ", ".join(f"{patch.kind} {patch.index}" for patch in block.patches)
            lines.append(f"{name} {at}: {held or f'{len(block.data)} bytes, {start}'}")
    lines += [
        f"image {at}: {image.dimension} {image.format}, {image.width}x{image.height}x{image.depth}"
        for at, image in enumerate(launch.images)
    ]
    return markdown_block("\n".join(lines))
