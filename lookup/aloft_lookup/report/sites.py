"""One pass over a VCF, for the alleles that a report speaks of and the people who carry them.

They are the loss-of-function alleles, ClinVar's pathogenic ones, those over exons that could not be scored, and those
that share a codon with a new stop.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array, find, take
from aloft_core.consequence.alleles import loci, placed_on
from aloft_core.consequence.edits import Edit
from aloft_core.consequence.effects import EFFECT_WORDS, Effect
from aloft_core.consequence.truncations import allele_key, substitution_key
from aloft_core.errors import InputError
from aloft_core.genes.gene_models import SPLICE_SITE
from aloft_core.genes.genome import CONTIGS, SLOT
from aloft_core.genes.sequence import encode
from aloft_core.statuses import CODE, STATUSES, Status
from aloft_core.terms import Consequence
from aloft_lookup.engine.screening import may_harm
from aloft_lookup.render import wording
from aloft_lookup.report.genotypes import Call, failed_filters, read_genotypes
from aloft_lookup.vcf.stream import Batch, JudgedVcf
from aloft_lookup.vcf.text import ALT, CHROM, FILTER, FORMAT, ID, INFO, REF, last_base
from aloft_schema.columns.scores import ScoreRow
from aloft_schema.io.tables import printable

STRUCTURAL = 50
"""From this many bases on, a deletion over an exon is listed even if it keeps the frame or takes only the start."""

_BASES = re.compile("[ACGT]+").fullmatch
_IS_DELETION = re.compile(r"<(?:DEL|CN0)\b").match
_NOT_SCORED = {
    Status.NOT_COVERED: "change of bases that are unknown",
    Status.REF_MISMATCH: "REF differs from the assembly",
    Status.INVALID: "impossible position or spelling",
    Status.UNSUPPORTED: "structural or ambiguous change",
}


class Assertion(NamedTuple):
    """What ClinVar says of an allele."""

    significance: str
    variation_id: int
    stars: int
    is_pathogenic: bool


@dataclass(eq=False)
class Site:
    """One ALT of one record. The first six fields are as the file has them."""

    chrom: str
    pos: int
    id: str
    ref: str
    alt: str
    failed: tuple[str, ...]
    end: int
    locus: int
    contig: str
    """Ours, and empty where everyone has two copies: on the autosomes, and where X and Y pair."""
    is_pseudoautosomal: bool
    is_deletion: bool
    owns_id: bool
    """No other allele at this position goes by the same ID."""
    key: object
    """The same for every spelling of one change."""
    clinvar: Assertion | None
    calls: dict[int, Call] | None = None
    """None if there are no genotypes to say who carries it."""

    @property
    def is_pathogenic(self) -> bool:
        return self.clinvar is not None and self.clinvar.is_pathogenic

    @property
    def name(self) -> str:
        return f"{self.chrom}:{self.pos}:{self.ref}:{self.alt}"

    @property
    def edit(self) -> Edit:
        """Trimmed, but left where it is written: sliding it along a repeat could carry it past a neighbour."""
        return Edit.of(lambda start, end: "N" * (end - start), self.locus, self.ref.upper(), self.alt.upper())


@dataclass(eq=False)
class GeneAllele:
    """An allele in one of the genes that it touches."""

    site: Site
    gene: str
    gene_id: str
    inheritance: str | None
    consequence: str
    score: ScoreRow | None = None
    transcript: int = -1
    """The index of the one that was scored."""

    @property
    def prediction(self) -> str | None:
        return wording.headline(self.score) if self.score else None

    @property
    def is_ancestral(self) -> bool:
        return self.score is not None and "lof_anc" in self.score.flag_names

    @property
    def is_damaging(self) -> bool:
        """Whether it can be one half of a recessive genotype."""
        if self.site.is_pathogenic:
            return True
        return self.score.prediction != "benign" and not self.is_ancestral if self.score else self.site.is_deletion


@dataclass
class Survey:
    """All that is kept of a file."""

    alleles: list[GeneAllele] = field(default_factory=list)
    beside_stops: dict[str, list[Site]] = field(default_factory=dict)
    """By gene ID: the alleles that truncate nothing, but lie in the codon of a new stop."""
    uncalled: Counter[int] = field(default_factory=Counter)
    """By sample: at how many loss-of-function and pathogenic alleles its genotype is missing."""
    has_genotypes: bool = False


class _Placed:
    """A batch, with the loci that the REF of each allele covers."""

    def __init__(self, vcf: JudgedVcf, batch: Batch, first: int) -> None:
        self.batch, self.first, alleles = batch, first, batch.alleles
        self.start = loci(*placed_on(vcf.annotator.release.assembly, alleles.contig, alleles.pos))
        self.width, self.length = (np.fromiter(map(len, each), np.int64, len(each)) for each in alleles[2:4])
        self.is_plain = batch.results.status == CODE[Status.NOT_LOF]
        self.taken: set[tuple[int, str]] = set()


def survey(vcf: JudgedVcf, samples: list[int]) -> Survey:
    reader, before, first = _Reader(vcf, samples), None, 0
    for batch in vcf.batches():
        placed = _Placed(vcf, batch, first)
        reader.take_alleles(placed)
        # A stop's neighbour may have gone by in the batch before.
        for each in filter(None, (before, placed)):
            reader.take_neighbours(each)
        before, first = placed, first + len(batch.start)
    return reader.survey


class _Reader:
    def __init__(self, vcf: JudgedVcf, samples: list[int]) -> None:
        self.survey, self._vcf, self._samples = Survey(), vcf, samples
        self._release = vcf.annotator.release
        self._annotation, self._transcriptome = self._release.annotation, vcf.annotator.lookup.transcriptome
        self._columns = FORMAT + 1 + len(vcf.header.samples)
        self._stop_codons: dict[int, set[str]] = {}
        """The genes in which a locus is part of a new stop."""

    def take_alleles(self, placed: _Placed) -> None:
        results, models = placed.batch.results, self._annotation.models
        keys = self._keys(placed)
        clinvar = find(self._annotation.clinvar.key, keys)
        wanted = ~placed.is_plain | take(self._annotation.clinvar.pathogenic, clinvar, False)
        large = np.flatnonzero(placed.width - placed.length >= STRUCTURAL)
        start = placed.start[large]
        wanted[large] |= may_harm(self._annotation, start + 1, start + placed.width[large], np.zeros(len(large), bool))

        hit = results.truncations.transcript
        transcripts = dict(zip(models.transcripts.id[hit].tolist(), hit.tolist(), strict=True))
        for row in np.flatnonzero(wanted).tolist():
            site, missing = self._site(placed, row, keys.item(row), clinvar.item(row))
            if scores := results.genes(row):
                self.survey.alleles += (
                    GeneAllele(site, s.gene, s.gene_id, s.inheritance, s.consequence, s, transcripts[s.transcript])
                    for s in scores
                )
            # A deletion that truncates one gene may take the start, or all, of the next.
            if not scores or site.is_deletion:
                scored = {score.gene_id for score in scores}
                unscored = self._unscored(site, STATUSES[results.status[row]])
                self.survey.alleles += (each for each in unscored if each.gene_id not in scored)
            if scores or site.is_pathogenic:
                self.survey.uncalled.update(missing)
            elif site.calls == {} and len(missing) == len(self._samples):
                # Callers of copy number often leave the genotype of what they found empty.
                site.calls = None
        self._note_stop_codons(placed)

    def take_neighbours(self, placed: _Placed) -> None:
        codons = np.array(sorted(self._stop_codons), np.int64)
        first, last = np.searchsorted(codons, placed.start), np.searchsorted(codons, placed.start + placed.width)
        for row in np.flatnonzero(placed.is_plain & (first < last)).tolist():
            genes = {gene for locus in codons[first[row] : last[row]].tolist() for gene in self._stop_codons[locus]}
            genes = {gene for gene in genes if (row, gene) not in placed.taken}
            if genes and _BASES(placed.batch.alleles.alt[row]):
                site, _ = self._site(placed, row, self._key(placed, row), -1)
                for gene in genes:
                    placed.taken.add((row, gene))
                    self.survey.beside_stops.setdefault(gene, []).append(site)

    def _note_stop_codons(self, placed: _Placed) -> None:
        cuts, models = placed.batch.results.truncations, self._annotation.models
        stops = cuts[cuts.consequence == Consequence.STOP_GAINED]
        genes = models.genes.id[models.transcripts.gene[stops.transcript]].tolist()
        codon = models.transcripts.cds_start[stops.transcript] + 3 * stops.stop
        for base in range(3):
            for locus, gene in zip(models.locus_at(stops.transcript, codon + base).tolist(), genes, strict=True):
                self._stop_codons.setdefault(locus, set()).add(gene)

    def _keys(self, placed: _Placed) -> Array:
        """Each allele's `allele_key`, or -1 if it is not spelled in bases."""
        alleles, keys = placed.batch.alleles, np.full(len(placed.start), -1)
        single = (placed.width == 1) & (placed.length == 1)
        ref, alt = (encode("".join(bases[single]).encode("ascii", "replace")) for bases in alleles[2:4])
        keys[single] = np.where((ref | alt) < 4, substitution_key(placed.start[single], ref, alt), -1)
        keys[~single] = [self._key(placed, row) for row in np.flatnonzero(~single).tolist()]
        return keys

    def _key(self, placed: _Placed, row: int) -> int:
        ref, alt = placed.batch.alleles.ref[row], placed.batch.alleles.alt[row]
        if placed.batch.results.status[row] == CODE[Status.REF_MISMATCH] or not (_BASES(alt) and _BASES(ref)):
            return -1
        edit = self._transcriptome.edit(placed.start.item(row), ref, alt)
        return allele_key(edit.start, edit.ref, edit.alt)

    def _site(self, placed: _Placed, row: int, key: int, clinvar: int) -> tuple[Site, list[int]]:
        """With the samples whose genotype is missing."""
        batch, assembly = placed.batch, self._release.assembly
        columns = batch.line(row).rstrip(b"\r\n").decode(errors="replace").split("\t")
        number, pos = batch.number.item(row), batch.alleles.pos.item(row)
        if self._samples and any(map(str.strip, columns[self._columns :])):
            place = printable(f"{columns[CHROM]}:{pos}")
            raise InputError(f"{self._vcf.name}: the record at {place} has more samples than the header names")
        ref, alt = columns[REF], columns[ALT].split(",")[number]
        contig, on_contig = assembly.on_x(CONTIGS[batch.alleles.contig[row]], pos)
        locus = placed.start.item(row)
        pairs = assembly.is_paired("X", locus, locus + 1)
        end = max(last_base(pos, alt.upper(), number, columns[INFO].encode()), pos + len(ref) - 1)
        said_deleted = alt.startswith("<") and (_IS_DELETION(alt.upper()) or "SVTYPE=DEL" in columns[INFO].split(";"))
        genotypes = read_genotypes(columns, placed.first + row - number, number + 1, self._samples)
        self.survey.has_genotypes |= genotypes is not None
        site = Site(
            *(columns[CHROM], pos, columns[ID], ref, alt, failed_filters(columns[FILTER])),
            end=end,
            locus=locus,
            contig=contig if contig in ("X", "Y", "MT") and not pairs else "",
            is_pseudoautosomal=pairs,
            is_deletion=bool(said_deleted or (key >= 0 and len(ref) - len(alt) >= STRUCTURAL)),
            owns_id=not any(other == columns[ID] for other in _ids_beside(batch, row)),
            key=key if key >= 0 else (contig, on_contig, end - pos, alt),
            clinvar=self._assertion(clinvar),
            calls=genotypes.calls if genotypes else None,
        )
        return site, genotypes.missing if genotypes else []

    def _assertion(self, row: int) -> Assertion | None:
        if row < 0:
            return None
        known = self._annotation.clinvar
        significance = known.significances.item(known.significance.item(row))
        return Assertion(significance, known.variation_id.item(row), known.stars.item(row), known.pathogenic.item(row))

    def _unscored(self, site: Site, status: Status) -> Iterator[GeneAllele]:
        if status is Status.NOT_LOF and not site.is_deletion:
            genes = self._effects(site)
        else:
            words = "deletion" if site.is_deletion and status is not Status.REF_MISMATCH else _NOT_SCORED[status]
            genes = dict.fromkeys(self._genes_under(site), words) or {-1: words}
        models, facts = self._annotation.models, self._annotation.facts
        for gene, words in genes.items():
            if gene < 0:
                yield GeneAllele(site, "", "", None, words)
            else:
                symbol, gene_id = models.genes.symbol.item(gene), models.genes.id.item(gene)
                yield GeneAllele(site, symbol, gene_id, facts.inheritance.item(gene) or None, words)

    def _effects(self, site: Site) -> dict[int, str]:
        """The genes whose protein a small variant changes, else the one that it comes closest to harming."""
        edit = self._transcriptome.edit(site.locus, site.ref.upper(), site.alt.upper())
        gravest: dict[int, Effect] = {}
        for effect, transcript in self._transcriptome.effects(edit):
            if effect < Effect.SYNONYMOUS or not gravest:
                gravest.setdefault(self._annotation.models.transcripts.gene.item(transcript), effect)
        return {gene: EFFECT_WORDS[effect] for gene, effect in (gravest or {-1: Effect.OUTSIDE}).items()}

    def _genes_under(self, site: Site) -> list[int]:
        """The genes of which it touches an exon, else those in which it lies."""
        models, start, end = self._annotation.models, site.locus, site.locus + site.end - site.pos + 1
        # A symbolic allele may claim more than is left of its chromosome.
        end = min(end, (start // SLOT + 1) * SLOT)
        genes, touched = models.genes_over(np.array([start]), np.array([end]))[1].tolist(), []
        for gene in genes:
            exons = slice(*models.transcripts.first_exon[models.genes.first_transcript[gene : gene + 2]])
            first, last = models.exons.start[exons] - SPLICE_SITE, models.exons.end[exons] + SPLICE_SITE
            if ((first < end) & (last > start)).any():
                touched.append(gene)
        return touched or list(genes)


def _ids_beside(batch: Batch, row: int) -> Iterator[str]:
    """The IDs of the other alleles at the same position."""
    pos = batch.alleles.pos
    for step in (-1, 1):
        other = row + step
        while 0 <= other < len(pos) and pos[other] == pos[row]:
            if batch.alleles.alt[other] not in ("<NON_REF>", "<*>"):
                yield batch.line(other).split(b"\t", ID + 1)[ID].decode(errors="replace")
            other += step
