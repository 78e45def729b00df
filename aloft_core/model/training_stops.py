"""The variants that a model was trained on, for the flag `training_variant`."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from aloft_core.arrays import Array, find
from aloft_core.consequence.stops import on_strand
from aloft_core.consequence.truncations import Truncations, key_bases, substitution_key
from aloft_core.genes.gene_models import GeneModels
from aloft_core.knowledge.known_alleles import AlleleValues
from aloft_core.terms import Mane


def _empty() -> Array:
    return np.zeros(0, np.int32)


@dataclass(frozen=True)
class TrainingStops:
    """Substitutions by their place in a transcript, which is the same on both assemblies."""

    transcripts: Array = field(default_factory=_empty)
    """Their IDs, in ASCII."""
    residues: Array = field(default_factory=_empty)
    """The length of each one's protein. Where it has changed, places do not carry over."""
    transcript: Array = field(default_factory=_empty)
    """For each stop, as are the next three: an index into `transcripts`."""
    coding_offset: Array = field(default_factory=_empty)
    change: Array = field(default_factory=_empty)
    """Four times the code of the old base plus that of the new one, on the transcript's strand."""
    label: Array = field(default_factory=_empty)

    @classmethod
    def of(cls, models: GeneModels, truncations: Truncations, label: Array) -> Self:
        """From truncations and the label of each. Where a variant hits a MANE transcript, the others are left out."""
        on_mane = models.transcripts.mane[truncations.transcript] != Mane.NONE
        kept = on_mane | ~np.isin(truncations.variant, truncations.variant[on_mane])
        stops = truncations[kept]
        used, transcript = np.unique(stops.transcript, return_inverse=True)
        ref, alt = (on_strand(models, stops.transcript, base) for base in key_bases(stops.allele)[1:])
        return cls(
            transcripts=_stable_ids(models)[used],
            residues=models.transcripts.residues[used],
            transcript=transcript.astype(np.int32),
            coding_offset=(stops.offset - models.transcripts.cds_start[stops.transcript]).astype(np.int32),
            change=(4 * ref + alt).astype(np.uint8),
            label=label[kept].astype(np.uint8),
        )

    def alleles_in(self, models: GeneModels) -> AlleleValues:
        """The label of each stop, wherever these gene models have its protein."""
        ids = np.concatenate([np.strings.encode(models.transcripts.id), _stable_ids(models)])
        order = np.argsort(ids, kind="stable")
        found = find(ids[order], self.transcripts.astype(bytes))
        here = order[found] % len(models.transcripts.id)
        kept = ((found >= 0) & (models.transcripts.residues[here] == self.residues))[self.transcript]
        transcript = here[self.transcript[kept]]
        locus = models.locus_at(transcript, models.transcripts.cds_start[transcript] + self.coding_offset[kept])
        ref, alt = (on_strand(models, transcript, base) for base in np.divmod(self.change[kept], 4))
        key, first = np.unique(substitution_key(locus, ref, alt), return_index=True)
        return AlleleValues(key, self.label[kept][first].astype(np.float32))


def _stable_ids(models: GeneModels) -> Array:
    """A MANE transcript goes by its RefSeq accession, since GRCh37 has some of them under no other name."""
    accession = np.strings.partition(models.transcripts.refseq.astype(bytes), b".")[0]
    return np.where(accession != b"", accession, np.strings.encode(models.transcripts.id))
