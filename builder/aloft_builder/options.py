"""The options that several commands of `aloft-build` share."""

from pathlib import Path
from typing import Annotated

import typer

from aloft_core.genome import Assembly
from aloft_schema.running import assembly_named

AssemblyArgument = Annotated[
    Assembly, typer.Argument(parser=assembly_named, metavar="ASSEMBLY", help="GRCh37 (hg19) or GRCh38 (hg38).")
]
SourcesOption = Annotated[
    Path | None, typer.Option("--sources", metavar="FILE.toml", help="Where to find sources, instead of downloading.")
]
ModelOption = Annotated[
    Path | None, typer.Option("--model", metavar="FILE", help="A model from `train`, instead of the shipped one.")
]
