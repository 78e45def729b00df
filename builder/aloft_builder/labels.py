"""The classes of known stop-gains: what the model is trained and tested on."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from aloft_builder.sources import Sources
from aloft_core.arrays import Array
from aloft_core.flags import OUTSIDE_TRAINING
from aloft_core.gene_models import GeneModels
from aloft_core.genome import ORIGIN
from aloft_core.sequence import UNKNOWN, encode
from aloft_core.stops import known_stops
from aloft_core.terms import Prediction
from aloft_core.truncations import Truncations, key_locus, substitution_key


class Label(IntEnum):
    """The three classes, and then the pathogenic stops that belong to none of them."""

    BENIGN = Prediction.BENIGN
    RECESSIVE = Prediction.RECESSIVE
    DOMINANT = Prediction.DOMINANT
    BOTH_MODES = 3
    OTHER_DOMINANT = 4
    """In a dominant gene that is not known to be haploinsufficient."""
    PATHOGENIC = 5
    """In a gene whose mode of inheritance is unknown."""


@dataclass(frozen=True)
class LabelledStops:
    truncations: Truncations
    table: pd.DataFrame
    """For each stop: its `allele`, `gene` and `label`, and the `row` of the truncations that is scored."""


def substitution_keys(variants: pd.DataFrame) -> Array:
    """The key of each row's `locus`, `ref` and `alt`, or -1 if it is not a single-base substitution."""
    ref, alt = (
        encode(variants[side].where(variants[side].str.len() == 1, "N").to_numpy("S1")) for side in ("ref", "alt")
    )
    keys = substitution_key(variants.locus.to_numpy(), ref, alt)
    return np.where((ref != UNKNOWN) & (alt != UNKNOWN) & (ref != alt), keys, -1)


def public_labels(sources: Sources) -> pd.Series:
    """By allele: pathogenic for ClinVar's stops, and benign for the others that a cohort has seen homozygous."""
    clinvar = sources.table("clinvar")
    clinvar = clinvar[clinvar.significance.str.match("Pathogenic|Likely_pathogenic", na=False)]
    pathogenic = substitution_keys(clinvar[clinvar.consequence.str.contains("nonsense", na=False)])
    benign = np.setdiff1d(substitution_keys(sources.table("homozygous")), substitution_keys(clinvar))
    return pd.concat([pd.Series(Label.PATHOGENIC, np.unique(pathogenic)), pd.Series(Label.BENIGN, benign)])


def label_of_genes(curation: pd.DataFrame) -> Array:
    """The label that a pathogenic stop has in each gene."""
    return np.select(
        [curation.dominant & curation.recessive, curation.haploinsufficient, curation.recessive, curation.dominant],
        [Label.BOTH_MODES, Label.DOMINANT, Label.RECESSIVE, Label.OTHER_DOMINANT],
        Label.PATHOGENIC,
    )


def label_stops(labels: pd.Series, models: GeneModels, curation: pd.DataFrame) -> LabelledStops:
    """Place the autosomal alleles in their genes, and give the pathogenic ones their gene's mode of inheritance."""
    labels = labels[(labels.index >= 0) & (key_locus(labels.index.to_numpy()) < ORIGIN["X"])].sort_index()
    cuts = known_stops(models, labels.index.to_numpy())
    row = np.flatnonzero(cuts.scored(models))
    transcript, given = cuts.transcript[row], labels.to_numpy()[cuts.variant[row]]
    gene = models.transcripts.gene[transcript]
    label = np.where(given == Label.PATHOGENIC, label_of_genes(curation)[gene], given)
    table = pd.DataFrame({"allele": cuts.allele[row], "gene": gene, "label": label, "row": row})
    # Where genes overlap, the stop is taken for the disease gene's, and else for the better transcript's.
    doubtful = models.transcripts.flags[transcript] & OUTSIDE_TRAINING > 0
    best_first = np.lexsort((models.transcripts.mane[transcript], doubtful, label == Label.PATHOGENIC))
    return LabelledStops(cuts, table.iloc[best_first].drop_duplicates("allele").sort_index().reset_index(drop=True))
