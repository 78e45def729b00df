"""Check names and the other assembly against ClinVar and Ensembl's chains, and time names. Usage: names.py [--no-times]

All on the built-in data.
"""

import gzip
import random
import re
import sys
from bisect import bisect_right
from collections import Counter, defaultdict
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from timing import SAMPLE_DATA, WORK, heading, row, side_by_side

from aloft_core.consequence.edits import Edit
from aloft_core.consequence.variants import StructuralVariant
from aloft_core.genes.genome import ORIGIN, Assembly, place
from aloft_lookup import Lookup, Variant
from aloft_lookup.releases import Basis
from aloft_schema.release.built_in import built_in_release

REFERENCE = SAMPLE_DATA / "reference"


class Record(NamedTuple):
    variant: Variant
    name: str
    is_nonsense: bool


def truncations(assembly: Assembly) -> dict[str, Record]:
    """ClinVar's nonsense, frameshift and splice alleles, by ID. One that X and Y share counts on X."""
    records: dict[str, Record] = {}
    with gzip.open(REFERENCE / f"clinvar_2021_complete.{assembly}.vcf.gz", "rt") as lines:
        for line in lines:
            if kind := re.search(r"MC=[^;]*(nonsense|frameshift|splice_[ad]).*;NM=([^;]+);HGVSC=([^;\n]+)", line):
                chrom, pos, key, ref, alt = line.split("\t", 5)[:5]
                variant = Variant(chrom, int(pos), ref, alt)
                records.setdefault(key, Record(variant, f"{kind[2]}:{kind[3]}", kind[1] == "nonsense"))
    return records


def name_outcomes(assembly: Assembly, records: list[Record]) -> Counter[str]:
    """What `NM:HGVSC` gives, where the bases of the allele, in any alignment, and one to each side are stored."""
    lookup = Lookup(built_in_release(assembly))
    read, outcomes = lookup.release.annotation.sequence.text, Counter[str]()
    for variant, name, _ in records:
        start = ORIGIN[variant.chrom] + variant.pos - 1
        edit = Edit.of(read, start, variant.ref, variant.alt)
        if "N" in read(start - 1, max(start + len(variant.ref), edit.end + edit.repeat_shift) + 1):
            continue
        if (readings := lookup.reader.read(name))[0].error:
            outcomes["refused"] += 1
        elif readings[0].allele == variant:
            outcomes["ClinVar's allele"] += 1
        else:
            outcomes["another, with a note" if readings[0].note else "another, with no note"] += 1
    return outcomes


def lift_outcomes(assembly: Assembly, ours: dict[str, Record], theirs: dict[str, Record]) -> Counter[str]:
    """For the alleles that are scored on both assemblies."""
    keys, chain = [key for key in ours if key in theirs], Chain(REFERENCE / f"{assembly}_to_{assembly.other}.chain.gz")
    lookup, outcomes = Lookup(built_in_release(assembly)), Counter[str]()
    here = lookup.many(ours[key].variant for key in keys)
    there = Lookup(built_in_release(assembly.other)).many(theirs[key].variant for key in keys)
    for answer, counterpart in zip(here, there, strict=True):
        if answer.genes and counterpart.genes:
            outcomes["scored on both"] += 1
            if lifted := lookup.with_other_assembly(answer).other_assembly:
                outcomes["given"] += 1
                outcomes["ClinVar's allele"] += lifted == counterpart.variant
                if place := chain.lifted(answer.variant.chrom, answer.variant.pos):
                    outcomes["in the chain"] += 1
                    outcomes["the chain's position"] += place == lifted[:2]
    return outcomes


def wrong_assembly_outcomes(assembly: Assembly, others: list[Record]) -> Counter[str]:
    """Stops of the other assembly, asked one at a time with no assembly named."""
    lookup = Lookup(built_in_release(assembly), Basis.ASSUMED)
    answers = (lookup.one(record.variant, details=False) for record in others if record.is_nonsense)
    return Counter(
        "noticed" if (answer.reason or "").startswith(f"on {assembly.other}") else answer.status.value
        for answer in answers
    )


def false_alarms(assembly: Assembly, count: int) -> int:
    """Of random substitutions on this assembly, asked in the same way: those that are taken for the other's."""
    lookup, rng = Lookup(built_in_release(assembly), Basis.ASSUMED), random.Random(0)
    lengths, read = assembly.lengths, lookup.release.annotation.sequence.text
    alarms = 0
    for chrom in rng.choices(list(lengths), list(lengths.values()), k=count):
        pos = rng.randint(1, lengths[chrom])
        ref = read(ORIGIN[chrom] + pos - 1, ORIGIN[chrom] + pos).replace("N", rng.choice("ACGT"))
        variant = Variant(chrom, pos, ref, rng.choice("ACGT".replace(ref, "")))
        alarms += lookup.one(variant, details=False).status == "invalid"
    return alarms


def swapped_outcomes(assembly: Assembly, records: list[Record]) -> Counter[str]:
    """The statuses of ClinVar's single-base stops, with REF and ALT swapped."""
    stops = [each.variant for each in records if each.is_nonsense and len(each.variant.ref + each.variant.alt) == 2]
    lookup = Lookup(built_in_release(assembly), Basis.TRUSTED)
    answers = lookup.many(stop._replace(ref=stop.alt, alt=stop.ref) for stop in stops)
    return Counter(answer.status.value for answer in answers)


def random_extents(lookup: Lookup, count: int) -> list[StructuralVariant]:
    """Deletions and duplications with each end up to 100,000 bases from an exon of one gene."""
    rng = random.Random(0)
    models = lookup.release.annotation.models
    extents: list[StructuralVariant] = []
    while len(extents) < count:
        transcript = models.genes.first_transcript.item(rng.randrange(len(models.genes.id)))
        exons = slice(*models.transcripts.first_exon[transcript : transcript + 2])
        edges = [*models.exons.start[exons].tolist(), *models.exons.end[exons].tolist()]
        start, end = sorted(rng.choice(edges) + rng.choice((-1, 1)) * int(10 ** rng.uniform(0, 5)) for _ in range(2))
        chrom, before = place(start)
        if start < end:
            extents.append(StructuralVariant(chrom, before, "N", rng.choice(("<DEL>", "<DUP>")), before + end - start))
    return extents


def round_trip_outcomes(assembly: Assembly, count: int, by: str = "transcript") -> Counter[str]:
    """What the `hgvs_c` of random deletions and duplications gives, when read on their `transcript` or `refseq`."""
    lookup = Lookup(built_in_release(assembly))
    answers = lookup.many(random_extents(lookup, count))
    scores = [score for answer in answers for score in answer.genes[:1] if getattr(score, by)]
    result = attrgetter("transcript", "consequence", "exon", "last_exon", "hgvs_p", "prediction", "null_allele", "pvs1")
    outcomes = Counter[str]()
    read_back = lookup.many(f"{getattr(score, by)}:{score.hgvs_c}" for score in scores)
    for score, answer in zip(scores, read_back, strict=True):
        if not answer.status.is_answered:
            outcomes["refused"] += 1
        elif result(score) in map(result, answer.genes):
            outcomes["the same"] += 1
        else:
            outcomes[f"another, for a {score.null_allele} null"] += 1
    return outcomes


class Chain:
    """The blocks of a chain file that lead to the forward strand of a primary chromosome."""

    def __init__(self, path: Path) -> None:
        self.blocks: defaultdict[str, list[tuple[int, int, str, int]]] = defaultdict(list)
        with gzip.open(path, "rt") as lines:
            for cells in filter(None, map(str.split, lines)):
                if cells[0] == "chain":
                    source, start, target, strand, there = cells[2], int(cells[5]), cells[7], cells[9], int(cells[10])
                    continue
                size, skipped, skipped_there = (*map(int, cells), 0, 0)[:3]
                if strand == "+" and target in ORIGIN:
                    self.blocks[source].append((start, start + size, target, there))
                start, there = start + size + skipped, there + size + skipped_there
        for blocks in self.blocks.values():
            blocks.sort()

    def lifted(self, chrom: str, pos: int) -> tuple[str, int] | None:
        blocks = self.blocks[chrom]
        if index := bisect_right(blocks, (pos,)):
            start, end, target, there = blocks[index - 1]
            return (target, there + pos - start) if pos <= end else None
        return None


def time_names(records: list[Record]) -> None:
    """ClinVar has fewer than 100,000 truncations, so some are drawn twice."""
    chosen = [*records, *random.Random(0).sample(records, 100_000 - len(records))]
    heading("Names")
    WORK.mkdir(exist_ok=True)
    for order in ("in the order of the genome", "shuffled"):
        chosen.sort(key=lambda each: (ORIGIN[each.variant.chrom], each.variant.pos))
        if order == "shuffled":
            random.Random(0).shuffle(chosen)
        (WORK / "names.txt").write_text("".join(f"{each.name}\n" for each in chosen))
        (WORK / "positions.txt").write_text("".join(f"{each.variant}\n" for each in chosen))
        # Exit status 1 says that some queries are not covered.
        commands = (
            f"aloft-lookup -a GRCh38 -f tsv < {WORK}/{name}.txt; [ $? -le 1 ]" for name in ("names", "positions")
        )
        names, positions = side_by_side(*commands, runs=3)
        row(f"100,000 of ClinVar's names, {order}", names.seconds, "by position", positions.seconds, at_most=2)


def main() -> None:
    records = {assembly: truncations(assembly) for assembly in Assembly}
    for assembly, ours in records.items():
        theirs = records[assembly.other]
        sampled = random.Random(0).sample(list(theirs.values()), 5000)
        print(f"Names on {assembly}:", dict(name_outcomes(assembly, list(ours.values()))))
        print(f"From {assembly} to {assembly.other}:", dict(lift_outcomes(assembly, ours, theirs)))
        print(f"Stops of {assembly.other} asked on {assembly}:", dict(wrong_assembly_outcomes(assembly, sampled)))
        print(f"Of 5,000 random substitutions on {assembly}, taken for the other's:", false_alarms(assembly, 5000))
        print(f"Stops with REF and ALT swapped on {assembly}:", dict(swapped_outcomes(assembly, list(ours.values()))))
        for by in ("transcript", "refseq"):
            print(f"Our c. names on {assembly}, read back by {by}:", dict(round_trip_outcomes(assembly, 4000, by)))
    if "--no-times" not in sys.argv:
        time_names(list(records[Assembly.GRCH38].values()))


if __name__ == "__main__":
    main()
