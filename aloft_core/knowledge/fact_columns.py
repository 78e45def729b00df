"""The facts that are shown for a whole gene. `GeneFacts` keeps them, and no score reads them."""

from aloft_core.columns import Column

_GROUPS: dict[str, list[tuple[str, type, str]]] = {
    "Population": [
        (
            "loeuf",
            float,
            "LOEUF: the upper bound of observed over expected loss-of-function variants in gnomAD 2.1",
        ),
        ("pli", float, "Probability that the gene does not tolerate the loss of one copy (pLI, gnomAD 2.1)"),
        ("loeuf_v4", float, "LOEUF in gnomAD 4, which leaves out X and Y"),
        ("s_het", float, "Selection against heterozygous loss of function (GeneBayes)"),
        ("prec", float, "Probability that the gene tolerates the loss of one copy but not of both (pRec, gnomAD 2.1)"),
        ("pnull", float, "Probability that the gene tolerates the loss of both copies (pNull, gnomAD 2.1)"),
        ("lof_oe", float, "Observed over expected loss-of-function variants (gnomAD 2.1)"),
        ("missense_oe", float, "Observed over expected missense variants (gnomAD 2.1)"),
        ("damaging_missense_oe", float, "Observed over expected probably damaging missense variants (gnomAD 2.1)"),
        ("missense_z", float, "Z score of the lack of missense variants (gnomAD 2.1)"),
    ],
    "Conservation": [
        ("dnds_mouse", float, "dN/dS to the closest mouse orthologue"),
        ("dnds_macaque", float, "dN/dS to the closest macaque orthologue"),
        ("dn_mouse", float, "Non-synonymous substitutions per site, to the closest mouse orthologue"),
        ("dn_macaque", float, "Non-synonymous substitutions per site, to the closest macaque orthologue"),
    ],
    "Network": [
        ("interactions", int, "Proteins that the gene's protein binds (BioGRID)"),
        ("centrality", float, "Percentile of the gene's PageRank in the network of interactions"),
        ("dominant_neighbours", int, "Interaction partners that cause a dominant disease"),
        ("recessive_neighbours", int, "Interaction partners that cause a recessive disease"),
        ("dominant_distance", int, "Interactions on the shortest path to another gene of a dominant disease"),
        ("recessive_distance", int, "Interactions on the shortest path to another gene of a recessive disease"),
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
        ("has_pseudogenes", bool, "The gene is the parent of a pseudogene (psiDR)"),
    ],
}

FACT_COLUMNS: dict[str, Column] = {
    name: Column(name, kind, meaning, group) for group, columns in _GROUPS.items() for name, kind, meaning in columns
}
SEQUENCE_KNOWN = Column(
    "sequence_known",
    float,
    "Share of the gene's coding bases, in all its transcripts, that the release has",
    "Sequence",
)
