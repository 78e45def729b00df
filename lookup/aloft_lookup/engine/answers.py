"""The answer to one query."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from aloft_core.consequence.variants import Variant
from aloft_schema.columns.scores import ScoreRow


class Status(StrEnum):
    LOF = "lof"
    NOT_LOF = "not_lof"
    NOT_COVERED = "not_covered"
    REF_MISMATCH = "ref_mismatch"
    UNSUPPORTED = "unsupported"
    INVALID = "invalid"

    @property
    def is_answered(self) -> bool:
        """Whether the variant was judged, either way."""
        return self in (Status.LOF, Status.NOT_LOF)


class Answer(NamedTuple):
    query: str
    assembly: str
    variant: Variant | None
    status: Status
    reason: str | None = None
    """In words, whenever the status is not `lof`."""
    source: str = "live"
    """`precomputed` or `live`."""
    genes: Sequence[ScoreRow] = ()
    """The score in each gene that is truncated, the least benign first."""
    details: Sequence[dict[str, Any]] = ()
    """For each of `genes`, if it was asked for: its features, and every transcript that is hit."""
    named_transcript: str | None = None
    """The transcript that an HGVS name was read on."""
    named_refseq: str | None = None
    note: str | None = None
    alternatives: Sequence["Answer"] = ()
    """The other changes of the genome that the same protein name can mean."""

    def as_dict(self) -> dict[str, Any]:
        """The answer as `--format json` prints it."""
        details = self.details or [{}] * len(self.genes)
        return {
            "query": self.query,
            "assembly": self.assembly,
            **(self.variant._asdict() if self.variant else dict.fromkeys(Variant._fields)),
            "status": self.status.value,
            "reason": self.reason,
            "source": self.source,
            "named_transcript": self.named_transcript,
            "named_refseq": self.named_refseq,
            "note": self.note,
            "genes": [_gene(row) | detail for row, detail in zip(self.genes, details, strict=True)],
            "alternatives": [answer.as_dict() for answer in self.alternatives],
        }


def least_benign_first(rows: list[ScoreRow]) -> list[ScoreRow]:
    return sorted(rows, key=lambda row: (row.p_benign, row.gene_id)) if len(rows) > 1 else rows


def row_as_dict(row: ScoreRow) -> dict[str, Any]:
    """A score with JSON's own lists and truth values."""
    return row._asdict() | {"flags": row.flag_names, "nmd": bool(row.nmd), "transcripts": row.transcripts.split(",")}


def _gene(row: ScoreRow) -> dict[str, Any]:
    fields = {name: value for name, value in row_as_dict(row).items() if name not in Variant._fields}
    return fields | {"transcripts": [{"transcript": transcript} for transcript in fields["transcripts"]]}
