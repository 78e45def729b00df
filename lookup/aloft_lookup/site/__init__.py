"""The site: a Datasette plugin with pages for variants, genes, transcripts, regions and pasted lists."""
