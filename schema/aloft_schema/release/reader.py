"""The one reader of a release. Its tables need only SQLite; the arrays and the model are loaded on first use."""

import json
import os
import sqlite3
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aloft_core.errors import ReleaseError
from aloft_core.genes.genome import ORIGIN, SLOT
from aloft_schema.columns.scores import ScoreRow
from aloft_schema.release.checksums import verify_once
from aloft_schema.release.layout import ARRAYS, DATABASE, MANIFEST, MODEL, read_only_uri
from aloft_schema.release.manifest import Manifest

if TYPE_CHECKING:
    from aloft_core.engine import Engine
    from aloft_core.knowledge.annotation import Annotation
    from aloft_core.model.model import Model

_score_row: Callable[[Any], ScoreRow] = partial(tuple.__new__, ScoreRow)
"""`ScoreRow._make` without its check of the length, for speed."""


class Release:
    """An open release. Threads can share it, and it can be sent to other processes."""

    def __init__(self, folder: Path, verify: bool = True, migrate: bool = True) -> None:
        """Without `migrate`, a release of an earlier format shows its tables as they are stored, and has no engine."""
        self.origin = folder.absolute()
        """The folder that was opened."""
        self.origin_manifest = Manifest.read(folder)
        self._origin_mtime = (folder / MANIFEST).stat().st_mtime_ns
        if verify:
            verify_once(folder, self.origin_manifest)

        self.folder = self.origin
        """Where the files are read from: the origin, or its copy in the present format."""
        self.manifest = self.origin_manifest
        if migrate and not self.manifest.is_current:
            from aloft_schema.release.old_formats import migrated

            self.folder = migrated(self.origin, self.origin_manifest)
            self.manifest = Manifest.read(self.folder)

        self.assembly = self.manifest.assembly
        self._local = threading.local()
        self._columns: dict[str, tuple[str, ...]] = {}

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Release, (self.origin, False, self.folder != self.origin)

    @cached_property
    def annotation(self) -> "Annotation":
        from aloft_schema.release.array_files import read_annotation

        return read_annotation(self._path(ARRAYS))

    @cached_property
    def model(self) -> "Model":
        from aloft_schema.release.model_file import read_model

        return read_model(self._path(MODEL))

    @cached_property
    def engine(self) -> "Engine":
        from aloft_core.consequence.placement import Coverage
        from aloft_core.engine import Engine

        return Engine(self.annotation, self.model, Coverage(self.assembly, self.manifest.contigs))

    @property
    def contigs_in_table(self) -> Collection[str]:
        """Those whose stops are precomputed."""
        return self.manifest.contigs if self.manifest.has_stops else ()

    @property
    def is_replaced(self) -> bool:
        """Whether the folder has been rebuilt or removed since this was opened."""
        try:
            return (self.origin / MANIFEST).stat().st_mtime_ns != self._origin_mtime
        except FileNotFoundError:
            return True

    def query(self, sql: str, parameters: Sequence[object] = ()) -> Iterator[Any]:
        """The rows of a query, as tuples."""
        try:
            yield from self._connection().execute(sql, parameters)
        except sqlite3.DatabaseError as error:
            raise ReleaseError(f"the release in {self.folder} is damaged: {error}") from None

    def columns(self, table: str) -> tuple[str, ...]:
        """The column names of a table or view. Those of `genes` depend on the release's sources."""
        if table not in self._columns:
            rows = self.query("SELECT name FROM pragma_table_info(?)", (table,))
            self._columns[table] = tuple(name for (name,) in rows)
        return self._columns[table]

    def stops_among(self, chrom: str, substitutions: list[int]) -> Iterator[ScoreRow]:
        """The precomputed scores of substitutions, in their order. Each is 4 times POS plus ALT's index in ACGT."""
        sql = """SELECT scores.* FROM json_each(?) AS asked CROSS JOIN scores
            WHERE chrom = ? AND pos = asked.value >> 2 AND alt = substr('ACGT', (asked.value & 3) + 1, 1)"""
        return map(_score_row, self.query(sql, (json.dumps(substitutions, default=int), chrom)))

    def stops_between(self, chrom: str, first: int, last: int) -> Iterator[ScoreRow]:
        """The scores of all substitutions that make a stop, from one 1-based position to another, in order."""
        if chrom not in self.contigs_in_table:
            from aloft_schema.columns.rows import score_rows

            start, end = (ORIGIN[chrom] + min(max(at, 0), SLOT) for at in (first - 1, last))
            return chain.from_iterable(map(score_rows, self.engine.stops(start, end)))
        sql = "SELECT * FROM scores WHERE chrom = ? AND pos BETWEEN ? AND ? ORDER BY pos, alt"
        return map(_score_row, self.query(sql, (chrom, first, last)))

    def genes_named(self, name: str) -> list[dict[str, Any]]:
        """The rows of `genes` that a symbol or Ensembl ID means. An old symbol counts only where no gene has it now."""
        sql = """SELECT genes.* FROM gene_names JOIN genes ON genes.id = gene_names.gene
            WHERE gene_names.name = ?1 AND rank = (SELECT min(rank) FROM gene_names WHERE name = ?1)"""
        return self._records("genes", sql, name)

    def transcripts_named(self, name: str) -> list[dict[str, Any]]:
        """The rows of `transcripts` that an Ensembl ID or a RefSeq accession means, whatever its version."""
        sql = "SELECT * FROM transcripts WHERE transcript = ?1 COLLATE NOCASE OR refseq BETWEEN ?1 || '.' AND ?1 || '/'"
        return self._records("transcripts", sql, name)

    def transcripts_of(self, gene: int) -> list[dict[str, Any]]:
        """The rows of `transcripts` for a row of `genes`, the most preferred first."""
        return self._records("transcripts", "SELECT * FROM transcripts WHERE gene = ? ORDER BY id", gene)

    def _records(self, table: str, sql: str, key: str | int) -> list[dict[str, Any]]:
        if isinstance(key, str):
            key = key.strip().upper().encode(errors="replace").decode()
            key = key.partition(".")[0] if key.startswith(("ENS", "NM_")) else key
        return [dict(zip(self.columns(table), row, strict=True)) for row in self.query(sql, (key,))]

    def _connection(self) -> sqlite3.Connection:
        """One for each thread of each process."""
        if getattr(self._local, "process", None) != os.getpid():
            self._local.connection = sqlite3.connect(read_only_uri(self._path(DATABASE)), uri=True)
            self._local.process = os.getpid()
        connection: sqlite3.Connection = self._local.connection
        return connection

    def _path(self, name: str) -> Path:
        if self.is_replaced:
            raise ReleaseError(f"the release in {self.origin} was replaced while it was open: start again")
        return self.folder / name
