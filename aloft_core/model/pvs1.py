"""The strength of ACMG's criterion PVS1, by ClinGen's decision tree.

The tree is that of Abou Tayoun et al. 2018 (Hum Mutat 39:1517), with Walker et al. 2023 (Am J Hum Genet 110:1046) for
splicing. It is written once, from its leaves up: `strength` sends arrays through it, and `path` follows one variant.
An unknown answer takes the branch for "no", and is reported as unknown.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array
from aloft_core.model import pvs1_questions as ask
from aloft_core.model.features import Features
from aloft_core.model.pvs1_questions import Question
from aloft_core.terms import Consequence, Pvs1


class Fork(NamedTuple):
    question: Question
    yes: "Fork | Pvs1"
    no: "Fork | Pvs1"


class Step(NamedTuple):
    """One question on the way through the tree."""

    question: str
    answer: bool | None
    """None where it is unknown."""
    evidence: str


# A protein is still made: the mRNA escapes decay, or keeps the frame.
_ALTERED_PROTEIN = Fork(
    ask.CRITICAL_REGION,
    yes=Pvs1.STRONG,
    no=Fork(
        ask.COMMON,
        yes=Pvs1.NOT_APPLICABLE,
        no=Fork(ask.MUCH_LOST, yes=Pvs1.STRONG, no=Pvs1.MODERATE),
    ),
)
_TRUNCATION = Fork(ask.DECAY, yes=Pvs1.VERY_STRONG, no=_ALTERED_PROTEIN)
_EXONS_LOST = Fork(ask.KEEPS_FRAME, yes=_ALTERED_PROTEIN, no=_TRUNCATION)

_SPLICE_SITE = Fork(ask.SPLICING_HARMS_PROTEIN, yes=_EXONS_LOST, no=Pvs1.NOT_APPLICABLE)
_DELETION = Fork(ask.WHOLE_GENE_DELETED, yes=Pvs1.VERY_STRONG, no=_EXONS_LOST)
_DUPLICATION = Fork(
    ask.WITHIN_GENE,
    yes=Fork(
        ask.DECAY,
        yes=Fork(ask.PROVEN_TANDEM, yes=Pvs1.VERY_STRONG, no=Pvs1.STRONG),
        no=Pvs1.NOT_APPLICABLE,
    ),
    no=Pvs1.NOT_APPLICABLE,
)
_START_CODON = Fork(
    ask.OTHER_START,
    yes=Pvs1.NOT_APPLICABLE,
    no=Fork(ask.PATHOGENIC_BEFORE_NEXT_START, yes=Pvs1.MODERATE, no=Pvs1.SUPPORTING),
)

BRANCHES: dict[Consequence, Fork] = {
    Consequence.STOP_GAINED: _TRUNCATION,
    Consequence.FRAMESHIFT: _TRUNCATION,
    Consequence.SPLICE_DONOR: _SPLICE_SITE,
    Consequence.SPLICE_ACCEPTOR: _SPLICE_SITE,
    Consequence.START_LOST: _START_CODON,
    Consequence.EXON_DELETION: _DELETION,
    Consequence.EXON_DUPLICATION: _DUPLICATION,
    Consequence.GENE_DELETION: _DELETION,
}
TREES = {
    consequence: Fork(
        ask.LOSS_IS_MECHANISM,
        yes=Fork(ask.RELEVANT_TRANSCRIPT, yes=branch, no=Pvs1.NOT_APPLICABLE),
        no=Pvs1.NOT_APPLICABLE,
    )
    for consequence, branch in BRANCHES.items()
}


def strength(f: Features) -> Array:
    """The `Pvs1` of each row."""
    strengths = np.empty(len(f), np.int8)
    answer = cache(lambda question: question.answer(f) == 1)

    def descend(node: Fork | Pvs1, rows: Array) -> None:
        if isinstance(node, Pvs1):
            strengths[rows] = node
        elif len(rows):
            yes = answer(node.question)[rows]
            descend(node.yes, rows[yes])
            descend(node.no, rows[~yes])

    for consequence, tree in TREES.items():
        descend(tree, np.flatnonzero(f.cut.consequence == consequence))
    return strengths


def path(f: Features, row: int) -> list[Step]:
    """The questions that lead to one row's strength."""
    node: Fork | Pvs1 = TREES[Consequence(f.cut.consequence[row])]
    steps = []
    while isinstance(node, Fork):
        answer = float(node.question.answer(f)[row])
        steps.append(
            Step(node.question.text, None if np.isnan(answer) else bool(answer), node.question.evidence(f, row))
        )
        node = node.yes if answer == 1 else node.no
    return steps
