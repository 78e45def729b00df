"""Time `aloft-lookup annotate` beside bcftools, vcfanno and SnpEff.

    python benchmarks/annotate.py [RELEASE]

RELEASE is the folder of a GRCh37 release; without it, the sample release is used. The large inputs are SYNTHETIC: the
columns of real records, moved to random places on the chromosomes that the release covers, with its REF.
"""

import gzip
import os
import sys
from multiprocessing import Process
from pathlib import Path

from timing import ROOT, SAMPLE_DATA, WORK, heading, row, sample_release, shell, side_by_side, snpeff, with_all_memory

from aloft_core.consequence.variants import Variant
from aloft_schema.release.reader import Release

PERSON = SAMPLE_DATA / "vcf" / "NA12878_platinum.hg19.chr21.vcf.gz"
COHORT = SAMPLE_DATA / "vcf" / "1000G_300samples_phased.GRCh37.chr20_1-4Mb.vcf.gz"
EXOME = SAMPLE_DATA / "vcf" / "NA12878_exome_snvs.GRCh37.vcf.gz"
MAF = SAMPLE_DATA / "studies" / "tcga_laml.maf.gz"
CORES = len(os.sched_getaffinity(0))
HARMFUL_KEPT = 0.1
"""The share of chance's coding indels, stop-gains and splice-site changes that is kept, as selection would have it.

It still leaves more loss-of-function alleles for each record than NA12878's chromosome 21 has.
"""
FIELDS = {"gene": 5, "p_benign": 9, "p_recessive": 10, "p_dominant": 11, "prediction": 12, "confidence": 13}
"""What the peers copy from stops.tsv.gz, and its column there."""


def read_vcf(path: Path) -> tuple[list[str], list[str]]:
    with gzip.open(path, "rt") as file:
        lines = file.readlines()
    header = [line for line in lines if line.startswith("#")]
    return header, lines[len(header) :]


def with_contigs(header: list[str], release: Release) -> list[str]:
    contigs = [f"##contig=<ID={name},length={length}>\n" for name, length in release.assembly.lengths.items()]
    return [line for line in header[:-1] if not line.startswith("##contig")] + contigs + header[-1:]


def scatter(template: Path, records: int, release: Release, out: Path, coding: bool = False) -> None:
    """Write a sorted synthetic VCF. With `coding`, all of its records lie near exons, as an exome's do."""
    import numpy as np

    from aloft_core.consequence.stops import stops_among
    from aloft_core.consequence.truncations import substitution_key
    from aloft_core.genes.genome import ORIGIN, place
    from aloft_core.genes.sequence import LETTERS, UNKNOWN

    rng, annotation, (header, lines) = np.random.default_rng(5), release.annotation, read_vcf(template)
    cells = [line.split("\t", 5) for line in lines]
    shapes = [(id_, len(ref), [alt[1:] for alt in alts.split(",")], rest) for _, _, id_, ref, alts, rest in cells]
    lengths = {contig: length for contig, length in release.manifest.contigs.items() if contig not in ("Y", "MT")}
    models, spans, done = annotation.models, annotation.sequence.spans, 0
    with out.open("w") as file:
        file.writelines(with_contigs(header, release))
        for contig, length in lengths.items():
            count, origin = round(records * length / sum(lengths.values())), ORIGIN[contig]
            locus = origin + np.sort(rng.choice(length - 1000, count, replace=False))
            if coding:
                span = np.sort(rng.integers(*np.searchsorted(spans.start, [origin, origin + length]), count))
                locus = np.sort(rng.integers(spans.start[span], spans.end[span]))
            selected = rng.random(count) > HARMFUL_KEPT
            locus += 10 * (selected & models.on_splice_site(locus))
            locus.sort()
            code = annotation.sequence.codes(locus)
            code = np.where(code == UNKNOWN, rng.integers(4, size=count), code)
            # Two in three substitutions are transitions.
            other = code ^ rng.choice([2, 2, 2, 2, 1, 3], count)
            stops = stops_among(models, annotation.sequence, substitution_key(locus, code, other)).variant
            stops = stops[selected[stops]]
            other[stops] = np.where(code[stops] == 1, 2, 1)
            no_indel = selected & np.isin(np.arange(count), models.coding_pairs(locus)[0])
            for at, base, new, plain in zip(
                *(c.tolist() for c in (locus, LETTERS[code], LETTERS[other], no_indel)), strict=True
            ):
                id_, width, tails, rest = shapes[(done := done + 1) % len(shapes)]
                while plain and (width, tails) != (1, [""]):
                    id_, width, tails, rest = shapes[(done := done + 1) % len(shapes)]
                if (width, tails) == (1, [""]):
                    ref, alt = base, new
                else:
                    ref = base + annotation.sequence.text(at + 1, at + width).replace("N", "A")
                    alt = ",".join((new if len(tail) + 1 == width else base) + tail for tail in tails)
                file.write(f"{contig}\t{place(at)[1] + 1}\t{id_}\t{ref}\t{alt}\t{rest}")


def make_inputs(release: Release, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    scatter(PERSON, 4_000_000, release, folder / "genome.vcf")
    scatter(COHORT, 400_000, release, folder / "cohort.vcf")
    scatter(PERSON, 50_000, release, folder / "exome.vcf", coding=True)
    stops = dict.fromkeys(score[:4] for chrom in ("20", "21") for score in release.stops_between(chrom, 1, 1 << 32))
    header = with_contigs(["##fileformat=VCFv4.2\n", "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"], release)
    lines = [f"{chrom}\t{pos}\t.\t{ref}\t{alt}\t.\t.\t.\n" for chrom, pos, ref, alt in stops]
    (folder / "stops.vcf").write_text("".join(header + lines))
    (folder / "fields.txt").write_text(
        "".join(
            f'##INFO=<ID={name},Number=1,Type={"Float" if name[:2] == "p_" else "String"},Description="">\n'
            for name in FIELDS
        )
    )
    (folder / "vcfanno.toml").write_text(
        f'[[annotation]]\nfile="{release.folder}/stops.tsv.gz"\ncolumns={list(FIELDS.values())}\n'
        f"names={list(FIELDS)}\nops={['self'] * len(FIELDS)}\n"
    )
    shell(
        f"""set -e; cd {folder}
        for name in cohort exome stops; do bgzip -f $name.vcf; done
        bgzip -c genome.vcf > genome.vcf.gz
        grep '^#' genome.vcf | bgzip > header.gz
        grep -v '^#' genome.vcf | bgzip -l 1 > body.gz
        bcftools view genome.vcf -Ob -o genome.bcf
        bcftools view cohort.vcf.gz -Ob -o cohort.bcf
        {{ zcat {MAF}; for copy in $(seq 99); do zcat {MAF} | tail -n +2; done; }} > large.maf
        touch complete"""
    )


def main(release: Release) -> None:
    folder = WORK / "annotate" / f"synthetic-on-{'-'.join(release.manifest.contigs)}"
    if not (folder / "complete").exists():
        # In a process of its own, whose memory the timed ones do not inherit.
        (maker := Process(target=make_inputs, args=(release, folder))).start()
        maker.join()
    os.chdir(folder)
    shell(f"python -m compileall -q {ROOT}/aloft_core {ROOT}/schema {ROOT}/lookup")  # As an installer does.
    ours = f"aloft-lookup annotate 2>log --release {release.folder} --allow-partial"
    by_column = {column: name for name, column in FIELDS.items()}
    columns = ",".join(["CHROM,POS,REF,ALT", *(by_column.get(n, "-") for n in range(5, max(by_column) + 1))])
    bcftools = f"bcftools annotate 2>log -a {release.folder}/stops.tsv.gz -h fields.txt -c {columns} --threads {CORES}"
    bgzip, start_up = f"bgzip -@ {CORES} -l 1", "python -c 'import numpy, typer'"

    def beside_bcftools(work: str, source: object, out: str = "out.vcf.gz", kind: str = "z1", **options: int) -> float:
        runs = options.pop("runs", 3)
        us, them = side_by_side(f"{ours} {source} -o {out}", f"{bcftools} {source} -O{kind} -o {out}", runs=runs)
        row(work, us.seconds, "bcftools annotate", them.seconds, **options)
        return us.seconds

    def beside(work: str, seconds: float, peer: str, command: str, runs: int = 3, **target: float) -> None:
        row(work, seconds, peer, side_by_side(command, runs=runs)[0].seconds, **target)

    def alone(command: str, runs: int = 3) -> float:
        return side_by_side(command, runs=runs)[0].seconds

    heading(f"Annotating, on {CORES} cores, with a release of {release.manifest.covered}")
    work = "Synthetic genome, 4 million records"
    seconds = beside_bcftools(work, "genome.vcf.gz", faster=4)
    vcfanno = f"vcfanno -p {CORES} vcfanno.toml genome.vcf.gz 2>log | {bgzip} > out.vcf.gz"
    beside(work, seconds, "vcfanno", vcfanno, runs=1, faster=10)
    beside(work, seconds, "bgzip -dc", "bgzip -dc genome.vcf.gz")
    beside_bcftools("The same as plain text", "genome.vcf", "out.vcf", "v", runs=1, faster=2)
    us, them = side_by_side(f"cat genome.vcf | {ours} - | cat", f"cat genome.vcf | {bcftools} | cat", runs=1)
    row("The same through pipes", us.seconds, "bcftools annotate", them.seconds, faster=2)
    beside_bcftools("The same as BCF", "genome.bcf", "out.bcf", "b1", runs=1, faster=2)

    work = "Synthetic cohort, 300 samples by 400,000 records"
    beside(work, beside_bcftools(work, "cohort.vcf.gz", runs=2, faster=4), "bgzip -dc", "bgzip -dc cohort.vcf.gz")
    beside_bcftools("The same as BCF", "cohort.bcf", "out.bcf", "b1", runs=1, faster=2)
    beside_bcftools("1000 Genomes, 300 samples by 25,000 records", COHORT, faster=4)

    work, seconds = "Every stop-gain of chr20 and chr21", alone(f"{ours} stops.vcf.gz -o out.vcf.gz")
    beside(work, seconds, "SnpEff", f"{snpeff()} stops.vcf.gz 2>log | {bgzip} > out.vcf.gz", runs=1, faster=4)

    # A synthetic release would rightly refuse real REF alleles.
    on_sample = f"aloft-lookup annotate 2>log --release {sample_release('GRCh37')} --allow-partial"
    for work, command in (
        ("NA12878's exome, 19,000 records, on the sample release", f"{on_sample} {EXOME} -o out.vcf.gz"),
        ("Synthetic exome, 50,000 records", f"{ours} exome.vcf.gz -o out.vcf.gz"),
        ("TCGA's MAF, 2,200 rows, on the sample release", f"{on_sample} {MAF} -o out.maf"),
    ):
        us, limit = side_by_side(command, start_up)
        row(work, us.seconds, "import numpy, typer", limit.seconds, at_most=4)
    copy = "import csv, sys; csv.writer(sys.stdout, 'excel-tab').writerows(csv.reader(sys.stdin, 'excel-tab'))"
    seconds = alone(f"{on_sample} large.maf -o out.maf", runs=1)
    beside("That MAF 100 times", seconds, "a copy by Python's csv", f'python -c "{copy}" < large.maf > out.maf', runs=1)
    read = "import aloft_lookup, pandas; f = pandas.read_table('genome.vcf', nrows=10**6, comment='#', header=None)"
    variants = f"f[[0, 1, 3, 4]].set_axis({list(Variant._fields)}, axis=1)"
    frame = f"aloft_lookup.open_release(folder='{release.folder}').annotate({variants})"
    seconds = alone(f'python -W ignore -c "{read}; {frame}"', runs=1)
    beside(
        "A data frame of a million rows, read and annotated",
        seconds,
        "reading it",
        f'python -W ignore -c "{read}"',
        runs=1,
    )

    print("\n| Work | Peak memory | Target |\n|---|---|---|")
    for work, parts in (
        ("Synthetic genome", "genome.vcf.gz"),
        ("Its records ten times", "header.gz" + " body.gz" * 10),
        ("Synthetic cohort", "cohort.vcf.gz"),
        ("Every stop-gain of chr20 and chr21", "stops.vcf.gz"),
    ):
        megabytes = with_all_memory(f"cat {parts} | {ours} - -o out.vcf.gz", every=0.05).megabytes
        print(f"| {work} | {megabytes:.0f} MB | under 500 MB{', missed' * (megabytes >= 500)} |")
    shell("rm out.*")


if __name__ == "__main__":
    main(Release(Path(sys.argv[1]) if sys.argv[1:] else sample_release("GRCh37")))
