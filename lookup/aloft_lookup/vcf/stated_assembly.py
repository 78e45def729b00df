"""What an input says of its own assembly. `resolve.assembly` decides what follows from that."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from aloft_core.errors import InputError, OtherAssemblyError
from aloft_core.genes.genome import Assembly, contig_named
from aloft_lookup.text import printable

BUILD_HEADINGS = ("NCBI_Build", "build", "assembly", "genome_build", "genome_assembly", "reference_genome")
_CONTIG = re.compile(rb"^##contig=<(?=(?:.*,)?\s*ID=([^,>\s]+))(?:.*,)?\s*length=(\d{1,18})\b", re.MULTILINE)
_REFERENCE = re.compile(r"^##(?:reference|assembly)=(.*)", re.MULTILINE | re.IGNORECASE)
_IN_A_NAME = re.compile(r"(?i)\b(?:NC_0000\d\d\.\d+|GRCh3[78]|hg19|hg38)\b")
_MENTIONS = {
    Assembly.GRCH37: re.compile(r"(?:grch|build|\bb|_b|hs|g1k_v|^) ?37(?!\d)|hg19|assembly19", re.IGNORECASE),
    Assembly.GRCH38: re.compile(r"(?:grch|build|\bb|_b|hs|hg|assembly|^) ?38(?!\d)", re.IGNORECASE),
}


class AssemblyEvidence(NamedTuple):
    assembly: Assembly
    words: str
    """What shows it."""


def contig_lengths(meta: bytes) -> dict[str, int]:
    """The length of each contig for which a VCF's header states one."""
    return {name.decode(errors="replace"): int(length) for name, length in _CONTIG.findall(meta)}


def assembly_of_header(meta: str) -> Assembly | None:
    """What the ## lines of a VCF say: the lengths of the contigs, or else the name of the reference."""
    stated = {(contig_named(name), length) for name, length in contig_lengths(meta.encode(errors="replace")).items()}
    for assembly in Assembly:
        if stated & (assembly.lengths.items() - assembly.other.lengths.items()):
            return assembly
    return _mentioned(" ".join(_REFERENCE.findall(meta)))


def assembly_of_build(cell: str) -> Assembly | None:
    """What a cell of a column such as NCBI_Build names, or None if it is left empty.

    >>> [assembly_of_build(cell) for cell in ("37.0", "GRCh38.p14", "GRCh37/hg19", "NA")]
    [<Assembly.GRCH37: 'GRCh37'>, <Assembly.GRCH38: 'GRCh38'>, <Assembly.GRCH37: 'GRCh37'>, None]
    """
    if cell.strip().upper() in ("", ".", "-", "NA", "N/A", "#N/A"):
        return None
    if not (assembly := _mentioned(cell.strip())):
        raise InputError(f"the build {printable(cell[:40])!r} is neither GRCh37 nor GRCh38")
    return assembly


def first_build(cells: Iterable[str]) -> Assembly | None:
    """The first assembly that a column of builds names."""
    for cell in cells:
        with suppress(InputError):
            if assembly := assembly_of_build(cell):
                return assembly
    return None


def row_error(build: str, of_the_table: Assembly | None, assembly: Assembly) -> InputError | None:
    """Why a row cannot be answered on an assembly: its own build, or else its table's, is another."""
    try:
        stated = assembly_of_build(build) or of_the_table
    except InputError as error:
        return error
    return OtherAssemblyError(f"this row is on {stated}, not {assembly}") if stated is assembly.other else None


def assembly_called(word: str) -> Assembly | None:
    """The assembly that a word names, or the one to which a chromosome's accession belongs."""
    for assembly in Assembly:
        if word.upper() in assembly.accessions.keys() - assembly.other.accessions:
            return assembly
    try:
        return Assembly.named(word.partition(".")[0])
    except InputError:
        return None


def stated_by_name(name: str) -> AssemblyEvidence | None:
    """What a variant's name says, as `NC_000018.9:g.48603032C>T` and `arr[hg19] ...` do."""
    match = _IN_A_NAME.search(name)
    assembly = assembly_called(match[0]) if match else None
    return AssemblyEvidence(assembly, f"it names {match[0]}") if match and assembly else None


def stated_by_names(queries: Sequence[object]) -> AssemblyEvidence | None:
    """Names speak for a whole list only if most of its queries state one assembly, and none the other."""
    stated = [each for query in queries if isinstance(query, str) and (each := stated_by_name(query))]
    agree = len({each.assembly for each in stated}) == 1
    return stated[0] if agree and 2 * len(stated) > len(queries) else None


def assembly_of_heading(heading: str) -> Assembly | None:
    """What the heading of a column of positions or variants names, as in `POS (hg19)` or `Start_GRCh38`."""
    return _mentioned(heading)


def _mentioned(text: str) -> Assembly | None:
    found = [assembly for assembly, mention in _MENTIONS.items() if mention.search(text)]
    return found[0] if len(found) == 1 else None
