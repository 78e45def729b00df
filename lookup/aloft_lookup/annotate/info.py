"""Write a VCF or BCF again, with the results in INFO and every other byte as it was."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from aloft_core.arrays import Array, begins_run
from aloft_core.consequence.truncations import NO_STOP
from aloft_core.genes.annotation import Annotation
from aloft_core.model.features import Features
from aloft_core.statuses import CODE, STATUSES, Status
from aloft_core.terms import CONSEQUENCES
from aloft_lookup.engine.bulk import Results
from aloft_lookup.vcf.bcf_records import info_splices, record_end
from aloft_lookup.vcf.bgzf import Chunk, Splice, in_threads, recompress, spliced
from aloft_lookup.vcf.fields import annotated_info, escaped, is_annotated
from aloft_lookup.vcf.stream import Batch, JudgedVcf
from aloft_lookup.vcf.text import info_span
from aloft_schema.columns.vcf_fields import DETAIL, PER_ALLELE, PER_TRANSCRIPT

_ENTRIES = ";".join(f"{key}=%s" for key in [*PER_ALLELE, DETAIL])
_MARKS = np.array(["." if status.is_answered else status.value for status in STATUSES], object)
_MAY_BE_OURS = re.compile(rb"ALOFT[^\n]*")


def annotated_pieces(vcf: JudgedVcf, batch: Batch, *, compressed: bool, lof_only: bool) -> Iterator[bytes]:
    """The chunks of a batch, with the results in their records."""
    entries: list[dict[int, bytes]] = [{} for _ in batch.chunks]
    if len(batch.noted):
        rows, texts = _entries(batch, vcf.annotator.release.annotation, lof_only)
        for chunk, start, text in zip(batch.chunk[rows].tolist(), batch.start[rows].tolist(), texts, strict=True):
            entries[chunk][start] = text.encode()
    splices_of, end_of = _info_splices, _line_end
    if vcf.dictionary:
        splices_of, end_of = partial(info_splices, dictionary=vcf.dictionary), record_end
    may_be_stale = is_annotated(vcf.header)

    def rewritten(part: tuple[Chunk, dict[int, bytes]]) -> bytes:
        chunk, ours = part
        text = chunk.text
        if lof_only:
            records = (spliced(text, splices_of(text, at, ours[at]), at, end_of(text, at)) for at in ours)
            chunk, ours = Chunk(b"".join(records)), {}
        elif may_be_stale:
            stale = {text.rfind(b"\n", 0, match.start()) + 1: b"" for match in _MAY_BE_OURS.finditer(text)}
            ours = dict(sorted((stale | ours).items()))
        splices = [splice for at in ours for splice in splices_of(text, at, ours[at])]
        return recompress(chunk, splices) if compressed else spliced(chunk.text, splices)

    return in_threads(rewritten, zip(batch.chunks, entries, strict=True))


def _info_splices(data: bytes, start: int, entries: bytes) -> list[Splice]:
    first, last = info_span(data, start)
    return [(first, last, annotated_info(data[first:last], entries))]


def _line_end(data: bytes, start: int) -> int:
    return data.find(b"\n", start) + 1 or len(data)


def _entries(batch: Batch, annotation: Annotation, lof_only: bool) -> tuple[Array, list[str]]:
    """The first allele of each record that gains something, and our part of its INFO."""
    results, status = batch.results, batch.results.status
    of_scores, is_lof = _values(results), status == CODE[Status.LOF]
    record = np.cumsum(batch.number == 0) - 1
    has_score = np.bincount(record, is_lof)[record] > 0
    rows = np.flatnonzero(has_score if lof_only else np.bincount(record, status != CODE[Status.NOT_LOF])[record])
    first, scored = np.flatnonzero(batch.number[rows] == 0), np.flatnonzero(is_lof[rows])

    columns = {key: np.full(len(rows), ".", object) for key in PER_ALLELE} | {"ALOFT_CSQ": _MARKS[status[rows]]}
    for key, column in PER_ALLELE.items():
        columns[key][scored] = of_scores[column.name][results.leading]
    by_record = {key: _by_record(values, first) for key, values in columns.items()}
    details = _details(batch, annotation, of_scores, ends=np.roll(begins_run(record[results.truncations.variant]), -1))

    entries, has_score = "ALOFT_CSQ=" + by_record["ALOFT_CSQ"], has_score[rows[first]]
    fields = zip(*(values[has_score].tolist() for values in by_record.values()), details, strict=True)
    entries[has_score] = np.array(list(map(_ENTRIES.__mod__, fields)), object)
    return rows[first], entries.tolist()


def _values(results: Results) -> dict[str, Array]:
    """The fields of each score, as they are written."""
    spellings: dict[str, Callable[[Any], str]] = {
        **dict.fromkeys(("gene", "gene_id", "hgvs_p"), escaped),
        **dict.fromkeys(("consequence", "prediction", "confidence", "null_allele", "pvs1"), str),
        "disease": lambda names: escaped(names or ""),
        **dict.fromkeys(("p_benign", "p_recessive", "p_dominant"), _decimal),
        "flags": _flags,
    }
    return {name: np.array(list(map(spell, results.column(name))), object) for name, spell in spellings.items()}


def _details(batch: Batch, annotation: Annotation, of_scores: dict[str, Array], ends: Array) -> list[str]:
    """`ALOFT` for each record that has a score. `ends` marks the last truncation of each."""
    results, cut, models = batch.results, batch.results.truncations, annotation.models
    is_scored = cut.scored(models)
    score = np.cumsum(is_scored) - 1
    of_gene = of_scores | {
        "alt": batch.alleles.alt[results.allele],
        "allele_number": _spelled(batch.number[results.allele] + 1, str),
        "flags": np.where(of_scores["flags"] == ".", "", of_scores["flags"]),
    }
    stop = np.where(cut.stop == NO_STOP, 0, models.residue_number(cut.transcript, cut.stop))
    of_transcript = {
        "transcript": _spelled(cut.transcript, lambda row: escaped(models.transcripts.id.item(row))),
        "consequence": _spelled(cut.consequence, CONSEQUENCES.__getitem__),
        "protein_position": _spelled(models.residue_number(cut.transcript, cut.position), str),
        "stop_position": _spelled(stop, lambda number: str(number or "")),
        "nmd": _spelled(Features(annotation, cut)["nmd"], str),
        "scored": _spelled(is_scored, str),
        "hgvs_p": np.where(is_scored, of_scores["hgvs_p"][score], ""),
        "disease": np.where(is_scored, of_scores["disease"][score], ""),
    }
    columns: list[Array] = []
    for varies, run in groupby((column.name for column in PER_TRANSCRIPT.values()), of_transcript.__contains__):
        if varies:
            columns += (of_transcript[name] for name in run)
        else:
            # What a gene's transcripts share is joined once.
            columns.append(np.array(_joined(of_gene[name] for name in run), object)[score])
    return _in_runs(_joined(columns), np.flatnonzero(ends) + 1)


def _joined(columns: Iterable[Array]) -> list[str]:
    return list(map("|".join, zip(*(column.tolist() for column in columns), strict=True)))


def _by_record(values: Array, first: Array) -> Array:
    """The values of each record's alleles, with commas between them."""
    if len(first) == len(values):
        return values
    return np.array(_in_runs(values.tolist(), np.append(first[1:], len(values))), object)


def _in_runs(values: list[str], ends: Array) -> list[str]:
    return [",".join(values[start:end]) for start, end in pairwise([0, *ends.tolist()])]


def _spelled(numbers: Array, spell: Callable[[int], str]) -> Array:
    """Small numbers as text. Each is spelled once, however often it occurs."""
    numbers = numbers.astype(np.int64, copy=False)
    counts = np.bincount(numbers)
    texts, present = np.empty(len(counts), object), np.flatnonzero(counts)
    texts[present] = list(map(spell, present.tolist()))
    return np.asarray(texts[numbers])


@cache
def _decimal(score: float) -> str:
    return f"{score:.4f}"


@cache
def _flags(flags: str | None) -> str:
    return flags.replace(",", "&") if flags else "."
