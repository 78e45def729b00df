"""From training data to a model."""

import difflib
from collections.abc import Collection

import numpy as np
import pandas as pd

from aloft_builder.training.gene_features import GROUPS, MEASURED
from aloft_builder.training.gene_stage import GeneStage, Settings, training_examples
from aloft_builder.training.gene_table import gene_table
from aloft_builder.training.labels import Label
from aloft_builder.training.training_data import TrainingData
from aloft_builder.training.variant_fitting import fit_variant_stage
from aloft_core.arrays import Array
from aloft_core.errors import InputError
from aloft_core.model.gene_columns import GENE_COLUMNS
from aloft_core.model.training_stops import TrainingStops
from aloft_core.model.two_stage import TwoStageModel
from aloft_core.model.variant_columns import KNOWN_ALREADY, VARIANT_COLUMNS
from aloft_core.model.variant_stage import SIGNS, VariantStage
from aloft_core.model.variation_columns import VARIATION_COLUMNS
from aloft_core.terms import Prediction

_COLUMNS = GENE_COLUMNS | VARIATION_COLUMNS | VARIANT_COLUMNS
_FEWEST_GENES = 10


def added_features(names: Collection[str]) -> list[str]:
    """Check the features that a user names, and return those that the shipped model lacks."""
    allowed = [name for name, column in _COLUMNS.items() if column.group != KNOWN_ALREADY]
    for name in names:
        if name in _COLUMNS and name not in allowed:
            raise InputError(f"{name} gives the answer away, so no model may use it")
        if name not in allowed:
            close = difflib.get_close_matches(name, allowed, n=1)
            raise InputError(f"there is no feature {name!r}" + (f"; did you mean {close[0]}?" if close else ""))
    return [name for name in dict.fromkeys(names) if name not in (*MEASURED, *SIGNS)]


def fit(data: TrainingData, stops: pd.DataFrame, hidden: Array, settings: Settings) -> tuple[GeneStage, VariantStage]:
    """Fit both stages to some of the labelled stops. The classes of the `hidden` genes enter no feature."""
    genes = GeneStage(data.gene_features.table(hidden), training_examples(stops), settings)
    stops = stops[stops.label <= Label.BOTH_MODES]
    distinct, gene_of_stop = np.unique(stops.gene, return_inverse=True)
    benign = genes.by_regression(distinct).mean(axis=0)[gene_of_stop, Label.BENIGN]
    return genes, fit_variant_stage(
        stops, benign, data.within_gene_stops[~hidden[data.within_gene_stops.gene]], data.added
    )


def train(data: TrainingData, settings: Settings) -> TwoStageModel:
    """Train on all of the data, and score every gene."""
    _check_enough(data)
    stops, index = data.stops.table, data.gene_data.index
    genes, variants = fit(data, stops, np.zeros(len(index), bool), settings)
    prior, contributions = genes.contributions(list(GROUPS))
    _, spread = genes.scores(np.arange(len(index)))
    label = stops[stops.label != Label.OTHER_DOMINANT].set_index("allele").label
    seen = data.stops.truncations[np.isin(data.stops.truncations.allele, label.index)]
    return TwoStageModel(
        genes=gene_table(
            index, (models.genes for models in data.models.values()), GROUPS, prior, contributions, spread
        ),
        variants=variants,
        confident_above=np.array(settings.confident_above),
        trained_on=TrainingStops.of(data.stops.annotation.models, seen, label.loc[seen.allele].to_numpy()),
    )


def _check_enough(data: TrainingData) -> None:
    genes = training_examples(data.stops.table)
    for label in Prediction:
        if (count := (genes.label == label).sum()) < _FEWEST_GENES:
            advice = " (public benign labels exist on GRCh37 only)" if label is Prediction.BENIGN else ""
            raise InputError(f"training needs {label.name.lower()} stops in {_FEWEST_GENES} genes, not {count}{advice}")
