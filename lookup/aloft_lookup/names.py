"""Variants named as clinicians name them: a gene or transcript, and a c. or p. change."""

import re
from typing import Any

from aloft_core.errors import InputError
from aloft_core.genome import place
from aloft_core.variants import LONGEST_ALLELE, Variant
from aloft_lookup.answers import Answer, Status
from aloft_lookup.lookups import Lookup, UnknownNameError

_NAME = re.compile(
    r"(?P<on>[A-Z][\w.-]{0,40})(?:\s*\([\w.-]{1,40}\))?[:\s]\s*"
    r"(?:(?P<change>C\..+?)(?:[\s,;:]*\(?P\.\S+)?|(?P<protein>P\..+|[A-Z]{1,3}\d+[A-Z*]{1,4}))",
    re.IGNORECASE,
)
_LONGEST_NAME = 3 * LONGEST_ALLELE
_EXAMPLES = "18:51076674:C:T, SMAD4:p.Gln449Ter or NM_005359.6:c.1345C>T"


def answers_named(lookup: Lookup, query: str) -> list[Answer]:
    """An answer, still to be judged, for each change that a name can mean; or one that says what is wrong with it."""

    def refused(status: Status, reason: object) -> list[Answer]:
        return [Answer(query, lookup.assembly, None, status, str(reason))]

    if len(query) > _LONGEST_NAME or not (name := _NAME.fullmatch(" ".join(query.split()))):
        return refused(Status.INVALID, f"cannot read this as a variant: write it like {_EXAMPLES}")
    try:
        row = _transcript(lookup, name["on"])
    except UnknownNameError as error:
        return refused(Status.INVALID if lookup.release.manifest.is_whole else Status.NOT_COVERED, error)
    except InputError as error:
        return refused(Status.INVALID, error)

    from aloft_core.hgvs import UnsupportedNameError

    named = {"named_transcript": row["transcript"], "named_refseq": row["refseq"]}
    try:
        variants = _variants(lookup, row["id"], name["change"] or name["protein"])
    except InputError as error:
        status = Status.UNSUPPORTED if isinstance(error, UnsupportedNameError) else Status.INVALID
        return [refused(status, f"on {row['transcript']}, {error}")[0]._replace(**named)]

    notes = []
    if name["on"].upper().startswith("NM_") and "." in name["on"] and name["on"].upper() != row["refseq"]:
        notes.append(f"{name['on']} was read as {row['refseq']}, the version in MANE")
    if len(variants) > 1:
        notes.append(f"this name can mean {len(variants)} changes: {', '.join(map(str, variants))}")
    return [Answer(query, lookup.assembly, v, Status.LOF, note="; ".join(notes) or None, **named) for v in variants]


def _transcript(lookup: Lookup, name: str) -> dict[str, Any]:
    """A gene's name stands for the transcript that it is scored on."""
    if re.match(r"(?i)ENST\d|[NX][MR]_", name) or lookup.release.transcripts_named(name):
        return lookup.transcript(name)
    return lookup.release.transcripts_of(lookup.gene(name)["id"])[0]


def _variants(lookup: Lookup, index: int, change: str) -> list[Variant]:
    """The changes as a VCF has them: left-aligned, and with a base of padding where an allele would be empty."""
    from aloft_core.hgvs import UnsupportedNameError, changes_named

    transcriptome = lookup.live.transcriptome
    transcript, variants = transcriptome.transcript(index), []
    for named in changes_named(transcript, change):
        forward = transcript.oriented(named)
        start, _, ref, alt, _ = transcriptome.edit(forward.start, forward.ref, forward.alt)
        if "N" in alt:
            raise UnsupportedNameError("the duplication reaches into an intron whose bases are not stored")
        if ref == alt:
            raise InputError(f"{change} changes nothing")
        if not (ref and alt) and (padding := transcriptome.annotation.sequence.text(start - 1, start)) != "N":
            start, ref, alt = start - 1, padding + ref, padding + alt
        chrom, position = place(start)
        variants.append(Variant(chrom, position + 1, ref, alt))
    return variants
