"""The public data that a build reads: where each source comes from, and one tidy table for each."""

from aloft_builder.sources.selection import Sources
from aloft_builder.sources.symbols import gene_ids

__all__ = ["Sources", "gene_ids"]
