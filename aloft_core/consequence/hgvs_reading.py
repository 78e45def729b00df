"""Reading HGVS names: the changes that a c., p. or g. name stands for."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import partial

from aloft_core.consequence.edits import Edit, Read, reader
from aloft_core.consequence.hgvs import numbered_span
from aloft_core.consequence.variants import LONGEST_ALLELE
from aloft_core.errors import InputError, UnsupportedNameError
from aloft_core.genes.codons import CODONS, STOP, THREE_LETTERS
from aloft_core.genes.transcript import Transcript

_PLACE = r"[-*]?\d{1,9}(?:[-+]\d{1,9})?"
_CODING = re.compile(
    rf"(?P<kind>[CGM])\.(?P<first>{_PLACE})(?:_(?P<last>{_PLACE}))?"
    r"(?:(?P<ref>[ACGT]+)>(?P<alt>[ACGT]+)"
    r"|DUP(?P<duplicated>[ACGT]*|\d+)"
    r"|(?=.)(?:DEL(?P<deleted>[ACGT]*|\d+))?(?:INS(?P<inserted>[ACGT]+))?)"
)
_ONE_LETTER = {name.upper(): letter for letter, name in THREE_LETTERS.items()} | {"X": STOP, "STOP": STOP}
_RESIDUE = "|".join(_ONE_LETTER) + r"|[A-Z*]"
_FIRST_RESIDUE = rf"(?:P\.)?\(?(?P<ref>{_RESIDUE})(?P<number>\d{{1,6}})"
_PROTEIN = re.compile(rf"{_FIRST_RESIDUE}(?P<alt>{_RESIDUE})\)?")


def changes_named(transcript: Transcript, name: str) -> list[Edit]:
    """The changes that a c. or p. name can mean, in the transcript's coordinates and placed as they are named."""
    spelling = "".join(name.split()).upper()
    if (match := _CODING.fullmatch(spelling)) and match["kind"] == "C":
        return [_change(match, partial(_coordinate, transcript), transcript.read)]
    if match := _PROTEIN.fullmatch(spelling):
        return _codon_changes(transcript, match)
    if spelling.startswith("P.") and re.search("FS|DEL|INS|DUP|EXT", spelling):
        raise UnsupportedNameError(f"{name} can come from many changes of the DNA: give its c. name")
    raise InputError(f"cannot read {name!r}: write it like c.1345C>T, c.1245_1248del, c.1587dup or p.Gln449Ter")


def genomic_change(read: Read, origin: int, name: str) -> Edit:
    """The change that a g. name stands for, on the contig whose first base is at this locus."""
    match = _CODING.fullmatch("".join(name.split()).replace(",", "").upper())
    if not match or not (match["first"] + (match["last"] or "")).isdigit():
        raise InputError(f"cannot read {name[:80]!r}: write it like g.51076674C>T or g.51067121_51067124del")
    return _change(match, lambda place: origin + int(place) - 1, read)


def check_protein_name(transcript: Transcript, change: Edit, name: str) -> None:
    """Refuse a p. name that is given beside a c. name and contradicts it."""
    if not (match := re.match(_FIRST_RESIDUE, name.upper())):
        return
    position = _named_residue(transcript, match)
    codon = map(
        transcript.coordinate, range(transcript.cds_start + 3 * position, transcript.cds_start + 3 * position + 3)
    )
    if len(change.ref) == len(change.alt) == 1 and change.start not in codon:
        raise InputError(f"the base that changes is not in the codon of residue {match['number']}")


def _coordinate(transcript: Transcript, place: str) -> int:
    region, number, intronic = re.findall(r"([-*]?)(\d+)(.*)", place)[0]
    first, beyond = numbered_span(transcript)
    offset = {"-": first - int(number), "": first + int(number) - 1, "*": beyond + int(number) - 1}[region]
    coordinate = transcript.coordinate(offset) + int(intronic or 0)
    # A place in an intron may be counted from either end of it, but only from an end.
    edge = bisect_right(transcript.edges, coordinate)
    from_an_end = not intronic or (
        edge % 2 == 0
        and 0 < edge < len(transcript.edges)
        and transcript.coordinate(offset)
        == (transcript.edges[edge - 1] - 1 if "+" in intronic else transcript.edges[edge])
    )
    if not int(number) or (not region and offset >= beyond):
        raise InputError(f"there is no c.{place}: the coding sequence has {beyond - first} bases")
    if not -LONGEST_ALLELE <= offset < transcript.junctions[-1] + LONGEST_ALLELE:
        raise InputError(f"c.{place} is far outside the transcript")
    if not from_an_end:
        raise InputError(f"there is no c.{place}: no such intron adjoins c.{region}{number}")
    return coordinate


def _change(name: re.Match[str], coordinate: Callable[[str], int], read: Read) -> Edit:
    kind, start = name["kind"].lower(), coordinate(name["first"])
    end = coordinate(name["last"]) + 1 if name["last"] else start + len(name["ref"] or "N")
    if end <= start:
        raise InputError(f"{kind}.{name['first']} comes after {kind}.{name['last']}")
    if end - start > LONGEST_ALLELE:
        raise UnsupportedNameError(f"the change spans {end - start:,} bases, and the limit is {LONGEST_ALLELE:,}")
    if name["inserted"] and name["deleted"] is None:
        if end - start != 2:
            raise InputError("an insertion is named by the two neighbouring bases that it comes between")
        return Edit(start + 1, start + 1, "", name["inserted"])

    ref = read(start, end)
    stated = name["ref"] or name["deleted"] or name["duplicated"] or ref
    if stated.isdigit():
        stated = "N" * min(int(stated), LONGEST_ALLELE + 1)
    if len(stated) != len(ref) or any(a != b and "N" not in (a, b) for a, b in zip(stated, ref, strict=True)):
        place = "_".join(filter(None, (name["first"], name["last"])))
        given = name["ref"] or name["deleted"] or name["duplicated"]
        raise InputError(f"{kind}.{place} is {ref[:20]}, not {given[:20]}")
    ref = ref if "N" in stated else stated
    if name["duplicated"] is not None:
        return Edit(end, end, "", ref)
    return Edit(start, end, ref, name["alt"] or name["inserted"] or "")


def _named_residue(transcript: Transcript, name: re.Match[str]) -> int:
    ref, position = _ONE_LETTER.get(name["ref"], name["ref"]), int(name["number"]) - transcript.residue_number(0)
    if not 0 <= position < transcript.residues + transcript.has_stop:
        raise InputError(f"there is no residue {name['number']}: the protein has {transcript.residues}")
    if ref != (found := transcript.residue(position)):
        raise InputError(f"residue {name['number']} is {THREE_LETTERS[found]}, not {THREE_LETTERS.get(ref, ref)}")
    return position


def _codon_changes(transcript: Transcript, name: re.Match[str]) -> list[Edit]:
    """The changes of the fewest bases that give the named residue."""
    position, alt = _named_residue(transcript, name), _ONE_LETTER.get(name["alt"], name["alt"])
    offset = transcript.cds_start + 3 * position
    old = transcript.mrna[offset : offset + 3]
    changes: dict[int, list[Edit]] = {}
    for new in (codon for codon in CODONS if transcript.code[codon] == alt and codon != old):
        first, last, replaced, replacement, _ = Edit.of(reader(old), 0, old, new)
        start, end = transcript.coordinate(offset + first), transcript.coordinate(offset + last - 1) + 1
        if end - start == last - first:
            differing = sum(a != b for a, b in zip(old, new, strict=True))
            changes.setdefault(differing, []).append(Edit(start, end, replaced, replacement))
    if not changes:
        raise UnsupportedNameError("no change of neighbouring bases gives that residue: give the c. name")
    return changes[min(changes)]
