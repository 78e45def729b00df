"""Variants named as clinicians name them: a gene, transcript or chromosome, and a c., p. or g. change."""

import re
from typing import Any

from aloft_core.consequence.edits import Edit
from aloft_core.consequence.variants import LONGEST_ALLELE, Variant
from aloft_core.errors import InputError, UnsupportedNameError
from aloft_core.genes.genome import ORIGIN, contig_named, place
from aloft_lookup.engine.answers import Answer, Status
from aloft_lookup.engine.lookups import Lookup, UnknownNameError

_NAME = re.compile(
    r"(?P<on>[A-Z][\w.-]{0,40})(?: ?\((?P<also_on>[\w.-]{1,40})\))?[: ] ?"
    r"(?:(?P<coding>C\.[\w+*> -]+?)(?:[ ,;:]*\(?(?P<beside>P\.[\w*?=()]+))?"
    r"|(?P<protein>P\.[\w*?=() ]+|[A-Z]{1,3}\d+[A-Z*]{1,4}))",
    re.IGNORECASE,
)
_GENOMIC = re.compile(r"(?P<chrom>[\w.]{1,40})[: ] ?(?P<change>[GM]\.(?P<pos>\d[\d,]{0,12}).*)", re.IGNORECASE)
_LONGEST_NAME = 3 * LONGEST_ALLELE
_EXAMPLES = "18:51076674:C:T, SMAD4:p.Gln449Ter or NM_005359.6:c.1345C>T"


def answers_named(lookup: Lookup, query: str) -> list[Answer]:
    """An answer, still to be judged, for each change that a name can mean; or one that says what is wrong with it."""
    text = " ".join(query.split()) if len(query) <= _LONGEST_NAME else ""
    try:
        if name := _GENOMIC.fullmatch(text):
            return [_on_chromosome(lookup, query, name)]
        if name := _NAME.fullmatch(text):
            return _on_transcript(lookup, query, name)
        raise InputError(f"cannot read this as a variant: write it like {_EXAMPLES}")
    except InputError as error:
        status = Status.UNSUPPORTED if isinstance(error, UnsupportedNameError) else Status.INVALID
        elsewhere = isinstance(error, UnknownNameError) and not lookup.release.manifest.is_whole
        return [Answer(query, lookup.assembly, None, Status.NOT_COVERED if elsewhere else status, str(error))]


def _on_chromosome(lookup: Lookup, query: str, name: re.Match[str]) -> Answer:
    chrom, assembly = name["chrom"].upper(), lookup.assembly
    if chrom in assembly.other.accessions.keys() - assembly.accessions:
        raise InputError(
            f"{chrom} is a chromosome of {assembly.other}, not {assembly}: use --assembly {assembly.other}"
        )
    pos = int(name["pos"].replace(",", ""))
    there = lookup.placed(query, Variant(contig_named(chrom) or name["chrom"], pos, "N", "A"))
    if there.status is not Status.LOF or there.variant is None:
        return there._replace(variant=None)

    from aloft_core.consequence.hgvs import genomic_change

    origin = ORIGIN[there.variant.chrom] + there.variant.pos - pos
    change = genomic_change(lookup.release.annotation.sequence.text, origin, name["change"])
    return lookup.placed(query, _as_variant(lookup, change))


def _on_transcript(lookup: Lookup, query: str, name: re.Match[str]) -> list[Answer]:
    row, notes = _transcript(lookup, name)

    from aloft_core.consequence.hgvs import changes_named, check_protein_name

    transcript = lookup.live.transcriptome.transcript(row["id"])
    try:
        changes = changes_named(transcript, name["coding"] or name["protein"])
        check_protein_name(transcript, changes[0], name["beside"] or "")
        variants = [_as_variant(lookup, transcript.oriented(change)) for change in changes]
    except InputError as error:
        raise type(error)(f"on {row['transcript']}, {error}") from None
    if len(variants) > 1:
        notes.append(f"this name can mean {len(variants)} changes: {', '.join(map(str, variants))}")
    named = {"named_transcript": row["transcript"], "named_refseq": row["refseq"], "note": "; ".join(notes) or None}
    return [lookup.placed(query, variant)._replace(**named) for variant in variants]


def _transcript(lookup: Lookup, name: re.Match[str]) -> tuple[dict[str, Any], list[str]]:
    """The transcript that is named, alone or with its gene in either order, and notes on how it was found."""
    names = list(filter(None, (name["on"], name["also_on"])))
    of_transcripts = [n for n in names if re.match(r"(?i)ENST\d|[NX][MR]_", n) or lookup.release.transcripts_named(n)]
    rows = list(map(lookup.transcript, of_transcripts))
    genes = [lookup.gene(each) for each in names if each not in of_transcripts]
    if len({row["id"] for row in rows}) > 1 or len({*(r["gene"] for r in rows), *(g["id"] for g in genes)}) > 1:
        raise InputError(f"{names[0]} and {names[1]} do not belong together")
    if not rows:
        return _first_of(lookup, genes[0], is_coding=bool(name["coding"]))
    given, refseq = of_transcripts[0].upper(), rows[0]["refseq"]
    other_version = given.startswith("NM_") and "." in given and given != refseq
    return rows[0], [f"{given} was read as {refseq}, the version in MANE"] * other_version


def _first_of(lookup: Lookup, gene: dict[str, Any], is_coding: bool) -> tuple[dict[str, Any], list[str]]:
    """A gene stands for its MANE Select transcript. On any other, the same numbers may mean another variant."""
    first, *others = lookup.release.transcripts_of(gene["id"])
    if first["mane"] == "select" or not others:
        return first, []
    lack = f"this release has no MANE Select transcript of {gene['gene']}"
    if is_coding:
        advice = f"name the transcript, such as {first['transcript']}, or give the position"
        raise UnsupportedNameError(f"{lack}, so its c. numbering is ambiguous: {advice}")
    return first, [f"{lack}, so the residue was counted on {first['transcript']}"]


def _as_variant(lookup: Lookup, change: Edit) -> Variant:
    """A change as a VCF has it: left-aligned, and with a base of padding where an allele would be empty."""
    start, _, ref, alt, _ = lookup.live.transcriptome.edit(change.start, change.ref, change.alt)
    if "N" in alt:
        raise UnsupportedNameError("the duplication reaches into an intron whose bases are not stored")
    if ref == alt:
        raise InputError("that changes nothing")
    if not (ref and alt) and (padding := lookup.release.annotation.sequence.text(start - 1, start)) != "N":
        start, ref, alt = start - 1, padding + ref, padding + alt
    chrom, position = place(start)
    return Variant(chrom, position + 1, ref, alt)
