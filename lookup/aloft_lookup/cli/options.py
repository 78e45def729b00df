"""The options that several commands of `aloft-lookup` share."""

from pathlib import Path
from typing import Annotated

import typer

from aloft_core.genes.genome import Assembly
from aloft_lookup.cli.running import assembly_named
from aloft_lookup.outputs.formats import Format

AssemblyOption = Annotated[
    Assembly | None,
    typer.Option("--assembly", "-a", parser=assembly_named, metavar="NAME", help="GRCh37 (hg19) or GRCh38 (hg38)."),
]
ReleaseOption = Annotated[
    Path | None,
    typer.Option(
        "--release",
        "-r",
        envvar="ALOFT_RELEASE",
        metavar="DIR",
        help="A release's folder. Without it: the installed release, else the built-in data.",
    ),
]
FormatOption = Annotated[Format, typer.Option("--format", "-f", case_sensitive=False, help="How to print.")]
