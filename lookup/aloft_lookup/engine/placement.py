"""Where a variant lies on a release, or why it cannot be placed there."""

import re
from functools import cached_property

from aloft_core.consequence.variants import LONGEST_ALLELE, Variant
from aloft_core.genes.genome import contig_named
from aloft_lookup.engine.answers import Answer, Status
from aloft_lookup.engine.releases import counterpart, how_to_cover
from aloft_schema.io.tables import printable
from aloft_schema.release.reader import Release

_NOT_PRIMARY = r"(?i)(chr)?(Un|\w+_(alt|random|fix|decoy|hap\d+)$|GL\d|KI\d|JH\d|HG\d|HS|HLA|EBV|N[CTW]_)"


class Placer:
    def __init__(self, release: Release) -> None:
        self.release, self.assembly = release, release.assembly

    def placed(self, query: str, variant: Variant) -> Answer:
        """An answer that refuses a variant outright, or one with the status `lof` that is still to be judged."""
        chrom, pos, ref, alt = variant
        # A caller's own `Variant` may be spelled as in any VCF or MAF, or come from an array.
        placed = variant = Variant.spelled(str(chrom), int(pos) - (not ref), ref, alt)
        if variant.chrom == "Y":
            placed = Variant(*self.assembly.on_x(variant.chrom, variant.pos), variant.ref, variant.alt)
        if refusal := self.refusal(placed):
            return Answer(query, self.assembly, variant, *refusal)
        note = None if placed == variant else f"{variant} is pseudoautosomal, and is scored on X"
        return Answer(query, self.assembly, placed, Status.LOF, note=note)

    def refusal(self, variant: Variant) -> tuple[Status, str] | None:
        chrom, pos, ref, alt = variant
        length = self.release.manifest.contigs.get(chrom)
        if length is None and contig_named(chrom) is None:
            if re.match(_NOT_PRIMARY, chrom):
                return Status.NOT_COVERED, f"{chrom} is not a primary chromosome, and no release covers it"
            return Status.INVALID, f"unknown chromosome {printable(chrom[:40])}: use 1 to 22, X, Y or MT"
        if pos < 1 or pos + len(ref) - 1 > (length or self.assembly.lengths[chrom]):
            span = f"1 to {length or self.assembly.lengths[chrom]:,} on {self.assembly}"
            return Status.INVALID, f"position {pos:,} is beyond the end of chromosome {chrom}, which runs from {span}"
        if length is None:
            return Status.NOT_COVERED, self._not_covered(chrom)
        if max(len(ref), len(alt)) > LONGEST_ALLELE:
            return Status.UNSUPPORTED, f"alleles of more than {LONGEST_ALLELE:,} bases are not assessed"
        if ref.strip("ACGTN") or not (variant.is_spelled_out or re.fullmatch(r"[ACGTNRYKMSWBDHV.*]+|.*[][<].+", alt)):
            return Status.INVALID, "an allele must be written in the bases A, C, G and T, or as - for none"
        if not variant.is_spelled_out:
            return Status.UNSUPPORTED, f"the allele {printable(alt[:40])} is symbolic or ambiguous, and is not assessed"
        return (Status.INVALID, "REF and ALT are the same") if ref == alt else None

    def _not_covered(self, chrom: str) -> str:
        reason = f"chromosome {chrom} is not covered: {how_to_cover(self.release)}"
        if chrom in self._counterpart_contigs and not self.release.manifest.is_whole:
            return f"{reason}. If the position is on {self.assembly.other}, add --assembly {self.assembly.other}"
        return reason

    @cached_property
    def _counterpart_contigs(self) -> dict[str, int]:
        other = counterpart(self.release)
        return other.manifest.contigs if other else {}
