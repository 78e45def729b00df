"""Variants as people write them."""

import re
from typing import NamedTuple

from aloft_core.genes.genome import contig_named

LONGEST_ALLELE = 10_000
NO_ALLELE = frozenset({".", "*", "<*>", "<NON_REF>", "<X>"})
"""What stands in ALT for no change at all, or for one that another record spells out."""

_GAP = r"(?:\s*(?:->|[-:,;|_>/])\s*|\s+)"
_VARIANT = re.compile(
    # A RefSeq accession begins an HGVS name, or an SPDI one, which counts from 0.
    rf"(?!NC_0)(?P<chrom>[\w.]{{1,80}}?){_GAP}(?:[gm]\.)?(?P<pos>\d{{1,3}}(?:,\d{{3}}){{1,3}}|\d{{1,12}})"
    rf"(?:{_GAP}(?:(?:\.|rs\d+){_GAP})?)?(?P<ref>[ACGTN]+|-){_GAP}(?P<alt>[^\s:,;]+|[^\s\[\]<]*+[\[\]<]\S+)",
    re.IGNORECASE | re.ASCII,
)
_BASES = re.compile("[ACGT]*")


class Variant(NamedTuple):
    """One allele, as in a VCF: `pos` is the 1-based position of the first base of `ref`, were it empty or not."""

    chrom: str
    pos: int
    ref: str
    alt: str

    def __str__(self) -> str:
        """Text that `parse` reads back."""
        return f"{self.chrom}:{self.pos - (not self.ref)}:{self.ref or '-'}:{self.alt or '-'}"

    @classmethod
    def spelled(cls, chrom: str, pos: int, ref: str, alt: str) -> "Variant":
        """From fields in any letter case. As in a MAF, `-` is an empty allele, and an insertion follows `pos`."""
        ref, alt = "" if ref == "-" else ref.upper(), "" if alt == "-" else alt.upper()
        return cls(contig_named(chrom) or chrom, pos + (not ref), ref, alt)

    @classmethod
    def parse(cls, text: str) -> "Variant | None":
        """The variant that a text spells, if it spells one.

        >>> {str(Variant.parse(text)) for text in ("chr18:51076674:C:T", "18-51076674-c-t", "18:51,076,674 C>T")}
        {'18:51076674:C:T'}
        """
        match = _VARIANT.fullmatch(text.strip())
        if match is None:
            return None
        chrom, pos, ref, alt = match.groups()
        return cls.spelled(chrom, int(pos.replace(",", "")), ref, alt)

    @property
    def is_spelled_out(self) -> bool:
        """Whether ALT is plain bases, and not `*`, `.`, `<DEL>`, a breakend or an ambiguity code."""
        return _BASES.fullmatch(self.alt) is not None
