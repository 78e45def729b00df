"""From the scores and from what is known, to a prediction and its confidence. Each rule that acts raises a flag."""

import numpy as np

from aloft_core.arrays import Array, flags_where, take
from aloft_core.consequence.truncations import key_locus
from aloft_core.flags import DOUBTS, OUTSIDE_TRAINING, UNRELIABLE, Flag
from aloft_core.genes.genome import ORIGIN, SLOT
from aloft_core.model.features import Features
from aloft_core.terms import Inheritance, Prediction
from aloft_core.verdict.curated_mode import inherited_as, loss_causes_disease
from aloft_core.verdict.null_allele import keeps_c_terminus, loses_much, triggers_decay
from aloft_core.verdict.population import is_benign_in_clinvar


def predict(features: Features, points: Array, flags: Array) -> tuple[Array, Array]:
    """The class with the highest score, unless curation or ClinVar overrules it; and the flags that say so."""
    looks_benign = points.argmax(axis=1) == Prediction.BENIGN
    clustered = in_cluster(features)
    leans_dominant = points[:, Prediction.DOMINANT] > points[:, Prediction.RECESSIVE]
    likelier_mode = np.where(leans_dominant, Prediction.DOMINANT, Prediction.RECESSIVE)

    pathogenic = features["clinvar_pathogenic"]
    may_be_harmless = (flags & (DOUBTS | Flag.COMMON) > 0) | is_benign_in_clinvar(features)
    null_in_disease_gene = ~may_be_harmless & loss_causes_disease(features)
    benign = looks_benign & ~pathogenic & ~null_in_disease_gene & ~clustered

    dominant_loss = inherited_as(features, Inheritance.DOMINANT, Inheritance.BOTH)
    dominant = dominant_loss | features.has(Flag.X_LINKED_DOMINANT) | clustered
    not_dominant = inherited_as(features, Inheritance.RECESSIVE) | _on_non_par_x(features) | _gene_has_cluster(features)
    prediction = np.select(
        [benign, dominant, not_dominant],
        [Prediction.BENIGN, Prediction.DOMINANT, Prediction.RECESSIVE],
        likelier_mode,
    )

    clinvar = features.annotation.clinvar
    record = features.clinvar
    raised = {
        Flag.CLINVAR_OVERRULES: looks_benign & pathogenic,
        Flag.CURATION_OVERRULES: looks_benign & null_in_disease_gene,
        Flag.INHERITANCE_CURATED: ~benign & (prediction != likelier_mode),
        Flag.TRUNCATION_CLUSTER: clustered,
        Flag.CLINVAR_DISAGREES: np.where(benign, clinvar.calls_pathogenic(record), clinvar.calls_benign(record)),
    }
    return prediction, flags_where(raised)


def is_confident(features: Features, prediction: Array, flags: Array, model_is_clear: Array) -> Array:
    """Confidence is high for a likely null allele if the model is clear, or if ClinGen or G2P fix the mode.

    `model_is_clear` is whether the predicted class has the highest score by a clear margin.
    """
    by_model = model_is_clear & (flags & OUTSIDE_TRAINING == 0)
    mode_is_fixed = ~inherited_as(features, Inheritance.UNKNOWN) & ~features.has(Flag.CURATED_BY_HPO)
    by_curation = mode_is_fixed & (prediction != Prediction.BENIGN)
    by_curation &= triggers_decay(features) | loses_much(features) | features["clinvar_pathogenic"]
    is_recessive = inherited_as(features, Inheritance.RECESSIVE)
    both_modes = features.has(Flag.MODE_UNSETTLED) | (is_recessive & features.has(Flag.OTHER_DOMINANT_DISEASE))
    is_too_frequent = (flags & (Flag.COMMON | Flag.FREQUENT) > 0) & (prediction != Prediction.BENIGN)
    return np.asarray((by_model | by_curation) & ~both_modes & ~is_too_frequent & (flags & (DOUBTS | UNRELIABLE) == 0))


def in_cluster(features: Features) -> Array:
    """Whether the product is truncated, and escapes decay, where its gene's dominant truncations cluster."""
    curation = features.annotation.curation
    locus = key_locus(features.truncations.allele)
    start, end = take(curation.cluster_start, features.gene, 0), take(curation.cluster_end, features.gene, 0)
    return np.asarray((start <= locus) & (locus < end) & ~features["nmd"] & ~keeps_c_terminus(features))


def _gene_has_cluster(features: Features) -> Array:
    return take(features.annotation.curation.cluster_end, features.gene, 0) > 0


def _on_non_par_x(features: Features) -> Array:
    """Whether the gene is on X, outside the pseudoautosomal regions."""
    on_x = features.models.genes.start[features.gene] // SLOT == ORIGIN["X"] // SLOT
    return np.asarray(on_x & ~features.has(Flag.PSEUDOAUTOSOMAL))
