"""From truncations to features, scores and predictions."""
