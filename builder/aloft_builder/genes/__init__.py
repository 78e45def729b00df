"""From sources to the annotation of genes."""
