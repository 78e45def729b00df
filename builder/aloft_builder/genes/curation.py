"""How each gene causes disease, by ClinGen, G2P and HPO: from each source that arrived, or else the built-in data."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from aloft_builder.genes.carrying import BuiltIn
from aloft_builder.genes.gene_names import genes_by_name
from aloft_builder.sources import Sources
from aloft_core.arrays import Array, offsets, take
from aloft_core.genes.annotation import Annotation
from aloft_core.genes.curation import Curation, Mode
from aloft_core.model.inheritance import with_inheritance
from aloft_core.terms import DISEASE_SEPARATOR

_MODERATE_OR_BETTER = ("moderate", "strong", "definitive")
_DOSAGE_CODES = {"3": Mode.HAPLOINSUFFICIENT, "30": Mode.RECESSIVE_LOSS}
_VALIDITY_MODES = {
    "AD": Mode.DOMINANT,
    "SD": Mode.DOMINANT,
    "AR": Mode.RECESSIVE,
    "XL": Mode.HEMIZYGOUS,
    "MT": Mode.HEMIZYGOUS,
}
_HPO_MODES = {
    "HP:0000006": Mode.DOMINANT,
    "HP:0012274": Mode.DOMINANT,  # With paternal imprinting.
    "HP:0012275": Mode.DOMINANT,  # With maternal imprinting.
    "HP:0034340": Mode.DOMINANT,  # Pseudoautosomal.
    "HP:0000007": Mode.RECESSIVE,
    "HP:0034341": Mode.RECESSIVE,  # Pseudoautosomal.
    "HP:0001417": Mode.HEMIZYGOUS,  # X-linked.
    "HP:0001419": Mode.HEMIZYGOUS,  # X-linked recessive.
    "HP:0001423": Mode.X_DOMINANT,
    "HP:0001427": Mode.HEMIZYGOUS,  # Mitochondrial.
    "HP:0001450": Mode.HEMIZYGOUS,  # Y-linked.
}


def curated(
    annotation: Annotation, sources: Sources, names: pd.DataFrame, built_in: BuiltIn | None = None
) -> Annotation:
    """The annotation with its curation, and the inheritance that follows from that and from its ClinVar.

    `names` has the `name`, `rank` and `gene` of every name that a gene may be asked for by.
    """
    genes, by_symbol = annotation.models.genes, genes_by_name(names)
    earlier = built_in.annotation.curation if built_in else Curation()
    same_gene = built_in.gene if built_in else np.full(len(genes.id), -1)
    has_hpo = "hpo_genes" in sources and "hpo_diseases" in sources

    def modes_by(source: str, table: pd.DataFrame | None) -> Array:
        if table is None:
            return take(getattr(earlier, source), same_gene, 0).astype(np.int8)
        said = table.assign(name=table["symbol"].str.upper()).dropna(subset="modes").merge(by_symbol, on="name")
        modes = np.zeros(len(genes.id), np.int8)
        np.bitwise_or.at(modes, said["gene"].to_numpy(), said["modes"].to_numpy(np.int8))
        return modes

    tables = {name: read(sources.table(name)) if name in sources else None for name, read in _READERS.items()}
    diseases = np.full(len(genes.id), "", object)
    if has_hpo:
        hpo = sources.table("hpo_genes")
        tables["hpo"] = hpo.assign(modes=hpo["term"].map(_HPO_MODES))
        named = _disease_names(hpo, sources.table("hpo_diseases")).merge(by_symbol, on="name")
        diseases[named["gene"].to_numpy()] = named["diseases"].to_numpy()
    else:
        tables["hpo"] = None
        diseases[same_gene >= 0] = earlier.listed_diseases(same_gene[same_gene >= 0])
    encoded = [text.encode() for text in diseases]
    curation = Curation(
        **{name: modes_by(name, table) for name, table in tables.items()},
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

    one_copy, hemizygous = requires("monoallelic_(autosomal|PAR)"), requires("monoallelic_[XY]|mitochondrial")
    said = {
        Mode.DOMINANT: one_copy,
        Mode.HAPLOINSUFFICIENT: one_copy & absent,
        Mode.RECESSIVE: requires("biallelic"),
        Mode.RECESSIVE_LOSS: requires("biallelic") & absent,
        Mode.HEMIZYGOUS: hemizygous & absent,
        Mode.HEMIZYGOUS_NOT_BY_LOSS: hemizygous & ~absent,
        Mode.X_DOMINANT: requires("monoallelic_X_het") & absent,
    }
    return table.assign(modes=sum(where * int(mode) for mode, where in said.items()))


_READERS: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "clingen_dosage": _dosage,
    "clingen_validity": _validity,
    "g2p": _g2p,
}
"""Each gives the rows of its source that count, with their `modes`."""


def _disease_names(hpo: pd.DataFrame, diseases: pd.DataFrame) -> pd.DataFrame:
    """Each gene's diseases as one text, the most fully described first. Orphanet's mostly repeat OMIM's."""
    links = hpo.groupby(["symbol", "disease_id"]).size().reset_index(name="terms")
    in_omim = links["disease_id"].str.startswith("OMIM:")
    links = links[in_omim | ~in_omim.groupby(links["symbol"]).transform("any")]
    links = links.merge(diseases.drop_duplicates("disease_id")).sort_values("terms", ascending=False, kind="stable")
    joined = links.drop_duplicates(["symbol", "name"]).groupby("symbol")["name"].agg(DISEASE_SEPARATOR.join)
    return pd.DataFrame({"name": joined.index.str.upper(), "diseases": joined.to_numpy()})
