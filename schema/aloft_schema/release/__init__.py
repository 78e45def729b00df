"""A release: its layout, its manifest, its one reader and its one writer."""
