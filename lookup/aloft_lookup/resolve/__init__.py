"""From queries to answers, one at a time or in bulk."""
