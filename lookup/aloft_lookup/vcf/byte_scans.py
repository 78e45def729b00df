"""Find characters and parse integers in megabytes of text, 64 bits at a time.

A *word* is a little-endian 64-bit integer. A *bitmap* is an array of words with one bit for each byte of the text.
"""

import numpy as np

from aloft_core.arrays import Array, offsets

WINDOW = 64
"""How far into each line `first_tabs` looks."""
EACH_BYTE = 0x0101010101010101
_BYTES_IN_CACHE = 1 << 18
_SOME_INTEGERS = np.arange(100)


def bitmaps(text: bytes, characters: bytes) -> Array:
    """For each character: where it is. At least one empty word ends each bitmap."""
    _leave_avx512_state()
    data = np.frombuffer(text, np.uint8)
    bits = np.zeros((len(characters), (len(text) // 64 + 2) * 8), np.uint8)
    for start in range(0, len(text), _BYTES_IN_CACHE):
        piece = data[start : start + _BYTES_IN_CACHE]
        for bitmap, character in zip(bits, characters, strict=True):
            packed = np.packbits(piece == character, bitorder="little")
            bitmap[start // 8 : start // 8 + len(packed)] = packed
    return bits.view("<u8")


def set_bits(bitmap: Array) -> Array:
    """Where the bits are set, in order. It is quick where few words have more than one."""
    word = np.flatnonzero(bitmap != 0)
    found = [word[:0]]
    bits = bitmap.take(word)
    while len(word):
        found.append(word * 64 + _pop_lowest_bit(bits))
        more = np.flatnonzero(bits != 0)
        word = word.take(more)
        bits = bits.take(more)
    return np.sort(np.concatenate(found), kind="stable")


def first_tabs(tabs: Array, start: Array, wanted: int) -> tuple[Array, Array]:
    """How many tabs each line has, and how far into it the first few are, with `WINDOW` for any that is further.

    The start of each line is one word of the bitmap of tabs, so the work is the same however many samples follow.
    """
    before_word = offsets(np.bitwise_count(tabs))
    word = start >> 6
    shift = (start & 63).view(np.uint64)
    window = tabs.take(word) >> shift
    before_line = before_word[1:].take(word) - np.bitwise_count(window)
    count = np.append(before_line[1:], before_word[-1]) - before_line
    window |= tabs[1:].take(word) << (64 - shift)
    return count, np.array([_pop_lowest_bit(window) for _ in range(wanted)], np.int32)


def at_every_byte(data: bytes | Array, dtype: str) -> Array:
    """A view with one item that begins at each byte, as far as whole items fit."""
    return np.ndarray(max(len(data) - np.dtype(dtype).itemsize + 1, 0), dtype, data, strides=(1,))


def words_at(text: bytes, start: Array) -> Array:
    """The word that begins at each place. Of the text's last seven bytes, any may be read wrong.

    Joining two aligned words is twice as quick as NumPy's unaligned read.
    """
    words = np.frombuffer(text, "<u8", len(text) // 8)
    word = start >> 3
    shift = ((start & 7) << 3).view(np.uint64)
    return np.asarray(words.take(word) >> shift | words.take(word + 1, mode="clip") << (64 - shift))


def keep_first_bytes(words: Array, count: Array) -> Array:
    """Shift all later bytes out of each word."""
    return np.asarray(words << np.maximum(64 - 8 * count, 0).astype(np.uint64))


def swar_integers(text: bytes, start: Array, width: Array) -> tuple[Array, Array]:
    """Parse decimal integers. Also gives which of them are not one to nine digits, and so have no value here.

    The last eight digits are one word. Three multiplications add them up in pairs, fours and eights, which is known
    as SWAR ("SIMD within a register").
    """
    has_ninth = width > 8
    digits = keep_first_bytes(words_at(text, start + has_ninth) ^ ord("0") * EACH_BYTE, width)
    ninth = (np.frombuffer(text, np.uint8).take(start) ^ ord("0")) * has_ninth
    # Adding 0x76 sets the top bit of a byte that is over 9.
    has_other_byte = (digits + 0x76 * EACH_BYTE | digits) & 0x80 * EACH_BYTE != 0
    pairs = digits * (10 << 8 | 1) >> 8 & 0x00FF00FF00FF00FF
    fours = pairs * (100 << 16 | 1) >> 16 & 0x0000FFFF0000FFFF
    eights = fours * (10_000 << 32 | 1) >> 32
    return eights.view(np.int64) + ninth * np.int64(10**8), has_other_byte | (ninth > 9) | (width > 9) | (width == 0)


def _leave_avx512_state() -> None:
    """ISA-L's checksum omits `vzeroupper`, after which NumPy compares bytes at a third of its speed. A sum has one."""
    np.add(_SOME_INTEGERS, _SOME_INTEGERS)


def _pop_lowest_bit(words: Array) -> Array:
    """Clear the lowest set bit of each word, and give its number, or 64 if there is none."""
    below = words - 1
    number = np.bitwise_count(below & ~words)
    words &= below
    return np.asarray(number)
