"""What each person in a VCF carries, and what it means: as a page, a table or JSON, and as group files for a cohort.

`survey` reads the file into `alleles` with their `genotypes`. `carriers` gathers each person's alleles gene by gene,
and `classify` makes `findings` of them, with their `origins` and any `rescue`. `families` compares relatives, `ranking`
orders the findings, and `reports` puts it all together for `page`, `listings` and `groups`.
"""
