"""What became of a query, and why."""

from enum import IntEnum, StrEnum


class Status(StrEnum):
    LOF = "lof"
    NOT_LOF = "not_lof"
    NOT_COVERED = "not_covered"
    REF_MISMATCH = "ref_mismatch"
    UNSUPPORTED = "unsupported"
    INVALID = "invalid"

    @property
    def is_answered(self) -> bool:
        """Whether the variant was assessed, as loss of function or not."""
        return self in (Status.LOF, Status.NOT_LOF)


STATUSES = tuple(Status)
CODE = {status: code for code, status in enumerate(STATUSES)}
"""Arrays hold a status as this number."""


class Obstacle(IntEnum):
    """Why an allele's consequences were not worked out."""

    NONE = 0
    NO_SUCH_CONTIG = 1
    OTHER_CONTIG = 2
    OTHER_MITOCHONDRION = 3
    BEYOND_THE_END = 4
    CONTIG_NOT_COVERED = 5
    NOT_BASES = 6
    ENDS_BEFORE_START = 7
    SYMBOLIC = 8
    NO_CHANGE = 9
    TOO_LONG = 10
    ALT_IS_IN_THE_MRNA = 11
    """The sequence comes from an mRNA that has this very allele, and REF in its place is not known to do harm."""
    REF_MISMATCH = 12
    UNKNOWN_BASES = 13
    RESTORES_THE_PROTEIN = 14
    """The assembly has a base too many or too few here, and the allele puts that right."""
    SWAPPED = 15
    """ALT is the reference's base, so that REF is the variant, as PLINK and arrays may write it."""

    @property
    def status(self) -> Status:
        return _STATUS_OF[self]


_STATUS_OF = {
    Obstacle.NONE: Status.NOT_LOF,
    Obstacle.NO_SUCH_CONTIG: Status.INVALID,
    Obstacle.OTHER_CONTIG: Status.NOT_COVERED,
    Obstacle.OTHER_MITOCHONDRION: Status.NOT_COVERED,
    Obstacle.BEYOND_THE_END: Status.INVALID,
    Obstacle.CONTIG_NOT_COVERED: Status.NOT_COVERED,
    Obstacle.NOT_BASES: Status.INVALID,
    Obstacle.ENDS_BEFORE_START: Status.INVALID,
    Obstacle.SYMBOLIC: Status.UNSUPPORTED,
    Obstacle.NO_CHANGE: Status.INVALID,
    Obstacle.TOO_LONG: Status.UNSUPPORTED,
    Obstacle.ALT_IS_IN_THE_MRNA: Status.NOT_LOF,
    Obstacle.REF_MISMATCH: Status.REF_MISMATCH,
    Obstacle.SWAPPED: Status.REF_MISMATCH,
    Obstacle.UNKNOWN_BASES: Status.NOT_COVERED,
    Obstacle.RESTORES_THE_PROTEIN: Status.NOT_LOF,
}
