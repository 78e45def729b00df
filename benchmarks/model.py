"""Time `train`, `predict` and the Python API."""

import time
from collections.abc import Callable

from timing import ROOT, SAMPLE_DATA, WORK, heading, row, sample_release, shell

from aloft_lookup import open_release

SOURCES = f"--sources {ROOT}/tests/sample-sources.toml"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    heading("The model and the API")
    stops = SAMPLE_DATA / "studies/clinvar_new_by_2024.GRCh38.tsv.gz"
    shell(f"gzip -dc {stops} | sed -n 1,2p > {WORK}/one-stop.tsv")
    inflating = shell(f"gzip -dc {SAMPLE_DATA}/reference/ensembl107.GRCh38.gtf.gz").seconds
    for work, command in {
        "`predict`, one stop": f"predict GRCh38 {WORK}/one-stop.tsv",
        "`predict`, 3,478 stops": f"predict GRCh38 {stops}",
        "`train`": f"train --out {WORK}/model.npz",
    }.items():
        timing = shell(f"aloft-build {command} {SOURCES} 2>/dev/null || test $? = 1")
        row(work, timing.seconds, "`gzip -dc` of the gene models", inflating)

    aloft = open_release(folder=sample_release("GRCh37"))
    queries = [f"{stop.chrom}:{stop.pos}:{stop.ref}:{stop.alt}" for stop in aloft.stops_in_region("20")][::100]
    aloft.one(queries[0])
    batch = seconds(lambda: list(aloft.many(queries)))
    for details in (False, True):
        each = seconds(lambda: [aloft.one(query, details=details) for query in queries])  # noqa: B023
        row(f"{len(queries):,} calls of `one(details={details})`", each, "one call of `many`", batch)


if __name__ == "__main__":
    main()
