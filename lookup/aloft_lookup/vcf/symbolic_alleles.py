"""The extent of a symbolic allele such as <DEL>, from a VCF's INFO column."""

import re

_END = re.compile(r"(?:^|;)END=(\d{1,12})").search
_SVLEN = re.compile(r"(?:^|;)SVLEN=([^;]*)").search
_LENGTH = re.compile(r"-?(\d{1,12})").match


def last_base(pos: int, alt: str, number: int, info: str) -> int:
    """The last position of the ALT with this index, or `pos` if it is not symbolic or INFO does not say.

    END is exact, whereas callers disagree on whether SVLEN counts the padding base. But a record has one END, that of
    its longest allele, so an SVLEN that is given for each of several ALTs comes first.

    >>> [last_base(100, "<DEL>", 0, info) for info in ("END=150;SVLEN=-51", "SVLEN=-50", "END=900;SVLEN=50,800", ".")]
    [150, 150, 150, 100]
    """
    if not alt.startswith("<"):
        return pos
    by_end = max(int(match[1]), pos) if (match := _END(info)) else pos
    lengths = match[1].split(",") if not alt.startswith("<INS") and (match := _SVLEN(info)) else [""]
    own_length = _LENGTH(lengths[min(number, len(lengths) - 1)])
    if own_length and (by_end == pos or len(lengths) > 1):
        return pos + int(own_length[1])
    return by_end
