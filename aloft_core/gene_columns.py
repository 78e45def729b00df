"""The features that hold for a whole gene. The builder computes them, and `GeneFacts` keeps them."""

from aloft_core.columns import Column

GENE_COLUMNS: dict[str, Column] = {}
