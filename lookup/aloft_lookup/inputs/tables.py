"""A table or list of variants: a lab's sheet, a MAF, a VCF's first columns, PLINK's .bim, or one variant a line."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice

from aloft_core.consequence.variants import Allele, Variant
from aloft_core.errors import InputError
from aloft_core.genes.genome import ORIGIN, SLOT, Assembly, contig_named
from aloft_lookup.inputs.copy_number_columns import CopyNumberColumns, query_columns
from aloft_lookup.inputs.readings import RowQueries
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
from aloft_lookup.vcf.stated_assembly import (
    BUILD_HEADINGS,
    AssemblyEvidence,
    assembly_of_header,
    assembly_of_heading,
    first_build,
    row_error,
)
from aloft_schema.release.mapped_arrays import MappedSequence
from aloft_schema.release.reader import Release

_SAMPLED_ROWS = 100
NEEDED_COLUMNS = (
    f"the columns {', '.join(POSITION_HEADINGS)}, a column of variants' names, gene and cDNA columns, "
    "or chrom, start, end and a type such as loss or gain"
)


class Table(Sheet):
    """Its variants are given by position (`positions`), or else by name (`names`)."""

    def __init__(self, lines: Iterable[str], name: str = "the input", *, any_list: bool = False) -> None:
        """With `any_list`, text in which nothing looks like a variant is still a list of queries."""
        super().__init__(lines, name, *variant_finders(any_list), needs=NEEDED_COLUMNS)
        self.is_bim = tuple(self.columns[: len(BIM_COLUMNS)]) == BIM_COLUMNS
        """PLINK does not say which allele is REF. It is read as A2, until the sequence settles it."""
        self.positions = PositionColumns(0, 3, 5, 4) if self.is_bim else PositionColumns.find(self.columns, name)
        self.is_maf = self.positions is not None and self.positions.second_alt is not None
        self._build_columns = self.columns_named(*BUILD_HEADINGS)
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
        """Each ALT of a row, or each of its names."""
        try:
            if self.positions:
                return _by_alt(self.positions.variant(row.cells))
        except InputError as error:
            return self._as_one_name(row) or error.with_traceback(None)
        if any(map(is_variant, map(str.strip, row.cells[len(self.columns) :]))):
            return InputError("the row has a variant beyond its last column: put a cell that holds two in quotes")
        names = named_in(self.names, row.cells)
        return (self._as_one_name(row) or names) if isinstance(names, InputError) else names

    def on_release(
        self, release: Release, rows: list[Row], queries: list[RowQueries], check_assembly: bool = True
    ) -> list[RowQueries]:
        """The queries of some rows, once it is known which release answers. A row of another assembly has none."""
        if self.is_bim:
            queries = _with_refs_settled(release, queries)
        if check_assembly:
            builds = self.builds(rows)
            errors = {build: row_error(build, self._in_header, release.assembly) for build in set(builds)}
            queries = [errors[build] or own for build, own in zip(builds, queries, strict=True)]
        return queries

    def _as_one_name(self, row: Row) -> list[Allele | str]:
        """The lines of a list need not all be written in the same way."""
        text = (" " if self.delimiter == "\t" else self.delimiter).join(filter(None, map(str.strip, row.cells)))
        return [text] if content_of(text) in (Content.NAME, Content.PROTEIN_NAME) else []

    def variant(self, row: Row) -> Variant:
        """The variant of a row that must give one by position. Of a MAF's two alleles, it is Tumor_Seq_Allele2."""
        queries = self.queries(row)
        if isinstance(queries, InputError):
            raise self.error_at(row, queries)
        variant = Variant.parse(queries[0]) if isinstance(queries[0], str) else Variant._make(queries[0][:4])
        if variant is None:
            raise self.error_at(row, "give the variant by its chromosome, position and alleles")
        if len(queries) > 1 and self.positions and not self.is_maf:
            return variant._replace(alt=row.cells[self.positions.alt].strip().upper())
        return variant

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

    def builds(self, rows: list[Row]) -> list[str]:
        """Each row's cell in a column such as NCBI_Build. It is empty if there is no such column."""
        return [row.cells[self._build_columns[0]] for row in rows] if self._build_columns else [""] * len(rows)

    def stated_assembly(self, rows: list[Row]) -> AssemblyEvidence | None:
        """What the heading or the comments above the table say, or else the build of the first of these rows."""
        if self._in_header:
            return AssemblyEvidence(self._in_header, "its header says so")
        stated = first_build(dict.fromkeys(self.builds(rows)))
        return AssemblyEvidence(stated, f"its build is given as {stated}") if stated else None

    def check_assembly(self, assembly: Assembly, rows: list[Row]) -> None:
        """For a table that must be read whole: refuse it if any of these rows is said to be on another assembly."""
        for row, build in zip(rows, self.builds(rows), strict=True):
            if error := row_error(build, self._in_header, assembly):
                raise self.error_at(row, error)

    @cached_property
    def _in_header(self) -> Assembly | None:
        column = self.positions.pos if self.positions else self.names.indices[0]
        in_heading = assembly_of_heading(self.columns[column]) if self.has_header else None
        return in_heading or assembly_of_header("".join(self.preamble))

    def error_at(self, row: Row, fault: object) -> InputError:
        return InputError(f"{self.name}, line {row.line}: {fault}")

    def _is_comment(self, cells: list[str]) -> bool:
        """A sample or an ID may begin with #, so a row is a comment only if it holds no variant after that."""
        if not is_comment(cells[0]):
            return False
        if not self.positions:
            return not any(map(is_variant, cells[1:]))
        starts_with_chrom = self.positions.chrom == 0
        is_short = len(cells) < len(self.columns)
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


def named_in(columns: NameColumns | CopyNumberColumns, cells: Sequence[str]) -> RowQueries:
    """The queries of a row that has no columns for REF and ALT."""
    try:
        return [*columns.queries(cells)] or InputError("the row has no variant")
    except InputError as error:
        return error.with_traceback(None)


def _by_alt(allele: Allele) -> list[Allele | str]:
    """An empty ALT in a list is a missing allele, and not a deletion."""
    if "," not in allele.alt:
        return [allele]
    return [allele._replace(alt="" if alt == "-" else alt or ".") for alt in allele.alt.split(",")]


def _with_refs_settled(release: Release, rows: list[RowQueries]) -> list[RowQueries]:
    """For alleles in no order, REF is the one that the sequence has. Where both fit, or neither, it stays."""
    read = MappedSequence(release).text

    def settled(query: Allele | str) -> Allele | str:
        if not isinstance(query, Variant) or query.chrom not in ORIGIN or not 0 < query.pos < SLOT:
            return query
        locus = ORIGIN[query.chrom] + query.pos - 1
        ref_fits, alt_fits = (read(locus, locus + len(allele)) == allele for allele in (query.ref, query.alt))
        return query._replace(ref=query.alt, alt=query.ref) if alt_fits and not ref_fits else query

    return [list(map(settled, row)) if isinstance(row, list) else row for row in rows]
