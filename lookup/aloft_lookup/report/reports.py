"""A whole report: each person's findings, in order, and what they rest on."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import combinations, groupby
from typing import TYPE_CHECKING

from aloft_lookup.report.alleles import GeneAllele, Site
from aloft_lookup.report.classify import Classifier, Observed
from aloft_lookup.report.families import mendelian_errors, with_relatives
from aloft_lookup.report.findings import Finding, Section
from aloft_lookup.report.genotypes import Limits
from aloft_lookup.report.pedigree import People
from aloft_lookup.report.people import Person, Sex
from aloft_lookup.report.ranking import ordered, rank_of
from aloft_lookup.report.rescue import Haplotypes
from aloft_lookup.report.survey import Survey, survey
from aloft_lookup.vcf.annotator import Annotator
from aloft_lookup.vcf.stream import VcfStream

if TYPE_CHECKING:
    from aloft_lookup.report.panel import Panel

SMALLEST_COHORT = 5
"""So many families or unrelated people make a cohort."""


@dataclass(eq=False, slots=True)
class Personal:
    """One person's findings, in the order of the report."""

    person: Person
    findings: list[Finding]
    not_called: list[GeneAllele] = field(default_factory=list)
    """The loss-of-function and pathogenic alleles at which the person's genotype is missing."""
    mendelian_errors: list[GeneAllele] = field(default_factory=list)

    @property
    def categories(self) -> Counter[str]:
        return Counter(finding.category for finding in self.findings if not finding.set_apart)

    @property
    def set_apart(self) -> Counter[str]:
        """Each finding counts once, under its first reason."""
        return Counter(finding.set_apart[0] for finding in self.findings if finding.set_apart)

    @property
    def burden(self) -> Counter[str | None]:
        """Loss-of-function variants by predicted class. A variant counts once in each gene, whatever its zygosity."""
        return Counter(finding.allele.prediction for finding in self.findings if finding.counts_as_burden)

    @property
    def important_not_called(self) -> list[GeneAllele]:
        """Those that are pathogenic, and then the likely nulls of genes whose loss causes disease."""
        pathogenic = [each for each in self.not_called if each.site.is_pathogenic]
        nulls = (each for each in self.not_called if each.gene.loss_causes_disease and not each.is_doubtful)
        return pathogenic + [each for each in nulls if not each.site.is_pathogenic]


def by_section(findings: list[Finding]) -> dict[Section, list[Finding]]:
    """Of findings that are in order."""
    return {section: list(run) for section, run in groupby(findings, lambda each: each.section)}


@dataclass
class Report:
    annotator: Annotator
    limits: Limits
    panel: "Panel | None"
    survey: Survey
    people: list[Personal]
    """The affected first; then by family, and in the order of the file."""
    sites: list[Finding]
    """Those of records without genotypes."""
    relatives: dict[int, str]
    """The names of those who were read only as relatives."""
    table_cautions: list[str]
    """About the pedigree and the table of sexes."""

    @property
    def findings(self) -> Iterator[tuple[Person | None, Finding]]:
        yield from ((each.person, finding) for each in self.people for finding in each.findings)
        yield from ((None, finding) for finding in self.sites)

    @cached_property
    def carriers(self) -> dict[Finding, list[Person]]:
        """Who has each finding."""
        carriers = defaultdict[Finding, list[Person]](list)
        for each in self.people:
            for finding in each.findings:
                carriers[finding].append(each.person)
        return carriers

    @cached_property
    def is_cohort(self) -> bool:
        return len({each.person.family or each.person.number for each in self.people}) >= SMALLEST_COHORT


def report_on(vcf: VcfStream, people: People, limits: Limits, panel: "Panel | None" = None) -> Report:
    everyone = {person.number: person for person in (*people.chosen, *people.relatives)}
    found = survey(vcf, list(everyone.values()), [gene["id"] for gene in panel.genes] if panel else None)
    classifier = Classifier(limits, Haplotypes(vcf.annotator.release.engine.transcriptome))
    findings = _by_person(found, everyone, classifier)
    for family in {person.family for person in everyone.values() if person.family}:
        findings |= with_relatives([everyone[number] for number in family], findings)

    rank, not_called, personal = cache(rank_of), _not_called(found), []
    has_people = found.has_genotypes or not (found.alleles or _lacks_genotypes(vcf.header.meta))
    for person in _affected_first(people.chosen) if has_people else ():
        own = findings[person.number]
        personal.append(Personal(person, ordered(own, rank) if len(own) > 1 else own, not_called[person.number]))
        if person.mother is not None or person.father is not None:
            personal[-1].mendelian_errors = list(dict.fromkeys(mendelian_errors(person, findings, limits)))

    # Of several records for one change, one that passed its filters is kept.
    bare = sorted((each for each in found.alleles if each.site.calls is None), key=lambda each: not each.site.failed)
    sites = map(classifier.site_finding, {(each.gene.number, each.site.key): each for each in bare}.values())
    relatives = {person.number: person.name for person in people.relatives}
    return Report(vcf.annotator, limits, panel, found, personal, ordered(sites), relatives, people.cautions)


def _lacks_genotypes(meta: bytes) -> bool:
    return b"##FORMAT=" in meta and b"ID=GT," not in meta


def _affected_first(people: list[Person]) -> list[Person]:
    if not any(person.is_affected or person.family for person in people):
        return people
    return sorted(people, key=lambda each: (not each.is_affected, each.family[:1] or (each.number,), each.number))


def _not_called(found: Survey) -> dict[int, list[GeneAllele]]:
    """Each site once, in its gravest gene."""
    by_person, seen = defaultdict[int, list[GeneAllele]](list), set[Site]()
    for allele in sorted(found.alleles, key=lambda each: (each.site.locus, not each.gene.has_disease)):
        if (allele.score or allele.site.is_pathogenic) and allele.site not in seen:
            seen.add(allele.site)
            for sample in allele.site.uncalled:
                by_person[sample].append(allele)
    return by_person


def _by_person(found: Survey, people: dict[int, Person], classifier: Classifier) -> dict[int, list[Finding]]:
    by_gene, findings = defaultdict[int, list[GeneAllele]](list), defaultdict[int, list[Finding]](list)
    for allele in found.alleles:
        by_gene[allele.gene.number].append(allele)
    children = {number: each for number, each in people.items() if (each.mother, each.father) != (None, None)}
    for gene, alleles in by_gene.items():
        if children:
            _link_same_events(alleles)
        observed = defaultdict[int, tuple[Observed, ...]](tuple)
        for allele in alleles:
            _observe(observed, allele.site, allele, children, is_finding=True)
        for allele in found.protein_changes.get(gene, ()):
            _observe(observed, allele.site, allele, children, is_finding=False)
        for site in found.in_stop_codons.get(gene, ()):
            _observe(observed, site, None, children, is_finding=False)
        classified = dict[tuple[Sex, tuple[Observed, ...]], list[Finding]]()
        for sample, own in observed.items():
            if (known := classified.get(key := (people[sample].sex, own))) is None:
                known = classified[key] = classifier.findings(*key)
            findings[sample] += known
    return findings


def _observe(
    observed: dict[int, tuple[Observed, ...]],
    site: Site,
    allele: GeneAllele | None,
    children: dict[int, Person],
    is_finding: bool,
) -> None:
    """Add a site to what each carrier has in a gene. One that is no finding matters only beside one that is."""
    calls = site.calls or {}
    shared = {call: (Observed(site, allele, call, is_finding=is_finding),) for call in set(calls.values())}
    call_of = allele.call_of if allele else (calls | site.other_calls).get
    for sample in calls if is_finding else calls.keys() & observed.keys():
        if child := children.get(sample):
            mother, father = (None if each is None else call_of(each) for each in (child.mother, child.father))
            observed[sample] += (Observed(site, allele, calls[sample], mother, father, is_finding),)
        else:
            observed[sample] += shared[calls[sample]]


def _link_same_events(alleles: list[GeneAllele]) -> None:
    """So that a parent's call in another record of the same change keeps a child's from passing as de novo."""
    alike = defaultdict[object, list[GeneAllele]](list)
    for allele in alleles:
        alike[allele.site.is_structural or allele.site.key].append(allele)
    for first, second in (pair for group in alike.values() for pair in combinations(group, 2)):
        if first.site.is_same_event(second.site):
            first.same_event.append(second.site)
            second.same_event.append(first.site)
