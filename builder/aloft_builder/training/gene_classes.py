"""The classes of genes that the model learns and is tested on.

They do not follow the curation that decides `prediction`, so that accuracy stays comparable as that changes.
"""

import pandas as pd

from aloft_builder.sources import Sources
from aloft_builder.training.gene_index import GeneIndex
from aloft_core.arrays import Array

_MODERATE_OR_BETTER = ("moderate", "strong", "definitive")
_HAPLOINSUFFICIENT = "3"
_RECESSIVE = "30"
"""Two of ClinGen's dosage codes."""
_MONOALLELIC = "monoallelic_(autosomal|PAR)"


def gene_classes(sources: Sources, index: GeneIndex) -> pd.DataFrame:
    """For each gene of the index: whether it is `haploinsufficient`, `dominant` by any mechanism, or `recessive`.

    ClinGen and G2P decide, and the older lists where both are silent. `disease` is any of these, or a disease of a sex
    chromosome or of the mitochondria.
    """
    dosage, validity, g2p = (sources.table(name) for name in ("clingen_dosage", "clingen_validity", "g2p"))
    validity = validity[validity.classification.str.lower().isin(_MODERATE_OR_BETTER)]
    g2p = g2p[g2p.confidence.str.lower().isin(_MODERATE_OR_BETTER)]
    absent = g2p[g2p.consequence.str.contains("absent gene product", na=False)]

    def by_dosage(code: str) -> Array:
        return index.among(dosage.symbol[dosage.haploinsufficiency == code])

    def by_validity(*modes: str) -> Array:
        return index.among(validity.hgnc_id[validity.inheritance.isin(modes)])

    def by_g2p(table: pd.DataFrame, requirement: str) -> Array:
        return index.among(table.hgnc_id[table.allelic_requirement.str.match(requirement, na=False)])

    haploinsufficient = by_dosage(_HAPLOINSUFFICIENT) | by_g2p(absent, _MONOALLELIC)
    dominant = haploinsufficient | by_validity("AD", "SD") | by_g2p(g2p, _MONOALLELIC)
    recessive = by_dosage(_RECESSIVE) | by_validity("AR") | by_g2p(g2p, "biallelic")
    curated = dominant | recessive | by_validity("XL", "MT") | by_g2p(absent, "monoallelic_[XY]|mitochondrial")
    dominant |= ~curated & index.among(sources.table("dominant_list").symbol)
    recessive |= ~curated & index.among(sources.table("recessive_list").symbol)
    return pd.DataFrame(
        {
            "haploinsufficient": haploinsufficient,
            "dominant": dominant,
            "recessive": recessive,
            "disease": curated | dominant | recessive,
        }
    )
