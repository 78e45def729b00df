"""`aloft-lookup annotate`: give every loss-of-function allele of a VCF or a table its score."""
