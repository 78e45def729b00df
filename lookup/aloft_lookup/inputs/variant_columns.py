"""Which columns of a table give its variants, by position or by name, and how their cells are read."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache
from typing import NamedTuple, Self

from aloft_core.consequence.variants import Allele, StructuralVariant, Variant, parse_allele
from aloft_core.errors import InputError
from aloft_lookup.inputs.sheets import columns_named
from aloft_lookup.text import printable
from aloft_lookup.vcf.stated_assembly import assembly_of_heading
from aloft_lookup.vcf.symbolic_alleles import last_base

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
_BARE_CHANGE = re.compile(
    r"\(?[cpr]\.|(?:del\w* |dup\w* )?(?:of )?ex(?:ons?)? ?\d|[A-Z]{0,3}\d+(?:[-+_]\d+)*[A-Z*][^:\s-]*$", re.IGNORECASE
)
"""A change without its gene or transcript."""
_ONE_PROTEIN_CHANGE = re.compile(r"(?i:p)\. ?\(?[A-Za-z*]{1,3}\d[\w*?=()]*|[A-Z](?:[a-z]{2})?\d+[A-Za-z*][A-Za-z*\d]*")
_DELIMITER = re.compile(r"[|\t]|[,;](?! ?[cp]\.|\d{3})")
"""A cell that holds one is a line that was split in the wrong way."""
_NO_VALUE = frozenset({"", ".", "-", "na", "n/a", "nan", "none", "?", "p.?", "p.(?)", "wt", "wildtype", "wild type"})
_OF_A_VARIANT = re.compile(r"allele|variant|mutation|hgvs|dna|change|gene|symbol|transcript|refseq|protein")
"""In a heading."""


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


_OF_DNA = (Content.NAME, Content.CODING)
_OF_PROTEIN = (Content.PROTEIN_NAME, Content.PROTEIN)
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

        def names_a_build(index: int) -> bool:
            """A column such as hg19_pos is a second choice."""
            return assembly_of_heading(columns[index]) is not None

        chrom, pos, ref, alt = (min(indices, key=names_a_build) for indices in found)
        second_alt = columns_named(columns, _SECOND_ALLELE)
        end = columns_named(columns, *_END_HEADINGS)
        return cls(chrom, pos, ref, alt, _first(second_alt), _first(end))

    @property
    def used(self) -> set[int]:
        return {index for index in self if index is not None}

    def variant(self, cells: Sequence[str]) -> Allele:
        """Several ALTs are joined by commas, as in a VCF."""
        chrom = cells[self.chrom].strip()
        pos = cells[self.pos].strip()
        ref = cells[self.ref].strip()
        alt = cells[self.alt].strip()
        if self.second_alt is not None:
            alt = tumour_alleles(ref, alt, cells[self.second_alt].strip())
        if (position := position_in(pos)) is None:
            raise InputError(f"the position {printable(pos[:40])!r} is not a whole number")
        if not (chrom and ref and alt):
            raise InputError("the chromosome or an allele is empty (write - for no bases)")
        variant = Variant.spelled(chrom_in(chrom), position, ref, alt)
        if alt[0] == "<" and self.end is not None and (end := end_in(cells[self.end], position, variant.alt)):
            return StructuralVariant(*variant, end)
        return variant


class NameColumn(NamedTuple):
    """A column of whole names, or of changes that need the gene or transcript of another column."""

    column: int
    gene: int | None = None
    transcript: int | None = None
    protein: int | None = None
    """A p. name beside the c. name."""

    def query(self, cells: Sequence[str]) -> str:
        """The name of a row's variant, or nothing.

        >>> NameColumn(2, 0, 1, 3).query(["SMAD4", "NM_005359.6", "c.1345C>T", "p.Gln449Ter"])
        'NM_005359.6(SMAD4):c.1345C>T (p.Gln449Ter)'
        """
        name, gene, transcript, protein = (_value(cells, index) for index in self)
        if not name:
            name = protein
            protein = ""
        on = f"{transcript}({gene})" if transcript and gene else transcript or gene
        if not (on and _BARE_CHANGE.match(name)):
            return name
        is_pair = name.count("c.") < 2 and _ONE_PROTEIN_CHANGE.fullmatch(protein)
        return f"{on}:{name} ({protein})" if is_pair else f"{on}:{name}"


class NameColumns(NamedTuple):
    """Columns such as Allele 1 and Allele 2 hold a variant each."""

    columns: list[NameColumn]

    @classmethod
    def find(cls, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Self | None:
        """By what the first rows hold. Headings tell the gene, and decide where no row holds a name."""
        sample = _Sample(headings, rows)
        gene = _first([*columns_named(headings, *GENE_HEADINGS), *columns_named(sample.stems, *GENE_HEADINGS)])
        transcript = _first([sample.fullest([Content.TRANSCRIPT]), *columns_named(headings, *_TRANSCRIPT_HEADINGS)])
        protein = sample.fullest(_OF_PROTEIN, PROTEIN_HEADINGS)
        if (name := sample.main_column(protein, has_gene=gene is not None)) is None:
            return None
        names = sample.series(name, _OF_DNA if sample.count(name, _OF_DNA) else _OF_PROTEIN)
        protein = _first([protein, *columns_named(headings, *PROTEIN_HEADINGS)])
        proteins = [index for index in sample.series(protein, _OF_PROTEIN) if index not in names]
        partners = (
            _partners(names, sample.series(gene, ())),
            _partners(names, sample.series(transcript, [Content.TRANSCRIPT])),
            _partners(names, proteins if len(names) in (1, len(proteins)) else []),
        )
        return cls(list(map(NameColumn, names, *partners)))

    @property
    def indices(self) -> list[int]:
        return [each.column for each in self.columns]

    def queries(self, cells: Sequence[str]) -> list[str]:
        """The name of each variant of a row."""
        return [query for column in self.columns if (query := column.query(cells))]


class _Sample:
    """What the first rows hold in each column."""

    def __init__(self, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self._headings = headings
        self.stems = list(map(_stem, headings))
        # The columns of an earlier run are no input.
        self._own = [index for index, heading in enumerate(headings) if not heading.startswith("aloft_")]
        self._held = Counter(
            (content_of(row[index].strip()), index) for row in rows for index in self._own if index < len(row)
        )

    def count(self, column: int | None, contents: Sequence[Content]) -> int:
        return 0 if column is None else sum(self._held[content, column] for content in contents)

    def fullest(self, contents: Sequence[Content], headings: Sequence[str] = ()) -> int | None:
        """The column with the most of these contents. One with such a heading wins a tie."""
        candidates = [*columns_named(self._headings, *headings), *self._own]
        best = max(candidates, key=lambda column: self.count(column, contents), default=None)
        return best if self.count(best, contents) else None

    def main_column(self, protein: int | None, has_gene: bool) -> int | None:
        """The column that names the variants: by DNA, else by protein or rsID, else by its heading."""
        dna = self.fullest(_OF_DNA, (*VARIANT_HEADINGS, *CODING_HEADINGS))
        # A column of remarks may mention a variant here and there.
        is_sparse = 2 * self.count(dna, _OF_DNA) < self.count(protein, _OF_PROTEIN)
        headings = (*VARIANT_HEADINGS, *CODING_HEADINGS, *PROTEIN_HEADINGS) if has_gene else VARIANT_HEADINGS
        by_content = None if is_sparse else dna, protein, self.fullest([Content.RSID])
        return _first([*by_content, *columns_named(self._headings, *headings)])

    def series(self, column: int | None, contents: Sequence[Content]) -> list[int]:
        """A column and those whose heading differs only by a number or a parent, such as Gene 1 and Gene 2.

        Under a heading that says nothing, such as column_2, they must also hold such contents.
        """
        if column is None:
            return []
        alike = [index for index in self._own if self.stems[index] == self.stems[column]]
        if _OF_A_VARIANT.search(self.stems[column]):
            return alike
        return [index for index in alike if index == column or self.count(index, contents)]


def _partners(names: list[int], series: list[int]) -> Sequence[int | None]:
    """The column of a series that goes with each column of names: in order, or else the nearest to its left."""
    if len(series) == len(names):
        return series
    return [max((index for index in series if index < name), default=_first(series)) for name in names]


def tumour_alleles(ref: str, alt: str, second: str) -> str:
    """Those of a MAF's two alleles that differ from REF.

    >>> [tumour_alleles("C", *alleles) for alleles in (("T", "C"), ("C", "T"), ("G", "T"), ("T", "NA"))]
    ['T', 'T', 'G,T', 'T']
    """
    if second.upper() in (ref.upper(), alt.upper()) or not _BASES.fullmatch(second):
        return alt
    return second if alt.upper() == ref.upper() or not alt else f"{alt},{second}"


@lru_cache(maxsize=4096)
def chrom_in(cell: str) -> str:
    """A chromosome's name, even from a column that was saved as decimal numbers."""
    return re.sub(r"^(\d\d?)[.,]0+$", r"\1", cell.strip())


def position_in(cell: str) -> int | None:
    """A whole number, as it is typed or as a spreadsheet shows it."""
    if cell.isdecimal() and len(cell) <= 12:
        return int(cell)
    match = _POSITION.fullmatch(cell)
    return int(match[1] or re.sub(r"\D", "", match[2])) if match else None


def end_in(cell: str, pos: int, alt: str) -> int | None:
    """The last position of a symbolic allele, from a column of its own or from INFO.

    >>> [end_in(cell, 100, "<DEL>") for cell in ("1,500", "CIEND=0,5;END=150", "SVLEN=-50", ".")]
    [1500, 150, 150, None]
    """
    end = last_base(pos, alt, 0, cell)
    return end if end > pos else position_in(cell.strip())


def _stem(heading: str) -> str:
    """What the headings of a person's two alleles share. The number of a build stays."""
    return re.sub(r"(?<!hg)(?<!grch)(?<!\d)\d+|[mp]aternal|first|second|[\W_]", "", heading.lower())


def _value(cells: Sequence[str], index: int | None) -> str:
    cell = "" if index is None else cells[index].strip()
    return "" if cell.lower() in _NO_VALUE else cell


def _first(indices: Sequence[int | None]) -> int | None:
    return next((index for index in indices if index is not None), None)
