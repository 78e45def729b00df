"""Convert a model of format 1, which is forests alone, to a two-stage model."""

from dataclasses import replace

import numpy as np

from aloft_builder.genes.mane import load_gene_models
from aloft_builder.sources import Sources
from aloft_builder.training.gene_data import GeneData
from aloft_builder.training.gene_table import gene_table
from aloft_core.model.forest import Ensemble
from aloft_core.model.two_stage import TwoStageModel

_GROUPS = {"Gene": "The gene, as the forests of an earlier ALoFT score a typical stop in it"}


def converted(forests: Ensemble, sources: Sources, shipped: TwoStageModel) -> TwoStageModel:
    """Each gene gets the forests' scores for a stop of median features. The variant stage is the shipped one."""
    gene_data = GeneData(sources)
    features = gene_data.paper_features(np.zeros(len(gene_data.index), bool))
    values = features.reindex(columns=forests.features.tolist()).to_numpy(np.float32)
    scores, spread = forests.predict(values)
    prior, _ = forests.contributions(values[0])
    genes = gene_table(
        gene_data.index, [load_gene_models(sources).genes], _GROUPS, prior, (scores - prior)[:, None], spread
    )
    return replace(shipped, genes=genes, confident_above=forests.confident_above, trained_on=forests.trained_on)
