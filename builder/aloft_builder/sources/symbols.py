"""Gene symbols and HGNC IDs, resolved to Ensembl gene IDs."""

import pandas as pd


def gene_ids(names: pd.Series, hgnc: pd.DataFrame) -> pd.Series:
    """The Ensembl ID of each HGNC ID or symbol, in any letter case; missing where unknown or ambiguous.

    An approved symbol outranks a previous one, and a previous one an alias. A name that two genes share at its
    highest rank stands for neither.
    """
    candidates = pd.concat(
        pd.DataFrame({"name": hgnc[column].str.upper().str.split("|"), "gene_id": hgnc["gene_id"], "rank": rank})
        for rank, column in enumerate(("hgnc_id", "symbol", "previous", "aliases"))
    )
    candidates = candidates.explode("name").dropna(subset="name").drop_duplicates()
    best = candidates[candidates["rank"] == candidates.groupby("name")["rank"].transform("min")]
    unambiguous = best.drop_duplicates("name", keep=False).set_index("name")["gene_id"]
    # Resolve each distinct name once: a table of interactions repeats them hundreds of times.
    codes, distinct = pd.factorize(names.astype("str"), use_na_sentinel=False)
    resolved = unambiguous.reindex(pd.Index(distinct).str.strip().str.upper())
    return resolved.iloc[codes].set_axis(names.index)
