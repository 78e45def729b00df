"""Reading and rewriting VCF and BCF files as streams."""
