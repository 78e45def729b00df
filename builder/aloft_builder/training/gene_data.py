"""Each gene's class and the paper's gene features. The paper's forest reads those, and the gene stage some."""

from functools import cached_property

import numpy as np
import pandas as pd

from aloft_builder.genes.facts import GNOMAD_2, expression_summaries
from aloft_builder.sources import Sources
from aloft_builder.training.gene_classes import gene_classes
from aloft_builder.training.gene_index import GeneIndex
from aloft_builder.training.network import GeneSets, Network
from aloft_builder.training.resemblance import Resemblance, expression_profile
from aloft_core.arrays import Array
from aloft_core.genes.gene_models import Genes
from aloft_core.model.forest import GeneValues
from aloft_core.model.gene_columns import GENE_COLUMNS

_GNOMAD_2 = GNOMAD_2 | {
    "oe_lof_upper": "loeuf_v2",
    "cds_length": "coding_length",
    "num_coding_exons": "coding_exons",
    "gene_length": "gene_length",
}
_TRAITS = [
    "loeuf_filled", "s_het_filled", "pli", "prec", "lof_oe", "missense_oe", "damaging_missense_oe", "dn_mouse",
    "dn_macaque", "dnds_mouse", "mouse_orthologue", "interactions", "expression_median", "expression_max",
    "expression_min", "expression_entropy", "coding_length", "coding_exons", "gene_length", "group_size",
]  # fmt: skip
"""The features that the paper's forest measures resemblance on, besides the expression profile."""
_PROFILE_WEIGHT = 0.85
"""The weight of the expression profile, relative to those features."""
_DEFINED_BY_DISEASE = "complementation group|syndrome|disease|tumor suppressor"
"""HGNC groups that are defined by a disease, and so would leak a gene's label."""
_MODES = ("recessive", "dominant", "haploinsufficient")


class GeneData:
    """The gene-level sources, read once and joined by gene."""

    def __init__(self, sources: Sources) -> None:
        constraint = sources.table("constraint")
        pairs = sources.table("interactions")
        self.index = index = GeneIndex(sources.table("hgnc"), constraint)
        self.classes = gene_classes(sources, index)
        self.network = Network(index.rows_named(pairs.symbol_a), index.rows_named(pairs.symbol_b), len(index))
        self.expression = index.align(sources.table("expression"))
        families = index.hgnc.groups.reset_index(drop=True).str.split("|").explode().dropna()
        self.families = GeneSets(families[~families.str.contains(_DEFINED_BY_DISEASE, case=False)], len(index))
        measured = pd.DataFrame(
            {
                **index.align(constraint[["gene_id", *_GNOMAD_2]]).rename(columns=_GNOMAD_2),
                **index.align(sources.table("constraint_v4")[["gene_id", "loeuf", "s_het"]]),
                **_orthology(sources, index),
                **expression_summaries(self.expression),
                **_counts(sources, index),
                "interactions": self.network.where_known(self.network.degree),
                "centrality": self.network.centrality(),
                "group_size": self.families.largest(),
            }
        )
        self.measured = measured.assign(
            loeuf_filled=_imputed(measured.loeuf, measured.loeuf_v2),
            s_het_filled=_imputed(measured.s_het, -measured.loeuf_v2),
        )

    def by_gene(self, table: pd.DataFrame, genes: Genes) -> pd.DataFrame:
        """Reindex a table from the genes of some gene models to the genes of the index."""
        return table.groupby(self.index.rows_of(genes)).first().reindex(range(len(self.index)))

    def paper_features(self, hidden: Array) -> pd.DataFrame:
        """The table of `GENE_COLUMNS`, computed as if the `hidden` genes had no disease."""
        classes = self.classes.mul(~hidden, axis=0)
        features = {}
        for mode in _MODES:
            in_class = classes[mode].to_numpy(float)
            features[f"{mode}_partners"] = self.network.share(in_class)
            features[f"{mode}_relatives"] = self.families.share(in_class)
            features[f"{mode}_resemblance"] = self._resemblance.leave_one_out(in_class).clip(0, 1)
            if f"{mode}_distance" in GENE_COLUMNS:
                features[f"{mode}_neighbours"] = self.network.neighbours(in_class)
                features[f"{mode}_distance"] = self.network.distance(in_class > 0)
        either = (classes.dominant | classes.recessive).to_numpy(float)
        features["disease_resemblance"] = self._resemblance.leave_one_out(either).clip(0, 1)
        return self.measured.assign(**features)[list(GENE_COLUMNS)]

    def gene_values(self, names: list[str], annotated: Genes) -> GeneValues:
        """Some of the paper's features, under each gene's ID in the index and in the `annotated` genes."""
        features = self.paper_features(np.zeros(len(self.index), bool))
        rows = self.index.rows_under_all_ids([annotated])
        return GeneValues.of(rows.index.to_numpy(str), names, features[names].to_numpy(float)[rows.to_numpy()])

    @cached_property
    def _resemblance(self) -> Resemblance:
        traits = self.measured[_TRAITS].rank(pct=True).fillna(0.5)
        points = np.hstack([traits, _PROFILE_WEIGHT * expression_profile(self.expression)])
        return Resemblance.by_kernel(points, penalty=2, landmarks=600)


def _imputed(values: pd.Series, proxy: pd.Series) -> pd.Series:
    """Impute missing values from a proxy, by quantile mapping on the genes that have both."""
    both = values.notna() & proxy.notna()
    if not both.any():
        return values
    return values.fillna(pd.Series(np.interp(proxy, np.sort(proxy[both]), np.sort(values[both]))))


def _orthology(sources: Sources, index: GeneIndex) -> dict[str, pd.Series]:
    features = {}
    for species in ("mouse", "macaque"):
        closest = index.align(sources.table(f"dnds_{species}").sort_values("dn", kind="stable").assign(listed=1.0))
        features[f"dnds_{species}"] = closest.dn / closest.ds.where(closest.ds > 0)
        features[f"dn_{species}"] = closest.dn
        is_one_to_one = (closest.orthology == "ortholog_one2one") & (closest.confidence == 1)
        features[f"{species}_orthologue"] = is_one_to_one * closest.listed
    return features


def _counts(sources: Sources, index: GeneIndex) -> pd.DataFrame:
    """Counts of paralogs and of miRNAs. Their sources are optional."""
    counts = pd.DataFrame(np.nan, range(len(index)), ["paralog_count", "mirnas"])
    if "paralogs" in sources:
        counts["paralog_count"] = index.align(sources.table("paralogs")).n_paralogs
    if "mirna" in sources:
        targets = sources.table("mirna")
        counts["mirnas"] = targets.n_mirna.groupby(index.rows_named(targets.symbol)).max()
    return counts
