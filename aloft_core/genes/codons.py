"""Bases, codons and amino acids."""

from itertools import product

BASES = "ACGT"
STOP = "*"
SELENOCYSTEINE = "U"

CODONS = tuple(map("".join, product(BASES, repeat=3)))
NUCLEAR_CODE = dict(zip(CODONS, "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF", strict=True))
MITOCHONDRIAL_CODE = NUCLEAR_CODE | {"TGA": "W", "ATA": "M", "AGA": STOP, "AGG": STOP}

# fmt: off
THREE_LETTERS = {
    "A": "Ala", "C": "Cys", "D": "Asp", "E": "Glu", "F": "Phe", "G": "Gly", "H": "His", "I": "Ile", "K": "Lys",
    "L": "Leu", "M": "Met", "N": "Asn", "P": "Pro", "Q": "Gln", "R": "Arg", "S": "Ser", "T": "Thr", "V": "Val",
    "W": "Trp", "Y": "Tyr", "X": "Xaa", SELENOCYSTEINE: "Sec", STOP: "Ter",
}
# fmt: on

_COMPLEMENT = str.maketrans("ACGT", "TGCA")


def reverse_complement(bases: str) -> str:
    """The other strand, read in its own direction.

    >>> reverse_complement("AACN")
    'NGTT'
    """
    return bases.translate(_COMPLEMENT)[::-1]


def may_be_stop(codon: str, code: dict[str, str]) -> bool:
    """Whether a codon has unknown bases that could make it a stop.

    >>> [may_be_stop(codon, NUCLEAR_CODE) for codon in ("TNA", "NCN", "TAA")]
    [True, False, False]
    """
    readings = product(*(BASES if base == "N" else base for base in codon))
    return "N" in codon and any(code.get("".join(reading)) == STOP for reading in readings)
