"""Cross-validation. Whatever is fitted, from gene features to imputation, is fitted without the fold under test."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from aloft_builder.model.forests import Settings, draw
from aloft_builder.model.labels import Label
from aloft_builder.model.training import MODEL_FEATURES, TrainingData, fit, hiding
from aloft_core.arrays import Array
from aloft_core.consequence.truncations import Truncations
from aloft_core.genes.annotation import Annotation
from aloft_core.genes.gene_models import Genes
from aloft_core.model.features import Features
from aloft_core.model.forest import Ensemble
from aloft_core.model.scores import score, stands_clear
from aloft_core.terms import CLASSES, SCALE

FOLDS = 10
UNTOUCHED_FOLDS = 3
"""Features and settings were chosen by cross-validation within the other seven, with no look at these."""


def fold_of(gene_ids: Array) -> Array:
    """By a checksum of the ID, so that no seed, source or choice of ours can move a gene."""
    return np.array([zlib.crc32(gene.encode()) % FOLDS for gene in gene_ids.tolist()], int)


def in_classes(stops: pd.DataFrame) -> pd.DataFrame:
    return stops[stops.label <= Label.DOMINANT]


def with_scores(stops: pd.DataFrame, model: Ensemble, data: TrainingData) -> pd.DataFrame:
    mean, spread = model.evaluate(data.values(stops, model.features.tolist()))
    return stops.assign(
        **dict(zip(CLASSES, mean.T, strict=True)),
        confident=stands_clear(mean, spread, model.confident_above),
        confident_by_paper=stands_clear(mean, spread, np.zeros(len(CLASSES))),
    )


class GeneFolds:
    """Folds that share no gene, with the data as each fold's model may see it."""

    def __init__(self, data: TrainingData, count: int) -> None:
        self.data, self.count = data, count
        genes = data.annotation.models.genes
        by_row = pd.Series(fold_of(genes.id)).groupby(data.knowledge.index.rows_of(genes)).first()
        self._by_row = by_row.drop(-1, errors="ignore")
        self.of_gene = self.of(genes)
        self.seen = [data.hiding(np.flatnonzero(self.of_gene == fold)) for fold in range(count)]

    def of(self, genes: Genes) -> Array:
        """The fold of each gene of either assembly. A gene keeps its fold where its ID has changed."""
        known = self._by_row.reindex(self.data.knowledge.index.rows_of(genes)).to_numpy()
        return np.asarray(np.where(np.isnan(known), fold_of(genes.id), known).astype(int) % self.count)

    def split(self, stops: pd.DataFrame) -> Iterator[tuple[TrainingData, pd.DataFrame, pd.DataFrame]]:
        """For each fold: the data, the stops to train on, and those to test."""
        fold = self.of_gene[stops.gene]
        return ((data, stops[fold != each], stops[fold == each]) for each, data in enumerate(self.seen))

    def validate(
        self, settings: Settings, features: Sequence[str] = MODEL_FEATURES, stops: pd.DataFrame | None = None
    ) -> tuple[pd.DataFrame, list[Ensemble]]:
        """Each stop with its scores from the model that never saw its gene, and those models."""
        tested, models = [], []
        for data, train, test in self.split(self.data.stops.table if stops is None else stops):
            models.append(fit(data, train, features, settings))
            tested.append(with_scores(test, models[-1], data))
        return pd.concat(tested).sort_index(), models


def paper_protocol(
    data: TrainingData, feature_sets: Sequence[Sequence[str]], settings: Settings, folds: int, draws: int
) -> list[pd.DataFrame]:
    """For each set of features: the paper's samples of stops, scored in folds that may share genes."""
    stops, random = data.stops.table, np.random.default_rng(settings.seed)
    tested: list[list[pd.DataFrame]] = [[] for _ in feature_sets]
    for _ in range(draws):
        sample = stops.iloc[draw(stops, random)]
        classed = in_classes(sample)
        splits = StratifiedKFold(folds, shuffle=True, random_state=random.integers(2**31)).split(classed, classed.label)
        for test in (classed.iloc[rows] for _, rows in splits):
            seen = data.hiding(test.gene.to_numpy())
            for features, results in zip(feature_sets, tested, strict=True):
                results.append(with_scores(test, fit(seen, sample.drop(test.index), features, settings), seen))
    return [pd.concat(results) for results in tested]


Scorer = Callable[[Truncations, Array], pd.DataFrame]
"""From truncations and the rows to score, to a table of them. `label` is for the caller to set."""


def scorer(annotation: Annotation, model: Ensemble) -> Scorer:
    def scored(cuts: Truncations, rows: Array) -> pd.DataFrame:
        features = Features(annotation, cuts, rows)
        scores, transcripts = score(model, features), annotation.models.transcripts
        last_codon = transcripts.cds_start[features.transcript] + 3 * features["protein_length"] - 1
        columns = {
            "variant": features.cut.variant,
            "allele": features.cut.allele,
            "gene": features.gene,
            "symbol": annotation.models.genes.symbol[features.gene],
            "label": Label.PATHOGENIC,
            **dict(zip(CLASSES, scores.points.T / SCALE, strict=True)),
            "call": scores.points.argmax(axis=1),
            "prediction": scores.prediction,
            "fraction_lost": features["fraction_lost"],
            "last_exon": features.exon == annotation.models.exon_at(features.transcript, last_codon),
            "on_reference": features.transcript == annotation.models.genes.first_transcript[features.gene],
        }
        return pd.DataFrame(columns, index=rows)

    return scored


def held_out_scorer(annotation: Annotation, folds: GeneFolds, models: Sequence[Ensemble]) -> Scorer:
    """Each variant is scored by the model that knew nothing of its gene."""
    of_gene = folds.of(annotation.models.genes)
    scorers = [
        scorer(hiding(annotation, folds.data.knowledge, np.flatnonzero(of_gene == fold)), model)
        for fold, model in enumerate(models)
    ]

    def scored(cuts: Truncations, rows: Array) -> pd.DataFrame:
        fold = of_gene[annotation.models.transcripts.gene[cuts.transcript[rows]]]
        return pd.concat(of_fold(cuts, rows[fold == each]) for each, of_fold in enumerate(scorers)).loc[rows]

    return scored


def without_group(folds: GeneFolds, group: str) -> GeneFolds:
    """The same folds, where the features that are made from others owe nothing to this group."""
    knowledge = folds.data.knowledge.without(group)
    return (
        folds if knowledge is folds.data.knowledge else GeneFolds(replace(folds.data, knowledge=knowledge), folds.count)
    )
