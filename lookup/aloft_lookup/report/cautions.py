"""What every format of the report begins with: how much it could see, and what looks wrong in its inputs."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from aloft_core.consequence.alleles import contig_numbers
from aloft_core.genes.genome import CONTIGS
from aloft_core.plurals import counted, noun_for
from aloft_lookup.outputs import wording
from aloft_lookup.releases import how_to_know
from aloft_lookup.report.findings import Section
from aloft_lookup.report.notes import full_name
from aloft_lookup.report.origins import Origin
from aloft_lookup.report.people import Sex, some_of
from aloft_lookup.report.reports import Report, SampleReport
from aloft_lookup.text import printable
from aloft_schema.release.manifest import Manifest

CODING_GENES = 20_000
"""About so many are in a whole genome. A partial release holds only its own."""

_EXPECTED_CONTIGS = CONTIGS[: CONTIGS.index("Y")]
_MOST_DE_NOVO = 3
"""A child has about one coding de novo variant. More loss-of-function ones than this put the pedigree in doubt."""
_MOST_PEOPLE_NAMED = 10
_FEW_FREQUENCIES_A_GENE = 2
"""The built-in data has under one, and the lists of common alleles bring over ten."""


class Cautions(NamedTuple):
    of_this_run: list[str]
    """What was left out, and what is amiss in the files."""
    of_people: list[str]
    general: list[str]
    """The limits of any report."""

    @property
    def all(self) -> list[str]:
        return [wording.DISCLAIMER, *self.of_this_run, *self.of_people, *self.general]


def cautions_of(report: Report) -> Cautions:
    manifest = report.annotator.release.manifest
    of_this_run = [coverage(manifest), *_on_the_file(report), *_on_frequencies(report), *report.table_cautions]
    of_this_run += report.panel.cautions if report.panel else []
    of_people = [line for each in report.people for line in of_person(each)]
    if len(of_people) > _MOST_PEOPLE_NAMED:
        more = f"There are {len(of_people) - _MOST_PEOPLE_NAMED:,} more such remarks: JSON has all of them."
        of_people[_MOST_PEOPLE_NAMED:] = [more]
    return Cautions(of_this_run, of_people, list(_general(report)))


def exome_share(manifest: Manifest) -> float:
    of_genes = 1.0 if manifest.is_whole else min(float(manifest.counts["genes"]) / CODING_GENES, 0.99)
    return of_genes * manifest.known_share


def coverage(manifest: Manifest) -> str:
    if manifest.is_whole:
        known = wording.known_sequence(manifest.known_share)
        return f"The release has every gene of {manifest.assembly}. In them, {known}."
    share = f"only about {100 * exome_share(manifest):.2g}% of the exome"
    return f"The release covers {share}: {manifest.covered} of {manifest.assembly}. Nothing is said of any other gene."


def _on_the_file(report: Report) -> Iterator[str]:
    annotator = report.annotator
    present = [contig for contig in CONTIGS if annotator.records_on[contig]]
    absent = [contig for contig in _EXPECTED_CONTIGS if contig not in present]
    if not annotator.records:
        yield "The file has no records."
    elif present and len(absent) > len(present):
        yield f"The file has only {_chromosomes(present)}, so nothing is said of the genes on any other."
    elif absent:
        yield f"The file has no records on {_chromosomes(absent)}."
    if count := annotator.uncovered.total():
        chroms = list(annotator.uncovered)
        names = printable(", ".join(chroms[index] for index in contig_numbers(chroms).argsort()))
        share = f"{count:,} of the file's {annotator.records:,} records"
        yield f"Not assessed: {share}, which the release does not cover (on {names})."
    if annotator.elsewhere:
        yield f"Records on unplaced, alt, decoy or unknown contigs, not assessed: {annotator.elsewhere:,}."
    if annotator.unknown:
        alleles = f"Alleles at unknown bases, which may be stops and are not scored: {annotator.unknown:,}"
        listed = f"Those in {'the panel' if report.panel else 'disease genes'} are listed"
        yield f"{alleles}. {listed}. {how_to_know(annotator.release)}."
    if annotator.trusted:
        yield annotator.trusted_words()
    if count := annotator.marks.total():
        kinds = "structural, ambiguous, or with a REF that differs from the assembly"
        yield f"Alleles in or beside exons that could not be scored ({kinds}): {count:,}."


def _chromosomes(contigs: list[str]) -> str:
    return f"{noun_for(len(contigs), 'chromosome')} {', '.join(contigs)}"


def frequency_sources(report: Report) -> list[str]:
    return ["the release", *map(printable, report.survey.frequency_keys)]


def _on_frequencies(report: Report) -> Iterator[str]:
    release = report.annotator.release
    known = len(release.annotation.population.key) + len(release.annotation.frequency.key)
    if known < _FEW_FREQUENCIES_A_GENE * release.manifest.counts["genes"] and not report.survey.frequency_keys:
        yield (
            "The release has the frequencies of few alleles, so most common ones are not set apart. "
            f"`aloft-build update {release.assembly}` adds them."
        )
    if lifted := sum(allele.is_lifted for allele in report.survey.alleles):
        yield (
            f"The file seems to have been lifted from GRCh37: it has {lifted:,} homozygous indels that only correct "
            "errors of that assembly. They are set apart. Use the original file if you have it."
        )


def of_person(personal: SampleReport) -> Iterator[str]:
    if not (personal.not_called or personal.person.family):
        return
    name = printable(personal.person.name)
    not_called = personal.important_not_called
    for kind, is_pathogenic in (("pathogenic", True), ("a likely null allele of a disease gene", False)):
        if alleles := [full_name(each) for each in not_called if each.site.is_pathogenic == is_pathogenic]:
            yield f"Not called in {name}, and {kind}: {some_of(alleles, longest=200)}."
    if errors := list(map(full_name, personal.mendelian_errors)):
        yield f"Mendelian {noun_for(len(errors), 'error')} in {name}: {some_of(errors, longest=200)}."
    de_novo = {each.allele.site for each in personal.findings if each.transmission.origin is Origin.DE_NOVO}
    if len(de_novo) > _MOST_DE_NOVO:
        yield f"{name} has {len(de_novo):,} de novo alleles, far more than expected: check the parents and the samples."


def _general(report: Report) -> Iterator[str]:
    release = report.annotator.release
    clinvar = release.annotation.clinvar
    as_of = wording.dated("ClinVar", release.manifest.dates)
    if len(clinvar):
        yield (
            f"Missense and other changes count only if pathogenic in {as_of}, with criteria and no conflict. "
            "Any other is not assessed, even if it is de novo or well known."
        )
    else:
        yield "This release has none of ClinVar's alleles, so pathogenic missense ones are missed."
    yield "A place that was not sequenced, or is not in the file, looks the same as one without a variant."
    unknown = sum(each.person.sex is Sex.UNKNOWN for each in report.people)
    if unknown and report.annotator.records_on["X"]:
        rule = "There a heterozygous call on X is reported as possibly hemizygous, never as a carrier state."
        yield f"Sex is not given for {unknown:,} of {len(report.people):,}. {rule}"


def summary(report: Report, cautions: Cautions) -> Iterator[str]:
    """For the terminal, below the summary of the annotation."""
    counts = Counter(finding.section for finding in report.sites)
    for finding, people in report.carriers.items():
        counts[finding.section] += len(people)
    whose = counted(len(report.people), "sample") if report.people else "no genotypes"
    told = ", ".join(f"{section} {counts[section]:,}" for section in Section if counts[section])
    yield f"Findings ({whose}): {told or 'none'}."
    warnings = [*report.table_cautions, *(report.panel.cautions[1:] if report.panel else []), *cautions.of_people]
    yield from (f"Warning: {line}" for line in warnings)
    yield f"{cautions.of_this_run[0]} {wording.DISCLAIMER}"
