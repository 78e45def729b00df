"""The two tables of the paper: every annotation of every transcript, for stops and frameshifts and for splice sites."""

from collections.abc import Iterator
from typing import BinaryIO

from aloft_core.consequence.alleles import Alleles
from aloft_core.consequence.variants import Allele, Variant
from aloft_lookup.outputs.delimited import tsv_line
from aloft_lookup.resolve.lookups import Lookup
from aloft_schema.columns.details import TRANSCRIPT_COLUMNS

NAMES = ("stops_and_frameshifts.tsv", "splice_sites.tsv")
_GENE_COLUMNS = ("gene", "gene_id", "inheritance")
_VARIANTS_AT_ONCE = 1000


class PaperTables:
    def __init__(self, lookup: Lookup, files: list[BinaryIO]) -> None:
        """`files` are those of `NAMES`."""
        self._lookup, self._files = lookup, files
        facts = lookup.release.annotation.facts
        gene_features = [*facts.feature_names.tolist(), *(f"tpm_{tissue}" for tissue in facts.tissues.tolist())]
        header = tsv_line([*Variant._fields, *_GENE_COLUMNS, "scored", *TRANSCRIPT_COLUMNS, *gene_features])
        for file in files:
            file.write(f"{header}\n".encode())

    def add(self, alleles: Alleles) -> None:
        variants = alleles.variants()
        for start in range(0, len(variants), _VARIANTS_AT_ONCE):
            for is_splice, line in self._lines(variants[start : start + _VARIANTS_AT_ONCE]):
                self._files[is_splice].write(f"{line}\n".encode())

    def _lines(self, variants: list[Allele]) -> Iterator[tuple[bool, str]]:
        for variant, answer in zip(variants, self._lookup.many(variants, details=True), strict=True):
            for score, detail in zip(answer.genes, answer.details, strict=True):
                head = tsv_line([*variant[:4], *(getattr(score, name) for name in _GENE_COLUMNS)])
                tail = tsv_line([*detail["features"].values(), *detail["expression"].values()])
                for hit in detail["transcripts"]:
                    own = tsv_line([hit["transcript"] == score.transcript, *(hit[name] for name in TRANSCRIPT_COLUMNS)])
                    yield hit["consequence"].startswith("splice"), "\t".join(filter(None, [head, own, tail]))
