"""Does the variant abolish the gene's product? It likely does, unless one of the flags in `DOUBTS` says why not.

Some of those flags come with the consequence, such as a splice site in a UTR. The others are raised here.
"""

import numpy as np

from aloft_core.arrays import Array
from aloft_core.flags import KEEPS_ITS_END, Flag
from aloft_core.model.features import Features
from aloft_core.terms import Consequence, Mane

MUCH_OF_THE_PROTEIN = 0.1


def doubts(f: Features) -> Array:
    """The flags that make each row a doubtful null allele, beyond those that it has already."""
    in_frame_duplication = (f.truncations.consequence == Consequence.EXON_DUPLICATION) & f.has(Flag.IN_FRAME_PRODUCT)
    raised = {
        Flag.MINOR_TRANSCRIPT: on_minor_transcript(f),
        Flag.SMALL_LOSS: _loses_little(f) & ~in_frame_duplication & ~f.has(Flag.UTR_INTRON | Flag.WHOLE_GENE_REMAINS),
        Flag.SITE_OF_SMALL_INTRON: on_small_intron(f),
        Flag.IN_FRAME_DUPLICATION: in_frame_duplication & ~f.has(Flag.WHOLE_GENE_REMAINS),
    }
    return np.asarray(sum(where * int(flag) for flag, where in raised.items()))


def on_minor_transcript(f: Features) -> Array:
    """Whether the transcript is not MANE's, or in a gene without MANE, not complete and protein coding."""
    flawed = f.has(Flag.INCOMPLETE_CDS | Flag.NMD_BIOTYPE | Flag.OTHER_BIOTYPE)
    # A mitochondrial gene has one transcript, whose stop codon may be completed only by polyadenylation.
    flawed &= (f.models.transcripts.mane[f.transcript] == Mane.NONE) & ~f.has(Flag.MITOCHONDRIAL)
    return np.asarray(f.has(Flag.OFF_MANE) | flawed)


def on_small_intron(f: Features) -> Array:
    """Only the consequence's own flag counts: an exon has the flag also if the intron on its other side is small."""
    return np.asarray(f.truncations.is_splice & (f.truncations.flags & Flag.SMALL_INTRON > 0))


def keeps_its_end(f: Features) -> Array:
    """Whether the product keeps the frame or starts at a later ATG, so that it ends as the reference protein does."""
    return f.has(KEEPS_ITS_END)


def loses_much(f: Features) -> Array:
    """Whether over a tenth of the protein is known to be lost."""
    return np.asarray((f["fraction_lost"] > MUCH_OF_THE_PROTEIN) & ~f.has(Flag.RESTART_UNKNOWN))


def _loses_little(f: Features) -> Array:
    """Whether a protein is still made that lacks under a tenth of its length, no domain, and no site known to matter.

    Where its domains or its pathogenic alleles are unknown, the loss must be half as small.
    """
    domains = f["pfam_lost"]
    pathogenic = np.where(keeps_its_end(f), f["pathogenic_lost"], f["pathogenic_downstream"])
    little = np.where(np.isnan(domains + pathogenic), MUCH_OF_THE_PROTEIN / 2, MUCH_OF_THE_PROTEIN)
    survives = ~f["nmd"] & ~f.has(Flag.RESTART_UNKNOWN)
    matters = (domains > 0) | (pathogenic > 0) | (f["pathogenic_skipping"] > 0)
    return np.asarray(survives & (f["fraction_lost"] < little) & ~matters)
