"""Splice an edited gene: which sites survive, what mRNA results, and what follows when a site is lost."""

from bisect import bisect_left, bisect_right
from itertools import accumulate

from aloft_core.consequence.edits import Edit, reader
from aloft_core.consequence.effects import Effect, Hit
from aloft_core.consequence.translation import translate
from aloft_core.flags import Flag
from aloft_core.genes.gene_models import SPLICE_SITE
from aloft_core.genes.transcript import Transcript
from aloft_core.terms import Consequence

SMALL_INTRON = 15
DONOR, ACCEPTOR = "GT", "AG"
_BESIDE_IN_EXON, _BESIDE_IN_INTRON = 3, 8


def consequence_of(transcript: Transcript, edit: Edit) -> Hit | Effect:
    """What an edit, in the transcript's coordinates, does to it."""
    edges = transcript.edges
    first, last = bisect_left(edges, edit.start - SPLICE_SITE), bisect_right(edges, edit.end + edit.slack + SPLICE_SITE)
    if first < last:
        return _across_edges(transcript, edit, range(first, last))
    if first % 2 == 0:
        return Effect.INTRONIC if 0 < first < len(edges) else Effect.OUTSIDE
    exon, junctions, growth = first // 2, transcript.junctions, edit.growth
    shift = junctions[exon] - edges[first - 1]
    if growth:
        junctions = junctions[: exon + 1] + [junction + growth for junction in junctions[exon + 1 :]]
    return translate(transcript, Edit(edit.start + shift, edit.end + shift, edit.ref, edit.alt, edit.slack), junctions)


def is_beside_a_site(transcript: Transcript, edit: Edit) -> bool:
    """Whether an edit touches the three exonic or eight intronic bases at a junction."""
    edges = transcript.edges
    first = max(bisect_left(edges, edit.start - _BESIDE_IN_INTRON), 1)
    for edge in range(first, min(bisect_right(edges, edit.end + edit.slack + _BESIDE_IN_INTRON), len(edges) - 1)):
        before, after = (_BESIDE_IN_EXON, _BESIDE_IN_INTRON)[:: 1 if edge % 2 else -1]
        if edit.start < edges[edge] + after and edit.end + edit.slack > edges[edge] - before:
            return True
    return False


def _across_edges(transcript: Transcript, edit: Edit, near: range) -> Hit | Effect:
    inner = range(1, len(transcript.edges) - 1)
    spared = {edge: edit.spares(*transcript.site(edge)) for edge in near}
    lost = [edge for edge in near if edge in inner and not any(spared[edge])]
    # A deletion that takes sites in pairs takes whole exons or introns, and what is left can still be spliced.
    # That a repeat happens to restore one site of such a pair changes nothing.
    if len(lost) % 2 and edit.growth < 0:
        partners = [
            edge for edge in (lost[-1] + 1, lost[0] - 1) if edge in inner and _may_touch(transcript, edit, edge)
        ]
        spared |= dict.fromkeys(partners[:1], (False, False))
        lost += partners[:1]
    if lost and (len(lost) % 2 or edit.growth >= 0):
        return _site_lost(transcript, edit, lost[0])

    mrna_edit, junctions = _spliced(transcript, edit, near, _new_edges(transcript, edit, spared))
    if mrna_edit.ref != mrna_edit.alt:
        outcome = translate(transcript, mrna_edit, junctions)
        ends_lost = outcome in (Effect.CDS_DELETED, Effect.START_LOST, Effect.STOP_LOST)
        return _site_lost(transcript, edit, lost[0]) if lost and ends_lost else outcome
    if not any(edge in inner for edge in near):
        return Effect.OUTSIDE
    return Effect.SITE_RESTORED if any(_may_touch(transcript, edit, edge) for edge in near) else Effect.INTRONIC


def _may_touch(transcript: Transcript, edit: Edit, edge: int) -> bool:
    """Whether the edit, placed anywhere in its repeat, is on the site at an edge."""
    start, end = transcript.site(edge)
    return edit.start < end and edit.end + edit.slack > start


def _new_edges(transcript: Transcript, edit: Edit, spared: dict[int, tuple[bool, bool]]) -> list[int]:
    """Where the edges near an edit lie afterwards. Where a repeat leaves a choice, the exon stays as it was."""
    edges, ends = transcript.edges, (0, len(transcript.edges) - 1)
    moved_to: dict[int, list[int]] = {}
    for edge, (in_place, moved) in spared.items():
        if in_place or moved:
            stays = in_place and (edge % 2 == 1 or not moved)
            moved_to[edge] = [edges[edge] + (0 if stays else edit.growth)]
        elif edge in ends:
            moved_to[edge] = [edit.start + (len(edit.alt) if edge == 0 else 0)]

    # A tandem duplication over several sites leaves two copies of each, and so a second exon.
    twice = [edge for edge, both in spared.items() if all(both) and edge not in ends]
    if len(twice) > 1 and edges[twice[-1]] - edges[twice[0]] < edit.growth:
        first, second = [edges[edge] for edge in twice], [edges[edge] + edit.growth for edge in twice]
        if len(twice) % 2:
            first, second = (first, second[1:]) if twice[0] % 2 else (first[:-1], second)
        moved_to |= {edge: [] for edge in twice} | {twice[0]: first + second}
    return list(accumulate((at for edge in sorted(moved_to) for at in moved_to[edge]), max))


def _spliced(transcript: Transcript, edit: Edit, near: range, new_edges: list[int]) -> tuple[Edit, list[int]]:
    """The edit of the mRNA, and the junctions of the edited mRNA."""
    edges, junctions = transcript.edges, transcript.junctions
    first, last = near.start // 2, (near.stop + 1) // 2
    bounds = edges[2 * first : near.start] + new_edges + [at + edit.growth for at in edges[near.stop : 2 * last]]
    exons = [exon for exon in map(edit.applied(transcript.read), bounds[::2], bounds[1::2]) if exon]
    was = transcript.mrna[junctions[first] : junctions[last]]
    mrna_edit = Edit.of(reader(transcript.mrna), junctions[first], was, "".join(exons))
    middle = accumulate(map(len, exons), initial=junctions[first])
    return mrna_edit, [*junctions[:first], *middle, *(at + mrna_edit.growth for at in junctions[last + 1 :])]


def _site_lost(transcript: Transcript, edit: Edit, edge: int) -> Hit:
    """A lost splice site is scored as a stop at that edge of the exon."""
    junctions, is_donor = transcript.junctions, edge % 2 == 1
    after = (edge + 1) // 2
    junction, exon = junctions[after], edge // 2
    position = min(max(junction - transcript.cds_start, 0) // 3, transcript.residues - 1)
    product, in_frame, skipped = _likely_product(transcript, edit, edge)

    canonical, site = DONOR if is_donor else ACCEPTOR, transcript.site(edge)
    in_utr = junction <= transcript.cds_start - transcript.phase or junction >= transcript.cds_end + 3
    raised = {
        Flag.SPLICE_BEYOND_PAPER: True,
        Flag.NONCANONICAL_SITE: transcript.read(*site) != canonical,
        Flag.ALT_CANONICAL_SITE: not edit.growth and edit.applied(transcript.read)(*site) == canonical,
        Flag.SMALL_INTRON: transcript.edges[2 * after] - transcript.edges[2 * after - 1] < SMALL_INTRON,
        Flag.NAGNAG: product == "nagnag",
        Flag.UTR_INTRON: in_utr,
        Flag.IN_FRAME_PRODUCT: in_frame,
    }
    return Hit(
        consequence=Consequence.SPLICE_DONOR if is_donor else Consequence.SPLICE_ACCEPTOR,
        offset=junction - is_donor,
        position=position,
        stop=position,
        junction_distance=junctions[-2] - (transcript.cds_start + 3 * position + 3),
        stop_exon_length=junctions[exon + 1] - junctions[exon],
        flags=sum(flag for flag, holds in raised.items() if holds),
        product=product,
        skipped=skipped,
    )


def _likely_product(transcript: Transcript, edit: Edit, edge: int) -> tuple[str, bool, tuple[int, int] | None]:
    """The product's name, whether it keeps the frame and makes no stop, and if so which residues it lacks."""
    product, start, end, gained = _product_edit(transcript, edit, edge)
    change = Edit(start, end, transcript.mrna[start:end], gained)
    within_cds = transcript.cds_start + 3 <= start and end <= transcript.cds_end
    if not within_cds or change.growth % 3 or "N" in gained:
        return product, False, None
    if translate(transcript, change, transcript.junctions) is not Effect.IN_FRAME:
        return product, False, None
    first = (start - transcript.cds_start) // 3
    return product, True, (first, first + (end - start) // 3)


def _product_edit(transcript: Transcript, edit: Edit, edge: int) -> tuple[str, int, int, str]:
    """A nearby acceptor, else skipping the exon, else keeping the intron: the mRNA that is replaced, and by what."""
    edges, junctions, edited = transcript.edges, transcript.junctions, edit.applied(transcript.read)
    exon, after = edge // 2, (edge + 1) // 2
    junction, at = junctions[after], edges[edge]
    if edge % 2 == 0:
        if transcript.read(at + 1, at + 3) == ACCEPTOR and any(edit.spares(at + 1, at + 3)):
            return "nagnag", junction, junction + 3, ""
        if transcript.read(at - 5, at - 3) == ACCEPTOR and edit.spares(at - 5, at - 3)[0] and edit.end <= at:
            return "nagnag", junction, junction, edited(at - 3, at + edit.growth)
    if 0 < exon < len(junctions) - 2:
        return "exon_skipping", junctions[exon], junctions[exon + 1], ""
    start, end = edges[2 * after - 1], edges[2 * after] + edit.growth
    # Only the ends of a long intron are stored, so whether it holds a stop is unknown.
    return "intron_retention", junction, junction, edited(start, end) if end - start < 1000 else "N"
