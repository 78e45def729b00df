"""The features of the gene stage, in the groups that an explanation shows.

Some are measured. The others are a gene's similarity to the *other* genes of each class, so its own class cannot leak.
"""

from collections.abc import Callable, Collection, Mapping
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri
from sklearn.utils.extmath import randomized_svd

from aloft_builder.training.gene_biology import Biology
from aloft_builder.training.gene_data import GeneData
from aloft_builder.training.network import GeneSets
from aloft_builder.training.resemblance import Resemblance, expression_profile
from aloft_core.arrays import Array
from aloft_core.model.gene_columns import GENE_COLUMNS

GROUPS = {
    "Population": "Selection against damaging variants of the gene in people (gnomAD)",
    "Conservation": "Conservation of the gene in other species",
    "Mouse": "Phenotypes of mice that lack the gene",
    "Function": "What the protein does, and where (Gene Ontology)",
    "Network": "The proteins that it binds, and their diseases",
    "Expression": "Where and how strongly the gene is expressed",
    "Gene family": "The gene's paralogs and family, and their diseases",
    "Gene size": "The gene's length, exons and isoforms",
    "Resemblance": "Overall likeness to other recessive, dominant and dispensable genes",
}
MEASURED = (
    "loeuf_filled", "s_het_filled", "loeuf_v2", "pli", "prec", "pnull", "lof_oe", "missense_oe",
    "damaging_missense_oe", "missense_z", "dnds_mouse", "dnds_macaque", "dn_mouse", "dn_macaque", "mouse_orthologue",
    "interactions", "centrality", "expression_median", "expression_min", "expression_max", "expression_entropy",
    "paralog_count", "group_size", "coding_length", "coding_exons", "gene_length",
)  # fmt: skip
"""Those of `GENE_COLUMNS` that the shipped model uses."""

_VARIANCE = {"measured": 1.5, "tissues": 0.3, "mouse_systems": 0.4, "mouse_phenotypes": 0.4, "functions": 0.7}
"""The total variance that each block of traits is scaled to, which is its weight in the overall similarity."""
_COMPONENTS = {"tissues": 10, "mouse_phenotypes": 60, "functions": 150}


class GeneFeatures:
    def __init__(
        self,
        gene_data: GeneData,
        biology: Biology,
        extra: Mapping[str, pd.DataFrame],
        added: Collection[str] = (),
        without: str = "",
    ) -> None:
        """`extra` has measured features by group. `added` names more of `GENE_COLUMNS`. `without` drops a group."""
        self.gene_data = gene_data
        self.biology = biology
        self.extra = extra
        self.added = added
        self.without = without
        systems = biology.mouse_systems.members.toarray()
        tissues = expression_profile(gene_data.expression)
        scalars = self._rank_normalised(
            [
                *((GENE_COLUMNS[name].group, gene_data.measured[[name]]) for name in MEASURED),
                ("Population", biology.constraint),
                ("Conservation", biology.orthologues),
                ("Mouse", pd.DataFrame({"systems": systems.sum(axis=1)})),
                *extra.items(),
            ]
        )
        tissue_components = _svd_components(tissues - tissues.mean(axis=0), "tissues")
        profiles = [
            ("Mouse", pd.DataFrame(systems).add_prefix("system_")),
            ("Expression", pd.DataFrame(tissue_components).add_prefix("tissues_")),
        ]
        self._measured = scalars.join(self._rank_normalised(profiles))
        traits = {
            "measured": scalars.to_numpy(),
            # A group that is left out is set to 0.
            "tissues": tissues * (without != "Expression"),
            "mouse_systems": systems * (without != "Mouse"),
            "mouse_phenotypes": _term_components(biology.mouse_phenotypes, "mouse_phenotypes") * (without != "Mouse"),
            "functions": _term_components(biology.functions, "functions") * (without != "Function"),
        }
        self._points = np.hstack([_scaled(values, _VARIANCE[name]) for name, values in traits.items()])
        functions = _scaled(traits["functions"], 1)
        self._similarities: list[tuple[str, str, Callable[[Array], Array]]] = [
            ("Network", "partners", gene_data.network.share),
            ("Network", "wider_partners", gene_data.network.second_degree_share),
            ("Gene family", "relatives", gene_data.families.smoothed_share),
            ("Function", "terms", biology.functions.smoothed_share),
            ("Function", "function", Resemblance.by_kernel(functions, penalty=1, landmarks=700).cross_fitted),
            ("Mouse", "mouse_terms", biology.mouse_phenotypes.smoothed_share),
            ("Mouse", "mouse_systems", Resemblance.linear(systems, penalty=10).cross_fitted),
            ("Resemblance", "overall", Resemblance.by_kernel(self._points, penalty=1, landmarks=1000).leave_one_out),
        ]

    def changed(self, biology: Biology | None = None, without: str = "") -> "GeneFeatures":
        """The same features from other sources, or without one group, for the evaluation."""
        return GeneFeatures(self.gene_data, biology or self.biology, self.extra, self.added, without)

    def table(self, hidden: Array) -> pd.DataFrame:
        """Genes by (group, feature), as normal scores. The classes of the `hidden` genes are unknown to it."""
        classes = self.gene_data.classes.assign(tolerant=self.biology.tolerant).mul(~hidden, axis=0)
        in_class = classes[["recessive", "haploinsufficient", "dominant", "tolerant"]].astype(float)
        tables = [
            (group, pd.DataFrame({f"{kind}_{name}": similarity(in_class[kind].to_numpy()) for kind in in_class}))
            for group, name, similarity in self._similarities
        ]
        contrast = partial(_contrast, self._points)
        contrasts = {
            "disease_or_tolerant": contrast(classes.recessive | classes.dominant, classes.tolerant),
            "haploinsufficient_or_recessive": contrast(classes.haploinsufficient, classes.recessive),
        }
        tables.append(("Resemblance", pd.DataFrame(contrasts)))
        if self.added:
            paper = self.gene_data.paper_features(hidden)
            tables += [(GENE_COLUMNS[name].group, paper[[name]].add_prefix("added_")) for name in self.added]
        return self._measured.join(self._rank_normalised(tables))

    def _rank_normalised(self, tables: list[tuple[str, pd.DataFrame]]) -> pd.DataFrame:
        """The rank-based inverse normal transform of each column. A missing value counts as the median."""
        kept = {(group, name): table[name] for group, table in tables if group != self.without for name in table}
        table = pd.DataFrame(kept).astype(float)
        share = (table.rank() / (table.count() + 1)).fillna(0.5).clip(0.002, 0.998)
        return pd.DataFrame(ndtri(share))


def _contrast(points: Array, one: pd.Series, other: pd.Series) -> Array:
    """A ridge regression between two classes, as a leave-one-out prediction for every gene."""
    among = (one | other).to_numpy()
    return Resemblance.linear(points, penalty=4, among=among).leave_one_out(one.to_numpy(float), among)


def _term_components(sets: GeneSets, name: str) -> Array:
    """Latent semantic analysis of genes' terms: the SVD of their memberships, weighted by inverse frequency."""
    used = np.flatnonzero(sets.informative)
    if not len(used):
        return np.zeros((sets.members.shape[0], 0))
    weighted = sets.members[:, used] @ sparse.diags_array(np.log(sets.members.shape[0] / sets.size[used]))
    length = np.sqrt((weighted * weighted).sum(axis=1))
    return _svd_components(sparse.diags_array(1 / np.maximum(length, 1e-9)) @ weighted, name)


def _svd_components(values: Array, name: str) -> Array:
    axes, singular_values, _ = randomized_svd(values, _COMPONENTS[name], random_state=0)
    # Rounded, so that genes with the same values tie.
    return np.asarray((axes * singular_values).round(9))


def _scaled(values: Array, variance: float) -> Array:
    """Centred, and with this variance in all columns together."""
    return np.asarray((values - values.mean(axis=0)) * np.sqrt(variance / (values.var(axis=0).sum() or 1)))
