"""What the report's categories and cautions mean."""

from collections.abc import Iterator
from typing import NamedTuple

from aloft_core.terms import Inheritance
from aloft_lookup.report.findings import HAPLOINSUFFICIENT, Category, Finding, Partner, Zygosity, has_one_copy
from aloft_lookup.report.genotypes import Phase
from aloft_lookup.report.people import Sex
from aloft_lookup.report.sites import Site
from aloft_lookup.report.undoing import Certainty, Undone, is_surely


class Heading(NamedTuple):
    title: str
    hue: str
    """The class whose colour it takes."""
    meaning: str


HEADINGS = {
    Category.DOMINANT: Heading(
        "Dominant",
        "dominant",
        "Predicted to cause disease in one copy, or in a gene that ClinGen or G2P call haploinsufficient.",
    ),
    Category.RECESSIVE: Heading(
        "Homozygous or hemizygous", "dominant", "An allele that may cause disease, and no intact copy of the gene."
    ),
    Category.COMPOUND: Heading("Compound heterozygous", "dominant", "Two damaging alleles of one gene, in trans."),
    Category.POSSIBLE_COMPOUND: Heading(
        "Possibly compound heterozygous",
        "recessive",
        "Two damaging alleles of one gene, of which the phase is unknown or one is set apart or undone.",
    ),
    Category.POSSIBLE_RECESSIVE: Heading(
        "Possibly homozygous or hemizygous",
        "recessive",
        "The genotype or the sex leaves it open whether an intact copy remains.",
    ),
    Category.POSSIBLE_DOMINANT: Heading(
        "Carrier, or possibly affected",
        "recessive",
        "One copy of an allele predicted recessive, in a gene that also has a dominant disease, as TTN does.",
    ),
    Category.X_HETEROZYGOUS: Heading(
        "Heterozygous on X", "recessive", "A carrier, or affected: many X-linked disorders show in heterozygotes."
    ),
    Category.MITOCHONDRIAL: Heading(
        "Mitochondrial", "recessive", "A damaging allele, whose effect depends on its share of the copies."
    ),
    Category.CLINVAR: Heading(
        "Pathogenic, not truncating",
        "recessive",
        "One copy of a pathogenic allele in ClinVar. It truncates nothing, and may be recessive or dominant.",
    ),
    Category.UNSCORED: Heading(
        "Not scored", "", "Deletions and other changes over exons that have no score. They may destroy the gene."
    ),
    Category.CARRIER: Heading(
        "Carrier", "recessive", "One copy of a recessive allele. A second one of another kind would not be seen here."
    ),
    Category.KNOCKOUT: Heading("Benign knockout", "benign", "No copy is intact, and that is predicted tolerated."),
    Category.TOLERATED: Heading("Tolerated, heterozygous", "benign", "Predicted tolerated even in both copies."),
    Category.SITE: Heading("Sites", "", "The file has no genotypes for these, so it does not say who carries them."),
}
SET_APART = {
    "filter": "failed a filter",
    "low_gq": "low genotype quality",
    "low_dp": "low depth",
    "allele_balance": "skewed allele balance",
    "lof_anc": "the ancestral allele",
}
CLINVAR_SCOPE = (
    "The release holds only ClinVar's alleles that may truncate a protein: stops, indels and splice sites. Most "
    "pathogenic missense alleles are therefore missed, also as the second allele of a recessive gene."
)
NOT_SEQUENCED = "A place that was not sequenced, or is not in the file, looks the same as one without a variant."
UNKNOWN_SEX = (
    "Where sex is not given, a heterozygous call on X is reported as possibly hemizygous, never as a carrier state."
)

_LONGEST_ALLELE_SHOWN = 12
_MOST_PARTNERS_SHOWN = 4
_NEARLY_ALL_READS = 0.8
_PHASES = {Phase.CIS: "In cis with", Phase.TRANS: "In trans with", Phase.UNKNOWN: "Phase unknown with"}
_CERTAINTIES = {
    Certainty.CERTAIN: "Undone by {} on the same haplotype",
    Certainty.ONE_COPY: "Undone on one copy only by {}",
    Certainty.POSSIBLE: "Possibly undone by {}, if that is real and on the same haplotype",
}


def short_name(site: Site) -> str:
    """Long alleles by their length, and symbolic ones with their end."""
    if site.alt.startswith("<"):
        return f"{site.chrom}:{site.pos}-{site.end}:{site.alt}"
    ref, alt = (
        f"{each[:3]}…({len(each):,} bases)" if len(each) > _LONGEST_ALLELE_SHOWN and each.isalpha() else each
        for each in (site.ref, site.alt)
    )
    return f"{site.chrom}:{site.pos}:{ref}:{alt}"


def undone_words(undone: Undone) -> str:
    opening = _CERTAINTIES[undone.certainty].format(" and ".join(map(short_name, undone.by)))
    change = f"change {undone.codons:,} codon{'s' * (undone.codons > 1)}" if undone.codons else "change nothing"
    return f"{opening}: together they {change}, keep the frame and make no stop"


def undone_counts(findings: list[Finding]) -> str:
    """To follow a count of findings."""
    sure = sum(is_surely(finding.undone) for finding in findings)
    counts = {"undone": sure, "possibly undone": sum(finding.undone is not None for finding in findings) - sure}
    told = ", ".join(f"{count:,} {words}" for words, count in counts.items() if count)
    return told and f" ({told})"


def set_apart_words(finding: Finding) -> str:
    failed = ", ".join(finding.call.failed if finding.call else finding.allele.site.failed)
    return "; ".join(SET_APART[reason] + f" ({failed})" * (reason == "filter") for reason in finding.set_apart)


def notes_of(findings: list[Finding]) -> list[str]:
    """The notes on one allele in several genes, each once."""
    return list(dict.fromkeys(note for finding in findings for note in notes(finding)))


def notes(finding: Finding) -> Iterator[str]:
    """What a reader must know besides the category."""
    allele = finding.allele
    if allele.prediction == "benign" and allele.inheritance in HAPLOINSUFFICIENT:
        yield "Predicted tolerated, but the gene is haploinsufficient"
    elif finding.category is Category.KNOCKOUT and allele.inheritance:
        yield "Predicted tolerated, but loss of this gene is a curated cause of disease"
    elif allele.prediction == "benign" and allele.inheritance == Inheritance.X_LINKED:
        yield "Predicted tolerated, but the gene is curated as X-linked"
    yield from _on_zygosity(finding)
    partners = sorted(finding.partners, key=lambda each: (not each.allele.is_damaging, each.phase is not Phase.TRANS))
    yield from map(_partner_words, partners[:_MOST_PARTNERS_SHOWN])
    if len(partners) > _MOST_PARTNERS_SHOWN:
        yield "The gene has further alleles"


def _on_zygosity(finding: Finding) -> Iterator[str]:
    if not (finding.person and finding.call):
        return
    site, sex, zygosity = finding.allele.site, finding.person.sex, finding.zygosity
    if zygosity is Zygosity.UNKNOWN:
        yield "The other copy is not called, so it may have the allele too"
    if zygosity is Zygosity.HETEROZYGOUS and has_one_copy(site, sex):
        yield "Heterozygous where one copy is expected: mosaicism, an extra chromosome, or a wrong call"
    elif zygosity is Zygosity.HETEROZYGOUS and (finding.call.balance or 0) > _NEARLY_ALL_READS:
        yield "Nearly all reads have the allele, so it may be homozygous"
    if site.contig == "X" and sex is Sex.UNKNOWN and zygosity is not Zygosity.HEMIZYGOUS:
        yield "Sex is not given: in a male, this is the only X"
    if sex is Sex.FEMALE and (site.contig == "Y" or (site.contig == "X" and zygosity is Zygosity.HEMIZYGOUS)):
        yield "This call does not fit the sex that was given"


def _partner_words(partner: Partner) -> str:
    allele = partner.allele
    kind = "pathogenic in ClinVar" if allele.site.is_pathogenic else allele.prediction or allele.consequence
    doubt = "" if partner.is_sound else ", but set apart or undone"
    return f"{_PHASES[partner.phase]} {short_name(allele.site)} ({kind}{doubt})"
