"""The paper's features of a whole gene. Training computes them."""

from aloft_core.columns import Column
from aloft_core.knowledge.fact_columns import FACT_COLUMNS


def _facts(*names: str) -> list[tuple[str, type, str]]:
    """Features that are also shown as facts of a gene, and are described there."""
    return [(name, FACT_COLUMNS[name].type, FACT_COLUMNS[name].meaning) for name in names]


_KINDS = {
    "recessive": "genes of recessive diseases",
    "dominant": "genes of dominant diseases",
    "haploinsufficient": "haploinsufficient genes",
}
_GROUPS: dict[str, list[tuple[str, type, str]]] = {
    "Population": [
        ("loeuf", float, "LOEUF in gnomAD 4: the upper bound of observed over expected loss-of-function variants"),
        ("s_het", float, "Selection against heterozygous loss of function (GeneBayes)"),
        ("loeuf_v2", float, "LOEUF in gnomAD 2, which also covers X and Y"),
        ("loeuf_filled", float, "LOEUF in gnomAD 4 or, where it has none (as on X), estimated from gnomAD 2"),
        ("s_het_filled", float, "s_het or, where there is none (as on X), an estimate from gnomAD 2"),
        ("pli", float, "Probability that the gene does not tolerate the loss of one copy (pLI, gnomAD 2)"),
        ("prec", float, "Probability that the gene tolerates the loss of one copy but not of both (pRec, gnomAD 2)"),
        ("pnull", float, "Probability that the gene tolerates the loss of both copies (pNull, gnomAD 2)"),
        ("lof_oe", float, "Observed over expected loss-of-function variants (gnomAD 2)"),
        ("missense_oe", float, "Observed over expected missense variants (gnomAD 2)"),
        ("damaging_missense_oe", float, "Observed over expected probably damaging missense variants (gnomAD 2)"),
        ("missense_z", float, "Z score of the lack of missense variants (gnomAD 2)"),
    ],
    "Conservation": [
        *_facts("dnds_mouse", "dnds_macaque", "dn_mouse", "dn_macaque"),
        ("mouse_orthologue", bool, "The gene has a one-to-one orthologue in the mouse, with high confidence"),
    ],
    "Network": [
        *_facts("interactions", "centrality"),
        *_facts("dominant_neighbours", "recessive_neighbours", "dominant_distance", "recessive_distance"),
        *((f"{kind}_partners", float, f"Share of interaction partners that are {_KINDS[kind]}") for kind in _KINDS),
    ],
    "Expression": _facts("expression_median", "expression_min", "expression_max", "expression_entropy", "mirnas"),
    "Gene family": [
        ("paralog_count", int, "Paralogs of the gene (Ensembl)"),
        ("group_size", int, "Genes in the largest HGNC gene group that this one belongs to"),
        *(
            (f"{kind}_relatives", float, f"Share of the rest of its HGNC groups that are {_KINDS[kind]}")
            for kind in _KINDS
        ),
    ],
    "Gene size": [
        ("coding_length", int, "Coding bases of the gene's canonical transcript in gnomAD 2"),
        ("coding_exons", int, "Coding exons of that transcript"),
        ("gene_length", int, "Bases from the gene's start to its end in gnomAD 2"),
    ],
    "Resemblance": [
        (f"{kind}_resemblance", float, f"Likeness to other {genes}, in constraint, conservation, expression and size")
        for kind, genes in (_KINDS | {"disease": "disease genes"}).items()
    ],
}

GENE_COLUMNS: dict[str, Column] = {
    name: Column(name, kind, meaning, group) for group, columns in _GROUPS.items() for name, kind, meaning in columns
}


_SNP_KINDS = {"synonymous": "synonymous SNPs", "nonsynonymous": "missense SNPs"}
_SUMMARIES = {
    "density": "gnomAD's {} per coding base",
    "heterozygosity": "The sum of 2pq over gnomAD's {}, per coding base",
    "gerp": "Mean GERP score of gnomAD's {}",
    "constrained": "Share of gnomAD's {} that lie in GERP-constrained elements",
}
_VARIATION = [
    *(
        Column(f"{kind}_{summary}", float, meaning.format(words), "Population")
        for kind, words in _SNP_KINDS.items()
        for summary, meaning in _SUMMARIES.items()
    ),
    Column("coding_constrained", float, "Share of the coding sequence in GERP-constrained elements", "Conservation"),
]

VARIATION_COLUMNS: dict[str, Column] = {column.name: column for column in _VARIATION}
"""From a population's variants and from GERP, on a gene's most preferred transcript. All need opt-in sources."""
