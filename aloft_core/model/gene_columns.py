"""The paper's features of a whole gene. Training computes them, and a release of format 1 stores them."""

from aloft_core.columns import Column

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
        ("dnds_mouse", float, "dN/dS to the closest mouse orthologue"),
        ("dnds_macaque", float, "dN/dS to the closest macaque orthologue"),
        ("dn_mouse", float, "Non-synonymous substitutions per site, to the closest mouse orthologue"),
        ("dn_macaque", float, "Non-synonymous substitutions per site, to the closest macaque orthologue"),
        ("mouse_orthologue", bool, "The gene has a one-to-one orthologue in the mouse, with high confidence"),
    ],
    "Network": [
        ("interactions", int, "Proteins that the gene's protein binds (BioGRID)"),
        ("centrality", float, "Percentile of the gene's PageRank in the network of interactions"),
        ("dominant_neighbours", int, "Interaction partners that cause a dominant disease"),
        ("recessive_neighbours", int, "Interaction partners that cause a recessive disease"),
        ("dominant_distance", int, "Interactions on the shortest path to another gene of a dominant disease"),
        ("recessive_distance", int, "Interactions on the shortest path to another gene of a recessive disease"),
        *((f"{kind}_partners", float, f"Share of interaction partners that are {_KINDS[kind]}") for kind in _KINDS),
    ],
    "Expression": [
        ("expression_median", float, "Expression in the median tissue (GTEx, TPM)"),
        ("expression_min", float, "Expression that nine tissues in ten reach (GTEx, TPM)"),
        ("expression_max", float, "Expression in the tissue where it is highest (GTEx, TPM)"),
        ("expression_entropy", float, "Entropy of expression over tissues: 0 in one tissue alone, 1 the same in all"),
        ("mirnas", int, "MicroRNAs with a validated site in the gene (miRTarBase)"),
    ],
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
