"""The two tables of the paper: every annotation of every transcript, for stops and frameshifts and for splice sites."""

from collections.abc import Iterator
from typing import Any, BinaryIO

from aloft_core.consequence.alleles import Alleles
from aloft_core.consequence.variants import Allele, Variant
from aloft_lookup.engine.bulk import Results
from aloft_lookup.engine.lookups import Lookup
from aloft_schema.columns.details import TRANSCRIPT_COLUMNS
from aloft_schema.columns.scores import MISSING

NAMES = ("stops_and_frameshifts.tsv", "splice_sites.tsv")
_OF_THE_GENE = ("gene", "gene_id", "inheritance")
_AT_ONCE = 1000


class PaperTables:
    def __init__(self, lookup: Lookup, files: list[BinaryIO]) -> None:
        """`files` are those of `NAMES`."""
        self._lookup, self._files = lookup, files
        facts = lookup.release.annotation.facts
        of_gene = [*facts.feature_names.tolist(), *(f"tpm_{tissue}" for tissue in facts.tissues.tolist())]
        for file in files:
            file.write(_line([*Variant._fields, *_OF_THE_GENE, "scored", *TRANSCRIPT_COLUMNS, *of_gene]) + b"\n")

    def add(self, alleles: Alleles, results: Results) -> None:
        variants = alleles.rows(results.allele[results.leading]).variants()
        for start in range(0, len(variants), _AT_ONCE):
            for is_splice, line in self._lines(variants[start : start + _AT_ONCE]):
                self._files[is_splice].write(line)

    def _lines(self, variants: list[Allele]) -> Iterator[tuple[bool, bytes]]:
        for variant, answer in zip(variants, self._lookup.many(variants, details=True), strict=True):
            for score, detail in zip(answer.genes, answer.details, strict=True):
                head = _line([*variant[:4], *(getattr(score, name) for name in _OF_THE_GENE)])
                tail = _line([*detail["features"].values(), *detail["expression"].values()])
                for hit in detail["transcripts"]:
                    own = _line([hit["transcript"] == score.transcript, *(hit[name] for name in TRANSCRIPT_COLUMNS)])
                    yield hit["consequence"].startswith("splice"), b"\t".join([head, own, tail]).rstrip(b"\t") + b"\n"


def _line(cells: list[Any]) -> bytes:
    return "\t".join(map(_cell, cells)).encode()


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(value) or MISSING
    return MISSING if value in (None, "") else str(int(value) if isinstance(value, bool) else value)
