"""Population frequencies that a VCF is annotated with: gnomAD's under their INFO keys, or in VEP's CSQ.

A plain `AF` in INFO is that of the file's own samples, and is never read.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from aloft_lookup.vcf.text import ALT, INFO, REF

_VEP_HEADER = re.compile(r'^##INFO=<ID=(CSQ|vep),.*?Format: *([^"]+)"', re.MULTILINE)
_INFO_KEY = re.compile(r"^##INFO=<ID=([^,>]+)", re.MULTILINE)
_OF_A_DATABASE = re.compile(r"gnomad|exac|popmax|grpmax|fafmax|^af_joint$")
_OF_A_FREQUENCY = re.compile(r"(?:^|[_.])(?:af|all|faf95|freq)(?:$|[_.])")
_GENERAL_TERM = re.compile(
    r"(?:gnomad|exac)[eg]?v?\d*[eg]?|af|all|freq|faf95|fafmax|max|popmax|grpmax|exomes?|genomes?|[eg]|joint|adj|"
    r"dbnsfp|[rv]?\d+"
)
"""A key with any other part is that of one population or subset, or is no frequency."""
_OTHERS_OF_VEP = ("MAX_AF", "AF")
"""They count only where gnomAD's are not given: MAX_AF includes founder populations, and AF is 1000 Genomes'."""


class Frequency(NamedTuple):
    value: float
    source: str
    """`release`, or the key in the file."""


@lru_cache(maxsize=4096)
def is_population_frequency(key: str) -> bool:
    """Whether a key holds gnomAD's or ExAC's frequency, overall or in the continental group where it is highest."""
    key = key.lower()
    is_general = all(map(_GENERAL_TERM.fullmatch, re.split(r"[_.]", key)))
    return bool(is_general and _OF_A_DATABASE.search(key) and _OF_A_FREQUENCY.search(key))


class FileFrequencies:
    def __init__(self, header: str) -> None:
        self._vep_key, subfields = found.groups() if (found := _VEP_HEADER.search(header)) else ("", "")
        self._subfields = [name.strip() for name in subfields.split("|")]
        gnomad = list(filter(is_population_frequency, self._subfields))
        self._in_vep = gnomad or [name for name in _OTHERS_OF_VEP if name in self._subfields]
        declared = filter(is_population_frequency, _INFO_KEY.findall(header))
        self.keys = dict.fromkeys([*declared, *(f"{self._vep_key}/{name}" for name in self._in_vep)])
        """Those that the header declares, and any others that were read."""

    def of(self, columns: list[str], number: int) -> Frequency | None:
        """The highest frequency that a record gives for its ALT with this index."""
        alts = columns[ALT].upper().split(",")
        found = list[Frequency]()
        for key, _, text in (entry.partition("=") for entry in columns[INFO].split(";")):
            if self._in_vep and key == self._vep_key:
                for entry in self._entries_of(text, columns[REF].upper(), alts, number):
                    for name in self._in_vep:
                        found += _frequencies(entry.get(name, "").split("&"), f"{key}/{name}")
            elif is_population_frequency(key):
                self.keys[key] = None
                values = text.split(",")
                # One value for each ALT, or for REF too. Otherwise nothing says which allele a value belongs to.
                if len(values) - len(alts) in (0, 1):
                    found += _frequencies([values[number - len(alts)]], key)
        return max(found, default=None)

    def _entries_of(self, text: str, ref: str, alts: list[str], number: int) -> list[dict[str, str]]:
        """VEP names an allele by its number, or without the first base where all of an indel's alleles share it."""
        entries = [dict(zip(self._subfields, entry.split("|"), strict=False)) for entry in text.split(",")]
        is_trimmed = all(alt[0] in (ref[0], "*") for alt in alts) and any(len(alt) != len(ref) for alt in alts)
        name = (alts[number][1:] or "-") if is_trimmed else alts[number]
        if len(alts) > 1 and "ALLELE_NUM" in self._subfields:
            return [entry for entry in entries if entry.get("ALLELE_NUM") == str(number + 1)]
        # A record that was split after annotation keeps the entries of its former ALTs.
        is_one_longer_change = len(alts) == 1 and max(len(ref), len(alts[0])) > 1
        is_one_allele = is_one_longer_change and len({each.get("Allele") for each in entries}) == 1
        return [entry for entry in entries if is_one_allele or entry.get("Allele", "").upper() == name]


def _frequencies(texts: list[str], source: str) -> list[Frequency]:
    """Annotators write `.`, nothing or -1 for a missing value."""
    values = (float(text) for text in texts if re.fullmatch(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", text, re.ASCII))
    return [Frequency(value, source) for value in values if value <= 1]
