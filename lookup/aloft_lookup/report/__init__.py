"""What each person in a VCF carries, by zygosity: as a page, a table or JSON, and as group files for a cohort."""
