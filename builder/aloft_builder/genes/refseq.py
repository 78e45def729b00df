"""RefSeq's transcripts for parsing HGVS names, and the liftover between assemblies that their alignments give."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from aloft_builder.genes.renumbering import named_substitutions, renumbering
from aloft_builder.sources import Sources
from aloft_builder.sources.gene_pred import alignments
from aloft_core.arrays import Array, begins_run, expand, offsets
from aloft_core.genes.genome import Assembly
from aloft_core.genes.refseq import SHORTEST_INTRON, Liftover, ManeAccessions, RefSeq

_FLANK = 20
"""The bases of an intron that are lifted over with an exon."""


class _Aligned(NamedTuple):
    transcripts: pd.DataFrame
    """By accession."""
    blocks: pd.DataFrame
    """Of each alignment, 5' to 3', in coordinates that grow that way. `exon` counts the true exons of `accession`."""

    @property
    def exons(self) -> pd.DataFrame:
        exons = self.blocks.groupby(["accession", "exon"], sort=False).agg(
            start=("start", "min"), end=("end", "max"), coding=("coding", "sum"), last_block=("block", "max")
        )
        return exons.assign(count=exons.groupby(level=0, sort=False).start.transform("size"))


def refseq_parts(sources: Sources, other: Sources) -> tuple[RefSeq, Liftover]:
    """From the sources `refseq`, `mane` and `clinvar` of an assembly, and `refseq` of the other."""
    ours = _aligned(sources)
    theirs = _aligned(other)
    mane = sources.table("mane")
    exons = ours.exons.join(theirs.exons, how="inner", rsuffix="_there")
    exons = exons[exons["count"] == exons["count_there"]]
    refseq = _refseq(sources.assembly, ours, theirs, exons, mane)
    return replace(refseq, renumbering=renumbering(refseq, named_substitutions(sources))), _liftover(exons)


def _aligned(sources: Sources) -> _Aligned:
    transcripts, blocks = alignments(sources.table("refseq"))
    transcripts = transcripts.assign(number=_number(transcripts.accession), version=_version(transcripts.accession))
    # Of an accession's alignments, keep the first whole one. For pseudoautosomal genes, that is the one on X.
    transcripts = transcripts.sort_values(["number", "version", "whole", "start"], ascending=[True, True, False, True])
    transcripts = transcripts.drop_duplicates("accession")
    transcripts["row"] = np.arange(len(transcripts))
    blocks = blocks.join(
        transcripts[["accession", "row", "strand", "coding_start", "coding_end"]], "transcript", "inner"
    )
    for first, last in (("start", "end"), ("coding_start", "coding_end")):
        blocks[[first, last]] = np.where(blocks[["strand"]] > 0, blocks[[first, last]], -blocks[[last, first]])
    blocks = blocks.sort_values(["row", "start"], ignore_index=True)
    intron = (blocks.start - blocks.end.shift(fill_value=0)).where(~begins_run(blocks.row.to_numpy()), 0)
    coding = blocks[["start", "end"]].clip(blocks.coding_start, blocks.coding_end, axis=0)
    blocks = blocks.assign(
        block=blocks.index,
        intron=intron,
        exon=(intron >= SHORTEST_INTRON).groupby(blocks.row).cumsum(),
        coding=coding.end - coding.start,
        utr5=(blocks.end.clip(upper=blocks.coding_start) - blocks.start).clip(lower=0),
    )
    return _Aligned(transcripts.set_index("accession"), blocks)


def _refseq(assembly: Assembly, ours: _Aligned, theirs: _Aligned, exons: pd.DataFrame, mane: pd.DataFrame) -> RefSeq:
    """genePred does not say where an alignment has gaps. Comparing the two assemblies shows most of them."""
    transcripts, blocks = ours
    names = transcripts.index
    is_whole = transcripts.whole.to_numpy()
    there = theirs.transcripts.reindex(names)
    lacking = exons.coding_there - exons.coding
    differs = names.isin(lacking.index.get_level_values(0)[lacking != 0])
    differs |= (there.coding_length.fillna(transcripts.coding_length) != transcripts.coding_length).to_numpy()
    # A MANE transcript matches GRCh38 base for base, unless MANE had to put it on a patch of the chromosome.
    is_patched = names.isin(mane.refseq[mane.sequence.str.match("N[WT]_", na=False)])
    is_mane = names.isin(mane.refseq) & ~is_patched
    is_whole_there = there.whole.eq(True).to_numpy()
    is_right_here = is_whole & (~differs | ~is_whole_there | (is_mane & (assembly is Assembly.GRCH38)))
    is_right_there = is_whole_there & (~is_whole | (is_mane & (assembly is Assembly.GRCH37)))
    corrected = exons.index.get_level_values(0).isin(names[is_right_there])
    gap = np.zeros(len(blocks), np.int16)
    gap[exons.last_block[corrected]] = lacking[corrected].clip(-(2**15), 2**15 - 1)
    first_exon = offsets(np.bincount(blocks.row))
    return RefSeq(
        number=transcripts.number.to_numpy(np.int32),
        version=transcripts.version.to_numpy(np.int8),
        start=blocks.start.to_numpy(np.int64)[first_exon[:-1]],
        cds_start=np.bincount(blocks.row, blocks.utr5).astype(np.int32),
        coding_length=np.bincount(blocks.row, blocks.coding + gap).astype(np.int32),
        is_exact=is_right_here & ~is_patched,
        first_exon=first_exon.astype(np.int32),
        exon_length=(blocks.end - blocks.start).to_numpy(np.int32),
        intron_length=blocks.intron.to_numpy(np.int32),
        gap=gap,
        mane=_mane(mane),
    )


def _mane(table: pd.DataFrame) -> ManeAccessions:
    table = table[table.refseq.str.startswith("NM_")].assign(is_select=lambda each: each.status.str.contains("Select"))
    table = table.sort_values(["gene_id", "is_select"], ascending=[True, False])
    return ManeAccessions(
        gene=_number(table.gene_id),
        is_select=table.is_select.to_numpy(bool),
        refseq=_number(table.refseq),
        version=_version(table.refseq),
        protein=_number(table.refseq_protein),
        transcript=_number(table.transcript),
        ensembl_protein=_number(table.protein),
    )


def _liftover(exons: pd.DataFrame) -> Liftover:
    """Exons and introns that are as long on both assemblies, except those on which two transcripts disagree."""
    exons = exons[exons.end - exons.start == exons.end_there - exons.start_there].reset_index()
    shift = exons.start_there - exons.start
    follows = (exons.exon.diff() == 1) & (exons.accession == exons.accession.shift()) & (shift.diff() == 0)
    start = np.where(follows, exons.end.shift(fill_value=0), exons.start - _FLANK)
    intervals = np.stack([start, exons.end.to_numpy() + _FLANK, shift.to_numpy()])
    on_forward_strand = np.where(start > 0, intervals, -intervals[[1, 0, 2]])
    return _consistent_intervals(*np.unique(on_forward_strand, axis=1))


def _consistent_intervals(start: Array, end: Array, shift: Array) -> Liftover:
    """Split overlapping intervals into pieces, keep those with one shift, and join them again."""
    boundaries = np.union1d(start, end)
    owner, piece = expand(np.searchsorted(boundaries, start), np.searchsorted(boundaries, end))
    shifts = pd.Series(shift[owner]).groupby(piece).agg(["min", "max"])
    agreed = shifts["min"][shifts["min"] == shifts["max"]]
    piece = agreed.index.to_numpy()
    shift = agreed.to_numpy()
    first = begins_run(piece - np.arange(len(piece)), shift)
    start = boundaries[piece[first]]
    return Liftover(start, boundaries[piece[np.roll(first, -1)] + 1], start + shift[first])


def _number(names: pd.Series) -> Array:
    return names.str.extract(r"(\d+)", expand=False).fillna("0").to_numpy(np.int32)


def _version(names: pd.Series) -> Array:
    return names.str.extract(r"\.(\d+)$", expand=False).fillna("0").to_numpy(np.int8)
