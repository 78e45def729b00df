"""Reading the names of variants: their spelling, a transcript's numbering, and changes of DNA and protein."""
