"""Reading and writing VCF, BCF and BGZF.

This is written by hand because it is 7 to 14 times faster than pysam. htslib parses every field of every record, while
over 95% of a genome's records need only CHROM and POS, and a compressed block that did not change can be copied.
pysam is still used to convert between VCF and BCF, and to index.
"""
