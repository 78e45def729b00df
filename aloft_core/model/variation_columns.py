"""The features of a gene that come from single variants in a population, and from GERP. All need opt-in sources."""

from aloft_core.columns import Column

_KINDS = {"synonymous": "synonymous SNPs", "nonsynonymous": "missense SNPs"}
_SUMMARIES = {
    "density": "gnomAD's {} per coding base",
    "heterozygosity": "The sum of 2pq over gnomAD's {}, per coding base",
    "gerp": "Mean GERP score of gnomAD's {}",
    "constrained": "Share of gnomAD's {} that lie in GERP-constrained elements",
}
_COLUMNS = [
    *(
        Column(f"{kind}_{summary}", float, meaning.format(words), "Population")
        for kind, words in _KINDS.items()
        for summary, meaning in _SUMMARIES.items()
    ),
    Column("coding_constrained", float, "Share of the coding sequence in GERP-constrained elements", "Conservation"),
]

VARIATION_COLUMNS: dict[str, Column] = {column.name: column for column in _COLUMNS}
"""Each is taken on the gene's most preferred transcript."""
