"""All that training reads: the genes' features, the labelled stops, and the stops to compare within genes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from aloft_builder.genes import alleles, tracks
from aloft_builder.genes.fasta import Genome
from aloft_builder.genes.mane import load_gene_models
from aloft_builder.model.gene_biology import Biology, structure
from aloft_builder.model.gene_features import GeneFeatures
from aloft_builder.model.knowledge import Knowledge
from aloft_builder.model.labels import Label, label_stops, population_stops, public_labels
from aloft_builder.model.variant_fitting import FREQUENCY, variant_columns
from aloft_builder.model.variant_sources import bare_annotation, with_features
from aloft_builder.sources import Sources
from aloft_core.arrays import Array
from aloft_core.consequence.truncations import Truncations, key_locus
from aloft_core.errors import InputError
from aloft_core.genes.annotation import Annotation
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.genome import CONTIGS, SLOT, Assembly
from aloft_core.genes.known_alleles import AlleleValues
from aloft_core.genes.sequence import Sequence as Bases
from aloft_core.model.features import Features
from aloft_core.model.gene_columns import GENE_COLUMNS
from aloft_core.model.variant_columns import VARIANT_COLUMNS
from aloft_core.model.variation_columns import VARIATION_COLUMNS

_TOO_COMMON_FOR_RECESSIVE = 0.002
_DESCRIBED_BY = ("nmd", "near_end", "off_mane", "fraction_affected")


@dataclass(frozen=True)
class Stops:
    """Stops on one assembly."""

    annotation: Annotation
    truncations: Truncations
    table: pd.DataFrame
    """For each: its `allele` and `label`, its `gene` in the index, and the `row` of the truncations that is scored."""

    def features(self, table: pd.DataFrame) -> Features:
        """Those of some rows of the table."""
        return Features(self.annotation, self.truncations, table.row.to_numpy())

    def described(self, added: Sequence[str] = ()) -> Self:
        """With the columns that the two stages learn from."""
        features = self.features(self.table)
        columns = {name: features[name] for name in _DESCRIBED_BY} | variant_columns(features, added)
        return replace(self, table=self.table.assign(**columns))


@dataclass(frozen=True)
class TrainingData:
    genes: GeneFeatures
    models: Mapping[Assembly, GeneModels]
    stops: Stops
    compared: pd.DataFrame
    """Population and pathogenic stops of the disease genes that have both, from either assembly."""
    added: Sequence[str]
    """The variant features that a user adds."""

    @property
    def knowledge(self) -> Knowledge:
        return self.genes.knowledge

    @classmethod
    def load(
        cls,
        sources: Mapping[Assembly, Sources],
        assembly: Assembly,
        own: pd.Series | None = None,
        public: bool = True,
        added: Sequence[str] = (),
        contigs: Collection[str] = CONTIGS,
    ) -> Self:
        """The labels are on `assembly`. A user's `own` outrank the public ones."""
        knowledge = Knowledge(sources[assembly])
        models = {each: load_gene_models(sources[each], contigs) for each in Assembly}
        of_variant = [name for name in added if name in VARIANT_COLUMNS]
        annotation = with_features(bare_annotation(models[assembly]), added, sources[assembly])

        labels = pd.concat(
            [each for each in (own, public_labels(sources[assembly]) if public else None) if each is not None]
        )
        labels = labels[~labels.index.duplicated()]
        stops = placed(labels, annotation, knowledge)
        if FREQUENCY in added:
            stops = with_frequency(stops, sources[assembly])
        compared = [_compared(labels, sources[assembly] if public else None, stops.annotation, knowledge, of_variant)]
        if public:
            other = sources[assembly.other]
            annotation = bare_annotation(models[other.assembly])
            compared.append(_compared(public_labels(other), other, annotation, knowledge, of_variant))

        more = {"Gene size": knowledge.by_gene(structure(models[Assembly.GRCH38]), models[Assembly.GRCH38].genes)}
        if wanted := [name for name in added if name in VARIATION_COLUMNS]:
            variation = _variation(sources[assembly], stops.annotation)[wanted]
            more["Population"] = knowledge.by_gene(variation, models[assembly].genes)
        stops = stops.described(of_variant)
        _require_values(added, stops.table, knowledge.measured, *more.values())
        biology = Biology.load(sources[assembly], knowledge)
        genes = GeneFeatures(knowledge, biology, more, [name for name in added if name in GENE_COLUMNS])
        return cls(genes, models, stops, pd.concat(compared), of_variant)


def _require_values(names: Sequence[str], *tables: pd.DataFrame) -> None:
    for name in names:
        if any(len(table) and name in table and not table[name].astype(float).any() for table in tables):
            raise InputError(f"{name} is missing or 0 in all the training data: add any source of it with --sources")


def placed(labels: pd.Series, annotation: Annotation, knowledge: Knowledge) -> Stops:
    """The labelled alleles that are autosomal stops in a gene of the index."""
    gene = knowledge.index.rows_of(annotation.models.genes)
    truncations, table = label_stops(labels, annotation.models, knowledge.classes.reindex(gene, fill_value=False))
    table = table.assign(gene=gene[table.gene])
    return Stops(annotation, truncations, table[table.gene >= 0].reset_index(drop=True))


def in_genes_with_both(stops: pd.DataFrame) -> pd.DataFrame:
    """The stops of the genes that have both benign and pathogenic ones."""
    return stops[(stops.label == Label.BENIGN).groupby(stops.gene).transform("nunique") == 2]


def _compared(
    labels: pd.Series, public: Sources | None, annotation: Annotation, knowledge: Knowledge, added: Sequence[str]
) -> pd.DataFrame:
    """A population's stop counts as benign in a haploinsufficient gene, or if it is too common for a recessive one."""
    frequency = population_stops(public) if public else pd.Series([], pd.Index([], int), float)
    frequency = frequency.drop(labels.index, errors="ignore")
    stops = placed(pd.concat([labels, pd.Series(Label.BENIGN, frequency.index, int)]), annotation, knowledge)
    table, classes = stops.table, knowledge.classes.iloc[stops.table.gene].set_axis(stops.table.index)
    rare = table.allele.map(frequency) <= _TOO_COMMON_FOR_RECESSIVE
    table = in_genes_with_both(table[classes.haploinsufficient | classes.recessive & ~rare])
    return replace(stops, table=table).described(added).table


def with_frequency(stops: Stops, sources: Sources) -> Stops:
    """Without gnomAD's sites, by position. It may then be another allele's: fit for training, not for display."""
    if len(stops.annotation.frequency.key) or "plof_frequency" not in sources:
        return stops
    sites, keys = sources.table("plof_frequency"), stops.table.allele.to_numpy()
    by_locus = sites[sites.consequence == "stop_gained"].groupby("locus").af.max()
    frequency = AlleleValues(keys, by_locus.reindex(key_locus(keys)).to_numpy(np.float32))
    return replace(stops, annotation=replace(stops.annotation, frequency=frequency))


def _variation(sources: Sources, annotation: Annotation) -> pd.DataFrame:
    """`VARIATION_COLUMNS`. The genome is read only to tell gnomAD's synonymous sites from the rest."""
    models, sites = annotation.models, alleles.read_sites(sources, annotation.models)
    sequence = (
        _exon_sequence(Genome(sources.path("fasta"), sources.assembly), models) if len(sites.key) else Bases.empty()
    )
    return tracks.variation(models, sequence, sites, (annotation.gerp_spans, annotation.gerp), annotation.constrained)


def _exon_sequence(genome: Genome, models: GeneModels) -> Bases:
    """On the chromosomes that a FASTA has, where the gene models may cover more."""
    exons = models.exons
    kept: Array = np.isin(CONTIGS, list(genome.lengths))[exons.start // SLOT]
    return genome.around_exons(replace(models, exons=replace(exons, start=exons.start[kept], end=exons.end[kept])))
