"""A table or list of variants: a lab's sheet, a MAF, a VCF's first columns, PLINK's .bim, or one variant a line."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice

from aloft_core.consequence.variants import Allele, Variant
from aloft_core.errors import InputError
from aloft_core.genes.genome import Assembly, contig_named
from aloft_lookup.inputs.copy_number_columns import CopyNumberColumns, query_columns
from aloft_lookup.inputs.sheets import (
    ERROR_VALUE,
    WHOLE_LINE,
    Row,
    Sheet,
    is_comment,
    whole_line,
)
from aloft_lookup.inputs.table_finders import BIM_COLUMNS, variant_finders
from aloft_lookup.inputs.variant_columns import (
    POSITION_HEADINGS,
    Content,
    NameColumn,
    NameColumns,
    PositionColumns,
    content_of,
    is_variant,
    position_in,
)
from aloft_lookup.vcf.stated_assembly import BUILD_HEADINGS, assembly_of_build, assembly_of_header, assembly_of_heading

_SAMPLED_ROWS = 100
NEEDED_COLUMNS = (
    f"the columns {', '.join(POSITION_HEADINGS)}, a column of variants' names, gene and cDNA columns, "
    "or chrom, start, end and a type such as loss or gain"
)


RowQueries = list[Allele | str] | InputError
"""The variants of a row or their names, or else why it has none."""


class Table(Sheet):
    """Its variants are given by position (`positions`), or else by name (`names`)."""

    def __init__(self, lines: Iterable[str], name: str = "the input", *, any_list: bool = False) -> None:
        """With `any_list`, text in which nothing looks like a variant is still a list of queries."""
        super().__init__(lines, name, *variant_finders(any_list), needs=NEEDED_COLUMNS)
        self.is_bim = tuple(self.columns[: len(BIM_COLUMNS)]) == BIM_COLUMNS
        """PLINK does not say which allele is REF. It is read as A2, until the sequence settles it."""
        self.positions = PositionColumns(0, 3, 5, 4) if self.is_bim else PositionColumns.find(self.columns, name)
        self.is_maf = self.positions is not None and self.positions.second_alt is not None
        self.builds = self.columns_named(*BUILD_HEADINGS)[:1]
        self._rows = super().__iter__()
        self._sampled = list(islice(self._rows, _SAMPLED_ROWS))
        self.names: NameColumns | CopyNumberColumns = NameColumns([NameColumn(0)])
        if not self.positions and self.delimiter != WHOLE_LINE:
            self.names = query_columns(self.columns, [row.cells for row in self._sampled]) or self.names
        self._above_header = [
            row for number, line in enumerate(self.preamble, 1) if (row := self._as_row(number, line))
        ]
        for row in reversed(self._above_header):
            del self.preamble[row.line - 1]

    def __iter__(self) -> Iterator[Row]:
        """Variants that were pasted above the header are rows too."""
        return chain(self._above_header, self._sampled, self._rows)

    def queries(self, row: Row) -> RowQueries:
        try:
            if self.positions:
                return [self.positions.variant(row.cells)]
            if len(row.cells) > len(self.columns) and any(
                map(is_variant, map(str.strip, row.cells[len(self.columns) :]))
            ):
                return InputError("the row has a variant beyond its last column: put a cell that holds two in quotes")
            if names := self.names.queries(row.cells):
                return [*names]
            raise InputError("the row has no variant")
        except InputError as error:
            # The lines of a list need not all be written in the same way.
            text = (" " if self.delimiter == "\t" else self.delimiter).join(filter(None, map(str.strip, row.cells)))
            return [text] if content_of(text) in (Content.NAME, Content.PROTEIN_NAME) else error.with_traceback(None)

    def variant(self, row: Row) -> Variant:
        """The variant of a row that must give one by position. Of a MAF's two alleles, it is Tumor_Seq_Allele2."""
        queries = self.queries(row)
        if isinstance(queries, InputError):
            raise self._error_at(row, queries)
        variant = Variant.parse(queries[0]) if isinstance(queries[0], str) else Variant._make(queries[0][:4])
        if variant is None:
            raise self._error_at(row, "give the variant by its chromosome, position and alleles")
        return variant._replace(alt=variant.alt.partition(",")[0]) if self.is_maf else variant

    def own_cells(self, row: Row) -> dict[str, str]:
        """A row's cells by column name, to echo in its answer. Empty for a VCF, or for a table of variants alone."""
        return dict(zip(self._own_columns, row.cells, strict=False))

    @cached_property
    def _own_columns(self) -> list[str]:
        used = self.positions.used if self.positions else set(self.names.indices)
        if len(used) == len(self.columns) or self.columns[:2] == ["#CHROM", "POS"]:
            return []
        names = [column.strip() for column in self.columns]
        return [name if name and name not in names[:n] else f"column_{n + 1}" for n, name in enumerate(names)]

    def stated_assembly(self, row: Row | None = None) -> Assembly | None:
        """What a row's build column says, or without a row, what the heading or the comments above the table do."""
        if row is None:
            column = self.positions.pos if self.positions else self.names.indices[0]
            in_heading = assembly_of_heading(self.columns[column]) if self.has_header else None
            return in_heading or assembly_of_header("".join(self.preamble))
        try:
            return assembly_of_build(row.cells[self.builds[0]]) if self.builds else None
        except InputError as error:
            raise self._error_at(row, error) from None

    def check_assembly(self, assembly: Assembly, row: Row | None = None) -> None:
        """Refuse a table, or a row of it, that says that it is on the other assembly."""
        if (other := self.stated_assembly(row)) is assembly.other:
            raise InputError(f"{self.name} says that it is on {other}, not {assembly}: name the assembly {other}")

    def _error_at(self, row: Row, fault: object) -> InputError:
        return InputError(f"{self.name}, line {row.line}: {fault}")

    def _is_comment(self, cells: list[str]) -> bool:
        """A sample or an ID may begin with #, so a row is a comment only if it holds no variant after that."""
        if not is_comment(cells[0]):
            return False
        if not self.positions:
            return not any(map(is_variant, cells[1:]))
        starts_with_chrom, is_short = self.positions.chrom == 0, len(cells) < len(self.columns)
        return starts_with_chrom or is_short or not position_in(cells[self.positions.pos])

    def _as_row(self, number: int, line: str) -> Row | None:
        """A line above the header as a row, or None if it is a comment or a title."""
        cells = self.cells_of(line)
        if is_comment(line) or not cells:
            return None
        is_mistyped = len(cells) > 3 and contig_named(cells[0].strip()) is not None
        if not (is_mistyped or any(is_variant(cell) or ERROR_VALUE.match(cell) for cell in [whole_line(line), *cells])):
            return None
        if not self.positions and not any(cells[1:]):
            cells = [""] * self.names.indices[0] + cells[:1]
        return Row(number, cells + [""] * (len(self.columns) - len(cells)))
