"""Write a VCF again, with the results in INFO and every other byte as it was."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from aloft_core.annotation import Annotation
from aloft_core.arrays import begins_run
from aloft_core.features import Features
from aloft_core.terms import CONSEQUENCES
from aloft_core.truncations import NO_STOP
from aloft_lookup.annotate.vcfs import Batch
from aloft_lookup.answers import Status
from aloft_lookup.bulk import CODE, STATUSES
from aloft_schema.bgzf import Chunk, Splice, in_threads, recompress, spliced
from aloft_schema.layout import ScoreRow
from aloft_schema.vcf import info_span
from aloft_schema.vcf_fields import DETAIL, PER_ALLELE, annotated_info, escaped

_ENTRIES = ";".join(f"{key}=%s" for key in [*PER_ALLELE, DETAIL])
_NOTHING = (".",) * len(PER_ALLELE)
_MAY_BE_OURS = re.compile(rb"ALOFT[^\n]*")


def annotated_text(
    batch: Batch, annotation: Annotation, *, compressed: bool, replace: bool, lof_only: bool
) -> Iterator[bytes]:
    """`replace` also takes the results of an earlier run from records that now have none."""
    entries: list[dict[int, bytes]] = [{} for _ in batch.chunks]
    for row, text in _entries(batch, annotation, lof_only):
        entries[batch.chunk.item(row)][batch.start.item(row)] = text.encode()
    rewrite = partial(_rewritten, compressed=compressed, replace=replace, lof_only=lof_only)
    return in_threads(rewrite, zip(batch.chunks, entries, strict=True))


def _rewritten(part: tuple[Chunk, dict[int, bytes]], compressed: bool, replace: bool, lof_only: bool) -> bytes:
    chunk, entries = part
    text = chunk.text
    if lof_only:
        lines = (
            spliced(text, [_splice(text, at, ours)], at, text.find(b"\n", at) + 1 or None)
            for at, ours in entries.items()
        )
        chunk, entries = Chunk(b"".join(lines)), {}
    elif replace:
        stale = {text.rfind(b"\n", 0, match.start()) + 1: b"" for match in _MAY_BE_OURS.finditer(text)}
        entries = dict(sorted((stale | entries).items()))
    splices = [_splice(text, start, ours) for start, ours in entries.items()]
    return recompress(chunk, splices) if compressed else spliced(chunk.text, splices)


def _splice(text: bytes, record: int, ours: bytes) -> Splice:
    start, end = info_span(text, record)
    return start, end, annotated_info(text[start:end], ours)


def _entries(batch: Batch, annotation: Annotation, lof_only: bool) -> Iterator[tuple[int, str]]:
    """Our part of INFO for each record that has one, by the record's first allele."""
    status, genes, details = batch.results.status, batch.results.genes, _details(batch, annotation)
    noted = np.flatnonzero(status == CODE[Status.LOF]) if lof_only else batch.noted
    first = noted - batch.number[noted]
    first, bounds = first[begins_run(first)], np.append(np.flatnonzero(batch.number == 0), len(status))
    for start, end in zip(first.tolist(), bounds[np.searchsorted(bounds, first, side="right")].tolist(), strict=True):
        if end == start + 1 and start in genes:
            yield start, _ENTRIES % (*_values(genes[start][0]), details[start])
            continue
        values = [_values(genes[row][0]) if row in genes else _mark(STATUSES[status[row]]) for row in range(start, end)]
        columns = tuple(map(",".join, zip(*values, strict=True)))
        detail = ",".join(details[row] for row in range(start, end) if row in genes)
        yield start, _ENTRIES % (*columns, detail) if detail else f"ALOFT_CSQ={columns[1]}"


def _values(score: ScoreRow) -> tuple[str, ...]:
    """In the order of `PER_ALLELE`."""
    scores = f"{score.p_benign:.4f}", f"{score.p_recessive:.4f}", f"{score.p_dominant:.4f}"
    flags = score.flags.replace(",", "&") if score.flags else "."
    return escaped(score.gene), score.consequence, score.prediction, score.confidence, *scores, flags


def _mark(status: Status) -> tuple[str, ...]:
    return _NOTHING if status is Status.NOT_LOF else (".", status.value, *_NOTHING[2:])


def _details(batch: Batch, annotation: Annotation) -> dict[int, str]:
    """For each scored allele: its entries of `ALOFT`, with their subfields in the order of `PER_TRANSCRIPT`."""
    cut, models, details = batch.results.truncations, annotation.models, dict[int, str]()
    scored = cut.scored(models)
    transcripts = [
        f"{transcript}|{CONSEQUENCES[consequence]}|{position}|{stop or ''}|{nmd:d}|"
        for transcript, consequence, position, stop, nmd in zip(
            map(escaped, models.transcripts.id[cut.transcript].tolist()),
            cut.consequence.tolist(),
            models.residue_number(cut.transcript, cut.position).tolist(),
            np.where(cut.stop == NO_STOP, 0, models.residue_number(cut.transcript, cut.stop)).tolist(),
            Features(annotation, cut)["nmd"].tolist(),
            strict=True,
        )
    ]
    rows, gene_ids = cut.variant[scored], models.genes.id[models.transcripts.gene[cut.transcript[scored]]]
    bounds = pairwise([*np.flatnonzero(scored).tolist(), len(cut)])
    of_allele = rows.tolist(), batch.alleles.alt[rows].tolist(), (batch.number[rows] + 1).tolist()
    for row, alt, number, gene_id, (start, end) in zip(*of_allele, gene_ids.tolist(), bounds, strict=True):
        score = next(score for score in batch.results.genes[row] if score.gene_id == gene_id)
        gene, _, prediction, confidence, benign, recessive, dominant, flags = _values(score)
        head = f"{alt}|{number}|{gene}|{escaped(gene_id)}|"
        tail = f"|{benign}|{recessive}|{dominant}|{prediction}|{confidence}|{flags.strip('.')}"
        text = f"{head}{transcripts[start]}1|{escaped(score.hgvs_p)}{tail}"
        text += "".join([f",{head}{transcript}0|{tail}" for transcript in transcripts[start + 1 : end]])
        details[row] = f"{details[row]},{text}" if row in details else text
    return details
