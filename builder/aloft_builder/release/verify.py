"""Check that a release is whole, and that its files say the same as each other and as live scoring."""

from collections.abc import Callable, Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

import pysam

from aloft_builder.release.live import live_rows
from aloft_builder.sources.streams import text_blocks
from aloft_builder.workers import wait_for, worker_processes
from aloft_core.consequence.variants import Variant
from aloft_core.errors import ReleaseError
from aloft_schema.columns.scores import ScoreRow, tsv_line
from aloft_schema.release import layout
from aloft_schema.release.manifest import describe_file, release_id
from aloft_schema.release.reader import Release
from aloft_schema.release.writer import TSV_HEADER

_LINES_BETWEEN_PROBES = 500
_LIVE_AT_ONCE = 5000


class Finding(NamedTuple):
    passed: bool
    words: str


def verify_release(folder: Path, sample: int, workers: int | None = None) -> dict[str, Finding]:
    """The outcome of every check. At least `sample` variants, evenly spread, are scored live."""
    release = Release(folder)
    with worker_processes(workers) as pool:
        tasks = {
            "tsv": pool.start(_finding, _tsv, release),
            "index": pool.start(_finding, _index, release),
            "database": pool.start(_finding, _database, release),
            "checksums": pool.start(_finding, _checksums, release),
            "live": pool.start(_finding, _live, release, sample),
        }
        wait_for("Verifying", tasks.values())
    return {name: tasks[name].result() for name in sorted(tasks)}


def _finding(check: Callable[..., str], *arguments: object) -> Finding:
    try:
        return Finding(True, check(*arguments))
    except Exception as error:
        # Damage can surface in any library and as any error, and the other checks must still be heard.
        return Finding(False, " ".join(str(error).split())[:300] or type(error).__name__)


def _checksums(release: Release) -> str:
    files = release.manifest.files
    if changed := [name for name, listed in files.items() if describe_file(release.folder / name) != listed]:
        raise ReleaseError(f"{', '.join(changed)} changed after the build")
    if release_id(files) != release.manifest.id:
        raise ReleaseError("the manifest's checksums are not those that its ID was made from")
    return f"{len(files)} files are as they were built"


def _database(release: Release) -> str:
    (verdict,), *_ = release.query("PRAGMA integrity_check(1)")
    if verdict != "ok":
        raise ReleaseError(f"{layout.DATABASE} is damaged: {verdict}")
    [(rows,)] = release.query("SELECT count(*) FROM scores")
    if rows != release.manifest.counts["rows"]:
        raise ReleaseError(f"{layout.DATABASE} has {rows:,} scores, not {release.manifest.counts['rows']:,}")
    return f"SQLite finds no fault, and has all {rows:,} scores"


def _tsv(release: Release) -> str:
    found, number = _lines(release), 1
    if next(found, None) != TSV_HEADER:
        raise ReleaseError(f"{layout.STOPS} has the wrong header")
    for contig in release.manifest.contigs:
        for row in release.query("SELECT * FROM scores WHERE chrom = ? ORDER BY pos, alt", (contig,)):
            number += 1
            if next(found, None) != tsv_line(row):
                raise ReleaseError(f"line {number:,} of {layout.STOPS} is not SQLite's row for {Variant(*row[:4])}")
    if next(found, None) is not None:
        raise ReleaseError(f"{layout.STOPS} has more rows than SQLite, from line {number + 1:,} on")
    return f"all {number - 1:,} rows are the same as in SQLite"


def _index(release: Release) -> str:
    """Ask the index for some of the lines, among them the first and the last of each contig."""
    probes = 0
    pysam.set_verbosity(0)
    with pysam.TabixFile(str(release.folder / layout.STOPS), index=str(release.folder / layout.STOPS_INDEX)) as tabix:
        for contig, group in groupby(islice(_lines(release), 1, None), lambda line: line[: line.find("\t")]):
            lines = list(group)
            for line in [*lines[::_LINES_BETWEEN_PROBES], lines[-1]]:
                pos, probes = int(line.split("\t")[1]), probes + 1
                if line not in tabix.fetch(contig, pos - 1, pos):
                    raise ReleaseError(f"{layout.STOPS_INDEX} does not find the row at {contig}:{pos}")
    return f"tabix finds each of {probes:,} rows"


def _live(release: Release, sample: int) -> str:
    step, checked = max(release.manifest.counts["variants"] // sample, 1), 0
    alleles = release.query("SELECT chrom, pos, ref, alt FROM stops GROUP BY chrom, pos, alt")
    chosen = map(Variant._make, islice(alleles, 0, None, step))
    while variants := list(islice(chosen, _LIVE_AT_ONCE)):
        live = {Variant(*key): list(rows) for key, rows in groupby(live_rows(release, variants), lambda row: row[:4])}
        for variant in variants:
            stored = release.stops_at(variant.chrom, variant.pos, variant.alt)
            if stored != live.get(variant):
                raise ReleaseError(f"{variant} {_difference(stored, live.get(variant, []))}")
        checked += len(variants)
    return f"{checked:,} variants get their stored rows when scored live"


def _difference(stored: list[ScoreRow], live: list[ScoreRow]) -> str:
    if len(stored) != len(live):
        return f"is stored for {len(stored)} genes, but makes a stop in {len(live)}"
    return next(
        f"has {name} {ours} stored, but {theirs} live"
        for rows in zip(stored, live, strict=True)
        for name, ours, theirs in zip(ScoreRow._fields, *rows, strict=True)
        if ours != theirs
    )


def _lines(release: Release) -> Iterator[str]:
    for block in text_blocks(release.folder / layout.STOPS, 1 << 20):
        yield from block.decode().removesuffix("\n").split("\n")
