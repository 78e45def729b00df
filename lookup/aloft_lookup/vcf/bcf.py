"""BCF to VCF text and back, by the bcftools inside pysam. It runs as a process of its own, on another core."""

import subprocess
import sys
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

from aloft_core.errors import InputError
from aloft_lookup.text import printable
from aloft_lookup.vcf.chunks import CHUNK, Chunk, read_chunks, whole_lines
from aloft_lookup.vcf.text import read_header

_VIEW = """
import sys, pysam.bcftools
try:
    pysam.bcftools.view("--no-version", "-o", "/dev/stdout", *sys.argv[1:], "-", catch_stdout=False)
except pysam.SamtoolsError as error:
    sys.exit(error.value.partition("stderr=")[2])
"""


def as_text(chunks: Iterable[Chunk], name: str) -> Generator[Chunk, None, None]:
    yield from map(Chunk, _viewed(chunks, f"{name} is cut off or damaged"))


def write_bcf(vcf: Path, bcf: Path) -> None:
    """BCF needs every contig and key declared, which VCF does not, so an incomplete header is completed."""
    try:
        _write(vcf, bcf)
    except InputError:
        _write(vcf, bcf, _completed_header(vcf))


def _write(vcf: Path, bcf: Path, header: bytes | None = None) -> None:
    with vcf.open("rb") as source, bcf.open("wb") as target:
        chunks: Iterator[Chunk] = read_chunks(source, vcf.name)
        if header:
            chunks = chain([Chunk(header)], read_header(whole_lines(chunks, vcf.name), vcf.name)[1])
        target.writelines(_viewed(chunks, "cannot write this input as BCF", "-Ob1", "--threads", "1"))


def _completed_header(vcf: Path) -> bytes | None:
    """htslib declares what is missing as it reads."""
    import pysam

    pysam.set_verbosity(0)
    with suppress(OSError, ValueError), pysam.VariantFile(str(vcf)) as records:
        deque(records, maxlen=0)
        return str(records.header).encode()
    return None


def _viewed(chunks: Iterable[Chunk], failure: str, *options: str) -> Iterator[bytes]:
    """The output of `bcftools view`, given the chunks as its input."""
    command = [sys.executable, "-P", "-c", _VIEW, *options]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as view, ThreadPoolExecutor(3) as threads:
        assert view.stdin and view.stdout and view.stderr
        errors = threads.submit(view.stderr.read)
        try:
            yield from _piped(chunks, view.stdin, view.stdout, threads)
            view.wait()
        finally:
            view.kill()
            with suppress(BrokenPipeError):
                view.stdin.close()
        if view.returncode:
            last_lines = errors.result().decode(errors="replace").strip().splitlines()[-2:]
            raise InputError(f"{failure}: {printable(' '.join(last_lines))}")


def _piped(chunks: Iterable[Chunk], stdin: IO[bytes], stdout: IO[bytes], threads: Executor) -> Iterator[bytes]:
    """Write the chunks to a program, and yield its output as it comes.

    Only the calling thread takes the next chunk. Another that waited for slow input could not be stopped by a signal.
    """
    reading: Future[Any] = threads.submit(stdout.read, CHUNK)
    for chunk in chunks:
        writing: Future[Any] = threads.submit(_write_chunk, chunk, stdin)
        while reading in wait([reading, writing], return_when=FIRST_COMPLETED).done:
            if not (output := reading.result()):
                return
            reading = threads.submit(stdout.read, CHUNK)
            yield output
        writing.result()
    with suppress(BrokenPipeError):
        stdin.close()
    while output := reading.result():
        reading = threads.submit(stdout.read, CHUNK)
        yield output


def _write_chunk(chunk: Chunk, pipe: IO[bytes]) -> None:
    with suppress(BrokenPipeError):
        pipe.write(chunk.text())
        pipe.flush()
