"""Writing BGZF, the gzip of blocks that tabix can seek in (SAM specification, section 4.1)."""

import struct

from isal import isal_zlib

MAGIC, SUBFIELD = b"\x1f\x8b\x08\x04", b"\x06\0BC\x02\0"
HEADER = MAGIC + b"\0\0\0\0\0\xff" + SUBFIELD
END_OF_FILE = HEADER + b"\x1b\0\x03" + bytes(9)
_TEXT_IN_A_BLOCK = 0xFF00


def compress(text: bytes | memoryview, *, reproducibly: bool = False) -> bytes:
    """ISA-L's level 2 is three times as fast as level 3, but its bytes vary now and then from process to process."""
    view, parts = memoryview(text), list[bytes]()
    for start in range(0, len(text), _TEXT_IN_A_BLOCK):
        piece = view[start : start + _TEXT_IN_A_BLOCK]
        packed = isal_zlib.compress(piece, 3 if reproducibly else 2, -15)
        sizes = struct.pack("<H", len(packed) + 25), struct.pack("<II", isal_zlib.crc32(piece), len(piece))
        parts += HEADER, sizes[0], packed, sizes[1]
    return b"".join(parts)
