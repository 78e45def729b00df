"""Write results: for the terminal, as TSV and JSON, into annotated files, and as the table of stops."""
