"""The change of DNA that a c. or g. name stands for."""

import re
from collections.abc import Callable, Container
from typing import NamedTuple

from aloft_core.consequence.edits import Edit, Read
from aloft_core.consequence.variants import LONGEST_ALLELE
from aloft_core.errors import InputError, MisfitError, NotCoveredError, UnsupportedNameError
from aloft_core.genes.codons import reverse_complement

_PLACE = r"[-*]?\d{1,9}(?:[-+]\d{1,9})?"
_BASES = r"[ACGT]*|\d{1,9}"
_CHANGE = re.compile(
    rf"(?P<first>{_PLACE})(?:_(?P<last>{_PLACE}))?"
    rf"(?:(?P<ref>[ACGT]+)>(?P<alt>[ACGT]+)"
    rf"|(?P<verb>DEL|DUP|INV)(?P<stated>{_BASES})"
    rf"|(?:DEL(?P<replaced>{_BASES}))?INS(?P<inserted>[ACGT]+)"
    rf"|(?P<unit>[ACGT]*)\[(?P<copies>\d{{1,5}})\])"
)
_ANNOVAR = re.compile(rf"([ACGT])({_PLACE})([ACGT])")
_WITH_LENGTH = re.compile(r"(?P<change>.*_.*(?:DEL|DUP))(?:(?P<bases>\d{1,9})BP|[\d.]{1,6}KB)")
"""As in c.68_69del2bp. A length in kb is rounded, and is not checked."""
_UNSURE_PLACE = r"\?|[-*]?\d{1,9}(?:[-+](?:\d{1,9}|\?))?"
_UNSURE = re.compile(
    rf"(?:\((?:{_UNSURE_PLACE})_)?(?P<first>{_UNSURE_PLACE})\)?"
    rf"_\(?(?P<last>{_UNSURE_PLACE})(?:_(?:{_UNSURE_PLACE})\))?(?P<verb>DEL|DUP)"
)
UNSURE_BREAKPOINTS = "the breakpoints are uncertain, so the least that the name allows is assessed"


class Extent(NamedTuple):
    """A deletion or tandem duplication whose bases are unknown, or too many to spell out."""

    start: int
    end: int
    is_duplication: bool
    note: str = ""

    def oriented(self, forward: bool) -> "Extent":
        return self if forward else self._replace(start=-self.end, end=-self.start)


class Reference(NamedTuple):
    """What a name counts on: a transcript or a chromosome."""

    prefix: str
    """`c.` or `g.`"""
    place: Callable[[str], int]
    read: Read
    exon_edges: Container[int] = ()


def dna_change(reference: Reference, name: str) -> Edit | Extent:
    """The change that a name, in capitals and without its prefix, stands for. It is placed as it is named."""
    if not (match := _CHANGE.fullmatch(name)):
        return _unusual_change(reference, name)
    first, last, ref, alt, verb, stated, replaced, inserted, unit, copies = match.groups()
    start = reference.place(first)
    end = reference.place(last) + 1 if last else start + len(ref or unit or "N")
    if end <= start:
        raise InputError(f"{reference.prefix}{first} comes after {reference.prefix}{last}")
    if inserted and replaced is None:
        return _insertion(reference, start, end, inserted)
    if end - start > LONGEST_ALLELE:
        if verb not in ("DEL", "DUP") and not inserted:
            raise UnsupportedNameError(f"the change spans {end - start:,} bases, and the limit is {LONGEST_ALLELE:,}")
        return Extent(start, end, verb == "DUP", "it is assessed as a plain deletion" if inserted else "")
    if copies:
        return _repeat(reference, start, unit or reference.read(start, end), int(copies))

    bases = reference.read(start, end)
    if (given := ref or stated or replaced) and given != bases:
        bases = _checked(bases, given, f"{reference.prefix}{first}_{last}" if last else reference.prefix + first)
    if not verb:
        return Edit(start, end, bases, alt or inserted)
    if "N" in bases:
        if verb == "INV":
            raise NotCoveredError("the bases that are inverted are not stored")
        return Extent(start, end, verb == "DUP", "it is given by its extent, since not all of its bases are stored")
    if verb == "DUP":
        return Edit(end, end, "", bases)
    return Edit(start, end, bases, reverse_complement(bases) if verb == "INV" else "")


def _insertion(reference: Reference, start: int, end: int, inserted: str) -> Edit:
    if end - start == 2:
        return Edit(start + 1, start + 1, "", inserted)
    if start + 1 in reference.exon_edges and end - 1 in reference.exon_edges:
        raise UnsupportedNameError("an intron lies between those bases, so the insertion can be at either end of it")
    raise InputError("an insertion is named by the two neighbouring bases that it comes between")


def _checked(stored: str, given: str, place: str) -> str:
    """The bases at a place, with those that a name gives where none are stored."""
    length = int(given) if given.isdigit() else len(given)
    bases = stored if given.isdigit() else given
    if length != len(stored) or any(ours not in (theirs, "N") for ours, theirs in zip(stored, bases, strict=True)):
        found = f"{len(stored):,} bases long" if given.isdigit() or "N" in stored else stored[:20]
        raise MisfitError(f"{place} is {found}, not {given[:20]}")
    return bases


def _repeat(reference: Reference, start: int, unit: str, copies: int) -> Edit:
    """A repeat is named by one of its units, and by how many units the whole tract has afterwards."""
    end = start
    size = len(unit)
    while "N" not in unit and (following := reference.read(end, end + size)) == unit:
        end += size
    if "N" in unit or all(base in (wanted, "N") for base, wanted in zip(following, unit, strict=True)):
        raise NotCoveredError("the bases of the repeat are not all stored")
    if end == start:
        raise InputError(f"no repeat of {unit[:20]} begins there")
    while reference.read(start - size, start) == unit:
        start -= size
    return Edit(start, end, reference.read(start, end), unit * copies)


def _unusual_change(reference: Reference, name: str) -> Edit | Extent:
    if match := _ANNOVAR.fullmatch(name):
        return dna_change(reference, match.expand(r"\2\1>\3"))
    if match := _WITH_LENGTH.fullmatch(name):
        return dna_change(reference, match["change"] + (match["bases"] or ""))
    if name.startswith("(") and name.endswith(")") and _CHANGE.fullmatch(name[1:-1]):
        return dna_change(reference, name[1:-1])
    if (match := _UNSURE.fullmatch(name)) and "?" not in (match["first"], match["last"]):
        start, end = reference.place(match["first"].rstrip("-+?")), reference.place(match["last"].rstrip("-+?")) + 1
        if end <= start:
            raise InputError(f"{reference.prefix}{match['first']} comes after {reference.prefix}{match['last']}")
        # A breakpoint that lies somewhere beyond the edge of an exon takes a base of the splice site at least.
        edges = reference.exon_edges
        return Extent(start - (start in edges), end + (end in edges), match["verb"] == "DUP", UNSURE_BREAKPOINTS)
    if re.fullmatch(rf"{_PLACE}(?:_{_PLACE})?[ACGT]*=", name):
        raise InputError("that changes nothing")
    if re.match(rf"\(?(?:{_UNSURE_PLACE})", name) and re.search(r"INS(?![ACGT]*\b(?!\[))|\?.*D(?:EL|UP)$|\[\(", name):
        raise UnsupportedNameError("the name does not say which bases change")
    examples = "c.1345C>T, c.1245_1248del or c.1587dup" if reference.prefix == "c." else "g.51067121_51067124del"
    raise InputError(f"cannot read {reference.prefix + name[:80]!r}: write it like {examples}")
