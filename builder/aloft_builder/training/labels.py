"""The classes of known stop-gains: what the model is trained and tested on."""

import re
from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path

import numpy as np
import pandas as pd

from aloft_builder.sources import Sources
from aloft_core.arrays import Array, begins_run
from aloft_core.consequence.stops import known_stops
from aloft_core.consequence.truncations import Truncations, key_locus, substitution_key
from aloft_core.consequence.variants import Variant
from aloft_core.errors import InputError
from aloft_core.flags import OUTSIDE_TRAINING
from aloft_core.genes.codons import BASES
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.genome import ORIGIN, SLOT, Assembly
from aloft_core.genes.sequence import UNKNOWN, encode
from aloft_core.terms import Prediction
from aloft_lookup.inputs.decoding import open_text
from aloft_lookup.inputs.headings import ChosenColumns
from aloft_lookup.inputs.sheets import Row
from aloft_lookup.inputs.tables import Table
from aloft_lookup.text import printable


class Label(IntEnum):
    """The three classes, then the labels of pathogenic stops that fit no single class."""

    BENIGN = Prediction.BENIGN
    RECESSIVE = Prediction.RECESSIVE
    DOMINANT = Prediction.DOMINANT
    BOTH_MODES = 3
    OTHER_DOMINANT = 4
    """In a dominant gene that is not known to be haploinsufficient."""
    PATHOGENIC = 5
    """In a gene whose mode of inheritance is unknown."""


_LABEL_NAMED = {
    label.name.lower(): label for label in (Label.BENIGN, Label.RECESSIVE, Label.DOMINANT, Label.PATHOGENIC)
}


def variants_on(assembly: Assembly, table: Table, rows: list[Row]) -> list[Variant]:
    """The variants of a user's table, with pseudoautosomal ones moved to X. Refuse a table of the other assembly."""
    table.check_assembly(assembly, rows)
    return [Variant(*assembly.on_x(chrom, pos), ref, alt) for chrom, pos, ref, alt in map(table.variant, rows)]


def pathogenic_in_clinvar(sources: Sources, consequence: str | None = None) -> pd.DataFrame:
    """ClinVar's pathogenic and likely pathogenic alleles, of any review status."""
    clinvar = sources.table("clinvar_labels")
    clinvar = clinvar[clinvar.significance.str.match("Pathogenic|Likely_pathogenic", na=False)]
    return clinvar[clinvar.consequence.str.contains(consequence, na=False)] if consequence else clinvar


def public_labels(sources: Sources) -> pd.Series:
    """By allele: pathogenic for ClinVar's stops, and benign for the others that a cohort has seen homozygous."""
    clinvar = pathogenic_in_clinvar(sources)
    pathogenic = substitution_keys(clinvar[clinvar.consequence.str.contains("nonsense", na=False)])
    homozygous = substitution_keys(sources.table("homozygous")) if "homozygous" in sources else pathogenic[:0]
    benign = np.setdiff1d(homozygous, substitution_keys(clinvar))
    return pd.concat([pd.Series(Label.PATHOGENIC, np.unique(pathogenic)), pd.Series(Label.BENIGN, benign)]).astype(int)


def read_labels(path: Path, assembly: Assembly, chosen: ChosenColumns) -> pd.Series:
    """By allele, the labels in a user's table. Rows that are not substitutions all have the key -1."""
    with open_text(path) as lines:
        table = Table(lines, str(path), chosen)
        if not (columns := table.columns_named("label", "class")):
            raise InputError(f"{path} has no column named label")
        rows = list(table)
    words = [re.sub(r"[\s_]+", " ", row.cells[columns[0]].strip().lower()).removeprefix("likely ") for row in rows]
    for row, word in zip(rows, words, strict=True):
        if word not in _LABEL_NAMED:
            cell = printable(row.cells[columns[0]][:40])
            raise InputError(f"{path}, line {row.line}: the label {cell!r} is not one of {', '.join(_LABEL_NAMED)}")
    labels = pd.Series(
        [_LABEL_NAMED[word] for word in words], variant_keys(variants_on(assembly, table, rows)), dtype=int
    )
    conflicting = (labels != labels.groupby(level=0).transform("first")) & (labels.index >= 0)
    if conflicting.any():
        raise InputError(f"{path}, line {rows[np.argmax(conflicting)].line}: this variant has another label further up")
    return labels[~labels.index.duplicated() | (labels.index < 0)]


def population_stops(sources: Sources) -> pd.Series:
    """By allele, the frequency of substitutions that gnomAD has and ClinVar does not call pathogenic. 0 if unknown."""
    tables = [sources.table(name) for name in ("population_frequency", "population_stops") if name in sources]
    seen = [pd.Series(np.asarray(table.get("af", 0.0)), substitution_keys(table)) for table in tables]
    frequency: pd.Series = pd.concat([pd.Series([0.0], [-1]), *seen]).groupby(level=0).max()
    return frequency.drop([-1, *substitution_keys(pathogenic_in_clinvar(sources))], errors="ignore")


def label_of_genes(classes: pd.DataFrame) -> Array:
    """The label that a pathogenic stop has in each gene."""
    return np.select(
        [classes.dominant & classes.recessive, classes.haploinsufficient, classes.recessive, classes.dominant],
        [Label.BOTH_MODES, Label.DOMINANT, Label.RECESSIVE, Label.OTHER_DOMINANT],
        Label.PATHOGENIC,
    )


def label_stops(labels: pd.Series, models: GeneModels, classes: pd.DataFrame) -> tuple[Truncations, pd.DataFrame]:
    """Place the autosomal alleles in their genes, and give the pathogenic ones their gene's mode of inheritance.

    The table has each stop's `allele`, `gene` and `label`, and the `row` of the truncations that is scored.
    """
    labels = labels[(labels.index >= 0) & (key_locus(labels.index.to_numpy()) < ORIGIN["X"])].sort_index()
    truncations = known_stops(models, labels.index.to_numpy())
    row = np.flatnonzero(truncations.scored(models))
    gene = models.transcripts.gene[truncations.transcript[row]]
    given = labels.to_numpy()[truncations.variant[row]]
    label = np.where(given == Label.PATHOGENIC, label_of_genes(classes)[gene], given)
    table = pd.DataFrame({"allele": truncations.allele[row], "gene": gene, "label": label, "row": row})
    best = one_gene_each(models, truncations[row], rank=label == Label.PATHOGENIC)
    return truncations, table.iloc[best].reset_index(drop=True)


def one_gene_each(models: GeneModels, truncations: Truncations, rank: Array | int = 0) -> Array:
    """One row for each variant. Without sequence, a stop in overlapping genes could belong to either.

    It goes to the gene with the lowest `rank`, and among those to a transcript without the flags `OUTSIDE_TRAINING`.
    """
    is_unfit = models.transcripts.flags[truncations.transcript] & OUTSIDE_TRAINING > 0
    order = np.lexsort(np.broadcast_arrays(is_unfit, rank, truncations.variant))
    return np.asarray(order[begins_run(truncations.variant[order])])


def substitution_keys(variants: pd.DataFrame) -> Array:
    """The key of each row's `locus`, `ref` and `alt`, or -1 if it is not a single-base substitution."""
    bases = (variants[side].where(variants[side].isin(list(BASES)), "N") for side in ("ref", "alt"))
    ref, alt = (encode(side.to_numpy("S1")) for side in bases)
    keys = substitution_key(variants.locus.to_numpy(), ref, alt)
    return np.where((ref != UNKNOWN) & (alt != UNKNOWN) & (ref != alt), keys, -1)


def variant_keys(variants: Sequence[Variant]) -> Array:
    """The same for `Variant`s. One that is not on a primary contig is -1 too."""
    placed = [
        (ORIGIN[chrom] + pos - 1, ref, alt) if chrom in ORIGIN and 0 < pos <= SLOT else (0, "", "")
        for chrom, pos, ref, alt in variants
    ]
    return substitution_keys(pd.DataFrame(placed, columns=["locus", "ref", "alt"]))
