"""A change of the genome as a VCF spells it."""

from aloft_core.consequence.edits import Edit, Read
from aloft_core.consequence.variants import Variant
from aloft_core.genes.genome import place


def as_variant(genome: Read, change: Edit) -> Variant:
    """Left-aligned, and with a base of padding where an allele would be empty, if that base is known."""
    start, _, ref, alt, _ = change
    if not len(ref) == len(alt) == 1:
        start, _, ref, alt, _ = Edit.of(genome, start, ref, alt)
        if not (ref and alt) and (padding := genome(start - 1, start)) != "N":
            start = start - 1
            ref = padding + ref
            alt = padding + alt
    chrom, position = place(start)
    return Variant(chrom, position + 1, ref, alt)
