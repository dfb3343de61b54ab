"""The options that several commands share, and how their text is read."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

lazy from ..corpus.settings import Settings
lazy from ..fuzz.workers.local import available_cores

CANNOT = 2
"""The exit status where the job could not be done."""

Clang = Annotated[
    str | None,
    Option(metavar="PATH", envvar="LOWERDIFF_CLANG", help="The clang to test, on both paths."),
]
CirClang = Annotated[str | None, Option(metavar="PATH", help="Another build for the CIR path.")]
Mlir = Annotated[
    str | None,
    Option(metavar="DIR", envvar="LOWERDIFF_MLIR", help="The folder of your own mlir-opt."),
]
Paths = Annotated[
    list[str] | None,
    Option("--path", metavar="NAME", help="cir (the default), gisel, opt or all. Repeatable."),
]
Targets = Annotated[
    list[str] | None,
    Option("--target", metavar="GFX", help="Repeatable. By default the GPU's own, or gfx1100."),
]
Device = Annotated[Literal["auto", "emulator", "hip"], Option(help="What runs the binaries.")]
Gpus = Annotated[
    list[int] | None, Option("--gpu", min=0, metavar="N", help="A GPU to use. Repeatable.")
]
Family = Annotated[Literal["hip", "spirv"], Option(help="Which compiler's paths to compare.")]
Shape = Annotated[
    Literal["kernel", "call"],
    Option(help="Whole kernels, or single calls that get only the compile and IR oracles."),
]
WithFeatures = Annotated[
    list[str] | None, Option("--with", metavar="FEATURE", help="Always use it. Repeatable.")
]
WithoutFeatures = Annotated[
    list[str] | None, Option("--without", metavar="FEATURE", help="Never use it. Repeatable.")
]
RunAll = Annotated[
    bool, Option("--run-all", help="Run pairs with identical code too, and the reference on all.")
]
IrOracle = Annotated[bool, Option("--ir-oracle/--no-ir-oracle", help="Compare the IR.")]
Jobs = Annotated[
    int | None, Option("--jobs", "-j", min=1, max=1024, metavar="N", help="By default, each core.")
]
Out = Annotated[Path, Option(metavar="DIR", help="The folder for findings and reports.")]
Known = Annotated[Path | None, Option(metavar="FILE", help="Known issues, which do not fail.")]
AllowUndecided = Annotated[
    bool, Option("--allow-undecided", help="Count what could not be decided as compared.")
]
ExitZero = Annotated[bool, Option("--exit-zero", help="Exit 0 even with failing findings.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object, and all else on stderr.")]
FindingFolder = Annotated[Path, Argument(metavar="FINDING", help="A finding's folder.")]

MAX_SEED = (1 << 31) - 1


def settings(context: typer.Context) -> Settings:
    """A command's options of the same names as the fields of the settings."""
    given: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in context.params.items()
        if name in Settings.__struct_fields__ and value is not None
    }
    return Settings(**given)


def jobs_or_cores(jobs: int | None) -> int:
    return jobs or available_cores()


def parse_seconds(text: str) -> float:
    units = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
    part = r"(\d+(?:\.\d+)?)([smhd]|$)"
    seconds = sum(float(number) * units[unit] for number, unit in re.findall(part, text))
    if not re.fullmatch(f"(?:{part})+", text) or not seconds:
        raise typer.BadParameter(f"{text!r} is not a time such as 90s, 10m or 1h30m")
    return seconds


def parse_shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d+)/(\d+)", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise typer.BadParameter(f"{text!r} is not I/N with I from 1 to N", param_hint="--shard")
    return int(found[1]), int(found[2])
