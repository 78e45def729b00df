"""Notice a position that was meant for the other assembly."""

from collections.abc import Sequence

import numpy as np

from aloft_core.arrays import Array
from aloft_core.consequence.alleles import Alleles
from aloft_core.consequence.variants import Variant
from aloft_core.genes.gene_models import SPLICE_SITE
from aloft_core.genes.genome import SLOT
from aloft_core.statuses import Status
from aloft_lookup.resolve.answers import Answer, Pending
from aloft_lookup.resolve.assembly_fit import Fit
from aloft_lookup.resolve.live import answered
from aloft_lookup.resolve.reasons import stored_ref
from aloft_lookup.resolve.releases import whole_counterpart
from aloft_schema.release.reader import Release


def checked_for_assembly(release: Release, answers: list[Answer], is_assumed: bool) -> list[Answer]:
    """Where REF is unchecked or wrong, and the change fits a gene of the other assembly, the answer leads with that.

    If the assembly was only assumed, it is then `invalid`. But where the answers as a whole confirm the assembly, each
    keeps its status, and only a truncation on the other one is mentioned.
    """
    doubted = {index: variant for index, answer in enumerate(answers) if (variant := _unconfirmed(release, answer))}
    if not doubted:
        return answers
    other = whole_counterpart(release)
    indices = np.array(list(doubted))[_in_genes(other, list(doubted.values()))].tolist()
    if not indices:
        return answers
    by_position = (answer.variant for answer in answers if not answer.named_transcript)
    is_confirmed, answers = Fit.of(release, by_position).confirms, list(answers)
    for index, there in zip(indices, answered(other, [Pending("", doubted[index]) for index in indices]), strict=True):
        if _may_be_meant(there, answers[index], _has_ref(other, doubted[index]), is_confirmed):
            answers[index] = _leading_with(answers[index], there, refuse=is_assumed and not is_confirmed)
    return answers


def _may_be_meant(there: Answer, here: Answer, ref_fits_there: bool, is_confirmed: bool) -> bool:
    if is_confirmed:
        return ref_fits_there and there.status is Status.LOF
    if there.status is Status.LOF:
        return True
    if here.status is Status.LOF:
        return False
    if there.status is Status.NOT_COVERED:
        return here.status is not Status.NOT_COVERED
    return ref_fits_there and there.status is Status.NOT_LOF


def _unconfirmed(release: Release, answer: Answer) -> Variant | None:
    """The variant, if it was given by position and the sequence does not confirm its REF."""
    variant = answer.variant
    if answer.named_transcript or not isinstance(variant, Variant):
        return None
    # A frameshift or a splice variant is scored from coordinates alone where no bases are stored.
    if answer.genes and "ref_unchecked" not in (answer.genes[0].flags or ""):
        return None
    is_placed = variant.chrom != "MT" and variant.chrom in release.manifest.contigs and 0 < variant.pos < SLOT
    return variant if is_placed and not variant.alt.strip("ACGT") and not _has_ref(release, variant) else None


def _has_ref(release: Release, variant: Variant) -> bool:
    """An insertion without padding has no REF, and the base beside it must be known."""
    stored = stored_ref(release, variant._replace(ref=variant.ref or "N"))
    return "N" not in stored and variant.ref in ("", stored)


def _in_genes(release: Release, variants: Sequence[Variant]) -> Array:
    """Whether the last base of each REF is coding, or on a splice site beside a coding base."""
    locus = Alleles.of(variants).locus + np.array([len(variant.ref) - 1 for variant in variants])
    beside = np.add.outer(locus, [-SPLICE_SITE, 0, SPLICE_SITE])
    coding = release.annotation.models.coding_pairs(beside.ravel())[0] // beside.shape[1]
    return np.asarray(np.bincount(coding, minlength=len(locus)) > 0)


def _leading_with(answer: Answer, there: Answer, refuse: bool) -> Answer:
    answer = answer._replace(suggests_other_assembly=True)
    lead = f"on {there.assembly} this is {_summary(there)}"
    if refuse and answer.status is not Status.INVALID:
        ask = f"Name the assembly, with --assembly {there.assembly} or --assembly {answer.assembly}"
        reason = f"{lead}, while REF is not confirmed on {answer.assembly}. {ask}"
        return answer._replace(status=Status.INVALID, reason=reason, genes=(), details=())
    hint = f"{lead}: if that is meant, use --assembly {there.assembly}"
    if answer.status is Status.LOF:
        return answer.noting(hint)
    return answer._replace(reason=f"{hint}. On {answer.assembly}: {answer.reason}")


def _summary(answer: Answer) -> str:
    if answer.genes:
        row = answer.genes[0]
        change = " ".join(name for name in (row.gene, row.hgvs_c, row.hgvs_p) if name and name != "p.?")
        return f"{change} ({row.consequence.replace('_', ' ')})"
    effect = (answer.reason or "").partition(". ")[0]
    if answer.status is Status.NOT_COVERED:
        return f"in the coding sequence of {effect.rpartition(' in ')[2]}"
    return effect
