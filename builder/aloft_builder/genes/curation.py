"""How each gene causes disease, by ClinGen, G2P and HPO: from each source that arrived, or else the built-in data."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from aloft_builder.genes.diseases import HPO_MODES, disease_names, without_risk_factors
from aloft_builder.genes.gene_names import genes_by_name
from aloft_builder.genes.matching import BuiltIn
from aloft_builder.sources import Sources
from aloft_core.arrays import Array, offsets, take
from aloft_core.knowledge.annotation import Annotation
from aloft_core.knowledge.curation import Curation, Mode
from aloft_core.knowledge.inheritance import with_inheritance

_MODERATE_OR_BETTER = ("moderate", "strong", "definitive")
_DOSAGE_CODES = {"3": Mode.HAPLOINSUFFICIENT, "30": Mode.RECESSIVE_LOSS}
_VALIDITY_MODES = {
    "AD": Mode.DOMINANT,
    "SD": Mode.DOMINANT | Mode.SEMIDOMINANT,
    "AR": Mode.RECESSIVE,
    "XL": Mode.HEMIZYGOUS,
    "MT": Mode.HEMIZYGOUS,
}


def curated(
    annotation: Annotation, sources: Sources, names: pd.DataFrame, built_in: BuiltIn | None = None
) -> Annotation:
    """The annotation with its curation, and the inheritance that follows from that and from its ClinVar.

    `names` has the `name`, `rank` and `gene` of every name that a gene may be asked for by.
    """
    genes = annotation.models.genes
    by_symbol = genes_by_name(names)
    earlier = built_in.annotation.curation if built_in else Curation()
    same_gene = built_in.gene if built_in else np.full(len(genes.id), -1)

    def read(source: str, with_modes: Callable[[pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
        table = with_modes(sources.table(source))
        return table.assign(name=table["symbol"].str.upper()).merge(by_symbol, on="name").drop(columns="name")

    def modes_by(source: str) -> Array:
        if source not in tables:
            return take(getattr(earlier, source), same_gene, 0).astype(np.int16)
        modes = np.zeros(len(genes.id), np.int16)
        np.bitwise_or.at(modes, tables[source]["gene"].to_numpy(), tables[source]["modes"].fillna(0).to_numpy(np.int16))
        return modes

    tables = {source: read(source, with_modes) for source, with_modes in _GRADED.items() if source in sources}
    graded = {source: modes_by(source) for source in _GRADED}
    if "hpo_genes" in sources and "hpo_diseases" in sources:
        tables["hpo"] = read("hpo_genes", lambda table: table.assign(modes=table["term"].map(HPO_MODES)))
        any_graded = np.bitwise_or.reduce(list(graded.values()))
        diseases = disease_names(tables, sources.table("hpo_diseases"), any_graded)
        tables["hpo"] = without_risk_factors(tables["hpo"], sources.table("hpo_diseases"))
    else:
        diseases = np.full(len(genes.id), "", object)
        diseases[same_gene >= 0] = earlier.listed_diseases(same_gene[same_gene >= 0])
    encoded = [text.encode() for text in diseases]
    curation = Curation(
        **graded,
        hpo=modes_by("hpo"),
        disease_text=np.frombuffer(b"".join(encoded), np.uint8),
        disease_start=offsets(np.array(list(map(len, encoded)))),
    )
    return with_inheritance(replace(annotation, curation=curation))


def _dosage(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(modes=table["haploinsufficiency"].map(_DOSAGE_CODES))


def _validity(table: pd.DataFrame) -> pd.DataFrame:
    table = table[table["classification"].str.lower().isin(_MODERATE_OR_BETTER)]
    return table.assign(modes=table["inheritance"].map(_VALIDITY_MODES))


def _g2p(table: pd.DataFrame) -> pd.DataFrame:
    table = table[table["confidence"].str.lower().isin(_MODERATE_OR_BETTER)]
    absent = table["consequence"].str.contains("absent gene product", na=False)

    def requires(pattern: str) -> pd.Series:
        return table["allelic_requirement"].str.match(pattern, na=False)

    one_copy = requires("monoallelic_(autosomal|PAR)")
    hemizygous = requires("monoallelic_[XY]|mitochondrial")
    said = {
        Mode.DOMINANT: one_copy,
        Mode.HAPLOINSUFFICIENT: one_copy & absent,
        Mode.RECESSIVE: requires("biallelic"),
        Mode.RECESSIVE_LOSS: requires("biallelic") & absent,
        Mode.HEMIZYGOUS: hemizygous & absent,
        Mode.HEMIZYGOUS_NOT_BY_LOSS: hemizygous & ~absent,
        Mode.X_DOMINANT: requires("monoallelic_X_het") & absent,
    }
    return table.assign(absent=absent, modes=sum(where * int(mode) for mode, where in said.items()))


_GRADED: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "clingen_dosage": _dosage,
    "clingen_validity": _validity,
    "g2p": _g2p,
}
"""The sources that grade their evidence. Each function gives the rows that count, with their `modes`."""
