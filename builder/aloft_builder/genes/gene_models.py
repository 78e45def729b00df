"""From an annotation file to the core's gene models: coding sequences, MANE, and the order of preference."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from aloft_builder.genes.fasta import Genome
from aloft_builder.genes.gtf import read_annotation
from aloft_builder.genes.present_genes import regrouped
from aloft_core.arrays import Array, offsets
from aloft_core.consequence.splicing import SMALL_INTRON
from aloft_core.consequence.stops import all_codons, residues_at
from aloft_core.errors import SourceError
from aloft_core.flags import Flag
from aloft_core.genes.codons import STOP
from aloft_core.genes.gene_models import Exons, GeneModels, Genes, Transcripts, contig_at, reading_key
from aloft_core.genes.genome import CONTIGS, SLOT, Assembly
from aloft_core.terms import Mane

_FLAG_OF_CONTIG = {"X": Flag.SEX_CHROMOSOME, "Y": Flag.SEX_CHROMOSOME, "MT": Flag.MITOCHONDRIAL}
_SELENOPROTEINS = (
    "SELENO[FHIKMNOPSTVW]|GPX[1-46]|TXNRD[1-3]|DIO[1-3]|SEPHS2|MSRB1|SEP(15|[NPW]1)|SEL[KMOTV]|VIMP|EPT1|C11orf31"
)
"""The 25 human genes, by their present symbols and by those of GRCh37's gene models."""


class CodingTranscripts(NamedTuple):
    """The coding transcripts of an annotation file, before they are ranked by MANE."""

    table: pd.DataFrame
    exons: pd.DataFrame

    def on(self, contigs: Collection[str]) -> "CodingTranscripts":
        table = self.table[np.isin(contig_at(self.table.start.to_numpy()), list(contigs))]
        return CodingTranscripts(table, self.exons[self.exons.transcript.isin(table.index)])

    def plus(self, more: "CodingTranscripts") -> "CodingTranscripts":
        shift = self.table.index.max() + 1
        table = more.table.set_axis(more.table.index + shift)
        exons = more.exons
        exons = exons.assign(transcript=exons.transcript + shift)
        return CodingTranscripts(pd.concat([self.table, table]), pd.concat([self.exons, exons]))


def coding_transcripts(gtf: Path, contigs: Collection[str]) -> CodingTranscripts:
    return coding_from(*read_annotation(gtf, contigs), str(gtf))


def coding_from(transcripts: pd.DataFrame, parts: pd.DataFrame, source: str) -> CodingTranscripts:
    """From the two tables of `read_annotation`. Errors name their `source`."""
    exons = _in_reading_order(parts[parts.feature == "exon"])
    if len(without_exons := transcripts.id[~transcripts.index.isin(exons.transcript)]):
        raise SourceError(f"{source} has a CDS without exons, in {without_exons.iloc[0]}")
    # A duplicated exon row would shift every codon after it.
    overlaps = (exons.transcript.diff() == 0) & (exons.start < exons.end.shift()) & (exons.end > exons.start.shift())
    if len(broken := exons.transcript[overlaps | (exons.length <= 0)]):
        raise SourceError(
            f"{source} has exons that overlap or end before they start, in {transcripts.id[broken.iloc[0]]}"
        )
    table = _with_coding_sequence(transcripts.join(_extents(exons)), exons, parts)
    return CodingTranscripts(table, exons[["transcript", "strand", "start", "end", "along"]])


def gene_models(coding: CodingTranscripts, assembly: Assembly, mane: pd.DataFrame | None = None) -> GeneModels:
    """A pseudoautosomal gene is kept once, on X.

    `mane` has the columns `transcript`, `refseq`, `status` and `gene_id`. Where it has `residues`, a transcript
    counts as MANE only if its protein is that long.
    """
    table = _without_empty_or_par_y(coding.table, assembly)
    if table.empty:
        raise SourceError("the gene models have no coding transcript but Y's copies of genes that are kept on X")
    table = _in_order_of_preference(_with_mane(_with_unique_ids(table), mane))
    return _as_arrays(table.assign(flags=_flags(table, assembly), isoform=_isoforms(table)), coding.exons)


def with_codons_from_genome(coding: CodingTranscripts, genome: Genome, assembly: Assembly) -> CodingTranscripts:
    """Read from the genome what Ensembl's GFF3 does not mark: start codons, stop codons and selenocysteines."""
    if not coding.table.unmarked.any():
        return coding
    table = _without_empty_or_par_y(coding.table, assembly)
    guessed = gene_models(coding._replace(table=table), assembly)
    sequence = genome.around_exons(guessed)
    transcript = pd.Index(guessed.transcripts.id).get_indexer(pd.Index(_with_unique_ids(table).id))

    first, last = (residues_at(guessed, sequence, transcript, at) for at in (0 * transcript, table.residues.to_numpy()))
    # After a UTR, a start codon need not be ATG.
    has_start = table.has_start & ((first == "M") | (table.cds_start > 0))
    has_stop = table.has_stop & (last == STOP)
    selenoprotein, position = all_codons(guessed, transcript[table.symbol.str.fullmatch(_SELENOPROTEINS)])
    with_stop = selenoprotein[residues_at(guessed, sequence, selenoprotein, position) == STOP]
    return coding._replace(
        table=table.assign(
            residues=table.residues + (table.has_stop & ~has_stop),
            has_start=has_start,
            has_stop=has_stop,
            complete=table.complete & has_start & has_stop,
            selenoprotein=table.selenoprotein | np.isin(transcript, with_stop),
        )
    )


def _with_unique_ids(table: pd.DataFrame) -> pd.DataFrame:
    """An ID that is used on a second chromosome, as after a lift-over, gets that chromosome's name as a suffix."""
    slot = table.start // SLOT
    for column in ("id", "gene_id"):
        is_reused = slot != slot.groupby(table[column]).transform("min")
        table = table.assign(**{column: table[column].mask(is_reused, table[column] + "_" + np.array(CONTIGS)[slot])})
    if len(twice := table.id[table.id.duplicated()]):
        raise SourceError(f"the gene models have two versions of transcript {twice.iloc[0]}")
    return table


def _in_reading_order(parts: pd.DataFrame) -> pd.DataFrame:
    """Parts from 5' to 3', each with its length and the total length of those before it."""
    parts = parts.assign(along=parts.start * parts.strand, length=parts.end - parts.start)
    parts = parts.sort_values(["transcript", "along"])
    return parts.assign(before=parts.groupby("transcript").length.cumsum() - parts.length)


def _extents(exons: pd.DataFrame) -> pd.DataFrame:
    grouped = exons.groupby("transcript", sort=False)
    return grouped.agg(start=("start", "min"), end=("end", "max"), exons=("start", "size"), length=("length", "sum"))


def _with_coding_sequence(table: pd.DataFrame, exons: pd.DataFrame, parts: pd.DataFrame) -> pd.DataFrame:
    cds = _in_reading_order(parts[parts.feature == "CDS"])
    first = cds.drop_duplicates("transcript").set_index("transcript").reindex(table.index)
    phase = first.phase.astype(int)
    cds = cds.assign(gap=(cds.groupby("transcript").phase.transform("first") - cds.before) % 3 != cds.phase)

    def having(feature: str) -> Array:
        return table.index.isin(parts.transcript[parts.feature == feature])

    # A GFF3's CDS includes the stop codon, and Ensembl's has no rows for codons at all.
    gff3 = table.gff3.to_numpy(bool)
    unmarked = gff3 & ~parts.feature.isin(["start_codon", "stop_codon"]).any()
    coding = cds.groupby("transcript").length.sum().reindex(table.index) - phase
    has_start = having("start_codon") | unmarked & (phase == 0) & ~table.start_not_found.astype(bool)
    has_stop = having("stop_codon") | unmarked & (coding % 3 == 0) & ~table.end_not_found.astype(bool)

    five_prime = np.where(first.strand > 0, first.start, first.end - 1)
    base = exons.transcript.map(pd.Series(five_prime, table.index))
    first_coding_exon = (
        exons[(exons.start <= base) & (base < exons.end)].assign(base=base).drop_duplicates("transcript")
    )
    into = np.where(
        first_coding_exon.strand > 0,
        first_coding_exon.base - first_coding_exon.start,
        first_coding_exon.end - 1 - first_coding_exon.base,
    )
    cds_start = (
        pd.Series((first_coding_exon.before + into).to_numpy(), first_coding_exon.transcript).reindex(table.index)
        + phase
    )
    if cds_start.isna().any():
        raise SourceError(f"the CDS of {table.id[cds_start.isna()].iloc[0]} begins outside its exons")

    residues = np.minimum(coding, table.length - cds_start) // 3 - (gff3 & has_stop)
    # Two coding sequences of one length are the same if their pieces begin at the same loci and the same offsets.
    sense = cds[cds.before < cds.transcript.map(3 * residues + phase)]
    locus_and_offset = (np.where(sense.strand > 0, sense.start, sense.end) << 20) + sense.before.to_numpy()
    pieces = pd.util.hash_array(locus_and_offset)
    signature = pd.Series(pieces).groupby(sense.transcript.to_numpy()).sum().reindex(table.index, fill_value=0)
    return table.assign(
        cds_start=cds_start.astype(int),
        phase=phase,
        residues=residues.astype(int),
        has_start=has_start,
        has_stop=has_stop,
        complete=has_start & has_stop & ~(table.start_not_found | table.end_not_found).astype(bool),
        frame_gap=table.index.isin(cds.transcript[cds.gap]) | has_stop & (coding % 3 != 0),
        selenoprotein=having("Selenocysteine"),
        signature=signature,
        unmarked=unmarked,
    )


def _without_empty_or_par_y(table: pd.DataFrame, assembly: Assembly) -> pd.DataFrame:
    """Drop transcripts with no residue, and those of Y that lie wholly in a pseudoautosomal region."""
    is_copy: pd.Series = assembly.in_par("Y", table.start, table.end)
    return table[(table.residues > 0) & ~is_copy]


def _with_mane(table: pd.DataFrame, mane: pd.DataFrame | None) -> pd.DataFrame:
    if mane is None:
        return table.assign(mane=Mane.NONE, refseq="")
    listed = mane.drop_duplicates("transcript").set_index("transcript").reindex(table.id).set_axis(table.index)
    listed = listed.reindex(columns=["refseq", "status", "gene_id", "symbol", "residues", "aligned_locus"])
    is_mane = listed.status.notna() & (listed.residues.fillna(table.residues) == table.residues)
    # Among near-identical genes, an ID can stand for another copy on GRCh37. RefSeq and the symbol then both disagree.
    is_mane &= listed.aligned_locus.fillna(table.start).between(table.start, table.end) | (
        listed.symbol == table.symbol
    )
    rank = np.where(listed.status.str.contains("select", case=False, na=False), Mane.SELECT, Mane.PLUS_CLINICAL)
    table = table.assign(mane=np.where(is_mane, rank, Mane.NONE), refseq=listed.refseq.where(is_mane, ""))
    return regrouped(table, listed.gene_id.astype("str").where(is_mane, table.get("namesake_gene")))


def _in_order_of_preference(table: pd.DataFrame) -> pd.DataFrame:
    """Genes along the genome. In each: MANE, then complete protein-coding transcripts, then the rest, longest first."""
    table = table.assign(
        gene_start=table.groupby("gene_id").start.transform("min"),
        is_fallback=~(table.complete & (table.biotype == "protein_coding")),
        minus_length=-table.residues,
    )
    table = table.sort_values(["gene_start", "gene_id", "mane", "is_fallback", "minus_length", "id"])
    return table.assign(gene=pd.factorize(table.gene_id)[0])


def _isoforms(table: pd.DataFrame) -> pd.Series:
    """Number each gene's distinct complete CDSs that are at least half as long as its reference CDS."""
    reference = table.groupby("gene").residues.transform("first")
    counted = table[table.complete & (2 * table.residues >= reference)]
    distinct = counted.groupby(["gene", "signature", "residues"], sort=False).ngroup()
    return (distinct - distinct.groupby(counted.gene).transform("min")).reindex(table.index, fill_value=-1)


def _flags(table: pd.DataFrame, assembly: Assembly) -> Array:
    raised = {
        Flag.SINGLE_EXON: table.exons == 1,
        Flag.OFF_MANE: (table.mane == Mane.NONE) & (table.groupby("gene").mane.transform("min") != Mane.NONE),
        Flag.INCOMPLETE_CDS: ~table.complete,
        Flag.NMD_BIOTYPE: table.biotype == "nonsense_mediated_decay",
        Flag.OTHER_BIOTYPE: ~table.biotype.isin(["protein_coding", "nonsense_mediated_decay"]),
        Flag.FRAME_GAP: table.frame_gap,
        Flag.SELENOPROTEIN: table.selenoprotein,
        Flag.PSEUDOAUTOSOMAL: assembly.in_par("X", table.start, table.end),
    }
    by_contig = np.array([_FLAG_OF_CONTIG.get(contig, 0) for contig in CONTIGS], np.int64)
    flags = by_contig[table.start // SLOT]
    for flag, where in raised.items():
        flags[where.to_numpy(bool)] |= flag
    return flags


def _as_arrays(table: pd.DataFrame, exons: pd.DataFrame) -> GeneModels:
    genes = table.groupby("gene").agg(
        id=("gene_id", "first"),
        symbol=("symbol", "first"),
        start=("start", "min"),
        end=("end", "max"),
        transcripts=("start", "size"),
        isoforms=("isoform", "max"),
    )
    return GeneModels(
        Genes(
            id=np.array(genes.id, str),
            symbol=np.array(genes.symbol, str),
            start=genes.start.to_numpy(np.int64),
            end=genes.end.to_numpy(np.int64),
            reach=genes.end.cummax().to_numpy(np.int64),
            first_transcript=offsets(genes.transcripts.to_numpy()),
            isoforms=(genes.isoforms + 1).to_numpy(np.int32),
            former_symbol=np.full(len(genes), ""),
            present_id=np.array(genes.id, bytes),
        ),
        Transcripts(
            id=np.array(table.id, str),
            protein_id=np.array([name.encode() for name in table.protein_id], bytes),
            refseq=np.array(table.refseq, str),
            gene=table.gene.to_numpy(np.int32),
            strand=table.strand.to_numpy(np.int8),
            mane=table.mane.to_numpy(np.int8),
            first_exon=offsets(table.exons.to_numpy()),
            cds_start=table.cds_start.to_numpy(np.int32),
            phase=table.phase.to_numpy(np.int8),
            residues=table.residues.to_numpy(np.int32),
            has_start=table.has_start.to_numpy(bool),
            has_stop=table.has_stop.to_numpy(bool),
            isoform=table.isoform.to_numpy(np.int32),
            flags=table["flags"].to_numpy(np.int64),
        ),
        _exon_arrays(exons.assign(order=table.index.get_indexer(pd.Index(exons.transcript)))),
    )


def _exon_arrays(exons: pd.DataFrame) -> Exons:
    exons = exons[exons.order >= 0].sort_values(["order", "along"])
    transcript, strand, start, end = (exons[name].to_numpy(np.int64) for name in ("order", "strand", "start", "end"))
    key = reading_key(transcript, strand, np.where(strand > 0, start, end - 1))
    small_after = np.append(key[1:] - (key + end - start)[:-1] < SMALL_INTRON, False)
    flags = (small_after | np.roll(small_after, 1)) * Flag.SMALL_INTRON
    return Exons(start, end, offsets(end - start), key, flags.astype(np.int32))
