"""The columns of a table of copy-number calls, as CNV callers and array laboratories export it."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from aloft_core.consequence.variants import DELETION, DUPLICATION, StructuralVariant, chrom_spelled
from aloft_core.errors import InputError
from aloft_lookup.inputs.sheets import columns_named
from aloft_lookup.inputs.variant_columns import POSITION_HEADINGS, NameColumns, chrom_in, is_variant, position_in
from aloft_lookup.text import printable
from aloft_lookup.vcf.stated_assembly import assembly_of_heading

_BED_START = "chromStart"
"""It counts from 0. Every other start counts from 1."""
EXTENT_HEADINGS = (
    (*POSITION_HEADINGS["chrom"], "seqnames"),
    ("start", "start_position", "start_pos", "begin", "min", _BED_START, "pos", "position"),
    ("end", "end_position", "end_pos", "stop", "stop_position", "max", "chromEnd"),
)
_COPIES_HEADINGS = ("copy_number", "cn", "cn_state", "copies")
_QUALIFIER = r"(?:cnv?|copy|number|het|hom|(?:het|hom|hemi)\w*zygous|mosaic|high|tandem|partial|cn\d|x\d)"
_TYPE = re.compile(
    rf"(?:{_QUALIFIER} ?)*(?:(?P<loss>del|deletion|deleted|loss)|dup|duplication|duplicated|triplication|gain|amp|"
    rf"amplification)(?: {_QUALIFIER})*"
)


def stated_type(cell: str) -> str | None:
    """`DELETION` or `DUPLICATION`, if the whole cell says which.

    >>> [stated_type(cell) for cell in ("DEL", "Homozygous Copy Loss", "<DUP:TANDEM>", "loss of heterozygosity")]
    ['<DEL>', '<DEL>', '<DUP>', None]
    """
    match = _TYPE.fullmatch(" ".join(re.findall("[a-z0-9]+", cell[:60].lower())))
    return None if match is None else DELETION if match["loss"] else DUPLICATION


class CopyNumberColumns(NamedTuple):
    start: int
    chrom: int
    end: int
    call: int
    """It holds words such as loss and gain, or else numbers of copies."""
    holds_copies: bool
    is_zero_based: bool

    @classmethod
    def find(cls, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Self | None:
        """The extent by its headings, and the type by what the first rows hold."""
        found = [columns_named(headings, *names) for names in EXTENT_HEADINGS]
        if not all(found):
            return None
        chrom, start, end = (min(each, key=lambda at: bool(assembly_of_heading(headings[at]))) for each in found)
        types = [sum(bool(stated_type(row[at])) for row in rows if at < len(row)) for at in range(len(headings))]
        calls = [types.index(max(types))] if any(types) else columns_named(headings, *_COPIES_HEADINGS)
        is_zero_based = start in columns_named(headings, _BED_START)
        return cls(start, chrom, end, calls[0], not any(types), is_zero_based) if calls else None

    @property
    def indices(self) -> list[int]:
        return [self.start, self.chrom, self.end, self.call]

    def queries(self, cells: Sequence[str]) -> list[str]:
        """The name of a row's deletion or duplication."""
        start, chrom, end, call = (cells[index].strip() for index in self.indices)
        chrom = chrom_spelled(chrom_in(chrom))
        first = position_in(start)
        last = position_in(end)
        if not chrom or first is None or last is None:
            raise InputError("the row needs a chromosome, and whole numbers for its start and end")
        if not (kind := _type_by_copies(chrom, call) if self.holds_copies else stated_type(call)):
            raise InputError(f"{printable(call[:40])!r} is neither a deletion nor a duplication")
        return [str(StructuralVariant.spanning(chrom, first + self.is_zero_based, last, kind))]


def query_columns(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> NameColumns | CopyNumberColumns | None:
    """For a table without REF and ALT. Where most rows have a name, that is more exact than their extent."""
    names = NameColumns.find(headings, rows)
    calls = CopyNumberColumns.find(headings, rows)
    if names and calls:
        named = sum(any(is_variant(row[index].strip()) for index in names.indices) for row in rows)
        return names if 2 * named > len(rows) else calls
    return names or calls


def _type_by_copies(chrom: str, cell: str) -> str | None:
    """A caller may list normal segments too, so one or two copies of X or Y say nothing."""
    if (copies := position_in(cell)) is None:
        return None
    if chrom in ("X", "Y") and copies in (1, 2):
        raise InputError(f"a copy number of {copies} on {chrom} can be normal: add a column that says loss or gain")
    return None if copies == 2 else DELETION if copies < 2 else DUPLICATION
