"""The features of the gene stage, in the groups that an explanation shows.

Some are measured. The others say how like the *other* genes of each class a gene is, so its own class never reaches it.
"""

from collections.abc import Callable, Collection, Mapping
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri
from sklearn.utils.extmath import randomized_svd

from aloft_builder.model.gene_biology import Biology
from aloft_builder.model.knowledge import Knowledge
from aloft_builder.model.network import Groups
from aloft_builder.model.resemblance import Resemblance, expression_profile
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
"""How much each kind of trait counts in the overall likeness of two genes."""
_COMPONENTS = {"tissues": 10, "mouse_phenotypes": 60, "functions": 150}


class GeneFeatures:
    def __init__(
        self,
        knowledge: Knowledge,
        biology: Biology,
        more: Mapping[str, pd.DataFrame],
        added: Collection[str] = (),
        without: str = "",
    ) -> None:
        """`more` has measured features by group, and `added` names more of `GENE_COLUMNS`. A group can be left out."""
        self.knowledge, self.biology, self.more, self.added, self.without = knowledge, biology, more, added, without
        systems, tissues = biology.mouse_systems.members.toarray(), expression_profile(knowledge.expression)
        single = self._normalised(
            [
                *((GENE_COLUMNS[name].group, knowledge.measured[[name]]) for name in MEASURED),
                ("Population", biology.constraint),
                ("Conservation", biology.orthologues),
                ("Mouse", pd.DataFrame({"systems": systems.sum(axis=1)})),
                *more.items(),
            ]
        )
        profiles = [
            ("Mouse", pd.DataFrame(systems).add_prefix("system_")),
            ("Expression", pd.DataFrame(_main_axes(tissues - tissues.mean(axis=0), "tissues")).add_prefix("tissues_")),
        ]
        self._measured = single.join(self._normalised(profiles))
        traits = {
            "measured": single.to_numpy(),
            "tissues": tissues * (without != "Expression"),
            "mouse_systems": systems * (without != "Mouse"),
            "mouse_phenotypes": _components(biology.mouse_phenotypes, "mouse_phenotypes") * (without != "Mouse"),
            "functions": _components(biology.functions, "functions") * (without != "Function"),
        }
        self._points = np.hstack([_scaled(values, _VARIANCE[name]) for name, values in traits.items()])
        self._likeness: list[tuple[str, str, Callable[[Array], Array]]] = [
            ("Network", "partners", knowledge.network.share),
            ("Network", "wider_partners", knowledge.network.wider_share),
            ("Gene family", "relatives", knowledge.groups.smoothed_share),
            ("Function", "terms", biology.functions.smoothed_share),
            ("Function", "function", Resemblance.by_kernel(_scaled(traits["functions"], 1), 1, 700).to_other_parts),
            ("Mouse", "mouse_terms", biology.mouse_phenotypes.smoothed_share),
            ("Mouse", "mouse_systems", Resemblance.linear(systems, 10).to_other_parts),
            ("Resemblance", "overall", Resemblance.by_kernel(self._points, 1, 1000).to),
        ]

    def changed(self, biology: Biology | None = None, without: str = "") -> "GeneFeatures":
        return GeneFeatures(self.knowledge, biology or self.biology, self.more, self.added, without)

    def table(self, hidden: Array) -> pd.DataFrame:
        """Genes by (group, feature), as normal scores. The classes of the `hidden` genes are unknown to it."""
        classes = self.knowledge.classes.assign(tolerant=self.biology.tolerant).mul(~hidden, axis=0)
        marks = classes[["recessive", "haploinsufficient", "dominant", "tolerant"]].astype(float)
        tables = [
            (group, pd.DataFrame({f"{kind}_{name}": likeness(marks[kind].to_numpy()) for kind in marks}))
            for group, name, likeness in self._likeness
        ]
        contrast = partial(_contrast, self._points)
        contrasts = {
            "disease_or_tolerant": contrast(classes.recessive | classes.dominant, classes.tolerant),
            "haploinsufficient_or_recessive": contrast(classes.haploinsufficient, classes.recessive),
        }
        tables.append(("Resemblance", pd.DataFrame(contrasts)))
        if self.added:
            paper = self.knowledge.paper_features(hidden)
            tables += [(GENE_COLUMNS[name].group, paper[[name]].add_prefix("added_")) for name in self.added]
        return self._measured.join(self._normalised(tables))

    def _normalised(self, tables: list[tuple[str, pd.DataFrame]]) -> pd.DataFrame:
        """Each value as the normal score of its rank. One that is missing counts as the median."""
        kept = {(group, name): table[name] for group, table in tables if group != self.without for name in table}
        table = pd.DataFrame(kept).astype(float)
        share = (table.rank() / (table.count() + 1)).fillna(0.5).clip(0.002, 0.998)
        return pd.DataFrame(ndtri(share))


def _contrast(points: Array, one: pd.Series, other: pd.Series) -> Array:
    """How much more each gene is like the genes of one class than like those of another."""
    among = (one | other).to_numpy()
    return Resemblance.linear(points, 4, among).to(one.to_numpy(float), among)


def _components(groups: Groups, name: str) -> Array:
    """The main axes along which genes differ in their terms. A rare term counts more, as in a text search."""
    used = np.flatnonzero(groups.informative)
    if not len(used):
        return np.zeros((groups.members.shape[0], 0))
    weighted = groups.members[:, used] @ sparse.diags_array(np.log(groups.members.shape[0] / groups.size[used]))
    length = np.sqrt((weighted * weighted).sum(axis=1))
    return _main_axes(sparse.diags_array(1 / np.maximum(length, 1e-9)) @ weighted, name)


def _main_axes(values: Array, name: str) -> Array:
    axes, sizes, _ = randomized_svd(values, _COMPONENTS[name], random_state=0)
    # Rounded, so that genes with the same values tie.
    return np.asarray((axes * sizes).round(9))


def _scaled(values: Array, variance: float) -> Array:
    """Centred, and with this variance in all columns together."""
    return np.asarray((values - values.mean(axis=0)) * np.sqrt(variance / (values.var(axis=0).sum() or 1)))
