"""The paper's features of each gene, and its class. A model of format 1 reads them, and the gene stage some."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import entr

from aloft_builder.genes.facts import GNOMAD_2
from aloft_builder.model.gene_classes import gene_classes
from aloft_builder.model.gene_index import GeneIndex
from aloft_builder.model.network import Groups, Network
from aloft_builder.model.resemblance import Resemblance, expression_profile
from aloft_builder.sources import Sources
from aloft_core.arrays import Array
from aloft_core.genes.gene_models import Genes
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
"""What genes resemble each other in, besides where they are expressed."""
_PROFILE_WEIGHT = 0.85
"""Of all tissues together, against all those traits together."""
_DEFINED_BY_DISEASE = "complementation group|syndrome|disease|tumor suppressor"
"""HGNC groups whose mere membership would give a gene's label away."""
_MODES = ("recessive", "dominant", "haploinsufficient")


class Knowledge:
    """The gene-level sources, read once and joined by gene."""

    def __init__(self, sources: Sources) -> None:
        constraint, pairs = sources.table("constraint"), sources.table("interactions")
        self.index = index = GeneIndex(sources.table("hgnc"), constraint)
        self.classes = gene_classes(sources, index)
        self.network = Network(index.rows_named(pairs.symbol_a), index.rows_named(pairs.symbol_b), len(index))
        self.expression = index.align(sources.table("expression"))
        groups = index.hgnc.groups.reset_index(drop=True).str.split("|").explode().dropna()
        self.groups = Groups(groups[~groups.str.contains(_DEFINED_BY_DISEASE, case=False)], len(index))
        measured = pd.DataFrame(
            {
                **index.align(constraint[["gene_id", *_GNOMAD_2]]).rename(columns=_GNOMAD_2),
                **index.align(sources.table("constraint_v4")[["gene_id", "loeuf", "s_het"]]),
                **_orthology(sources, index),
                **_expression_summaries(self.expression),
                **_counts(sources, index),
                "interactions": self.network.where_known(self.network.degree),
                "centrality": self.network.centrality(),
                "group_size": self.groups.largest(),
            }
        )
        self.measured = measured.assign(
            loeuf_filled=_filled(measured.loeuf, measured.loeuf_v2),
            s_het_filled=_filled(measured.s_het, -measured.loeuf_v2),
        )

    def by_gene(self, table: pd.DataFrame, genes: Genes) -> pd.DataFrame:
        """A table with a row for each gene of some gene models, as one with a row for each gene of the index."""
        return table.groupby(self.index.rows_of(genes)).first().reindex(range(len(self.index)))

    def paper_features(self, hidden: Array) -> pd.DataFrame:
        """`GENE_COLUMNS`, to which the diseases of the `hidden` genes are unknown."""
        classes, features = self.classes.mul(~hidden, axis=0), {}
        for mode in _MODES:
            marked = classes[mode].to_numpy(float)
            features[f"{mode}_partners"] = self.network.share(marked)
            features[f"{mode}_relatives"] = self.groups.share(marked)
            features[f"{mode}_resemblance"] = self._resemblance.to(marked).clip(0, 1)
            if f"{mode}_distance" in GENE_COLUMNS:
                features[f"{mode}_neighbours"] = self.network.neighbours(marked)
                features[f"{mode}_distance"] = self.network.distance(marked > 0)
        either = (classes.dominant | classes.recessive).to_numpy(float)
        features["disease_resemblance"] = self._resemblance.to(either).clip(0, 1)
        return self.measured.assign(**features)[list(GENE_COLUMNS)]

    @cached_property
    def _resemblance(self) -> Resemblance:
        traits = self.measured[_TRAITS].rank(pct=True).fillna(0.5)
        points = np.hstack([traits, _PROFILE_WEIGHT * expression_profile(self.expression)])
        return Resemblance.by_kernel(points, penalty=2, landmarks=600)


def _filled(values: pd.Series, stand_in: pd.Series) -> pd.Series:
    """Where a value is missing, the one that ranks as the gene's stand-in does among the genes that have both."""
    both = values.notna() & stand_in.notna()
    if not both.any():
        return values
    return values.fillna(pd.Series(np.interp(stand_in, np.sort(stand_in[both]), np.sort(values[both]))))


def _orthology(sources: Sources, index: GeneIndex) -> dict[str, pd.Series]:
    features = {}
    for species in ("mouse", "macaque"):
        closest = index.align(sources.table(f"dnds_{species}").sort_values("dn", kind="stable").assign(listed=1.0))
        features[f"dnds_{species}"] = closest.dn / closest.ds.where(closest.ds > 0)
        features[f"dn_{species}"] = closest.dn
        sure = (closest.orthology == "ortholog_one2one") & (closest.confidence == 1)
        features[f"{species}_orthologue"] = sure * closest.listed
    return features


def _expression_summaries(tpm: pd.DataFrame) -> dict[str, pd.Series]:
    """Summaries that mean the same whichever tissues a release of GTEx has."""
    total = tpm.sum(axis=1)
    entropy = entr(tpm.div(total.where(total > 0), axis=0)).sum(axis=1, min_count=1)
    return {
        "expression_median": tpm.median(axis=1),
        "expression_min": pd.Series(np.quantile(tpm, 0.1, axis=1)),
        "expression_max": tpm.max(axis=1),
        "expression_entropy": entropy / np.log(tpm.shape[1]),
    }


def _counts(sources: Sources, index: GeneIndex) -> pd.DataFrame:
    """From the sources that may be left out."""
    counts = pd.DataFrame(np.nan, range(len(index)), ["paralog_count", "mirnas"])
    if "paralogs" in sources:
        counts["paralog_count"] = index.align(sources.table("paralogs")).n_paralogs
    if "mirna" in sources:
        targets = sources.table("mirna")
        counts["mirnas"] = targets.n_mirna.groupby(index.rows_named(targets.symbol)).max()
    return counts
