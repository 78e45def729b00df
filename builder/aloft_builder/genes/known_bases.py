"""The bases that a release knows: the genome's own, and other sequence in its gaps."""

from typing import NamedTuple

import numpy as np

from aloft_builder.genes.fasta import Genome, overlay, whole_contigs
from aloft_core.arrays import Array, Spans, expand
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.genome import CONTIGS, SLOT
from aloft_core.genes.sequence import Sequence

_ALL_LOCI = len(CONTIGS) * SLOT


class KnownBases(NamedTuple):
    sequence: Sequence
    from_mrna: Spans
    masked: Spans = Spans.empty()
    """Where the genome has no stored base on a chromosome that it has whole. At an exon, that means N."""


def known_bases(genome: Genome, models: GeneModels, contigs: dict[str, int], fallback: KnownBases) -> KnownBases:
    """The genome's bases at the exons. The fallback fills what is masked, and the contigs that the genome lacks."""
    absent = whole_contigs({contig: length for contig, length in contigs.items() if contig not in genome.lengths})
    spare = fallback.sequence.spans & ((genome.chromosomes & whole_contigs(contigs)) | absent)
    own = genome.around_exons(models, spare)
    gaps = spare - own.spans
    sequence = overlay(own.spans | gaps, [overlay(gaps, [fallback.sequence]), own]) if len(gaps) else own
    from_mrna = (genome.short_regions.spans - genome.chromosomes) | (gaps & fallback.from_mrna)
    return KnownBases(sequence, from_mrna, genome.chromosomes - own.spans)


class CodingBases:
    """The bases that code in any transcript of each gene, stop codons included."""

    def __init__(self, models: GeneModels) -> None:
        transcripts = models.transcripts
        exons = models.exons
        transcript, _ = expand(transcripts.first_exon[:-1], transcripts.first_exon[1:])
        low, high = coding_ends(models)
        start, end = np.maximum(exons.start, low[transcript]), np.minimum(exons.end, high[transcript])
        # Each gene is shifted to its own range of coordinates, so that the exons of overlapping genes are not merged.
        gene_offset = transcripts.gene[transcript].astype(np.int64) * _ALL_LOCI
        merged = Spans.merging((gene_offset + start)[start < end], (gene_offset + end)[start < end])
        self._gene, self._start = np.divmod(merged.start, _ALL_LOCI)
        self._end = merged.end % _ALL_LOCI
        self.total = np.bincount(self._gene, self._end - self._start, len(models.genes.id))

    def covered_by(self, spans: Spans) -> Array:
        """How many of each gene's coding bases lie in the spans."""
        return np.bincount(self._gene, spans.covered(self._start, self._end), len(self.total))


def coding_ends(models: GeneModels) -> tuple[Array, Array]:
    """The loci between which each transcript's whole codons lie, its stop codon included."""
    transcripts = models.transcripts
    every = np.arange(len(models.transcripts.id))
    last = transcripts.cds_start + 3 * (transcripts.residues + transcripts.has_stop) - 1
    ends = np.stack([models.locus_at(every, offset) for offset in (transcripts.cds_start, last)])
    return ends.min(axis=0), ends.max(axis=0) + 1


def masked_genes(models: GeneModels, coding: CodingBases, masked: Spans, known: Spans) -> dict[str, float]:
    """The genes with coding bases that are `masked` as N in the genome, each with the share of those that is known."""
    lost = coding.covered_by(masked)
    filled = coding.covered_by(masked & known)
    return {str(models.genes.symbol[gene]): round(float(filled[gene] / lost[gene]), 4) for gene in np.flatnonzero(lost)}
