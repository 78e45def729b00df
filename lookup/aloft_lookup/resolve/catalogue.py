"""The genes and transcripts of a release, by name."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from aloft_core.errors import InputError, NotCoveredError
from aloft_lookup.resolve.releases import how_to_cover
from aloft_lookup.text import printable
from aloft_schema.release.built_in import built_in_release
from aloft_schema.release.reader import Release

if TYPE_CHECKING:
    from aloft_core.consequence.transcriptome import Transcriptome


class Catalogue:
    def __init__(self, release: Release) -> None:
        self.release, self.assembly = release, release.assembly

    @property
    def transcriptome(self) -> "Transcriptome":
        return self.release.engine.transcriptome

    def gene(self, name: str) -> dict[str, Any]:
        """The row of `genes` for a symbol, present or past, or an Ensembl ID.

        Of two copies of a gene, it is the one with the MANE transcript.
        """
        genes = self.release.genes_named(name)
        if len(genes) > 1 and len({gene["gene"] for gene in genes}) == 1:
            genes = [gene for gene in genes if self.release.transcripts_of(gene["id"])[0]["mane"]] or genes
        if len(genes) > 1:
            choices = ", ".join(f"{gene['gene_id']} ({gene['gene']})" for gene in genes)
            raise InputError(f"{printable(name)} can mean several genes: {choices}. Give one of these IDs")
        if not genes:
            raise self._unknown("gene", name, Release.genes_named)
        return genes[0]

    def transcript(self, name: str) -> dict[str, Any]:
        """The row of `transcripts` for an Ensembl ID, or the RefSeq accession of a MANE transcript."""
        if not (transcripts := self.release.transcripts_named(name)):
            raise self._unknown("coding transcript", name, Release.transcripts_named)
        return transcripts[0]

    def suggestions(self, name: str) -> list[str]:
        """The symbols that a mistyped one may have meant."""
        from difflib import get_close_matches

        sql = "SELECT name FROM gene_names WHERE rank < 2 AND abs(length(name) - ?) < 3 AND name NOT LIKE 'ENSG%'"
        symbols = [symbol for (symbol,) in self.release.query(sql, (len(name),))]
        return get_close_matches(name.upper(), symbols, cutoff=0.75)

    def _unknown(self, kind: str, name: str, find: Callable[[Release, str], object]) -> InputError:
        """A whole release is advised only where it would know the name."""
        lack = f"found no {kind} named {printable(name[:80])}"
        if not self.release.manifest.is_whole and find(built_in_release(self.assembly), name):
            return NotCoveredError(f"{lack}: {how_to_cover(self.release)}")
        suggestions = self.suggestions(name) if kind == "gene" else []
        return InputError(f"{lack} (did you mean {' or '.join(suggestions)}?)" if suggestions else lack)
