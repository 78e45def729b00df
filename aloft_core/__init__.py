"""The biology and the model: from a variant to its truncations, their features and their scores."""

__version__ = "0.3.0"
