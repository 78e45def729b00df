"""Writing a change's HGVS names, c. and p."""

from bisect import bisect_right

import numpy as np

from aloft_core.arrays import Array
from aloft_core.consequence.edits import Edit
from aloft_core.consequence.stops import on_strand, residues_at
from aloft_core.consequence.transcriptome import assuming_sites
from aloft_core.consequence.truncations import NO_STOP, Truncations, key_bases
from aloft_core.flags import Flag
from aloft_core.genes.codons import STOP, THREE_LETTERS
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.sequence import LETTERS, Sequence
from aloft_core.genes.transcript import Transcript
from aloft_core.terms import Consequence

_LONGEST_PEPTIDE = 30
"""More new residues than this are given by their number."""


def coding_name(transcript: Transcript, edit: Edit) -> str:
    """The c. name of an edit in the transcript's coordinates, placed as far 3' as it can be."""
    edit = assuming_sites(transcript, edit)
    start, end, ref, alt, _ = edit.rightmost()

    def span(start: int, end: int) -> str:
        return "c." + "_".join(_place_name(transcript, at) for at in sorted({start, end - 1}))

    if len(ref) == len(alt) == 1:
        return f"{span(start, end)}{ref}>{alt}"
    if end > start:
        return f"{span(start, end)}del" + (f"ins{alt}" if alt else "")
    if edit.slack >= edit.growth:
        return f"{span(start - edit.growth, start)}dup"
    return f"{span(start - 1, start + 1)}ins{alt}"


def substitution_names(models: GeneModels, found: Truncations) -> list[str]:
    """The c. names of substitutions within codons."""
    transcript, columns = found.transcript, models.transcripts
    number = found.offset - columns.cds_start[transcript] + columns.phase[transcript] + 1
    ref, alt = (LETTERS[on_strand(models, transcript, base)].tolist() for base in key_bases(found.allele)[1:])
    return list(map("c.{}{}>{}".format, number.tolist(), ref, alt))


def protein_names(models: GeneModels, sequence: Sequence, found: Truncations) -> list[str]:
    """The p. name of each product. It is `p.?` where the residues are unknown, or nothing is known to change."""
    position, growth, transcript = found.position, found.growth.astype(int), found.transcript
    length = np.fromiter(map(len, found.peptide), int, len(found))
    # A product in the same frame either has no new stop, or has it at the end of its peptide.
    in_frame = (found.flags & Flag.IN_FRAME_PRODUCT > 0) | (growth % 3 == 0) & (length > 1)
    replaced = np.where(in_frame, length - growth // 3, 1)
    # An insertion is named by its two neighbours, and a duplication by the residues before it.
    first = position + np.where(replaced > 0, 0, np.where(length > 0, -1, replaced))
    last = np.where(
        replaced > 0,
        np.minimum(position + replaced, models.transcripts.residues[transcript]) - 1,
        position - (length == 0),
    )

    def residues(rows: Array, at: Array) -> list[str]:
        letters = residues_at(models, sequence, transcript[rows], np.maximum(at[rows], 0)).tolist()
        numbers = models.residue_number(transcript[rows], at[rows]).tolist()
        return [f"{THREE_LETTERS[letter]}{number}" for letter, number in zip(letters, numbers, strict=True)]

    spans, longer = np.array(residues(np.arange(len(found)), first), object), np.flatnonzero(last > first)
    spans[longer] += "_" + np.array(residues(longer, last), object)
    columns = spans, found.consequence, found.flags, found.stop, position, growth, found.peptide, replaced
    return list(map(_protein_name, *(column.tolist() for column in columns)))


def _protein_name(
    span: str, consequence: int, flags: int, stop: int, position: int, growth: int, peptide: str, replaced: int
) -> str:
    if stop == position:
        return f"p.{span}Ter"
    if consequence == Consequence.GENE_DELETION:
        return "p.0"
    if flags & Flag.START_CODON_LOST:
        return "p.Met1?"
    if "Xaa" in span or not (peptide or flags & Flag.IN_FRAME_PRODUCT):
        return "p.?"
    if flags & Flag.STOP_UNKNOWN:
        return f"p.{span}fs"
    if not flags & Flag.IN_FRAME_PRODUCT and peptide[-1] != STOP:
        return f"p.{span}{THREE_LETTERS[peptide[0]]}fsTer{'?' if stop == NO_STOP else stop - position + 1}"
    if not peptide:
        return f"p.{span}{'dup' if growth > 0 else 'del'}"
    new = "".join(map(THREE_LETTERS.__getitem__, peptide)) if len(peptide) <= _LONGEST_PEPTIDE else f"X[{len(peptide)}]"
    return f"p.{span}{'delins' if replaced > 0 else 'ins'}{new}"


def _place_name(transcript: Transcript, coordinate: int) -> str:
    edges, junctions = transcript.edges, transcript.junctions
    edge = bisect_right(edges, coordinate)
    nearest = coordinate
    if edge % 2 == 0 and 0 < edge < len(edges):
        nearest = min(edges[edge - 1] - 1, edges[edge], key=lambda exonic: abs(exonic - coordinate))
    exon = max(bisect_right(edges, nearest) - 1, 0) // 2
    offset = junctions[exon] + nearest - edges[2 * exon]
    first, beyond = numbered_span(transcript)
    number = f"*{offset - beyond + 1}" if offset >= beyond else str(offset - first + (offset >= first))
    return number + (f"{coordinate - nearest:+}" if coordinate != nearest else "")


def numbered_span(transcript: Transcript) -> tuple[int, int]:
    """The offsets of c.1 and of c.*1."""
    beyond = transcript.cds_end + 3 if transcript.has_stop else transcript.junctions[-1]
    return transcript.cds_start - transcript.phase, beyond
