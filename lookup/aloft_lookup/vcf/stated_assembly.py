"""What a file says of its own assembly."""

import re

from aloft_core.errors import InputError
from aloft_core.genes.genome import Assembly, contig_named
from aloft_lookup.text import printable

BUILD_HEADINGS = ("NCBI_Build", "build", "assembly", "genome_build", "genome_assembly", "reference_genome")
_CONTIG = re.compile(rb"^##contig=<(?=(?:.*,)?\s*ID=([^,>\s]+))(?:.*,)?\s*length=(\d{1,18})\b", re.MULTILINE)
_REFERENCE = re.compile(r"^##(?:reference|assembly)=(.*)", re.MULTILINE | re.IGNORECASE)
_MENTIONS = {
    Assembly.GRCH37: re.compile(r"(?:grch|build|\bb|_b|hs|g1k_v|^) ?37(?!\d)|hg19|assembly19", re.IGNORECASE),
    Assembly.GRCH38: re.compile(r"(?:grch|build|\bb|_b|hs|hg|assembly|^) ?38(?!\d)", re.IGNORECASE),
}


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


def assembly_of_heading(heading: str) -> Assembly | None:
    """What the heading of a column of positions or variants names, as in `POS (hg19)` or `Start_GRCh38`."""
    return _mentioned(heading)


def _mentioned(text: str) -> Assembly | None:
    found = [assembly for assembly, mention in _MENTIONS.items() if mention.search(text)]
    return found[0] if len(found) == 1 else None
