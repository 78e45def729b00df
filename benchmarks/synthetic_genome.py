"""A SYNTHETIC GRCh37 under the real gene models, to measure a build at full scale. Never ship what is built on it.

Chromosomes have their real lengths, and those that the sample data has are real. The others are random bases, with
open reading frames in human codon use and canonical splice sites where the gene models put them.
"""

from pathlib import Path

import numpy as np
from timing import ROOT, WORK, shell
from xopen import xopen

from aloft_builder.genes.gene_models import coding_transcripts, gene_models
from aloft_builder.sources import Sources
from aloft_builder.sources.genome_files import genome_records
from aloft_core.arrays import Array, expand
from aloft_core.consequence.stops import all_codons
from aloft_core.genes.codons import CODONS, NUCLEAR_CODE, STOP
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.genome import CONTIGS, ORIGIN, SLOT, Assembly
from aloft_core.genes.sequence import COMPLEMENT, UNKNOWN, encode

ASSEMBLY = Assembly.GRCH37
SOURCES = ROOT / "tests" / "sample-sources.toml"
FOLDER = WORK / "synthetic"

_LINE = 60
_BACKGROUND = np.repeat(np.arange(4, dtype=np.uint8), [76, 52, 52, 76])
"""A base for each value of a random byte: 41% are G or C."""
_BASES_OF_CODON = np.array([encode(codon.encode()) for codon in CODONS])
_IS_STOP = np.array([NUCLEAR_CODE[codon] == STOP for codon in CODONS])


class Chromosome:
    """The bases of one contig, read and written along its transcripts."""

    def __init__(self, models: GeneModels, contig: str, codes: Array) -> None:
        self.models, self.origin, self.codes = models, ORIGIN[contig], codes
        slot = models.genes.start[models.transcripts.gene] // SLOT
        # Where transcripts disagree the last one written wins, so a gene's most preferred goes last.
        self.transcripts = np.flatnonzero(slot == self.origin // SLOT)[::-1]
        self.of_codon, position = all_codons(models, self.transcripts)
        self.codon_places = self._places(self.of_codon, position)

    def codons(self) -> Array:
        """Each coding codon as an index into `CODONS`, without those that hold an N."""
        bases = self._on_strand(self.of_codon, self.codes[self.codon_places])
        return np.asarray(bases[(bases != UNKNOWN).all(axis=1)] @ np.array([16, 4, 1], np.uint8))

    def write_genes(self, codon_use: Array, rng: np.random.Generator) -> None:
        codons = _BASES_OF_CODON[rng.choice(len(CODONS), len(self.of_codon), p=codon_use)]
        self.codes[self.codon_places] = self._on_strand(self.of_codon, codons)
        signals = self._write_signals()
        # Frames that overlap, and the signals, leave stops in some reading frames. No stop codon has a C.
        for base in (2, 1, 0) * 2:
            stops = np.flatnonzero(_IS_STOP[self.codons()])
            stops = stops[~np.isin(self.codon_places[stops, base], signals)]
            self.codes[self.codon_places[stops, base, None]] = self._on_strand(self.of_codon[stops], encode(b"C"))

    def _write_signals(self) -> Array:
        """Write the splice sites, start codons and stop codons, and say where they are."""
        transcripts, exons, ours = self.models.transcripts, self.models.exons, self.transcripts
        which, exon = expand(transcripts.first_exon[ours], transcripts.first_exon[ours + 1] - 1)
        forward = transcripts.strand[ours[which]] > 0
        left, right = exons.end[exon + ~forward], exons.start[exon + forward]
        sites = np.stack([left, left + 1, right - 2, right - 1], axis=1) - self.origin
        starts, stops = ours[transcripts.has_start[ours]], ours[transcripts.has_stop[ours]]
        signals = [
            (ours[which], np.where(forward[:, None], sites, sites[:, ::-1]), b"GTAG"),
            (starts, self._places(starts, np.zeros_like(starts)), b"ATG"),
            (stops, self._places(stops, transcripts.residues[stops]), b"TGA"),
        ]
        for transcript, places, bases in signals:
            self.codes[places] = self._on_strand(transcript, encode(bases))
        return np.unique(np.concatenate([places.ravel() for _, places, _ in signals]))

    def _places(self, transcript: Array, position: Array) -> Array:
        """Codons by their three positions on the contig."""
        first = self.models.transcripts.cds_start[transcript] + 3 * position
        return np.stack([self.models.locus_at(transcript, first + base) for base in range(3)], axis=1) - self.origin

    def _on_strand(self, transcript: Array, bases: Array) -> Array:
        return np.where(self.models.transcripts.strand[transcript, None] > 0, bases, COMPLEMENT[bases])


def synthetic_fasta() -> Path:
    """Made once, and compressed with plain gzip as publishers do."""
    path = FOLDER / "synthetic.GRCh37.fa.gz"
    if path.exists():
        return path
    sources = Sources.load(ASSEMBLY, SOURCES)
    models = gene_models(coding_transcripts(sources.path("gtf"), CONTIGS), ASSEMBLY)
    real: dict[str, Array] = {}
    for name, blocks in genome_records(sources.path("fasta")):
        real[name] = encode(b"".join(blocks))
    codons = np.concatenate([Chromosome(models, contig, real[contig]).codons() for contig in ("20", "21")])
    sense = np.bincount(codons, minlength=len(CODONS)) * ~_IS_STOP

    FOLDER.mkdir(parents=True, exist_ok=True)
    partial, rng = path.with_name(f"partial.{path.name}"), np.random.default_rng(0)
    with xopen(partial, "wb", compresslevel=1, threads=0) as file:
        for contig, length in ASSEMBLY.lengths.items():
            if (codes := real.get(contig)) is None:
                codes = np.frombuffer(bytearray(rng.bytes(length)).translate(_BACKGROUND.tobytes()), np.uint8)
                Chromosome(models, contig, codes).write_genes(sense / sense.sum(), rng)
            file.write(f">{contig} {'real' if contig in real else 'SYNTHETIC'}\n".encode() + _lines(codes))
    return partial.rename(path)


def _lines(codes: Array) -> bytes:
    letters = codes.tobytes().translate(b"ACGTN".ljust(256))
    whole = len(letters) // _LINE * _LINE
    rows = np.frombuffer(letters, np.uint8, whole).reshape(-1, _LINE)
    return np.pad(rows, ((0, 0), (0, 1)), constant_values=ord("\n")).tobytes() + letters[whole:] + b"\n"


def build_command(out: Path) -> str:
    return f"aloft-build release {ASSEMBLY} --offline --sources {SOURCES} --fasta {synthetic_fasta()} --out {out}"


def synthetic_release() -> Path:
    """A whole release on the synthetic genome."""
    if not (FOLDER / ASSEMBLY).exists():
        shell(build_command(FOLDER / ASSEMBLY))
    return FOLDER / ASSEMBLY


if __name__ == "__main__":
    print(synthetic_release())
