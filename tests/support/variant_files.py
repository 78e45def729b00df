"""Variants and small VCFs for the tests of annotating. They are made on the starter, so they need no sample data."""

import gzip
import random
import re
from functools import cache

from releases import small_releases

import aloft_lookup
from aloft_core.consequence.variants import Variant
from aloft_core.genes.genome import ORIGIN, Assembly, place
from aloft_lookup.outputs.annotate.files import annotate_file
from aloft_lookup.releases import Options

STOP = Variant("21", 38877745, "C", "T")
"""DYRK1A p.Arg467Ter on GRCh37."""
FRAMESHIFT = Variant("21", 38877745, "CG", "C")
WRONG_REF = Variant("21", 38877745, "A", "T")
INTERGENIC = Variant("21", 20000000, "A", "G")
STOP_38 = Variant("18", 51076674, "C", "T")
CONTIG_37 = "##contig=<ID=21,length=48129895>"
COLUMNS = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"


@cache
def starter(assembly="GRCh37"):
    return aloft_lookup.open_release(assembly, small_releases())


def record(variant, info=".", *more):
    return "\t".join([variant.chrom, str(variant.pos), ".", variant.ref, variant.alt, ".", ".", info, *more])


def vcf(*records, meta=(CONTIG_37,), samples=()):
    """Records are variants or whole lines."""
    columns = "\t".join([COLUMNS, "FORMAT", *samples]) if samples else COLUMNS
    lines = (record(each) if isinstance(each, Variant) else each for each in records)
    return "\n".join(["##fileformat=VCFv4.2", *meta, columns, *lines]) + "\n"


def infos(text):
    """INFO of each record, as a dict."""
    lines = (line.split("\t") for line in text.splitlines() if line and not line.startswith("#"))
    return [dict(entry.partition("=")[::2] for entry in cells[7].split(";") if entry != ".") for cells in lines]


def content(path):
    data = path.read_bytes()
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def without_ours(data):
    data = re.sub(rb"(?m)^##(INFO=<ID=)?ALOFT.*\n", b"", data)
    return re.sub(rb";ALOFT\w*=[^;\t\r\n]*", b"", re.sub(rb"\tALOFT\w*=[^\t\r\n]*", b"\t.", data))


def random_variants(lookup, count, seed):
    """Changes of every kind, crowded around the edges of exons and of coding sequences, where screening is hardest."""
    rng, annotation, variants = random.Random(seed), lookup.release.annotation, []
    models, text = annotation.models, annotation.sequence.text
    columns, every = models.transcripts, models.transcripts.gene.argsort()
    ends = [models.locus_at(every, columns.cds_start + extra) for extra in (0, 3 * columns.residues)]
    landmarks = [models.exons.start, models.exons.end, *ends]
    while len(variants) < count:
        locus = int(rng.choice(rng.choice(landmarks))) + round(rng.gauss(0, rng.choice((3, 10, 80))))
        (chrom, position), size = place(locus), rng.choice((1, 1, 1, 2, 3, 4, 7, 30, 200))
        anchor, bases = text(locus, locus + 1), text(locus, locus + size + 1)
        new = "".join(rng.choices("ACGT", k=size))
        ref, alt = rng.choice(
            [(anchor, new[0])] * 4
            + [(bases, anchor), (anchor, bases), (anchor, anchor + new), (bases, new), (bases, new[0] + bases[1:])]
            + [(new[0], "T")]
        )
        if "N" not in alt and ref != alt and 0 < position < lookup.assembly.lengths[chrom] - 300:
            variants.append(Variant(chrom, position + 1, ref, alt))
    return variants


def slid_indels(lookup, count):
    """Indels in repeats that run up to an exon's edge, each spelled at the repeat's far end."""
    annotation, variants = lookup.release.annotation, []
    for edge in sorted({*annotation.models.exons.start.tolist(), *annotation.models.exons.end.tolist()}):
        around = annotation.sequence.text(edge - 40, edge + 40)
        for run in re.finditer(r"([ACGT]{1,3}?)\1{3,}", around):
            if run.end() - run.start() > 6 and run.start() > 0 and run.start() < 43 and run.end() > 37:
                for at in (run.start() - 1, run.end() - len(run[1]) - 1):
                    chrom = place(edge)[0]
                    pos, padded = edge - 40 + at - ORIGIN[chrom] + 1, around[at : at + len(run[1]) + 1]
                    variants += Variant(chrom, pos, padded, padded[0]), Variant(chrom, pos, padded[0], padded)
    return variants[:count]


SMALL = small_releases()


def annotate(folder, data, out="out.vcf", *, assembly=None, release=SMALL, partial=False, check=True, **options):
    """Annotate some text or bytes in this process. Gives the output's text, and the summary."""
    (folder / "in").write_bytes(data.encode() if isinstance(data, str) else data)
    chosen = Options(assembly and Assembly(assembly), release, partial, check)
    annotator = annotate_file(folder / "in", folder / out, chosen, **options)
    return content(folder / out).decode(errors="surrogateescape"), "\n".join(annotator.summary())
