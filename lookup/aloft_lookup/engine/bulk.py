"""Judge many alleles at once, with the results of single lookups. VCFs, tables and data frames all come through here.

Array operations check REF and rule out what cannot truncate. Stop-gain substitutions are read from the precomputed
table, and the few alleles that remain are scored live.
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import repeat
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from aloft_core.arrays import Array, begins_run, expand, offsets
from aloft_core.consequence.effects import Effect
from aloft_core.consequence.stops import stops_among
from aloft_core.consequence.transcriptome import Transcriptome
from aloft_core.consequence.truncations import Truncations, key_bases, key_locus, substitution_key
from aloft_core.consequence.variants import LONGEST_ALLELE, Variant
from aloft_core.errors import ReleaseError
from aloft_core.genes.genome import CONTIGS, SLOT, Assembly, contig_named
from aloft_core.genes.sequence import UNKNOWN, encode
from aloft_lookup.engine.answers import Status, least_benign_first
from aloft_lookup.engine.placement import Placer
from aloft_lookup.engine.screening import overlaps, screen_edits, screen_substitutions
from aloft_schema.columns.rows import score_rows
from aloft_schema.columns.scores import ScoreRow
from aloft_schema.release.reader import Release

STATUSES = tuple(Status)
CODE = {status: code for code, status in enumerate(STATUSES)}
OTHER_CONTIG = len(CONTIGS)
"""The number of any contig that is not a primary one."""

_NUMBERS = {contig: number for number, contig in enumerate(CONTIGS)}


class Alleles(NamedTuple):
    """`Variant`s as columns."""

    contig: Array
    """An index into `CONTIGS`, or `OTHER_CONTIG`."""
    pos: Array
    ref: Array
    """Python's strings, in capitals, as is `alt`."""
    alt: Array

    def rows(self, rows: Array) -> "Alleles":
        return Alleles(*(column[rows] for column in self))

    def variants(self) -> list[Variant]:
        chroms = [CONTIGS[number] for number in self.contig.tolist()]
        return list(map(Variant, chroms, self.pos.tolist(), self.ref.tolist(), self.alt.tolist()))

    @property
    def locus(self) -> Array:
        return loci(self.contig, self.pos)


@dataclass(frozen=True)
class Results:
    status: Array
    """For each allele: an index into `STATUSES`."""
    truncations: Truncations
    """`variant` is the index of the allele."""
    scores: list[ScoreRow]
    """One for each allele and gene, in the order of the truncations."""
    allele: Array
    """Of each score."""

    @cached_property
    def leading(self) -> Array:
        """For each allele that truncates: which of the scores is its least benign."""
        first = np.flatnonzero(begins_run(self.allele))
        for index in np.flatnonzero(np.diff(first, append=len(self.scores)) > 1).tolist():
            first[index] = self.scores.index(self.genes(self.allele[first[index]])[0], first[index])
        return first

    def genes(self, allele: int) -> list[ScoreRow]:
        """An allele's score in each gene, the least benign first."""
        return least_benign_first(self.scores[slice(*self.allele.searchsorted([allele, allele + 1]))])

    def column(self, name: str) -> list[Any]:
        """One field of all scores."""
        return list(map(itemgetter(ScoreRow._fields.index(name)), self.scores))


def contig_numbers(names: Iterable[str]) -> Array:
    return np.array([_NUMBERS.get(contig_named(name.strip()) or "", OTHER_CONTIG) for name in names], np.int64)


def loci(contig: Array, pos: Array) -> Array:
    return np.asarray(contig * SLOT + np.clip(pos, 1, SLOT) - 1)


def contig_lengths(release: Release) -> Array:
    """By contig number."""
    return np.array([*(release.assembly.lengths | release.manifest.contigs).values(), SLOT])


def covered_contigs(release: Release) -> Array:
    """By contig number."""
    return np.array([*(contig in release.manifest.contigs for contig in CONTIGS), False])


def on_x(assembly: Assembly, contig: Array, pos: Array) -> tuple[Array, Array]:
    """`Assembly.on_x` for arrays."""
    if (on_y := contig == _NUMBERS["Y"]).any():
        for start, end in assembly.pseudoautosomal["Y"]:
            moved, shift = on_y & (start < pos) & (pos <= end), assembly.on_x("Y", end)[1] - end
            contig, pos, on_y = np.where(moved, _NUMBERS["X"], contig), pos + moved * shift, on_y & ~moved
    return contig, pos


def split_alts(alleles: Alleles) -> tuple[Array, Array, Alleles]:
    """One row for each of the ALTs that commas separate: the row that it was in, its index there, and the allele."""
    cells = alleles.alt.tolist()
    if "," not in "".join(cells):
        return np.arange(len(cells)), np.zeros(len(cells), np.int64), alleles
    count = np.fromiter(map(str.count, cells, repeat(",")), np.int64, len(cells)) + 1
    row, number = expand(np.zeros_like(count), count)
    alt = np.array(",".join(cells).split(","), object)
    # Nothing beside a comma is a missing allele, and no deletion.
    alt[(alt == "") & (count[row] > 1)] = "."
    return row, number, alleles.rows(row)._replace(alt=alt)


def judge(release: Release, alleles: Alleles) -> Results:
    alleles = Alleles(*on_x(release.assembly, alleles.contig, alleles.pos), alleles.ref, alleles.alt)
    ref, alt = _Bases(alleles.ref, b"N"), _Bases(alleles.alt)
    status = _refusals(release, alleles, ref, alt)
    sequence, locus = release.annotation.sequence, alleles.locus

    stored = overlaps(sequence.spans, locus - 1, locus + ref.length + 1)
    rows = np.flatnonzero(stored & (status == CODE[Status.NOT_LOF]))
    # In the order of the genome, searches are quicker, and each chromosome's stops follow each other.
    rows = rows[np.argsort(locus[rows], kind="stable")]
    owner, at = expand(ref.first[rows], ref.first[rows] + ref.length[rows])
    ours = sequence.codes((locus - ref.first)[rows][owner] + at)
    status[rows[owner[(ours != ref.codes[at]) & (ours != UNKNOWN)]]] = CODE[Status.REF_MISMATCH]
    rows = rows[status[rows] == CODE[Status.NOT_LOF]]

    is_substitution = (ref.length[rows] == 1) & (alt.length[rows] == 1)
    single, other = rows[is_substitution], rows[~is_substitution]
    on_site, may_stop = screen_substitutions(release.annotation, locus[single], alt.first_base(single))
    growth = alt.length[other] - ref.length[other]
    may_truncate = screen_edits(release.annotation, locus[other], locus[other] + ref.length[other], growth)
    live, stops = (
        np.append(single[on_site], other[may_truncate]),
        single[may_stop & (ref.first_base(single) != UNKNOWN)],
    )

    keys = substitution_key(locus[stops], ref.first_base(stops), alt.first_base(stops))
    parts = [_precomputed(release, stops, keys), _score_live(release, live, alleles.rows(live), status)]
    return _joined(release, parts, status)


class _Part(NamedTuple):
    """What was found for some of the alleles."""

    rows: Array
    truncations: Truncations
    """`variant` is an index into `rows`."""
    scores: list[ScoreRow]


class _Bases:
    """Alleles laid end to end, as codes."""

    def __init__(self, alleles: Array, also_allowed: bytes = b"") -> None:
        texts = alleles.tolist()
        letters = "".join(texts).encode("ascii", "replace")
        self.length = np.fromiter(map(len, texts), np.int64, len(texts))
        self.first, self.codes = offsets(self.length)[:-1], encode(letters)
        self.is_odd = self.length > LONGEST_ALLELE
        strange = (self.codes == UNKNOWN) & ~np.isin(np.frombuffer(letters, np.uint8), list(also_allowed))
        self.is_odd[np.searchsorted(self.first, np.flatnonzero(strange), side="right") - 1] = True

    def first_base(self, rows: Array) -> Array:
        return np.asarray(self.codes[self.first[rows]])


def _refusals(release: Release, alleles: Alleles, ref: _Bases, alt: _Bases) -> Array:
    """Why each allele cannot be judged, and `not_lof` for those that can."""
    contig, pos = alleles.contig, alleles.pos
    covered = covered_contigs(release)[contig]
    beyond = (contig != OTHER_CONTIG) & ((pos < 1) | (pos + ref.length - 1 > contig_lengths(release)[contig]))
    status = np.select([beyond, covered], [CODE[Status.INVALID], CODE[Status.NOT_LOF]], CODE[Status.NOT_COVERED])
    odd = np.flatnonzero(covered & ~beyond & (ref.is_odd | alt.is_odd | (alleles.ref == alleles.alt)))
    status[odd] = [CODE[Placer(release).placed("", variant).status] for variant in alleles.rows(odd).variants()]
    return status


def _precomputed(release: Release, rows: Array, keys: Array) -> _Part:
    """The stops among substitutions whose `allele_key`s are in the order of the genome."""
    stops = stops_among(release.annotation.models, release.annotation.sequence, keys)
    keys, scores = keys[stops.variant[begins_run(stops.variant)]], list[Any]()
    contig, position = np.divmod(key_locus(keys), SLOT)
    asked = (position + 1) << 2 | key_bases(keys)[2]
    for number in contig[begins_run(contig)].tolist():
        scores += release.stops_among(CONTIGS[number], asked[contig == number].tolist())
    return _Part(rows, stops, scores)


def _score_live(release: Release, rows: Array, asked: Alleles, status: Array) -> _Part:
    transcriptome = Transcriptome(release.annotation)
    edits = list(map(transcriptome.edit, asked.locus.tolist(), asked.ref.tolist(), asked.alt.tolist()))
    found = transcriptome.consequences(edits)
    deleted = [any(effect is Effect.CDS_DELETED for effect, _ in others) for others in found.others]
    status[rows[deleted]] = CODE[Status.UNSUPPORTED]
    scored = np.flatnonzero(found.truncations.scored(transcriptome.annotation.models))
    scores = score_rows(transcriptome, release.model, asked.variants(), found, scored) if found.hits else []
    return _Part(rows, found.truncations, scores)


def _joined(release: Release, parts: list[_Part], status: Array) -> Results:
    variant = np.concatenate([part.rows[part.truncations.variant] for part in parts])
    others = (
        np.concatenate([getattr(p.truncations, column.name) for p in parts]) for column in fields(Truncations)[1:]
    )
    truncations, scores = Truncations(variant, *others), [score for part in parts for score in part.scores]
    if len(allele := variant[truncations.scored(release.annotation.models)]) != len(scores):
        raise ReleaseError(f"the release in {release.folder} is damaged: its stops do not match its gene models")
    status[allele], order = CODE[Status.LOF], np.argsort(allele, kind="stable")
    scores = list(map(scores.__getitem__, order.tolist()))
    return Results(status, truncations[np.argsort(variant, kind="stable")], scores, allele[order])
