"""The columns of an answer, each described once, and their values."""
