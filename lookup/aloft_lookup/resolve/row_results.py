"""One result for each row of a table or a data frame, as the columns that it gains."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array, begins_run
from aloft_core.consequence.alleles import Alleles, split_alts
from aloft_core.consequence.effects import EFFECT_WORDS, Effect
from aloft_core.consequence.variants import NO_ALLELE, Allele, StructuralVariant, Variant
from aloft_core.errors import InputError
from aloft_core.genes.genome import CONTIGS
from aloft_core.statuses import CODE, STATUSES, Obstacle, Status
from aloft_lookup.resolve.answers import Answer, Pending
from aloft_lookup.resolve.bulk import Results, assess
from aloft_lookup.resolve.query_reader import QueryReader
from aloft_lookup.resolve.reasons import Reasons, how_to_know
from aloft_schema.columns.scores import ScoreRow
from aloft_schema.columns.vcf_fields import TABLE_COLUMNS
from aloft_schema.release.manifest import Manifest
from aloft_schema.release.reader import Release

_OF_THE_SCORE = [column.name for column in TABLE_COLUMNS.values() if column.name in ScoreRow._fields]
_RANK = np.array([(status is not Status.LOF) + (status is Status.NOT_LOF) for status in STATUSES])
_IS_ANSWERED = np.array([status.is_answered for status in STATUSES])


class AskedRows(NamedTuple):
    """The alleles of some rows. A row may have several, or none."""

    rows: int
    alleles: Alleles
    row: Array
    """Of each allele."""
    chrom: Sequence[str]
    """Of each allele, by name."""
    named: Mapping[int, Pending]
    """By allele: those that were read from a name."""
    refused: Mapping[int, tuple[Status, str]]
    """By row: why it, or one of its names, gives no allele."""

    @classmethod
    def read(cls, reader: QueryReader, rows: Sequence[Sequence[str | Allele] | InputError]) -> "AskedRows":
        """From the queries of each row, or the reason why it has none."""
        alleles, owners, named, refused = list[Allele](), list[int](), dict[int, Pending](), {}
        for row, queries in enumerate(rows):
            if isinstance(queries, InputError):
                refused[row] = Status.INVALID, str(queries)
                continue
            for query in queries:
                if not isinstance(query, str):
                    alleles.append(query)
                elif isinstance(reading := reader.read(query), Answer):
                    refused[row] = reading.status, reading.reason or ""
                else:
                    named.update(enumerate(reading, len(alleles)))
                    alleles += (each.allele for each in reading)
            owners += [row] * (len(alleles) - len(owners))
        chrom = [allele.chrom for allele in alleles]
        return cls(len(rows), Alleles.of(alleles), np.array(owners, np.int64), chrom, named, refused)


class RowResults(NamedTuple):
    status: Array
    """For each row: an index into `STATUSES`."""
    columns: dict[str, tuple[Array, Array]]
    """By name, for all but `status` and `release`: the rows that have a value, and those values."""
    alleles: Alleles
    results: Results
    """Of `alleles`, which has a row for each ALT."""


def assess_rows(release: Release, asked: AskedRows) -> RowResults:
    """A row with several alleles gets its most severe score, by `severity_rank`; else any reason for having none."""
    source, _, alleles = split_alts(asked.alleles)
    if len(source) > len(asked.row):
        alleles.alt[alleles.alt == "-"] = ""
    results, row = assess(release, alleles), asked.row[source]
    chosen = _most_severe_alleles(results, alleles, row)
    status = np.full(asked.rows, CODE[Status.NOT_LOF])
    status[row[chosen]] = results.status[chosen]

    scored = chosen[results.status[chosen] == CODE[Status.LOF]]
    leading = results.leading[np.searchsorted(results.allele[results.leading], scored)]
    columns = {name: (row[scored], results.columns[name].array()[leading]) for name in _OF_THE_SCORE}
    shared = scored[np.bincount(results.allele)[scored] > 1]
    others = (",".join(score.gene for score in results.genes(allele)[1:]) for allele in shared.tolist())
    columns["other_genes"] = _sparse(dict(zip(row[shared].tolist(), others, strict=True)))

    unanswered = chosen[~_IS_ANSWERED[results.status[chosen]]]
    chroms = [asked.chrom[index] for index in source[unanswered].tolist()]
    words = _reasons(release, chroms, alleles.rows(unanswered), results.obstacle[unanswered])
    reasons, variants = dict(zip(row[unanswered].tolist(), words, strict=True)), {}
    for number, (refusal, reason) in asked.refused.items():
        reasons[number] = reason
        status[number] = status[number] if status[number] == CODE[Status.LOF] else CODE[refusal]
    for number, index in zip(row[chosen].tolist(), source[chosen].tolist(), strict=True) if asked.named else ():
        if pending := asked.named.get(index):
            variants[number] = str(pending.allele)
            if pending.note:
                reasons[number] = ". ".join(filter(None, (reasons.get(number), pending.note)))
    return RowResults(status, columns | {"variant": _sparse(variants), "reason": _sparse(reasons)}, alleles, results)


def release_name(manifest: Manifest) -> str:
    return f"{manifest.assembly}:{manifest.id}"


def _most_severe_alleles(results: Results, alleles: Alleles, row: Array) -> Array:
    """One allele of each row."""
    if begins_run(row).all():
        return np.arange(len(row))
    rank = _RANK[results.status] + 2.0 * np.array([alt in NO_ALLELE for alt in alleles.alt.tolist()])
    rank[results.allele[results.leading]] = results.rank[results.leading]
    order = np.lexsort((rank, row))
    return np.asarray(order[begins_run(row[order])])


def _reasons(release: Release, chroms: list[str], alleles: Alleles, obstacles: Array) -> Iterator[str]:
    reasons, unknown = Reasons(release), f"{EFFECT_WORDS[Effect.UNKNOWN]}. {how_to_know(release)}"
    columns = (column.tolist() for column in (obstacles, *alleles.on(release.assembly)))
    for chrom, obstacle, contig, pos, ref, alt, end in zip(chroms, *columns, strict=True):
        chrom = CONTIGS[contig] if contig < len(CONTIGS) else chrom
        allele = StructuralVariant(chrom, pos, ref, alt, end) if end else Variant(chrom, pos, ref, alt)
        yield unknown if obstacle == Obstacle.UNKNOWN_BASES else reasons.obstacle(Obstacle(obstacle), allele)


def _sparse(values: Mapping[int, str]) -> tuple[Array, Array]:
    return np.fromiter(values, np.int64, len(values)), np.array(list(values.values()), object)
