"""A synthetic chromosome with labelled stops, where constraint tells the classes apart."""

import random

import numpy as np
import pandas as pd
from source_files import assertion, tsv, vcf
from toy_build import CONSTRAINT, toy_sources

from aloft_builder.genes.fasta import Genome
from aloft_builder.genes.mane import load_gene_models
from aloft_builder.sources import Sources
from aloft_core.consequence.stops import stop_alleles, substitution_outcomes
from aloft_core.consequence.truncations import key_bases, key_locus
from aloft_core.genes.genome import ORIGIN

GENES = 120
KINDS = ("benign", "recessive", "dominant", "unlabelled")
SYMBOLS = [f"G21x{n}" for n in range(GENES)]
ALLELE = ["chrom", "pos", "ref", "alt"]


def genes_of(kind):
    return SYMBOLS[KINDS.index(kind) :: len(KINDS)]


def rows(stops):
    return stops[ALLELE].to_numpy().tolist()


def labelled_sources(folder):
    """The `--sources` file, for either assembly, and a table of every stop with its `gene` and the gene's `kind`."""
    stops = _stops(Sources.load("GRCh38", toy_sources(folder, GENES, ["21"])))
    known = stops.groupby("gene").head(4)
    pathogenic = [(*row, assertion()) for row in rows(known[known.kind.isin(["recessive", "dominant"])])]
    deletions = rows(stops[stops.kind == "dominant"].groupby("gene").nth(5))
    frameshifts = [
        (c, pos, ref, ref + "A", assertion(consequence="frameshift_variant")) for c, pos, ref, _ in deletions
    ]
    rng = random.Random(0)

    def constraint(n, count):
        return [round((0.7, 0.4, 0.1, 0.4)[n % 4] + 0.25 * rng.random(), 3) for _ in range(count)]

    file = toy_sources(
        folder,
        GENES,
        ["21"],
        clinvar=vcf(*pathogenic, *frameshifts),
        clinvar_labels=vcf(*pathogenic, *frameshifts),
        homozygous=vcf(*((*row, "nhomalt=1;STUDY=toy") for row in rows(known[known.kind == "benign"]))),
        constraint=tsv(
            ("gene_id", "symbol", "transcript", *CONSTRAINT.split()),
            *((f"G_{s}", s, "T", *constraint(n, 11)) for n, s in enumerate(SYMBOLS)),
        ),
        clingen_dosage=tsv(("symbol", "haploinsufficiency"), *((s, 3) for s in genes_of("dominant"))),
        clingen_validity=tsv(
            ("symbol", "hgnc_id", "disease", "inheritance", "classification"),
            *((s, f"HGNC:{SYMBOLS.index(s)}", "d", "AR", "Strong") for s in genes_of("recessive")),
        ),
        dominant_list=tsv(genes_of("dominant")[:1]),
        olfactory=tsv(genes_of("benign")[:1]),
        plof_frequency=tsv(
            ("chrom", "pos", "consequence", "af"),
            *(("21", pos, "stop_gained", rng.choice((0.001, 0.1))) for pos in stops.pos[stops.kind == "benign"]),
        ),
    )
    return file, stops


def _stops(sources):
    models = load_gene_models(sources)
    sequence = Genome(sources.path("fasta"), sources.assembly).around_exons(models)
    cuts = substitution_outcomes(models, sequence, stop_alleles(models, sequence, models.genes.reference))[
        0
    ].truncations
    cuts = cuts[cuts.scored(models)]
    ref, alt = (np.array(list("ACGT"))[codes] for codes in key_bases(cuts.allele)[1:])
    gene = models.genes.symbol[models.transcripts.gene[cuts.transcript]].tolist()
    position = key_locus(cuts.allele) - ORIGIN["21"] + 1
    kind = [KINDS[SYMBOLS.index(symbol) % len(KINDS)] for symbol in gene]
    return pd.DataFrame({"chrom": "21", "pos": position, "ref": ref, "alt": alt, "gene": gene, "kind": kind})
