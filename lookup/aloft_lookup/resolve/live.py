"""Answers from the engine, for alleles that the table of stops does not have or describe fully."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from aloft_core.consequence.alleles import Alleles
from aloft_core.consequence.effects import EFFECT_WORDS, Effect
from aloft_core.consequence.variants import CHR_M, Allele, StructuralVariant
from aloft_core.engine import Assessment
from aloft_core.genes.genome import CONTIGS
from aloft_core.statuses import Obstacle, Status
from aloft_lookup.resolve.answers import Answer, Pending, names_scored_transcript
from aloft_lookup.resolve.reasons import Reasons, is_ref_unchecked, some_genes
from aloft_schema.columns.rows import score_rows
from aloft_schema.columns.scores import ScoreRow, severity_rank
from aloft_schema.release.reader import Release

_MAY_REACH_OTHER_GENES = 50
"""The length of an indel from which its other effects are looked for."""

Gene = tuple[ScoreRow, dict[str, Any]]
"""An allele's score in a gene, and its details if they were asked for."""


def answered(release: Release, asked: Sequence[Pending], details: bool = False, explain: bool = False) -> list[Answer]:
    found, reasons = release.engine.assess(Alleles.of([each.allele for each in asked])), Reasons(release)
    genes, answers = _genes(found, details, explain), []
    places = zip(found.alleles.contig.tolist(), found.alleles.pos.tolist(), found.obstacle.tolist(), strict=True)
    for index, (contig, pos, code) in enumerate(places):
        query, allele, transcript, refseq, note = asked[index]
        answer = Answer(
            query, release.assembly, allele, Status.LOF, named_transcript=transcript, named_refseq=refseq, note=note
        )
        if contig < len(CONTIGS) and CONTIGS[contig] != allele.chrom:
            note = None if allele.chrom == CHR_M else f"{allele} is pseudoautosomal, and is scored on X"
            allele = _at(allele, CONTIGS[contig], pos)
            answer = answer._replace(variant=allele).noting(note)
        if index in genes:
            answers.append(_truncating(release, answer, genes[index], found, index))
        elif (obstacle := Obstacle(code)) in (Obstacle.NONE, Obstacle.UNKNOWN_BASES):
            unchecked = is_ref_unchecked(release, allele)
            reason = reasons.effect(found.edit(index), unchecked)
            answers.append(answer._replace(status=obstacle.status, reason=reason, ref_unchecked=unchecked))
        else:
            answers.append(answer._replace(status=obstacle.status, reason=reasons.obstacle(obstacle, allele)))
    return answers


def _at(allele: Allele, chrom: str, pos: int) -> Allele:
    if isinstance(allele, StructuralVariant):
        return allele._replace(chrom=chrom, pos=pos, end=allele.end + pos - allele.pos)
    return allele._replace(chrom=chrom, pos=pos)


def _genes(found: Assessment, details: bool, explain: bool) -> dict[int, list[Gene]]:
    """By allele."""
    found = replace(found, scores_every_transcript=details)
    rows, genes = score_rows(found), defaultdict[int, list[Gene]](list)
    described: list[dict[str, Any]] = [{}] * len(rows)
    if details and rows:
        from aloft_lookup.resolve.details import gene_details

        described = gene_details(found, explain)
    alleles = found.truncations.variant[found.features.rows].tolist()
    for allele, row, detail in zip(alleles, rows, described, strict=True):
        genes[allele].append((row, detail))
    return genes


def _truncating(release: Release, answer: Answer, genes: list[Gene], found: Assessment, index: int) -> Answer:
    rows, details = zip(*sorted(genes, key=lambda gene: severity_rank(gene[0])), strict=True)
    edit = found.edit(index)
    hits_named = any(str(answer.named_transcript) in row.transcripts for row in rows)
    is_spared = names_scored_transcript(answer) and not hits_named
    if is_spared or abs(edit.growth) >= _MAY_REACH_OTHER_GENES:
        effects = release.engine.effects(edit, found.transcripts_truncated(index))
        answer = _noting_other_effects(release, answer, effects, {row.gene for row in rows})
    # A stop-gain substitution has just this score in the table, however it was spelled.
    is_stop = len(edit.ref) == len(edit.alt) == 1 and any(row.consequence == "stop_gained" for row in rows)
    source = "precomputed" if is_stop and release.manifest.has_stops else "live"
    return answer._replace(source=source, genes=rows, details=details if details[0] else ())


def _noting_other_effects(
    release: Release, answer: Answer, effects: list[tuple[Effect, int]], truncated: set[str]
) -> Answer:
    """What the edit does to the named transcript if it spares that, and to genes that it may harm in other ways."""
    models, effect_in = release.annotation.models, dict[str, Effect]()
    for effect, transcript in effects:
        if models.transcripts.id[transcript] == answer.named_transcript:
            answer = answer.noting(f"the named transcript is not truncated ({EFFECT_WORDS[effect]})")
        elif effect.may_harm:
            effect_in.setdefault(models.genes.symbol[models.transcripts.gene[transcript]], effect)
    genes_with = defaultdict[Effect, list[str]](list)
    for gene, effect in effect_in.items():
        if gene not in truncated:
            genes_with[effect].append(gene)
    for effect, genes in genes_with.items():
        answer = answer.noting(f"not assessed: {EFFECT_WORDS[effect]} in {some_genes(genes)}")
    return answer
