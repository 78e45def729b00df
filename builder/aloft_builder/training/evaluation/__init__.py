"""How good the model is: cross-validation, and the paper's studies repeated, as one report."""
