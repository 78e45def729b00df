"""Read a GTF in a worker while the genome is read, since each takes several seconds."""

from collections.abc import Collection

from aloft_builder.genes.fasta import Genome
from aloft_builder.genes.gene_models import CodingTranscripts, coding_transcripts
from aloft_builder.genes.mane import load_gene_models
from aloft_builder.sources import Sources
from aloft_core.genes.gene_models import GeneModels
from aloft_lookup.workers import Workers

_SMALLEST_WHOLE_GENOME = 500_000_000
"""Bytes, however it is compressed. For a smaller file it is quicker to read just the GTF's rows on its contigs."""


class PendingModels:
    """The gene models of a build. The genome's contigs are not known yet, so the worker assumes that it has all."""

    def __init__(self, sources: Sources, contigs: Collection[str], pool: Workers) -> None:
        self._sources = sources
        may_be_whole = sources.path("fasta").stat().st_size >= _SMALLEST_WHOLE_GENOME
        self._task = pool.start(_from_gtf, sources, contigs) if may_be_whole and "gtf" in sources.named() else None

    def on(self, genome: Genome) -> GeneModels:
        """The worker's models, or new ones if the genome lacks a contig or has to supply a GFF3's codons."""
        if self._task is None:
            return load_gene_models(self._sources, genome.lengths, genome)
        coding, models = self._task.result()
        has_all_contigs = len(coding.on(genome.lengths).table) == len(coding.table)
        if has_all_contigs and not coding.table.unmarked.any():
            return models
        return load_gene_models(self._sources, genome.lengths, genome, coding)


def _from_gtf(sources: Sources, contigs: Collection[str]) -> tuple[CodingTranscripts, GeneModels]:
    coding = coding_transcripts(sources.path("gtf"), contigs)
    return coding, load_gene_models(sources, contigs, parsed=coding)
