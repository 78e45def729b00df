"""The report's tables and plots."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

COLOURS = ("#009e73", "#0072b2", "#d55e00")
"""Of the classes. They can be told apart with any kind of colour blindness."""


class Page:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.blocks: list[str] = []

    def add(self, *paragraphs: str) -> None:
        self.blocks += paragraphs

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        lines = [header, ["---"] * len(header), *([*row, *[""] * (len(header) - len(row))] for row in rows)]
        self.add("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines))

    @contextmanager
    def plot(self, name: str, description: str, panels: int = 1, height: float = 3.2) -> Iterator[Any]:
        """The axes of a picture, which is saved beside the page."""
        figure = Figure((max(3.6 * panels, 6), height), layout="constrained")
        yield figure.subplots(1, panels)
        for axes in figure.axes:
            axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(self.folder / f"{name}.png", dpi=80)
        self.add(f"![{description}]({name}.png)")
