"""The sequence that a release keeps, extracted in one pass from a genome, or from a FASTA of regions."""

import mmap
import re
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np

from aloft_builder.sources.genome_files import genome_records
from aloft_core.arrays import Array, Spans, expand
from aloft_core.errors import SourceError
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.genome import CONTIGS, ORIGIN, SLOT, Assembly, contig_named
from aloft_core.genes.sequence import FLANK, Sequence, encode

_HG19_MITOCHONDRION = 16571
_CODE_OF_BYTE = encode(bytes(range(256))).tobytes()
_REGION = re.compile(r"(?P<contig>[^:]+):(?P<first>\d+)-(?P<last>\d+)")
_LONGEST_SHORT_REGION = 100_000
"""A longer region is a piece of a chromosome. A shorter one may come from an mRNA, and is kept whole."""
_SPANS_AT_ONCE = 500


class Genome:
    """The wanted primary contigs of a FASTA or 2bit file, held four bases to a byte."""

    def __init__(self, path: Path, assembly: Assembly, contigs: Collection[str] = CONTIGS) -> None:
        self.path = path
        self._assembly = assembly
        self._blocks: list[Sequence] = []
        self._chromosome_lengths: dict[str, int] = {}
        self._hg19_mitochondrion: str | None = None
        in_regions = set()
        short = []
        for name, blocks in genome_records(path, "Reading the genome"):
            region = _REGION.fullmatch(name)
            contig = contig_named(region["contig"] if region else name)
            if contig is None or contig not in contigs:
                continue
            if not region:
                self._add_chromosome(name, contig, blocks)
                continue
            in_regions.add(contig)
            letters = b"".join(blocks)
            start = ORIGIN[contig] + self._start_of(region, contig, len(letters))
            if len(letters) > _LONGEST_SHORT_REGION:
                self._blocks += _packed([letters], start)[0]
            elif letters:
                short.append((start, letters))
        self.short_regions = _joined(short)
        lengths = {contig: assembly.lengths[contig] for contig in in_regions} | self._chromosome_lengths
        if not lengths:
            expected = "named like 1, chr1, X or chrM" if set(contigs) == set(CONTIGS) else " or ".join(contigs)
            raise SourceError("; ".join([f"{path} is not a FASTA with a chromosome {expected}", *self.notes]))
        self.lengths = {name: lengths[name] for name in CONTIGS if name in lengths}

    @property
    def notes(self) -> list[str]:
        if "MT" in self._chromosome_lengths or not self._hg19_mitochondrion:
            return []
        name = self._hg19_mitochondrion
        return [f"{name} is hg19's mitochondrion, not the rCRS that genes are annotated on: left out"]

    @property
    def chromosomes(self) -> Spans:
        """The contigs that the file has whole. In these, an unknown base means that the genome is masked."""
        return whole_contigs(self._chromosome_lengths)

    def around_exons(self, models: GeneModels, also: Spans | None = None) -> Sequence:
        """The bases of all exons and their flanks, of all short regions, and of any other spans."""
        exons = models.exons
        contig = models.exons.start // SLOT
        length = np.array([self.lengths.get(name, SLOT) for name in CONTIGS])[contig]
        if (beyond := exons.end > contig * SLOT + length).any():
            raise SourceError(
                f"the gene models reach past the end of chromosome {CONTIGS[contig[beyond][0]]} in {self.path}: "
                "the FASTA is cut off, or the two are of different assemblies"
            )
        spans = Spans.merging(np.maximum(exons.start - FLANK, contig * SLOT), exons.end + FLANK)
        spans = (spans | self.short_regions.spans | (also or Spans.empty())) & whole_contigs(self.lengths)
        return overlay(spans, [self.short_regions, *self._blocks])

    def _add_chromosome(self, name: str, contig: str, blocks: Iterable[bytes]) -> None:
        packed, length = _packed(blocks, ORIGIN[contig])
        assembly = self._assembly
        if length == assembly.other.lengths[contig] != assembly.lengths[contig]:
            raise SourceError(f"{self.path} is {assembly.other}, not {assembly}: {name} has {length:,} bases")
        if length > SLOT:
            raise SourceError(f"{self.path} is not a human genome: {name} has {length:,} bases")
        if contig == "MT" and length == _HG19_MITOCHONDRION:
            self._hg19_mitochondrion = name
        elif contig in self._chromosome_lengths:
            raise SourceError(f"{self.path} has chromosome {contig} twice")
        elif length:
            self._blocks += packed
            self._chromosome_lengths[contig] = length

    def _start_of(self, region: re.Match[str], contig: str, bases: int) -> int:
        """A region's 0-based start. samtools names it 1-based and bedtools 0-based, but their ends agree."""
        first, last = int(region["first"]), int(region["last"])
        if bases not in (last - first + 1, last - first) or bases > last:
            raise SourceError(f"{self.path} is cut off or damaged: the region {region[0]} has {bases:,} bases")
        if last > self._assembly.lengths[contig]:
            raise SourceError(f"{self.path} is not {self._assembly}: {region[0]} lies past the chromosome's end")
        return last - bases


def whole_contigs(lengths: dict[str, int]) -> Spans:
    origin = np.array([ORIGIN[contig] for contig in lengths], np.int64)
    return Spans.merging(origin, origin + np.array(list(lengths.values()), np.int64))


def overlay(spans: Spans, layers: list[Sequence]) -> Sequence:
    """The bases of some spans, each from the last sequence that knows it."""
    starts, ends = zip(*((layer.spans.start, layer.spans.end) for layer in layers), strict=True)
    spans &= Spans.merging(np.concatenate(starts), np.concatenate(ends))
    codes = np.empty(spans.before[-1], np.uint8)
    for layer in layers:
        shared = layer.spans & spans
        for first in range(0, len(shared), _SPANS_AT_ONCE):
            start, end = (ends[first : first + _SPANS_AT_ONCE] for ends in (shared.start, shared.end))
            _, index = expand(spans.rank(start), spans.rank(end))
            codes[index] = layer.stretches(start, end, is_reverse=np.zeros(len(start), bool))
    return Sequence.packing(spans, codes)


def _codes(letters: bytes) -> Array:
    return np.frombuffer(letters.translate(_CODE_OF_BYTE), np.uint8)


def _packed(blocks: Iterable[bytes], origin: int) -> tuple[list[Sequence], int]:
    """The blocks of a contig that hold any known base, and its length."""
    packed = []
    end = origin
    for letters in filter(None, blocks):
        start, end = end, end + len(letters)
        block = Sequence.packing(Spans.merging(np.array([start]), np.array([end])), _codes(letters))
        if len(block.packed):
            packed.append(Sequence(block.spans, _outside_heap(block.packed)))
    return packed, end - origin


def _outside_heap(packed: Array) -> Array:
    """A copy in a memory map of its own. When it is freed, the system gets the memory back, which malloc would keep."""
    copy = np.frombuffer(mmap.mmap(-1, len(packed), mmap.MAP_PRIVATE), np.uint8)
    copy[:] = packed
    return copy


def _joined(regions: list[tuple[int, bytes]]) -> Sequence:
    """One sequence from the start and the letters of regions, which may overlap."""
    start = np.array([start for start, _ in regions], np.int64)
    spans = Spans.merging(start, start + np.array([len(letters) for _, letters in regions], np.int64))
    joined = bytearray(int(spans.before[-1]))
    for place, (_, letters) in zip(spans.rank(start).tolist(), regions, strict=True):
        joined[place : place + len(letters)] = letters
    return Sequence.packing(spans, _codes(bytes(joined)))
