"""What an edit does to one transcript: it truncates the protein, or it has some other effect."""

from enum import IntEnum
from typing import NamedTuple

from aloft_core.terms import Consequence


class Hit(NamedTuple):
    """A truncation of one transcript. The fields up to `flags` are those of `Truncations`."""

    consequence: Consequence
    offset: int
    position: int
    stop: int
    junction_distance: int
    stop_exon_length: int
    flags: int = 0
    peptide: str = ""
    """The new residues from `position` on: the first of a frameshift, or all of them up to a gained stop."""
    growth: int = 0
    """Bases that the coding sequence gains."""
    product: str = ""
    """What a transcript with a lost splice site probably becomes."""
    skipped: tuple[int, int] | None = None
    """The residues that an in-frame splice product lacks."""


class Effect(IntEnum):
    """The effects that are not scored, gravest first."""

    CDS_DELETED = 0
    START_LOST = 1
    STOP_LOST = 2
    IN_FRAME = 3
    MISSENSE = 4
    SITE_RESTORED = 5
    STOP_RETAINED = 6
    SYNONYMOUS = 7
    INCOMPLETE_CODON = 8
    UTR = 9
    INTRONIC = 10
    OUTSIDE = 11


EFFECT_WORDS = {
    Effect.CDS_DELETED: "deletion of the start codon with much or all of the coding sequence",
    Effect.START_LOST: "start loss",
    Effect.STOP_LOST: "stop loss",
    Effect.IN_FRAME: "in-frame change that makes no stop",
    Effect.MISSENSE: "missense",
    Effect.SITE_RESTORED: "splice site restored: a repeat leaves an intact site and the same mRNA",
    Effect.STOP_RETAINED: "stop retained: the protein is unchanged",
    Effect.SYNONYMOUS: "synonymous",
    Effect.INCOMPLETE_CODON: "change after the last whole codon of an incomplete coding sequence",
    Effect.UTR: "untranslated region (UTR)",
    Effect.INTRONIC: "intronic",
    Effect.OUTSIDE: "intergenic: outside every protein-coding transcript of the gene models",
}
