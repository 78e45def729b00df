"""The one writer of a release. The same content gives the same bytes."""

import hashlib
import shutil
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pysam

from aloft_core import __version__
from aloft_core.annotation import Annotation
from aloft_core.arrays import Array
from aloft_core.columns import Column
from aloft_core.flags import flag_names
from aloft_core.genome import CONTIGS, SLOT, Assembly
from aloft_core.terms import Mane
from aloft_schema import layout
from aloft_schema.array_files import write_annotation
from aloft_schema.manifest import Manifest

_SQL_TYPES = {int: "INTEGER", float: "REAL", str: "TEXT"}
_INDEXES = ("transcripts (transcript COLLATE NOCASE)", "transcripts (refseq)", "transcripts (gene)", "genes (gene)")


class ReleaseWriter:
    """Fills an empty folder. Add the stops in the order of the genome, then `finish`."""

    def __init__(self, folder: Path, annotation: Annotation, model: Path, names: Mapping[str, Array]) -> None:
        """`names` has the columns of the table `gene_names`."""
        self.folder, self.annotation = folder, annotation
        write_annotation(annotation, folder / layout.ARRAYS)
        shutil.copyfile(model, folder / layout.MODEL)
        self._transcript_sets: dict[str, int] = {}
        self._flag_sets: set[int] = set()
        self._database = sqlite3.connect(folder / layout.DATABASE)
        # The folder is published only when it is whole, so SQLite need not guard against a crash.
        self._database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        features = {name: Column(name, float, "") for name in annotation.facts.feature_names.tolist()}
        for table, columns in layout.TABLES.items():
            self._database.execute(_create(table, columns | features if table == "genes" else columns))
        self._insert("genes", _genes(annotation))
        self._insert("transcripts", _transcripts(annotation))
        self._insert("gene_names", names)

    def add_stops(self, stops: Mapping[str, Array]) -> None:
        """Rows in the columns of the table `stops`, with `transcript_set` still as text."""
        sets = self._transcript_sets
        numbers = [sets.setdefault(text, len(sets)) for text in stops["transcript_set"].tolist()]
        self._flag_sets.update(np.unique(stops["flag_set"]).tolist())
        self._insert("stops", {**stops, "transcript_set": np.array(numbers)})

    def finish(self, assembly: Assembly, contigs: dict[str, int], **provenance: Any) -> Manifest:
        """Write the indexes, the TSV and the manifest. `provenance` is the manifest's `sources`, `model`, `counts`."""
        with closing(self._database) as database:
            rows = {id_: row for row, id_ in enumerate(self.annotation.models.transcripts.id.tolist())}
            sets = ((number, rows[ids.partition(",")[0]], ids) for ids, number in self._transcript_sets.items())
            database.executemany("INSERT INTO transcript_sets VALUES (?, ?, ?)", sets)
            database.executemany(
                "INSERT INTO flag_sets VALUES (?, ?)", [(f, _flag_text(f)) for f in sorted(self._flag_sets)]
            )
            for number, columns in enumerate(_INDEXES):
                database.execute(f"CREATE INDEX index_{number} ON {columns}")
            database.execute(f"CREATE VIEW scores AS {layout.SCORES_VIEW}")
            database.execute(f"PRAGMA user_version = {layout.FORMAT}")
            database.commit()
            database.execute("VACUUM")
            self._write_tsv(contigs)

        paths = sorted(path for path in self.folder.rglob("*") if path.is_file())
        files = {path.relative_to(self.folder).as_posix(): describe_file(path) for path in paths}
        facts = self.annotation.facts
        known = np.isfinite(facts.features).mean(axis=0).round(4)
        manifest = Manifest(
            format_version=layout.FORMAT,
            aloft_version=__version__,
            id=hashlib.sha256("".join(file["sha256"] for file in files.values()).encode()).hexdigest()[:12],
            assembly=assembly,
            contigs=contigs,
            coverage=dict(zip(facts.feature_names.tolist(), known.tolist(), strict=True)),
            files=files,
            **provenance,
        )
        manifest.write(self.folder)
        return manifest

    def _insert(self, table: str, columns: Mapping[str, Array]) -> None:
        """Empty text and NaN become NULL."""
        names = ", ".join(f'"{name}"' for name in columns)
        cells = ", ".join("nullif(?, '')" if column.dtype.kind in "UO" else "?" for column in columns.values())
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        self._database.executemany(f"INSERT INTO {table} ({names}) VALUES ({cells})", rows)

    def _write_tsv(self, contigs: Iterable[str]) -> None:
        path = str(self.folder / layout.STOPS)
        with pysam.BGZFile(path, "wb", index=None) as file:
            file.write(("#" + "\t".join(layout.SCORE_COLUMNS) + "\n").encode())
            for contig in contigs:
                rows = self._database.execute("SELECT * FROM scores WHERE chrom = ? ORDER BY pos, alt", (contig,))
                while lines := [layout.tsv_line(row) + "\n" for row in islice(rows, 10_000)]:
                    file.write("".join(lines).encode())
        pysam.tabix_index(path, seq_col=0, start_col=1, end_col=1)


def describe_file(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        return {"bytes": path.stat().st_size, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}


def _create(table: str, columns: dict[str, Column]) -> str:
    """Written out, because rows stored in the order of their key (WITHOUT ROWID) halve the size of `stops`."""

    def definition(column: Column) -> str:
        parent = layout.REFERENCES.get(column.name) if column.type is int else None
        return f'"{column.name}" {_SQL_TYPES[column.type]}' + (f" REFERENCES {parent} (id)" if parent else "")

    key = layout.KEYS.get(table, ("id",))
    body = ", ".join([*map(definition, columns.values()), f"PRIMARY KEY ({', '.join(key)})"])
    return f"CREATE TABLE {table} ({body})" + (" WITHOUT ROWID" if table in layout.KEYS else "")


def _flag_text(flags: int) -> str | None:
    return ",".join(flag_names(flags)) or None


def _genes(annotation: Annotation) -> dict[str, Array]:
    genes, facts = annotation.models.genes, annotation.facts
    # Through text, so that a 32-bit 0.1 is stored as 0.1.
    features = facts.features.astype(str).astype(float)
    return {
        "id": np.arange(len(genes.id)),
        "gene": genes.symbol,
        "gene_id": genes.id,
        "name": np.strings.decode(facts.name, "utf-8"),
        "chrom": np.array(CONTIGS)[genes.start // SLOT],
        "start": genes.start % SLOT + 1,
        "end": genes.end % SLOT,
        "strand": np.where(annotation.models.transcripts.strand[genes.first_transcript[:-1]] > 0, "+", "-"),
        "inheritance": facts.inheritance,
    } | dict(zip(facts.feature_names.tolist(), features.T, strict=True))


def _transcripts(annotation: Annotation) -> dict[str, Array]:
    transcripts = annotation.models.transcripts
    return {
        "id": np.arange(len(transcripts.id)),
        "transcript": transcripts.id,
        "gene": transcripts.gene,
        "refseq": transcripts.refseq,
        "mane": np.array([mane.term or "" for mane in Mane])[transcripts.mane],
        "protein_length": transcripts.residues,
        "exons": np.diff(transcripts.first_exon),
        "flags": np.array([_flag_text(flags) for flags in transcripts.flags.tolist()], object),
    }
