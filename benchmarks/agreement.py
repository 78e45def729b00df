"""How often ALoFT's consequences agree with ClinVar's, TCGA's and SnpEff's, and each kind of disagreement."""

import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from inputs import random_indels, write_vcf
from timing import SAMPLE_DATA, WORK, sample_release, snpeff

from aloft_lookup import Answer, Lookup, Variant, open_release

AGREE = "agree"
Verdicts = Iterator[tuple[str, object]]
"""For each variant: agreement or the kind of disagreement, and the variant."""

_CLINVAR_TERMS = {"nonsense": "stop_gained", "frameshift_variant": "frameshift"}


def on_transcript(answer: Answer, key: str, name: str) -> dict[str, Any] | None:
    hits = (hit for gene in answer.details for hit in gene["transcripts"])
    return next((hit for hit in hits if (hit[key] or "").partition(".")[0] == name.partition(".")[0]), None)


def clinvar(lookup: Lookup, contigs: list[str]) -> Verdicts:
    """ClinVar names one RefSeq transcript. We compare on its MANE twin where we have it, and else on any."""
    path = SAMPLE_DATA / f"labels/clinvar_2021.{lookup.assembly}.vcf.gz"
    table = pd.read_csv(path, sep="\t", comment="#", header=None, dtype={0: str})
    table = table[table[0].isin(contigs)]
    variants = list(map(Variant, table[0], table[1], table[3], table[4]))
    for info, answer in zip(table[7], lookup.many(variants, details=True), strict=True):
        fields = dict(field.partition("=")[::2] for field in info.split(";"))
        term = fields["MC"].partition("|")[2]
        theirs = _CLINVAR_TERMS.get(term, term.removesuffix("_variant") if "splice" in term else None)
        if lookup.release.transcripts_named(fields["NM"]):
            hits = list(filter(None, [on_transcript(answer, "refseq", fields["NM"])]))
        else:
            hits = [hit for gene in answer.details for hit in gene["transcripts"]]
        ours = {hit["consequence"] for hit in hits}
        # ClinVar calls a frameshift nonsense if its first codon is a stop.
        ours |= {"stop_gained" for hit in hits if hit["hgvs_p"].endswith("Ter")}
        agrees = theirs in ours or not (theirs or ours)
        instead = "/".join(sorted(ours)) or (answer.reason or "not on this transcript").split(" in ")[0].split(":")[0]
        yield AGREE if agrees else f"ClinVar: {term}; ours: {instead}", (answer.query, fields["NM"], fields["HGVSC"])


def tcga(lookup: Lookup, contigs: list[str]) -> Verdicts:
    """The first changed residue and the new stop, on the transcript that TCGA names."""
    table = pd.read_csv(SAMPLE_DATA / "studies/tcga_mc3_plof.GRCh37.tsv.gz", sep="\t", dtype={"Chromosome": str})
    names = table.HGVSp_Short.str.extract(r"^p\.[A-Z](?P<first>\d+)(?:\*|[A-Z]fs\*(?P<after>\d+|\?))$")
    table = table.join(names)[names["first"].notna() & table.Transcript_ID.notna() & table.Chromosome.isin(contigs)]
    columns = (table.Chromosome, table.Start_Position, table.Reference_Allele, table.Tumor_Seq_Allele2)
    answers = lookup.many(map(Variant.spelled, *columns), details=True)
    for row, answer in zip(table.itertuples(), answers, strict=True):
        first = int(row.first)
        stop = None if row.after == "?" else first if pd.isna(row.after) else first + int(row.after) - 1
        hit = on_transcript(answer, "transcript", row.Transcript_ID)
        if hit is None:
            verdict = f"ours: {(answer.reason or 'not on this transcript').split(' in ')[0].split(':')[0]}"
        elif hit["consequence"].startswith("splice"):
            verdict = "ours: a splice variant"
        elif hit["protein_position"] != first:
            verdict = "another first residue"
        else:
            verdict = AGREE if hit["stop_position"] == stop else "another stop"
        yield verdict, (answer.query, row.Transcript_ID, row.HGVSc, row.HGVSp_Short, hit and hit["hgvs_p"])


def with_snpeff(lookup: Lookup, count: int) -> Verdicts:
    """Each pair of a random indel and a complete protein-coding transcript that either of us says it truncates."""
    variants = random_indels(lookup.release, count, ("20", "21"), (1, 1, 1, 2, 3, 4, 5, 6, 9, 20))
    command = f"{snpeff()} {write_vcf(variants, WORK / 'synthetic-indels.vcf')}"
    output = subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout
    records = [line.split("\t")[7] for line in output.splitlines() if re.match(r"2\d\t", line)]
    flags = lookup.release.query("SELECT transcript, coalesce(flags, '') FROM transcripts")
    sound = {name for name, text in flags if not re.search("biotype|incomplete|frame_gap|internal_stop", text)}
    for info, answer in zip(records, lookup.many(variants, details=True), strict=True):
        theirs = {entry[6]: entry[1] for entry in (text.split("|") for text in info.split(";")[0].split(","))}
        ours = {hit["transcript"]: hit["consequence"] for gene in answer.details for hit in gene["transcripts"]}
        for transcript in sound & {*ours, *theirs}:
            terms = theirs.get(transcript, "").replace("_variant", "").split("&")
            harms = [term for term in terms if re.match("frameshift|stop_gained|splice_(donor|acc)|st.*_lost", term)]
            if transcript in ours or set(harms) - {"start_lost", "stop_lost"}:
                verdict = f"SnpEff: {'&'.join(harms) or terms[0]}; ours: {ours.get(transcript, 'not truncated')}"
                yield AGREE if ours.get(transcript) in harms else verdict, (answer.query, transcript)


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


def main(folder: Path | None = None) -> None:
    old, new = (open_release(name, folder or sample_release(name)) for name in ("GRCh37", "GRCh38"))
    rate("ClinVar, GRCh38 chr18", clinvar(new, ["18"]))
    rate("ClinVar, GRCh37 chr20 and chr21", clinvar(old, ["20", "21"]))
    rate("TCGA, GRCh37 chr20 and chr21", tcga(old, ["20", "21"]))
    rate("SnpEff, 10,000 synthetic indels", with_snpeff(old, 10_000))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
