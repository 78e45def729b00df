"""What curation says of the loss of each row's gene."""

import numpy as np

from aloft_core.arrays import Array
from aloft_core.knowledge import gene
from aloft_core.model.features import Features
from aloft_core.terms import Inheritance


def inherited_as(features: Features, *modes: Inheritance) -> Array:
    """Whether the loss of each row's gene is curated as inherited in one of these ways."""
    genes, gene_of_row = features.distinct_genes
    return np.isin(features.annotation.facts.inheritance[genes], [mode.value for mode in modes])[gene_of_row]


def loss_causes_disease(features: Features) -> Array:
    """Whether the gene's loss is curated to cause disease, in any mode and on any chromosome."""
    genes, gene_of_row = features.distinct_genes
    facts = features.annotation.facts
    return np.asarray(gene.loss_causes_disease(facts.inheritance[genes], facts.flags[genes])[gene_of_row])
