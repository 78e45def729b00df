"""Join all sources into the annotation that features are read from."""

import sys
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from aloft_builder.genes import alleles, tracks
from aloft_builder.genes.clinvar import clinvar
from aloft_builder.genes.curation import curated
from aloft_builder.genes.fasta import Genome, checked_against
from aloft_builder.genes.gene_facts import Knowledge, gene_facts
from aloft_builder.genes.gene_models import coding_transcripts, gene_models, load_mane, with_codons_read
from aloft_builder.genes.regions import protein_regions
from aloft_builder.sources import Sources, gene_ids
from aloft_builder.workers import Workers, wait_for
from aloft_core.arrays import Array
from aloft_core.errors import SourceError
from aloft_core.genes.annotation import Annotation, GeneFacts
from aloft_core.genes.gene_models import GeneModels, Genes
from aloft_core.genes.genome import CONTIGS
from aloft_core.genes.regions import Regions
from aloft_core.genes.sequence import Sequence


def read_sources(sources: Sources, only: Collection[str], pool: Workers) -> tuple[Annotation, dict[str, int]]:
    """The annotation of a release, and the length of each contig that it covers. Sources are read side by side."""
    genome = Genome(sources.path("fasta"), sources.assembly, only or CONTIGS)
    for note in genome.notes:
        print(note, file=sys.stderr)
    _require(only, genome.lengths, f"{genome.path} has no")

    contigs = list(genome.lengths)
    mane, coding = pool.start(load_mane, sources, contigs), pool.start(coding_transcripts, sources.path("gtf"), contigs)
    knowledge = Knowledge(sources)
    wait_for("Reading genes", [mane, coding], done=1)
    models = gene_models(with_codons_read(coding.result(), genome, sources.assembly), sources.assembly, mane.result())
    lengths = {contig: genome.lengths[contig] for contig in alleles.contigs_of(models)}
    _require(only, lengths, f"{sources.path('gtf')} has no coding transcript on")

    regions = pool.start(protein_regions, sources, models)
    sequence = genome.around_exons(models)
    del genome, coding
    checked = pool.start(checked_against, models, sequence)
    facts, no_regions = knowledge.facts(models.genes), Regions.empty(0)
    rest = pool.start(build_annotation, sources, models, sequence, facts, no_regions)
    wait_for("Joining sources", [regions, checked, rest])
    annotation = replace(rest.result(), models=checked.result(), regions=regions.result())
    return curated(annotation, sources, gene_names(sources, models.genes)), lengths


def _require(wanted: Collection[str], found: Collection[str], complaint: str) -> None:
    if lacking := [contig for contig in wanted if contig not in found]:
        raise SourceError(f"{complaint} chromosome {', '.join(lacking)}")


def build_annotation(
    sources: Sources,
    models: GeneModels,
    sequence: Sequence | None = None,
    facts: GeneFacts | None = None,
    regions: Regions | None = None,
) -> Annotation:
    """Facts and regions are read from the sources, unless they are given."""
    sequence, facts = sequence or Sequence.empty(), facts or gene_facts(sources, models.genes)
    sites, gerp = alleles.read_sites(sources, models), tracks.gerp(sources, models)
    constrained = tracks.constrained(sources, models)
    variation = tracks.variation(models, sequence, sites, gerp=gerp, constrained=constrained)
    return Annotation(
        models=models,
        facts=replace(
            facts,
            feature_names=np.append(facts.feature_names, np.array(variation.columns, str)),
            features=np.hstack([facts.features, variation.to_numpy(np.float32)]),
        ),
        regions=regions or protein_regions(sources, models),
        sequence=sequence,
        ancestral=tracks.ancestral(sources, models),
        gerp_spans=gerp[0],
        gerp=gerp[1],
        constrained=constrained,
        segdups=tracks.segdups(sources, models),
        clinvar=clinvar(sources, models),
        frequency=alleles.frequency(sites, models),
        homozygotes=alleles.homozygotes(sources, models, sites),
    )


def gene_names(sources: Sources, genes: Genes) -> dict[str, Array]:
    """Every name that a gene may be asked for by, in the columns of the table `gene_names`."""
    hgnc = sources.table("hgnc")
    ids, symbols = pd.Series(genes.id), pd.Series(genes.symbol)
    current = ids.where(ids.isin(hgnc.gene_id.dropna().tolist()), gene_ids(symbols, hgnc.assign(aliases=hgnc.symbol)))
    known = hgnc.dropna(subset="gene_id").drop_duplicates("gene_id").set_index("gene_id").reindex(current)
    known = known.reset_index(drop=True)
    by_rank: list[pd.Series] = [
        pd.concat([ids, symbols]),
        *(known[c].dropna().str.split("|").explode() for c in _HGNC_NAMES),
    ]
    table = pd.concat(by_rank, keys=range(len(by_rank)), names=["rank", "gene"]).str.upper().reset_index(name="name")
    # A former name that another gene now bears means that gene, even in a release that lacks it.
    taken = (table["rank"] > 1) & table["name"].isin(hgnc.symbol.str.upper().tolist())
    table = (
        table[(table["name"] != "") & ~taken].drop_duplicates(["name", "gene"]).sort_values(["name", "rank", "gene"])
    )
    return {"name": np.array(table["name"], str), "rank": table["rank"].to_numpy(), "gene": table.gene.to_numpy()}


_HGNC_NAMES = ("symbol", "previous", "aliases")
