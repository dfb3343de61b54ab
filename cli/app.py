"""The commands, gathered."""

from typing import Annotated
lazy from importlib.metadata import version

import typer

from . import findings, fuzzing, machine
from .config import configured_defaults

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    *(fuzzing.run, fuzzing.check, fuzzing.sweep, fuzzing.generate),
    *(findings.reduce, findings.replay, findings.export, findings.accept),
    *(findings.report, findings.merge, machine.doctor),
):
    app.command()(command)
app.add_typer(machine.toolchain, name="toolchain")


def _show_version(wanted: bool) -> None:
    if wanted:
        print("lowerdiff", version("lowerdiff"))
        raise typer.Exit


@app.callback()
def lowerdiff(
    context: typer.Context,
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find the programs on which two lowering paths of one compiler disagree.

    Exit status: 0 compared and agreed, 1 failing findings that are not known, 2 not compared.
    """
    if context.obj and context.invoked_subcommand != "check":
        raise typer.BadParameter("only `check` takes compiler flags after `--`")
    context.default_map = configured_defaults(context.command)
