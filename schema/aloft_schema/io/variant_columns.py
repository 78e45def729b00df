"""Which columns of a table give its variants, by position or by name, and how their cells are read."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache
from typing import NamedTuple, Self

from aloft_core.consequence.variants import Allele, StructuralVariant, Variant, parse_allele
from aloft_core.errors import InputError
from aloft_schema.io.sheets import columns_named, plain_heading
from aloft_schema.io.text import printable

POSITION_HEADINGS = {
    "chrom": ("chrom", "chromosome", "chr", "contig"),
    "pos": ("pos", "position", "start_position", "start"),
    "ref": ("ref", "reference_allele", "ref_allele", "reference"),
    "alt": ("alt", "tumor_seq_allele2", "alternate_allele", "alt_allele", "alternate", "alternative_allele"),
}
VARIANT_HEADINGS = ("variant", "variants", "query", "hgvs", "mutation", "variant_name", "variant_id")
CODING_HEADINGS = ("cdna", "hgvs_c", "c", "cdna_change", "coding_change", "nucleotide_change", "dna_change")
PROTEIN_HEADINGS = ("protein", "hgvs_p", "p", "protein_change", "aa_change", "amino_acid_change", "hgvsp_short")
GENE_HEADINGS = ("gene", "gene_symbol", "symbol", "gene_name", "hugo_symbol", "hgnc_symbol", "gene_id")
_TRANSCRIPT_HEADINGS = ("transcript", "transcript_id", "refseq", "refseq_id", "feature", "accession")
_END_HEADINGS = ("end", "end_position", "stop", "info")
_SECOND_ALLELE = "Tumor_Seq_Allele1"

_POSITION = re.compile(r"(\d{1,12})(?:[.,]0{1,2})?|(\d{1,3}(?:[,.'\s]\d{3}){1,3})")
_BASES = re.compile(r"[ACGT]+|-", re.IGNORECASE)
_BARE_CHANGE = re.compile(r"\(?[cpr]\.|[A-Z]{0,3}\d+(?:[-+_]\d+)*[A-Z*][^:\s-]*$", re.IGNORECASE)
"""A change without its gene or transcript."""
_DELIMITER = re.compile(r"[|\t]|[,;](?! ?[cp]\.|\d{3})")
"""A cell that holds one is a line that was split in the wrong way."""
_NO_VALUE = frozenset({"", ".", "-", "na", "n/a", "nan", "none", "?", "p.?", "p.(?)"})


class Content(Enum):
    """What a cell looks like."""

    NAME = 0
    """A whole variant: by position, or by its DNA change on a named sequence."""
    CODING = 1
    """A c. name without its gene or transcript."""
    PROTEIN_NAME = 2
    PROTEIN = 3
    RSID = 4
    TRANSCRIPT = 5


_OF_DNA, _OF_PROTEIN = (Content.NAME, Content.CODING), (Content.PROTEIN_NAME, Content.PROTEIN)
_LOOKS = {
    Content.CODING: r"c\. ?[-*(\[]*[ACGT]?\d.*|\d+(?:[-+_]\d+)*(?:[ACGT]>[ACGT]|(?:del|dup|ins)\w*)",
    Content.PROTEIN: r"p\. ?\(?[A-Z*]{1,3}\d.*",
    Content.NAME: r"(?:\w.*\W)?(?:(?<=\W)[cr]|[gm])\. ?[-*(\[]*[ACGT]?\d.*|NC_[\d.]+:\d+:\w*:\w*|\w+ \d+[ACGT]>[ACGT]",
    Content.PROTEIN_NAME: r"\w.*\Wp\. ?\(?[A-Z*]{1,3}\d.*|[A-Z][\w-]+[: ][A-Z](?:[a-z]{2})?\d+(?:[*X]|Ter|\w*fs\S*)",
    Content.RSID: r"rs\d+",
    Content.TRANSCRIPT: r"(?:[NX]M_|ENST)\d+(?:\.\d+)?",
}


def content_of(cell: str) -> Content | None:
    """What a cell looks like, if it is any part of a variant's name.

    >>> [content_of(cell).name for cell in ("18-51076674-C-T", "SMAD4 c.1345C>T", "c.1345C>T", "SMAD4 Q449*")]
    ['NAME', 'NAME', 'CODING', 'PROTEIN_NAME']
    """
    if (allele := parse_allele(cell)) and re.fullmatch(r"[ACGT*]*|<.*>", allele.alt):
        return Content.NAME
    if _DELIMITER.search(re.sub(r"\[.*\]|\(;\)", "", cell[:200])):
        return None
    return next((content for content, look in _LOOKS.items() if re.fullmatch(look, cell[:200], re.IGNORECASE)), None)


def is_variant(cell: str) -> bool:
    return content_of(cell) not in (None, Content.TRANSCRIPT)


class PositionColumns(NamedTuple):
    chrom: int
    pos: int
    ref: int
    alt: int
    second_alt: int | None = None
    """A MAF has two alleles of the tumour. Either or both may differ from REF."""
    end: int | None = None
    """The last position of a symbolic allele, or a VCF's INFO."""

    @classmethod
    def find(cls, columns: Sequence[str], table: str) -> Self | None:
        found = [columns_named(columns, *headings) for headings in POSITION_HEADINGS.values()]
        if not all(found):
            return None
        for name in POSITION_HEADINGS:
            if sum(re.sub(r"\W", "", column).lower() == name for column in columns) > 1:
                raise InputError(f"{table} has two columns named {name}")
        chrom, pos, ref, alt = (indices[0] for indices in found)
        second_alt, end = columns_named(columns, _SECOND_ALLELE), columns_named(columns, *_END_HEADINGS)
        return cls(chrom, pos, ref, alt, _first(second_alt), _first(end))

    @property
    def used(self) -> set[int]:
        return {index for index in self if index is not None}

    def variant(self, cells: Sequence[str]) -> Allele:
        """Several ALTs are joined by commas, as in a VCF."""
        chrom, pos = cells[self.chrom].strip(), cells[self.pos].strip()
        ref, alt = cells[self.ref].strip(), cells[self.alt].strip()
        if self.second_alt is not None:
            alt = tumour_alleles(ref, alt, cells[self.second_alt].strip())
        if (position := position_in(pos)) is None:
            raise InputError(f"the position {printable(pos[:40])!r} is not a whole number")
        if not (chrom and ref and alt):
            raise InputError("the chromosome or an allele is empty (write - for no bases)")
        variant = Variant.spelled(chrom_in(chrom), position, ref, alt)
        if alt[0] == "<" and self.end is not None and (end := end_in(cells[self.end], position)):
            return StructuralVariant(*variant, end)
        return variant


class NameColumns(NamedTuple):
    names: list[int]
    """Whole names, or changes that need the gene or transcript. Columns such as Allele 1 and Allele 2 hold one each."""
    gene: int | None
    transcript: int | None
    protein: int | None
    """A p. name beside the c. name."""

    @classmethod
    def find(cls, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> Self | None:
        """By what the first rows hold. Headings tell the gene, and decide where no row holds a name."""
        # Those of an earlier run are no input.
        own = [index for index, column in enumerate(columns) if not column.startswith("aloft_")]
        held = Counter((content_of(row[index].strip()), index) for row in rows for index in own if index < len(row))

        def count(column: int | None, *contents: Content) -> int:
            return sum(held[content, column] for content in contents) if column is not None else 0

        def fullest(contents: Sequence[Content], headings: Sequence[str] = ()) -> int | None:
            """Of columns that hold as many, one with such a heading."""
            best = max([*columns_named(columns, *headings), *own], key=lambda at: count(at, *contents), default=None)
            return best if count(best, *contents) else None

        gene = _first(columns_named(columns, *GENE_HEADINGS))
        dna, protein = fullest(_OF_DNA, (*VARIANT_HEADINGS, *CODING_HEADINGS)), fullest(_OF_PROTEIN, PROTEIN_HEADINGS)
        choices = [
            # A column of remarks may mention a variant here and there.
            dna if 2 * count(dna, *_OF_DNA) >= count(protein, *_OF_PROTEIN) else None,
            protein,
            fullest([Content.RSID]),
            *columns_named(columns, *VARIANT_HEADINGS),
            *(columns_named(columns, *CODING_HEADINGS, *PROTEIN_HEADINGS) if gene is not None else ()),
        ]
        if (name := _first(choices)) is None:
            return None
        stem, contents = _stem(columns[name]), _OF_DNA if name == dna else _OF_PROTEIN
        names = [at for at in own if at == name or (_stem(columns[at]) == stem and count(at, *contents))]
        transcript = _first([fullest([Content.TRANSCRIPT]), *columns_named(columns, *_TRANSCRIPT_HEADINGS)])
        return cls(names, gene, transcript, protein if len(names) == 1 and protein != name else None)

    def queries(self, cells: Sequence[str]) -> list[str]:
        """The name of each variant of a row.

        >>> NameColumns([2], 0, 1, 3).queries(["SMAD4", "NM_005359.6", "c.1345C>T", "p.Gln449Ter"])
        ['NM_005359.6(SMAD4):c.1345C>T (p.Gln449Ter)']
        """
        gene, transcript, protein = (_value(cells, index) for index in (self.gene, self.transcript, self.protein))
        on = f"{transcript}({gene})" if transcript and gene else transcript or gene
        if not (names := [name for index in self.names if (name := _value(cells, index))]):
            names, protein = [protein] if protein else [], ""
        beside = f" ({protein})" if protein and content_of(protein) is Content.PROTEIN else ""
        return [f"{on}:{name}{beside}" if on and _BARE_CHANGE.match(name) else name for name in names]


def tumour_alleles(ref: str, alt: str, second: str) -> str:
    """Those of a MAF's two alleles that differ from REF.

    >>> [tumour_alleles("C", *alleles) for alleles in (("T", "C"), ("C", "T"), ("G", "T"), ("T", "NA"))]
    ['T', 'T', 'G,T', 'T']
    """
    if not _BASES.fullmatch(second) or second.upper() in (ref.upper(), alt.upper()):
        return alt
    return second if alt.upper() == ref.upper() or not alt else f"{alt},{second}"


@lru_cache(maxsize=4096)
def chrom_in(cell: str) -> str:
    """A chromosome's name, even from a column that was saved as decimal numbers."""
    return re.sub(r"^(\d\d?)[.,]0+$", r"\1", cell.strip())


def position_in(cell: str) -> int | None:
    """A whole number, as it is typed or as a spreadsheet shows it."""
    match = _POSITION.fullmatch(cell)
    return int(match[1] or re.sub(r"\D", "", match[2])) if match else None


def end_in(cell: str, pos: int) -> int | None:
    """The last position of a symbolic allele, from a column of its own or from INFO.

    >>> [end_in(cell, 100) for cell in ("1,500", "CIEND=0,5;END=150", "SVLEN=-50", ".")]
    [1500, 150, 150, None]
    """
    if match := re.search(r"(?:^|;)END=(\d{1,12})", cell):
        return int(match[1])
    if match := re.search(r"(?:^|;)SVLEN=-?(\d{1,12})", cell):
        return pos + int(match[1])
    return position_in(cell.strip())


def _stem(heading: str) -> str:
    """What the headings of a person's two alleles share."""
    return re.sub(r"\d+|[mp]aternal|first|second", "", plain_heading(heading))


def _value(cells: Sequence[str], index: int | None) -> str:
    cell = "" if index is None else cells[index].strip()
    return "" if cell.lower() in _NO_VALUE else cell


def _first(indices: Sequence[int | None]) -> int | None:
    return next((index for index in indices if index is not None), None)
