"""One result for each row of a table or a data frame, as the columns that it gains."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array, begins_run
from aloft_core.consequence.alleles import Alleles, split_alts
from aloft_core.consequence.variants import NO_ALLELE
from aloft_core.statuses import CODE, STATUSES, Status
from aloft_core.terms import NULL_ALLELES
from aloft_lookup.engine.bulk import Results
from aloft_schema.columns.scores import ScoreRow
from aloft_schema.columns.vcf_fields import TABLE_COLUMNS
from aloft_schema.release.manifest import Manifest

_OF_THE_SCORE = [column.name for column in TABLE_COLUMNS.values() if column.name in ScoreRow._fields]
_RANK = np.array([(status is not Status.LOF) + (status is Status.NOT_LOF) for status in STATUSES])


class RowResults(NamedTuple):
    status: Array
    """For each row: an index into `STATUSES`."""
    scored: Array
    """The rows that are `lof`."""
    columns: dict[str, Array]
    """For each of those: the wanted fields of its gravest `ScoreRow`, and `other_genes`."""
    alleles: Alleles
    results: Results
    """Of `alleles`, which has a row for each ALT."""


def judge_rows(judge: Callable[[Alleles], Results], rows: Alleles) -> RowResults:
    """A row with several ALTs gets the gravest result: a score, by `gravity`; else any reason for having none."""
    row, _, alleles = split_alts(rows)
    results = judge(alleles)
    chosen = np.arange(len(row))
    if len(row) > len(rows.pos):
        rank = _RANK[results.status] + 2.0 * np.array([alt in NO_ALLELE for alt in alleles.alt.tolist()])
        is_doubtful = np.array(results.column("null_allele")) != NULL_ALLELES[0]
        rank[results.allele[results.leading]] = (2 * is_doubtful + results.column("p_benign"))[results.leading] / 4
        order = np.lexsort((rank, row))
        chosen = order[begins_run(row[order])]
    scored = np.flatnonzero(results.status[chosen] == CODE[Status.LOF])
    leading = results.leading[np.searchsorted(results.allele[results.leading], chosen[scored])]
    columns = {name: np.array(results.column(name), object)[leading] for name in _OF_THE_SCORE}
    columns["other_genes"] = np.full(len(scored), None)
    for index in np.flatnonzero(np.bincount(results.allele)[chosen[scored]] > 1).tolist():
        columns["other_genes"][index] = ",".join(score.gene for score in results.genes(chosen[scored[index]])[1:])
    return RowResults(results.status[chosen], scored, columns, alleles, results)


def release_name(manifest: Manifest) -> str:
    return f"{manifest.assembly}:{manifest.id}"
