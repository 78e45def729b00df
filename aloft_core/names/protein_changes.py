"""The changes of DNA that a p. name can mean, and whether it fits the c. name beside it."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import NamedTuple

from aloft_core.consequence.edits import Edit, reader
from aloft_core.consequence.truncations import NMD_DISTANCE
from aloft_core.errors import InputError, MisfitError, NotCoveredError, UnsupportedNameError
from aloft_core.genes.codons import BASES, CODONS, STOP, THREE_LETTERS
from aloft_core.names.numbering import Numbering

_ONE_LETTER = {name.upper(): letter for letter, name in THREE_LETTERS.items()} | {"X": STOP, "STOP": STOP}
_RESIDUE = "|".join(sorted(_ONE_LETTER, key=len, reverse=True)) + r"|[A-Z*]"
_NAME = re.compile(
    rf"(?P<ref>{_RESIDUE})(?P<number>\d{{1,6}})"
    rf"(?:(?P<alt>{_RESIDUE}|=)|(?P<new>{_RESIDUE})??(?P<shift>FS)(?:TER|X|\*|STOP)?(?:(?P<stop>\d{{1,5}})|\?)?)"
)
_NO_BASES = "a frameshift's protein name does not give the bases"
_LONGEST_INDEL = 40
"""Of those that are tried for a frameshift's name."""
_CODONS_BACK = 2
"""A frameshift can begin this far before the first residue that it changes, if the codons between are synonymous."""


class ProteinChange(NamedTuple):
    """In one-letter codes."""

    ref: str
    number: int
    alt: str = ""
    """Empty where a frameshift's name does not give it."""
    is_frameshift: bool = False
    stop: int | None = None
    """Of a frameshift: the new stop, counted from the first residue that changes."""

    def __str__(self) -> str:
        alt = "=" if self.alt == self.ref else THREE_LETTERS.get(self.alt, self.alt)
        ending = ""
        if self.is_frameshift:
            ending = f"fsTer{self.stop}" if self.stop else "fs"
        return f"p.{THREE_LETTERS.get(self.ref, self.ref)}{self.number}{alt}{ending}"

    @classmethod
    def parse(cls, name: str) -> "ProteinChange | None":
        """From a substitution's or a frameshift's name, in capitals and without `p.`.

        >>> [str(ProteinChange.parse(name)) for name in ("Q449X", "D415EFS*20", "ASP415FS", "THR379=")]
        ['p.Gln449Ter', 'p.Asp415GlufsTer20', 'p.Asp415fs', 'p.Thr379=']
        """
        if not (match := _NAME.fullmatch(name)):
            return None
        ref, alt = (_ONE_LETTER.get(each, each) for each in (match["ref"], match["alt"] or match["new"] or ""))
        stop = int(match["stop"]) if match["stop"] else None
        return cls(ref, int(match["number"]), ref if alt == "=" else alt, bool(match["shift"]) and alt != STOP, stop)


class Review(NamedTuple):
    """Of a change in ClinVar."""

    stars: int
    variation_id: int


ReviewOf = Callable[[Edit], Review | None]


def protein_changes(numbering: Numbering, name: str, review_of: ReviewOf) -> tuple[list[Edit], str]:
    """The changes that a p. name can mean, the best reviewed first, and a note."""
    if not (named := ProteinChange.parse(name)):
        if re.search("FS|DEL|INS|DUP|EXT|SPLICE|\\?", name):
            raise UnsupportedNameError(
                "that protein change can come from many changes of the DNA: "
                "give its c. name, as in CFTR:c.1521_1523del for p.Phe508del"
            )
        raise InputError(f"cannot read {'p.' + name[:80]!r}: write it like p.Gln449Ter or p.Asp415GlufsTer20")
    _check_residue(numbering, named)
    if named.is_frameshift:
        return _frameshifts(numbering, named, review_of)
    if not (changes := _codon_changes(numbering, named)):
        raise UnsupportedNameError("no change of neighbouring bases gives that residue: give the c. name")
    edits = [edit for change in changes if (edit := numbering.unspliced(change))]
    reviewed = _best_reviewed_first(edits, review_of) if len(edits) > 1 else []
    return list(dict.fromkeys([*reviewed, *edits])), ""


def _best_reviewed_first(edits: Iterable[Edit], review_of: ReviewOf) -> list[Edit]:
    """Those that ClinVar has, by their stars. Of equals, the oldest record is first: a founder allele's usually is."""
    reviews = {edit: review for edit in edits if (review := review_of(edit))}
    return sorted(reviews, key=lambda edit: (-reviews[edit].stars, reviews[edit].variation_id))


def check_protein_name(numbering: Numbering, change: Edit, coding_name: str, name: str) -> None:
    """Refuse a p. name that contradicts the c. name beside it, and say what each of them means."""
    named = ProteinChange.parse(name)
    offset = numbering.offset(change.start, change.end)
    if not named or offset is None or not numbering.codon_offset(2) <= offset < numbering.beyond - 3 - len(change.ref):
        return
    edit = Edit.of(reader(numbering.mrna), offset, change.ref, change.alt)
    if (found := _translated(numbering, edit)) is None or _agree(numbering, edit, found, named):
        return
    try:
        _check_residue(numbering, named)
        changes = [] if named.is_frameshift else _codon_changes(numbering, named)
        names = [f"c.{each.start - numbering.first + 1}{each.ref}>{each.alt}" for each in changes if len(each.ref) == 1]
        meaning = f"{named} is {' or '.join(names) or 'another change'}"
    except InputError as error:
        meaning = f"for {named}, {error}"
    is_in_frame_indel = edit.growth and not edit.growth % 3
    gives = f"a change in frame at residue {found.number}" if is_in_frame_indel else found
    raise InputError(f"the two names contradict each other: {coding_name} gives {gives}, but {meaning}")


def _agree(numbering: Numbering, edit: Edit, found: ProteinChange, named: ProteinChange) -> bool:
    if len(edit.ref) == len(edit.alt) == 1:
        # Beside a substitution, a frameshift is what a laboratory saw in the RNA.
        return named.is_frameshift or (named.ref, named.number, named.alt) == (found.ref, found.number, found.alt)
    # Older names do not move an indel to its last place, and call a frameshift that stops at once either thing.
    last = max(found.number, numbering.residue_at(edit.end + edit.repeat_shift))
    is_near = numbering.residue_at(edit.start) - 1 <= named.number <= last + 1
    if edit.growth % 3:
        return is_near and (named.is_frameshift or named.alt == STOP)
    return is_near and not named.is_frameshift


def _check_residue(numbering: Numbering, named: ProteinChange) -> None:
    if not 1 <= named.number <= numbering.residues:
        raise MisfitError(f"there is no residue {named.number}: the protein has {numbering.residues - 1}")
    if (found := numbering.residue(named.number)) == "X":
        raise NotCoveredError(f"the bases of residue {named.number} are not stored, so a p. name cannot be read")
    if found != named.ref:
        raise MisfitError(
            f"residue {named.number} is {THREE_LETTERS[found]}, not {THREE_LETTERS.get(named.ref, named.ref)}"
        )


def _codon_changes(numbering: Numbering, named: ProteinChange) -> list[Edit]:
    """The changes of the mRNA's fewest bases that give the named residue."""
    offset = numbering.codon_offset(named.number)
    old = numbering.mrna[offset : offset + 3]
    changes = dict[int, list[Edit]]()
    for new in (codon for codon in CODONS if numbering.code[codon] == named.alt and codon != old):
        change = Edit.of(reader(numbering.mrna), offset, old, new)
        if numbering.unspliced(change):
            changes.setdefault(sum(a != b for a, b in zip(old, new, strict=True)), []).append(change)
    return changes[min(changes)] if changes else []


def _frameshifts(numbering: Numbering, named: ProteinChange, review_of: ReviewOf) -> tuple[list[Edit], str]:
    """Those of ClinVar that have this name; or else one that stands for all, if they share their fate."""
    fitting = {}
    for change in dict.fromkeys(_indels_near(numbering, named)):
        found = _translated(numbering, change)
        edit = numbering.unspliced(change)
        if edit and found and _is_same_frameshift(found, named):
            fitting[edit] = found.stop
    if not fitting:
        raise InputError(f"no small insertion or deletion gives {named}: give the c. name")
    if known := _best_reviewed_first(fitting, review_of):
        return known, f"{_NO_BASES}, so it was read as in ClinVar"
    stops = [numbering.codon_offset(named.number + (stop or 1)) for stop in fitting.values()]
    if len({numbering.junctions[-2] - stop > NMD_DISTANCE for stop in stops}) > 1:
        raise UnsupportedNameError(f"whether {named} triggers decay depends on its frame: give the c. name")
    if not (sparing := list(filter(numbering.spares_splice_sites, fitting))):
        raise UnsupportedNameError(f"each change that gives {named} may also change splicing: give the c. name")
    smallest = min(sparing, key=lambda edit: (len(edit.ref) + len(edit.alt), len(edit.alt)))
    return [smallest], f"{_NO_BASES}: this change only stands for all that fit it"


def _is_same_frameshift(found: ProteinChange, named: ProteinChange) -> bool:
    """What either leaves open does not count."""
    same_stop = found.stop == named.stop or None in (found.stop, named.stop)
    return found.is_frameshift and found.number == named.number and named.alt in ("", found.alt) and same_stop


def _indels_near(numbering: Numbering, named: ProteinChange) -> Iterator[Edit]:
    """Deletions, duplications and short insertions of the mRNA that could begin a frameshift at a residue."""
    mrna = numbering.mrna
    offset = numbering.codon_offset(named.number)
    read = reader(mrna)
    inserted = ["".join(bases) for size in (1, 2) for bases in product(BASES, repeat=size)]
    for start in range(max(offset - 3 * _CODONS_BACK, numbering.first + 3), offset + 3):
        for size in (size for size in range(1, _LONGEST_INDEL + 1) if size % 3):
            yield Edit.of(read, start, read(start, start + size), "")
            yield Edit.of(read, start, "", read(start - size, start))
        yield from (Edit.of(read, start, "", bases) for bases in inserted)
    for codon in (codon for codon in CODONS if numbering.code[codon] == named.alt):
        yield from (Edit.of(read, offset, read(offset, offset + size), codon) for size in (4, 5))


def _translated(numbering: Numbering, change: Edit) -> ProteinChange | None:
    """The first residue that a change of the mRNA alters, or None if unknown bases hide it."""
    first = numbering.residue_at(change.start)
    offset = numbering.codon_offset(first)
    mrna = numbering.mrna
    edited = mrna[offset : change.start] + change.alt + mrna[change.end :]
    residues = (numbering.code.get(edited[at : at + 3], "X") for at in range(0, len(edited), 3))
    for number, alt in enumerate(residues, first):
        ref = numbering.residue(number)
        if "X" in (ref, alt) or "N" in change.ref:
            return None
        if ref != alt or ref == STOP or not change.growth:
            if alt == STOP or not change.growth % 3:
                return ProteinChange(ref, number, alt)
            return ProteinChange(ref, number, alt, is_frameshift=True, stop=_new_stop(residues))
    return None


def _new_stop(following: Iterator[str]) -> int | None:
    """The N of fsTerN, from the residues after the first that changes. None if an unknown one comes first."""
    for number, residue in enumerate(following, 2):
        if residue in (STOP, "X"):
            return number if residue == STOP else None
    return None
