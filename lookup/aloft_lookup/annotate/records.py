"""Write the records of a VCF or BCF again, with our entries in INFO and every other byte as it was."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from aloft_lookup.annotate.info import Entries
from aloft_lookup.vcf import bcf_records, fields
from aloft_lookup.vcf.batches import Batch
from aloft_lookup.vcf.bgzf import Chunk, in_threads, recompress, spliced
from aloft_lookup.vcf.stream import VcfStream
from aloft_lookup.vcf.text import line_end

_MAY_BE_OURS = re.compile(rb"ALOFT[^\n]*")


def annotated_chunks(
    vcf: VcfStream, batch: Batch, entries: Entries, *, compressed: bool, lof_only: bool
) -> Iterator[bytes]:
    splices_of, end_of = fields.info_splices, line_end
    if vcf.dictionary:
        splices_of, end_of = partial(bcf_records.info_splices, dictionary=vcf.dictionary), bcf_records.record_end
    was_annotated = fields.is_annotated(vcf.header)

    def rewritten(part: tuple[Chunk, tuple[int, int]]) -> bytes:
        chunk, (first, last) = part
        starts, texts = batch.start[entries.allele[first:last]].tolist(), entries.texts[first:last]
        if lof_only:
            records = [chunk.text[start : end_of(chunk.text, start)] for start in starts]
            chunk, starts = Chunk(b"".join(records)), list(accumulate(map(len, records), initial=0))[:-1]
        elif was_annotated:
            starts, texts = _with_stale_records(chunk.text, starts, texts)
        splices = splices_of(chunk.text, starts, texts)
        return recompress(chunk, splices) if compressed else spliced(chunk.text, splices)

    bounds = np.searchsorted(batch.chunk[entries.allele], np.arange(len(batch.chunks) + 1)).tolist()
    parts = zip(batch.chunks, pairwise(bounds), strict=True)
    return in_threads(rewritten, parts) if compressed else map(rewritten, parts)


def _with_stale_records(text: bytes, starts: list[int], texts: list[bytes]) -> tuple[list[int], list[bytes]]:
    """Add the records that an earlier run annotated and this one does not, so that they lose their entries."""
    stale = {text.rfind(b"\n", 0, match.start()) + 1: b"" for match in _MAY_BE_OURS.finditer(text)}
    by_start = dict(sorted((stale | dict(zip(starts, texts, strict=True))).items()))
    return list(by_start), list(by_start.values())
