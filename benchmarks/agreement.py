"""How often ALoFT's answers agree with ClinVar's, TCGA's and SnpEff's, and each kind of disagreement.

All but the last two comparisons are genome-wide, on the built-in data.
"""

import random
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from inputs import random_indels, write_vcf
from timing import SAMPLE_DATA, WORK, sample_release, snpeff

from aloft_core.genes.gene_models import contig_at
from aloft_core.genes.genome import Assembly, place
from aloft_lookup import Answer, Lookup, Variant, open_release
from aloft_schema.release.built_in import built_in_release

AGREE = "agree"
Verdicts = Iterator[tuple[str, object]]
"""For each variant: agreement or the kind of disagreement, and the variant."""


def on_transcript(answer: Answer, key: str, name: str) -> dict[str, Any] | None:
    hits = (hit for gene in answer.details for hit in gene["transcripts"])
    return next((hit for hit in hits if (hit[key] or "").partition(".")[0] == name.partition(".")[0]), None)


def clinvar_truncations(lookup: Lookup) -> pd.DataFrame:
    """ClinVar's nonsense, frameshift and splice alleles, each with its `kind` and our `answer`."""
    path = SAMPLE_DATA / f"reference/clinvar_2021_complete.{lookup.assembly}.vcf.gz"
    table = pd.read_csv(path, sep="\t", comment="#", header=None, dtype={0: str})
    table = table.assign(
        kind=table[7].str.extract(r"MC=[^;]*\|(nonsense|frameshift|splice)(?!_region)")[0],
        refseq=table[7].str.extract(r"NM=([^;]+)")[0],
        # Where the first change is a stop, ClinVar may name it as an insertion after the residue before.
        residue=table[7].str.extract(r"HGVSP=p\.(?:[A-Za-z]{3}\d+_(?=\w+\dinsTer))?[A-Za-z]{3}(\d+)")[0].astype(float),
    ).dropna(subset="kind")
    return table.assign(answer=list(lookup.many(map(Variant, table[0], table[1], table[3], table[4]))))


def statuses(table: pd.DataFrame) -> pd.DataFrame:
    status = table.answer.map(lambda answer: answer.status.value)
    return pd.crosstab(table.kind, status, normalize="index", margins=True).mul(100).round(2)


def residues(table: pd.DataFrame) -> Verdicts:
    """The first residue that changes, where ClinVar names a MANE transcript and that is the one scored."""
    for refseq, residue, answer in table[["refseq", "residue", "answer"]].dropna().itertuples(index=False):
        for row in answer.genes:
            if (row.refseq or "").partition(".")[0] == refseq.partition(".")[0]:
                why = (
                    "another residue, in unknown bases"
                    if row.hgvs_p == "p.?"
                    else f"another residue ({row.consequence})"
                )
                yield AGREE if row.protein_position == residue else why, (answer.query, refseq, residue, row.hgvs_p)


def tcga(lookup: Lookup) -> Verdicts:
    """The first changed residue and the new stop, on the transcript that TCGA names, where that is covered."""
    table = pd.read_csv(SAMPLE_DATA / "studies/tcga_mc3_plof.GRCh37.tsv.gz", sep="\t", dtype={"Chromosome": str})
    names = table.HGVSp_Short.str.extract(r"^p\.[A-Z](?P<first>\d+)(?:\*|[A-Z]fs\*(?P<after>\d+|\?))$")
    table = table.join(names)[names["first"].notna() & table.Transcript_ID.notna()]
    columns = (table.Chromosome, table.Start_Position, table.Reference_Allele, table.Tumor_Seq_Allele2)
    answers = lookup.many(map(Variant.spelled, *columns), details=True)
    for row, answer in zip(table.itertuples(), answers, strict=True):
        first = int(row.first)
        stop = None if row.after == "?" else first if pd.isna(row.after) else first + int(row.after) - 1
        hit = on_transcript(answer, "transcript", row.Transcript_ID)
        if answer.status == "not_covered":
            continue
        if hit is None:
            verdict = f"ours: {(answer.reason or 'not on this transcript').split(' in ')[0].split(':')[0]}"
        elif hit["consequence"].startswith("splice"):
            verdict = "ours: a splice variant"
        elif hit["protein_position"] != first:
            verdict = "another first residue" + ", in unknown bases" * (hit["hgvs_p"] == "p.?")
        else:
            verdict = AGREE if hit["stop_position"] == stop or "stop_unknown" in hit["flags"] else "another stop"
        yield verdict, (answer.query, row.Transcript_ID, row.HGVSc, row.HGVSp_Short, hit and hit["hgvs_p"])


def with_snpeff(lookup: Lookup, count: int) -> Verdicts:
    """Each pair of a random indel and a complete protein-coding transcript that either of us says it truncates."""
    variants = random_indels(lookup.release, count, ("20", "21"), (1, 1, 1, 2, 3, 4, 5, 6, 9, 20))
    command = f"{snpeff()} {write_vcf(variants, WORK / 'synthetic-indels.vcf')}"
    output = subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout
    records = [line.split("\t")[7] for line in output.splitlines() if re.match(r"2\d\t", line)]
    flags = lookup.release.query("SELECT transcript, coalesce(flags, '') FROM transcripts")
    sound = {
        name
        for name, text in flags
        if name.startswith("ENST") and not re.search("biotype|incomplete|frame_gap|internal_stop", text)
    }
    for info, answer in zip(records, lookup.many(variants, details=True), strict=True):
        theirs = {entry[6]: entry[1] for entry in (text.split("|") for text in info.split(";")[0].split(","))}
        ours = {hit["transcript"]: hit["consequence"] for gene in answer.details for hit in gene["transcripts"]}
        for transcript in sound & {*ours, *theirs}:
            terms = theirs.get(transcript, "").replace("_variant", "").split("&")
            harms = [term for term in terms if re.match("frameshift|stop_gained|splice_(donor|acc)|st.*_lost", term)]
            if transcript in ours or set(harms) - {"start_lost", "stop_lost"}:
                verdict = f"SnpEff: {'&'.join(harms) or terms[0]}; ours: {ours.get(transcript, 'not truncated')}"
                yield AGREE if ours.get(transcript) in harms else verdict, (answer.query, transcript)


def from_regions(assembly: str, contigs: list[str], count: int) -> Verdicts:
    """Random coding changes get the real chromosomes' status, or `not_covered`, from the FASTA of regions alone."""
    folder, fasta = WORK / f"regions-{assembly}", SAMPLE_DATA / f"reference/{assembly}.refseq_coding_regions.fa.gz"
    options = ["--fasta", fasta, "--contig", ",".join(contigs), "--offline", "--out", folder]
    subprocess.run([Path(sys.executable).with_name("aloft-build"), "release", assembly, *options], check=True)
    real, partial, rng = open_release(assembly, sample_release(assembly)), open_release(folder=folder), random.Random(0)
    models, text = real.release.annotation.models, real.release.annotation.sequence.text
    transcripts = np.flatnonzero(np.isin(contig_at(models.genes.start), contigs)[models.transcripts.gene])
    drawn = np.array(rng.choices(transcripts, models.transcripts.residues[transcripts], k=count))
    into = [rng.randrange(3 * residues) for residues in models.transcripts.residues[drawn].tolist()]
    variants = []
    for locus in models.locus_at(drawn, models.transcripts.cds_start[drawn] + into).tolist():
        (chrom, position), bases = place(locus), text(locus, locus + 1 + rng.choice((1, 1, 2, 3, 4, 6, 10)))
        new, other = "".join(rng.choices("ACGT", k=len(bases) - 1)), rng.choice("ACGT".replace(bases[0], ""))
        ref, alt = rng.choice([(bases[0], other), (bases[0], other), (bases, bases[0]), (bases[0], bases[0] + new)])
        variants.append(Variant(chrom, position + 1, ref, alt))
    for truth, answer in zip(real.many(variants), partial.many(variants), strict=True):
        agrees = answer.status in (truth.status, "not_covered")
        yield AGREE if agrees else f"{truth.status} on the chromosome, but {answer.status}", answer.query


def rate(title: str, verdicts: Verdicts) -> float:
    examples = defaultdict(list)
    for verdict, example in verdicts:
        examples[verdict].append(example)
    counts = Counter({verdict: len(found) for verdict, found in examples.items()})
    print(f"\n{title}: {counts[AGREE]:,} of {counts.total():,} agree ({counts[AGREE] / counts.total():.2%})")
    for verdict, count in counts.most_common():
        if verdict != AGREE:
            print(f"  {count:5,}  {verdict}, as in {examples[verdict][:3]}")
    return counts[AGREE] / counts.total()


def main() -> None:
    for assembly in ("GRCh37", "GRCh38"):
        table = clinvar_truncations(Lookup(built_in_release(Assembly(assembly))))
        print(f"\nClinVar's {len(table):,} truncating alleles on {assembly}, in percent:\n{statuses(table)}")
        rate(f"Their residue on MANE, {assembly}", residues(table))
    rate("TCGA, GRCh37", tcga(Lookup(built_in_release(Assembly.GRCH37))))
    rate("Regions against chromosome 18", from_regions("GRCh38", ["18"], 30_000))
    rate("Regions against chromosomes 20 and 21", from_regions("GRCh37", ["20", "21"], 30_000))
    rate("SnpEff, 10,000 synthetic indels", with_snpeff(open_release("GRCh37", sample_release("GRCh37")), 10_000))


if __name__ == "__main__":
    main()
