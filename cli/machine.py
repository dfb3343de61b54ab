"""The commands that look after this machine."""

from typing import Annotated

import typer
from typer import Context, Option
lazy import msgspec

from . import options as o
lazy from ..fuzz.jobs.doctor import diagnose
lazy from ..fuzz.jobs.doctor import install as install_tools
lazy from ..lowering.cache import cache_folder

toolchain = typer.Typer(help="Manage the compilers in your cache.", no_args_is_help=True)


def doctor(
    context: Context,
    family: o.Family = "hip",
    clang: o.Clang = None,
    cir_clang: o.CirClang = None,
    mlir: o.Mlir = None,
    device: o.Device = "auto",
    gpus: o.Gpus = None,
    json: o.Json = False,
) -> None:
    """Show what was found and what is missing. With --device hip, test the GPU."""
    diagnosis = diagnose(o.settings(context))
    for check in diagnosis.checks:
        state = "ok" if check.ok else "FAILED" if check.needed else "absent"
        typer.echo(f"{state:9}{check.name:15} {check.detail}", err=json)
    if json:
        typer.echo(msgspec.json.encode(diagnosis).decode())
    raise typer.Exit(0 if diagnosis.ok else o.CANNOT)


@toolchain.command()
def install(
    family: o.Family = "hip",
    mirror: Annotated[
        str | None, Option(metavar="URL", help="A Debian mirror. By default, your apt's own.")
    ] = None,
    mlir: o.Mlir = None,
) -> None:
    """Download a family's tools from Debian into your cache. Needs no root."""
    install_tools(family, mirror, mlir)
    typer.echo(f"The {family} toolchain is in {cache_folder()}")
