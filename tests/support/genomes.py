"""Synthetic genes and chromosomes for tests, written as real GTF and FASTA files."""

import random
from dataclasses import dataclass, field, replace

import numpy as np

from aloft_builder.genes.fasta import Genome
from aloft_builder.genes.gene_models import coding_transcripts, gene_models
from aloft_builder.genes.sequence_checks import with_sequence_flags
from aloft_core.consequence.transcriptome import Transcriptome
from aloft_core.genes.genome import CONTIGS, ORIGIN, Assembly
from aloft_core.genes.regions import Regions
from aloft_core.knowledge.annotation import Annotation, GeneFacts

STOPS = {"TAA", "TAG", "TGA"}
MITOCHONDRIAL_STOPS = {"TAA", "TAG", "AGA", "AGG"}
SPACER = "CCTC" * 30


def read_gene_models(gtf, assembly, contigs=CONTIGS, mane=None):
    return gene_models(coding_transcripts(gtf, contigs), assembly, mane)


def reverse_complement(bases):
    return bases.translate(str.maketrans("ACGTacgt", "TGCAtgca"))[::-1]


@dataclass
class Gene:
    """A transcript from 5' to 3'. In its exons, capitals are the CDS with its stop codon, and the rest is UTR."""

    exons: list
    introns: list
    strand: str = "+"
    phase: int = 0
    has_start: bool = True
    has_stop: bool = True
    selenocysteines: tuple = ()
    biotype: str = "protein_coding"
    name: str = ""
    gene_name: str = ""
    start: int = field(default=0, repr=False)
    """Where it lies on the chromosome. `Chromosome` sets this."""

    @property
    def unspliced(self):
        return "".join(exon + intron.lower() for exon, intron in zip(self.exons, [*self.introns, ""], strict=True))

    @property
    def exon_spans(self):
        """In the unspliced transcript."""
        spans, at = [], 0
        for exon, intron in zip(self.exons, [*self.introns, ""], strict=True):
            spans.append((at, at + len(exon)))
            at += len(exon) + len(intron)
        return spans

    @property
    def coding(self):
        """The place of each coding base in the unspliced transcript."""
        return [index for index, base in enumerate(self.unspliced) if base.isupper()]

    def position(self, index):
        """The 0-based position on the chromosome of a base of the unspliced transcript."""
        return self.start + (index if self.strand == "+" else len(self.unspliced) - 1 - index)

    def allele(self, index, ref, alt):
        """A change of the unspliced transcript as (0-based position, ref, alt) on the forward strand."""
        assert self.unspliced[index : index + len(ref)].upper() == ref
        if self.strand == "+":
            return self.position(index), ref, alt
        return self.position(index + len(ref) - 1), reverse_complement(ref), reverse_complement(alt)

    def gtf(self, chrom):
        tags = 'tag "cds_start_NF"; ' * (not self.has_start) + 'tag "cds_end_NF"; ' * (not self.has_stop)
        symbol = self.gene_name or self.name
        attributes = (
            f'gene_id "G_{symbol}"; transcript_id "{self.name}"; gene_name "{symbol}"; '
            f'transcript_type "{self.biotype}"; {tags}'
        )

        def row(feature, first, last, phase="."):
            low, high = sorted((self.position(first), self.position(last)))
            return f"{chrom}\ttest\t{feature}\t{low + 1}\t{high + 1}\t.\t{self.strand}\t{phase}\t{attributes}\n"

        def rows(feature, bases, phase=0):
            for start, end in self.exon_spans:
                if inside := [index for index in bases if start <= index < end]:
                    yield row(feature, inside[0], inside[-1], (phase - bases.index(inside[0])) % 3)

        coding = self.coding
        yield row("transcript", 0, len(self.unspliced) - 1)
        yield from (row("exon", start, end - 1) for start, end in self.exon_spans)
        yield from rows("CDS", coding[:-3] if self.has_stop else coding, self.phase)
        yield from rows("start_codon", coding[:3] if self.has_start else [])
        yield from rows("stop_codon", coding[-3:] if self.has_stop else [])
        for residue in self.selenocysteines:
            yield from rows("Selenocysteine", coding[3 * residue : 3 * residue + 3])


def gene(exons, introns=None, **options):
    """Spaces in the exons are for the reader."""
    exons = [exon.replace(" ", "") for exon in ([exons] if isinstance(exons, str) else exons)]
    return Gene(exons, introns or ["GTAAGTCCTTCCTTCCTTCCTTTCAG"] * (len(exons) - 1), **options)


def random_gene(rng: random.Random, stops=STOPS, incomplete=0.0):
    """Bases come in runs and repeats, where indels are hardest, and exons are cut anywhere, so codons are split."""

    def bases(length):
        text = ""
        while len(text) < length:
            text += "".join(rng.choices("ACGT", k=rng.randint(1, 3))) * rng.choice((1, 1, 1, 2, 3))
        return text[:length]

    has_start, has_stop = rng.random() >= incomplete, rng.random() >= incomplete
    phase, sense = 0 if has_start else rng.randrange(3), bases(3 * rng.randint(20, 70))
    codons = "".join(codon for i in range(0, len(sense), 3) if (codon := sense[i : i + 3]) not in stops)
    head = bases(rng.randint(6, 30)).lower() + "ATG" if has_start else bases(phase)
    tail = rng.choice(sorted(stops)) + bases(rng.randint(6, 60)).lower() if has_stop else bases(rng.randrange(3))
    mrna = head + codons + tail
    cuts = [0, *sorted(7 * n + rng.randrange(3) for n in rng.sample(range(1, len(mrna) // 7), rng.randint(0, 4))), None]
    exons = [mrna[cuts[n] : cuts[n + 1]] for n in range(len(cuts) - 1)]
    introns = ["GT" + bases(rng.randint(16, 50)) + "AG" for _ in exons[1:]]
    return Gene(exons, introns, rng.choice("+-"), phase, has_start, has_stop)


class Chromosome:
    """Genes laid one after another. A gene with a `start` lies there instead, over the bases of the others."""

    def __init__(self, folder, genes, name="1"):
        self.name, self.genes, self.bases = name, [], SPACER
        for number, each in enumerate(genes):
            self.genes.append(replace(each, name=each.name or f"T{number:03}", start=each.start or len(self.bases)))
            if not each.start:
                forward = each.unspliced if each.strand == "+" else reverse_complement(each.unspliced)
                self.bases += forward.upper() + SPACER
        self.fasta, self.gtf = folder / "synthetic.fa", folder / "synthetic.gtf"
        lines = (self.bases[start : start + 60] for start in range(0, len(self.bases), 60))
        self.fasta.write_text(f">{name} synthetic\n" + "\n".join(lines) + "\n")
        self.gtf.write_text("".join(row for each in self.genes for row in each.gtf(name)))
        self.origin = ORIGIN[name]

    def annotation(self):
        """The gene models and sequence, read back from the files, with no other source."""
        models = read_gene_models(self.gtf, Assembly.GRCH38)
        sequence = Genome(self.fasta, Assembly.GRCH38).around_exons(models)
        count, no_names = len(models.genes.id), np.zeros(0, str)
        blank, nothing = np.full(count, ""), np.zeros((count, 0))
        facts = GeneFacts(blank.astype(bytes), blank, np.zeros(count, int), no_names, nothing, no_names, nothing)
        regions = Regions.empty(len(models.transcripts.id))
        return Annotation(with_sequence_flags(models, sequence), facts, regions, sequence)

    def transcriptome(self):
        annotation = self.annotation()
        return Transcriptome(annotation.models, annotation.sequence)
