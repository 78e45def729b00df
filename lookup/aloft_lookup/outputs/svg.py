"""SVG that is as wide as its page. Across, it is measured in shares of the width; down, in pixels.

So a drawing narrows on a phone while its text keeps its size.
"""

from collections.abc import Iterable

from markupsafe import Markup, escape

GRID = 4000
"""The whole width, in the units of a `path`."""


def _across(share: float) -> str:
    return f"{100 * share:.2f}%"


def _tip(title: str) -> str:
    return f"<title>{escape(title)}</title>" if title else ""


def drawing(label: str, height: int, parts: Iterable[str]) -> Markup:
    opening = f'<svg class="drawing" width="100%" height="{height}" role="group" aria-label="{escape(label)}">'
    return Markup(f"{opening}{''.join(parts)}</svg>")


def box(kind: str, left: float, right: float, top: int, height: int, title: str = "") -> str:
    size = f'x="{_across(left)}" width="{_across(max(right - left, 0))}" y="{top}" height="{height}"'
    return f'<rect class="{kind}" {size}>{_tip(title)}</rect>'


def rule(kind: str, at: float, top: int, bottom: int) -> str:
    return f'<line class="{kind}" x1="{_across(at)}" x2="{_across(at)}" y1="{top}" y2="{bottom}"/>'


def text(kind: str, at: float, baseline: int, words: object) -> str:
    return f'<text class="{kind}" x="{_across(at)}" y="{baseline}">{escape(words)}</text>'


def beside(kind: str, at: float, baseline: int, words: str) -> str:
    """A label on whichever side of a mark has more room."""
    side, shift = ("end", -9) if at > 0.5 else ("start", 9)
    return f'<text class="{kind} {side}" x="{_across(at)}" dx="{shift}" y="{baseline}">{escape(words)}</text>'


def clipped(left: float, right: float, top: int, height: int, words: object) -> str:
    """A label inside a box, cut off where the box ends."""
    size = f'x="{_across(left)}" width="{_across(right - left)}" y="{top}" height="{height}"'
    return f'<svg {size}><text class="inside" x="4" y="{height - 6}">{escape(words)}</text></svg>'


_SHAPES = {"variant": "M-6-10H6L0 0Z", "stop": "M-5-5H5V5H-5Z", "known": "M0-5L5 0L0 5L-5 0Z"}


def mark(kind: str, at: float, y: int, title: str = "") -> str:
    shape = f'<path class="{kind}" d="{_SHAPES[kind.split()[0]]}">{_tip(title)}</path>'
    return f'<svg class="open" x="{_across(at)}" y="{y}">{shape}</svg>'


def paths(top: int, height: int, outlines: dict[str, str]) -> str:
    """A path of each kind, with x from 0 to `GRID` and y in pixels."""
    inner = "".join(f'<path class="{kind}" d="{outline}"/>' for kind, outline in outlines.items())
    frame = f'y="{top}" height="{height}" viewBox="0 0 {GRID} {height}" preserveAspectRatio="none"'
    return f'<svg class="open" {frame}>{inner}</svg>'


def link(address: str, inner: str) -> str:
    return f'<a href="{escape(address)}">{inner}</a>'
