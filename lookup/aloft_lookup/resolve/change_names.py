"""A change's c. and p. names as people are shown them. Columns for programs keep the bare names."""

from typing import Protocol

from aloft_lookup.text import shortened

_LONGEST_NAME = 60
"""A c. name spells out what is inserted, which can be thousands of bases."""


class NamedChange(Protocol):
    """A row of scores, or a change that truncates nothing."""

    @property
    def consequence(self) -> str: ...
    @property
    def transcript(self) -> str | None: ...
    @property
    def refseq(self) -> str | None: ...
    @property
    def hgvs_c(self) -> str | None: ...
    @property
    def hgvs_p(self) -> str | None: ...


def full_coding_name(change: NamedChange) -> str:
    """With its transcript, since the same numbers mean another change on another transcript. Empty if it has none."""
    if not change.hgvs_c:
        return ""
    return f"{change.refseq or change.transcript}:{shortened(change.hgvs_c, _LONGEST_NAME)}"


def protein_words(consequence: str, hgvs_p: str | None) -> str:
    """The p. name, if it says anything. What a splice variant makes of the protein is only a guess.

    >>> protein_words("stop_gained", "p.Gly542Ter"), protein_words("splice_donor", "p.Glu92_Lys163del")
    ('p.Gly542Ter', 'predicted product p.(Glu92_Lys163del)')
    """
    if not hgvs_p or hgvs_p == "p.?":
        return ""
    name = shortened(hgvs_p, _LONGEST_NAME)
    return f"predicted product p.({name.removeprefix('p.')})" if consequence.startswith("splice_") else name


def both_names(change: NamedChange) -> str:
    return " ".join(filter(None, (full_coding_name(change), protein_words(change.consequence, change.hgvs_p))))
