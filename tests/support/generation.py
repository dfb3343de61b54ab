"""Generated HIP programs that avoid nothing, and so need no calibration."""

from lowerdiff.lowering.bundle import bundle
from lowerdiff.lowering.hip import HipPath
from lowerdiff.lowering.process import run_tool, scratch
from lowerdiff.programs.choices import SeededChoices
from lowerdiff.programs.cxx.cases import limits_for, to_program
from lowerdiff.programs.cxx.grammar.programs import draft_kernel
from lowerdiff.programs.cxx.options import Options

TARGET = "gfx1100"


def kernel(seed, always=(), never=()):
    choices = SeededChoices(seed)
    draft = draft_kernel(choices, choices, limits_for(TARGET, always, never))
    return to_program(draft, "kernel", Options(TARGET, ("-O2",)), seed)


def sema_errors(clang, sources, *flags):
    """What the front end says of the sources, without generating any code."""
    with scratch() as folder:
        (folder / "all.hip").write_text(bundle(dict(enumerate(sources))))
        driver = HipPath("classic", clang, TARGET, ()).driver_flags()
        command = [clang.path, *driver, "-fsyntax-only", "-Wno-everything", *flags, "all.hip"]
        return run_tool(command, cwd=folder).stderr
