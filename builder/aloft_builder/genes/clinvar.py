"""ClinVar's assertions, and where its pathogenic alleles lie in each protein."""

import numpy as np
import pandas as pd

from aloft_builder.genes.alleles import around_exons, keyed, may_truncate
from aloft_builder.sources import Sources
from aloft_core.arrays import Array
from aloft_core.consequence.stops import known_stops
from aloft_core.consequence.truncations import key_bases, key_locus
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.known_alleles import ClinVar
from aloft_core.genes.sequence import FLANK

_PATHOGENIC = r"(?i)(?:likely_)?pathogenic(?:$|[/|,])"
_STARS = {
    "practice_guideline": 4,
    "reviewed_by_expert_panel": 3,
    "criteria_provided,_multiple_submitters,_no_conflicts": 2,
    "criteria_provided,_single_submitter": 1,
    "criteria_provided,_conflicting_interpretations": 1,
    "criteria_provided,_conflicting_classifications": 1,
}


def clinvar(sources: Sources, models: GeneModels) -> ClinVar:
    """ClinVar's assertion on each allele that might truncate a protein."""
    table = keyed(sources.table("clinvar").dropna(subset="significance"), around_exons(models, FLANK))
    table = table[may_truncate(table["key"].to_numpy(), models)].sort_values("key").drop_duplicates("key")
    significance, significances = pd.factorize(table["significance"].str.replace("_", " "), sort=True)
    return ClinVar(
        key=table["key"].to_numpy(np.int64),
        variation_id=pd.to_numeric(table["variation_id"], errors="coerce").fillna(0).to_numpy(np.int32),
        significance=significance.astype(np.int16),
        significances=np.array(significances, str),
        stars=table["review_status"].astype("str").map(_STARS).fillna(0).to_numpy(np.int8),
        pathogenic=is_pathogenic(table).to_numpy(bool),
    )


def is_pathogenic(clinvar: pd.DataFrame) -> pd.Series:
    """Whether each of ClinVar's rows is pathogenic or likely pathogenic, with criteria and no conflict."""
    reviewed = [status for status in _STARS if "conflicting" not in status]
    return clinvar["significance"].str.match(_PATHOGENIC, na=False) & clinvar["review_status"].isin(reviewed)


def pathogenic_truncations(sources: Sources, models: GeneModels) -> tuple[Array, Array]:
    """The transcript and residue of each pathogenic stop or frameshift, once for each allele and transcript."""
    table = sources.table("clinvar")
    table = table[is_pathogenic(table) & table["consequence"].str.contains("nonsense|frameshift", na=False)]
    key = np.unique(keyed(table, around_exons(models, 0))["key"].to_numpy())
    substitution = key_bases(key)[0]
    stops = known_stops(models, key[substitution])
    _, transcript, offset = models.coding_pairs(key_locus(key[~substitution]))
    residue = (offset - models.transcripts.cds_start[transcript]) // 3
    return np.append(stops.transcript, transcript), np.append(stops.position, residue)
