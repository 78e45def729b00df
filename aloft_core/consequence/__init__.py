"""What a variant does to each transcript."""
