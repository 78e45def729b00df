"""The page of one variant."""

from typing import Any

from aloft_core.consequence.alleles import Alleles
from aloft_core.consequence.edits import Edit
from aloft_core.consequence.variants import Allele
from aloft_core.statuses import Status
from aloft_lookup.outputs.formats import Format, answer_lines
from aloft_lookup.outputs.wording import AT_ONE_CODON, main_parts, mane_change
from aloft_lookup.resolve.answers import Answer
from aloft_lookup.resolve.changes import change_in
from aloft_lookup.resolve.lookups import Lookup
from aloft_lookup.resolve.reasons import clinvar_row
from aloft_lookup.site.classes import DAMAGING, classes_among, classes_of, score_for, with_damaging
from aloft_lookup.site.links import external_gene_links, external_variant_links
from aloft_lookup.site.page_request import PageRequest, Reply
from aloft_lookup.site.protein import Protein
from aloft_lookup.site.protein_drawing import exon_outcome, truncated_protein
from aloft_lookup.site.search import on_other_assembly
from aloft_lookup.site.transcript_drawing import MAX_DRAWN, gene_transcripts, outcome
from aloft_schema.columns.scores import ScoreRow

_GENES_IN_FULL = 3


def variant_page(request: PageRequest) -> Reply:
    answer = _answer(request)
    status = _http_status(answer.status)
    if request.format == "json":
        return Reply.json(answer.as_dict(), status)
    if request.format == "tsv":
        lines = answer_lines(iter([answer]), request.lookup, Format.TSV)
        return Reply.download(request.name, lines)._replace(status=status)
    if answer.variant is None or not answer.status.is_answered:
        suggestions = on_other_assembly(request, lambda other: _has_real_answer(other, request.name))
        return request.error_reply(answer.reason, status, request.name, suggestions)
    page: dict[str, Any] = {
        "answer": answer,
        "external_links": external_variant_links(request.lookup.assembly, answer.variant),
    }
    if not answer.genes:
        suggestions = on_other_assembly(request, lambda _: answer.suggests_other_assembly)
        edit = _edit(request.lookup, answer.variant)
        page |= _non_truncating_change(request.lookup, edit) | {"clinvar": _clinvar_record(request.lookup, edit)}
        return request.html("not_truncating", **page, suggestions=suggestions)
    genes = list(zip(answer.genes, answer.details, strict=True))
    in_full = [gene for gene in genes if gene[0].gene_id == request.arguments.get("gene")] or genes[:_GENES_IN_FULL]
    return request.html(
        "variant",
        **page,
        genes=[_gene_section(request, answer.variant, row, detail) for row, detail in in_full],
        shown_classes=classes_among(answer.genes),
        outcome=outcome,
        max_drawn=MAX_DRAWN,
    )


def _http_status(status: Status) -> int:
    if status.is_answered:
        return 200
    return 404 if status is Status.NOT_COVERED else 400


def _answer(request: PageRequest) -> Answer:
    """The URL's path identifies the variant. Its parameter `named` only adds how the user's query was read."""
    answer = request.lookup.one(request.name, explain=True)
    if named := request.arguments.get("named"):
        first = request.lookup.one(named)
        readings = [first._replace(alternatives=()), *first.alternatives]
        if same := next((each for each in readings if each.variant == answer.variant), None):
            others = [each for each in readings if each is not same]
            return same._replace(genes=answer.genes, details=answer.details, alternatives=others)
    return answer


def _has_real_answer(lookup: Lookup, query: str) -> bool:
    """Whether a query is answered, other than by any REF passing unchecked, as it does far from exons."""
    answer = lookup.one(query, details=False)
    return answer.status.is_answered and not answer.ref_unchecked


def _edit(lookup: Lookup, variant: Allele) -> Edit:
    return lookup.release.engine.assess(Alleles.of([variant])).edit(0)


def _clinvar_record(lookup: Lookup, edit: Edit) -> dict[str, Any] | None:
    if (row := clinvar_row(lookup.release, edit)) < 0:
        return None
    clinvar = lookup.release.annotation.clinvar
    assertion = clinvar.significances.item(clinvar.significance.item(row))
    return {"assertion": assertion, "stars": clinvar.stars.item(row), "id": clinvar.variation_id.item(row)}


def _non_truncating_change(lookup: Lookup, edit: Edit, gene: int | None = None) -> dict[str, Any]:
    """What a variant does to a gene that it does not truncate: by default, to the one that it may harm most."""
    models = lookup.release.annotation.models
    if gene is None:
        if not (effects := lookup.transcriptome.effects([edit])):
            return {"gene": None, "change": None}
        gene = models.transcripts.gene.item(effects[0][1])
    _, change = change_in(lookup.transcriptome, gene, edit)
    if not change.transcript_id:
        return {"gene": None, "change": None}
    symbol, gene_id = models.genes.symbol.item(gene), models.genes.id.item(gene)
    about = {"symbol": symbol, "id": gene_id, "external_links": external_gene_links(lookup.assembly, symbol, gene_id)}
    return {"gene": about, "change": change}


def _gene_section(request: PageRequest, variant: Allele, row: ScoreRow, detail: dict[str, Any]) -> dict[str, Any]:
    """All that the template shows for one truncated gene."""
    lookup, scored, explanation = request.lookup, detail["transcripts"][0], detail["explanation"]
    transcript, names = lookup.transcript(row.transcript), classes_of(row)
    transcripts, protein = lookup.release.transcripts_of(transcript["gene"]), Protein(lookup, transcript["id"])
    parts, (low, high) = list(map(with_damaging, main_parts(explanation["parts"]))), detail["intervals"]["benign"]
    return detail | {
        "row": row,
        "scored": scored,
        "on_mane": mane_change(row)
        and _non_truncating_change(lookup, _edit(lookup, variant), transcript["gene"])["change"],
        "scores": {name: score_for(name, row) for name in names},
        "intervals": detail["intervals"] | {DAMAGING: (1 - high, 1 - low)},
        "baseline": with_damaging(explanation["baseline"]),
        "parts": parts,
        "largest_part": max(0.05, *(abs(part[name]) for part in parts for name in names)),
        "protein": protein,
        "has_boundary": protein.has_nmd and row.consequence in AT_ONE_CODON,
        "exon_outcome": exon_outcome(scored),
        "protein_drawing": truncated_protein(protein, scored),
        "transcript_drawing": gene_transcripts(lookup, request.links, transcripts, variant, detail["transcripts"]),
        "external_links": external_gene_links(lookup.assembly, row.gene, row.gene_id),
    }
