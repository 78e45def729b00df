"""Splice an edited gene: which sites survive, what mRNA results, and what follows when a site is lost."""

import re
from itertools import accumulate
from os.path import commonprefix
from typing import NamedTuple

from aloft_core.consequence.edits import Edit, reader
from aloft_core.consequence.effects import Hit
from aloft_core.consequence.translation import product_of
from aloft_core.flags import Flag
from aloft_core.genes.transcript import ACCEPTOR, DONOR, Transcript
from aloft_core.terms import Consequence, SpliceProduct

SMALL_INTRON = 15
_BESIDE_IN_EXON, _BESIDE_IN_INTRON = 3, 8
_LONGEST_RETAINED = 1000
"""So much of a retained intron is read. A stop comes far sooner."""


class Spliced(NamedTuple):
    """The mRNA of an edited gene."""

    edit: Edit
    """From the reference mRNA to this one."""
    junctions: list[int]


def is_beside_a_site(transcript: Transcript, edit: Edit) -> bool:
    """Whether an edit touches the three exonic or eight intronic bases at a junction."""
    for edge in transcript.sites_near(edit.start, edit.end + edit.slack, _BESIDE_IN_INTRON):
        is_donor = edge % 2 == 1
        before, after = (_BESIDE_IN_EXON, _BESIDE_IN_INTRON) if is_donor else (_BESIDE_IN_INTRON, _BESIDE_IN_EXON)
        if edit.start < transcript.edges[edge] + after and edit.end + edit.slack > transcript.edges[edge] - before:
            return True
    return False


def may_touch(transcript: Transcript, edit: Edit, edge: int) -> bool:
    """Whether the edit, placed anywhere in its repeat, is on the site at an edge."""
    start, end = transcript.site(edge)
    return edit.start < end and edit.end + edit.slack > start


def lost_sites(transcript: Transcript, edit: Edit) -> list[int]:
    """The edges whose splice site is gone, wherever in its repeat the edit is placed."""
    sites = transcript.sites_near(edit.start, edit.end + edit.slack)
    lost = [edge for edge in sites if not any(edit.spares(*transcript.site(edge)))]
    # A deletion that takes sites in pairs takes whole exons or introns. That a repeat happens to restore one site of
    # such a pair changes nothing.
    if len(lost) % 2 and edit.growth < 0:
        partners = [edge for edge in (lost[-1] + 1, lost[0] - 1) if edge in sites and may_touch(transcript, edit, edge)]
        return sorted(lost + partners[:1])
    return lost


def with_all_sites(transcript: Transcript, edit: Edit, near: range) -> Spliced:
    """The mRNA where the edges near an edit all survive. Where a repeat leaves a choice, the exon stays as it was."""
    edges, junctions, moved_to = transcript.edges, transcript.junctions, []
    for edge in near:
        in_place, moved = edit.spares(*transcript.site(edge))
        if in_place or moved:
            stays = in_place and (edge % 2 == 1 or not moved)
            moved_to.append(edges[edge] + (0 if stays else edit.growth))
        else:  # One of the transcript's own ends is deleted.
            moved_to.append(edit.start + (len(edit.alt) if edge == 0 else 0))
    first, last = near.start // 2, (near.stop + 1) // 2
    before, after = edges[2 * first : near.start], [at + edit.growth for at in edges[near.stop : 2 * last]]
    bounds = [*before, *accumulate(moved_to, max), *after]
    exons = [exon for exon in map(edit.applied(transcript.read_assuming_sites), bounds[::2], bounds[1::2]) if exon]

    was, now = transcript.mrna[junctions[first] : junctions[last]], "".join(exons)
    # Unknown bases all look alike, so the shared ends are cut off from where the edit is.
    head = min(len(commonprefix((was, now))), max(transcript.offset(edit.start) - junctions[first], 0))
    tail = len(commonprefix((was[head:][::-1], now[head:][::-1])))
    ref, alt = was[head : len(was) - tail], now[head : len(now) - tail]
    change = Edit.of(reader(transcript.mrna), junctions[first] + head, ref, alt)
    middle = accumulate(map(len, exons), initial=junctions[first])
    return Spliced(change, [*junctions[:first], *middle, *(at + change.growth for at in junctions[last + 1 :])])


def without(transcript: Transcript, start: int, end: int) -> Spliced:
    """The mRNA without the bases between two offsets."""
    junctions, mrna = transcript.junctions, transcript.mrna
    kept = {at for at in junctions if at <= start} | {at - (end - start) for at in junctions if at >= end}
    return Spliced(Edit(start, end, mrna[start:end], "").aligned(reader(mrna)), sorted(kept))


def with_exons_joined(transcript: Transcript, edit: Edit, first: int, last: int) -> Spliced:
    """The mRNA in which two exons, and all that the edit leaves between them, are one."""
    edges, junctions, mrna = transcript.edges, transcript.junctions, transcript.mrna
    leaves = max(min(edit.start, edges[2 * first + 1]), edges[2 * first])
    rejoins = min(max(edit.end, edges[2 * last]), edges[2 * last + 1])
    start, end, length = transcript.offset(leaves), transcript.offset(rejoins), rejoins + edit.growth - leaves
    between = edit.applied(transcript.read_assuming_sites)(leaves, leaves + min(length, _LONGEST_RETAINED))
    known = between.partition("N")[0]
    if len(known) < length:
        # An intron that cannot be read to its end is taken to leave the frame, since nearly all hold a stop.
        between = known + "N" * (4 + (end - start - len(known)) % 3)
    change = Edit(start, end, mrna[start:end], between)
    later = (at + length - (end - start) for at in junctions[last + 1 :])
    return Spliced(
        change if start < end and between else change.aligned(reader(mrna)), [*junctions[: first + 1], *later]
    )


def site_lost(transcript: Transcript, edit: Edit, edge: int) -> Hit:
    """A lost splice site is described by its likely product."""
    edges, is_donor, after = transcript.edges, edge % 2 == 1, (edge + 1) // 2
    junction = transcript.junctions[after]
    product, mrna = _likely_product(transcript, edit, edge)
    hit = product_of(transcript, *mrna)

    canonical, site = DONOR if is_donor else ACCEPTOR, transcript.site(edge)
    raised = {
        Flag.SPLICE_BEYOND_PAPER: True,
        Flag.NONCANONICAL_SITE: not _is_known_kind(transcript, edit, edge),
        Flag.ALT_CANONICAL_SITE: not edit.growth and edit.applied(transcript.read_assuming_sites)(*site) == canonical,
        Flag.SMALL_INTRON: edges[2 * after] - edges[2 * after - 1] < SMALL_INTRON,
        Flag.NAGNAG: product is SpliceProduct.NAGNAG,
        Flag.UTR_INTRON: junction <= transcript.cds_start - transcript.phase or junction >= transcript.cds_end + 3,
    }
    return hit._replace(
        consequence=Consequence.SPLICE_DONOR if is_donor else Consequence.SPLICE_ACCEPTOR,
        offset=junction - is_donor,
        last_offset=junction - is_donor,
        flags=hit.flags | sum(flag for flag, holds in raised.items() if holds),
        product=product,
    )


def _is_known_kind(transcript: Transcript, edit: Edit, edge: int) -> bool:
    """Whether the reference's site may be one that a spliceosome uses: GT, GC or AG, or an end of an AT-AC intron."""
    # Where the site is not stored, REF still tells the bases that it replaces.
    read = edit._replace(alt=edit.ref).applied(transcript.read) if edit.ref else transcript.read
    donor_edge = edge - 1 + edge % 2
    donor, acceptor = (read(*transcript.site(each)).replace("N", ".") for each in (donor_edge, donor_edge + 1))
    own, usual = (donor, (DONOR, "GC")) if edge == donor_edge else (acceptor, (ACCEPTOR,))
    return any(re.fullmatch(own, site) for site in usual) or bool(re.fullmatch(donor + acceptor, "ATAC"))


def _likely_product(transcript: Transcript, edit: Edit, edge: int) -> tuple[SpliceProduct, Spliced]:
    """An acceptor three bases away, else skipping the exon, else (at the first and last exon) keeping the intron."""
    junctions, exon, after, at = transcript.junctions, edge // 2, (edge + 1) // 2, transcript.edges[edge]
    junction = junctions[after]
    if edge % 2 == 0:
        if transcript.read(at + 1, at + 3) == ACCEPTOR and any(edit.spares(at + 1, at + 3)):
            return SpliceProduct.NAGNAG, without(transcript, junction, junction + 3)
        if transcript.read(at - 5, at - 3) == ACCEPTOR and edit.spares(at - 5, at - 3)[0] and edit.end <= at:
            gained = edit.applied(transcript.read)(at - 3, at + edit.growth)
            moved = [*junctions[: after + 1], *(each + len(gained) for each in junctions[after + 1 :])]
            return SpliceProduct.NAGNAG, Spliced(Edit.of(reader(transcript.mrna), junction, "", gained), moved)
    if 0 < exon < len(junctions) - 2:
        return SpliceProduct.EXON_SKIPPING, without(transcript, junctions[exon], junctions[exon + 1])
    return SpliceProduct.INTRON_RETENTION, with_exons_joined(transcript, edit, after - 1, after)
