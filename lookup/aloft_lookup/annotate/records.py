"""Write the records of a VCF or BCF again, with our entries in INFO and every other byte as it was."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from aloft_core.arrays import Array
from aloft_lookup.annotate.info import Entries, info_entries
from aloft_lookup.annotate.watching import Watch
from aloft_lookup.second_process import SecondProcess
from aloft_lookup.vcf import bcf_records, fields
from aloft_lookup.vcf.batches import Batch
from aloft_lookup.vcf.chunks import Chunk
from aloft_lookup.vcf.splices import recompressed, spliced
from aloft_lookup.vcf.stream import VcfStream
from aloft_lookup.vcf.text import line_end
from aloft_schema.io.bgzf_blocks import compress

_MAY_BE_OURS = re.compile(rb"ALOFT[^\n]*")


class Rewriter:
    def __init__(self, vcf: VcfStream, *, compressed: bool, lof_only: bool) -> None:
        self._vcf, self._compressed, self._lof_only = vcf, compressed, lof_only
        self._was_annotated = fields.is_annotated(vcf.header)
        self._splices, self._record_end = fields.info_splices, line_end
        if vcf.dictionary:
            self._splices = partial(bcf_records.info_splices, dictionary=vcf.dictionary)
            self._record_end = bcf_records.record_end

    def pieces(self, second: SecondProcess, watch: Watch) -> Iterator[bytes]:
        """The annotated file: its header, and then each chunk."""
        yield self._header()
        # Compression is worth sharing. Plain text takes longer to send to the second process than to rewrite here.
        batches = self._vcf.unassessed_batches(second)
        tasks = ((batch, (batch if self._compressed else batch._replace(chunks=[]),)) for batch in batches)
        for batch, (entries, compressed_chunks) in second.map(self._assessed, tasks):
            self._vcf.annotator.add(entries.tally)
            watch(batch.alleles.rows(entries.is_lof))
            yield from compressed_chunks or self._chunks(batch, entries)

    def _header(self) -> bytes:
        annotator, dictionary = self._vcf.annotator, self._vcf.dictionary
        header = fields.annotated_header(self._vcf.header, annotator.release.manifest, annotator.covered)
        header = bcf_records.packed_header(header, dictionary) if dictionary else header
        return compress(header) if self._compressed else header

    def _assessed(self, batch: Batch) -> tuple[Entries, list[bytes]]:
        """Its entries; and, if the output is compressed, its chunks in place of their texts."""
        entries = info_entries(self._vcf.annotator.release, self._lof_only, batch.alleles, batch.number)
        return (entries._replace(texts=[]), list(self._chunks(batch, entries))) if self._compressed else (entries, [])

    def _chunks(self, batch: Batch, entries: Entries) -> Iterator[bytes]:
        bounds = np.searchsorted(batch.chunk[entries.allele], np.arange(len(batch.chunks) + 1)).tolist()
        for chunk, (first, last) in zip(batch.chunks, pairwise(bounds), strict=True):
            rows = entries.allele[first:last]
            yield self._rewritten(chunk, batch.start[rows], batch.end[rows], entries.texts[first:last])

    def _rewritten(self, chunk: Chunk, start: Array, end: Array, entries: list[bytes]) -> bytes:
        starts, blocks = start.tolist(), chunk.blocks
        # Blocks that are left out or copied need not be inflated.
        is_part_enough = self._lof_only or (self._compressed and not self._was_annotated)
        text = blocks.text_around(start, end) if blocks and is_part_enough else chunk.text()
        if self._lof_only:
            records = [text[at : self._record_end(text, at)] for at in starts]
            text, starts, blocks = b"".join(records), list(accumulate(map(len, records), initial=0))[:-1], None
        elif self._was_annotated:
            starts, entries = _with_stale_records(text, starts, entries)
        splices = self._splices(text, starts, entries)
        if not self._compressed:
            return spliced(text, splices)
        return recompressed(text, blocks, splices) if blocks else compress(spliced(text, splices))


def _with_stale_records(text: bytes, starts: list[int], entries: list[bytes]) -> tuple[list[int], list[bytes]]:
    """Add the records that an earlier run annotated and this one does not, so that they lose their entries."""
    stale = {text.rfind(b"\n", 0, match.start()) + 1: b"" for match in _MAY_BE_OURS.finditer(text)}
    by_start = dict(sorted((stale | dict(zip(starts, entries, strict=True))).items()))
    return list(by_start), list(by_start.values())
