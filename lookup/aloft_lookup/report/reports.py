"""A whole report: what was covered, each person's findings, and the counts over a cohort."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from aloft_core.consequence.alleles import contig_numbers
from aloft_lookup.render import wording
from aloft_lookup.report import words
from aloft_lookup.report.findings import Category, Finding, Genotyper, site_finding
from aloft_lookup.report.genotypes import Call, Limits
from aloft_lookup.report.people import Person, Sex
from aloft_lookup.report.sites import GeneAllele, Site, Survey, survey
from aloft_lookup.report.undoing import Haplotypes, is_surely
from aloft_lookup.vcf.annotator import Annotator
from aloft_lookup.vcf.stream import JudgedVcf
from aloft_schema.io.tables import printable

CODING_GENES = 20_000
"""About so many are in a whole genome. A partial release cannot tell, since it holds only its own."""

BURDEN_CLASSES = ("dominant", "recessive", "damaging", "benign")
_RANK = {category: rank for rank, category in enumerate(Category)}


@dataclass
class Personal:
    """One person's findings, gravest first. Without a person: the sites that have no genotypes."""

    person: Person | None
    findings: list[Finding]
    uncalled: int = 0

    @cached_property
    def counted(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.set_apart]

    @cached_property
    def categories(self) -> Counter[str]:
        return Counter(finding.category.value for finding in self.counted)

    @cached_property
    def set_apart(self) -> Counter[str]:
        """Each finding counts once, under its first reason."""
        return Counter(finding.set_apart[0] for finding in self.findings if finding.set_apart)

    @cached_property
    def burden(self) -> Counter[str]:
        """Loss-of-function variants by predicted class. A variant counts once in each gene, whatever its zygosity."""
        return Counter(filter(None, (finding.allele.prediction for finding in self.counted)))


class GeneCarriers(NamedTuple):
    gene: str
    gene_id: str
    inheritance: str | None
    variants: int
    carriers: int
    """People with a loss-of-function allele that is not set apart."""
    no_intact_copy: int
    by_class: dict[str, int]


@dataclass
class Report:
    annotator: Annotator
    limits: Limits
    alleles: list[GeneAllele]
    people: list[Personal]
    sites: Personal

    @property
    def findings(self) -> Iterator[Finding]:
        return (finding for each in (*self.people, self.sites) for finding in each.findings)

    @property
    def exome_share(self) -> float:
        manifest = self.annotator.release.manifest
        return 1.0 if manifest.is_whole else min(float(manifest.counts["genes"]) / CODING_GENES, 0.99)

    @property
    def coverage(self) -> str:
        manifest = self.annotator.release.manifest
        share = "the whole exome" if manifest.is_whole else f"only about {100 * self.exome_share:.2g}% of the exome"
        genes = f"{manifest.counts['genes']:,} genes on {manifest.covered} of {manifest.assembly}"
        return f"The release covers {share}: {genes}." + " Nothing is said of any other gene." * (not manifest.is_whole)

    @property
    def gaps(self) -> list[str]:
        """What of the file was not assessed."""
        annotator, lines = self.annotator, []
        if count := annotator.uncovered.total():
            chroms = list(annotator.uncovered)
            names = printable(", ".join(chroms[index] for index in contig_numbers(chroms).argsort()))
            share = f"{count:,} of the file's {annotator.records:,} records"
            lines.append(f"Not assessed: {share}, which the release does not cover (on {names}).")
        if annotator.elsewhere:
            lines.append(f"Records on unplaced, alt, decoy or unknown contigs, not assessed: {annotator.elsewhere:,}.")
        if count := annotator.marks.total():
            kinds = "structural, ambiguous, or with a REF that differs from the assembly"
            lines.append(f"Alleles in or beside exons that could not be scored ({kinds}): {count:,}.")
        return lines

    @property
    def cautions(self) -> list[str]:
        lines = [wording.DISCLAIMER, self.coverage, *self.gaps, words.CLINVAR_SCOPE, words.NOT_SEQUENCED]
        unknown = sum(each.person is not None and each.person.sex is Sex.UNKNOWN for each in self.people)
        if unknown and "X" in self.annotator.covered:
            lines.append(f"Sex is not given for {unknown:,} of {len(self.people):,}. {words.UNKNOWN_SEX}")
        return lines

    @property
    def gravest_first(self) -> list[Personal]:
        return sorted(self.people, key=lambda each: [-each.categories[name] for name in _RANK])

    @property
    def pathogenic(self) -> list[Finding]:
        """Everyone's alleles that ClinVar calls so, gravest first."""
        return _ordered([finding for finding in self.findings if finding.allele.site.is_pathogenic])

    def summary(self) -> Iterator[str]:
        """For the terminal."""
        everyone = Personal(None, list(self.findings))
        by_category = {name: [each for each in everyone.counted if each.category is name] for name in Category}
        counts = [f"{name} {len(run):,}{words.undone_counts(run)}" for name, run in by_category.items() if run]
        whose = f"{len(self.people):,} sample{'s' * (len(self.people) != 1)}" if self.people else "no genotypes"
        yield f"Findings ({whose}): {', '.join(counts) or 'none'}. Set apart: {everyone.set_apart.total():,}."
        yield f"{self.coverage} {wording.DISCLAIMER}"

    @cached_property
    def genes(self) -> list[GeneCarriers]:
        """Those with the most carriers of a damaging allele first."""
        by_gene = defaultdict[str, list[Finding]](list)
        for finding in (finding for each in self.people for finding in each.counted if finding.allele.score):
            by_gene[finding.allele.gene_id].append(finding)
        rows = map(_carriers, by_gene.values())
        return sorted(rows, key=lambda row: (*(-row.by_class[name] for name in BURDEN_CLASSES), row.gene))


def _carriers(findings: list[Finding]) -> GeneCarriers:
    first = findings[0].allele
    by_class = Counter(name for name, _ in {(each.allele.prediction, each.person) for each in findings})
    return GeneCarriers(
        *(first.gene, first.gene_id, first.inheritance),
        variants=len({each.allele.site.key for each in findings}),
        carriers=len({each.person for each in findings}),
        no_intact_copy=len({each.person for each in findings if _leaves_no_copy(each)}),
        by_class={name: by_class[name] for name in BURDEN_CLASSES},
    )


def _leaves_no_copy(finding: Finding) -> bool:
    if finding.zygosity is None or is_surely(finding.undone):
        return False
    return finding.zygosity.spares_no_copy or any(each.takes_other_copy for each in finding.partners)


def report_on(vcf: JudgedVcf, people: list[Person], limits: Limits) -> Report:
    found = survey(vcf, [person.number for person in people])
    genotyper = Genotyper(limits, Haplotypes(vcf.annotator.lookup.transcriptome))
    findings = _by_person(found, {person.number: person for person in people}, genotyper)
    has_people = found.has_genotypes or not (found.alleles or _lacks_genotypes(vcf.header.meta))
    personal = [Personal(each, _ordered(findings[each.number]), found.uncalled[each.number]) for each in people]
    # Of several records for one change, one that passed its filters is kept.
    bare = sorted((each for each in found.alleles if each.site.calls is None), key=lambda each: not each.site.failed)
    sites = list(map(site_finding, {(each.gene_id, each.site.key): each for each in bare}.values()))
    return Report(vcf.annotator, limits, found.alleles, personal if has_people else [], Personal(None, _ordered(sites)))


def _lacks_genotypes(meta: bytes) -> bool:
    return b"##FORMAT=" in meta and b"ID=GT," not in meta


def _by_person(found: Survey, people: dict[int, Person], genotyper: Genotyper) -> dict[int, list[Finding]]:
    by_gene, findings = defaultdict[str, list[GeneAllele]](list), defaultdict[int, list[Finding]](list)
    for allele in found.alleles:
        by_gene[allele.gene_id].append(allele)
    for gene, alleles in by_gene.items():
        carried = defaultdict[int, list[tuple[GeneAllele, Call]]](list)
        beside = defaultdict[int, list[tuple[Site, Call]]](list)
        for allele in alleles:
            for sample, call in (allele.site.calls or {}).items():
                carried[sample].append((allele, call))
        for site in found.beside_stops.get(gene, []):
            for sample, call in (site.calls or {}).items():
                beside[sample].append((site, call))
        for sample, own in carried.items():
            findings[sample] += genotyper.findings(people[sample], own, beside.get(sample, []))
    return findings


def _ordered(findings: list[Finding]) -> list[Finding]:
    def order(finding: Finding) -> tuple[object, ...]:
        allele = finding.allele
        gravity = BURDEN_CLASSES.index(allele.prediction) if not finding.person and allele.prediction else 0
        return bool(finding.set_apart), _RANK[finding.category], gravity, allele.site.locus, allele.gene

    return sorted(findings, key=order)
