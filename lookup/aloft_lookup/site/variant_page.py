"""The page of one variant."""

from typing import Any

import numpy as np

from aloft_core.arrays import find
from aloft_core.consequence.alleles import Alleles
from aloft_core.consequence.edits import Edit
from aloft_core.consequence.transcriptome import edit_key
from aloft_core.consequence.variants import Allele
from aloft_core.statuses import Status
from aloft_lookup.engine.answers import Answer
from aloft_lookup.engine.changes import change_in
from aloft_lookup.engine.lookups import Lookup
from aloft_lookup.render.formats import Format, answer_lines
from aloft_lookup.render.wording import AT_ONE_CODON, main_parts, mane_change
from aloft_lookup.site.classes import DAMAGING, classes_among, classes_of, score_for, with_damaging
from aloft_lookup.site.links import gene_elsewhere, variant_elsewhere
from aloft_lookup.site.protein import Protein
from aloft_lookup.site.protein_drawing import exon_fate, truncated_protein
from aloft_lookup.site.search import on_other_assembly
from aloft_lookup.site.transcript_drawing import MOST_DRAWN, fate, gene_transcripts
from aloft_lookup.site.visits import Reply, Visit
from aloft_schema.columns.scores import ScoreRow

_GENES_IN_FULL = 3


def variant_page(visit: Visit) -> Reply:
    answer = _answer(visit)
    status = 200 if answer.status.is_answered else 404 if answer.status is Status.NOT_COVERED else 400
    if visit.form == "json":
        return Reply.json(answer.as_dict(), status)
    if visit.form == "tsv":
        lines = answer_lines(iter([answer]), visit.lookup, Format.TSV)
        return Reply.download(visit.name, lines)._replace(status=status)
    if answer.variant is None or not answer.status.is_answered:
        offers = on_other_assembly(visit, lambda other: _is_in_a_gene(other, visit.name))
        return visit.refusal(answer.reason, status, visit.name, offers)
    page: dict[str, Any] = {"answer": answer, "elsewhere": variant_elsewhere(visit.lookup.assembly, answer.variant)}
    if not answer.genes:
        offers = on_other_assembly(visit, lambda _: answer.suggests_other_assembly)
        edit = _edit(visit.lookup, answer.variant)
        page |= _other_change(visit.lookup, edit) | {"clinvar": _in_clinvar(visit.lookup, edit)}
        return visit.html("not_truncating", **page, offers=offers)
    genes = list(zip(answer.genes, answer.details, strict=True))
    in_full = [gene for gene in genes if gene[0].gene_id == visit.arguments.get("gene")] or genes[:_GENES_IN_FULL]
    return visit.html(
        "variant",
        **page,
        genes=[_gene(visit, answer.variant, row, detail) for row, detail in in_full],
        shown_classes=classes_among(answer.genes),
        fate=fate,
    )


def _answer(visit: Visit) -> Answer:
    """The address alone says which variant it is. The name that was searched for only adds how it was read."""
    answer = visit.lookup.one(visit.name, explain=True)
    if named := visit.arguments.get("named"):
        first = visit.lookup.one(named)
        meanings = [first._replace(alternatives=()), *first.alternatives]
        if same := next((each for each in meanings if each.variant == answer.variant), None):
            others = [each for each in meanings if each is not same]
            return same._replace(genes=answer.genes, details=answer.details, alternatives=others)
    return answer


def _is_in_a_gene(lookup: Lookup, query: str) -> bool:
    """Whether a query has an answer with some substance. Far from exons, any REF passes unchecked."""
    answer = lookup.one(query, details=False)
    return answer.status.is_answered and not answer.ref_unchecked


def _edit(lookup: Lookup, variant: Allele) -> Edit:
    return lookup.release.engine.assess(Alleles.of([variant])).edit(0)


def _in_clinvar(lookup: Lookup, edit: Edit) -> dict[str, Any] | None:
    clinvar = lookup.release.annotation.clinvar
    if (row := find(clinvar.key, np.array([edit_key(edit)]))) < 0:
        return None
    columns = {"assertion": clinvar.significance_of(row), "stars": clinvar.stars[row], "id": clinvar.variation_id[row]}
    return {name: column.item() for name, column in columns.items()}


def _other_change(lookup: Lookup, edit: Edit, gene: int | None = None) -> dict[str, Any]:
    """What a variant does to a gene that it does not truncate: by default, to the one that it may harm most."""
    models = lookup.release.annotation.models
    if gene is None:
        if not (effects := lookup.transcriptome.effects(edit)):
            return {"gene": None, "change": None}
        gene = models.transcripts.gene.item(effects[0][1])
    _, change = change_in(lookup.transcriptome, gene, edit)
    if not change.transcript_id:
        return {"gene": None, "change": None}
    symbol, gene_id = models.genes.symbol.item(gene), models.genes.id.item(gene)
    about = {"symbol": symbol, "id": gene_id, "elsewhere": gene_elsewhere(lookup.assembly, symbol, gene_id)}
    return {"gene": about, "change": change}


def _gene(visit: Visit, variant: Allele, row: ScoreRow, detail: dict[str, Any]) -> dict[str, Any]:
    lookup, scored, explanation = visit.lookup, detail["transcripts"][0], detail["explanation"]
    transcript, names = lookup.transcript(row.transcript), classes_of(row)
    transcripts, protein = lookup.release.transcripts_of(transcript["gene"]), Protein(lookup, transcript["id"])
    parts, (low, high) = list(map(with_damaging, main_parts(explanation["parts"]))), detail["intervals"]["benign"]
    return detail | {
        "row": row,
        "scored": scored,
        "on_mane": mane_change(row) and _other_change(lookup, _edit(lookup, variant), transcript["gene"])["change"],
        "scores": {name: score_for(name, row) for name in names},
        "intervals": detail["intervals"] | {DAMAGING: (1 - high, 1 - low)},
        "baseline": with_damaging(explanation["baseline"]),
        "parts": parts,
        "largest_part": max(0.05, *(abs(part[name]) for part in parts for name in names)),
        "protein": protein,
        "has_boundary": protein.has_nmd and row.consequence in AT_ONE_CODON,
        "exon_fate": exon_fate(scored),
        "protein_drawing": truncated_protein(protein, scored),
        "transcript_drawing": gene_transcripts(lookup, visit.links, transcripts, variant, detail["transcripts"]),
        "undrawn": max(len(transcripts) - MOST_DRAWN, 0),
        "elsewhere": gene_elsewhere(lookup.assembly, row.gene, row.gene_id),
    }
