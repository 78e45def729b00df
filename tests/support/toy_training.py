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
    last = rows(stops[stops.kind == "dominant"].groupby("gene").nth(-1))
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
        **_biology(rng),
        population_frequency=tsv([*ALLELE, "af"], *((*row, 0.0001) for row in last)),
        plof_frequency=tsv(
            ("chrom", "pos", "consequence", "af"),
            *(("21", pos, "stop_gained", rng.choice((0.001, 0.1))) for pos in stops.pos[stops.kind == "benign"]),
        ),
    )
    return file, stops


def _biology(rng):
    """More of what the gene stage reads. It is noise."""

    def each(row, *header):
        return tsv(*header, *(row(symbol) for symbol in SYMBOLS for _ in range(2)))

    def term(prefix):
        return f"{prefix}:{rng.randrange(12):07}"

    counts = [f"{side}_{name}" for side in ("obs", "exp") for name in ("p_misannot_80", "missense_avg")]
    counts += [
        f"{name}_{side}_99th" for side in ("obs", "exp") for name in ("am_pathogenicity", "esm1v_neg", "popeve_neg")
    ]
    return {
        "interactions": each(lambda s: (s, rng.choice(SYMBOLS)), ("symbol_a", "symbol_b")),
        "mouse_systems": each(lambda s: (s, 1, s.lower(), f"MGI:{s}", f"{term('MP')}, {term('MP')}")),
        "mouse_systems_2018": each(lambda s: (s, 1, 1, "yes", s.lower(), f"MGI:{s}", f"{term('MP')} {term('MP')}")),
        "diseases_2018": tsv(["entrez-gene-symbol"], *([symbol] for symbol in SYMBOLS[: GENES * 2 // 3])),
        "mouse_phenotypes": each(lambda s: (f"MGI:{s}", s.lower(), term("MP"), "toy")),
        "gene_ontology": each(lambda s: ("DB", s, s, "", term("GO"), "REF", rng.choice(["IDA", "IMP"])), ["!gaf"]),
        "orthologues": each(
            lambda s: (f"G_{s}", rng.choice([10090, 7955, 7227]), s.lower(), "-", ",".join("ABC"[: rng.randint(1, 3)])),
            ("human_ensembl_gene", "ortholog_species", "ortholog_species_symbol", "ensembl", "support"),
        ),
        "missense_constraint": each(lambda s: (f"G_{s}", *(rng.randrange(50) for _ in counts)), ("ensg", *counts)),
        "knockouts_gnomad": tsv(*([symbol] for symbol in rng.sample(SYMBOLS, 30))),
    }


def _stops(sources):
    models = load_gene_models(sources)
    sequence = Genome(sources.path("fasta"), sources.assembly).around_exons(models)
    cuts = substitution_outcomes(models, sequence, stop_alleles(models, sequence, models.genes.reference))[
        0
    ].truncations
    cuts = cuts[cuts.scored(models)]
    cuts = cuts[np.lexsort([cuts.position, cuts.transcript])]
    ref, alt = (np.array(list("ACGT"))[codes] for codes in key_bases(cuts.allele)[1:])
    gene = models.genes.symbol[models.transcripts.gene[cuts.transcript]].tolist()
    position = key_locus(cuts.allele) - ORIGIN["21"] + 1
    kind = [KINDS[SYMBOLS.index(symbol) % len(KINDS)] for symbol in gene]
    return pd.DataFrame({"chrom": "21", "pos": position, "ref": ref, "alt": alt, "gene": gene, "kind": kind})
