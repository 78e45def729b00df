"""Users' files: reading tables, and writing outputs."""
