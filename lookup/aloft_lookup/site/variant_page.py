"""The page of one variant."""

from typing import Any

from aloft_core.statuses import Status
from aloft_core.terms import CLASSES
from aloft_lookup.engine.answers import Answer
from aloft_lookup.render.formats import Format, answer_lines
from aloft_lookup.render.wording import main_parts
from aloft_lookup.site.links import gene_elsewhere, variant_elsewhere
from aloft_lookup.site.protein_drawing import truncated_protein
from aloft_lookup.site.search import on_other_assembly
from aloft_lookup.site.transcript_drawing import MOST_DRAWN, gene_transcripts
from aloft_lookup.site.visits import Reply, Visit
from aloft_schema.columns.details import TRANSCRIPT_COLUMNS
from aloft_schema.columns.scores import ScoreRow


def variant_page(visit: Visit) -> Reply:
    answer, assembly = _answer(visit), visit.lookup.assembly
    status = 200 if answer.status.is_answered else 404 if answer.status is Status.NOT_COVERED else 400
    if visit.form == "json":
        return Reply.json(answer.as_dict(), status)
    if visit.form == "tsv":
        return Reply.download(visit.name, answer_lines(iter([answer]), visit.lookup, Format.TSV))._replace(
            status=status
        )
    if answer.variant is None or not answer.status.is_answered:
        return visit.refusal(answer.reason, status, visit.name, on_other_assembly(visit, visit.name))
    return visit.html(
        "variant",
        answer=answer,
        genes=[_gene(visit, row, detail) for row, detail in zip(answer.genes, answer.details, strict=True)],
        elsewhere=variant_elsewhere(assembly, answer.variant),
        columns=TRANSCRIPT_COLUMNS,
    )


def _answer(visit: Visit) -> Answer:
    """The address alone says which variant it is. The name that was searched for only adds how it was read."""
    answer = visit.lookup.one(visit.name, explain=True)
    if named := visit.arguments.get("named"):
        first = visit.lookup.one(named, details=False)
        meanings = [first._replace(alternatives=()), *first.alternatives]
        if same := next((each for each in meanings if each.variant == answer.variant), None):
            others = [each for each in meanings if each is not same]
            return same._replace(genes=answer.genes, details=answer.details, alternatives=others)
    return answer


def _gene(visit: Visit, row: ScoreRow, detail: dict[str, Any]) -> dict[str, Any]:
    lookup, scored, parts = visit.lookup, detail["transcripts"][0], main_parts(detail["explanation"]["parts"])
    transcript = lookup.transcript(row.transcript)
    transcripts = lookup.release.transcripts_of(transcript["gene"])
    return detail | {
        "row": row,
        "scored": scored,
        "scores": {name: getattr(row, f"p_{name}") for name in CLASSES},
        "parts": parts,
        "largest_part": max(0.05, *(abs(part[name]) for part in parts for name in CLASSES)),
        "splicing": detail["product"],
        "protein_drawing": truncated_protein(lookup, transcript["id"], scored),
        "transcript_drawing": gene_transcripts(lookup, visit.links, transcripts, row, detail["transcripts"]),
        "undrawn": max(len(transcripts) - MOST_DRAWN, 0),
        "elsewhere": gene_elsewhere(lookup.assembly, row.gene, row.gene_id),
    }
