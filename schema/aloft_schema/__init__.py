"""Formats: the release, its one writer and one reader, VCF fields, and the reader of users' tables."""
