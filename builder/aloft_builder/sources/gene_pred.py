"""Transcripts in UCSC's genePred layout, such as RefSeq's alignments to the genome."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from aloft_core.arrays import Array
from aloft_core.genes.genome import ORIGIN


class Alignments(NamedTuple):
    """Coding transcripts on primary contigs, as 0-based, half-open loci. An accession may align in several places."""

    transcripts: pd.DataFrame
    """`accession` with its version, `symbol`, `chrom`, `strand` (1 or -1), `start`, `end`, `coding_start` and
    `coding_end` (the stop codon included), `coding_length`, and `whole`: both ends of the CDS are there, and no gap in
    the alignment shifts its frame."""
    exons: pd.DataFrame
    """`transcript` (a row of the other table), `start` and `end`. Sorted by transcript, then along the genome."""


def alignments(table: pd.DataFrame) -> Alignments:
    """From the table of the source `refseq`, or some of its rows."""
    table = table[table["coding_start"] < table["coding_end"]].reset_index(drop=True)
    origin = table["chrom"].map(ORIGIN).to_numpy(np.int64)
    owner, start = _parsed_lists(table["exon_starts"])
    end, frame = (_parsed_lists(table[column])[1] for column in ("exon_ends", "exon_frames"))
    if not len(start) == len(end) == len(frame):
        raise ValueError("its lists of exon starts, ends and frames differ in length")
    transcripts = table[["accession", "symbol", "chrom"]].assign(
        strand=np.where(table["strand"] == "-", -1, 1).astype(np.int8),
        **{name: origin + table[name].to_numpy(np.int64) for name in ("start", "end", "coding_start", "coding_end")},
    )
    exons = pd.DataFrame({"transcript": owner, "start": origin[owner] + start, "end": origin[owner] + end})

    first, last = (transcripts[name].to_numpy()[owner] for name in ("coding_start", "coding_end"))
    coding = exons["end"].clip(first, last) - exons["start"].clip(first, last)
    length = np.bincount(owner, coding, len(table)).astype(np.int64)
    cumulative = coding.groupby(owner).cumsum()
    upstream = np.where(transcripts["strand"].to_numpy()[owner] > 0, cumulative - coding, length[owner] - cumulative)
    shifted = np.bincount(owner, (coding > 0) & (upstream % 3 != frame), len(table)) > 0
    complete = (table["start_status"] == "cmpl") & (table["end_status"] == "cmpl")
    return Alignments(transcripts.assign(coding_length=length, whole=complete & ~shifted & (length % 3 == 0)), exons)


def _parsed_lists(lists: pd.Series) -> tuple[Array, Array]:
    """The row and the value of each number in a column of lists such as `10,25,`."""
    split = pc.split_pattern(pa.array(lists.str.rstrip(",").tolist(), pa.string()), ",")
    return pc.list_parent_indices(split).to_numpy(), pc.list_flatten(split).cast(pa.int64()).to_numpy()
