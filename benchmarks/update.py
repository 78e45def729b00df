"""`aloft-build update` with its files on disk, and a synthetic ClinVar of today's size."""

import random
import shutil
from pathlib import Path

import numpy as np
from isal import igzip
from synthetic_genome import ASSEMBLY, FOLDER
from timing import ROOT, WORK, with_all_memory

from aloft_core.genes.genome import CONTIGS, SLOT, Assembly
from aloft_core.genes.sequence import LETTERS, UNKNOWN
from aloft_schema.release.built_in import built_in_release

RECORDS = 4_000_000
_SIGNIFICANCES = {
    "Uncertain_significance": 53,
    "Likely_benign": 29,
    "Benign": 6,
    "Pathogenic": 5,
    "Likely_pathogenic": 3,
    "Conflicting_classifications_of_pathogenicity": 4,
}
"""Percentages of the records."""
_INDEL_SHARE = 0.08
_SHARE_WITH_FREQUENCY = 0.2


def synthetic_clinvar(path: Path, assembly: Assembly) -> None:
    """Random changes of exons, with INFO as long as ClinVar's."""
    sequence, rng = built_in_release(assembly).annotation.sequence, random.Random(0)
    spans = sequence.spans
    index = np.sort(np.random.default_rng(0).integers(spans.before[-1], size=RECORDS))
    span = spans.before.searchsorted(index, "right") - 1
    loci = spans.start[span] + index - spans.before[span]
    significances = rng.choices(list(_SIGNIFICANCES), list(_SIGNIFICANCES.values()), k=RECORDS)
    with igzip.open(path, "wt", compresslevel=1) as file:
        file.write("##fileformat=VCFv4.1\n##fileDate=2027-01-01\n##source=synthetic\n")
        file.write("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n")
        for number, (locus, code) in enumerate(zip(loci.tolist(), sequence.codes(loci).tolist(), strict=True)):
            ref, other = LETTERS[code], LETTERS[(code + rng.randrange(1, 4)) % UNKNOWN]
            alt, kind = (ref + other, "frameshift") if rng.random() < _INDEL_SHARE else (other, "missense")
            frequency = f"AF_EXAC={rng.random() ** 8 / 20:.5f};" * (rng.random() < _SHARE_WITH_FREQUENCY)
            info = (
                f"{frequency}ALLELEID={number};CLNDISDB=MONDO:MONDO:{number:07},MedGen:C{number:07},OMIM:{number:06}|"
                f"MedGen:C3661900;CLNDN=Synthetic_disorder_of_type_{number % 5000}|not_provided;"
                f"CLNHGVS=NC_000001.11:g.{locus % SLOT}{ref}>{alt};CLNREVSTAT=criteria_provided,_single_submitter;"
                f"CLNSIG={significances[number]};CLNSIGSCV=SCV{number:09};CLNVC=single_nucleotide_variant;"
                f"CLNVCSO=SO:0001483;GENEINFO=GENE:{locus >> 16};MC=SO:0001583|{kind}_variant;ORIGIN=1;RS={locus}"
            )
            file.write(f"{CONTIGS[locus // SLOT]}\t{locus % SLOT + 1}\t{number}\t{ref}\t{alt}\t.\t.\t{info}\n")


def sources_file() -> Path:
    """The sample sources, with the synthetic ClinVar."""
    clinvar, sources = WORK / "synthetic-clinvar.vcf.gz", WORK / "update-sources.toml"
    if not clinvar.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        synthetic_clinvar(clinvar, Assembly(ASSEMBLY))
    sample = (ROOT / "tests" / "sample-sources.toml").read_text().replace('"../../', f'"{ROOT.parent}/')
    kept = [line for line in sample.splitlines() if not line.startswith("clinvar.")]
    sources.write_text("\n".join([*kept, f'clinvar.path = "{clinvar}"\n']))
    return sources


def main() -> None:
    sources, home = sources_file(), WORK / "update-home"
    print(f"\n### Updating, with {RECORDS:,} synthetic records of ClinVar\n\n| Over | Time | Memory |\n|---|---|---|")
    for what, release in (("The built-in data", None), ("A whole release, of a synthetic genome", FOLDER / ASSEMBLY)):
        shutil.rmtree(home, ignore_errors=True)
        if release:
            shutil.copytree(release, home / ASSEMBLY)
        timing = with_all_memory(f"ALOFT_HOME={home} aloft-build update {ASSEMBLY} --sources {sources} --offline")
        print(f"| {what} | {timing.seconds:.0f} s | {timing.megabytes:,.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
