"""Replace stretches of a text, and compress again only the BGZF blocks that this changes."""

from typing import NamedTuple

import numpy as np

from aloft_lookup.vcf.bgzf import Blocks, Excerpt
from aloft_lookup.vcf.bgzf_blocks import compress


class Splices(NamedTuple):
    """Stretches of a text, in order, and the replacement for each. These are text edits, unrelated to RNA splicing."""

    start: list[int]
    end: list[int]
    new: list[bytes]

    def between(self, first: int, last: int) -> "Splices":
        return Splices(self.start[first:last], self.end[first:last], self.new[first:last])


def spliced(text: bytes, splices: Splices, start: int = 0, end: int | None = None) -> bytes:
    """A stretch of text, with splices that all lie in it."""
    if not splices.new:
        return text[start:end]
    # A view costs more to make than a short copy, and less than a long one.
    source = text if len(text) < 1000 * len(splices.new) else memoryview(text)
    pieces: list[bytes | memoryview] = [b""] * (2 * len(splices.new) + 1)
    pieces[::2] = [source[a:b] for a, b in zip([start, *splices.end], [*splices.start, end], strict=True)]
    pieces[1::2] = splices.new
    return b"".join(pieces)


def recompressed(blocks: Blocks, excerpt: Excerpt, splices: Splices) -> bytes:
    """The edited text as BGZF. Splices are offsets into the excerpt. Whole, unedited, non-empty blocks are copied."""
    begins, ends = blocks.text_offsets[:-1], blocks.text_offsets[1:]
    splices_before = np.searchsorted(splices.start, excerpt.text_offsets[1:])
    is_untouched = splices_before == np.searchsorted(splices.end, excerpt.text_offsets[:-1])
    is_copied = is_untouched & (begins >= 0) & (begins < ends) & (ends <= blocks.size)
    runs_to_copy = np.flatnonzero(np.diff(is_copied, prepend=False, append=False)).reshape(-1, 2).tolist()
    text_offsets, data_offsets, before = (
        excerpt.text_offsets.tolist(),
        blocks.data_offsets.tolist(),
        splices_before.tolist(),
    )
    parts, at, done = list[bytes | memoryview](), 0, 0
    for first, past in runs_to_copy:
        parts.append(compress(spliced(excerpt.text, splices.between(done, before[first]), at, text_offsets[first])))
        parts.append(memoryview(blocks.data)[data_offsets[first] : data_offsets[past]])
        at, done = text_offsets[past], before[first]
    return b"".join([*parts, compress(spliced(excerpt.text, splices.between(done, len(splices.new)), at))])
