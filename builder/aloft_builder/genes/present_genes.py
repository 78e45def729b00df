"""Which of today's genes each gene of the gene models is, by MANE.

Since GENCODE 19, genes have been renamed, split and merged, and a few have swapped IDs. So a gene is identified by its
MANE Select transcript, and only without one by its symbol or ID. It takes today's symbol, and keeps the ID that its
own assembly's annotation gives it.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from aloft_builder.genes.matching import index_in, is_among, unversioned
from aloft_core.arrays import Array
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.genome import SLOT
from aloft_core.terms import Mane

_COPY_LENGTH_TOLERANCE = 0.1
"""By how much the protein of a second copy of a gene may differ in length."""


def namesake_genes(transcripts: pd.DataFrame, grch38: GeneModels) -> pd.Series:
    """The ID of each transcript's gene on GRCh38, if that gene still has the transcript's `symbol`."""
    gene = grch38.transcripts.gene
    genes = grch38.genes
    today = pd.DataFrame({"id": genes.present_ids(gene), "symbol": genes.symbol[gene]}, grch38.transcripts.id)
    today = today.reindex(transcripts.id).set_axis(transcripts.index)
    return today.id.where(today.symbol == transcripts.symbol)


def regrouped(transcripts: pd.DataFrame, present_gene: pd.Series) -> pd.DataFrame:
    """Move transcripts to their present gene, where that is known and the gene models file them under another.

    A transcript joins the gene of that ID if the two overlap: TRPV1's leaves a read-through. If the ID is new, and the
    old gene stands for another of MANE's, it starts a gene of its own: TAF9's leaves AK6.
    """
    table = transcripts.assign(present=present_gene, has_other_id=present_gene != transcripts.gene_id)
    select = table[table.mane == Mane.SELECT].sort_values(["has_other_id", "id"])
    stands_for = select.drop_duplicates("gene_id").set_index("gene_id").present
    genes = table.groupby("gene_id").agg(start=("start", "min"), end=("end", "max"), symbol=("symbol", "first"))
    moving = table[table.present.notna() & table.has_other_id]

    def stands_for_another(gene_id: pd.Series) -> pd.Series:
        return gene_id.map(stands_for).fillna(moving.present) != moving.present

    target = genes.reindex(moving.present).set_axis(moving.index)
    joins = (target.start < moving.end) & (moving.start < target.end) & ~stands_for_another(moving.present)
    splits = target.start.isna() & stands_for_another(moving.gene_id)
    moved = pd.DataFrame({"gene_id": moving.present, "symbol": target.symbol.fillna(moving.symbol)})[joins | splits]
    return transcripts.assign(**moved.reindex(table.index).fillna(table[["gene_id", "symbol"]]))


def with_present_names(models: GeneModels, mane: pd.DataFrame) -> GeneModels:
    """The models with today's symbols and IDs. `mane` has the columns `gene_id`, `refseq`, `status` and `symbol`."""
    genes = models.genes
    mane = mane[mane.status.str.contains("select", case=False)].reindex(columns=["gene_id", "refseq", "symbol"])
    mane = mane.astype("str").reset_index(drop=True)
    row = _rows_in_mane(models, mane)
    today = mane.reindex(row).reset_index(drop=True)
    ids = pd.Series(genes.id, dtype="str")
    annotated = pd.Series(genes.symbol, dtype="str")
    # LOC and a number is NCBI's placeholder for a gene without a symbol.
    is_named = today.symbol.notna() & ~today.symbol.str.fullmatch(r"LOC\d+|ENSG\d+")
    symbol = today.symbol.where(is_named, annotated)
    symbol = symbol.mask(_is_misnamed(models, symbol, is_named.to_numpy()), ids)
    is_taken = is_among(annotated.str.upper(), [*symbol.str.upper(), *mane.symbol.str.upper()])
    genes = replace(
        genes,
        symbol=np.array(symbol, str),
        former_symbol=np.array(annotated.mask(is_taken, ""), str),
        present_id=np.array(today.gene_id.fillna(ids), bytes),
    )
    return replace(models, genes=genes)


def _rows_in_mane(models: GeneModels, mane: pd.DataFrame) -> Array:
    """Each gene's row, or -1: by its first transcript, else its symbol, else its ID. No row goes by two of these."""
    genes = models.genes
    accessions = unversioned(models.transcripts.refseq[models.genes.reference])
    row = np.full(len(genes.id), -1)
    for ours, theirs in ((accessions, unversioned(mane.refseq)), (genes.symbol, mane.symbol), (genes.id, mane.gene_id)):
        found = index_in(theirs.mask(theirs.index.isin(row)).to_numpy(), np.asarray(ours))
        row = np.where(row >= 0, row, found)
    return row


def _is_misnamed(models: GeneModels, symbol: pd.Series, is_named_by_mane: Array) -> Array:
    """Whether a gene bears the symbol of another one, as a read-through of CLN3 does in GENCODE 19.

    A second copy keeps its symbol: GRCh37 has RPS17 twice, and ClinVar and RefSeq use different copies.
    """
    genes = models.genes
    bearers = np.flatnonzero(is_named_by_mane)
    symbols = symbol.str.upper().to_numpy()
    found = index_in(symbols[bearers], symbols)
    bearer = np.append(bearers, 0)[found]
    length = models.transcripts.residues[genes.reference]
    is_copy = (
        (genes.start // SLOT == genes.start[bearer] // SLOT)
        & ((genes.end <= genes.start[bearer]) | (genes.end[bearer] <= genes.start))
        & (np.abs(length - length[bearer]) <= _COPY_LENGTH_TOLERANCE * length[bearer])
    )
    return np.asarray((found >= 0) & ~is_named_by_mane & ~is_copy)
