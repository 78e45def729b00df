"""Score every stop-gain substitution of some genes, as one part of a release."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from aloft_core.arrays import Array, begins_run
from aloft_core.consequence.stops import enumerate_stops, residues_at
from aloft_core.consequence.truncations import Truncations, key_bases, key_locus
from aloft_core.genes.annotation import Annotation
from aloft_core.genes.gene_models import GeneModels, contig_at
from aloft_core.genes.genome import CONTIGS, SLOT
from aloft_core.genes.sequence import LETTERS
from aloft_core.model.features import Features
from aloft_core.model.forest import Ensemble
from aloft_core.model.scores import score
from aloft_core.terms import CLASSES
from aloft_schema.release import layout
from aloft_schema.release.array_files import read_annotation
from aloft_schema.release.model_file import read_model
from aloft_schema.release.writer import as_decimals, write_part

_RESIDUES_IN_A_BATCH = 200_000


def batches(models: GeneModels) -> Iterator[range]:
    """Runs of genes that fit in memory together. Overlapping genes stay together, so rows come out in order."""
    genes = models.genes
    residues_before = np.append(0, np.cumsum(models.transcripts.residues, dtype=np.int64))[genes.reference]
    apart = np.flatnonzero(np.append(True, genes.start[1:] >= genes.reach[:-1]))
    first = apart[begins_run(residues_before[apart] // _RESIDUES_IN_A_BATCH, genes.start[apart] // SLOT)]
    return (range(start, end) for start, end in pairwise([*first.tolist(), len(genes.id)]))


def score_part(base: Path, genes: range, folder: Path) -> None:
    """Score a batch of the genes that the folder `base` describes, into another folder."""
    annotation, model = _opened(base)
    models = annotation.models
    transcripts = np.arange(*models.genes.first_transcript[[genes.start, genes.stop]])
    truncations = enumerate_stops(models, annotation.sequence, transcripts)
    features = Features(annotation, truncations, np.flatnonzero(truncations.scored(models)))
    numbers, sets = _transcript_sets(models, truncations, features.rows)
    stops = _stops(annotation, model, features) | {"transcript_set": numbers}
    counts = {
        "genes": len(genes),
        "transcripts": len(transcripts),
        "variants": int(begins_run(truncations.variant).sum()),
        "rows": len(features),
        "pairs": len(truncations),
    } | dict(zip(CLASSES, np.bincount(stops["prediction"], minlength=len(CLASSES)).tolist(), strict=True))
    write_part(base, folder, stops, sets, CONTIGS[models.genes.start[genes.start] // SLOT], counts)


@lru_cache(maxsize=1)
def _opened(base: Path) -> tuple[Annotation, Ensemble]:
    """Once in each worker. The arrays are mapped, so all workers share one copy."""
    return read_annotation(base / layout.ARRAYS), read_model(base / layout.MODEL)


def _stops(annotation: Annotation, model: Ensemble, features: Features) -> dict[str, Array]:
    models, scores, cut = annotation.models, score(model, features), features.cut
    locus, (_, ref, alt) = key_locus(cut.allele), key_bases(cut.allele)
    return {
        "chrom": contig_at(locus),
        "pos": locus % SLOT + 1,
        "alt": LETTERS[alt],
        "gene": features.gene,
        "ref": LETTERS[ref],
        **dict(zip(CLASSES, scores.points.T, strict=True)),
        "prediction": scores.prediction,
        "confident": scores.confident,
        "flag_set": scores.flags,
        "residue": residues_at(models, annotation.sequence, cut.transcript, cut.position),
        "protein_position": models.residue_number(cut.transcript, cut.position),
        "exon": features["exon"],
        "nmd": features["nmd"],
        "clinvar": annotation.clinvar.significance_of(features.clinvar),
        "allele_frequency": as_decimals(features["allele_frequency"]),
    }


def _transcript_sets(models: GeneModels, truncations: Truncations, first: Array) -> tuple[Array, dict[str, Array]]:
    """A number for the transcripts in each run of rows, and the table `transcript_sets` that it points into."""
    # Neighbours mostly share a set. Sums of random words tell sets apart, so that each is spelled out only once.
    salt = np.random.default_rng(0).integers(1 << 64, size=len(models.transcripts.id), dtype=np.uint64)
    numbers, _ = pd.factorize(np.add.reduceat(salt[truncations.transcript], first))
    example = np.unique(numbers, return_index=True)[1]
    end = np.append(first[1:], len(truncations))
    runs = (truncations.transcript[a:b] for a, b in zip(first[example], end[example], strict=True))
    return numbers, {
        "id": np.arange(len(example)),
        "transcript": truncations.transcript[first[example]],
        "transcripts": np.array([",".join(models.transcripts.id[run].tolist()) for run in runs], object),
    }
