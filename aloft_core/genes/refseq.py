"""RefSeq's transcripts as they lie on an assembly. They serve to read names, and are never scored."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array

SHORTEST_INTRON = 30
"""Anything shorter between two blocks of an alignment is bases that the assembly has and the mRNA lacks."""


def _empty(dtype: type) -> Callable[[], Array]:
    return lambda: np.zeros(0, dtype)


@dataclass(frozen=True)
class ManeAccessions:
    """The names of each MANE transcript, a gene's Select one first. Each is kept as its number: 59 for NM_000059."""

    gene: Array = field(default_factory=_empty(np.int32))
    """ENSG."""
    is_select: Array = field(default_factory=_empty(bool))
    refseq: Array = field(default_factory=_empty(np.int32))
    version: Array = field(default_factory=_empty(np.int8))
    protein: Array = field(default_factory=_empty(np.int32))
    """NP_."""
    transcript: Array = field(default_factory=_empty(np.int32))
    """ENST."""
    ensembl_protein: Array = field(default_factory=_empty(np.int32))


class Run(NamedTuple):
    """From one c. number to another, both included."""

    first: int
    last: int
    shift: int


Runs = tuple[Run, ...]


def shifts_at(runs: Runs, base: int) -> set[int]:
    """The shift of the run that holds a c. number, or else those of the runs on each side of it.

    >>> [shifts_at((Run(10, 20, 0), Run(50, 90, 3)), base) for base in (5, 15, 30, 100)]
    [{0}, {0}, {0, 3}, {3}]
    """
    before, after = [run for run in runs if run.first <= base], [run for run in runs if base <= run.last]
    return {run.shift for run in (*before[-1:], *after[:1])}


@dataclass(frozen=True)
class Renumbering:
    """Runs of c. numbers whose shift on our alignment is known, by accession, version and place.

    A version can move the start codon, and an alignment can hide a gap. Only accessions with some shift are listed.
    """

    number: Array = field(default_factory=_empty(np.int32))
    version: Array = field(default_factory=_empty(np.int32))
    first: Array = field(default_factory=_empty(np.int32))
    last: Array = field(default_factory=_empty(np.int32))
    shift: Array = field(default_factory=_empty(np.int32))
    """What to add to that version's c. number, to get the alignment's."""

    def runs_of(self, number: int, version: int, aligned_version: int) -> list[Runs]:
        """The version's own runs. Without any, those of the known versions on each side of it: it may follow either."""
        known: dict[int, Runs] = {}
        for row in np.flatnonzero(self.number == number).tolist():
            run = Run(self.first.item(row), self.last.item(row), self.shift.item(row))
            known[self.version.item(row)] = (*known.get(self.version.item(row), ()), run)
        if not known:
            return []
        known.setdefault(aligned_version, (Run(1, 1, 0),))
        older = [each for each in known if each <= version]
        newer = [each for each in known if each >= version]
        return [known[each] for each in sorted({*sorted(older)[-1:], *sorted(newer)[:1]})]


@dataclass(frozen=True)
class RefSeq:
    """Each NM_ transcript, by its number and then its version. Exons are in the order in which they are read."""

    number: Array = field(default_factory=_empty(np.int32))
    version: Array = field(default_factory=_empty(np.int8))
    start: Array = field(default_factory=_empty(np.int64))
    """The coordinate of the 5' end, which is negative on the reverse strand."""
    cds_start: Array = field(default_factory=_empty(np.int32))
    coding_length: Array = field(default_factory=_empty(np.int32))
    """With the stop codon."""
    is_exact: Array = field(default_factory=_empty(bool))
    """False where the coding sequence is known or suspected to differ in length from the assembly's."""
    first_exon: Array = field(default_factory=_empty(np.int32))
    """Has one more entry than there are transcripts."""
    exon_length: Array = field(default_factory=_empty(np.int32))
    intron_length: Array = field(default_factory=_empty(np.int32))
    """Of the intron before each exon."""
    gap: Array = field(default_factory=_empty(np.int16))
    """How many more bases each exon has in the mRNA than on the assembly, where the other assembly shows that."""
    mane: ManeAccessions = field(default_factory=ManeAccessions)
    renumbering: Renumbering = field(default_factory=Renumbering)


@dataclass(frozen=True)
class Liftover:
    """Sorted stretches of loci that a transcript of both assemblies carries to the other one."""

    start: Array = field(default_factory=_empty(np.int64))
    end: Array = field(default_factory=_empty(np.int64))
    other: Array = field(default_factory=_empty(np.int64))
    """The coordinate of `start` there, which is negative where the stretch lies on the reverse strand."""


def accession(number: int, version: int) -> str:
    """An accession as it is written.

    >>> accession(59, 4), accession(1005484, 2)
    ('NM_000059.4', 'NM_001005484.2')
    """
    return f"NM_{number:0{6 if number < 10**6 else 9}}.{version}"
