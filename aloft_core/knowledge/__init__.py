"""What is known before a variant is seen, beyond gene models and sequence: ClinVar, frequencies and curation."""
