"""What is known of each gene. It is worked out for the whole genome, so it is the same in a build of any part."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import entr

from aloft_builder.genes.gene_index import GeneIndex
from aloft_builder.genes.label_curation import inheritance, read_curation
from aloft_builder.genes.network import Groups, Network
from aloft_builder.genes.resemblance import Resemblance
from aloft_builder.sources import Sources
from aloft_core.arrays import Array
from aloft_core.flags import Flag
from aloft_core.genes.annotation import GeneFacts
from aloft_core.genes.gene_models import Genes
from aloft_core.genes.genome import Assembly
from aloft_core.model.gene_columns import GENE_COLUMNS

_GNOMAD_2 = {
    "oe_lof_upper": "loeuf_v2",
    "pLI": "pli",
    "pRec": "prec",
    "pNull": "pnull",
    "oe_lof": "lof_oe",
    "oe_mis": "missense_oe",
    "oe_mis_pphen": "damaging_missense_oe",
    "mis_z": "missense_z",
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
_DEFINED_BY_DISEASE = "complementation group|syndrome|disease|tumor suppressor"
"""HGNC groups whose mere membership would give a gene's label away."""
_MODES = ("recessive", "dominant", "haploinsufficient")


def gene_facts(sources: Sources, genes: Genes) -> GeneFacts:
    return Knowledge(sources).facts(genes)


class Knowledge:
    """The gene-level sources, read once and joined by gene."""

    def __init__(self, sources: Sources) -> None:
        constraint, pairs = sources.table("constraint"), sources.table("interactions")
        self.assembly = sources.assembly
        self.index = index = GeneIndex(sources.table("hgnc"), constraint)
        self.curation = read_curation(sources, index)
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
        self.resemblance = Resemblance(self.measured[_TRAITS], self.expression)

    def without(self, group: str) -> Self:
        """The same, but genes resemble each other in nothing of one group of features."""
        traits = [name for name in _TRAITS if GENE_COLUMNS[name].group != group]
        if traits == _TRAITS:
            return self
        other = copy(self)
        other.resemblance = Resemblance(self.measured[traits], self.expression * (group != "Expression"))
        return other

    def facts(self, genes: Genes, hidden: Sequence[int] | Array = (), on: Assembly | None = None) -> GeneFacts:
        """The facts of these genes. To the features, the diseases of the `hidden` ones among them are unknown."""
        rows = self.index.rows_of(genes)
        visible = ~np.isin(np.arange(len(self.index)), rows[np.asarray(hidden, int)])
        table = self.measured.assign(**self._associations(self.curation.mul(visible, axis=0))).reindex(rows)
        flags = (table.paralog_count > 0) * Flag.PARALOGS | (table.pseudogenes > 0) * Flag.PSEUDOGENES
        curation = self.curation_of(genes)
        names = self.index.align(self.index.hgnc[["gene_id", "name"]])["name"].reindex(rows).fillna("")
        return GeneFacts(
            name=np.array([name.encode() for name in names], bytes),
            inheritance=inheritance(curation, genes, on or self.assembly),
            flags=flags.to_numpy(np.int64) | curation.other_dominant.to_numpy(np.int64) * Flag.OTHER_DOMINANT_DISEASE,
            feature_names=np.array(list(GENE_COLUMNS)),
            features=table[list(GENE_COLUMNS)].to_numpy(np.float32),
            tissues=np.array(self.expression.columns, str),
            expression=self.expression.reindex(rows).to_numpy(np.float32),
        )

    def curation_of(self, genes: Genes) -> pd.DataFrame:
        return self.curation.reindex(self.index.rows_of(genes), fill_value=False).reset_index(drop=True)

    def _associations(self, curation: pd.DataFrame) -> dict[str, Array]:
        features = {}
        for mode in _MODES:
            marked = curation[mode].to_numpy(float)
            features[f"{mode}_partners"] = self.network.share(marked)
            features[f"{mode}_relatives"] = self.groups.share(marked)
            features[f"{mode}_resemblance"] = self.resemblance.to(marked)
            if f"{mode}_distance" in GENE_COLUMNS:
                features[f"{mode}_neighbours"] = self.network.neighbours(marked)
                features[f"{mode}_distance"] = self.network.distance(marked > 0)
        features["disease_resemblance"] = self.resemblance.to((curation.dominant | curation.recessive).to_numpy(float))
        return features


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
    """The sources that only annotate, and that a build may leave out."""
    counts = pd.DataFrame(np.nan, range(len(index)), ["paralog_count", "pseudogenes", "mirnas"])
    if "paralogs" in sources:
        counts["paralog_count"] = index.align(sources.table("paralogs")).n_paralogs
    if "pseudogenes" in sources:
        counts["pseudogenes"] = index.align(sources.table("pseudogenes").assign(listed=1.0)).listed
    if "mirna" in sources:
        targets = sources.table("mirna")
        counts["mirnas"] = targets.n_mirna.groupby(index.rows_named(targets.symbol)).max()
    return counts
