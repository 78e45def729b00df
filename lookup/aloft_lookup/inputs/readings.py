"""What a row asks, and how each of its queries was read. None of this needs NumPy."""

from typing import NamedTuple, Self

from aloft_core.consequence.variants import Allele, Breakpoints, Variant
from aloft_core.errors import InputError

RowQueries = list[Allele | str] | InputError
"""The variants of a row or their names, or else why it has none."""

NOWHERE = Variant("", 0, "", "")
"""It stands in for a query that gives no allele, so that every row keeps its place."""


class Reading(NamedTuple):
    """One allele that a query means, or the error that says why it means none."""

    query: str
    allele: Allele
    transcript: str | None = None
    """The transcript that an HGVS name was read on."""
    refseq: str | None = None
    note: str | None = None
    states_assembly: bool = False
    error: InputError | None = None
    uncertain: Breakpoints | None = None
    """The breakpoints, as loci, if the name does not fix them."""
    choice: int = 0
    """Its place among the changes that a protein name fits. Their readings stand together, the best reviewed first."""
    choices: int = 1

    @classmethod
    def refused(cls, query: str, error: InputError) -> Self:
        return cls(query, NOWHERE, error=error.with_traceback(None))

    @property
    def is_bare_position(self) -> bool:
        """Whether it is a position that does not say which assembly it is on."""
        return not (self.transcript or self.states_assembly or self.error)

    @property
    def names_scored_transcript(self) -> bool:
        """Whether it was read on a transcript that is scored, and not on one that only RefSeq has."""
        return self.transcript != self.refseq
