"""Find characters and parse integers in megabytes of text, 64 bits at a time.

A *bitmap* has one bit for each byte of the text. SWAR ("SIMD within a register") treats a 64-bit word as eight bytes.
"""

import numpy as np

from aloft_core.arrays import Array, offsets

WINDOW = 64
"""How far into each line `first_tabs` looks."""
EACH_BYTE = 0x0101010101010101
_BYTES_IN_CACHE = 1 << 18


def line_starts(data: Array) -> Array:
    words, starts = _bitmap(data[:-1], "\n"), [np.zeros(min(len(data), 1), np.int64)]
    at = np.flatnonzero(words != 0)
    words = words[at]
    while len(at):
        starts.append(at * 64 + _pop_lowest_bit(words) + 1)
        more = np.flatnonzero(words != 0)
        at, words = at[more], words[more]
    return np.sort(np.concatenate(starts), kind="stable")


def first_tabs(data: Array, start: Array, wanted: int) -> tuple[Array, Array]:
    """How many tabs each line has, and how far into it the first few are, with `WINDOW` for any that is further.

    The start of each line is one word of the bitmap, so the work is the same however many samples follow.
    """
    words = _bitmap(data, "\t")
    before, following, shift = offsets(np.bitwise_count(words)), (start >> 6) + 1, (start & 63).view(np.uint64)
    window = words[following - 1] >> shift
    count = np.diff(before[following] - np.bitwise_count(window), append=before[-1])
    window |= words[following] << (64 - shift)
    return count, np.array([_pop_lowest_bit(window) for _ in range(wanted)], np.int32)


def swar_integers(text: bytes, start: Array, width: Array) -> tuple[Array, Array]:
    """Parse decimal integers. Also gives which of them are not one to nine digits, and so have no value here.

    The last eight digits are one word. Three multiplications add them up in pairs, fours and eights.
    """
    has_ninth = width > 8
    digits = keep_first_bytes(words_of(text)[start + has_ninth] ^ ord("0") * EACH_BYTE, width)
    ninth = (np.frombuffer(text, np.uint8)[start] ^ ord("0")) * has_ninth
    # Adding 0x76 sets the top bit of a byte that is over 9.
    has_other_byte = (digits + 0x76 * EACH_BYTE | digits) & 0x80 * EACH_BYTE != 0
    pairs = digits * (10 << 8 | 1) >> 8 & 0x00FF00FF00FF00FF
    fours = pairs * (100 << 16 | 1) >> 16 & 0x0000FFFF0000FFFF
    eights = fours * (10_000 << 32 | 1) >> 32
    return eights.view(np.int64) + ninth * np.int64(10**8), has_other_byte | (ninth > 9) | (width > 9) | (width == 0)


def words_of(text: bytes) -> Array:
    """A view of the text with a little-endian word at every byte."""
    return np.ndarray(max(len(text) - 7, 0), "<u8", text, strides=(1,))


def keep_first_bytes(words: Array, count: Array) -> Array:
    """Shift all later bytes out of each word."""
    return np.asarray(words << (8 * (8 - np.minimum(count, 8))).astype(np.uint64))


def _bitmap(data: Array, character: str) -> Array:
    """Where a character is, in 64-bit words. At least one empty word follows."""
    pieces = (data[start : start + _BYTES_IN_CACHE] for start in range(0, len(data), _BYTES_IN_CACHE))
    bits = [np.packbits(piece == ord(character), bitorder="little") for piece in pieces]
    return np.concatenate([*bits, np.zeros(16 - (len(data) + 7) // 8 % 8, np.uint8)]).view("<u8")


def _pop_lowest_bit(words: Array) -> Array:
    """Clear the lowest set bit of each word, and give its number, or 64 if there is none."""
    below = words - 1
    number = np.bitwise_count(below & ~words)
    words &= below
    return np.asarray(number)
