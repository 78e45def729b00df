"""What a release and an answer hold: their columns, and the release's format, reader and writer."""
