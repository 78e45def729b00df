"""RefSeq's transcripts as they lie on an assembly. They serve to read names, and are never scored."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from aloft_core.arrays import Array

SHORTEST_INTRON = 30
"""Anything shorter between two blocks of an alignment is bases that the assembly has and the mRNA lacks."""


def _empty(dtype: type) -> Callable[[], Array]:
    return lambda: np.zeros(0, dtype)


@dataclass(frozen=True)
class Mane:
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
    mane: Mane = field(default_factory=Mane)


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
