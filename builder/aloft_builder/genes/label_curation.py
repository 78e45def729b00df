"""How each gene causes disease, by ClinGen and G2P, and by the older lists where those two are silent."""

import numpy as np
import pandas as pd

from aloft_builder.genes.gene_index import GeneIndex
from aloft_builder.sources import Sources
from aloft_core.arrays import Array
from aloft_core.genes.gene_models import Genes, contig_at
from aloft_core.genes.genome import Assembly
from aloft_core.terms import Inheritance

_MODERATE_OR_BETTER = ("moderate", "strong", "definitive")
_HAPLOINSUFFICIENT, _RECESSIVE = "3", "30"
"""Two of ClinGen's dosage codes."""


def read_curation(sources: Sources, index: GeneIndex) -> pd.DataFrame:
    """For each gene of the index, whether it is:

    - `haploinsufficient`;
    - `dominant` by any mechanism, and `recessive`, both with the older lists;
    - `other_dominant`: curated as dominant, but not as haploinsufficient;
    - `recessive_loss`: curated as recessive, with no doubt that this is how its loss is inherited;
    - `hemizygous_loss`: curated on X or in the mitochondria, and `heterozygous_x` where one X of two is too few.
    """
    dosage, validity, g2p = (sources.table(name) for name in ("clingen_dosage", "clingen_validity", "g2p"))
    validity = validity[validity.classification.str.lower().isin(_MODERATE_OR_BETTER)]
    g2p = g2p[g2p.confidence.str.lower().isin(_MODERATE_OR_BETTER)]
    dosage = dosage.assign(row=index.rows_named(dosage.symbol))
    validity, g2p = (table.assign(row=index.rows_named(table.hgnc_id)) for table in (validity, g2p))
    absent = g2p[g2p.consequence.str.contains("absent gene product", na=False)]

    def by_dosage(code: str) -> Array:
        return index.marking(dosage.row[dosage.haploinsufficiency == code])

    def by_validity(*modes: str) -> Array:
        return index.marking(validity.row[validity.inheritance.isin(modes)])

    def by_g2p(table: pd.DataFrame, requirement: str) -> Array:
        return index.marking(table.row[table.allelic_requirement.str.match(requirement, na=False)])

    haploinsufficient = by_dosage(_HAPLOINSUFFICIENT) | by_g2p(absent, "monoallelic_(autosomal|PAR)")
    dominant = haploinsufficient | by_validity("AD", "SD") | by_g2p(g2p, "monoallelic_(autosomal|PAR)")
    both_copies_lost = by_dosage(_RECESSIVE) | by_g2p(absent, "biallelic")
    recessive = both_copies_lost | by_validity("AR") | by_g2p(g2p, "biallelic")
    hemizygous = by_validity("XL", "MT") | by_g2p(absent, "monoallelic_[XY]|mitochondrial")
    uncurated = ~(dominant | recessive | hemizygous)
    return pd.DataFrame(
        {
            "haploinsufficient": haploinsufficient,
            "dominant": dominant | uncurated & index.among(sources.table("dominant_list").symbol),
            "recessive": recessive | uncurated & index.among(sources.table("recessive_list").symbol),
            "other_dominant": dominant & ~haploinsufficient,
            "recessive_loss": both_copies_lost | recessive & (haploinsufficient | ~dominant),
            "hemizygous_loss": hemizygous,
            "heterozygous_x": by_g2p(absent, "monoallelic_X_het"),
        }
    )


def inheritance(curation: pd.DataFrame, genes: Genes, assembly: Assembly) -> Array:
    """The value of `Inheritance` for each gene, from its row of the curation."""
    contig, pairs_with_y = contig_at(genes.start), assembly.is_paired("X", genes.start, genes.end)
    # G2P files the genes that X shares with Y under X, though everyone has two copies of them.
    dominant = curation.haploinsufficient.to_numpy() | pairs_with_y & curation.heterozygous_x.to_numpy()
    recessive = curation.recessive_loss.to_numpy() | pairs_with_y & curation.hemizygous_loss.to_numpy()
    curated = dominant | recessive | curation.hemizygous_loss.to_numpy()
    modes = {
        Inheritance.X_LINKED: curated & (contig == "X") & ~pairs_with_y,
        Inheritance.Y_LINKED: curated & (contig == "Y"),
        Inheritance.MITOCHONDRIAL: curated & (contig == "MT"),
        Inheritance.BOTH: dominant & recessive,
        Inheritance.DOMINANT: dominant,
        Inheritance.RECESSIVE: recessive,
    }
    return np.select(list(modes.values()), [mode.value for mode in modes], Inheritance.UNKNOWN.value)
