"""Why an allele has no score, in words."""

from functools import cached_property

import numpy as np

from aloft_core.arrays import find
from aloft_core.consequence.alleles import Alleles
from aloft_core.consequence.edits import Edit
from aloft_core.consequence.effects import EFFECT_WORDS, Effect
from aloft_core.consequence.splicing import is_beside_a_site
from aloft_core.consequence.transcriptome import edit_key
from aloft_core.consequence.variants import LONGEST_ALLELE, Allele, Variant
from aloft_core.genes.codons import reverse_complement
from aloft_core.genes.genome import ORIGIN
from aloft_core.statuses import Obstacle, Status
from aloft_core.terms import is_pathogenic_assertion
from aloft_lookup.resolve.releases import counterpart, how_to_cover
from aloft_lookup.text import printable
from aloft_schema.release.reader import Release

OTHER_MITOCHONDRION = (
    "hg19's chrM (16,571 bases) is not the revised Cambridge sequence (16,569) that the release has. "
    "If yours is, name it MT"
)
MRNA_AT_FAULT = "The stored sequence is that of RefSeq's mRNA, and may itself be at fault"
_GENES_NAMED = 10
_NOT_ASSESSED = "This may still harm the gene, and is not assessed"


def how_to_know(release: Release) -> str:
    """What to do about unknown bases."""
    command = f"`aloft-build release {release.assembly}`"
    if release.manifest.built_in:
        return f"The built-in data lacks some coding bases: {command} adds the rest"
    return f"The genome of this release lacks those bases: {command} builds one from the whole genome"


def some_genes(genes: list[str]) -> str:
    more = len(genes) - _GENES_NAMED
    return ", ".join(genes[:_GENES_NAMED]) + (f" and {more:,} more" if more > 0 else "")


class Reasons:
    def __init__(self, release: Release) -> None:
        self.release, self.assembly = release, release.assembly

    def unplaced(self, chrom: str, pos: int) -> tuple[Status, str]:
        """For a position that is on no contig of the release."""
        variant = Variant(chrom, pos, "N", "A")
        placed = self.release.engine.place(Alleles.of([variant]))
        obstacle = Obstacle(placed.obstacle.item())
        return obstacle.status, self.obstacle(obstacle, variant)

    def obstacle(self, obstacle: Obstacle, allele: Allele) -> str:
        """For one that was met in placing the allele."""
        chrom = printable(allele.chrom[:40])
        match obstacle:
            case Obstacle.NO_SUCH_CONTIG:
                return f"unknown chromosome {chrom}: use 1 to 22, X, Y or MT"
            case Obstacle.OTHER_CONTIG:
                return f"{chrom} is not a primary chromosome, and no release covers it"
            case Obstacle.OTHER_MITOCHONDRION:
                return OTHER_MITOCHONDRION
            case Obstacle.BEYOND_THE_END:
                length = self.release.manifest.contigs.get(chrom) or self.assembly.lengths[chrom]
                pos = allele.pos if allele.pos < 1 else max(allele.pos, allele.end)
                span = f"1 to {length:,} on {self.assembly}"
                return f"position {pos:,} is beyond the end of chromosome {chrom}, which runs from {span}"
            case Obstacle.CONTIG_NOT_COVERED:
                return self._not_covered(chrom)
            case Obstacle.NOT_BASES:
                return "an allele must be written in the bases A, C, G and T, or as - for none"
            case Obstacle.ENDS_BEFORE_START:
                return f"it ends at {allele.end:,}, before it starts at {allele.pos + 1:,}"
            case Obstacle.SYMBOLIC:
                words = f"the allele {printable(allele.alt[:40])} is symbolic or ambiguous, and is not assessed"
                return f"{words}. Give a deletion or duplication with its extent, as in 18-51059800-51060000-DEL"
            case Obstacle.NO_CHANGE:
                return "REF and ALT are the same"
            case Obstacle.TOO_LONG:
                return f"a change whose REF and ALT both have more than {LONGEST_ALLELE:,} bases is not assessed"
            case Obstacle.ALT_IS_IN_THE_MRNA:
                return "ALT is the base that RefSeq's mRNA has here, so it is a working allele. REF is taken on trust"
        return self._mismatch(Variant._make(allele[:4]))

    def effect(self, edit: Edit, ref_unchecked: bool) -> str:
        """What an allele that truncates nothing does instead, on the transcript where that is most severe."""
        transcriptome, models = self.release.engine.transcriptome, self.release.annotation.models
        effects = self.release.engine.effects(edit)
        effect, index = effects[0] if effects else (Effect.OUTSIDE, -1)
        reason = EFFECT_WORDS[effect]
        if effect is not Effect.OUTSIDE:
            reason += f" in {models.genes.symbol[models.transcripts.gene[index]]} ({models.transcripts.id[index]})"
        if effect is Effect.UNKNOWN:
            return f"{reason}{self._in_clinvar(edit)}. {how_to_know(self.release)}"
        transcripts = (transcriptome.transcript(index) for _, index in effects)
        beside = any(is_beside_a_site(transcript, edit.oriented(transcript.forward)) for transcript in transcripts)
        if beside and effect not in (Effect.SITE_RESTORED, Effect.GENE_DUPLICATED, Effect.UTR_EXON):
            reason += ", just beside a splice site"
        if beside or effect.may_harm:
            reason += f". {_NOT_ASSESSED}"
        reason += self._in_clinvar(edit)
        if ref_unchecked:
            reason += ". REF is unchecked, since no sequence is stored there"
        return reason

    def _in_clinvar(self, edit: Edit) -> str:
        """A sentence to append if ClinVar calls the allele pathogenic, so that having no score does not look safe."""
        clinvar = self.release.annotation.clinvar
        if (row := clinvar_row(self.release, edit)) < 0:
            return ""
        assertion = clinvar.significances[clinvar.significance[row]]
        source = f"ClinVar {self.release.manifest.dates.get('ClinVar', '')}".strip()
        words = f". {source} has this allele as {assertion}, with {clinvar.stars[row]} of 4 stars"
        return words if is_pathogenic_assertion(assertion) else ""

    def _not_covered(self, chrom: str) -> str:
        reason, other = f"chromosome {chrom} is not covered: {how_to_cover(self.release)}", self._counterpart
        if other and chrom in other.manifest.contigs and not other.manifest.is_whole:
            return f"{reason}. If the position is on {other.assembly}, add --assembly {other.assembly}"
        return reason

    def _mismatch(self, variant: Variant) -> str:
        stored, start = stored_ref(self.release, variant), ORIGIN[variant.chrom] + variant.pos - 1
        sentences = [f"REF is {_short(variant.ref)}, but {self.assembly} has {_short(stored)} there"]
        if variant.alt and stored_ref(self.release, variant._replace(ref=variant.alt)) == variant.alt:
            sentences.append(
                f"REF and ALT may be swapped ({variant._replace(ref=variant.alt, alt=variant.ref)} would fit)"
            )
        elif stored == reverse_complement(variant.ref):
            sentences.append("The alleles may be those of the reverse strand")
        other, there = self.assembly.other, self._counterpart
        elsewhere = stored_ref(there, variant) if there else "N"
        if "N" in elsewhere:
            sentences.append(f"If the position is on {other}, use --assembly {other}")
        elif elsewhere == variant.ref:
            sentences.append(f"It fits {other}: try --assembly {other}")
        if self.release.annotation.from_mrna.covered(np.array(start), np.array(start + len(stored))):
            sentences.append(MRNA_AT_FAULT)
        return ". ".join(sentences)

    @cached_property
    def _counterpart(self) -> Release | None:
        return counterpart(self.release)


def clinvar_row(release: Release, edit: Edit) -> int:
    """Of a left-aligned edit, or -1."""
    return int(find(release.annotation.clinvar.key, np.array(edit_key(edit))))


def stored_ref(release: Release, variant: Variant) -> str:
    """The bases that a release has under a variant's REF, with N where it has none."""
    start = ORIGIN[variant.chrom] + variant.pos - 1
    return release.annotation.sequence.text(start, start + len(variant.ref))


def is_ref_unchecked(release: Release, allele: Allele) -> bool:
    return isinstance(allele, Variant) and "N" in stored_ref(release, allele)


def _short(bases: str) -> str:
    return bases if len(bases) <= 20 else f"{bases[:20]}... ({len(bases):,} bases)"
