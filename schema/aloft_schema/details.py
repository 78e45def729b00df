"""The columns of `--format json` that are not features. With the features, they are the column dictionary."""

from collections.abc import Iterable

from aloft_core.columns import Column
from aloft_core.features import REGION_WORDS, VARIANT_COLUMNS
from aloft_core.gene_columns import GENE_COLUMNS
from aloft_core.variation_columns import VARIATION_COLUMNS
from aloft_schema.layout import SCORE_COLUMNS

GENE_FEATURE_COLUMNS = GENE_COLUMNS | VARIATION_COLUMNS

_OF_THE_SCORE = (
    "refseq consequence hgvs_p protein_position p_benign p_recessive p_dominant prediction confidence clinvar"
)
_OTHERS = [
    Column("transcript", str, "Ensembl transcript ID"),
    *(SCORE_COLUMNS[name] for name in _OF_THE_SCORE.split()),
    Column("mane", str, "select or plus_clinical, if it is a MANE transcript"),
    Column("hgvs_c", str, "The coding change"),
    Column("stop_position", int, "Residue number of the new stop; null if there is none"),
    Column("flags", list, "Cautions"),
    *(
        Column(f"{kind.name.lower()}_names_lost", list, f"Names of the {plural} that are lost", "Protein")
        for kind, plural in REGION_WORDS.items()
    ),
    Column("splice_product", str, "The likely product: nagnag, exon_skipping or intron_retention", "Splicing"),
    Column("splice_residues_lost", int, "Residues that an in-frame product lacks", "Splicing"),
    Column("splice_domains_lost", list, "Pfam domains that those residues are in", "Splicing"),
    Column("clinvar_id", int, "ClinVar's variation ID", "Known already"),
    Column("clinvar_stars", int, "ClinVar's review status, from 0 to 4 stars", "Known already"),
    Column("training_variant", bool, "The model was trained on this variant", "Known already"),
]
TRANSCRIPT_COLUMNS = {column.name: column for column in _OTHERS} | VARIANT_COLUMNS
"""What is given for each transcript that a variant hits."""


def gene_columns(names: Iterable[str]) -> list[Column]:
    """The description of a release's gene features. One that this version no longer computes has only its name."""
    return [GENE_FEATURE_COLUMNS.get(name, Column(name, float, name)) for name in names]
