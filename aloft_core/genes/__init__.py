"""The genome, gene models and sequence."""
