"""`aloft-build`. Each command imports what it needs when it runs."""

from pathlib import Path
from typing import Annotated

import typer

from aloft_builder.options import AssemblyArgument, ModelOption, SourcesOption
from aloft_schema.running import new_app, run

app = new_app("Build ALoFT's releases and models.")


@app.command()
def release(
    assembly: AssemblyArgument,
    sources: SourcesOption = None,
    fasta: Annotated[Path | None, typer.Option(metavar="FILE", help="The genome: plain, gzip or BGZF.")] = None,
    gtf: Annotated[Path | None, typer.Option(metavar="FILE", help="Gene models: GTF or GFF3.")] = None,
    model: ModelOption = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write here, instead of installing.")] = None,
    contig: Annotated[list[str] | None, typer.Option(metavar="CHR", help="Cover only these chromosomes.")] = None,
) -> None:
    """Score every stop-gain substitution of an assembly."""
    from aloft_builder.release import build_release
    from aloft_builder.sources import Sources
    from aloft_schema.home import installed_folder

    paths = {name: path for name, path in (("fasta", fasta), ("gtf", gtf)) if path}
    build_release(Sources.load(assembly, sources, paths=paths), out or installed_folder(assembly), model, contig)


def main() -> None:
    run("aloft-build", app)
