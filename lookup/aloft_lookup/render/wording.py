"""What a score means, in words. The terminal, the site and the report all say it the same way."""

from typing import Any

from aloft_core.terms import CLASSES, Inheritance
from aloft_schema.columns.scores import ScoreRow

CLASS_WORDS = {
    "benign": "predicted tolerated, even in both copies (this is not ACMG's benign)",
    "recessive": "predicted to cause disease when both copies of the gene are lost",
    "dominant": "predicted to cause disease even in one copy of the gene",
}
HEADLINE_WORDS = CLASS_WORDS | {"damaging": "on X, Y or MT, where the model cannot tell dominant from recessive"}
INHERITANCE_WORDS: dict[str | None, str] = {
    None: "not curated by ClinGen or G2P",
    Inheritance.DOMINANT: "dominant (haploinsufficient), by ClinGen or G2P",
    Inheritance.RECESSIVE: "recessive, by ClinGen or G2P",
    Inheritance.BOTH: "dominant (haploinsufficient) and also recessive, by ClinGen or G2P",
    Inheritance.X_LINKED: "X-linked, by ClinGen or G2P",
    Inheritance.Y_LINKED: "Y-linked, by ClinGen or G2P",
    Inheritance.MITOCHONDRIAL: "mitochondrial, by ClinGen or G2P",
}
DISCLAIMER = "Scores are research predictions, not a diagnosis."
_PARTS_SHOWN = 8


def is_autosomal(row: ScoreRow) -> bool:
    """Whether everyone has two copies of the gene, so that dominant and recessive mean what they say."""
    return row.chrom not in ("X", "Y", "MT") or "pseudoautosomal" in row.flag_names


def headline(row: ScoreRow) -> str:
    """The prediction in one word."""
    return row.prediction if is_autosomal(row) or row.prediction == "benign" else "damaging"


def verdict(row: ScoreRow) -> str:
    """The prediction in a sentence."""
    opening = f"{headline(row).capitalize()}, {row.confidence} confidence"
    if is_autosomal(row):
        return f"{opening}: {CLASS_WORDS[row.prediction]}."
    return (
        f"{opening}: the score for causing disease (1 - benign) is {1 - row.p_benign:.2f}. The model cannot tell "
        f"dominant from recessive on chromosome {row.chrom}: go by the gene's curated inheritance."
    )


def value_words(value: float | None) -> str:
    """The value of a feature."""
    if value is None or isinstance(value, bool):
        return {None: "unknown", True: "yes", False: "no"}[value]
    return f"{value:,}" if isinstance(value, int) else f"{value:.3g}"


def main_parts(parts: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The parts of an explanation that move the scores most, and then all others as one, which has no `value`."""
    shown, rest = parts[:_PARTS_SHOWN], parts[_PARTS_SHOWN:]
    others = {"meaning": f"{len(rest)} other features"} | {name: sum(part[name] for part in rest) for name in CLASSES}
    return [*shown, others] if rest else shown
