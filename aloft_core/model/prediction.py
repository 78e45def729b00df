"""From the scores and from what is known, to a prediction and its confidence. Each rule that acts raises a flag."""

import numpy as np

from aloft_core.arrays import Array, take
from aloft_core.consequence.truncations import key_locus
from aloft_core.flags import DOUBTS, OUTSIDE_TRAINING, UNRELIABLE, Flag
from aloft_core.genes.genome import ORIGIN, SLOT
from aloft_core.model.features import Features
from aloft_core.model.null_allele import keeps_its_end, loses_much
from aloft_core.terms import Inheritance, Prediction


def predict(f: Features, points: Array, doubtful: Array) -> tuple[Array, Array]:
    """The prediction, which is the highest score unless what is known decides otherwise; and the flags that say so."""
    highest, likelier_mode = points.argmax(axis=1), 1 + points[:, 1:].argmax(axis=1)
    looks_benign, clustered = highest == Prediction.BENIGN, in_cluster(f)

    pathogenic = f["clinvar_pathogenic"]
    null_in_disease_gene = ~doubtful & loss_causes_disease(f)
    benign = looks_benign & ~pathogenic & ~null_in_disease_gene & ~clustered

    dominant = inherited_as(f, Inheritance.DOMINANT, Inheritance.BOTH) | f.has(Flag.X_LINKED_DOMINANT) | clustered
    on_x, knows_x_modes = _on_x_alone(f), np.bool_(len(f.annotation.curation.curated) > 0)
    not_dominant = inherited_as(f, Inheritance.RECESSIVE) | on_x & knows_x_modes | _gene_has_cluster(f)
    prediction = np.select(
        [benign, dominant, not_dominant],
        [Prediction.BENIGN, Prediction.DOMINANT, Prediction.RECESSIVE],
        likelier_mode,
    )

    clinvar = f.annotation.clinvar
    raised = {
        Flag.CLINVAR_OVERRULES: looks_benign & pathogenic,
        Flag.CURATION_OVERRULES: looks_benign & null_in_disease_gene,
        Flag.INHERITANCE_CURATED: ~benign & (prediction != likelier_mode),
        Flag.TRUNCATION_CLUSTER: clustered,
        Flag.X_MODE_UNKNOWN: on_x & ~knows_x_modes & ~benign,
        Flag.CLINVAR_DISAGREES: np.where(benign, clinvar.calls_pathogenic(f.clinvar), clinvar.calls_benign(f.clinvar)),
    }
    return prediction, np.asarray(sum(where * int(flag) for flag, where in raised.items()))


def is_confident(f: Features, flags: Array, model_is_clear: Array) -> Array:
    """Confidence is high for a likely null allele, where the model stands clear or where ClinGen or G2P fix the mode.

    `model_is_clear` is whether the predicted class has the highest score by a clear margin.
    """
    by_model = model_is_clear & (flags & OUTSIDE_TRAINING == 0)
    mode_is_fixed = ~inherited_as(f, Inheritance.UNKNOWN) & ~f.has(Flag.CURATED_BY_HPO)
    by_curation = mode_is_fixed & (f["nmd"] | loses_much(f))
    both_modes = f.has(Flag.MODE_UNSETTLED) | inherited_as(f, Inheritance.RECESSIVE) & f.has(
        Flag.OTHER_DOMINANT_DISEASE
    )
    return np.asarray((by_model | by_curation) & ~both_modes & (flags & (DOUBTS | UNRELIABLE) == 0))


def inherited_as(f: Features, *modes: Inheritance) -> Array:
    """Whether the loss of each row's gene is curated as inherited in one of these ways."""
    genes, own = f.distinct_genes
    return np.isin(f.annotation.facts.inheritance[genes], [mode.value for mode in modes])[own]


def loss_causes_disease(f: Features) -> Array:
    """Whether the gene's loss is curated to cause disease, in any mode and on any chromosome."""
    return np.asarray(~inherited_as(f, Inheritance.UNKNOWN) | f.has(Flag.MODE_UNSETTLED))


def in_cluster(f: Features) -> Array:
    """Whether the product is truncated, and escapes decay, where its gene's dominant truncations cluster."""
    curation, locus = f.annotation.curation, key_locus(f.truncations.allele)
    within = (take(curation.cluster_start, f.gene, 0) <= locus) & (locus < take(curation.cluster_end, f.gene, 0))
    return np.asarray(within & ~f["nmd"] & ~keeps_its_end(f))


def _gene_has_cluster(f: Features) -> Array:
    return take(f.annotation.curation.cluster_end, f.gene, 0) > 0


def _on_x_alone(f: Features) -> Array:
    on_x = f.models.genes.start[f.gene] // SLOT == ORIGIN["X"] // SLOT
    return np.asarray(on_x & ~f.has(Flag.PSEUDOAUTOSOMAL))
