"""Judge and score any variant from the release's arrays, through the same features and model as the builder."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from aloft_core.arrays import Array
from aloft_core.codons import reverse_complement
from aloft_core.edits import Edit
from aloft_core.effects import EFFECT_WORDS, Effect
from aloft_core.features import Features
from aloft_core.flags import flag_names
from aloft_core.genome import ORIGIN
from aloft_core.hgvs import protein_name
from aloft_core.scores import score
from aloft_core.splicing import is_beside_a_site
from aloft_core.terms import CLASSES, CONFIDENCES, CONSEQUENCES, SCALE
from aloft_core.transcriptome import Consequences, Transcriptome
from aloft_core.variants import Variant
from aloft_lookup.answers import Answer, Status
from aloft_lookup.releases import counterpart
from aloft_schema.layout import ScoreRow
from aloft_schema.reader import Release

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
        genes: list[list[tuple[ScoreRow, dict[str, Any]]]] = [[] for _ in edits]
        if found.hits:
            scored = np.flatnonzero(found.truncations.scored(self.annotation.models))
            rows = self._rows([queries[index] for index in indices], found, scored)
            described: list[dict[str, Any]] = [{}] * len(rows)
            if details:
                from aloft_lookup.details import gene_details

                described = gene_details(self, list(edits.values()), found, scored, explain)
            for variant, row, detail in zip(found.truncations.variant[scored].tolist(), rows, described, strict=True):
                genes[variant].append((row, detail))

        for index, hit, others in zip(indices, genes, found.others, strict=True):
            answer, edit = queries[index], edits[index]
            answers[index] = (
                self._truncating(answer, edit, hit, others) if hit else self._harmless(answer, edit, others)
            )
        return answers

    def _rows(self, queries: list[Answer], found: Consequences, scored: Array) -> list[ScoreRow]:
        annotation, models = self.annotation, self.annotation.models
        features = Features(annotation, found.truncations, scored)
        scores, cut, gene = score(self.release.model, features), features.cut, features.gene
        all_hit = models.transcripts.id[found.truncations.transcript].tolist()
        transcripts = map(self.transcriptome.transcript, cut.transcript.tolist())
        columns = zip(
            models.genes.symbol[gene].tolist(),
            models.genes.id[gene].tolist(),
            models.transcripts.id[cut.transcript].tolist(),
            (",".join(all_hit[start:end]) for start, end in pairwise([*scored.tolist(), len(all_hit)])),
            *(scores.points.T / SCALE).tolist(),
            np.array(CLASSES)[scores.prediction].tolist(),
            np.array(CONFIDENCES)[scores.confident.astype(int)].tolist(),
            plain(annotation.facts.inheritance[gene], str),
            (",".join(flag_names(flags)) or None for flags in scores.flags.tolist()),
            np.array(CONSEQUENCES)[cut.consequence].tolist(),
            map(protein_name, transcripts, (found.hits[row] for row in scored.tolist())),
            models.residue_number(cut.transcript, cut.position).tolist(),
            *(plain(features[name], int) for name in ("protein_length", "exon", "exons", "nmd")),
            plain(models.transcripts.refseq[cut.transcript], str),
            plain(annotation.clinvar.significance_of(features.clinvar), str),
            plain(features["allele_frequency"], float),
            strict=True,
        )
        variants = (queries[variant].variant or () for variant in cut.variant.tolist())
        return [ScoreRow._make((*variant, *row)) for variant, row in zip(variants, columns, strict=True)]

    def _truncating(
        self, answer: Answer, edit: Edit, genes: list[tuple[ScoreRow, dict[str, Any]]], others: list[tuple[Effect, int]]
    ) -> Answer:
        genes.sort(key=lambda gene: (gene[0].p_benign, gene[0].gene_id))
        rows, details = zip(*genes, strict=True)
        note = answer.note
        for effect, transcript in others if answer.named_transcript else ():
            if self.annotation.models.transcripts.id[transcript] == answer.named_transcript:
                note = f"{note + '; ' if note else ''}the named transcript is not truncated ({EFFECT_WORDS[effect]})"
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
        mirrored, transcripts = edit.mirrored(), (self.transcriptome.transcript(index) for _, index in others)
        beside = any(is_beside_a_site(each, edit if each.forward else mirrored) for each in transcripts)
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


def plain(values: Array, kind: type) -> list[Any]:
    """Python's own values of a kind, with None for NaN and for empty text."""
    if kind is str:
        return [value or None for value in values.tolist()]
    known = ~np.isnan(values)
    # Through text, so that a 32-bit 0.1 comes out as 0.1.
    present = values[known].astype(np.float32).astype(str) if kind is float else values[known]
    plain_values = np.full(len(values), None)
    plain_values[known] = present.astype(kind)
    return list(plain_values.tolist())


def _agree(stored: str, ref: str) -> bool:
    return all(ours in (theirs, "N") for ours, theirs in zip(stored, ref, strict=True))


def _short(bases: str) -> str:
    return bases if len(bases) <= 20 else f"{bases[:20]}... ({len(bases):,} bases)"
