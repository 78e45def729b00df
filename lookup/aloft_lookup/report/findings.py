"""From one person's alleles to findings: the zygosity of each, the other alleles in its gene, and what that means."""

from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from aloft_core.terms import Inheritance
from aloft_lookup.report.genotypes import Call, Limits, Phase
from aloft_lookup.report.people import Person, Sex
from aloft_lookup.report.sites import GeneAllele, Site
from aloft_lookup.report.undoing import Haplotypes, Neighbour, Undone, is_surely

HAPLOINSUFFICIENT = (Inheritance.DOMINANT, Inheritance.BOTH)
_NEARBY = 8
"""Of a gene's alleles, so many on each side of one are compared with it, and so many of each other kind."""


class Category(StrEnum):
    """Gravest first."""

    DOMINANT = "dominant"
    RECESSIVE = "recessive"
    COMPOUND = "compound_heterozygous"
    POSSIBLE_COMPOUND = "possible_compound_heterozygous"
    POSSIBLE_RECESSIVE = "possible_recessive"
    POSSIBLE_DOMINANT = "possible_dominant"
    X_HETEROZYGOUS = "x_heterozygous"
    MITOCHONDRIAL = "mitochondrial"
    CLINVAR = "clinvar_heterozygous"
    UNSCORED = "unscored"
    CARRIER = "carrier"
    KNOCKOUT = "benign_knockout"
    TOLERATED = "benign_heterozygous"
    SITE = "site"


class Zygosity(StrEnum):
    HETEROZYGOUS = "heterozygous"
    HOMOZYGOUS = "homozygous"
    HEMIZYGOUS = "hemizygous"
    HETEROPLASMIC = "heteroplasmic"
    HOMOPLASMIC = "homoplasmic"
    UNKNOWN = "unknown"

    @property
    def spares_no_copy(self) -> bool:
        return self in (Zygosity.HOMOZYGOUS, Zygosity.HEMIZYGOUS, Zygosity.HOMOPLASMIC)


class Partner(NamedTuple):
    """Another allele of the same person in the same gene."""

    allele: GeneAllele
    phase: Phase
    is_sound: bool
    """It is neither set apart nor surely undone."""

    @property
    def takes_other_copy(self) -> bool:
        return self.phase is Phase.TRANS and self.is_sound


class Finding(NamedTuple):
    person: Person | None
    """None, as are the next two, for a site without genotypes."""
    call: Call | None
    zygosity: Zygosity | None
    allele: GeneAllele
    category: Category
    set_apart: tuple[str, ...]
    """Why it is not counted in its category, if it is not."""
    partners: tuple[Partner, ...] = ()
    undone: Undone | None = None


class _Carried(NamedTuple):
    allele: GeneAllele
    call: Call
    zygosity: Zygosity
    faults: tuple[str, ...]
    undone: Undone | None = None

    @property
    def is_sound(self) -> bool:
        return not (self.faults or self.allele.is_ancestral or is_surely(self.undone))


def site_finding(allele: GeneAllele) -> Finding:
    category = Category.SITE if allele.score or allele.site.is_pathogenic else Category.UNSCORED
    set_apart = ("filter",) * bool(allele.site.failed) + ("lof_anc",) * allele.is_ancestral
    return Finding(None, None, None, allele, category, set_apart)


class Genotyper(NamedTuple):
    limits: Limits
    haplotypes: Haplotypes

    def findings(
        self, person: Person, alleles: list[tuple[GeneAllele, Call]], beside_stops: list[tuple[Site, Call]]
    ) -> Iterator[Finding]:
        """From all that a person carries in one gene."""
        carried = self._distinct(person, alleles)
        keys = {each.allele.site.key for each in carried}
        beside = {
            site.key: Neighbour(site, call, not self._faults(site, call, person.sex))
            for site, call in beside_stops
            if site.key not in keys
        }
        for index, each in enumerate(carried if len(carried) > 1 or beside else ()):
            others = (carried[other] for other in _nearby(index, len(carried)))
            neighbours = [Neighbour(o.allele.site, o.call, not o.faults) for o in others if o.allele.score]
            undone = self.haplotypes.undone(each.allele, each.call, [*neighbours, *beside.values()])
            carried[index] = each._replace(undone=undone)
        kinds = _some_of_each_kind(carried)
        for index, each in enumerate(carried):
            compared = sorted({*_nearby(index, len(carried)), *kinds} - {index})
            partners = _partners(person, each, [carried[other] for other in compared])
            category = _category(each, person.sex, partners)
            set_apart = each.faults + ("lof_anc",) * each.allele.is_ancestral
            yield Finding(person, each.call, each.zygosity, each.allele, category, set_apart, partners, each.undone)

    def _distinct(self, person: Person, alleles: list[tuple[GeneAllele, Call]]) -> list[_Carried]:
        """A change that several records spell is one allele, with the soundest call. It is never its own partner."""
        best: dict[object, _Carried] = {}
        for allele, call in alleles:
            site = allele.site
            this = _Carried(allele, call, zygosity_of(site, call, person.sex), self._faults(site, call, person.sex))
            if (known := best.setdefault(site.key, this)) is this:
                continue
            kept = min(known, this, key=lambda each: (bool(each.faults), -len(each.call.haplotypes)))
            if not (known.faults or this.faults) and known.call.phase_with(call) is Phase.TRANS:
                both = kept.call._replace(haplotypes=frozenset(range(kept.call.ploidy)), is_partial=False)
                kept = kept._replace(call=both, zygosity=zygosity_of(site, both, person.sex))
            best[site.key] = kept
        return sorted(best.values(), key=lambda each: each.allele.site.locus)

    def _faults(self, site: Site, call: Call, sex: Sex) -> tuple[str, ...]:
        # Of unknown sex, a call on X may be a man's, and is not held to a woman's depth.
        is_single = call.ploidy == 1 or site.contig == "Y" or (site.contig == "X" and sex is not Sex.FEMALE)
        missed = self.limits.missed_by(call, is_single_copy=is_single, is_mitochondrial=site.contig == "MT")
        return ("filter",) * bool(call.failed) + tuple(missed)


def has_one_copy(site: Site, sex: Sex) -> bool:
    return site.contig == "Y" or (site.contig == "X" and sex is Sex.MALE)


def zygosity_of(site: Site, call: Call, sex: Sex) -> Zygosity:
    if site.contig == "MT":
        if call.is_on_every_copy:
            return Zygosity.HOMOPLASMIC
        return Zygosity.UNKNOWN if call.is_partial else Zygosity.HETEROPLASMIC
    if call.ploidy == 1:
        # Where X and Y pair, a haploid call speaks of one of them only.
        return Zygosity.UNKNOWN if site.is_pseudoautosomal else Zygosity.HEMIZYGOUS
    if has_one_copy(site, sex) and (call.is_on_every_copy or call.is_partial):
        return Zygosity.HEMIZYGOUS
    if call.is_on_every_copy:
        return Zygosity.HOMOZYGOUS
    return Zygosity.UNKNOWN if call.is_partial else Zygosity.HETEROZYGOUS


def _nearby(index: int, count: int) -> list[int]:
    return [each for each in range(max(index - _NEARBY, 0), min(index + _NEARBY + 1, count)) if each != index]


def _some_of_each_kind(carried: list[_Carried]) -> list[int]:
    """Enough alleles to stand for all as partners, so that thousands in one gene need not be compared in pairs."""
    counts, kept = Counter[object](), []
    for index, each in enumerate(carried):
        kind = each.call.phase_set, each.call.haplotypes, each.call.ploidy, each.allele.is_damaging, each.is_sound
        counts[kind] += 1
        if counts[kind] <= _NEARBY:
            kept.append(index)
    return kept


def _partners(person: Person, own: _Carried, others: list[_Carried]) -> tuple[Partner, ...]:
    site = own.allele.site
    if not own.allele.gene_id or own.zygosity.spares_no_copy or site.contig == "MT" or has_one_copy(site, person.sex):
        return ()
    return tuple(
        Partner(each.allele, own.call.phase_with(each.call), each.is_sound)
        for each in others
        if each.allele.score or each.allele.is_damaging
    )


def _category(own: _Carried, sex: Sex, partners: Iterable[Partner]) -> Category:
    allele, site, zygosity = own.allele, own.allele.site, own.zygosity
    if not (allele.score or site.is_pathogenic):
        return Category.UNSCORED
    if allele.inheritance in HAPLOINSUFFICIENT or allele.prediction == "dominant":
        return Category.DOMINANT
    # The haploinsufficient genes on X are among the X-linked ones, so none of those may pass as harmless.
    if allele.prediction == "benign" and allele.inheritance != Inheritance.X_LINKED:
        in_trans = own.is_sound and any(each.takes_other_copy for each in partners)
        return Category.KNOCKOUT if zygosity.spares_no_copy or in_trans else Category.TOLERATED
    if site.contig == "MT":
        return Category.MITOCHONDRIAL
    if zygosity.spares_no_copy:
        return Category.RECESSIVE
    if pairs := [each for each in partners if each.allele.is_damaging and each.phase is not Phase.CIS]:
        is_sure = own.is_sound and any(each.takes_other_copy for each in pairs)
        return Category.COMPOUND if is_sure else Category.POSSIBLE_COMPOUND
    if zygosity is Zygosity.UNKNOWN or site.contig == "Y" or (site.contig == "X" and sex is not Sex.FEMALE):
        return Category.POSSIBLE_RECESSIVE
    if site.contig == "X":
        return Category.X_HETEROZYGOUS
    if allele.score and "other_dominant_disease" in allele.score.flag_names:
        return Category.POSSIBLE_DOMINANT
    # The curation is of loss of function: an in-frame change in a recessive gene may still be dominant negative.
    return Category.CARRIER if allele.score else Category.CLINVAR
