"""Check that a release is whole, and that its files say the same as each other and as live scoring."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

import pysam

from aloft_builder.sources.streams import text_blocks
from aloft_core.consequence.alleles import Alleles
from aloft_core.consequence.variants import Variant
from aloft_core.errors import ReleaseError
from aloft_lookup.outputs.score_cells import tsv_lines
from aloft_lookup.workers import wait_for, worker_processes
from aloft_schema.columns.rows import score_rows
from aloft_schema.columns.scores import ScoreRow
from aloft_schema.release import layout
from aloft_schema.release.checksums import changed_files
from aloft_schema.release.manifest import release_id
from aloft_schema.release.reader import Release

_LINES_BETWEEN_PROBES = 500
_LIVE_AT_ONCE = 5000


class CheckResult(NamedTuple):
    passed: bool
    detail: str


def verify_release(folder: Path, sample: int, workers: int | None = None) -> dict[str, CheckResult]:
    """The outcome of every check. At least `sample` variants, evenly spread, are scored live.

    The built-in data has no table of stops to check. A table of an earlier format was scored by earlier rules, so it is
    not compared with live scores.
    """
    release = Release(folder, verify=False, migrate=False)
    checks: dict[str, Callable[[Release], str]] = {"checksums": _checksums}
    if release.manifest.has_stops:
        checks = {"tsv": _tsv, "index": _index, "database": _database} | checks
    if release.manifest.has_stops and release.manifest.is_current:
        checks["live"] = partial(_live, sample=sample)
    with worker_processes(workers) as pool:
        tasks = {name: pool.start(_run_check, check, release) for name, check in checks.items()}
        wait_for("Verifying", tasks.values())
    return {name: tasks[name].result() for name in sorted(tasks)}


def _run_check(check: Callable[[Release], str], release: Release) -> CheckResult:
    try:
        return CheckResult(True, check(release))
    except Exception as error:
        # Damage can surface in any library and as any error, and the other checks must still run.
        return CheckResult(False, " ".join(str(error).split())[:300] or type(error).__name__)


def _checksums(release: Release) -> str:
    files = release.manifest.files
    if changed := changed_files(release.folder, release.manifest):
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
    found = _lines(release)
    number = 1
    if next(found, None) != "#" + "\t".join(release.columns("scores")):
        raise ReleaseError(f"{layout.STOPS} has the wrong header")
    for contig in release.manifest.contigs:
        for line in tsv_lines(release.query("SELECT * FROM scores WHERE chrom = ? ORDER BY pos, alt", (contig,))):
            number += 1
            if next(found, None) != line:
                variant = ":".join(line.split("\t")[:4])
                raise ReleaseError(f"line {number:,} of {layout.STOPS} is not SQLite's row for {variant}")
    if next(found, None) is not None:
        raise ReleaseError(f"{layout.STOPS} has more rows than SQLite, from line {number + 1:,} on")
    return f"all {number - 1:,} rows are the same as in SQLite"


def _index(release: Release) -> str:
    """Ask the index for some of the lines, among them the first and the last of each contig."""
    probes = 0
    pysam.set_verbosity(0)
    path, index = (str(release.folder / name) for name in (layout.STOPS, layout.STOPS_INDEX))
    with pysam.TabixFile(path, index=index, encoding="utf-8") as tabix:
        for contig, group in groupby(islice(_lines(release), 1, None), lambda line: line[: line.find("\t")]):
            lines = list(group)
            for line in [*lines[::_LINES_BETWEEN_PROBES], lines[-1]]:
                pos = int(line.split("\t")[1])
                probes = probes + 1
                if line not in tabix.fetch(contig, pos - 1, pos):
                    raise ReleaseError(f"{layout.STOPS_INDEX} does not find the row at {contig}:{pos}")
    return f"tabix finds each of {probes:,} rows"


def _live(release: Release, sample: int) -> str:
    step = max(release.manifest.counts["variants"] // sample, 1)
    checked = 0
    alleles = release.query("SELECT chrom, pos, ref, alt FROM stops GROUP BY chrom, pos, alt")
    chosen = map(Variant._make, islice(alleles, 0, None, step))
    while variants := list(islice(chosen, _LIVE_AT_ONCE)):
        live = _by_variant(score_rows(release.engine.assess(Alleles.of(variants))))
        for variant in variants:
            sql = "SELECT * FROM scores WHERE chrom = ? AND pos = ? AND alt = ?"
            stored = list(release.query(sql, (variant.chrom, variant.pos, variant.alt)))
            if stored != live.get(variant):
                raise ReleaseError(f"{variant} {_difference(stored, live.get(variant, []))}")
        checked += len(variants)
    return f"{checked:,} variants get their stored rows when scored live"


def _by_variant(rows: list[ScoreRow]) -> dict[Any, list[ScoreRow]]:
    return {key: list(same) for key, same in groupby(rows, lambda row: row[:4])}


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
