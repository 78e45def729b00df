"""Writing a change's HGVS names, c. and p."""

from bisect import bisect_right

from aloft_core.consequence.edits import Edit
from aloft_core.consequence.effects import Hit
from aloft_core.consequence.truncations import NO_STOP
from aloft_core.genes.codons import THREE_LETTERS
from aloft_core.genes.transcript import Transcript
from aloft_core.terms import Consequence


def coding_name(transcript: Transcript, edit: Edit) -> str:
    """The c. name of an edit in the transcript's coordinates, placed as far 3' as it can be."""
    start, end, ref, alt, _ = edit.rightmost()

    def span(start: int, end: int) -> str:
        return "c." + "_".join(_place_name(transcript, at) for at in sorted({start, end - 1}))

    if len(ref) == len(alt) == 1:
        return f"{span(start, end)}{ref}>{alt}"
    if ref:
        return f"{span(start, end)}del" + (f"ins{alt}" if alt else "")
    if edit.slack >= len(alt):
        return f"{span(start - len(alt), start)}dup"
    return f"{span(start - 1, start + 1)}ins{alt}"


def protein_name(transcript: Transcript, hit: Hit) -> str:
    """The p. name of a truncation. That of a splice variant is unknown."""

    def residue(position: int) -> str:
        return f"{THREE_LETTERS[transcript.residue(position)]}{transcript.residue_number(position)}"

    position, peptide = hit.position, "".join(THREE_LETTERS[letter] for letter in hit.peptide)
    if hit.consequence >= Consequence.SPLICE_DONOR:
        return "p.?"
    if hit.stop == position:
        return f"p.{residue(position)}Ter"
    if hit.consequence is Consequence.FRAMESHIFT:
        return f"p.{residue(position)}{peptide}fsTer{'?' if hit.stop == NO_STOP else hit.stop - position + 1}"
    replaced = len(hit.peptide) - hit.growth // 3
    if replaced <= 0:
        return f"p.{residue(position - 1)}_{residue(position)}ins{peptide}"
    last = min(position + replaced, transcript.residues) - 1
    return f"p.{residue(position)}{f'_{residue(last)}' if last > position else ''}delins{peptide}"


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
