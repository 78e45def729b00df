"""A gene's stops for its page. Titin has 14,000, and reading every column of them all would double the page's time."""

from collections import Counter
from operator import attrgetter
from typing import Any, NamedTuple, cast

from aloft_core.flags import Flag, flag_names
from aloft_lookup.engine.lookups import Lookup
from aloft_lookup.render.wording import headline
from aloft_schema.columns.scores import ScoreRow

_OVERRULING = set(flag_names(Flag.INHERITANCE_CURATED | Flag.CLINVAR_OVERRULES))


class Brief(NamedTuple):
    """The columns of a `ScoreRow` that are drawn, counted or filtered on."""

    chrom: str
    pos: int
    alt: str
    p_benign: float
    p_recessive: float
    p_dominant: float
    prediction: str
    confidence: str
    flags: str | None
    protein_position: int
    nmd: int
    clinvar: str | None

    flag_names = ScoreRow.flag_names  # type: ignore[misc]


class GeneStops:
    """From the 5' end: either those that truncate one of the gene's transcripts, or those that do not."""

    def __init__(self, lookup: Lookup, gene: dict[str, Any], transcript: str) -> None:
        self._release, self._gene, self._transcript = lookup.release, gene, transcript

    def briefly(self, truncating: bool) -> list[ScoreRow]:
        """Only the columns of `Brief` can be read. `in_full` has the rest."""
        return cast(list[ScoreRow], self._read(Brief, truncating))

    def fully(self, truncating: bool) -> list[ScoreRow]:
        return self._read(ScoreRow, truncating)

    def in_full(self, row: ScoreRow) -> ScoreRow:
        rows = self._release.stops_at(row.chrom, row.pos, row.alt)
        return next(each for each in rows if each.gene_id == self._gene["gene_id"])

    def _read(self, kind: Any, truncating: bool) -> list[Any]:
        order = "pos, alt" if self._gene["strand"] == "+" else "pos DESC, alt DESC"
        sql = f"""SELECT {", ".join(kind._fields)} FROM scores
            WHERE chrom = ? AND pos BETWEEN ? AND ? AND gene_id = ?
            AND (instr(',' || transcripts || ',', ?) > 0) = ?
            ORDER BY {order}"""
        span = [self._gene[column] for column in ("chrom", "start", "end", "gene_id")]
        return list(map(kind._make, self._release.query(sql, (*span, f",{self._transcript},", truncating))))


def tally(rows: list[ScoreRow]) -> tuple[Counter[str], int]:
    """How many stops have each prediction, and for how many that is not the class with the highest score."""
    kinds = list(map(attrgetter("prediction", "flags"), rows))
    examples, headlines, overruled = dict(zip(kinds, rows, strict=True)), Counter[str](), 0
    for kind, count in Counter(kinds).items():
        headlines[headline(examples[kind])] += count
        overruled += count * bool(_OVERRULING.intersection(examples[kind].flag_names))
    return headlines, overruled
