"""From truncations to features and the three scores."""
