"""Synthetic variants in real genes, for timing and for comparison with other annotators."""

import random
from pathlib import Path

import numpy as np

from aloft_core.consequence.variants import Variant
from aloft_core.genes.genome import place
from aloft_schema.release.reader import Release


def random_indels(release: Release, count: int, contigs: tuple[str, ...], lengths: tuple[int, ...]) -> list[Variant]:
    """Insertions and deletions at random coding bases of each gene's first transcript, in the order of the genome."""
    models, text, rng = release.annotation.models, release.annotation.sequence.text, random.Random(0)
    first = [
        t for t, at in zip(models.genes.first_transcript, models.genes.start, strict=False) if place(at)[0] in contigs
    ]
    transcript = np.array(rng.choices(first, models.transcripts.residues[first].tolist(), k=count))
    into = [rng.randrange(3 * residues) for residues in models.transcripts.residues[transcript].tolist()]
    variants = []
    for locus in sorted(models.locus_at(transcript, models.transcripts.cds_start[transcript] + into).tolist()):
        base, length, (chrom, position) = text(locus, locus + 1), rng.choice(lengths), place(locus)
        inserted = base + "".join(rng.choices("ACGT", k=length))
        ref, alt = (base, inserted) if rng.random() < 0.5 else (text(locus, locus + 1 + length), base)
        variants.append(Variant(chrom, position + 1, ref, alt))
    return variants


def write_vcf(variants: list[Variant], path: Path, lengths: dict[str, int] | None = None) -> Path:
    contigs = [f"##contig=<ID={name},length={length}>" for name, length in (lengths or {}).items()]
    records = [f"{chrom}\t{pos}\t.\t{ref}\t{alt}\t.\t.\t." for chrom, pos, ref, alt in variants]
    lines = ["##fileformat=VCFv4.2", *contigs, "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO", *records]
    path.write_text("\n".join(lines) + "\n")
    return path
