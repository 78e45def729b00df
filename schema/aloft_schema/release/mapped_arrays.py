"""A release's sequence and liftover, read without NumPy. Importing that takes longer than a precomputed lookup."""

import mmap
import re
from bisect import bisect_right
from collections.abc import Sequence

from aloft_core.errors import ReleaseError
from aloft_core.genes.codons import BASES
from aloft_schema.release.layout import ARRAYS
from aloft_schema.release.reader import Release

_HEADER = re.compile(rb"\x93NUMPY\x01\x00..\{'descr': '(\|u1|<i8)'.*?\n", re.DOTALL)


def mapped(release: Release, name: str) -> Sequence[int]:
    """One of a release's arrays."""
    try:
        with open(release.folder / ARRAYS / f"{name}.npy", "rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if header := _HEADER.match(data):
            values = memoryview(data)[header.end() :]
            return values.cast("q") if header[1] == b"<i8" else values
    except (FileNotFoundError, ValueError, TypeError):
        pass
    raise ReleaseError(f"the release in {release.folder} is damaged: {name}.npy cannot be read")


class MappedSequence:
    """The arrays of a `Sequence`, for a few bases at a time."""

    def __init__(self, release: Release) -> None:
        names = ("spans.start", "spans.end", "spans.before", "packed")
        self._start, self._end, self._before, self._packed = (mapped(release, f"sequence.{name}") for name in names)

    def base(self, locus: int) -> str:
        span = bisect_right(self._start, locus) - 1
        if span < 0 or locus >= self._end[span]:
            return "N"
        index = self._before[span] + locus - self._start[span]
        # A byte holds four bases of two bits each, with the first in its highest bits.
        byte = self._packed[index // 4]
        shift = 6 - 2 * (index % 4)
        return BASES[(byte >> shift) & 0b11]

    def text(self, start: int, end: int) -> str:
        return "".join(map(self.base, range(start, end)))


class MappedLiftover:
    """The arrays of a `Liftover`."""

    def __init__(self, release: Release) -> None:
        self._start, self._end, self._other = (
            mapped(release, f"liftover.{name}") for name in ("start", "end", "other")
        )

    def __len__(self) -> int:
        return len(self._start)

    def lifted(self, start: int, end: int) -> int | None:
        """The coordinate of `start` on the other assembly, if all loci up to `end` lie in one aligned block."""
        block = bisect_right(self._start, start) - 1
        return None if block < 0 or end > self._end[block] else self._other[block] + start - self._start[block]
