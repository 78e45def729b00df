"""A report as TSV or JSON."""

import json
from collections.abc import Iterator
from typing import Any

from aloft_core import __version__
from aloft_lookup.engine.answers import row_as_dict
from aloft_lookup.report import words
from aloft_lookup.report.findings import Category, Finding
from aloft_lookup.report.reports import BURDEN_CLASSES, Personal, Report
from aloft_schema.io.delimited import MISSING, tsv_line

_OF_SCORE = (
    *("transcript", "refseq", "hgvs_p", "prediction", "confidence", "p_benign", "p_recessive", "p_dominant"),
    *("nmd", "flags", "allele_frequency"),
)
COLUMNS = (
    *("sample", "sex", "category", "set_apart", "gene", "gene_id", "inheritance", "zygosity"),
    *("chrom", "pos", "end", "id", "ref", "alt", "consequence", *_OF_SCORE),
    *("clinvar", "clinvar_id", "clinvar_pathogenic", "genotype", "gq", "dp", "allele_balance", "failed_filters"),
    *("in_trans", "in_cis", "phase_unknown", "undone", "undone_by", "notes"),
)


def fields(finding: Finding) -> dict[str, Any]:
    """A value for each of `COLUMNS`."""
    person, call, allele, undone = finding.person, finding.call, finding.allele, finding.undone
    site, score = allele.site, row_as_dict(allele.score) if allele.score else {}
    partners = {"trans": list[str](), "cis": list[str](), "unknown": list[str]()}
    for partner in finding.partners:
        partners[partner.phase].append(partner.allele.site.name)
    values = (
        *((person.name, person.sex) if person else (None, None)),
        *(finding.category, list(finding.set_apart), allele.gene or None, allele.gene_id or None),
        *(allele.inheritance, finding.zygosity),
        *(site.chrom, site.pos, site.end, None if site.id == MISSING else site.id, site.ref, site.alt),
        *(allele.consequence, *map(score.get, _OF_SCORE)),
        *(site.clinvar[:2] if site.clinvar else (None, None)),
        site.is_pathogenic,
        *((call.genotype, call.quality, call.depth, call.balance and round(call.balance, 3)) if call else [None] * 4),
        list(call.failed if call else site.failed),
        *partners.values(),
        *((undone.certainty, [each.name for each in undone.by]) if undone else (None, [])),
        [*([words.undone_words(undone)] if undone else []), *words.notes(finding)],
    )
    return dict(zip(COLUMNS, values, strict=True))


def as_tsv(report: Report) -> Iterator[str]:
    yield from (f"# {line}\n" for line in report.cautions)
    yield tsv_line(COLUMNS) + "\n"
    for finding in report.findings:
        row = fields(finding)
        row["notes"] = ". ".join(row["notes"])
        yield tsv_line(row.values()) + "\n"


def as_json(report: Report) -> Iterator[str]:
    """One object, written a person at a time."""
    annotator, manifest = report.annotator, report.annotator.release.manifest
    head = {
        "aloft_version": __version__,
        "assembly": manifest.assembly,
        "release": manifest.id,
        "cautions": report.cautions,
        "coverage": {
            "exome_share": report.exome_share,
            "genes": manifest.counts["genes"],
            "contigs": annotator.covered,
            "records": annotator.records,
            "records_not_covered": annotator.uncovered,
            "records_on_other_contigs": annotator.elsewhere,
        },
        "limits": dict(zip(("min_gq", "min_dp", "min_balance"), report.limits, strict=True)),
        "genes": [row._asdict() for row in report.genes],
        "sites": list(map(fields, report.sites.findings)),
    }
    yield json.dumps(head).removesuffix("}") + ', "samples": ['
    for index, personal in enumerate(report.people):
        yield f"{',' * bool(index)}\n{json.dumps(_person(personal))}"
    yield "]}\n"


def _person(personal: Personal) -> dict[str, Any]:
    assert personal.person is not None
    return {
        "sample": personal.person.name,
        "sex": personal.person.sex,
        "counts": {name: personal.categories[name] for name in Category if name is not Category.SITE},
        "set_apart": {name: personal.set_apart[name] for name in words.SET_APART},
        "burden": {name: personal.burden[name] for name in BURDEN_CLASSES},
        "uncalled": personal.uncalled,
        "findings": list(map(fields, personal.findings)),
    }
