"""What every part of the report starts from: the data, the trained models, and their scores."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from aloft_builder.sources import Sources
from aloft_builder.training.evaluation.folds import FOLDS, HeldOut, folds_of_genes, two_stage, with_scores
from aloft_builder.training.evaluation.single_stage import VARIANT_FEATURES, SingleStage
from aloft_builder.training.gene_stage import Settings
from aloft_builder.training.labels import Label, one_gene_each
from aloft_builder.training.training import train
from aloft_builder.training.training_data import Stops, TrainingData
from aloft_builder.training.variant_fitting import FREQUENCY
from aloft_builder.training.variant_sources import bare_annotation, with_features
from aloft_core.arrays import Array
from aloft_core.consequence.stops import known_stops
from aloft_core.consequence.truncations import Truncations, substitution_key
from aloft_core.genes.genome import CONTIGS, Assembly
from aloft_core.model.features import Features

METHODS = {"This model": two_stage, "The paper's forest": SingleStage}


@dataclass(frozen=True)
class RunSize:
    """How much is computed: a full run, or a quick one."""

    main: Settings
    reduced: Settings
    """Fewer forests, for the many baselines and ablations."""
    folds: int = FOLDS
    draws: int = 3
    """How many of the paper's samples are pooled."""
    contigs: tuple[str, ...] = CONTIGS

    @classmethod
    def of(cls, quick: bool, seed: int) -> "RunSize":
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


class Experiment:
    def __init__(self, sources: Mapping[Assembly, Sources], size: RunSize) -> None:
        self.sources = sources
        self.size = size
        data = TrainingData.load(sources, Assembly.GRCH37, contigs=size.contigs)
        self.annotations = {
            Assembly.GRCH37: with_features(
                data.stops.annotation, [*VARIANT_FEATURES, FREQUENCY], sources[Assembly.GRCH37]
            ),
            Assembly.GRCH38: bare_annotation(data.models[Assembly.GRCH38]),
        }
        self.data = replace(data, stops=replace(data.stops, annotation=self.annotations[Assembly.GRCH37]))
        self.index = data.gene_data.index
        self.model = train(self.data, size.main)
        self.folds = folds_of_genes(data) % size.folds
        self.held_out_models = [HeldOut(self.data, learner, self.folds, size.main) for learner in METHODS.values()]
        self.tested = [each.score(self.data.stops) for each in self.held_out_models]
        """The labelled stops with their scores, for each of `METHODS`."""

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.size.main.seed)

    def stops(self, truncations: Truncations, assembly: Assembly = Assembly.GRCH37) -> Stops:
        """A row for each variant whose gene the model knows."""
        annotation = self.annotations[assembly]
        models = self.data.models[assembly]
        rows = np.flatnonzero(truncations.scored(models))
        rows = rows[one_gene_each(models, truncations[rows])]
        features = Features(annotation, truncations, rows)
        last_codon = models.transcripts.cds_start[features.transcript] + 3 * features["protein_length"] - 1
        columns = {
            "row": rows,
            "variant": features.truncations.variant,
            "allele": features.truncations.allele,
            "gene": self.index.rows_of(models.genes)[features.gene],
            "symbol": models.genes.symbol[features.gene],
            "label": Label.PATHOGENIC,
            "fraction_lost": features["fraction_lost"],
            "last_exon": features.exon == models.exon_at(features.transcript, last_codon),
            "on_reference": features.transcript == models.genes.first_transcript[features.gene],
        }
        table = pd.DataFrame(columns)
        return Stops(annotation, truncations, table[table.gene >= 0])

    def at_loci(self, locus: Array, assembly: Assembly = Assembly.GRCH37) -> Stops:
        """A stop at each of these loci, in every transcript that codes there."""
        models = self.data.models[assembly]
        index, transcript, offset = models.coding_pairs(locus)
        unknown_change = substitution_key(locus[index], np.zeros_like(index), np.zeros_like(index))
        return self.stops(Truncations.of_stops(models, index, transcript, unknown_change, offset), assembly)

    def score(self, stops: Stops) -> Scored:
        final = with_scores(stops.table, self.model.evaluate(stops.features(stops.table)), self.size.main)
        return Scored(final, self.held_out_models[0].score(stops) if len(final) else final)

    def score_stops(self, alleles: Array, assembly: Assembly = Assembly.GRCH37) -> Scored:
        """Score the alleles that can be stop-gains. `variant` is the index into `alleles`."""
        return self.score(self.stops(known_stops(self.data.models[assembly], np.maximum(alleles, 0)), assembly))

    def score_loci(self, locus: Array) -> Scored:
        return self.score(self.at_loci(locus))
