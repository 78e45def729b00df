"""Score every stop-gain substitution of some genes, as rows of the table `stops`."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from aloft_core.annotation import Annotation
from aloft_core.arrays import Array, begins_run
from aloft_core.features import Features
from aloft_core.forest import Ensemble
from aloft_core.gene_models import GeneModels
from aloft_core.genome import CONTIGS, SLOT
from aloft_core.scores import score
from aloft_core.sequence import LETTERS
from aloft_core.stops import enumerate_stops, residues_at
from aloft_core.terms import CLASSES
from aloft_core.truncations import Truncations, key_bases, key_locus

_RESIDUES_IN_A_BATCH = 400_000


def batches(models: GeneModels) -> Iterator[range]:
    """Runs of genes that fit in memory together. Overlapping genes stay together, so rows come out in order."""
    genes = models.genes
    residues_before = np.append(0, np.cumsum(models.transcripts.residues, dtype=np.int64))[genes.first_transcript[:-1]]
    apart = np.flatnonzero(np.append(True, genes.start[1:] >= genes.reach[:-1]))
    first = apart[begins_run(residues_before[apart] // _RESIDUES_IN_A_BATCH, genes.start[apart] // SLOT)]
    return (range(start, end) for start, end in pairwise([*first.tolist(), len(genes.id)]))


def score_stops(annotation: Annotation, model: Ensemble, genes: range) -> dict[str, Array]:
    models = annotation.models
    transcripts = np.arange(*models.genes.first_transcript[[genes.start, genes.stop]])
    truncations = enumerate_stops(models, annotation.sequence, transcripts)
    features = Features(annotation, truncations, np.flatnonzero(truncations.scored(models)))
    scores, cut = score(model, features), features.cut
    locus, (_, ref, alt) = key_locus(cut.allele), key_bases(cut.allele)
    return {
        "chrom": np.array(CONTIGS)[locus // SLOT],
        "pos": locus % SLOT + 1,
        "alt": LETTERS[alt],
        "gene": features.gene,
        "ref": LETTERS[ref],
        "transcript_set": _transcript_sets(models, truncations, features.rows),
        **dict(zip(CLASSES, scores.points.T, strict=True)),
        "prediction": scores.prediction,
        "confident": scores.confident,
        "flag_set": scores.flags,
        "residue": residues_at(models, annotation.sequence, cut.transcript, cut.position),
        "protein_position": models.residue_number(cut.transcript, cut.position),
        "exon": features["exon"],
        "nmd": features["nmd"],
        "clinvar": annotation.clinvar.significance_of(features.clinvar),
        "allele_frequency": features["allele_frequency"].astype(str).astype(float),
    }


def _transcript_sets(models: GeneModels, truncations: Truncations, first: Array) -> Array:
    """The IDs of the transcripts in each run of rows. Neighbours mostly share a set, so each is joined only once."""
    if not len(first):
        return np.zeros(0, object)
    salt = np.random.default_rng(0).integers(1 << 62, size=len(models.transcripts.id))
    _, example, which = np.unique(np.add.reduceat(salt[truncations.transcript], first), True, True)
    end = np.append(first[1:], len(truncations))
    runs = (truncations.transcript[a:b] for a, b in zip(first[example], end[example], strict=True))
    return np.array([",".join(models.transcripts.id[run].tolist()) for run in runs], object)[which]
