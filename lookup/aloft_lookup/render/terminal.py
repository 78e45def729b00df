"""Answers for people to read, in 80 columns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from textwrap import fill
from typing import Any

from aloft_core.consequence.variants import Variant
from aloft_core.flags import MEANINGS
from aloft_core.terms import CLASSES
from aloft_lookup.engine.answers import Answer
from aloft_lookup.render.wording import HEADLINE_WORDS, INHERITANCE_WORDS, headline, main_parts, value_words, verdict
from aloft_schema.columns.scores import ScoreRow
from aloft_schema.io.tables import printable
from aloft_schema.release.reader import Release

WIDTH = 80
_LABEL = 13
_ROW = "{:<17} {:<9} {:<17} {:<9} {:<4} {:>6} {:>6} {:>5}"
_GENE_FEATURES = {"loeuf": "LOEUF", "pli": "pLI", "s_het": "s_het"}


def _wrapped(text: str, indent: str = "", hanging: int | None = None) -> str:
    later = " " * (len(indent) if hanging is None else hanging)
    return fill(printable(text), WIDTH, initial_indent=indent, subsequent_indent=later, break_on_hyphens=False)


def _field(label: str, text: object) -> str:
    return _wrapped(str(text), f"  {label:<{_LABEL}}")


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def card(answer: Answer) -> Iterator[str]:
    """One answer in full."""
    shown = _cut(str(answer.variant or answer.query), 60)
    yield _wrapped(f"{shown}  ({answer.assembly})")
    if answer.named_transcript:
        refseq = f" ({answer.named_refseq})" if answer.named_refseq else ""
        yield _field("Named", f"{_cut(answer.query, 200)}, read on {answer.named_transcript}{refseq}")
    if answer.note:
        yield _field("Note", answer.note)
    if answer.reason:
        yield _field(answer.status, answer.reason)
    for number, row in enumerate(answer.genes):
        yield from _gene_card(row)
        if answer.details and "explanation" in answer.details[number]:
            yield from _explanation(answer.details[number]["explanation"], row)
    yield ""


def _gene_card(row: ScoreRow) -> Iterator[str]:
    hit = row.transcripts.count(",") + 1
    yield _wrapped(f"{row.gene} {_cut(row.hgvs_p, 50)}, {row.consequence.replace('_', ' ')}", "  ")
    yield _field("Prediction", verdict(row))
    yield _field("Scores", f"benign {row.p_benign:.4f}, recessive {row.p_recessive:.4f}, dominant {row.p_dominant:.4f}")
    yield _field("Inheritance", INHERITANCE_WORDS[row.inheritance])
    refseq = f" ({row.refseq})" if row.refseq else ""
    yield _field("Transcript", row.transcript + refseq + (f", one of {hit} that are hit" if hit > 1 else ""))
    decay = "NMD expected" if row.nmd else "escapes NMD"
    yield _field(
        "Position", f"exon {row.exon} of {row.exons}, residue {row.protein_position} of {row.protein_length}; {decay}"
    )
    if row.clinvar:
        yield _field("ClinVar", row.clinvar.replace("_", " "))
    if row.allele_frequency is not None:
        yield _field("Frequency", f"{row.allele_frequency:.3g} in gnomAD")
    for number, flag in enumerate(row.flag_names):
        yield _field("" if number else "Flags", f"{flag}: {MEANINGS.get(flag, '')}")


def _explanation(explanation: dict[str, Any], row: ScoreRow) -> Iterator[str]:
    def line(words: str, values: Iterable[float], sign: str = "+") -> Iterator[str]:
        first, *rest = fill(words, 50, initial_indent="    ", subsequent_indent="      ").splitlines()
        yield f"{first:<50}" + "".join(f"{value:>{sign}10.4f}" for value in values)
        yield from rest

    yield f"\n  {'What moved the scores':<48}" + "".join(f"{name:>10}" for name in CLASSES)
    yield from line("Before any feature is read", explanation["baseline"].values(), "")
    for part in main_parts(explanation["parts"]):
        value = f": {value_words(part['value'])}" if "value" in part else ""
        yield from line(part["meaning"] + value, (part[name] for name in CLASSES))
    yield from line("The scores", (row.p_benign, row.p_recessive, row.p_dominant), "")
    yield "\n  For a curator weighing ACMG PVS1"
    for item in explanation["pvs1"]:
        evidence = f" ({item['evidence']})" if item["evidence"] else ""
        yield _wrapped(f"{item['question']}: {value_words(item['answer'])}{evidence}", "    ", 6)


def table(items: Iterable[Answer | ScoreRow], assembly: str) -> Iterator[str]:
    """A line for each score, and what the classes in it mean."""
    seen: Counter[str] = Counter()
    yield _ROW.format(f"Variant ({assembly})", "Gene", "Change", "Class", "Conf", "Benign", "Reces.", "Dom.")
    for item in items:
        if not isinstance(item, ScoreRow) and not item.genes:
            yield _wrapped(f"{item.status}: {item.reason}", f"{printable(_cut(item.query, 40)):<17} ", 18)
        for row in [item] if isinstance(item, ScoreRow) else item.genes:
            seen[headline(row)] += 1
            yield from _table_row(row, None if isinstance(item, ScoreRow) or not item.named_transcript else item.query)
        if note := _note_on(item):
            yield _wrapped(f"note: {note}", " " * 18)
    yield ""
    for name in filter(seen.get, HEADLINE_WORDS):
        yield _wrapped(f"{name} ({seen[name]:,}): {HEADLINE_WORDS[name]}", hanging=2)
    if not seen:
        yield "No loss-of-function variant was scored."


def _note_on(item: Answer | ScoreRow) -> str | None:
    if isinstance(item, Answer):
        return item.note
    return "also on a splice site, which may be graver: look it up" if "also_splice_site" in item.flag_names else None


def _table_row(row: ScoreRow, name: str | None) -> Iterator[str]:
    variant = str(Variant(*row[:4]))
    if name:
        yield _wrapped(_cut(name, WIDTH))
    if len(variant) > 17:
        yield _cut(variant, WIDTH)
        variant = ""
    change = row.consequence if row.hgvs_p == "p.?" else re.sub(r"(?<=\d)\D+fsTer.*", "fs", row.hgvs_p)
    scores = (f"{score:.3f}" for score in (row.p_benign, row.p_recessive, row.p_dominant))
    yield _ROW.format(variant, _cut(row.gene, 9), _cut(change, 17), headline(row), row.confidence, *scores)


def gene_summary(gene: dict[str, Any], transcripts: list[dict[str, Any]]) -> Iterator[str]:
    first = transcripts[0]
    yield _wrapped(f"{gene['gene']}  {gene['gene_id']}  {gene['name'] or ''}")
    yield _field("Place", f"{gene['chrom']}:{gene['start']}-{gene['end']}, {gene['strand']} strand")
    yield _field("Inheritance", INHERITANCE_WORDS[gene["inheritance"]])
    yield _field(
        "Constraint", ", ".join(f"{word} {value_words(gene.get(name))}" for name, word in _GENE_FEATURES.items())
    )
    refseq = f" ({first['refseq']})" if first["refseq"] else ""
    yield _field(
        "Transcripts", f"{len(transcripts)}, first {first['transcript']}{refseq}: {first['protein_length']:,} residues"
    )
    yield ""


def release_summary(release: Release) -> Iterator[str]:
    manifest = release.manifest
    yield f"{manifest.assembly} release {manifest.id}"
    yield f"  {'Folder':<{_LABEL}}{release.folder}"
    yield _field("Covers", manifest.covered)
    yield _field(
        "Holds", ", ".join(f"{manifest.counts[name]:,} {name}" for name in ("variants", "genes", "transcripts"))
    )
    yield _field("Predictions", ", ".join(f"{manifest.counts[name]:,} {name}" for name in CLASSES))
    model = manifest.model
    yield _field("Model", f"{model['sha256'][:12]}: {model['trees']:,} trees on {len(model['features'])} features")
    yield _field("Built by", f"ALoFT {manifest.aloft_version}, in format {manifest.format_version}")
    yield _field("Sources", ", ".join(manifest.sources))
    yield ""
