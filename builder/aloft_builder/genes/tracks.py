"""Genomic tracks: segmental duplications, GERP, ancestral bases, and each gene's variation.

Each function keeps only what lies at the models' exons, and gives the empty value where its source is not in use.
"""

import re
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from aloft_builder.genes.alleles import Sites, around_exons, contigs_of
from aloft_builder.sources import Sources
from aloft_builder.sources.big_wig import BIG_WIG, BigFile
from aloft_builder.sources.delimited import opened, reading
from aloft_builder.sources.genome_files import fasta_records
from aloft_builder.sources.streams import blocks_of
from aloft_core.arrays import Array, Spans, expand, take
from aloft_core.consequence.stops import on_strand
from aloft_core.consequence.truncations import key_bases, key_locus, substitution_key
from aloft_core.errors import SourceError
from aloft_core.genes.codons import CODONS, NUCLEAR_CODE, STOP
from aloft_core.genes.gene_models import SPLICE_SITE, GeneModels
from aloft_core.genes.genome import ORIGIN, SLOT, Assembly, contig_named
from aloft_core.genes.sequence import FLANK, UNKNOWN, Sequence, encode
from aloft_core.model.gene_columns import VARIATION_COLUMNS

_AMINO_ACIDS = np.array([NUCLEAR_CODE[codon] for codon in CODONS])
_ANCESTOR = re.compile(r"ANCESTOR_for_\w+:(?P<assembly>[^:]*):(?P<name>[^:]+):(?P<start>\d+):")
_MOST_REF_MISMATCHES = 0.05
_SUBSTITUTION_KEYS = 4 * 4
"""At one locus: one for each REF and ALT."""
_BLOCK = 1 << 22


def segdups(sources: Sources, models: GeneModels) -> Spans:
    spans = _spans(sources.table("segdups"))
    near = around_exons(models, FLANK).covered(spans.start, spans.end) > 0
    return Spans.merging(spans.start[near], spans.end[near])


def whole_exons_in(spans: Spans, models: GeneModels) -> Spans:
    """The exons, with their splice sites, that lie at least half in these spans."""
    start, end = models.exons.start, models.exons.end
    inside = 2 * spans.covered(start, end) >= end - start
    return Spans.merging(start[inside] - SPLICE_SITE, end[inside] + SPLICE_SITE)


def constrained(sources: Sources, models: GeneModels) -> Spans:
    """The parts of transcripts in GERP elements, in the coordinates of `Exons.before`."""
    if "gerp_elements" not in sources:
        return Spans.empty()
    table = sources.table("gerp_elements")
    # Elsewhere a gap would read as "not constrained". Alignments of mammals leave out Y and MT.
    if lacking := [contig for contig in contigs_of(models) if contig not in {*table["chrom"].unique(), "Y", "MT"}]:
        raise SourceError(f"gerp_elements: it has no elements on chromosome {', '.join(lacking)}")
    elements = _spans(table)
    exons = models.exons
    exon, element = expand(elements.end.searchsorted(exons.start, "right"), elements.start.searchsorted(exons.end))
    start = np.maximum(elements.start[element], exons.start[exon])
    end = np.minimum(elements.end[element], exons.end[exon])
    forward = np.repeat(models.transcripts.strand > 0, np.diff(models.transcripts.first_exon))[exon]
    first = exons.before[exon] + np.where(forward, start - exons.start[exon], exons.end[exon] - end)
    return Spans.merging(first, first + end - start)


def gerp(sources: Sources, models: GeneModels) -> tuple[Spans, Array]:
    """The exons with their splice sites, and the score of each base there."""
    if "gerp" not in sources:
        return Spans.empty(), np.zeros(0, np.float16)
    spans = around_exons(models, SPLICE_SITE)
    path = sources.path("gerp")
    scores = np.full(spans.before[-1], np.nan, np.float16)
    with reading("gerp", [path]):
        track = BigFile(path, BIG_WIG)
        for chromosome in track.chromosomes:
            contig = contig_named(chromosome.name)
            length = chromosome.length
            # UCSC's hg19 has another mitochondrial sequence.
            if contig is None or (contig == "MT" and length != sources.assembly.lengths["MT"]):
                continue
            if length == sources.assembly.other.lengths[contig] != sources.assembly.lengths[contig]:
                raise ValueError(f"it is on {sources.assembly.other}, not {sources.assembly}")
            for start, end, before in _on_contig(spans, contig):
                scores[before : before + end - start] = track.values(chromosome, start, end)
    return spans, scores


def ancestral(sources: Sources, models: GeneModels) -> Sequence:
    """The ancestral base at the exons and their splice sites, from Ensembl's archive or from one FASTA."""
    if "ancestral" not in sources:
        return Sequence.empty()
    spans = around_exons(models, SPLICE_SITE)
    path = sources.path("ancestral")
    codes = np.full(spans.before[-1], UNKNOWN, np.uint8)
    with reading("ancestral", [path]):
        records = 0
        for contig, first, bases in _ancestral_records(path, sources.assembly):
            records += 1
            for start, end, before in _on_contig(spans, contig):
                piece = bases[max(start - first, 0) : max(end - first, 0)]
                codes[before + max(first - start, 0) :][: len(piece)] = piece
        if not records:
            raise ValueError("it has no FASTA record of a chromosome")
    return Sequence.packing(spans, codes)


def variation(
    models: GeneModels, sequence: Sequence, sites: Sites, gerp: tuple[Spans, Array], constrained: Spans
) -> pd.DataFrame:
    """`VARIATION_COLUMNS`, a row for each gene. NaN where a source, or the sequence, is lacking."""
    reference = models.genes.reference
    table = {name: np.full(len(reference), np.nan) for name in VARIATION_COLUMNS}
    coding = 3 * models.transcripts.residues[reference]
    if len(constrained):
        start = models.coding_origin(reference)
        table["coding_constrained"] = constrained.covered(start, start + coding) / coding
    slots = models.genes.start // SLOT
    for slot in np.intersect1d(sequence.spans.start // SLOT, np.unique(key_locus(sites.key) // SLOT)):
        genes = np.flatnonzero(slots == slot)
        snps = _coding_snps(models, sequence, sites, genes)
        snps["gerp"] = take(gerp[1], gerp[0].index(snps["locus"].to_numpy()), np.nan).astype(float)
        snps["constrained"] = constrained.index(snps["along"].to_numpy()) >= 0 if len(constrained) else np.nan
        for kind in ("synonymous", "nonsynonymous"):
            by_gene = snps[snps[kind]].groupby("gene")
            for summary, total in (("density", by_gene.size()), ("heterozygosity", by_gene["heterozygosity"].sum())):
                table[f"{kind}_{summary}"][genes] = total.reindex(genes, fill_value=0) / coding[genes]
            for summary in ("gerp", "constrained"):
                table[f"{kind}_{summary}"][genes] = by_gene[summary].mean().reindex(genes)
    return pd.DataFrame(table)


def _coding_snps(models: GeneModels, sequence: Sequence, sites: Sites, genes: Array) -> pd.DataFrame:
    """The SNPs in these genes' reference transcripts. A stop-gain is neither synonymous nor nonsynonymous."""
    reference = models.genes.first_transcript[genes]
    which, into = expand(np.zeros(len(genes), np.int64), 3 * models.transcripts.residues[reference])
    transcript = reference[which]
    offset = models.transcripts.cds_start[transcript] + into
    locus = models.locus_at(transcript, offset)
    genomic = sequence.codes(locus)
    codons = on_strand(models, transcript, genomic).reshape(-1, 3)

    # At one locus, the keys of substitutions come before all others.
    lowest = substitution_key(locus, np.zeros_like(locus), np.zeros_like(locus))
    base, site = expand(sites.key.searchsorted(lowest), sites.key.searchsorted(lowest + _SUBSTITUTION_KEYS))
    _, ref, alt = key_bases(sites.key[site])
    readable = (codons[base // 3] != UNKNOWN).all(axis=1)
    agrees = readable & (ref == genomic[base])
    if readable.sum() - agrees.sum() > _MOST_REF_MISMATCHES * readable.sum():
        raise SourceError("gnomad_sites: its REF bases disagree with the genome; is it on another assembly?")
    base = base[agrees]
    site = site[agrees]
    alt = alt[agrees]

    changed = codons[base // 3]
    changed[np.arange(len(base)), base % 3] = on_strand(models, transcript[base], alt)
    before, after = (_AMINO_ACIDS[codon @ np.array([16, 4, 1])] for codon in (codons[base // 3], changed))
    frequency = sites.frequency[site].astype(float)
    return pd.DataFrame(
        {
            "gene": genes[which[base]],
            "locus": locus[base],
            "along": models.origin(transcript[base]) + offset[base],
            "heterozygosity": 2 * frequency * (1 - frequency),
            "synonymous": (after == before) & (after != STOP),
            "nonsynonymous": (after != before) & (after != STOP),
        }
    )


def _spans(table: pd.DataFrame) -> Spans:
    origin = table["chrom"].map(ORIGIN).to_numpy(np.int64)
    return Spans.merging(origin + table["start"].to_numpy(), origin + table["end"].to_numpy())


def _on_contig(spans: Spans, contig: str) -> Iterable[tuple[int, int, int]]:
    """Each span's start and end on a contig, and the total length of the spans before it."""
    origin = ORIGIN[contig]
    rows = slice(*spans.start.searchsorted([origin, origin + SLOT]))
    columns = spans.start[rows] - origin, spans.end[rows] - origin, spans.before[rows]
    return zip(*(column.tolist() for column in columns), strict=True)


def _ancestral_records(path: Path, assembly: Assembly) -> Iterator[tuple[str, int, Array]]:
    """The contig, 0-based start and bases of each record. Ensembl's headers give the place; others only a name."""
    for name, blocks in fasta_records(_fasta_text(path)):
        match = _ANCESTOR.match(name)
        if match and match["assembly"] == assembly.other:
            raise ValueError(f"it is on {assembly.other}, not {assembly}")
        if (contig := contig_named(match["name"] if match else name)) and len(bases := encode(b"".join(blocks))):
            yield contig, int(match["start"]) - 1 if match else 0, bases


def _fasta_text(path: Path) -> Iterator[bytes]:
    with opened(path) as stream:
        if not {".tar", ".tgz"} & set(path.suffixes):
            yield from blocks_of(stream, _BLOCK)
            return
        with tarfile.open(fileobj=stream, mode="r|") as archive:
            for member in archive:
                if member.name.endswith(".fa") and (file := archive.extractfile(member)):
                    yield from blocks_of(file, _BLOCK)
