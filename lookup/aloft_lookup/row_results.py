"""One result for each row of a table or a data frame, as the columns that it gains."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array, begins_run
from aloft_lookup.answers import Status
from aloft_lookup.bulk import CODE, STATUSES, Alleles, Results, split_alts
from aloft_schema.layout import ScoreRow
from aloft_schema.manifest import Manifest
from aloft_schema.vcf import NO_ALLELE

_RANK = np.array([(status is not Status.LOF) + (status is Status.NOT_LOF) for status in STATUSES])


class RowResults(NamedTuple):
    status: Array
    """For each row: an index into `STATUSES`."""
    scored: Array
    """The rows that are `lof`."""
    columns: dict[str, tuple[object, ...]]
    """For each of those: the fields of its least benign `ScoreRow`, and `other_genes`."""
    alleles: Alleles
    results: Results
    """Of `alleles`, which has a row for each ALT."""


def judge_rows(judge: Callable[[Alleles], Results], rows: Alleles) -> RowResults:
    """A row with several ALTs gets the gravest result: the least benign score, else any reason for having none."""
    row, _, alleles = split_alts(rows)
    results = judge(alleles)
    chosen = np.arange(len(row))
    if len(row) > len(rows.pos):
        rank = _RANK[results.status] + 2.0 * np.array([alt in NO_ALLELE for alt in alleles.alt.tolist()])
        rank[list(results.genes)] = [genes[0].p_benign / 2 for genes in results.genes.values()]
        order = np.lexsort((rank, row))
        chosen = order[begins_run(row[order])]
    scored = np.flatnonzero(results.status[chosen] == CODE[Status.LOF])
    genes = [results.genes[allele] for allele in chosen[scored].tolist()]
    columns = dict.fromkeys(ScoreRow._fields, ()) | dict(
        zip(ScoreRow._fields, zip(*(each[0] for each in genes), strict=True), strict=False)
    )
    columns["other_genes"] = tuple(",".join(s.gene for s in each[1:]) if len(each) > 1 else None for each in genes)
    return RowResults(results.status[chosen], scored, columns, alleles, results)


def release_name(manifest: Manifest) -> str:
    return f"{manifest.assembly}:{manifest.id}"
