"""Where an assembly has a base too many or too few. Nearly everyone carries the indel that puts it right."""

from dataclasses import dataclass, field

import numpy as np

from aloft_core.arrays import Array, expand


@dataclass(frozen=True)
class ReferenceErrors:
    """Stretches of loci, sorted by their starts. They may overlap."""

    start: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    end: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    growth: Array = field(default_factory=lambda: np.zeros(0, np.int8))
    """The bases that an indel in the stretch gains, or loses if negative, where it restores the reading frame."""
    is_exact: Array = field(default_factory=lambda: np.zeros(0, bool))
    """The stretch is the very place of the error. Otherwise the error lies somewhere within it."""

    def matching(self, start: Array, end: Array, growth: Array) -> tuple[Array, Array]:
        """Each pair of an indel and an error that it touches and has the length of, as their indices."""
        longest = (self.end - self.start).max(initial=0)
        indel, error = expand(self.start.searchsorted(start - longest), self.start.searchsorted(end, "right"))
        matches = (self.end[error] >= start[indel]) & (self.growth[error] == growth[indel])
        return indel[matches], error[matches]
