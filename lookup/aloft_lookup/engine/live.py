"""Judge and score any variant from the release's arrays, through the same features and model as the builder."""

from functools import cached_property
from typing import Any

import numpy as np

from aloft_core.consequence.edits import Edit
from aloft_core.consequence.effects import EFFECT_WORDS, Effect
from aloft_core.consequence.splicing import is_beside_a_site
from aloft_core.consequence.transcriptome import Consequences, Transcriptome
from aloft_core.consequence.variants import Variant
from aloft_core.genes.codons import reverse_complement
from aloft_core.genes.genome import ORIGIN
from aloft_lookup.engine.answers import Answer, Status
from aloft_lookup.engine.releases import counterpart
from aloft_schema.columns.rows import score_rows
from aloft_schema.columns.scores import ScoreRow
from aloft_schema.release.reader import Release

_NOT_ASSESSED = "This may still harm the gene, and is not assessed"


class LiveScorer:
    def __init__(self, release: Release) -> None:
        self.release, self.annotation = release, release.annotation
        self.transcriptome = Transcriptome(self.annotation)

    def judge(self, queries: list[Answer], details: bool = False, explain: bool = False) -> list[Answer]:
        """Fill in answers whose variants are spelled out and lie on contigs of the release."""
        answers, edits = list(queries), {}
        for index, answer in enumerate(queries):
            assert answer.variant is not None
            chrom, pos, ref, alt = answer.variant
            stored = stored_ref(self.release, answer.variant)
            if stored == ref or _agree(stored, ref):
                edits[index] = self.transcriptome.edit(ORIGIN[chrom] + pos - 1, ref, alt)
            else:
                reason = self._mismatch(answer.variant, stored)
                answers[index] = answer._replace(status=Status.REF_MISMATCH, reason=reason)

        indices, found = list(edits), self.transcriptome.consequences(list(edits.values()))
        variants = [answer.variant for index in indices if (answer := queries[index]).variant]
        genes = self._scored(variants, list(edits.values()), found, details, explain)
        for index, hit, others in zip(indices, genes, found.others, strict=True):
            answer, edit = queries[index], edits[index]
            answers[index] = (
                self._truncating(answer, edit, hit, others) if hit else self._harmless(answer, edit, others)
            )
        return answers

    def _scored(
        self, variants: list[Variant], edits: list[Edit], found: Consequences, details: bool, explain: bool
    ) -> list[list[tuple[ScoreRow, dict[str, Any]]]]:
        """For each variant: the score and the detail of each gene that it truncates."""
        genes: list[list[tuple[ScoreRow, dict[str, Any]]]] = [[] for _ in edits]
        if not found.hits:
            return genes
        model, scored = self.release.model, np.flatnonzero(found.truncations.scored(self.annotation.models))
        described: list[dict[str, Any]] = [{}] * len(scored)
        scores = None
        if details:
            from aloft_lookup.engine.details import gene_details

            scores, described = gene_details(self.transcriptome, model, edits, found, scored, explain)
        rows = score_rows(self.transcriptome, model, variants, found, scored, scores)
        for variant, row, detail in zip(found.truncations.variant[scored].tolist(), rows, described, strict=True):
            genes[variant].append((row, detail))
        return genes

    def _truncating(
        self, answer: Answer, edit: Edit, genes: list[tuple[ScoreRow, dict[str, Any]]], others: list[tuple[Effect, int]]
    ) -> Answer:
        genes.sort(key=lambda gene: (gene[0].p_benign, gene[0].gene_id))
        rows, details = zip(*genes, strict=True)
        notes, models = [answer.note], self.annotation.models
        for effect, transcript in others:
            if effect is Effect.CDS_DELETED:
                notes.append(f"{EFFECT_WORDS[effect]} in {models.genes.symbol[models.transcripts.gene[transcript]]}")
            elif answer.named_transcript and models.transcripts.id[transcript] == answer.named_transcript:
                notes.append(f"the named transcript is not truncated ({EFFECT_WORDS[effect]})")
        note = "; ".join(dict.fromkeys(filter(None, notes))) or None
        # A stop-gain substitution has just this score among the precomputed ones, however it was spelled.
        stored = len(edit.ref) == len(edit.alt) == 1 and all(row.consequence == "stop_gained" for row in rows)
        source = "precomputed" if stored else "live"
        return answer._replace(source=source, genes=rows, details=details if details[0] else (), note=note)

    def _harmless(self, answer: Answer, edit: Edit, others: list[tuple[Effect, int]]) -> Answer:
        """Say what the variant does instead, on the transcript where that is gravest."""
        effect, index = min(others, default=(Effect.OUTSIDE, -1))
        reason, models = EFFECT_WORDS[effect], self.annotation.models
        if effect is not Effect.OUTSIDE:
            reason += f" in {models.genes.symbol[models.transcripts.gene[index]]} ({models.transcripts.id[index]})"
        transcripts = (self.transcriptome.transcript(index) for _, index in others)
        beside = any(is_beside_a_site(transcript, edit.oriented(transcript.forward)) for transcript in transcripts)
        if beside and effect is not Effect.SITE_RESTORED:
            reason += ", just beside a splice site"
        if beside or effect <= Effect.MISSENSE:
            reason += f". {_NOT_ASSESSED}"
        if answer.variant and "N" in stored_ref(self.release, answer.variant):
            reason += ". REF is unchecked, since no sequence is stored there"
        return answer._replace(
            status=Status.UNSUPPORTED if effect is Effect.CDS_DELETED else Status.NOT_LOF, reason=reason
        )

    def _mismatch(self, variant: Variant, stored: str) -> str:
        reason = f"REF is {_short(variant.ref)}, but {self.release.assembly} has {_short(stored)} there"
        hints = []
        if variant.alt and stored_ref(self.release, variant._replace(ref=variant.alt)) == variant.alt:
            hints.append(f"REF and ALT may be swapped ({variant._replace(ref=variant.alt, alt=variant.ref)} would fit)")
        elif stored == reverse_complement(variant.ref):
            hints.append("The alleles may be those of the reverse strand")
        other, there = self.release.assembly.other, self._counterpart
        elsewhere = stored_ref(there, variant) if there else "N"
        if elsewhere == variant.ref:
            hints.append(f"It fits {other}: try --assembly {other}")
        elif "N" in elsewhere:
            hints.append(f"If the position is on {other}, use --assembly {other}")
        return ". ".join([reason, *hints])

    @cached_property
    def _counterpart(self) -> Release | None:
        return counterpart(self.release)


def stored_ref(release: Release, variant: Variant) -> str:
    """The bases that a release has under a variant's REF, with N where it has none."""
    start = ORIGIN[variant.chrom] + variant.pos - 1
    return release.annotation.sequence.text(start, start + len(variant.ref))


def _agree(stored: str, ref: str) -> bool:
    return all(ours in (theirs, "N") for ours, theirs in zip(stored, ref, strict=True))


def _short(bases: str) -> str:
    return bases if len(bases) <= 20 else f"{bases[:20]}... ({len(bases):,} bases)"
