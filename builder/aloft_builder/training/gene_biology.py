"""What the gene stage reads beyond the paper's features: mouse phenotypes, function, orthologues and constraint."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from aloft_builder.sources import Sources
from aloft_builder.training.gene_data import GeneData
from aloft_builder.training.gene_index import GeneIndex
from aloft_builder.training.network import GeneSets
from aloft_core.arrays import Array
from aloft_core.genes.gene_models import GeneModels

_LEAKY_EVIDENCE_CODES = ("IMP", "IGI", "HMP", "HGI", "TAS", "NAS", "IC")
"""GO's evidence codes for mutant phenotypes and authors' statements. They may come from patients, and leak labels."""
_KNOCKOUT_LISTS = ("knockouts_gnomad", "knockouts_elgh", "knockouts_biobank")
_CLADES = {
    "mammals": ("9258", "9544", "9598", "9615", "9685", "9796", "9823", "9913", "10090", "10116", "13616"),
    "other_tetrapods": ("8364", "9031", "28377"),
    "zebrafish": ("7955",),
    "fly_and_worm": ("6239", "7227"),
    "yeasts": ("4932", "284812"),
}
"""By NCBI's taxon IDs."""
_MISSENSE_PREDICTORS = ("am_pathogenicity", "esm1v_neg", "popeve_neg")


@dataclass(frozen=True)
class Biology:
    """Each table has a row for every gene of the index."""

    constraint: pd.DataFrame
    orthologues: pd.DataFrame
    mouse_systems: GeneSets
    """The top-level phenotypes of each gene's mouse orthologues."""
    mouse_phenotypes: GeneSets
    functions: GeneSets
    tolerant: Array
    """Whether the gene has human knockouts and no disease. Likeness to such genes is a feature, but this never is."""

    @classmethod
    def load(cls, sources: Sources, gene_data: GeneData) -> Self:
        index = gene_data.index
        mice = sources.table("mouse_systems")
        detailed = mice[["symbol", "mouse_gene"]].merge(sources.table("mouse_phenotypes"))
        go = sources.table("gene_ontology")
        go = go[go.qualifier.isna() & ~go.evidence.isin(_LEAKY_EVIDENCE_CODES)]
        knocked_out = pd.concat(sources.table(name).symbol for name in _KNOCKOUT_LISTS if name in sources)
        return cls(
            constraint=_constraint(index.align(sources.table("missense_constraint")), gene_data.measured.coding_length),
            orthologues=_orthologues(sources.table("orthologues"), index),
            mouse_systems=mouse_systems(mice, index),
            mouse_phenotypes=_sets_by_term(detailed, index),
            functions=_sets_by_term(go, index),
            tolerant=index.among(knocked_out) & ~gene_data.classes.disease.to_numpy(),
        )


def mouse_systems(table: pd.DataFrame, index: GeneIndex) -> GeneSets:
    """From MGI's table, in which `terms` lists the top-level phenotypes of a human `symbol`."""
    return _sets_by_term(table.assign(term=table.terms.str.findall(r"MP:\d+")).explode("term"), index)


def _sets_by_term(table: pd.DataFrame, index: GeneIndex) -> GeneSets:
    terms = table.term.set_axis(index.rows_named(table.symbol))
    return GeneSets(terms[terms.index >= 0].dropna(), len(index))


def _constraint(counts: pd.DataFrame, coding_length: pd.Series) -> pd.DataFrame:
    """Observed/expected ratios with pseudocounts, and the density of the most damaging missense changes."""
    table = {
        "confident_lof_oe": (counts.obs_p_misannot_80 + 1) / (counts.exp_p_misannot_80 + 1),
        "deleterious_missense_oe": (counts.obs_missense_avg + 2) / (counts.exp_missense_avg + 2),
        "expected_lof": counts.exp_p_misannot_80,
    }
    for name in _MISSENSE_PREDICTORS:
        observed, expected = counts[f"{name}_obs_99th"], counts[f"{name}_exp_99th"]
        table |= {f"{name}_oe": (observed + 2) / (expected + 2), f"{name}_density": expected / coding_length}
    return pd.DataFrame(table)


def _orthologues(pairs: pd.DataFrame, index: GeneIndex) -> pd.DataFrame:
    """The support for an orthologue in each clade, and whether other human genes share that orthologue."""
    pairs = pairs.assign(
        gene=index.rows_by_id(pairs.gene_id),
        databases=pairs.support.str.count("[|,]") + 1,
        orthologue=pairs.orthologue_symbol.where(pairs.orthologue_symbol != "-").fillna(pairs.orthologue_id),
    )
    pairs = pairs[(pairs.gene >= 0) & (pairs.databases > 1)]
    best = pairs.sort_values("databases", ascending=False, kind="stable").drop_duplicates(["gene", "species"])
    best = best.assign(
        support=(best.databases / best.groupby("species").databases.transform("quantile", 0.99)).clip(upper=1),
        uniqueness=1 / best.groupby(["species", "orthologue"]).gene.transform("size"),
    )
    support, uniqueness = (
        best.pivot(index="gene", columns="species", values=name) for name in ("support", "uniqueness")
    )
    vertebrates = [*_CLADES["mammals"], *_CLADES["other_tetrapods"], *_CLADES["zebrafish"]]
    table = {f"in_{clade}": support.reindex(columns=taxa).fillna(0).mean(axis=1) for clade, taxa in _CLADES.items()}
    table["unique_in_vertebrates"] = uniqueness.reindex(columns=vertebrates).mean(axis=1)
    table["unique_in_fly_and_worm"] = uniqueness.reindex(columns=_CLADES["fly_and_worm"]).mean(axis=1)
    return pd.DataFrame(table).reindex(range(len(index)))


def gene_structure(models: GeneModels) -> pd.DataFrame:
    """Each gene's numbers of isoforms and transcripts, and the length of its 3' UTR."""
    genes = models.genes
    transcripts = models.transcripts
    reference = models.genes.reference
    length = models.exons.before[transcripts.first_exon[reference + 1]] - models.origin(reference)
    return pd.DataFrame(
        {
            "isoforms": genes.isoforms,
            "transcripts": np.diff(genes.first_transcript),
            "utr3_length": length - transcripts.cds_start[reference] - 3 * transcripts.residues[reference],
        }
    )
