"""Lay the sources of a build over the built-in data, into the annotation that features are read from."""

import sys
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from aloft_builder.genes import alleles, tracks
from aloft_builder.genes.carrying import BuiltIn, on_contigs
from aloft_builder.genes.clinvar import clinvar
from aloft_builder.genes.curation import curated
from aloft_builder.genes.facts import gene_facts
from aloft_builder.genes.fasta import Genome, whole_contigs
from aloft_builder.genes.gene_facts import Knowledge
from aloft_builder.genes.gene_models import coding_transcripts, with_codons_read
from aloft_builder.genes.gene_names import gene_names
from aloft_builder.genes.joins import require_match
from aloft_builder.genes.known_bases import Bases, CodingBases, filled, masked_genes
from aloft_builder.genes.mane import listed_mane, models_with_mane
from aloft_builder.genes.regions import carried_regions, overlaid, protein_regions
from aloft_builder.genes.sequence_checks import checked_against
from aloft_builder.sources import Sources
from aloft_builder.sources.arrivals import Arrivals
from aloft_builder.workers import Workers, wait_for
from aloft_core.arrays import Array, Spans
from aloft_core.errors import SourceError
from aloft_core.genes.annotation import Annotation, GeneFacts
from aloft_core.genes.fact_columns import SEQUENCE_KNOWN
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.genome import CONTIGS, Assembly
from aloft_core.genes.regions import RegionKind, Regions
from aloft_core.genes.sequence import Sequence
from aloft_schema.release.built_in import built_in_release
from aloft_schema.release.reader import Release


class Reading(NamedTuple):
    """All that a release holds besides its model and its stops."""

    annotation: Annotation
    names: dict[str, Array]
    """The columns of the table `gene_names`."""
    contigs: dict[str, int]
    known_share: float
    masked: dict[str, float]


def read_sources(arrivals: Arrivals, only: Collection[str], built_in: Release, pool: Workers) -> Reading:
    """On these contigs, or else on all that both the genome and the gene models have."""
    sources, under = arrivals.sources, built_in.annotation
    genome = Genome(sources.path("fasta"), sources.assembly, only or CONTIGS)
    for note in genome.notes:
        print(note, file=sys.stderr)
    _require(only, genome.lengths, f"{genome.path} has no")
    models = _gene_models(sources, genome, under)
    contigs = {contig: genome.lengths[contig] for contig in alleles.contigs_of(models)}
    _require(only, contigs, "the gene models have no coding transcript on")
    return annotate(arrivals, models, genome, contigs, Bases(under.sequence, under.from_mrna), built_in, pool)


def _require(wanted: Collection[str], found: Collection[str], complaint: str) -> None:
    if lacking := [contig for contig in wanted if contig not in found]:
        raise SourceError(f"{complaint} chromosome {', '.join(lacking)}")


def _gene_models(sources: Sources, genome: Genome, built_in: Annotation) -> GeneModels:
    if "gtf" not in sources:
        if "mane" in sources:
            raise SourceError("mane: it marks transcripts as they are read from a GTF; add --gtf FILE or --include gtf")
        return on_contigs(built_in.models, genome.lengths)
    coding = with_codons_read(coding_transcripts(sources.path("gtf"), genome.lengths), genome, sources.assembly)
    grch38 = built_in_release(Assembly.GRCH38).annotation.models
    mane = sources.table("mane") if "mane" in sources else listed_mane(built_in.refseq, grch38)
    return models_with_mane(coding, sources.assembly, mane, built_in.refseq, grch38)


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
    absent = whole_contigs({contig: length for contig, length in contigs.items() if contig not in genome.lengths})
    bases, own = filled(genome, models, backup, (genome.chromosomes & whole_contigs(contigs)) | absent)
    checked = pool.start(checked_against, models, bases.sequence)

    built_in = BuiltIn.under(models, release) if release else None
    names = arrivals.read(lambda sources: gene_names(sources, models, built_in))
    facts = arrivals.read(lambda sources: gene_facts(sources, models, names, built_in))
    facts = _for_the_forests(arrivals.sources, models, facts, built_in)
    regions = arrivals.read(lambda sources: _regions(sources, models, facts, built_in))
    known_alleles = arrivals.read(lambda sources: clinvar(sources, models, built_in.annotation if built_in else None))
    wait_for("Joining sources", [checked])
    bare = Annotation(checked.result(), facts, regions, bases.sequence, bases.from_mrna, clinvar=known_alleles)
    tracked = arrivals.read(lambda sources: _with_tracks(bare, sources, built_in))
    annotation = arrivals.read(lambda sources: curated(tracked, sources, names, built_in))

    coding = CodingBases(models)
    known = coding.covered_by(bases.sequence.spans)
    return Reading(
        _with_features(annotation, {SEQUENCE_KNOWN.name: np.floor(1e4 * known / coding.total) / 1e4}),
        {"name": np.array(names["name"], str)}
        | {column: names[column].to_numpy(np.int32) for column in ("rank", "gene")},
        contigs,
        known_share=float(np.floor(1e4 * known.sum() / coding.total.sum()) / 1e4),
        masked=masked_genes(models, genome, own, bases.sequence.spans),
    )


def _regions(sources: Sources, models: GeneModels, facts: GeneFacts, built_in: BuiltIn | None) -> Regions:
    fresh = protein_regions(sources, models)
    reference = models.genes.reference
    for source, kind in (("pfam", RegionKind.PFAM), ("disorder", RegionKind.DISORDER)):
        if source in sources:
            first, last = fresh.ending_after(kind, reference, 0)
            require_match(source, first < last, models, facts.name != b"")
    if built_in is None:
        return fresh
    return overlaid(fresh, carried_regions(built_in.annotation.regions, built_in.transcript, models))


def _with_tracks(annotation: Annotation, sources: Sources, built_in: BuiltIn | None = None) -> Annotation:
    """With the values along the genome, those of single alleles, and the gene features that come from them."""
    models = annotation.models
    sites, gerp = alleles.read_sites(sources, models), tracks.gerp(sources, models)
    constrained = tracks.constrained(sources, models)
    variation = tracks.variation(models, annotation.sequence, sites, gerp=gerp, constrained=constrained)
    segdups = built_in.annotation.segdups if built_in else Spans.empty()
    return replace(
        _with_features(annotation, variation),
        ancestral=tracks.ancestral(sources, models),
        gerp_spans=gerp[0],
        gerp=gerp[1],
        constrained=constrained,
        segdups=tracks.segdups(sources, models) if "segdups" in sources else segdups,
        frequency=alleles.frequency(sites, models),
        homozygotes=alleles.homozygotes(sources, models, sites),
    )


def _with_features(annotation: Annotation, columns: pd.DataFrame | Mapping[str, object]) -> Annotation:
    facts, table = annotation.facts, pd.DataFrame(columns)
    names = np.append(facts.feature_names, np.array(table.columns, str))
    features = np.hstack([facts.features, table.to_numpy(np.float32)])
    return replace(annotation, facts=replace(facts, feature_names=names, features=features))


def _for_the_forests(sources: Sources, models: GeneModels, facts: GeneFacts, built_in: BuiltIn | None) -> GeneFacts:
    """The gene features that the single-stage forests read."""
    if built_in:
        old, row = built_in.annotation.facts, built_in.gene
    else:
        sample = Sources.load(sources.assembly, Path("tests/sample-sources.toml"))
        old, row = Knowledge(sample).facts(models.genes), np.arange(len(facts.name))
    from aloft_core.model.gene_columns import GENE_COLUMNS

    theirs = pd.DataFrame(old.features, columns=old.feature_names)[list(GENE_COLUMNS)].reindex(row)
    ours = pd.DataFrame(facts.features, columns=facts.feature_names)
    table = ours.assign(**theirs.drop(columns=["loeuf", "paralog_count", "mirnas"]).reset_index(drop=True))
    table = table.fillna(ours)
    return replace(facts, feature_names=np.array(table.columns, str), features=np.ascontiguousarray(table, np.float32))


def build_annotation(
    sources: Sources, models: GeneModels, sequence: Sequence | None = None, facts: GeneFacts | None = None
) -> Annotation:
    """For training and `predict`."""
    facts, regions = facts or Knowledge(sources).facts(models.genes), protein_regions(sources, models)
    bare = Annotation(models, facts, regions, sequence or Sequence.empty(), clinvar=clinvar(sources, models))
    return _with_tracks(bare, sources)
