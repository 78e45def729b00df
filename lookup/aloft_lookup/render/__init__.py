"""Answers as text, TSV and JSON."""
