"""Find where an assembly has a base too many or too few in a gene.

Annotators keep the reading frame there with a false intron of a few bases, which gives the very place. Where the error
is near an exon's edge they move the edge instead, and only the next assembly shows it.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from xopen import xopen

from aloft_builder.genes.known_bases import coding_ends
from aloft_core.arrays import Array, expand, offsets
from aloft_core.consequence.splicing import SMALL_INTRON
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.genome import ORIGIN
from aloft_core.genes.refseq import RefSeq
from aloft_core.knowledge.reference_errors import ReferenceErrors
from aloft_core.terms import Mane

NEAR_AN_ERROR = 10
"""Bases. In a repeat, callers and annotators put one indel at different places."""


def false_introns(models: GeneModels, refseq: RefSeq) -> ReferenceErrors:
    """Those of each gene's main transcripts, and the gaps in RefSeq's alignments that MANE does not read through."""
    introns = _tiny_introns(models)
    gaps = _alignment_gaps(refseq)
    places = pd.concat([introns, gaps[~_is_deep_in_a_mane_exon(models, gaps.start.to_numpy())]])
    places = places[_is_near_a_codon(models, places.start.to_numpy())]
    length = places.end - places.start
    places = places.assign(length=length)[(length > 0) & (length < SMALL_INTRON) & (length % 3 != 0)]
    # The frame is restored by deleting the intron or its odd bases, or by completing its last codon.
    growths = (-places.length, -(places.length % 3), -places.length % 3)
    exact = pd.concat(places.assign(growth=growth, is_exact=True) for growth in growths)
    nearby = exact.assign(start=exact.start - NEAR_AN_ERROR, end=exact.end + NEAR_AN_ERROR, is_exact=False)
    return _as_errors(pd.concat([exact, nearby]))


def corrected_in_grch38(models: GeneModels, chain: Path, explained: ReferenceErrors) -> ReferenceErrors:
    """On GRCh37: the exons, or their edges, whose frame GRCh38 changed and that have no false intron there."""
    gaps = _chain_gaps(chain)
    at_false_intron, _ = explained.matching(*(gaps[column].to_numpy() for column in ("start", "end", "growth")))
    found = _with_exons(models, gaps[~gaps.index.isin(at_false_intron)])
    at_start = (found.start - found.exon_start).abs() <= NEAR_AN_ERROR
    at_end = (found.exon_end - found.end).abs() <= NEAR_AN_ERROR
    edge = found.exon_start.where(at_start, found.exon_end)
    edges = found.assign(start=edge - NEAR_AN_ERROR, end=edge + NEAR_AN_ERROR)[at_start | at_end]
    # If a MANE transcript reads straight through the place, this assembly is the one that is right.
    inner = found[~at_start & ~at_end & ~_is_deep_in_a_mane_exon(models, found.start.to_numpy())]
    return _as_errors(pd.concat([edges, inner.assign(start=inner.exon_start, end=inner.exon_end)]))


def wrong_in_grch37(models: GeneModels, chain: Path) -> ReferenceErrors:
    """On GRCh38: the exons whose frame is another on GRCh37, each with the indel that GRCh37 needed."""
    found = _with_exons(models, _chain_gaps(chain))
    start, end = found.exon_start - NEAR_AN_ERROR, found.exon_end + NEAR_AN_ERROR
    return _as_errors(found.assign(start=start, end=end, growth=-found.growth))


def combined(*errors: ReferenceErrors) -> ReferenceErrors:
    return _as_errors(pd.concat(pd.DataFrame(vars(each)) for each in errors))


def _as_errors(table: pd.DataFrame) -> ReferenceErrors:
    columns = ["start", "end", "growth", "is_exact"]
    table = table.reindex(columns=columns, fill_value=False).drop_duplicates().sort_values(columns)
    return ReferenceErrors(
        start=table.start.to_numpy(np.int64),
        end=table.end.to_numpy(np.int64),
        growth=table.growth.to_numpy(np.int8),
        is_exact=table.is_exact.to_numpy(bool),
    )


def _main_transcripts(models: GeneModels) -> Array:
    return np.union1d(models.genes.reference, np.flatnonzero(models.transcripts.mane != Mane.NONE))


def _tiny_introns(models: GeneModels) -> pd.DataFrame:
    transcripts = _main_transcripts(models)
    first_exon = models.transcripts.first_exon
    exons = models.exons
    _, before = expand(first_exon[transcripts], first_exon[transcripts + 1] - 1)
    start = np.minimum(exons.end[before], exons.end[before + 1])
    end = np.maximum(exons.start[before], exons.start[before + 1])
    is_tiny = end - start < SMALL_INTRON
    return pd.DataFrame({"start": start[is_tiny], "end": end[is_tiny]})


def _alignment_gaps(refseq: RefSeq) -> pd.DataFrame:
    transcript = np.repeat(np.arange(len(refseq.number)), np.diff(refseq.first_exon))
    along = offsets(refseq.intron_length + refseq.exon_length)
    # Coordinates grow from 5' to 3', and are negative on the reverse strand.
    first = refseq.start[transcript] + along[:-1] - along[refseq.first_exon[transcript]]
    past = first + refseq.intron_length
    gaps = pd.DataFrame({"start": np.where(first > 0, first, -past), "end": np.where(first > 0, past, -first)})
    return gaps[(refseq.intron_length > 0) & (refseq.intron_length < SMALL_INTRON)]


def _is_near_a_codon(models: GeneModels, locus: Array) -> Array:
    owner, nearby = expand(locus - NEAR_AN_ERROR, locus + NEAR_AN_ERROR)
    which, _, _ = models.coding_pairs(nearby)
    return np.bincount(owner[which], minlength=len(locus)) > 0


def _is_deep_in_a_mane_exon(models: GeneModels, locus: Array) -> Array:
    """Whether a whole MANE transcript has each locus in a codon, away from its exon's edges."""
    which, transcript, offset = models.coding_pairs(locus)
    exon = models.exon_at(transcript, offset)
    to_edge = np.minimum(locus[which] - models.exons.start[exon], models.exons.end[exon] - locus[which])
    is_deep = (models.transcripts.mane[transcript] != Mane.NONE) & (to_edge > NEAR_AN_ERROR)
    return np.bincount(which[is_deep], minlength=len(locus)) > 0


def _with_exons(models: GeneModels, gaps: pd.DataFrame) -> pd.DataFrame:
    """A row for each gap and each exon of a main transcript whose coding part it is in or near."""
    transcripts = _main_transcripts(models)
    first_exon = models.transcripts.first_exon
    exons = models.exons
    owner, exon = expand(first_exon[transcripts], first_exon[transcripts + 1])
    low, high = (ends[transcripts[owner]] for ends in coding_ends(models))
    start, end = np.maximum(exons.start[exon], low), np.minimum(exons.end[exon], high)
    start, end = start[start < end], end[start < end]
    gaps = gaps.sort_values("start")
    which, gap = expand(gaps.start.searchsorted(start - NEAR_AN_ERROR), gaps.start.searchsorted(end + NEAR_AN_ERROR))
    return gaps.iloc[gap].assign(exon_start=start[which], exon_end=end[which]).reset_index(drop=True)


def _chain_gaps(chain: Path) -> pd.DataFrame:
    """The small gaps that shift a reading frame, each with the bases that the other assembly has more."""
    gaps = pd.DataFrame(_all_gaps(chain), columns=["start", "end", "growth"])
    is_small = (gaps.end - gaps.start < SMALL_INTRON) & (gaps.growth.abs() < SMALL_INTRON)
    return gaps[is_small & (gaps.growth % 3 != 0)].reset_index(drop=True)


def _all_gaps(chain: Path) -> Iterator[tuple[int, int, int]]:
    """After its heading, each line of a chain has an aligned block's length and then the gap on each assembly."""
    with xopen(chain, threads=0) as lines:
        for fields in map(str.split, lines):
            if fields[:1] == ["chain"]:
                origin = ORIGIN.get(fields[2])
                position = int(fields[5])
            elif len(fields) == 3 and origin is not None:
                block, ours, theirs = map(int, fields)
                position += block + ours
                yield origin + position - ours, origin + position, theirs - ours
