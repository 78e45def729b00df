"""Time `aloft-lookup` and the Python API. Usage: lookup.py [FOLDER of a GRCh37 release]"""

import random
import sys
from pathlib import Path

from inputs import random_indels, write_vcf
from timing import WORK, heading, row, sample_release, side_by_side, snpeff

from aloft_lookup import open_release

START = "python -c 'import sqlite3, typer'"


def single(lookup: str, release: Path) -> None:
    gene = "TTN" if open_release(folder=release).release.genes_named("TTN") else "COL6A1"
    cases = {
        "A precomputed stop, as a table": ("21:38877745:C:T", 1.3),
        "The same as TSV": ("21:38877745:C:T --format tsv", 1.3),
        "The same as JSON, with every transcript": ("21:38877745:C:T --format json", 3),
        "The same with `--explain`": ("21:38877745:C:T --explain", 0),
        "A frameshift, live": ("21:38877745:CG:C", 3),
        "An HGVS name": ("DYRK1A:p.Arg467Ter", 0),
        "`region`, 10 kb": ("region 21:38870000-38880000", 0),
        "`gene RUNX1`": ("gene RUNX1", 0),
        f"`gene {gene}`, as TSV": (f"gene {gene} --format tsv", 0),
    }
    limit, *timings = side_by_side(START, *(f"{lookup} {arguments}" for arguments, _ in cases.values()), runs=15)
    for (work, (_, at_most)), timing in zip(cases.items(), timings, strict=True):
        row(work, timing.seconds, "importing sqlite3 and typer", limit.seconds, at_most=at_most)


def batches(lookup: str, release: Path) -> None:
    aloft = open_release(folder=release)
    stops = list(aloft.release.query("SELECT chrom, pos, ref, alt FROM stops"))
    stops = [stops[index] for index in sorted(random.Random(0).sample(range(len(stops)), 100_000))]
    (WORK / "stops.txt").write_text("".join(f"{chrom}:{pos}:{ref}:{alt}\n" for chrom, pos, ref, alt in stops))
    (WORK / "sites.tsv").write_text("".join(f"{chrom}\t{pos}\n" for chrom, pos, _, _ in stops))
    tabix = f"tabix --cache 100 -R {WORK}/sites.tsv {release}/stops.tsv.gz"
    ours, theirs = side_by_side(f"{lookup} --format tsv < {WORK}/stops.txt", tabix, runs=3)
    row("100,000 stops on standard input, TSV out", ours.seconds, "`tabix -R`", theirs.seconds, faster=2)

    frameshifts = random_indels(aloft.release, 20_000, ("20", "21"), (1, 1, 1, 2, 2, 4, 5, 7))
    (WORK / "synthetic-frameshifts.txt").write_text("".join(f"{variant}\n" for variant in frameshifts))
    vcf = write_vcf(frameshifts, WORK / "synthetic-frameshifts.vcf")
    listed = f"{lookup} --format tsv < {WORK}/synthetic-frameshifts.txt"
    ours, theirs = side_by_side(listed, f"{snpeff()} {vcf}", runs=3)
    row("20,000 synthetic frameshifts, TSV out", ours.seconds, "SnpEff", theirs.seconds, faster=2)
    (as_json,) = side_by_side(listed.replace("tsv", "json", 1), runs=1)
    row("The same as JSON, with every annotation", as_json.seconds, "SnpEff", theirs.seconds)


def main(release: Path | None = None) -> None:
    release = release or sample_release("GRCh37")
    WORK.mkdir(exist_ok=True)
    heading("Lookups")
    for timed in (single, batches):
        timed(f"aloft-lookup --release {release}", release)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
