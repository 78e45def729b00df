"""Assess many alleles at once. VCFs, tables and data frames all come through here."""

from functools import cached_property
from typing import Any

import numpy as np

from aloft_core.arrays import Array, begins_run
from aloft_core.consequence.alleles import Alleles
from aloft_core.engine import Assessment
from aloft_core.terms import SCALE
from aloft_schema.columns.rows import ScoreColumns
from aloft_schema.columns.scores import ScoreRow, severity_rank
from aloft_schema.release.reader import Release


class Results:
    """The engine's assessment as columns, which have a *score* for each allele and truncated gene."""

    def __init__(self, assessment: Assessment) -> None:
        self.assessment = assessment
        self.status, self.obstacle, self.truncations = assessment.status, assessment.obstacle, assessment.truncations
        self.columns = ScoreColumns(assessment)
        self.allele: Array = assessment.truncations.variant[assessment.features.rows]
        """Of each score."""

    @cached_property
    def rank(self) -> Array:
        """For each score: a number from 0 up to 1 that orders them as `severity_rank` does."""
        scores, inheritance = self.assessment.scores, self.columns["inheritance"]
        is_uncurated = np.array([not mode for mode in inheritance.values], bool)[inheritance.codes]
        return np.asarray((4 * scores.doubtful + 2 * is_uncurated + scores.points[:, 0] / SCALE) / 8)

    @cached_property
    def leading(self) -> Array:
        """For each allele that truncates: its most severe score."""
        is_first = begins_run(self.allele)
        if is_first.all():
            return np.arange(len(self.allele))
        gene_ids = self.columns["gene_id"]
        by_id = np.argsort(np.argsort(gene_ids.values))[gene_ids.codes]
        return np.lexsort((by_id, self.rank, self.allele))[is_first]

    def column(self, name: str) -> list[Any]:
        return self.columns[name].tolist()

    @cached_property
    def rows(self) -> list[ScoreRow]:
        return list(map(ScoreRow._make, zip(*map(self.column, ScoreRow._fields), strict=True)))

    def genes(self, allele: int) -> list[ScoreRow]:
        """An allele's score in each gene, the most severe first."""
        return sorted(self.rows[slice(*self.allele.searchsorted([allele, allele + 1]))], key=severity_rank)


def assess(release: Release, alleles: Alleles) -> Results:
    return Results(release.engine.assess(alleles))
