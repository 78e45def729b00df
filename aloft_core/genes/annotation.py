"""All that is known before a variant is seen. A release stores it; features are read from it."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Self

import numpy as np

from aloft_core.arrays import Array, Spans, find, take
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.sequence import Sequence


def _none(dtype: type) -> Array:
    return np.zeros(0, dtype)


@dataclass(frozen=True)
class GeneFacts:
    """One row for each gene of the gene models."""

    name: Array
    """The gene's full name, in UTF-8."""
    inheritance: Array
    """A value of `Inheritance`."""
    flags: Array
    feature_names: Array
    features: Array
    """Genes by features, NaN where unknown."""
    tissues: Array
    expression: Array
    """Genes by tissues: the median TPM, NaN where unknown."""


class RegionKind(IntEnum):
    PFAM = 0
    SMART = 1
    SCOP = 2
    SIGNAL_PEPTIDE = 3
    TRANSMEMBRANE = 4
    DISORDER = 5
    MODIFIED_RESIDUE = 6
    PATHOGENIC_TRUNCATION = 7
    """Where a truncating allele that ClinVar calls pathogenic begins."""


PROTEIN_ROOM = 1 << 16
"""More residues than any protein has."""


def residue_key(kind: int | Array, transcript: Array, residue: int | Array) -> Array:
    """A place on a line that holds every protein once for each kind of region."""
    return np.asarray((transcript.astype(np.int64) * 16 + kind) * PROTEIN_ROOM + residue)


@dataclass(frozen=True)
class Regions:
    """Annotated stretches of proteins, as `residue_key`s, sorted by their ends."""

    start: Array
    end: Array
    name: Array
    """An index into `names`."""
    names: Array
    spans: Spans
    """The same stretches, merged."""
    known: Array
    """Transcripts by kinds: whether the sources speak of this protein. Where they do not, features are missing."""

    @classmethod
    def of(cls, kind: Array, transcript: Array, start: Array, end: Array, name: Array, known: Array) -> Self:
        """From 0-based, half-open residues in any order."""
        start, end = residue_key(kind, transcript, start), residue_key(kind, transcript, end)
        names, index = np.unique(name.astype(str), return_inverse=True)
        order = np.lexsort((index, start, end))
        return cls(start[order], end[order], index[order].astype(np.int32), names, Spans.merging(start, end), known)

    @classmethod
    def empty(cls, transcripts: int) -> Self:
        nothing = _none(np.int64)
        return cls.of(nothing, nothing, nothing, nothing, _none(str), np.zeros((transcripts, len(RegionKind)), bool))

    def ending_after(self, kind: RegionKind, transcript: Array, residue: int | Array) -> tuple[Array, Array]:
        """The first and the past-the-last region that a cut just before each residue removes, whole or in part."""
        first = np.searchsorted(self.end, residue_key(kind, transcript, residue), side="right")
        return first, np.searchsorted(self.end, residue_key(kind, transcript, PROTEIN_ROOM))

    def listed(self, kind: RegionKind, transcript: int, start: int = 0) -> list[tuple[str, int, int]]:
        """The name, start and end of each region of one protein that reaches past a residue."""
        first, last = self.ending_after(kind, np.array([transcript]), start)
        rows = slice(first[0], last[0])
        starts, ends = self.start[rows] % PROTEIN_ROOM, self.end[rows] % PROTEIN_ROOM
        return list(zip(self.names[self.name[rows]].tolist(), starts.tolist(), ends.tolist(), strict=True))


@dataclass(frozen=True)
class AlleleValues:
    """One number for each of some alleles."""

    key: Array = field(default_factory=lambda: _none(np.int64))
    """Sorted `allele_key`s."""
    value: Array = field(default_factory=lambda: _none(np.float32))

    def of(self, allele: Array) -> Array:
        return take(self.value, find(self.key, allele), np.nan)


@dataclass(frozen=True)
class ClinVar:
    """ClinVar's assertions on alleles that may truncate a protein."""

    key: Array = field(default_factory=lambda: _none(np.int64))
    """Sorted `allele_key`s."""
    variation_id: Array = field(default_factory=lambda: _none(np.int32))
    significance: Array = field(default_factory=lambda: _none(np.int16))
    """An index into `significances`."""
    significances: Array = field(default_factory=lambda: _none(str))
    stars: Array = field(default_factory=lambda: _none(np.int8))
    pathogenic: Array = field(default_factory=lambda: _none(bool))
    """Pathogenic or likely pathogenic, with criteria and no conflict."""

    def significance_of(self, row: Array) -> Array:
        """The assertion in each row, and empty text for row -1."""
        return take(self.significances, take(self.significance, row, -1), "")


@dataclass(frozen=True)
class Annotation:
    """What a source did not supply is empty, and the features that need it are missing."""

    models: GeneModels
    facts: GeneFacts
    regions: Regions
    sequence: Sequence = field(default_factory=Sequence.empty)
    ancestral: Sequence = field(default_factory=Sequence.empty)
    gerp_spans: Spans = field(default_factory=Spans.empty)
    gerp: Array = field(default_factory=lambda: _none(np.float16))
    """The score of each base that `gerp_spans` covers."""
    constrained: Spans = field(default_factory=Spans.empty)
    """The parts of transcripts in GERP elements, on the line of `Exons.before`."""
    segdups: Spans = field(default_factory=Spans.empty)
    clinvar: ClinVar = field(default_factory=ClinVar)
    frequency: AlleleValues = field(default_factory=AlleleValues)
    homozygotes: AlleleValues = field(default_factory=AlleleValues)
    training: AlleleValues = field(default_factory=AlleleValues)
    """The class under which the model saw each allele."""
