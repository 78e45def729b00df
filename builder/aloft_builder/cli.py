"""`aloft-build`. Each command imports what it needs when it runs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from aloft_builder.options import (
    AssemblyArgument,
    GencodeOption,
    IncludeOption,
    ModelOption,
    SourcesOption,
    WithoutOption,
    WorkersOption,
    contigs_named,
)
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
    contig: Annotated[
        list[str] | None, typer.Option(metavar="CHR", help="Cover only these chromosomes. Repeat it, or use commas.")
    ] = None,
    without: WithoutOption = None,
    include: IncludeOption = None,
    gencode: GencodeOption = None,
    workers: WorkersOption = None,
) -> None:
    """Score every stop-gain substitution of an assembly.

    Downloads the sources that are missing, and installs the release where aloft-lookup finds it. A build that was
    interrupted goes on where it stopped.

    \b
    Examples:
      aloft-build release GRCh38
      aloft-build release GRCh37 --gencode 49 --without mirna
      aloft-build release GRCh38 --fasta hg38.fa.gz --contig 18 --out chr18
    """
    contigs = contigs_named(contig or [])
    from aloft_builder.release import build_release
    from aloft_builder.sources import Sources
    from aloft_schema.home import installed_folder

    paths = {name: path for name, path in (("fasta", fasta), ("gtf", gtf)) if path}
    chosen = Sources.load(assembly, sources, paths=paths, without=without or (), include=include or (), gencode=gencode)
    folder = out or installed_folder(assembly)
    built = build_release(chosen, folder, model, contigs, workers)
    _say(
        f"{'Built' if out else 'Installed'} {assembly} release {built.id} in {folder}: "
        f"{built.counts['variants']:,} stop-gains in {built.counts['genes']:,} genes, on {built.covered}"
    )


@app.command()
def download(
    assembly: AssemblyArgument,
    sources: SourcesOption = None,
    without: WithoutOption = None,
    include: IncludeOption = None,
    gencode: GencodeOption = None,
    refresh: Annotated[bool, typer.Option("--refresh", help="Renew what publishers replace, as ClinVar.")] = False,
) -> None:
    """Fetch an assembly's sources into the cache, to build offline later.

    \b
    Examples:
      aloft-build download GRCh38
      aloft-build download GRCh38 --refresh
      ALOFT_CACHE=/shared/aloft aloft-build download GRCh37 --include gerp
    """
    from aloft_builder.sources import Sources, cache

    chosen = Sources.load(assembly, sources, without=without or (), include=include or (), gencode=gencode)
    cache.download(chosen, refresh=refresh)
    local = [chosen.files(source.name) for source in chosen if source.path and not source.parts]
    cached = sum(bool(source.url) for source in chosen)
    _say(f"The sources of {assembly} are ready: {cached} in {cache.folder()}, and {len(local)} in your own files")


def _say(message: str) -> None:
    print(message, file=sys.stderr)


def main() -> None:
    run("aloft-build", app)
