"""All that training reads: the genes' features, the labelled stops, and the stops to compare within genes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from aloft_builder.genes import alleles, tracks
from aloft_builder.genes.fasta import Genome
from aloft_builder.genes.mane import load_gene_models
from aloft_builder.sources import Sources
from aloft_builder.training.gene_biology import Biology, gene_structure
from aloft_builder.training.gene_data import GeneData
from aloft_builder.training.gene_features import GeneFeatures
from aloft_builder.training.labels import Label, label_stops, population_stops, public_labels
from aloft_builder.training.variant_fitting import FREQUENCY, variant_columns
from aloft_builder.training.variant_sources import bare_annotation, with_features
from aloft_core.arrays import Array
from aloft_core.consequence.truncations import Truncations, key_locus
from aloft_core.errors import InputError
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.genome import CONTIGS, SLOT, Assembly
from aloft_core.genes.sequence import Sequence
from aloft_core.knowledge.annotation import Annotation
from aloft_core.knowledge.known_alleles import AlleleValues
from aloft_core.model.features import VARIANT_COLUMNS, Features
from aloft_core.model.gene_columns import GENE_COLUMNS, VARIATION_COLUMNS

_TOO_COMMON_FOR_RECESSIVE = 0.002
_GENE_STAGE_COLUMNS = ("nmd", "near_end", "off_mane", "fraction_affected")


@dataclass(frozen=True)
class Stops:
    """Stops on one assembly."""

    annotation: Annotation
    truncations: Truncations
    table: pd.DataFrame
    """For each: its `allele` and `label`, its `gene` in the index, and the `row` of the truncations that is scored."""

    def features(self, table: pd.DataFrame) -> Features:
        """The features of some rows of the table."""
        return Features(self.annotation, self.truncations, table.row.to_numpy())

    def with_training_columns(self, added: Collection[str] = ()) -> Self:
        features = self.features(self.table)
        columns = {name: features[name] for name in _GENE_STAGE_COLUMNS} | variant_columns(features, added)
        return replace(self, table=self.table.assign(**columns))


@dataclass(frozen=True)
class TrainingData:
    gene_features: GeneFeatures
    models: Mapping[Assembly, GeneModels]
    stops: Stops
    within_gene_stops: pd.DataFrame
    """Population and pathogenic stops of the disease genes that have both, from either assembly."""
    added: Collection[str]
    """The variant features that a user adds."""

    @property
    def gene_data(self) -> GeneData:
        return self.gene_features.gene_data

    @classmethod
    def load(
        cls,
        sources: Mapping[Assembly, Sources],
        assembly: Assembly,
        user_labels: pd.Series | None = None,
        public: bool = True,
        added: Collection[str] = (),
        contigs: Collection[str] = CONTIGS,
    ) -> Self:
        """The labels are on `assembly`. The `user_labels` outrank the public ones."""
        gene_data = GeneData(sources[assembly])
        models = {each: load_gene_models(sources[each], contigs) for each in Assembly}
        added_to_variants = [name for name in added if name in VARIANT_COLUMNS]
        annotation = with_features(bare_annotation(models[assembly]), added, sources[assembly])

        labels = pd.concat(
            [each for each in (user_labels, public_labels(sources[assembly]) if public else None) if each is not None]
        )
        labels = labels[~labels.index.duplicated()]
        stops = labelled_stops(labels, annotation, gene_data)
        if FREQUENCY in added:
            stops = with_frequency(stops, sources[assembly])
        select = partial(_within_gene_stops, gene_data=gene_data, added=added_to_variants)
        within_gene_stops = [select(labels, sources[assembly] if public else None, stops.annotation)]
        if public:
            other = sources[assembly.other]
            within_gene_stops.append(select(public_labels(other), other, bare_annotation(models[other.assembly])))

        extra = {"Gene size": gene_data.by_gene(gene_structure(models[Assembly.GRCH38]), models[Assembly.GRCH38].genes)}
        if wanted := [name for name in added if name in VARIATION_COLUMNS]:
            variation = _variation(sources[assembly], stops.annotation)[wanted]
            extra["Population"] = gene_data.by_gene(variation, models[assembly].genes)
        stops = stops.with_training_columns(added_to_variants)
        _require_values(added, stops.table, gene_data.measured, *extra.values())
        biology = Biology.load(sources[assembly], gene_data)
        gene_features = GeneFeatures(gene_data, biology, extra, [name for name in added if name in GENE_COLUMNS])
        return cls(gene_features, models, stops, pd.concat(within_gene_stops), added_to_variants)


def _require_values(names: Collection[str], *tables: pd.DataFrame) -> None:
    for name in names:
        if any(len(table) and name in table and not table[name].astype(float).any() for table in tables):
            raise InputError(f"{name} is missing or 0 in all the training data: add any source of it with --sources")


def labelled_stops(labels: pd.Series, annotation: Annotation, gene_data: GeneData) -> Stops:
    """The labelled alleles that are autosomal stops in a gene of the index."""
    gene = gene_data.index.rows_of(annotation.models.genes)
    truncations, table = label_stops(labels, annotation.models, gene_data.classes.reindex(gene, fill_value=False))
    table = table.assign(gene=gene[table.gene])
    return Stops(annotation, truncations, table[table.gene >= 0].reset_index(drop=True))


def in_genes_with_both_labels(stops: pd.DataFrame) -> pd.DataFrame:
    """The stops of the genes that have both benign and pathogenic ones."""
    return stops[(stops.label == Label.BENIGN).groupby(stops.gene).transform("nunique") == 2]


def _within_gene_stops(
    labels: pd.Series, public: Sources | None, annotation: Annotation, gene_data: GeneData, added: Collection[str]
) -> pd.DataFrame:
    """The stops for the within-gene comparison.

    A population's stop counts as benign in a haploinsufficient gene, or if it is too common for a recessive one.
    """
    frequency = population_stops(public) if public else pd.Series([], pd.Index([], int), float)
    frequency = frequency.drop(labels.index, errors="ignore")
    stops = labelled_stops(pd.concat([labels, pd.Series(Label.BENIGN, frequency.index, int)]), annotation, gene_data)
    table = stops.table
    classes = gene_data.classes.iloc[stops.table.gene].set_axis(stops.table.index)
    rare = table.allele.map(frequency) <= _TOO_COMMON_FOR_RECESSIVE
    table = in_genes_with_both_labels(table[classes.haploinsufficient | (classes.recessive & ~rare)])
    return replace(stops, table=table).with_training_columns(added).table


def with_frequency(stops: Stops, sources: Sources) -> Stops:
    """Add frequencies by position, if none are known by allele.

    A position's frequency may be that of another allele, which will do for training but not for display.
    """
    if len(stops.annotation.frequency.key) or "plof_frequency" not in sources:
        return stops
    sites = sources.table("plof_frequency")
    keys = stops.table.allele.to_numpy()
    by_locus = sites[sites.consequence == "stop_gained"].groupby("locus").af.max()
    frequency = AlleleValues(keys, by_locus.reindex(key_locus(keys)).to_numpy(np.float32))
    return replace(stops, annotation=replace(stops.annotation, frequency=frequency))


def _variation(sources: Sources, annotation: Annotation) -> pd.DataFrame:
    """`VARIATION_COLUMNS`. The genome is read only to tell gnomAD's synonymous sites from the rest."""
    models = annotation.models
    sites = alleles.read_sites(sources, annotation.models)
    sequence = (
        _exon_sequence(Genome(sources.path("fasta"), sources.assembly), models) if len(sites.key) else Sequence.empty()
    )
    return tracks.variation(models, sequence, sites, (annotation.gerp_spans, annotation.gerp), annotation.constrained)


def _exon_sequence(genome: Genome, models: GeneModels) -> Sequence:
    """The sequence around the exons, on those chromosomes of the gene models that the FASTA has."""
    exons = models.exons
    kept: Array = np.isin(CONTIGS, list(genome.lengths))[exons.start // SLOT]
    return genome.around_exons(replace(models, exons=replace(exons, start=exons.start[kept], end=exons.end[kept])))
