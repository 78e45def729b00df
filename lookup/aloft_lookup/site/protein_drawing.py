"""A protein from end to end, with its exons, its domains and the part in which a stop escapes decay."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import log10
from operator import attrgetter
from typing import Any

import numpy as np
from markupsafe import Markup

from aloft_core.arrays import Array
from aloft_core.plurals import counted
from aloft_lookup.render import svg
from aloft_lookup.render.wording import AT_ONE_CODON, is_pathogenic
from aloft_lookup.site.classes import DAMAGING
from aloft_lookup.site.links import Links
from aloft_lookup.site.protein import Protein
from aloft_schema.columns.scores import ScoreRow

_PLOT, _BAR, _LANE = 150, 20, 12
_EXONS, _DOMAINS, _AXIS, _CLINVAR, _TRACKS = 18, 62, 90, 132, 150
"""How far down the tracks each begins, and their height together."""
_MOST_POINTS, _MOST_LANES = 500, 12
_ROOM_FOR_A_LABEL = 0.02
_ROOM_FOR_A_DIAMOND = 0.042
"""The share of the width that one takes on a small phone."""
_EXON_FATES = {"exon_deletion": "deleted", "gene_deletion": "deleted", "exon_duplication": "duplicated"}


def exon_fate(hit: dict[str, Any]) -> str | None:
    """What becomes of the exons that a variant takes in, if they are lost or copied whole."""
    return "skipped" if hit["splice_product"] == "exon_skipping" else _EXON_FATES.get(hit["consequence"])


def truncated_protein(protein: Protein, hit: dict[str, Any]) -> Markup:
    """What a variant leaves of a protein. `hit` is the variant's detail on this transcript."""
    first, lost = hit["residues_kept"], hit["residues_lost"]
    stop = None if hit["stop_position"] is None else hit["stop_position"] - protein.transcript.residue_number(0)
    tracks = _Tracks(protein, max(protein.length, stop or 0), 70)
    start, resumes, end = tracks.at(first), tracks.at(first + lost), tracks.at(protein.length)
    name = hit["hgvs_c"] if hit["hgvs_p"] == "p.?" else hit["hgvs_p"]
    parts = [
        *(tracks.escape_zone(22) if hit["consequence"] in AT_ONE_CODON else ()),
        svg.box("kept", 0, start, 30, _BAR) if first else "",
        svg.box("lost", start, resumes, 30, _BAR) if lost else "",
        svg.box("kept", resumes, end, 30, _BAR) if end > resumes else "",
        svg.box("shifted", start, tracks.at(stop), 30, _BAR) if stop and stop > first else "",
        *tracks.all(range(first, first + lost), range(hit["exon"], hit["last_exon"] + 1), exon_fate(hit)),
        svg.rule("cut", start, 14, tracks.top + _AXIS),
        svg.mark("variant", start, 14),
        svg.beside("strong", start, 13, name if len(name) < 25 else f"{name[:22]}..."),
    ]
    if stop is not None:
        at = tracks.at(stop)
        label = svg.beside("halo", start if start > 0.5 else at, 65, f"new stop at {hit['stop_position']:,}")
        parts += [svg.mark("stop", at, 40), label]
    elif hit["next_start"]:
        parts.append(svg.beside("halo", resumes, 65, f"next ATG: Met{hit['next_start']}"))
    elif "in_frame_product" in hit["flags"]:
        parts.append(svg.beside("halo", start, 65, "in frame, no new stop"))
    label = f"The product lacks {lost:,} of {counted(protein.length, 'residue')}"
    return svg.drawing(label, tracks.top + _TRACKS, parts)


def scores_along_protein(
    protein: Protein, links: Links, rows: list[ScoreRow], pathogenic: list[ScoreRow], classes: Sequence[str]
) -> Markup:
    """The scores of the stops that truncate a transcript, over its tracks. The rows are in its numbering."""
    top = 22
    tracks = _Tracks(protein, protein.length, top + _PLOT + 6)
    stops = [row for row in rows if row.consequence == "stop_gained"]
    parts = [*tracks.escape_zone(top - 4), *tracks.unknown_zones(top - 4, _PLOT + 8)]
    for score in (0, 0.5, 1):
        y = top + round(_PLOT * (1 - score))
        parts += [svg.box("grid", 0, 1, y, 1), svg.text("tick score", 0, y + 4, f"{score:g}")]
    at = tracks.middle_of(np.fromiter(map(attrgetter("protein_position"), stops), float))
    gaps = [tracks.at(start) for start, _ in protein.unknown]
    parts.append(svg.paths(top, _PLOT, {f"curve {name}": _curve(at, _scores(stops, name), gaps) for name in classes}))
    parts += tracks.all()
    lanes = _in_lanes([(tracks.middle_of(row.protein_position), row) for row in pathogenic])
    for number, lane in enumerate(lanes):
        for share, row in lane:
            y, title = tracks.top + _TRACKS + _LANE * number + _LANE // 2, f"{row.hgvs_p}: {row.clinvar}"
            kind = "known" if is_pathogenic(row) else "known unreviewed"
            parts.append(svg.link(links.variant(row), svg.mark(kind, share, y, title.replace("_", " "))))
    return svg.drawing("The scores of each stop along the protein", tracks.top + _TRACKS + _LANE * len(lanes), parts)


def _in_lanes(stops: list[tuple[float, ScoreRow]]) -> list[list[tuple[float, ScoreRow]]]:
    """Rows of diamonds in which none covers another. There are none where they would be too many to read."""
    lanes: list[list[tuple[float, ScoreRow]]] = []
    for stop in sorted(stops, key=lambda stop: stop[0]):
        if lane := next((lane for lane in lanes if stop[0] - lane[-1][0] >= _ROOM_FOR_A_DIAMOND), None):
            lane.append(stop)
        elif len(lanes) < _MOST_LANES:
            lanes.append([stop])
        else:
            return []
    return lanes


def _scores(rows: list[ScoreRow], name: str) -> Array:
    return 1 - _scores(rows, "benign") if name == DAMAGING else np.fromiter(map(attrgetter(f"p_{name}"), rows), float)


def _curve(at: Array, scores: Array, gaps: list[float]) -> str:
    """Stops that are too close to tell apart are drawn as their mean. The line breaks at each gap in the sequence."""
    bins = (at * _MOST_POINTS).astype(int)
    counts = np.bincount(bins)
    x, y = (np.bincount(bins, each)[counts > 0] / counts[counts > 0] for each in (at, _PLOT * (1 - scores)))
    steps = np.where(np.diff(np.searchsorted(gaps, x), prepend=-1) > 0, "M{:.0f} {:.1f}h0", "L{:.0f} {:.1f}")
    return "".join(map(str.format, steps.tolist(), (x * svg.GRID).tolist(), y.tolist()))


class _Tracks:
    """What lies under both drawings. `length` is how many residues the whole width stands for."""

    def __init__(self, protein: Protein, length: int, top: int) -> None:
        self._protein, self._transcript, self._length, self.top = protein, protein.transcript, max(length, 1), top

    def at(self, residue: float) -> float:
        return residue / self._length

    def middle_of(self, number: Any) -> Any:
        """Of the residue with this HGVS number, or of each in an array."""
        return (number - self._transcript.residue_number(0) + 0.5) / self._length

    def all(self, lost: range = range(0), exons: range = range(0), fate: str | None = None) -> Iterator[str]:
        """`lost` are residues. `fate` is what becomes of the exons with these numbers."""
        yield from self._exons(exons if fate else range(0), fate)
        yield from self._domains(lost)
        yield from self._axis()
        yield from self._clinvar()

    def escape_zone(self, top: int) -> Iterator[str]:
        protein, bottom = self._protein, self.top + _AXIS
        if protein.has_nmd and protein.first_escaping < protein.length:
            yield svg.box("escape", self.at(protein.first_escaping), 1, top, bottom - top)
            yield svg.rule("boundary", self.at(protein.first_escaping), top, bottom)

    def unknown_zones(self, top: int, height: int) -> Iterator[str]:
        return (svg.box("unknown", self.at(start), self.at(end), top, height) for start, end in self._protein.unknown)

    def _exons(self, changed: range, fate: str | None) -> Iterator[str]:
        transcript, top = self._transcript, self.top + _EXONS
        numbers = " to ".join(map(str, sorted({*changed[:1], *changed[-1:]})))
        yield svg.text("caption", 0, top - 4, f"Exons: {numbers} {fate}" if fate else "Exons")
        edges = [min(max((at - transcript.cds_start) / 3, 0), transcript.residues) for at in transcript.junctions]
        for number, (start, end) in enumerate(pairwise(map(self.at, edges)), 1):
            kind = f"exon {fate}" if number in changed else "exon odd" if number % 2 else "exon"
            if end > start:
                yield svg.box(kind, start, end, top, _BAR, f"Exon {number}")
            if end - start > _ROOM_FOR_A_LABEL:
                yield svg.text("middle number" + " roomy" * (end - start < 0.05), (start + end) / 2, top + 14, number)

    def _domains(self, lost: range) -> Iterator[str]:
        protein, top = self._protein, self.top + _DOMAINS
        absent = ": none" if protein.domains_are_known else ": unknown for this protein"
        yield svg.text("caption", 0, top - 4, "Pfam domains" + absent * (not protein.domains))
        yield svg.box("grid", 0, self.at(protein.length), top + _BAR // 2, 1)
        for name, start, end in protein.domains:
            title = f"{name}, residues {protein.span_words(start, end)}"
            yield svg.box("domain", self.at(start), self.at(end), top, _BAR, title)
            if gone := range(max(start, lost.start), min(end, lost.stop)):
                yield svg.box("domain lost", self.at(gone.start), self.at(gone.stop), top, _BAR, f"{title}: lost")
            if self.at(end - start) > _ROOM_FOR_A_LABEL:
                yield svg.clipped(self.at(start), self.at(end), top, _BAR, name)

    def _axis(self) -> Iterator[str]:
        length, top = self._length, self.top + _AXIS
        power = 10 ** int(log10(max(length / 6, 1)))
        step = next(power * times for times in (1, 2, 5, 10) if length <= 6 * power * times)
        yield svg.box("axis", 0, 1, top, 1)
        yield svg.text("tick", 0, top + 17, 1)
        for residue in range(step, int(0.84 * length), step):
            yield svg.rule("axis", self.at(residue), top, top + 5)
            yield svg.text("tick middle", self.at(residue), top + 17, f"{residue:,}")
        yield svg.text("tick end", 1, top + 17, f"{self._transcript.residue_number(length - 1):,}")

    def _clinvar(self) -> Iterator[str]:
        known, top = self._protein.pathogenic, self.top + _CLINVAR
        count = f"{len(known):,}" if known else "none" if self._protein.has_clinvar else "unknown"
        yield svg.text("caption", 0, top - 4, f"Pathogenic truncations in ClinVar: {count}")
        ticks = sorted({round(self.at(each.residue + 0.5) * svg.GRID) for each in known})
        yield svg.paths(top, 16, {"clinvar": "".join(f"M{x} 2v14" for x in ticks)})
