"""Time `aloft-lookup report` on the 300-sample file, beside annotating it.

    python benchmarks/report.py [RELEASE]

RELEASE is the folder of a GRCh37 release; without it, the sample release is used.
"""

import sys
from pathlib import Path

from timing import SAMPLE_DATA, WORK, heading, row, sample_release, side_by_side

COHORT = SAMPLE_DATA / "vcf" / "1000G_300samples_phased.GRCh37.chr20_1-4Mb.vcf.gz"


def main() -> None:
    release = Path(sys.argv[1]) if sys.argv[1:] else sample_release("GRCh37")
    (folder := WORK / "report").mkdir(parents=True, exist_ok=True)
    rest = f"{COHORT} --release {release} 2>/dev/null"
    reports = {
        "HTML and group files": f"-o {folder}/cohort.html --groups {folder}/groups",
        "TSV": f"-o {folder}/cohort.tsv",
        "JSON": f"-o {folder}/cohort.json",
    }
    annotating, *timings = side_by_side(
        f"aloft-lookup annotate -o {folder}/cohort.vcf.gz {rest}",
        *(f"aloft-lookup report {options} {rest}" for options in reports.values()),
        runs=9,
    )
    heading("The report")
    for work, timing in zip(reports, timings, strict=True):
        row(f"300 samples, {work}", timing.seconds, "annotate to .vcf.gz", annotating.seconds, at_most=2)


if __name__ == "__main__":
    main()
