"""Join all sources into the annotation that features are read from."""

from dataclasses import replace

import numpy as np
import pandas as pd

from aloft_builder import alleles, tracks
from aloft_builder.gene_facts import gene_facts
from aloft_builder.regions import protein_regions
from aloft_builder.sources import Sources, gene_ids
from aloft_core.annotation import Annotation, GeneFacts
from aloft_core.arrays import Array
from aloft_core.gene_models import GeneModels, Genes
from aloft_core.sequence import Sequence


def build_annotation(
    sources: Sources, models: GeneModels, sequence: Sequence | None = None, facts: GeneFacts | None = None
) -> Annotation:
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
        regions=protein_regions(sources, models),
        sequence=sequence,
        ancestral=tracks.ancestral(sources, models),
        gerp_spans=gerp[0],
        gerp=gerp[1],
        constrained=constrained,
        segdups=tracks.segdups(sources, models),
        clinvar=alleles.clinvar(sources, models),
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
    table = table[table["name"] != ""].drop_duplicates(["name", "gene"]).sort_values(["name", "rank", "gene"])
    return {"name": np.array(table["name"], str), "rank": table["rank"].to_numpy(), "gene": table.gene.to_numpy()}


_HGNC_NAMES = ("symbol", "previous", "aliases")
