"""Open a VCF, a BCF or a table, whichever its content shows it to be."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from aloft_lookup.vcf import bcf_records
from aloft_lookup.vcf.bcf_boundaries import whole_records
from aloft_lookup.vcf.bcf_records import Dictionary
from aloft_lookup.vcf.chunks import Chunk, read_chunks, whole_lines
from aloft_lookup.vcf.compression import name_of, open_binary
from aloft_lookup.vcf.text import Header, read_header


class Input(NamedTuple):
    name: str
    header: Header | None
    """None if it is not a VCF or BCF."""
    chunks: Iterator[Chunk]
    """Whole lines, from below the header on; or whole records, if there is a dictionary."""
    dictionary: Dictionary | None = None
    """Only for a BCF that is read as binary records, without conversion to text."""


@contextmanager
def open_input(path: Path, *, for_bcf: bool = False) -> Iterator[Input]:
    """`-` is standard input. Where the output is to be BCF too, a BCF is left as it is if it can be."""
    name = name_of(path)
    with ExitStack() as stack:
        file = stack.enter_context(open_binary(path))
        chunks: Iterator[Chunk] = stack.enter_context(closing(read_chunks(file, name)))
        first = next(chunks, Chunk()).with_text()
        if for_bcf and first.plain_text.startswith(bcf_records.MAGIC) and (found := bcf_records.read_header(first)):
            header, dictionary, first = found
            yield Input(name, header, whole_records(chain([first], chunks), name), dictionary)
            return
        chunks = chain([first], chunks)
        if first.plain_text.startswith(bcf_records.MAGIC):
            from aloft_lookup.vcf.bcf import as_text

            chunks = stack.enter_context(closing(as_text(chunks, name)))
        yield Input(name, *read_header(whole_lines(chunks, name), name))
