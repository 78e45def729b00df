"""ClinVar's assertions: from its VCF if that is available, and else from the built-in data."""

import numpy as np
import pandas as pd

from aloft_builder.genes.alleles import around_exons, contigs_of, keyed, may_truncate
from aloft_builder.sources import Sources
from aloft_core.arrays import Array, Spans
from aloft_core.consequence.truncations import key_locus
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.genome import ORIGIN, SLOT
from aloft_core.genes.sequence import FLANK
from aloft_core.knowledge.known_alleles import AlleleKind, ClinVar
from aloft_core.terms import is_pathogenic_assertion

_STARS = {
    "practice_guideline": 4,
    "reviewed_by_expert_panel": 3,
    "criteria_provided,_multiple_submitters,_no_conflicts": 2,
    "criteria_provided,_single_submitter": 1,
    "criteria_provided,_conflicting_interpretations": 1,
    "criteria_provided,_conflicting_classifications": 1,
}
_KINDS = {
    AlleleKind.TRUNCATION: "nonsense|frameshift",
    AlleleKind.SPLICE_SITE: "splice_donor|splice_acceptor",
    AlleleKind.MISSENSE: "missense|inframe",
}
"""An allele gets the first of these kinds that its consequence on any transcript matches."""


def clinvar(sources: Sources, models: GeneModels, built_in: ClinVar | None = None) -> ClinVar:
    """On the contigs of the gene models: every pathogenic allele, and any assertion on one that might truncate."""
    origins = np.array([ORIGIN[contig] for contig in contigs_of(models)])
    contigs = Spans.merging(origins, origins + SLOT)
    if "clinvar" not in sources:
        known = ClinVar() if built_in is None else built_in
        return known[contigs.index(key_locus(known.key)) >= 0]

    table = sources.table("clinvar").dropna(subset="significance")
    asserted = _calls_pathogenic(table)
    others = keyed(table[~asserted], around_exons(models, FLANK))
    table = pd.concat([keyed(table[asserted], contigs), others[may_truncate(others["key"].to_numpy(), models)]])
    table["stars"] = table["review_status"].astype("str").map(_STARS).fillna(0)
    table = table.sort_values(["key", "stars"], ascending=[True, False]).drop_duplicates("key")
    significance, significances = pd.factorize(table["significance"].str.replace("_", " "), sort=True)
    return ClinVar(
        key=table["key"].to_numpy(np.int64),
        variation_id=pd.to_numeric(table["variation_id"], errors="coerce").fillna(0).to_numpy(np.int32),
        significance=significance.astype(np.int16),
        significances=np.array(significances, str),
        stars=table["stars"].to_numpy(np.int8),
        pathogenic=is_pathogenic(table).to_numpy(bool),
        kind=_kinds(table["consequence"]),
    )


def is_pathogenic(clinvar: pd.DataFrame) -> pd.Series:
    """Whether each of ClinVar's rows is pathogenic or likely pathogenic, with criteria and no conflict."""
    reviewed = [status for status in _STARS if "conflicting" not in status]
    return _calls_pathogenic(clinvar) & clinvar["review_status"].isin(reviewed)


def _calls_pathogenic(clinvar: pd.DataFrame) -> pd.Series:
    significance = clinvar["significance"]
    return significance.isin([text for text in significance.dropna().unique() if is_pathogenic_assertion(text)])


def _kinds(consequence: pd.Series) -> Array:
    matches = [consequence.astype("str").str.contains(pattern, na=False) for pattern in _KINDS.values()]
    return np.select(matches, list(_KINDS), AlleleKind.OTHER).astype(np.int8)
