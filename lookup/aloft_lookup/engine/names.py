"""Variants named as clinicians name them: a gene, transcript or chromosome, and a c., p. or g. change."""

import re
from typing import Any, NamedTuple

from aloft_core.consequence.edits import Edit
from aloft_core.consequence.variants import LONGEST_ALLELE, Variant
from aloft_core.errors import InputError, UnsupportedNameError
from aloft_core.genes.genome import ORIGIN, contig_named, place
from aloft_core.statuses import Status
from aloft_lookup.engine.catalogue import Catalogue, UnknownNameError
from aloft_lookup.engine.reasons import Reasons

_NAME = re.compile(
    r"(?P<on>[A-Z][\w.-]{0,40})(?: ?\((?P<also_on>[\w.-]{1,40})\))?[: ] ?"
    r"(?:(?P<coding>C\.[\w+*> -]+?)(?:[ ,;:]*\(?(?P<beside>P\.[\w*?=()]+))?"
    r"|(?P<protein>P\.[\w*?=() ]+|[A-Z]{1,3}\d+[A-Z*]{1,4}))",
    re.IGNORECASE,
)
_GENOMIC = re.compile(r"(?P<chrom>[\w.]{1,40})[: ] ?(?P<change>[GM]\.(?P<pos>\d[\d,]{0,12}).*)", re.IGNORECASE)
_LONGEST_NAME = 3 * LONGEST_ALLELE
_EXAMPLES = "18:51076674:C:T, SMAD4:p.Gln449Ter or NM_005359.6:c.1345C>T"


class Reading(NamedTuple):
    """One change of the genome that a name can mean."""

    variant: Variant
    transcript: str | None = None
    refseq: str | None = None
    note: str | None = None


def read_name(catalogue: Catalogue, query: str) -> list[Reading]:
    """Each change that a name can mean. An `InputError` says what is wrong with it."""
    text = " ".join(query.split()) if len(query) <= _LONGEST_NAME else ""
    if name := _GENOMIC.fullmatch(text):
        return [Reading(_on_chromosome(catalogue, name))]
    if name := _NAME.fullmatch(text):
        return _on_transcript(catalogue, name)
    raise InputError(f"cannot read this as a variant: write it like {_EXAMPLES}")


def _on_chromosome(catalogue: Catalogue, name: re.Match[str]) -> Variant:
    chrom, assembly = name["chrom"].upper(), catalogue.assembly
    if chrom in assembly.other.accessions.keys() - assembly.accessions:
        raise InputError(
            f"{chrom} is a chromosome of {assembly.other}, not {assembly}: use --assembly {assembly.other}"
        )
    pos = int(name["pos"].replace(",", ""))
    contig, on_contig = assembly.on_x(contig_named(chrom) or name["chrom"], pos)
    if not 0 < on_contig <= catalogue.release.manifest.contigs.get(contig, 0):
        status, reason = Reasons(catalogue.release).unplaced(contig, on_contig)
        raise (UnknownNameError if status is Status.NOT_COVERED else InputError)(reason)

    from aloft_core.consequence.hgvs_reading import genomic_change

    origin = ORIGIN[contig] + on_contig - pos
    change = genomic_change(catalogue.release.annotation.sequence.text, origin, name["change"])
    return _as_variant(catalogue, change)


def _on_transcript(catalogue: Catalogue, name: re.Match[str]) -> list[Reading]:
    row, notes = _transcript(catalogue, name)

    from aloft_core.consequence.hgvs_reading import changes_named, check_protein_name

    transcript = catalogue.transcriptome.transcript(row["id"])
    try:
        changes = changes_named(transcript, name["coding"] or name["protein"])
        check_protein_name(transcript, changes[0], name["beside"] or "")
        variants = [_as_variant(catalogue, change.oriented(transcript.forward)) for change in changes]
    except InputError as error:
        raise type(error)(f"on {row['transcript']}, {error}") from None
    if len(variants) > 1:
        notes.append(f"this name can mean {len(variants)} changes: {', '.join(map(str, variants))}")
    return [Reading(variant, row["transcript"], row["refseq"], "; ".join(notes) or None) for variant in variants]


def _transcript(catalogue: Catalogue, name: re.Match[str]) -> tuple[dict[str, Any], list[str]]:
    """The transcript that is named, alone or with its gene in either order, and notes on how it was found."""
    names = list(filter(None, (name["on"], name["also_on"])))
    of_transcripts = [
        n for n in names if re.match(r"(?i)ENST\d|[NX][MR]_", n) or catalogue.release.transcripts_named(n)
    ]
    rows = list(map(catalogue.transcript, of_transcripts))
    genes = [catalogue.gene(each) for each in names if each not in of_transcripts]
    if len({row["id"] for row in rows}) > 1 or len({*(r["gene"] for r in rows), *(g["id"] for g in genes)}) > 1:
        raise InputError(f"{names[0]} and {names[1]} do not belong together")
    if not rows:
        return _first_of(catalogue, genes[0], is_coding=bool(name["coding"]))
    given, refseq = of_transcripts[0].upper(), rows[0]["refseq"]
    other_version = given.startswith("NM_") and "." in given and given != refseq
    return rows[0], [f"{given} was read as {refseq}, the version in MANE"] * other_version


def _first_of(catalogue: Catalogue, gene: dict[str, Any], is_coding: bool) -> tuple[dict[str, Any], list[str]]:
    """A gene stands for its MANE Select transcript. On any other, the same numbers may mean another variant."""
    first, *others = catalogue.release.transcripts_of(gene["id"])
    if first["mane"] == "select" or not others:
        return first, []
    lack = f"this release has no MANE Select transcript of {gene['gene']}"
    if is_coding:
        advice = f"name the transcript, such as {first['transcript']}, or give the position"
        raise UnsupportedNameError(f"{lack}, so its c. numbering is ambiguous: {advice}")
    return first, [f"{lack}, so the residue was counted on {first['transcript']}"]


def _as_variant(catalogue: Catalogue, change: Edit) -> Variant:
    """A change as a VCF has it: left-aligned, and with a base of padding where an allele would be empty."""
    start, _, ref, alt, _ = catalogue.transcriptome.edit(change.start, change.ref, change.alt)
    if "N" in alt:
        raise UnsupportedNameError("the duplication reaches into an intron whose bases are not stored")
    if ref == alt:
        raise InputError("that changes nothing")
    if not (ref and alt) and (padding := catalogue.release.annotation.sequence.text(start - 1, start)) != "N":
        start, ref, alt = start - 1, padding + ref, padding + alt
    chrom, position = place(start)
    return Variant(chrom, position + 1, ref, alt)
