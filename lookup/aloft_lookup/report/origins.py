"""Which parent an allele came from, and the phase of two alleles that follows from that."""

from enum import Enum, StrEnum, auto
from typing import NamedTuple

from aloft_lookup.report.alleles import Site
from aloft_lookup.report.genotypes import Call, Phase, QcThresholds
from aloft_lookup.report.people import Sex

_MOST_STRAY_READS = 0.05
"""A parent with the allele in more of the reads may be mosaic or miscalled, and has no good reference call."""
_MOST_STRAY_MT_READS = 0.01
"""A mother can pass on a heteroplasmy that is very low in her own sample."""


class Origin(StrEnum):
    DE_NOVO = "de_novo"
    MATERNAL = "maternal"
    PATERNAL = "paternal"
    BOTH = "both"
    UNKNOWN = "unknown"


class Evidence(Enum):
    """What a parent's call shows."""

    NONE = auto()
    """The parent is not in the file, is not called, or has a poor reference call."""
    REFERENCE = auto()
    POOR_CARRIER = auto()
    CARRIER = auto()
    EVERY_COPY = auto()

    @property
    def carries(self) -> bool:
        return self not in (Evidence.NONE, Evidence.REFERENCE)


class Parent(NamedTuple):
    role: str
    """`mother` or `father`."""
    call: Call | None
    evidence: Evidence

    @property
    def origin(self) -> Origin:
        return Origin.MATERNAL if self.role == "mother" else Origin.PATERNAL


class Transmission(NamedTuple):
    origin: Origin = Origin.UNKNOWN
    haplotype: Origin | None = None
    """Whose chromosome has the allele. With an unknown origin, that is by exclusion: the other parent lacks it."""
    is_mendelian_error: bool = False
    parents: tuple[Parent, ...] = ()
    """Those who can pass on this chromosome."""

    @property
    def is_absent_from_parents(self) -> bool:
        """The allele is de novo, unless the child's call is wrong."""
        return bool(self.parents) and all(each.evidence is Evidence.REFERENCE for each in self.parents)

    def phase_with(self, other: "Transmission") -> Phase:
        seen_in_a_parent = [each.origin is not Origin.UNKNOWN for each in (self, other)]
        if not (self.haplotype and other.haplotype and any(seen_in_a_parent)):
            return Phase.UNKNOWN
        if self.haplotype is not other.haplotype:
            return Phase.TRANS
        return Phase.CIS if all(seen_in_a_parent) else Phase.UNKNOWN


WITHOUT_PARENTS = Transmission()


def poor_call(site: Site, call: Call, sex: Sex, limits: QcThresholds) -> tuple[str, ...]:
    """Why a call is poor, if it is."""
    # Unknown sex: use the haploid depth threshold on X.
    is_haploid = site.ploidy_class == "Y" or (site.ploidy_class == "X" and sex is not Sex.FEMALE)
    failed = limits.failed_by(call, is_haploid=is_haploid, is_mitochondrial=site.ploidy_class == "MT")
    # A deletion of every copy leaves no reads.
    return tuple(each for each in failed if each != "low_dp") if site.is_deletion and call.is_on_every_copy else failed


def evidence_of(site: Site, call: Call | None, sex: Sex, limits: QcThresholds) -> Evidence:
    if call is None:
        return Evidence.NONE
    is_poor = bool(poor_call(site, call, sex, limits))
    if call.haplotypes:
        if is_poor:
            return Evidence.POOR_CARRIER
        is_on_every_copy = call.is_on_every_copy and (call.ploidy > 1 or bool(site.ploidy_class))
        return Evidence.EVERY_COPY if is_on_every_copy else Evidence.CARRIER
    is_good = call.is_reference and not is_poor and not has_reads_of_allele(site, call)
    return Evidence.REFERENCE if is_good else Evidence.NONE


def has_reads_of_allele(site: Site, call: Call) -> bool:
    """More than errors of sequencing explain."""
    return (call.balance or 0) > (_MOST_STRAY_MT_READS if site.ploidy_class == "MT" else _MOST_STRAY_READS)


def is_passed_on(child: Evidence, other_parent: Evidence) -> bool | None:
    """Whether a heterozygous parent gave the allele to a child. None if the calls do not tell."""
    if child is Evidence.REFERENCE:
        return False
    if child is Evidence.EVERY_COPY or (child is Evidence.CARRIER and other_parent is Evidence.REFERENCE):
        return True
    return None


def phases_by_children(first: tuple[bool | None, ...], second: tuple[bool | None, ...]) -> set[Phase]:
    """From `is_passed_on` for two alleles of a parent, child by child: alleles in cis are passed on together."""
    known = (pair for pair in zip(first, second, strict=True) if None not in pair)
    return {Phase.CIS if one == other else Phase.TRANS for one, other in known}


def transmission_of(
    site: Site, call: Call, sex: Sex, of_mother: Call | None, of_father: Call | None, limits: QcThresholds
) -> Transmission:
    """From the calls of a carrier and of the parents. A poor call is never de novo, nor a Mendelian error."""
    if not (of_mother or of_father):
        return WITHOUT_PARENTS
    mother = Parent("mother", of_mother, evidence_of(site, of_mother, Sex.FEMALE, limits))
    father = Parent("father", of_father, evidence_of(site, of_father, Sex.MALE, limits))
    may_be_male = sex is Sex.UNKNOWN and call.is_on_every_copy and not father.evidence.carries
    if site.ploidy_class == "MT" or (site.ploidy_class == "X" and (sex is Sex.MALE or may_be_male)):
        found = _from_one(mother, father)
    elif site.ploidy_class == "Y":
        found = _from_one(father, mother)
    elif call.is_on_every_copy and call.ploidy > 1:
        found = _of_homozygote(mother, father)
    else:
        found = _of_heterozygote(mother, father, is_complete=not call.is_partial and call.ploidy > 1)
    is_unexpected = found.origin is Origin.DE_NOVO or found.is_mendelian_error
    return Transmission(parents=found.parents) if is_unexpected and poor_call(site, call, sex, limits) else found


def _from_one(parent: Parent, other: Parent) -> Transmission:
    """A son's X and the mitochondria come from the mother, and Y from the father."""
    if parent.evidence.carries:
        return Transmission(parent.origin, parents=(parent,))
    if parent.evidence is Evidence.REFERENCE and other.evidence.carries:
        return Transmission(is_mendelian_error=True, parents=(parent, other))
    return Transmission(Origin.DE_NOVO if parent.evidence is Evidence.REFERENCE else Origin.UNKNOWN, parents=(parent,))


def _of_homozygote(*parents: Parent) -> Transmission:
    origin = Origin.BOTH if all(parent.evidence.carries for parent in parents) else Origin.UNKNOWN
    one_lacks_it = any(parent.evidence is Evidence.REFERENCE for parent in parents)
    return Transmission(origin, is_mendelian_error=one_lacks_it, parents=parents)


def _of_heterozygote(*parents: Parent, is_complete: bool) -> Transmission:
    carriers = [parent for parent in parents if parent.evidence.carries]
    obligate = [parent for parent in parents if parent.evidence is Evidence.EVERY_COPY]
    possible = [parent for parent in parents if parent.evidence is not Evidence.REFERENCE]
    if len(sources := obligate or carriers) == 1:
        origin = sources[0].origin
        is_poor = sources[0].evidence is Evidence.POOR_CARRIER
        return Transmission(origin, haplotype=None if is_poor else origin, parents=parents)
    if sources:
        return Transmission(is_mendelian_error=bool(obligate) and is_complete, parents=parents)
    if not possible:
        return Transmission(Origin.DE_NOVO, parents=parents)
    # In a duo, an allele that the one parent lacks is from the other, unless it is de novo.
    is_duo = len(possible) == 1 and possible[0].call is None
    return Transmission(haplotype=possible[0].origin if is_duo else None, parents=parents)
