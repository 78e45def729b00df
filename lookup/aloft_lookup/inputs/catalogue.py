"""The genes, transcripts and regions of a release, by name."""

import re
from collections.abc import Callable
from typing import Any

from aloft_core.consequence.variants import CHR_M, chrom_spelled
from aloft_core.errors import InputError, NotCoveredError
from aloft_core.genes.genome import SLOT, Assembly
from aloft_lookup.releases import how_to_cover
from aloft_lookup.text import printable
from aloft_schema.release.built_in import built_in_release
from aloft_schema.release.reader import Release

_REGION = r"\s*([\w.]+)(?:[:\s]+(\d[\d,]{0,15})(?:\s*(?:-|\.\.|\s)\s*(\d[\d,]{0,15}))?)?\s*"


def find_gene(release: Release, name: str) -> dict[str, Any]:
    """The row of `genes` for a symbol, present or past, or an Ensembl ID.

    Of two copies of a gene, it is the one with the MANE transcript.
    """
    genes = release.genes_named(name)
    if len(genes) > 1 and len({gene["gene"] for gene in genes}) == 1:
        genes = [gene for gene in genes if release.transcripts_of(gene["id"])[0]["mane"]] or genes
    if len(genes) > 1:
        choices = ", ".join(f"{gene['gene_id']} ({gene['gene']})" for gene in genes)
        raise InputError(f"{printable(name)} can mean several genes: {choices}. Give one of these IDs")
    if not genes:
        raise _unknown(release, "gene", name, Release.genes_named)
    return genes[0]


def find_transcript(release: Release, name: str) -> dict[str, Any]:
    """The row of `transcripts` for an Ensembl ID, or the RefSeq accession of a MANE transcript."""
    if not (transcripts := release.transcripts_named(name)):
        raise _unknown(release, "coding transcript", name, Release.transcripts_named)
    return transcripts[0]


def similar_symbols(release: Release, name: str) -> list[str]:
    """The symbols that a mistyped one may have meant."""
    from difflib import get_close_matches

    sql = "SELECT name FROM gene_names WHERE rank < 2 AND abs(length(name) - ?) < 3 AND name NOT LIKE 'ENSG%'"
    symbols = [symbol for (symbol,) in release.query(sql, (len(name),))]
    return get_close_matches(name.upper(), symbols, cutoff=0.75)


def read_region(region: str, assembly: Assembly) -> list[tuple[str, int, int]]:
    """The chromosome, first and last position of each part of a region. Its pseudoautosomal parts are on X."""
    if not (match := re.fullmatch(_REGION, region)):
        raise InputError(f"cannot read the region {printable(region[:80])!r}: write it like 18:51076600-51076700")
    chrom = chrom_spelled(match[1])
    if chrom == CHR_M and assembly is Assembly.GRCH38:
        chrom = "MT"
    if not match[2]:
        return [(chrom, 1, SLOT)]
    first, last = (int(text.replace(",", "")) for text in (match[2], match[3] or match[2]))
    if last < first:
        raise InputError(f"the region ends at {last:,}, before it starts at {first:,}")
    return assembly.stretches_on_x(chrom, first, last)


def _unknown(release: Release, kind: str, name: str, find: Callable[[Release, str], object]) -> InputError:
    """A whole release is advised only where it would know the name."""
    lack = f"found no {kind} named {printable(name[:80])}"
    if not release.manifest.is_whole and find(built_in_release(release.assembly), name):
        return NotCoveredError(f"{lack}: {how_to_cover(release)}")
    suggestions = similar_symbols(release, name) if kind == "gene" else []
    return InputError(f"{lack} (did you mean {' or '.join(suggestions)}?)" if suggestions else lack)
