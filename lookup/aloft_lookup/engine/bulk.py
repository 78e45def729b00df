"""Judge many alleles at once. VCFs, tables and data frames all come through here."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from aloft_core.arrays import Array, begins_run
from aloft_core.consequence.alleles import Alleles
from aloft_core.consequence.truncations import Truncations
from aloft_schema.columns.rows import score_columns
from aloft_schema.columns.scores import ScoreRow, gravity
from aloft_schema.release.reader import Release


@dataclass(frozen=True)
class Results:
    """The engine's assessment, in a form that can be sent to another process."""

    status: Array
    """For each allele: an index into `STATUSES`."""
    obstacle: Array
    truncations: Truncations
    """`variant` is the index of the allele."""
    columns: dict[str, list[Any]]
    """Those of `ScoreRow`, with a score for each allele and gene, in the order of the truncations."""
    allele: Array
    """Of each score."""

    @cached_property
    def leading(self) -> Array:
        """For each allele that truncates: which of the scores is its gravest."""
        first = np.flatnonzero(begins_run(self.allele))
        end = np.append(first[1:], len(self.allele))[: len(first)]
        for index in np.flatnonzero(end - first > 1).tolist():
            first[index] = min(range(first[index], end[index]), key=lambda score: gravity(self.row(score)))
        return first

    def row(self, score: int) -> ScoreRow:
        return ScoreRow._make([column[score] for column in self.columns.values()])

    def genes(self, allele: int) -> list[ScoreRow]:
        """An allele's score in each gene, the gravest first."""
        return sorted(map(self.row, range(*self.allele.searchsorted([allele, allele + 1]))), key=gravity)

    def column(self, name: str) -> list[Any]:
        return self.columns[name]


def judge(release: Release, alleles: Alleles) -> Results:
    found = release.engine.assess(alleles)
    allele = found.truncations.variant[found.features.rows]
    return Results(found.status, found.obstacle, found.truncations, score_columns(found), allele)
