"""A cohort's loss-of-function variants per person, drawn by class."""

from collections.abc import Iterator
from itertools import groupby

from markupsafe import Markup

from aloft_lookup.outputs import svg
from aloft_lookup.report.people import Person

_CAPTION = 22
_BARS = 60
_GAP = 14

Burdens = list[tuple[tuple[int, ...], Person]]
"""Each person, after their counts by class."""


def burden_plot(burdens: Burdens, classes: list[str], with_links: bool) -> Markup:
    """A strip for each class, on a scale of its own, with a bar for each person. All strips have one order."""
    burdens = sorted(burdens, key=lambda each: each[0], reverse=True)
    parts = []
    strip = _CAPTION + _BARS + _GAP
    for row, name in enumerate(classes):
        counts = [burden[row] for burden, _ in burdens]
        top = row * strip + _CAPTION
        most = max(counts)
        mean = sum(counts) / len(counts)
        spread = f"{min(counts)} to {most} a person, mean {mean:.2f}" if most else "none"
        parts += [
            svg.text("strong", 0, top - 8, f"{name.capitalize()}: {spread}"),
            svg.box("band", 0, 1, top, _BARS),
            svg.paths(top, _BARS, {f"bars {name}": _outline(counts)}),
            svg.text("tick score", 0, top + 9, most or 1),
            svg.text("tick score", 0, top + _BARS, 0),
        ]
    if with_links:
        parts += _links(burdens, classes, len(classes) * strip - _GAP)
    return svg.drawing("Loss-of-function variants of each person, by class", len(classes) * strip, parts)


def _outline(counts: list[int]) -> str:
    steps = []
    done = 0
    most = max(counts) or 1
    for count, run in groupby(counts):
        done += len(list(run))
        steps.append(f"V{_BARS * (1 - count / most):.1f}H{svg.GRID * done / len(counts):.2f}")
    return f"M0 {_BARS}{''.join(steps)}V{_BARS}Z"


def _links(burdens: Burdens, classes: list[str], bottom: int) -> Iterator[str]:
    for index, (burden, person) in enumerate(burdens):
        title = f"{person.name}: {', '.join(f'{count} {name}' for count, name in zip(burden, classes, strict=True))}"
        left = index / len(burdens)
        right = (index + 1) / len(burdens)
        yield svg.link(f"#person-{person.number}", svg.box("person", left, right, _CAPTION, bottom - _CAPTION, title))
