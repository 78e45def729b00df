"""Notice a position that was meant for the other assembly."""

from collections.abc import Sequence

import numpy as np

from aloft_core.arrays import Array
from aloft_core.consequence.alleles import Alleles
from aloft_core.consequence.variants import Variant
from aloft_core.genes.gene_models import SPLICE_SITE
from aloft_core.genes.genome import SLOT
from aloft_core.statuses import Status
from aloft_lookup.engine.answers import Answer, Pending
from aloft_lookup.engine.assembly_fit import Fit
from aloft_lookup.engine.live import answered
from aloft_lookup.engine.reasons import stored_ref
from aloft_lookup.engine.releases import whole_counterpart
from aloft_schema.release.reader import Release


def second_guessed(release: Release, answers: list[Answer], is_assumed: bool) -> list[Answer]:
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
        answer, has_ref = answers[index], _has_ref(other, doubted[index])
        if is_confirmed:
            fits = has_ref and there.status is Status.LOF
        elif there.status is Status.NOT_COVERED:
            fits = answer.status is not Status.NOT_COVERED
        else:
            fits = there.status is Status.LOF or (there.status is Status.NOT_LOF and has_ref)
        if fits:
            answers[index] = _leading_with(answer, there, is_assumed and not is_confirmed)
    return answers


def _unconfirmed(release: Release, answer: Answer) -> Variant | None:
    """The variant, if it was given by position and the sequence does not bear its REF out."""
    variant = answer.variant
    if answer.status is Status.LOF or answer.named_transcript or not isinstance(variant, Variant):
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
    if there.genes:
        row = there.genes[0]
        change = " ".join(name for name in (row.gene, row.hgvs_c, row.hgvs_p) if name and name != "p.?")
        meaning = f"{change} ({row.consequence.replace('_', ' ')})"
    else:
        meaning = (there.reason or "").partition(". ")[0]
        if there.status is Status.NOT_COVERED:
            meaning = f"in the coding sequence of {meaning.rpartition(' in ')[2]}"
    lead, here = f"on {there.assembly} this is {meaning}", f"On {answer.assembly}: {answer.reason}"
    if refuse and answer.status is not Status.INVALID:
        ask = f"Name the assembly, with --assembly {there.assembly} or --assembly {answer.assembly}"
        return answer._replace(
            status=Status.INVALID, reason=f"{lead}, while REF is not confirmed on {answer.assembly}. {ask}"
        )
    return answer._replace(reason=f"{lead}: if that is meant, use --assembly {there.assembly}. {here}")
