"""The table of stops: what the engine says of every substitution that makes a stop, kept in SQLite and as a TSV.

It is added to a *base*, a release without it. It is written in *parts*, each of a stretch of the genome, so that they
can be made side by side and kept.
"""

import json
import shutil
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from aloft_core.arrays import begins_run
from aloft_core.consequence.placement import Coverage
from aloft_core.engine import Assessment, Engine
from aloft_core.genes.genome import CONTIGS, SLOT, Assembly
from aloft_core.terms import CLASSES
from aloft_schema.columns.rows import ScoreColumns, flag_texts, transcript_sets
from aloft_schema.columns.scores import SCORE_COLUMNS, SCORES_VIEW
from aloft_schema.io.bgzf_blocks import END_OF_FILE, compress
from aloft_schema.release import layout
from aloft_schema.release.array_files import read_annotation
from aloft_schema.release.database import create_table_sql, insert, opened
from aloft_schema.release.model_file import read_model
from aloft_schema.release.reader import read_only_uri

TSV_HEADER = "#" + "\t".join(SCORE_COLUMNS)
_COUNTS = "counts.json"

Stretch = tuple[int, int]


class Base(NamedTuple):
    """A folder with a model, arrays and a database. It need not have a manifest yet."""

    folder: Path
    assembly: Assembly
    contigs: tuple[tuple[str, int], ...]
    """Each with its length."""

    def stretches(self) -> list[Stretch]:
        """The loci of each part, in the order of the genome."""
        return _engine(self).stretches(0, len(CONTIGS) * SLOT)


def write_part(base: Base, stretch: Stretch, folder: Path, with_tsv: bool = True) -> None:
    engine, (start, end) = _engine(base), stretch
    found, genes = engine.assess(engine.stop_alleles(start, end)), engine.annotation.models.genes
    columns = ScoreColumns(found)
    with opened(folder / layout.DATABASE) as database:
        for table in layout.STOP_TABLES:
            database.execute(create_table_sql(table, layout.TABLES[table]))
        for table, rows in _tables(found, columns).items() if len(found.truncations) else ():
            insert(database, table, rows)
    if with_tsv:
        (folder / layout.STOPS).write_bytes(compress("\n".join([*columns.lines(), ""]).encode()))
    first, last = genes.start.searchsorted(stretch).tolist()
    predictions = columns["prediction"].tolist()
    counts = {
        "genes": last - first,
        "transcripts": int(genes.first_transcript[last] - genes.first_transcript[first]),
        "variants": int(begins_run(found.truncations.variant).sum()),
        "rows": len(predictions),
        "pairs": len(found.truncations),
    } | {name: predictions.count(name) for name in CLASSES}
    (folder / _COUNTS).write_text(json.dumps([CONTIGS[start // SLOT], counts]))


def counts(parts: Sequence[Path]) -> dict[str, Any]:
    """For the manifest."""
    total, by_contig = Counter[str](), dict[str, Counter[str]]()
    for contig, counted in map(_counts_of, parts):
        total.update(counted)
        by_contig.setdefault(contig, Counter()).update(counted)
    return {**total, "contigs": {contig: dict(by_contig[contig]) for contig in CONTIGS if contig in by_contig}}


def join_databases(base: Path, parts: Sequence[Path], folder: Path) -> None:
    """The base's database, with the stops of all parts and the view `scores`."""
    from sqlite_utils import Database  # It loads pandas, which the rest of this module's users do without.

    cells = ", ".join(name + " + :sets" * (name == "transcript_set") for name in layout.TABLES["stops"])
    with opened(Path(shutil.copyfile(base / layout.DATABASE, folder / layout.DATABASE))) as database:
        for table in layout.STOP_TABLES:
            database.execute(create_table_sql(table, layout.TABLES[table]))
        # In the order of the key, where chromosome 10 comes before 2, so that pages are filled.
        for part in sorted(parts, key=lambda part: _counts_of(part)[0]):
            database.execute("ATTACH ? AS part", (read_only_uri(part / layout.DATABASE),))
            before = {"sets": database.execute("SELECT coalesce(max(id) + 1, 0) FROM transcript_sets").fetchone()[0]}
            database.execute(f"INSERT INTO stops SELECT {cells} FROM part.stops", before)
            database.execute(
                "INSERT INTO transcript_sets SELECT id + :sets, transcript, transcripts FROM part.transcript_sets",
                before,
            )
            database.execute("INSERT OR IGNORE INTO flag_sets SELECT * FROM part.flag_sets")
            database.commit()
            database.execute("DETACH part")
        Database(database, execute_plugins=False).create_view("scores", SCORES_VIEW)


def join_tsvs(parts: Sequence[Path], folder: Path) -> None:
    """The parts are BGZF blocks, which can simply follow each other."""
    import pysam

    with (folder / layout.STOPS).open("wb") as file:
        file.write(compress(f"{TSV_HEADER}\n".encode()))
        file.writelines((part / layout.STOPS).read_bytes() for part in parts)
        file.write(END_OF_FILE)
    pysam.tabix_index(str(folder / layout.STOPS), seq_col=0, start_col=1, end_col=1)


@lru_cache(maxsize=1)
def _engine(base: Base) -> Engine:
    """Once in each process. The arrays are mapped, so all processes share one copy."""
    annotation, model = read_annotation(base.folder / layout.ARRAYS), read_model(base.folder / layout.MODEL)
    return Engine(annotation, model, Coverage(base.assembly, dict(base.contigs)))


def _tables(found: Assessment, columns: ScoreColumns) -> dict[str, dict[str, Any]]:
    """`transcript_sets` are numbered from 0 in each part."""
    scores, features, flags = found.scores, found.features, np.unique(found.scores.flags)
    numbers, scored, texts = transcript_sets(found)
    packed = {
        "gene": features.gene,
        "transcript_set": numbers,
        **dict(zip(CLASSES, scores.points.T, strict=True)),
        "prediction": scores.prediction,
        "confident": scores.confident,
        "flag_set": scores.flags,
        "consequence": found.truncations.consequence[features.rows],
        "doubtful": scores.doubtful,
        "pvs1": scores.pvs1,
        **{name: columns[name].map(_none_as_nan).tolist() for name in ("clinvar", "clinvar_stars", "allele_frequency")},
    }
    return {
        "stops": {name: packed[name] if name in packed else columns[name].tolist() for name in layout.TABLES["stops"]},
        "transcript_sets": {"id": np.arange(len(scored)), "transcript": scored, "transcripts": texts},
        "flag_sets": {"id": flags, "flags": flag_texts(flags)},
    }


def _none_as_nan(value: object) -> object:
    """SQLite stores either as NULL, and the module sqlite3 binds NaN several times faster."""
    return np.nan if value is None else value


def _counts_of(part: Path) -> tuple[str, dict[str, int]]:
    contig, counted = json.loads((part / _COUNTS).read_bytes())
    return contig, counted
