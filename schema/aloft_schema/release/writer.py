"""The one writer of a release. The same content gives the same bytes.

A *base* holds all but the stops. Each *part* holds the stops of a run of genes, so that parts can be written side by
side and kept. Joined in the order of the genome, they make the release.
"""

import json
import shutil
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pysam

from aloft_core import __version__
from aloft_core.arrays import Array
from aloft_core.columns import Column
from aloft_core.errors import ReleaseError
from aloft_core.flags import flag_names
from aloft_core.genes.annotation import Annotation
from aloft_core.genes.gene_models import contig_at
from aloft_core.genes.genome import SLOT
from aloft_core.terms import Mane
from aloft_schema.columns.rows import plain
from aloft_schema.columns.scores import SCORE_COLUMNS, SCORES_VIEW, tsv_line
from aloft_schema.io.bgzf_blocks import END_OF_FILE
from aloft_schema.release import layout
from aloft_schema.release.array_files import write_annotation
from aloft_schema.release.manifest import Manifest, describe_file, release_id

TSV_HEADER = "#" + "\t".join(SCORE_COLUMNS)

_SQL_TYPES = {int: "INTEGER", float: "REAL", str: "TEXT"}
_INDEXES = ("transcripts (transcript COLLATE NOCASE)", "transcripts (refseq)", "transcripts (gene)", "genes (gene)")
_OF_A_PART = ("stops", "transcript_sets", "flag_sets")
_COUNTS = "counts.json"

Table = Mapping[str, Array]


def write_base(folder: Path, annotation: Annotation, names: Table) -> None:
    """Add to a folder that has the model. `names` has the columns of the table `gene_names`."""
    write_annotation(annotation, folder / layout.ARRAYS)
    features = {name: Column(name, float, "") for name in annotation.facts.feature_names.tolist()}
    with _database(folder / layout.DATABASE) as database:
        for table, columns in layout.TABLES.items():
            database.execute(_create(table, columns | features if table == "genes" else columns))
        _insert(database, "genes", _genes(annotation))
        _insert(database, "transcripts", _transcripts(annotation))
        _insert(database, "gene_names", names)


def write_part(base: Path, folder: Path, stops: Table, sets: Table, contig: str, counts: Mapping[str, int]) -> None:
    """Rows of `stops` on one contig, with their own `transcript_sets`, numbered from 0."""
    flags = np.unique(stops["flag_set"])
    with _database(folder / layout.DATABASE) as database:
        database.execute("ATTACH ? AS base", (_read_only(base),))
        for table, rows in zip(_OF_A_PART, (stops, sets, {"id": flags, "flags": _flag_texts(flags)}), strict=True):
            database.execute(_create(table, layout.TABLES[table]))
            _insert(database, table, rows)
        scores = database.execute(f"{SCORES_VIEW} ORDER BY stops.chrom, stops.pos, stops.alt, stops.gene")
        _write_bgzf(folder / layout.STOPS, "".join([tsv_line(row) + "\n" for row in scores]))
    (folder / _COUNTS).write_text(json.dumps([contig, counts]))


def counts_of(part: Path) -> tuple[str, dict[str, int]]:
    contig, counts = json.loads((part / _COUNTS).read_bytes())
    return contig, counts


def join_databases(base: Path, parts: Sequence[Path], folder: Path) -> None:
    loose = Path(shutil.copyfile(base / layout.DATABASE, folder / "loose.sqlite"))
    cells = ", ".join(name + " + :sets" * (name == "transcript_set") for name in layout.TABLES["stops"])
    with _database(loose) as database:
        for part in parts:
            database.execute("ATTACH ? AS part", (_read_only(part),))
            before = {"sets": database.execute("SELECT coalesce(max(id) + 1, 0) FROM transcript_sets").fetchone()[0]}
            database.execute(f"INSERT INTO stops SELECT {cells} FROM part.stops", before)
            database.execute(
                "INSERT INTO transcript_sets SELECT id + :sets, transcript, transcripts FROM part.transcript_sets",
                before,
            )
            database.execute("INSERT OR IGNORE INTO flag_sets SELECT * FROM part.flag_sets")
            database.commit()
            database.execute("DETACH part")
        for number, columns in enumerate(_INDEXES):
            database.execute(f"CREATE INDEX index_{number} ON {columns}")
        database.execute(f"CREATE VIEW scores AS {SCORES_VIEW}")
        database.execute(f"PRAGMA user_version = {layout.FORMAT}")
        # Made first, since SQLite would let the umask only take away from 644.
        (folder / layout.DATABASE).touch()
        database.execute("VACUUM INTO ?", (str(folder / layout.DATABASE),))
    loose.unlink()


def join_tsvs(parts: Sequence[Path], folder: Path) -> None:
    """BGZF files are joined by leaving out the empty block that ends each."""
    path = folder / layout.STOPS
    _write_bgzf(path, TSV_HEADER + "\n")
    header = path.read_bytes()
    with path.open("wb") as file:
        file.write(header.removesuffix(END_OF_FILE))
        file.writelines((part / layout.STOPS).read_bytes().removesuffix(END_OF_FILE) for part in parts)
        file.write(END_OF_FILE)
    pysam.tabix_index(str(path), seq_col=0, start_col=1, end_col=1)


def copy_arrays(base: Path, folder: Path) -> None:
    """The annotation's arrays, and the model."""
    (folder / layout.ARRAYS).mkdir()
    for path in (base / layout.MODEL, *(base / layout.ARRAYS).iterdir()):
        shutil.copyfile(path, folder / path.relative_to(base))


def write_manifest(folder: Path, **fields: Any) -> None:
    """The last step. `fields` are those that cannot be read off the folder."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    files = {path.relative_to(folder).as_posix(): describe_file(path) for path in paths}
    Manifest(layout.FORMAT, __version__, release_id(files), files=files, **fields).write(folder)


def as_decimals(values: Array) -> Array:
    """32-bit numbers as the very 64-bit ones that a live answer gives for them."""
    distinct, which = np.unique(values, return_inverse=True)
    return np.array(plain(distinct, float), float)[which].reshape(values.shape)


@contextmanager
def _database(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?nolock=1", uri=True)) as database:
            # A folder counts only once it is whole, so SQLite need not guard against a crash.
            database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            yield database
            database.commit()
    except sqlite3.OperationalError as error:
        raise ReleaseError(f"cannot write {path}: {error}") from None


def _read_only(folder: Path) -> str:
    return f"{(folder / layout.DATABASE).absolute().as_uri()}?mode=ro&immutable=1"


def _insert(database: sqlite3.Connection, table: str, columns: Table) -> None:
    """Empty text and NaN become NULL."""
    names = ", ".join(f'"{name}"' for name in columns)
    cells = ", ".join("nullif(?, '')" if column.dtype.kind in "UO" else "?" for column in columns.values())
    # The module sqlite3 has a fast path for int, but none for bool.
    lists = (column.astype(int) if column.dtype == bool else column for column in columns.values())
    rows = zip(*(column.tolist() for column in lists), strict=True)
    database.executemany(f"INSERT INTO {table} ({names}) VALUES ({cells})", rows)


def _write_bgzf(path: Path, text: str) -> None:
    with pysam.BGZFile(str(path), "wb", index=None) as file:
        file.write(text.encode())


def _create(table: str, columns: dict[str, Column]) -> str:
    """Written out, because rows stored in the order of their key (WITHOUT ROWID) halve the size of `stops`."""

    def definition(column: Column) -> str:
        parent = layout.REFERENCES.get(column.name) if column.type is int else None
        return f'"{column.name}" {_SQL_TYPES[column.type]}' + (f" REFERENCES {parent} (id)" if parent else "")

    key = layout.KEYS.get(table, ("id",))
    body = ", ".join([*map(definition, columns.values()), f"PRIMARY KEY ({', '.join(key)})"])
    return f"CREATE TABLE {table} ({body})" + (" WITHOUT ROWID" if table in layout.KEYS else "")


def _flag_texts(flags: Array) -> Array:
    return np.array([",".join(flag_names(bits)) for bits in flags.tolist()], object)


def _genes(annotation: Annotation) -> dict[str, Array]:
    genes, facts = annotation.models.genes, annotation.facts
    return {
        "id": np.arange(len(genes.id)),
        "gene": genes.symbol,
        "gene_id": genes.id,
        "name": np.strings.decode(facts.name, "utf-8"),
        "chrom": contig_at(genes.start),
        "start": genes.start % SLOT + 1,
        "end": genes.end % SLOT,
        "strand": np.where(annotation.models.transcripts.strand[genes.reference] > 0, "+", "-"),
        "inheritance": facts.inheritance,
    } | dict(zip(facts.feature_names.tolist(), as_decimals(facts.features).T, strict=True))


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
        "flags": _flag_texts(transcripts.flags),
    }
