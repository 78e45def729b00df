"""What is known before a variant is seen: the genome, gene models, sequence and annotation."""
