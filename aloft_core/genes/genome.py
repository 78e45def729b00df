"""Assemblies, their contigs, and the one coordinate that runs through all of them.

A *locus* is a 0-based position on an imaginary line that holds every primary contig, each in a slot of equal size.
One sorted array of loci can thus be searched for a variant on any chromosome.
"""

from enum import StrEnum
from itertools import pairwise
from typing import Any

from aloft_core.errors import InputError

CONTIGS = (*map(str, range(1, 23)), "X", "Y", "MT")
SLOT = 1 << 28
"""Room for one contig. Chromosome 1 is 249 million bases long."""

ORIGIN = {contig: index * SLOT for index, contig in enumerate(CONTIGS)}
"""The locus of each contig's first base."""

_VERSIONS_ON_GRCH37 = (10, 11, 11, 11, 9, 11, 13, 10, 11, 10, 9, 11, 10, 8, 9, 9, 10, 9, 9, 10, 8, 10, 10, 9)
"""Of the RefSeq accession of each nuclear chromosome. On GRCh38 each is one higher."""


class Assembly(StrEnum):
    GRCH37 = "GRCh37"
    GRCH38 = "GRCh38"

    @classmethod
    def named(cls, name: str) -> "Assembly":
        """The assembly that goes by this name.

        >>> Assembly.named("HG19").value
        'GRCh37'
        """
        names = {"grch37": cls.GRCH37, "hg19": cls.GRCH37, "grch38": cls.GRCH38, "hg38": cls.GRCH38}
        try:
            return names[name.strip().lower()]
        except KeyError:
            raise InputError(f"unknown assembly {name!r}: use GRCh37 (hg19) or GRCh38 (hg38)") from None

    @property
    def other(self) -> "Assembly":
        return Assembly.GRCH38 if self is Assembly.GRCH37 else Assembly.GRCH37

    @property
    def accessions(self) -> dict[str, str]:
        """The contig of each RefSeq accession.

        >>> Assembly.GRCH38.accessions["NC_000018.10"]
        '18'
        """
        versions = enumerate(version + 1 if self is Assembly.GRCH38 else version for version in _VERSIONS_ON_GRCH37)
        return {f"NC_{index + 1:06}.{version}": CONTIGS[index] for index, version in versions} | {"NC_012920.1": "MT"}

    @property
    def lengths(self) -> dict[str, int]:
        """The length of each primary contig. MT is the revised Cambridge sequence on both assemblies."""
        return _LENGTHS[self]

    @property
    def pseudoautosomal(self) -> dict[str, tuple[tuple[int, int], ...]]:
        """The two regions that X and Y share, on each of them."""
        return _PSEUDOAUTOSOMAL[self]

    def in_par(self, contig: str, start: Any, end: Any) -> Any:
        """Whether a stretch of loci, or each in two arrays, lies wholly in a pseudoautosomal region of X, or of Y.

        >>> [Assembly.GRCH38.in_par("X", ORIGIN["X"] + start, ORIGIN["X"] + 20000) for start in (9999, 10000)]
        [False, True]
        """
        start, end = start - ORIGIN[contig], end - ORIGIN[contig]
        in_par1, in_par2 = ((start >= par[0]) & (end <= par[1]) for par in self.pseudoautosomal[contig])
        return in_par1 | in_par2

    def on_x(self, contig: str, pos: int) -> tuple[str, int]:
        """A pseudoautosomal 1-based position on Y as its copy on X, where its genes are kept. Others stay as they are.

        >>> Assembly.GRCH37.on_x("Y", 541000)
        ('X', 591000)
        """
        for (start, end), (x_start, _) in zip(self.pseudoautosomal["Y"], self.pseudoautosomal["X"], strict=True):
            if contig == "Y" and start < pos <= end:
                return "X", pos - start + x_start
        return contig, pos

    def stretches_on_x(self, contig: str, first: int, last: int) -> list[tuple[str, int, int]]:
        """`on_x` for all positions from the first to the last. They are cut at pseudoautosomal boundaries.

        >>> Assembly.GRCH37.stretches_on_x("Y", 2600000, 2700000)
        [('X', 2650000, 2699520), ('Y', 2649521, 2700000)]
        """
        edges = [edge for region in self.pseudoautosomal["Y"] for edge in region] if contig == "Y" else []
        cuts = [first - 1, *(edge for edge in edges if first <= edge < last), last]
        return [(*self.on_x(contig, start + 1), self.on_x(contig, end)[1]) for start, end in pairwise(cuts)]


_OF_PLINK = {"23": "X", "24": "Y", "25": "X", "26": "MT", "XY": "X", "PAR1": "X", "PAR2": "X"}
"""PLINK numbers the pseudoautosomal regions as on X."""
_NAMES = {contig: contig for contig in CONTIGS} | {"M": "MT"} | _OF_PLINK
_NAMES |= Assembly.GRCH37.accessions | Assembly.GRCH38.accessions
_GENBANK = {f"CM{663 + index:06}.{version}": CONTIGS[index] for index in range(24) for version in (1, 2)}
_NAMES |= _GENBANK | {"J01415.2": "MT"}


def contig_named(name: str) -> str | None:
    """Our name for a primary contig, or None for any other sequence.

    >>> [contig_named(name) for name in ("chr18", "x", "chrM", "23", "GL000191.1")]
    ['18', 'X', 'MT', 'X', None]
    """
    return _NAMES.get(name.upper().removeprefix("CHR"))


def place(locus: int) -> tuple[str, int]:
    """The contig of a locus, and the 0-based position on it."""
    index, position = divmod(locus, SLOT)
    return CONTIGS[index], position


# fmt: off
_LENGTHS = {
    Assembly.GRCH37: dict(zip(CONTIGS, (
        249250621, 243199373, 198022430, 191154276, 180915260, 171115067, 159138663, 146364022, 141213431,
        135534747, 135006516, 133851895, 115169878, 107349540, 102531392, 90354753, 81195210, 78077248,
        59128983, 63025520, 48129895, 51304566, 155270560, 59373566, 16569,
    ), strict=True)),
    Assembly.GRCH38: dict(zip(CONTIGS, (
        248956422, 242193529, 198295559, 190214555, 181538259, 170805979, 159345973, 145138636, 138394717,
        133797422, 135086622, 133275309, 114364328, 107043718, 101991189, 90338345, 83257441, 80373285,
        58617616, 64444167, 46709983, 50818468, 156040895, 57227415, 16569,
    ), strict=True)),
}
_PSEUDOAUTOSOMAL: dict[Assembly, dict[str, tuple[tuple[int, int], ...]]] = {
    Assembly.GRCH37: {"X": ((60000, 2699520), (154931043, 155260560)), "Y": ((10000, 2649520), (59034049, 59363566))},
    Assembly.GRCH38: {"X": ((10000, 2781479), (155701382, 156030895)), "Y": ((10000, 2781479), (56887902, 57217415))},
}
# fmt: on
