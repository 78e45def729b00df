"""One transcript with its sequence, seen from its own strand.

On the reverse strand a *coordinate* is the negative of a locus, so that coordinates grow from 5' to 3' on both.
"""

from bisect import bisect_left, bisect_right
from functools import cached_property

from aloft_core.flags import Flag
from aloft_core.genes.codons import MITOCHONDRIAL_CODE, NUCLEAR_CODE, SELENOCYSTEINE, reverse_complement
from aloft_core.genes.gene_models import SPLICE_SITE, GeneModels
from aloft_core.genes.sequence import Sequence

DONOR, ACCEPTOR = "GT", "AG"


def ends_exon(edge: int) -> bool:
    """Whether an index into `Transcript.edges` is the 3' end of an exon. Its splice site is then a donor."""
    return edge % 2 == 1


def canonical_site(edge: int) -> str:
    return DONOR if ends_exon(edge) else ACCEPTOR


class Transcript:
    def __init__(self, models: GeneModels, sequence: Sequence, index: int) -> None:
        columns = models.transcripts
        self.index = index
        self.forward: bool = columns.strand.item(index) > 0
        self.flags: int = columns.flags.item(index)
        self.phase: int = columns.phase.item(index)
        self.residues: int = columns.residues.item(index)
        self.has_start: bool = columns.has_start.item(index)
        self.has_stop: bool = columns.has_stop.item(index)
        self.cds_start: int = columns.cds_start.item(index)
        self.cds_end = self.cds_start + 3 * self.residues
        """The offset of the stop codon."""
        self.stop_end = self.cds_end + 3 if self.has_stop else self.cds_end
        """The offset after the stop codon, if the transcript has one."""
        self.code = MITOCHONDRIAL_CODE if self.flags & Flag.MITOCHONDRIAL else NUCLEAR_CODE

        rows = slice(columns.first_exon.item(index), columns.first_exon.item(index + 1))
        self._sequence = sequence
        self._exons = (models.exons.start[rows], models.exons.end[rows])
        start, end = self._exons if self.forward else (-self._exons[1], -self._exons[0])
        self.edges: list[int] = [0] * (2 * len(start))
        """The coordinates at which exons begin (even indices) and end (odd ones)."""
        self.edges[::2] = start.tolist()
        self.edges[1::2] = end.tolist()
        before = models.exons.before[rows.start : rows.stop + 1]
        self.junctions: list[int] = (before - before[0]).tolist()
        """The offset at which each exon begins, and the length of the whole."""

    def read(self, start: int, end: int) -> str:
        """The unspliced bases between two coordinates."""
        text = self._sequence.text
        return text(start, end) if self.forward else reverse_complement(text(-end, -start))

    def read_assuming_sites(self, start: int, end: int) -> str:
        """As `read`, with canonical splice sites where they are unknown."""
        return self.with_canonical_sites(start, self.read(start, end))

    def with_canonical_sites(self, start: int, bases: str) -> str:
        """The bases from a coordinate on, with GT and AG for the splice sites that are unknown, as 99 in 100 are."""
        if "N" not in bases:
            return bases
        for edge in self.sites_near(start, start + len(bases)):
            for at, base in zip(range(*self.site(edge)), canonical_site(edge), strict=False):
                if at >= start and bases.startswith("N", at - start):
                    bases = bases[: at - start] + base + bases[at - start + 1 :]
        return bases

    @cached_property
    def mrna(self) -> str:
        start, end = self._exons
        if self.forward:
            return self._sequence.spliced(start, end)
        return reverse_complement(self._sequence.spliced(start[::-1], end[::-1]))

    def residue(self, position: int) -> str:
        """The reference amino acid, in one letter."""
        offset = self.cds_start + 3 * position
        codon = self.mrna[offset : offset + 3]
        if codon == "TGA" and self.flags & Flag.SELENOPROTEIN and position < self.residues:
            return SELENOCYSTEINE
        return self.code.get(codon, "X")

    def residue_number(self, position: int) -> int:
        """As HGVS counts: from 1, and with the part of a codon that an incomplete transcript may begin with."""
        return position + 1 + (self.phase > 0)

    def site(self, edge: int) -> tuple[int, int]:
        """The coordinates of the two intronic bases at an edge. The transcript's own ends have none."""
        at = self.edges[edge]
        if edge in (0, len(self.edges) - 1):
            return at, at
        # Some annotated introns are a single base, which corrects the reading frame.
        if ends_exon(edge):
            return at, min(at + SPLICE_SITE, self.edges[edge + 1])
        return max(at - SPLICE_SITE, self.edges[edge - 1]), at

    def edges_near(self, start: int, end: int, margin: int = SPLICE_SITE) -> range:
        """The edges that lie within so many bases of a stretch."""
        return range(bisect_left(self.edges, start - margin), bisect_right(self.edges, end + margin))

    def sites_near(self, start: int, end: int, margin: int = SPLICE_SITE) -> range:
        """Those of them that are between an exon and an intron."""
        near = self.edges_near(start, end, margin)
        return range(max(near.start, 1), min(near.stop, len(self.edges) - 1))

    def is_exonic(self, coordinate: int) -> bool:
        return ends_exon(bisect_right(self.edges, coordinate))

    def offset(self, coordinate: int) -> int:
        """How many bases of the mRNA lie before a coordinate."""
        edge = bisect_right(self.edges, coordinate)
        return self.junctions[edge // 2] + (coordinate - self.edges[edge - 1] if ends_exon(edge) else 0)

    def coordinate(self, offset: int) -> int:
        """Where a base of the mRNA lies. Offsets beyond its ends run on along the genome."""
        exon = min(max(bisect_right(self.junctions, offset) - 1, 0), len(self.junctions) - 2)
        return self.edges[2 * exon] + offset - self.junctions[exon]
