"""Synthetic variants in real genes, for timing and for comparison with other annotators."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from aloft_core.consequence.variants import Allele, StructuralVariant, Variant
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


def random_deletions(release: Release, count: int, contigs: tuple[str, ...]) -> list[StructuralVariant]:
    """Deletions, and a third as many duplications, of 100 bases to 100 kb. Each takes part of a random exon or more."""
    rng = random.Random(0)
    exons = [start for start in release.annotation.models.exons.start.tolist() if place(start)[0] in contigs]
    variants = []
    for exon in rng.choices(exons, k=count):
        length, (chrom, position) = int(10 ** rng.uniform(2, 5)), place(exon)
        pos = max(position - rng.randrange(length), 1)
        end = min(pos + length, release.assembly.lengths[chrom])
        variants.append(StructuralVariant(chrom, pos, "N", "<DUP>" if rng.random() < 0.25 else "<DEL>", end))
    return sorted(variants)


def write_vcf(variants: Sequence[Allele], path: Path, lengths: Mapping[str, int] | None = None) -> Path:
    contigs = [f"##contig=<ID={name},length={length}>" for name, length in (lengths or {}).items()]
    header = ["##fileformat=VCFv4.2", *contigs, '##INFO=<ID=END,Number=1,Type=Integer,Description="End">']
    lines = [*header, "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO", *map(_record, variants)]
    path.write_text("\n".join(lines) + "\n")
    return path


def _record(variant: Allele) -> str:
    info = f"END={variant.end}" if isinstance(variant, StructuralVariant) else "."
    return f"{variant.chrom}\t{variant.pos}\t.\t{variant.ref}\t{variant.alt}\t.\t.\t{info}"
