"""Lay the sources of a build over the built-in data, into the annotation that features are read from."""

import sys
from collections.abc import Collection, Mapping
from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from aloft_builder.genes import alleles, tracks
from aloft_builder.genes.carrying import BuiltIn
from aloft_builder.genes.clinvar import clinvar
from aloft_builder.genes.curation import curated
from aloft_builder.genes.facts import gene_facts
from aloft_builder.genes.fasta import Genome, whole_contigs
from aloft_builder.genes.gene_models import CodingTranscripts, coding_transcripts
from aloft_builder.genes.gene_names import gene_names
from aloft_builder.genes.joins import require_match
from aloft_builder.genes.known_bases import Bases, CodingBases, filled, masked_genes
from aloft_builder.genes.mane import load_gene_models
from aloft_builder.genes.regions import carried_regions, overlaid, protein_regions
from aloft_builder.genes.sequence_checks import checked_against
from aloft_builder.sources import Sources
from aloft_builder.sources.arrivals import Arrivals
from aloft_core.arrays import Array, Spans
from aloft_core.errors import SourceError
from aloft_core.genes.annotation import Annotation, GeneFacts
from aloft_core.genes.fact_columns import SEQUENCE_KNOWN
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.genome import CONTIGS
from aloft_core.genes.known_alleles import ClinVar
from aloft_core.genes.regions import RegionKind, Regions
from aloft_schema.release.reader import Release
from aloft_schema.workers import Workers, wait_for


class Reading(NamedTuple):
    """All that a release holds besides its model and its stops."""

    annotation: Annotation
    names: dict[str, Array]
    """The columns of the table `gene_names`."""
    contigs: dict[str, int]
    known_share: float
    masked: dict[str, float]


def start_parsing_gtf(sources: Sources, only: Collection[str], pool: Workers) -> Future[CodingTranscripts] | None:
    """The user's GTF, if any. It takes as long as the genome, so it is read before the genome's contigs are known."""
    return pool.start(coding_transcripts, sources.path("gtf"), only or CONTIGS) if "gtf" in sources.named() else None


def read_sources(
    arrivals: Arrivals, only: Collection[str], gtf: Future[CodingTranscripts] | None, built_in: Release, pool: Workers
) -> Reading:
    """On these contigs, or else on all that both the genome and the gene models have."""
    sources, under = arrivals.sources, built_in.annotation
    genome = Genome(sources.path("fasta"), sources.assembly, only or CONTIGS)
    for note in genome.notes:
        print(note, file=sys.stderr)
    _require(only, genome.lengths, f"{genome.path} has no")
    models = load_gene_models(sources, genome.lengths, genome, gtf.result() if gtf else None)
    contigs = {contig: genome.lengths[contig] for contig in alleles.contigs_of(models)}
    _require(only, contigs, "the gene models have no coding transcript on")
    return annotate(arrivals, models, genome, contigs, Bases(under.sequence, under.from_mrna), built_in, pool)


def _require(wanted: Collection[str], found: Collection[str], complaint: str) -> None:
    if lacking := [contig for contig in wanted if contig not in found]:
        raise SourceError(f"{complaint} chromosome {', '.join(lacking)}")


def annotate(
    arrivals: Arrivals,
    models: GeneModels,
    genome: Genome,
    contigs: dict[str, int],
    backup: Bases,
    release: Release | None,
    pool: Workers,
) -> Reading:
    """The backup's bases fill the genome's gaps. The built-in `release` is None while it is itself being made."""
    at_start, built_in_clinvar = arrivals.sources, release.annotation.clinvar if release else None
    regions_task = pool.start(protein_regions, at_start, models)
    clinvar_task = pool.start(clinvar, at_start, models, built_in_clinvar)
    absent = whole_contigs({contig: length for contig, length in contigs.items() if contig not in genome.lengths})
    bases, own = filled(genome, models, backup, (genome.chromosomes & whole_contigs(contigs)) | absent)
    checked = pool.start(checked_against, models, bases.sequence)

    built_in = BuiltIn.under(models, release) if release else None
    names = arrivals.read(lambda sources: gene_names(sources, models, built_in))
    facts = arrivals.read(lambda sources: gene_facts(sources, models, names, built_in))

    # What the workers made holds unless a source has been dropped since.
    def regions_from(sources: Sources) -> Regions:
        fresh = regions_task.result() if sources is at_start else protein_regions(sources, models)
        return _regions(fresh, sources, models, facts, built_in)

    def clinvar_from(sources: Sources) -> ClinVar:
        return clinvar_task.result() if "clinvar" in sources else clinvar(sources, models, built_in_clinvar)

    regions, known_alleles = arrivals.read(regions_from), arrivals.read(clinvar_from)
    wait_for("Joining sources", [checked])
    bare = Annotation(checked.result(), facts, regions, bases.sequence, bases.from_mrna, clinvar=known_alleles)
    tracked = _with_tracks(bare, arrivals, built_in)
    annotation = arrivals.read(lambda sources: curated(tracked, sources, names, built_in))

    coding = CodingBases(models)
    known = coding.covered_by(bases.sequence.spans)
    return Reading(
        _with_features(annotation, {SEQUENCE_KNOWN.name: _share(known, coding.total)}),
        {"name": np.array(names["name"], str)}
        | {column: names[column].to_numpy(np.int32) for column in ("rank", "gene")},
        contigs,
        known_share=float(_share(known.sum(), coding.total.sum())),
        masked=masked_genes(models, coding, genome.chromosomes - own, bases.sequence.spans),
    )


def _share(part: Array, whole: Array) -> Array:
    """Rounded down, so that 1 means all."""
    return np.asarray(np.floor(1e4 * part / whole) / 1e4)


def _regions(
    fresh: Regions, sources: Sources, models: GeneModels, facts: GeneFacts, built_in: BuiltIn | None
) -> Regions:
    reference = models.genes.reference
    for source, kind in (("pfam", RegionKind.PFAM), ("disorder", RegionKind.DISORDER)):
        if source in sources:
            first, last = fresh.ending_after(kind, reference, 0)
            require_match(source, first < last, models, facts.name != b"")
    if built_in is None:
        return fresh
    return overlaid(fresh, carried_regions(built_in.annotation.regions, built_in.transcript, models))


def _with_tracks(annotation: Annotation, arrivals: Arrivals, built_in: BuiltIn | None) -> Annotation:
    """With the values along the genome, those of single alleles, and the gene features that come from them."""
    models, sources = annotation.models, arrivals.sources
    sites, gerp = alleles.read_sites(sources, models), tracks.gerp(sources, models)
    constrained = tracks.constrained(sources, models)
    variation = tracks.variation(models, annotation.sequence, sites, gerp=gerp, constrained=constrained)
    duplicated = built_in.annotation.segdups if built_in else Spans.empty()
    return replace(
        _with_features(annotation, variation),
        ancestral=tracks.ancestral(sources, models),
        gerp_spans=gerp[0],
        gerp=gerp[1],
        constrained=constrained,
        segdups=arrivals.read(lambda sources: tracks.segdups(sources, models) if "segdups" in sources else duplicated),
        frequency=alleles.frequency(sites, models),
        homozygotes=arrivals.read(lambda sources: alleles.homozygotes(sources, models, sites)),
    )


def _with_features(annotation: Annotation, columns: pd.DataFrame | Mapping[str, object]) -> Annotation:
    facts, table = annotation.facts, pd.DataFrame(columns)
    names = np.append(facts.feature_names, np.array(table.columns, str))
    features = np.hstack([facts.features, table.to_numpy(np.float32)])
    return replace(annotation, facts=replace(facts, feature_names=names, features=features))
