"""Match the genes and transcripts of two sets of gene models, by ID or else by position."""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from typing import Self, TypeVar

import numpy as np
import pandas as pd

from aloft_builder.genes.known_bases import coding_ends
from aloft_builder.sources.manifest import UnusableSourceError
from aloft_core.arrays import Array, offsets, take
from aloft_core.genes.gene_models import Exons, GeneModels, Genes, Transcripts, contig_at, exon_keys
from aloft_core.genes.genome import ORIGIN
from aloft_core.knowledge.annotation import Annotation
from aloft_schema.release.reader import Release

Columns = TypeVar("Columns", Genes, Transcripts, Exons)
_SAMPLED_CODONS = 20
_ENOUGH_GENES = 100
_LEAST_MATCHED = 0.25
"""On any real autosome, each source matches at least about two thirds of the genes."""


@dataclass(frozen=True)
class BuiltIn:
    """The data that a build falls back on, matched to its gene models. For an update, that is what is installed."""

    annotation: Annotation
    names: pd.DataFrame
    """Its table `gene_names`."""
    gene: Array
    """For each gene of the build, its row in the built-in data, or -1."""
    transcript: Array
    """For each transcript, the row of one with the same protein, or -1."""

    @classmethod
    def matched_to(cls, models: GeneModels, release: Release) -> Self:
        theirs = release.annotation.models
        same_transcripts = same_proteins(models, theirs, in_place=True)
        return cls(release.annotation, names_of(release), same_genes(models, theirs), same_transcripts)


def names_of(release: Release) -> pd.DataFrame:
    """Its table `gene_names`."""
    return pd.DataFrame(release.query("SELECT name, rank, gene FROM gene_names"), columns=["name", "rank", "gene"])


def index_in(names: Array, wanted: Array) -> Array:
    """The first index of each wanted name in `names`, or -1."""
    index = pd.Index(names, dtype=object)
    first = np.flatnonzero(~index.duplicated())
    return take(first, index[first].get_indexer(pd.Index(wanted, dtype=object)), -1)


def is_among(names: pd.Series | Array, others: Collection[str]) -> Array:
    """`isin` for many strings. On a column of pandas' own string type, it is over ten times slower."""
    return pd.Index(names, dtype=object).isin(others)


def unversioned(accessions: pd.Series | Array) -> pd.Series:
    return pd.Series(accessions, dtype="str").str.replace(r"\..*", "", regex=True)


def same_genes(ours: GeneModels, theirs: GeneModels, taken: Collection[str] = ()) -> Array:
    """Each gene's row in other models of the same assembly, or -1.

    If its ID is not there, it matches an overlapping gene with its symbol, or else the gene that shares most of its
    codons. A gene there is not matched again if its ID is one of ours or is `taken`.
    """
    same = index_in(theirs.genes.id, ours.genes.id)
    is_free = ~is_among(theirs.genes.id, [*ours.genes.id.tolist(), *taken])
    unmatched = np.flatnonzero(same < 0)
    votes = _shared_codons(ours, unmatched, theirs)
    votes = votes[is_free[votes["there"]] & (2 * votes["codons"] >= _SAMPLED_CODONS)]
    which, there = theirs.genes_over(ours.genes.start[unmatched], ours.genes.end[unmatched])
    alike = is_free[there] & (theirs.genes.symbol[there] == ours.genes.symbol[unmatched[which]])
    same_symbol = pd.DataFrame({"gene": unmatched[which[alike]], "there": there[alike]})
    best = pd.concat([same_symbol, votes.sort_values("codons", ascending=False, kind="stable")])
    best = best.drop_duplicates("gene").drop_duplicates("there")
    same[best["gene"].to_numpy(np.int64)] = best["there"]
    return same


def _shared_codons(ours: GeneModels, genes: Array, theirs: GeneModels) -> pd.DataFrame:
    """Sample codons from each gene's first transcript, and count those that each of their genes reads in frame."""
    transcript = np.repeat(ours.genes.reference[genes], _SAMPLED_CODONS)
    step = np.tile(np.arange(_SAMPLED_CODONS), len(genes))
    offset = ours.transcripts.cds_start[transcript] + 3 * (
        step * ours.transcripts.residues[transcript] // _SAMPLED_CODONS
    )
    sample, other, other_offset = theirs.coding_pairs(ours.locus_at(transcript, offset))
    in_frame = (other_offset - theirs.transcripts.cds_start[other]) % 3 == 0
    in_frame &= theirs.transcripts.strand[other] == ours.transcripts.strand[transcript[sample]]
    pairs = {"gene": ours.transcripts.gene[transcript[sample]], "there": theirs.transcripts.gene[other], "at": sample}
    shared: pd.DataFrame = pd.DataFrame(pairs)[in_frame]
    return shared.groupby(["gene", "there"])["at"].nunique().reset_index(name="codons")


def same_proteins(ours: GeneModels, theirs: GeneModels, *, in_place: bool) -> Array:
    """For each transcript, one in other models whose protein is as long, or -1.

    It has the same ID, or the same RefSeq accession, or, if the models are `in_place` on one assembly, the same ends.
    """

    def described(models: GeneModels) -> pd.DataFrame:
        transcripts = models.transcripts
        (low, high) = coding_ends(models)
        accession = unversioned(transcripts.refseq).replace("", None)
        columns = {"id": transcripts.id, "accession": accession, "low": low, "high": high}
        return pd.DataFrame(columns | {"residues": transcripts.residues})

    here = described(ours)
    there = described(theirs).reset_index()
    same = np.full(len(ours.transcripts.id), -1)
    for key in [["id"], ["accession"], *([["low", "high"]] if in_place else [])]:
        on = [*key, "residues"]
        found = here.merge(there.dropna(subset=on).drop_duplicates(on), "left", on)["index"]
        same = np.where(same >= 0, same, found.fillna(-1).to_numpy(np.int64))
    return same


def on_contigs(models: GeneModels, contigs: Collection[str]) -> GeneModels:
    """The gene models of some contigs."""
    gene = np.isin(contig_at(models.genes.start), list(contigs))
    transcript = gene[models.transcripts.gene]
    exons_of = np.diff(models.transcripts.first_exon)
    genes = _rows(models.genes, gene, first_transcript=offsets(np.diff(models.genes.first_transcript)[gene]))
    transcripts = _rows(models.transcripts, transcript, first_exon=offsets(exons_of[transcript]))
    exon = np.repeat(transcript, exons_of)
    exons = _rows(models.exons, exon, before=offsets(np.diff(models.exons.before)[exon]))
    return GeneModels(
        genes,
        replace(transcripts, gene=(np.cumsum(gene, dtype=np.int32) - 1)[transcripts.gene]),
        replace(exons, key=exon_keys(transcripts.first_exon, transcripts.strand, exons.start, exons.end)),
    )


def _rows(columns: Columns, kept: Array, **given: Array) -> Columns:
    rest = {field.name: getattr(columns, field.name)[kept] for field in fields(columns) if field.name not in given}
    return replace(columns, **rest, **given)


def require_match(source: str, matched: Array, models: GeneModels, has_name: Array) -> None:
    """Only named genes on autosomes count: several sources leave out the rest, and a custom genome may have none."""
    matched = matched[has_name & (models.genes.start < ORIGIN["X"])]
    if len(matched) >= _ENOUGH_GENES and matched.mean() < _LEAST_MATCHED:
        cause = f"it matches only {matched.sum():,} of {len(matched):,} genes"
        advice = f"Is it the right file, and whole? Or leave it out with --without {source}"
        raise UnusableSourceError(source, cause, f"{cause}. {advice}")
