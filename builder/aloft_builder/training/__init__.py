"""Training, applying and evaluating the model."""
