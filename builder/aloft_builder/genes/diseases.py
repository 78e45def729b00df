"""HPO's modes of inheritance, and the names of each gene's diseases."""

import re

import numpy as np
import pandas as pd

from aloft_core.arrays import Array
from aloft_core.knowledge.curation import Mode
from aloft_core.terms import DISEASE_SEPARATOR

HPO_MODES = {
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


def without_risk_factors(hpo: pd.DataFrame, diseases: pd.DataFrame) -> pd.DataFrame:
    """HPO's rows, except those that call a susceptibility dominant.

    That says nothing of the gene's loss: C9 deficiency is recessive, though one allele of C9 is a risk factor.
    """
    susceptibilities = diseases["disease_id"][diseases["name"].str.contains("susceptibility", case=False, na=False)]
    return hpo[~((hpo["modes"] == Mode.DOMINANT) & hpo["disease_id"].isin(susceptibilities.unique()))]


def disease_names(tables: dict[str, pd.DataFrame], diseases: pd.DataFrame, graded: Array) -> Array:
    """Each gene's diseases as one text. Those that its loss most probably causes come first.

    The sources' `tables` have a `gene` and its `modes` in each row. `graded` has each gene's modes by ClinGen and G2P.
    """
    hpo = tables["hpo"]
    g2p = tables.get("g2p")
    recessive = (graded & (Mode.RECESSIVE | Mode.RECESSIVE_LOSS) > 0) & (graded & Mode.HAPLOINSUFFICIENT == 0)
    own_mode = np.select([recessive, graded > 0], [Mode.RECESSIVE, Mode.DOMINANT])
    hpo = hpo.assign(fits=hpo["modes"] == own_mode[hpo["gene"].to_numpy()])
    links = hpo.groupby(["gene", "disease_id"]).agg(fits=("fits", "any"), terms=("fits", "size")).reset_index()
    # Orphanet's diseases mostly repeat OMIM's.
    in_omim = links["disease_id"].str.startswith("OMIM:")
    links = links[in_omim | ~in_omim.groupby(links["gene"]).transform("any")]
    links = links.merge(diseases.drop_duplicates("disease_id")).assign(not_by_loss=False)
    if g2p is not None and "omim" in g2p:
        by_loss = g2p.groupby(["gene", "OMIM:" + g2p["omim"]])["absent"].any()
        links["not_by_loss"] = pd.MultiIndex.from_frame(links[["gene", "disease_id"]]).isin(by_loss.index[~by_loss])
    links["curated"] = _is_curated(links, tables["clingen_validity"]) if "clingen_validity" in tables else False
    order = {"not_by_loss": True, "fits": False, "curated": False, "terms": False}
    links = links.sort_values(list(order), ascending=list(order.values()), kind="stable")
    joined = links.drop_duplicates(["gene", "name"]).groupby("gene")["name"].agg(DISEASE_SEPARATOR.join)
    return joined.reindex(range(len(graded)), fill_value="").to_numpy(object)


def _is_curated(links: pd.DataFrame, validity: pd.DataFrame) -> list[bool]:
    """Whether each of HPO's names shares a word with ClinGen's names for the gene's diseases. They share no ID."""

    def words(name: str) -> set[str]:
        return set(re.findall("[a-z]{4,}", name.lower())) - {"syndrome", "disease", "autosomal", "with", "type"}

    curated = validity.dropna(subset="disease").groupby("gene")["disease"].agg(" ".join).map(words)
    return [
        bool(words(name) & curated.get(gene, set())) for gene, name in zip(links["gene"], links["name"], strict=True)
    ]
