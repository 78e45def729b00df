"""The answer to one query."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from aloft_core.consequence.variants import Allele, Variant
from aloft_core.statuses import Status
from aloft_schema.columns.scores import ScoreRow, severity_rank


class Pending(NamedTuple):
    """An allele that a query means, before it is assessed. The last three fields are those of `Answer`."""

    query: str
    allele: Allele
    named_transcript: str | None = None
    named_refseq: str | None = None
    note: str | None = None


class Answer(NamedTuple):
    query: str
    assembly: str
    variant: Allele | None
    status: Status
    reason: str | None = None
    """In words, whenever the status is not `lof`."""
    source: str = "live"
    """`precomputed` or `live`."""
    genes: Sequence[ScoreRow] = ()
    """The score in each gene that is truncated, the most severe first."""
    details: Sequence[dict[str, Any]] = ()
    """For each of `genes`, if it was asked for: its features, and every transcript that is hit."""
    named_transcript: str | None = None
    """The transcript that an HGVS name was read on."""
    named_refseq: str | None = None
    note: str | None = None
    alternatives: Sequence["Answer"] = ()
    """The other changes of the genome that the same name can mean, or that the same row holds."""
    other_assembly: Variant | None = None
    """The same change there, if it was asked for and the two references agree."""
    cells: Mapping[str, str] | None = None
    """The row of a sheet that held the query, by the names of its columns."""
    ref_unchecked: bool = False
    """For a variant that was assessed and has no score: whether bases under REF are unknown. A score has a flag."""
    suggests_other_assembly: bool = False
    """Whether REF is not confirmed here, and the reason or note says what the change is on the other assembly."""

    def noting(self, note: str | None) -> "Answer":
        return self._replace(note="; ".join(filter(None, (self.note, note))) or None)

    def as_dict(self) -> dict[str, Any]:
        """The answer as `--format json` prints it."""
        details = self.details or [{}] * len(self.genes)
        return {
            "query": self.query,
            "assembly": self.assembly,
            **dict(zip(Variant._fields, self.variant or [None] * 4, strict=False)),
            "status": self.status.value,
            "reason": self.reason,
            "source": self.source,
            "named_transcript": self.named_transcript,
            "named_refseq": self.named_refseq,
            "note": self.note,
            "genes": [_gene(row) | detail for row, detail in zip(self.genes, details, strict=True)],
            "alternatives": [answer.as_dict() for answer in self.alternatives],
            "end": self.variant and self.variant.end,
            "other_assembly": self.other_assembly and str(self.other_assembly),
            "cells": self.cells,
        }


def most_severe_of(answers: Iterable[Answer]) -> Answer:
    """One answer for several changes, with the others as its `alternatives`.

    A scored change comes first, then a change that could not be assessed, and `not_lof` last.
    """

    def rank(answer: Answer) -> tuple[object, ...]:
        if answer.genes:
            return 0, severity_rank(answer.genes[0])
        return (2,) if answer.status.is_answered else (1,)

    first, *rest = sorted(answers, key=rank)
    return first._replace(alternatives=rest)


def names_scored_transcript(named: Pending | Answer) -> bool:
    """Whether a name was read on a transcript that is scored, and not on one that only RefSeq has."""
    return named.named_transcript != named.named_refseq


def row_as_dict(row: ScoreRow) -> dict[str, Any]:
    """A score with lists and booleans, for JSON."""
    return row._asdict() | {"flags": row.flag_names, "nmd": bool(row.nmd), "transcripts": row.transcripts.split(",")}


def _gene(row: ScoreRow) -> dict[str, Any]:
    fields = {name: value for name, value in row_as_dict(row).items() if name not in Variant._fields}
    return fields | {"transcripts": [{"transcript": transcript} for transcript in fields["transcripts"]]}
