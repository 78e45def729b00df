"""The features of truncations, by name. Training, precomputing and live scoring all come through here."""

from collections.abc import Sequence

import numpy as np

from aloft_core.arrays import Array
from aloft_core.consequence.truncations import Truncations
from aloft_core.knowledge.annotation import Annotation
from aloft_core.model.annotated_truncations import AnnotatedTruncations
from aloft_core.model.variant_columns import FEATURE_FUNCTIONS


class Features(AnnotatedTruncations):
    """A gene's features are read from the annotation. A variant's are computed when they are first asked for."""

    def __init__(self, annotation: Annotation, truncations: Truncations, rows: Array | None = None) -> None:
        super().__init__(annotation, truncations, rows)
        self._gene_features = {name: index for index, name in enumerate(annotation.facts.feature_names.tolist())}
        self._computed: dict[str, Array] = {}

    def __getitem__(self, name: str) -> Array:
        if name in self._gene_features:
            return np.asarray(self.annotation.facts.features[self.gene, self._gene_features[name]])
        if name not in self._computed:
            self._computed[name] = FEATURE_FUNCTIONS[name](self)
        return self._computed[name]

    def matrix(self, names: Sequence[str]) -> Array:
        """Rows by the named features."""
        return np.array([self[name] for name in names], np.float32).T
