"""Write the records of a VCF or BCF again, with our entries in INFO and every other byte as it was."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from aloft_core.arrays import Array
from aloft_lookup.annotate.info import Entries
from aloft_lookup.threads import in_threads
from aloft_lookup.vcf import bcf_records, fields
from aloft_lookup.vcf.batches import Batch
from aloft_lookup.vcf.chunks import Chunk
from aloft_lookup.vcf.splices import recompressed, spliced
from aloft_lookup.vcf.stream import VcfStream
from aloft_lookup.vcf.text import line_end
from aloft_schema.io.bgzf_blocks import compress

_MAY_BE_OURS = re.compile(rb"ALOFT[^\n]*")


def annotated_chunks(
    vcf: VcfStream, batch: Batch, entries: Entries, *, compressed: bool, lof_only: bool
) -> Iterator[bytes]:
    splices_of, end_of = fields.info_splices, line_end
    if vcf.dictionary:
        splices_of, end_of = partial(bcf_records.info_splices, dictionary=vcf.dictionary), bcf_records.record_end
    was_annotated = fields.is_annotated(vcf.header)

    def rewritten(part: tuple[Chunk, Array, list[bytes]]) -> bytes:
        chunk, rows, texts = part
        starts, blocks = batch.start[rows].tolist(), chunk.blocks
        # Blocks that are copied or left out need not be inflated.
        needs_all_text = not (lof_only or (compressed and not was_annotated))
        text = chunk.text() if needs_all_text or not blocks else blocks.text_around(batch.start[rows], batch.end[rows])
        if lof_only:
            records = [text[start : end_of(text, start)] for start in starts]
            text, starts, blocks = b"".join(records), list(accumulate(map(len, records), initial=0))[:-1], None
        elif was_annotated:
            starts, texts = _with_stale_records(text, starts, texts)
        splices = splices_of(text, starts, texts)
        if compressed and blocks:
            return recompressed(text, blocks, splices)
        return compress(spliced(text, splices)) if compressed else spliced(text, splices)

    bounds = pairwise(np.searchsorted(batch.chunk[entries.allele], np.arange(len(batch.chunks) + 1)).tolist())
    parts = (
        (chunk, entries.allele[first:last], entries.texts[first:last])
        for chunk, (first, last) in zip(batch.chunks, bounds, strict=True)
    )
    return in_threads(rewritten, parts) if compressed else map(rewritten, parts)


def _with_stale_records(text: bytes, starts: list[int], texts: list[bytes]) -> tuple[list[int], list[bytes]]:
    """Add the records that an earlier run annotated and this one does not, so that they lose their entries."""
    stale = {text.rfind(b"\n", 0, match.start()) + 1: b"" for match in _MAY_BE_OURS.finditer(text)}
    by_start = dict(sorted((stale | dict(zip(starts, texts, strict=True))).items()))
    return list(by_start), list(by_start.values())
