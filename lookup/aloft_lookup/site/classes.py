"""The prediction classes that pages and downloads show. On X, Y and MT there are two: benign and damaging."""

from collections.abc import Iterable, Mapping

from aloft_core.terms import CLASSES
from aloft_lookup.outputs.wording import is_autosomal
from aloft_schema.columns.scores import ScoreRow

DAMAGING = "damaging"
HEMIZYGOUS_CLASSES = ("benign", DAMAGING)
ALL_CLASSES = (*CLASSES, DAMAGING)


def classes_of(row: ScoreRow) -> tuple[str, ...]:
    return CLASSES if is_autosomal(row) else HEMIZYGOUS_CLASSES


def classes_among(rows: Iterable[ScoreRow]) -> tuple[str, ...]:
    """The classes that a table of these rows needs. One row of each gene is enough to tell."""
    used = {name for row in {row.gene_id: row for row in rows}.values() for name in classes_of(row)}
    return tuple(name for name in ALL_CLASSES if name in used) or CLASSES


def score_for(name: str, row: ScoreRow) -> float:
    score: float = 1 - row.p_benign if name == DAMAGING else getattr(row, f"p_{name}")
    return score


def with_damaging(by_class: Mapping[str, float]) -> dict[str, float]:
    """Add `damaging`, the sum of recessive and dominant, to scores or to contributions."""
    return {**by_class, DAMAGING: by_class["recessive"] + by_class["dominant"]}
