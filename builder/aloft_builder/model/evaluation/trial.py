"""What every part of the report starts from: the data, the trained models, and their scores."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from aloft_builder.genes.annotation import build_annotation
from aloft_builder.genes.gene_models import load_gene_models
from aloft_builder.model.evaluation.folds import FOLDS, GeneFolds, held_out_scorer, scorer
from aloft_builder.model.forests import Settings
from aloft_builder.model.labels import one_gene_each
from aloft_builder.model.training import MODEL_FEATURES, TrainingData, train
from aloft_builder.sources import Sources
from aloft_core.arrays import Array
from aloft_core.consequence.stops import known_stops
from aloft_core.consequence.truncations import Truncations, substitution_key
from aloft_core.genes.annotation import Annotation
from aloft_core.genes.genome import CONTIGS, Assembly


@dataclass(frozen=True)
class Effort:
    main: Settings
    side: Settings
    """For the many comparisons, which can do with fewer forests."""
    folds: int = FOLDS
    draws: int = 3
    """Of the paper's sample."""
    contigs: tuple[str, ...] = CONTIGS

    @classmethod
    def of(cls, quick: bool, seed: int) -> "Effort":
        full = Settings(seed=seed)
        if quick:
            few = replace(full, forests=2, trees=4)
            return cls(few, few, folds=2, draws=1, contigs=("17", "18", "19", "21", "X"))
        return cls(full, replace(full, forests=8))


class Scored(NamedTuple):
    """The same variants, scored twice."""

    final: pd.DataFrame
    """By the model that was trained on all genes."""
    held_out: pd.DataFrame
    """By the model that knew nothing of the variant's gene."""

    def where(self, kept: Array | pd.Series) -> "Scored":
        return Scored(*(table[np.asarray(kept)] for table in self))

    def assign(self, **columns: Array) -> "Scored":
        return Scored(*(table.assign(**columns) for table in self))


class Trial:
    def __init__(self, sources: Mapping[Assembly, Sources], effort: Effort) -> None:
        self.sources, self.effort = sources, effort
        self.data = TrainingData.load(sources[Assembly.GRCH37], contigs=effort.contigs)
        self.model = train(self.data, MODEL_FEATURES, effort.main)
        self.folds = GeneFolds(self.data, effort.folds)
        self.tested, self.fold_models = self.folds.validate(effort.main)
        self.annotations = {Assembly.GRCH37: self.data.annotation, Assembly.GRCH38: self._on_grch38()}
        self._scorers = {
            assembly: (scorer(annotation, self.model), held_out_scorer(annotation, self.folds, self.fold_models))
            for assembly, annotation in self.annotations.items()
        }

    def _on_grch38(self) -> Annotation:
        sources = self.sources[Assembly.GRCH38]
        models = load_gene_models(sources, self.effort.contigs)
        return build_annotation(sources, models, facts=self.data.knowledge.facts(models.genes, on=Assembly.GRCH38))

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.effort.main.seed)

    def score(self, cuts: Truncations, assembly: Assembly = Assembly.GRCH37) -> Scored:
        """A row for each variant."""
        models = self.annotations[assembly].models
        rows = np.flatnonzero(cuts.scored(models))
        return Scored(*(each(cuts, rows[one_gene_each(models, cuts[rows])]) for each in self._scorers[assembly]))

    def score_stops(self, alleles: Array, assembly: Assembly = Assembly.GRCH37) -> Scored:
        """Those that can be stop-gains. `variant` is the index into `alleles`."""
        return self.score(known_stops(self.annotations[assembly].models, np.maximum(alleles, 0)), assembly)

    def score_places(self, locus: Array) -> Scored:
        """A stop at each of these places on GRCh37, in every transcript that codes there."""
        models = self.data.annotation.models
        place, transcript, offset = models.coding_pairs(locus)
        unknown_change = substitution_key(locus[place], np.zeros_like(place), np.zeros_like(place))
        return self.score(Truncations.of_stops(models, place, transcript, unknown_change, offset))
