"""One row for each known gene, whichever assembly or release of Ensembl names it."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from aloft_builder.sources import gene_ids
from aloft_core.arrays import Array
from aloft_core.genes.gene_models import Genes


class GeneIndex:
    """HGNC's protein-coding genes, plus the older genes that only gnomAD 2 has."""

    def __init__(self, hgnc: pd.DataFrame, older: pd.DataFrame) -> None:
        """`older` has the `gene_id` and `symbol` of genes on GRCh37, where some IDs have since been retired."""
        self.hgnc = hgnc.dropna(subset="gene_id").drop_duplicates("gene_id")
        self._by_name = _ids_by_name(self.hgnc)
        # Retired IDs are matched without aliases, since an alias is often the former name of another locus.
        self._by_symbol = _ids_by_name(self.hgnc.assign(aliases=self.hgnc.symbol))
        older = older[pd.Index(self.hgnc.gene_id).get_indexer(older.gene_id) < 0].drop_duplicates("gene_id")
        self._successor = older.symbol.str.upper().map(self._by_symbol).set_axis(older.gene_id).dropna()
        self.ids = pd.Index(self.hgnc.gene_id).append(pd.Index(older.gene_id).difference(self._successor.index))

    def __len__(self) -> int:
        return len(self.ids)

    def rows_of(self, genes: Genes) -> Array:
        """The row of each gene of some gene models, or -1."""
        rows = self.rows_by_id(pd.Series(genes.id))
        return np.where(
            rows >= 0, rows, self.rows_by_id(pd.Series(np.strings.upper(genes.symbol)).map(self._by_symbol))
        )

    def rows_under_all_ids(self, annotated: Iterable[Genes]) -> pd.Series:
        """Each gene's row, under its ID here and under any other ID that the `annotated` genes have for it."""
        own = pd.Series(range(len(self)), self.ids)
        rows = pd.concat([own, *(pd.Series(self.rows_of(genes), genes.id) for genes in annotated)])
        return rows[(rows >= 0) & ~rows.index.duplicated()]

    def rows_named(self, names: pd.Series) -> Array:
        """The row of each symbol or HGNC ID, or -1."""
        codes, distinct = pd.factorize(names.astype("str"), use_na_sentinel=False)
        return np.asarray(self.rows_by_id(pd.Series(distinct).str.strip().str.upper().map(self._by_name))[codes])

    def among(self, names: pd.Series) -> Array:
        """Whether each gene goes by one of these symbols or HGNC IDs."""
        return self.mask_of(self.rows_named(names))

    def mask_of(self, rows: Array | pd.Series) -> Array:
        """Whether each gene is one of these rows."""
        return np.isin(np.arange(len(self)), rows)

    def align(self, table: pd.DataFrame) -> pd.DataFrame:
        """Each gene's first row in a table with `gene_id`. Its current ID is preferred to a retired one."""
        table = table.sort_values("gene_id", key=lambda ids: self.ids.get_indexer(pd.Index(ids)) < 0, kind="stable")
        table = table.set_axis(self.rows_by_id(table.gene_id)).drop(columns="gene_id")
        return table[~table.index.duplicated()].reindex(range(len(self)))

    def rows_by_id(self, ids: pd.Series) -> Array:
        """The row of each Ensembl ID, present or retired, or -1."""
        return np.asarray(
            self.ids.get_indexer(pd.Index(ids.map(self._successor).astype("str").fillna(ids.astype("str"))))
        )


def _ids_by_name(hgnc: pd.DataFrame) -> pd.Series:
    """The Ensembl ID of every name in the table, in upper case."""
    names = pd.concat(hgnc[column] for column in ("hgnc_id", "symbol", "previous", "aliases"))
    names = names.str.upper().str.split("|").explode().dropna().drop_duplicates()
    return gene_ids(names, hgnc).set_axis(names)
