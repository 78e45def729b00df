"""A protein from end to end, with its exons, its domains and the part in which a stop escapes decay."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from math import log10
from operator import attrgetter
from typing import Any

import numpy as np
from markupsafe import Markup

from aloft_core.arrays import Array
from aloft_core.genes.genome import ORIGIN
from aloft_core.genes.regions import RegionKind
from aloft_core.genes.transcript import Transcript
from aloft_core.model.features import NMD_DISTANCE
from aloft_core.model.known_pathogenic import pathogenic_truncations
from aloft_core.terms import CLASSES
from aloft_lookup.engine.lookups import Lookup
from aloft_lookup.render import svg
from aloft_lookup.site.links import Links
from aloft_schema.columns.scores import ScoreRow

_PLOT = 150
_BAR = 20
_EXONS, _DOMAINS, _CLINVAR, _AXIS, _TRACKS = 18, 62, 106, 128, 152
"""How far down the tracks each begins, and their height together."""
_MOST_POINTS, _MOST_MARKS = 500, 250
_ROOM_FOR_A_LABEL = 0.02
_PATHOGENIC = re.compile("(likely[ _])?pathogenic", re.IGNORECASE)


def first_escaping(transcript: Transcript) -> int:
    """The first residue, from 0, at which a stop is too near the last junction to trigger decay."""
    return max((transcript.junctions[-2] - NMD_DISTANCE - transcript.cds_start - 1) // 3, 0)


def truncated_protein(lookup: Lookup, index: int, hit: dict[str, Any]) -> Markup:
    """What a variant leaves of a protein. `hit` is the variant's detail on this transcript."""
    transcript = lookup.transcriptome.transcript(index)
    stop = None if hit["stop_position"] is None else hit["stop_position"] - transcript.residue_number(0)
    length, top = max(transcript.residues, stop or 0, 1), 70
    cut, end, whole = hit["residues_kept"] / length, 1 if stop is None else stop / length, transcript.residues / length
    name = hit["hgvs_c"] if hit["hgvs_p"] == "p.?" else hit["hgvs_p"]
    parts = [
        *_escape_zone(transcript, length, 22, top + _AXIS),
        svg.box("lost", cut, whole, 30, _BAR, f"{hit['residues_lost']:,} residues lost"),
        svg.box("kept", 0, cut, 30, _BAR, f"{hit['residues_kept']:,} residues kept"),
        svg.box("shifted", cut, end, 30, _BAR, "Read in another frame") if end > cut else "",
        *_tracks(lookup, transcript, length, top, hit["residues_kept"]),
        svg.rule("cut", cut, 14, top + _AXIS),
        svg.mark("variant", cut, 14),
        svg.beside("strong", cut, 13, name if len(name) < 30 else f"{name[:27]}..."),
    ]
    if stop is not None:
        words = f"{'scored as a' if hit['splice_product'] else 'new'} stop at {hit['stop_position']:,}"
        parts += [svg.mark("stop", end, 40), svg.beside("halo", end if end <= 0.5 else cut, 65, words)]
    label = f"The protein keeps {hit['residues_kept']:,} of its {transcript.residues:,} residues"
    return svg.drawing(label, top + _TRACKS, parts)


def scores_along_protein(
    lookup: Lookup, links: Links, index: int, rows: list[ScoreRow], in_full: Callable[[ScoreRow], ScoreRow]
) -> Markup:
    """The three scores of the stops that truncate a transcript, over its tracks."""
    transcript = lookup.transcriptome.transcript(index)
    length, top = max(transcript.residues, 1), 22
    at = (_residues(lookup, transcript, rows) + 0.5) / length
    parts = [*_escape_zone(transcript, length, top - 4, top + _PLOT + 6 + _AXIS)]
    for score in (0, 0.5, 1):
        y = top + round(_PLOT * (1 - score))
        parts += [svg.box("grid", 0, 1, y, 1), svg.text("tick score", 0, y + 4, f"{score:g}")]
    parts.append(svg.paths(top, _PLOT, {f"curve {name}": _curve(at, rows, name) for name in CLASSES}))
    parts += _tracks(lookup, transcript, length, top + _PLOT + 6, transcript.residues)
    # Of stops that would be drawn on top of each other, one stands for all.
    known = {
        round(share * _MOST_MARKS): (share, row)
        for row, share in zip(rows, at.tolist(), strict=True)
        if row.clinvar and _PATHOGENIC.match(row.clinvar)
    }
    for share, brief in known.values():
        row = in_full(brief)
        title = f"{row.hgvs_p}: {row.clinvar}".replace("_", " ")
        parts.append(svg.link(links.variant(row), svg.mark("known", share, top + _PLOT + 12 + _CLINVAR, title)))
    return svg.drawing("The three scores of each stop along the protein", top + _PLOT + 6 + _TRACKS, parts)


def _residues(lookup: Lookup, transcript: Transcript, rows: list[ScoreRow]) -> Array:
    """Through the genome, since a row's own residue is on the transcript that was scored."""
    loci = np.array([row.pos for row in rows], np.int64) + (ORIGIN[rows[0].chrom] - 1 if rows else 0)
    offsets = lookup.release.annotation.models.offset_at(np.full(len(rows), transcript.index), loci)
    return np.asarray((offsets - transcript.cds_start) // 3)


def _curve(at: Array, rows: list[ScoreRow], name: str) -> str:
    """Stops that are too close to tell apart are drawn as their mean."""
    bins = (at * _MOST_POINTS).astype(int)
    scores, counts = np.fromiter(map(attrgetter(f"p_{name}"), rows), float), np.bincount(bins)
    x, y = (np.bincount(bins, each)[counts > 0] / counts[counts > 0] for each in (at * svg.GRID, _PLOT * (1 - scores)))
    return "M" + "L".join(map("{:.0f} {:.1f}".format, x.tolist(), y.tolist())) + "h0" if rows else ""


def _escape_zone(transcript: Transcript, length: int, top: int, bottom: int) -> Iterator[str]:
    if (first := first_escaping(transcript)) < transcript.residues:
        title = f"From residue {transcript.residue_number(first):,} on, a stop escapes nonsense-mediated decay"
        yield svg.box("escape", first / length, 1, top, bottom - top, title)
        yield svg.rule("boundary", first / length, top, bottom)


def _tracks(lookup: Lookup, transcript: Transcript, length: int, top: int, kept: int) -> Iterator[str]:
    regions = lookup.release.annotation.regions
    yield svg.text("caption", 0, top + _EXONS - 4, "Exons")
    yield from _exons(transcript, length, top + _EXONS)

    domains = regions.listed(RegionKind.PFAM, transcript.index)
    absent = ": none" if regions.known[transcript.index, RegionKind.PFAM] else ": unknown for this protein"
    yield svg.text("caption", 0, top + _DOMAINS - 4, "Pfam domains" + absent * (not domains))
    yield svg.box("grid", 0, transcript.residues / length, top + _DOMAINS + _BAR // 2, 1)
    yield from _domains(domains, length, top + _DOMAINS, kept)

    known = pathogenic_truncations(lookup.release.annotation, transcript.index)
    yield svg.text("caption", 0, top + _CLINVAR - 4, f"Pathogenic truncations in ClinVar: {len(known) or 'none'}")
    ticks = sorted({round((start + 0.5) * svg.GRID / length) for start in known})
    yield svg.paths(top + _CLINVAR, 16, {"clinvar": "".join(f"M{x} 2v14" for x in ticks)})
    yield from _axis(transcript, length, top + _AXIS)


def _exons(transcript: Transcript, length: int, top: int) -> Iterator[str]:
    edges = [min(max((offset - transcript.cds_start) / 3, 0), transcript.residues) for offset in transcript.junctions]
    for number, (start, end) in enumerate(pairwise(edge / length for edge in edges), 1):
        if end > start:
            yield svg.box("exon odd" if number % 2 else "exon", start, end, top, _BAR, f"Exon {number}")
        if end - start > _ROOM_FOR_A_LABEL:
            yield svg.text("middle number" + " roomy" * (end - start < 0.05), (start + end) / 2, top + 14, number)


def _domains(domains: list[tuple[str, int, int]], length: int, top: int, kept: int) -> Iterator[str]:
    for name, start, end in domains:
        title = f"{name}, residues {start + 1:,} to {end:,}"
        if start < kept:
            yield svg.box("domain", start / length, min(end, kept) / length, top, _BAR, title)
        if end > kept:
            yield svg.box("domain lost", max(start, kept) / length, end / length, top, _BAR, f"{title}: lost")
        if (end - start) / length > _ROOM_FOR_A_LABEL:
            yield svg.clipped(start / length, end / length, top, _BAR, name)


def _axis(transcript: Transcript, length: int, top: int) -> Iterator[str]:
    power = 10 ** int(log10(max(length / 6, 1)))
    step = next(power * times for times in (1, 2, 5, 10) if length <= 6 * power * times)
    yield svg.box("axis", 0, 1, top, 1)
    yield svg.text("tick", 0, top + 17, 1)
    for residue in range(step, int(0.88 * length), step):
        yield svg.rule("axis", residue / length, top, top + 5)
        yield svg.text("tick middle", residue / length, top + 17, f"{residue:,}")
    yield svg.text("tick end", 1, top + 17, f"{transcript.residue_number(length - 1):,}")
