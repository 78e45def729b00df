"""A report as one HTML page that needs nothing else."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path

from markupsafe import Markup

from aloft_core import __version__
from aloft_core.flags import MEANINGS
from aloft_lookup.render import html, svg
from aloft_lookup.report import words
from aloft_lookup.report.findings import HAPLOINSUFFICIENT, Category, Finding
from aloft_lookup.report.reports import BURDEN_CLASSES, Personal, Report

MOST_PEOPLE = 1000
"""A page with a section for each of more people would be too large to open."""

_TEMPLATES = Path(__file__).with_name("templates")
_STYLES = (html.STYLE_SHEET, _TEMPLATES / "report.css")
_CAPTION, _BARS, _GAP = 22, 60, 14


def as_html(report: Report, name: str) -> Iterator[str]:
    environment = html.templates(_TEMPLATES)
    environment.tests["minor"] = _is_minor
    # The people of a cohort share most of their alleles, so the cells of each are rendered once.
    environment.globals.update(words=words, Category=Category, once=cache, grouped=_grouped)
    environment.globals.update(HAPLOINSUFFICIENT=HAPLOINSUFFICIENT, MOST_PEOPLE=MOST_PEOPLE)
    classes = [each for each in BURDEN_CLASSES if each != "damaging" or any(p.burden[each] for p in report.people)]
    alleles = {finding.allele for finding in report.findings}
    raised = {flag for allele in alleles if allele.score for flag in allele.score.flag_names}
    yield environment.get_template("report.html").render(
        report=report,
        name=name,
        version=__version__,
        style=Markup("".join(path.read_text(encoding="utf-8") for path in _STYLES)),
        classes=classes,
        plot=burden_plot(report.people, classes) if len(report.people) > 1 else "",
        people_with=Counter(category for each in report.people for category in each.categories),
        totals=sum((each.categories for each in report.people), Counter[str]()),
        set_apart=sum((each.set_apart for each in report.people), Counter[str]()),
        flags=[flag for flag in MEANINGS if flag in raised],
    )


def _is_minor(finding: Finding) -> bool:
    return finding.allele.prediction == "benign" and not finding.allele.inheritance


def _grouped(findings: Iterable[Finding], by: str) -> list[list[Finding]]:
    """Runs of findings with one `category`, or with one `site`."""
    runs = groupby(findings, lambda each: each.category if by == "category" else each.allele.site)
    return [list(run) for _, run in runs]


def burden_plot(people: list[Personal], classes: list[str]) -> Markup:
    """A strip for each class, on a scale of its own, with a bar for each person. All strips have one order."""
    people = sorted(people, key=lambda each: [-each.burden[name] for name in classes])
    parts, strip = [], _CAPTION + _BARS + _GAP
    for row, name in enumerate(classes):
        counts, top = [each.burden[name] for each in people], row * strip + _CAPTION
        most, mean = max(counts), sum(counts) / len(counts)
        spread = f"{min(counts)} to {most} a person, mean {mean:.2f}" if most else "none"
        parts += [
            svg.text("strong", 0, top - 8, f"{name.capitalize()}: {spread}"),
            svg.box("band", 0, 1, top, _BARS),
            svg.paths(top, _BARS, {f"bars {name}": _outline(counts)}),
            svg.text("tick score", 0, top + 9, most or 1),
            svg.text("tick score", 0, top + _BARS, 0),
        ]
    if len(people) <= MOST_PEOPLE:
        parts += _links(people, classes, len(classes) * strip - _GAP)
    return svg.drawing("Loss-of-function variants of each person, by class", len(classes) * strip, parts)


def _outline(counts: list[int]) -> str:
    steps, done, most = [], 0, max(counts) or 1
    for count, run in groupby(counts):
        done += len(list(run))
        steps.append(f"V{_BARS * (1 - count / most):.1f}H{svg.GRID * done / len(counts):.2f}")
    return f"M0 {_BARS}{''.join(steps)}V{_BARS}Z"


def _links(people: list[Personal], classes: list[str], bottom: int) -> Iterator[str]:
    for index, each in enumerate(people):
        assert each.person is not None
        title = f"{each.person.name}: {', '.join(f'{each.burden[name]} {name}' for name in classes)}"
        column = svg.box("person", index / len(people), (index + 1) / len(people), _CAPTION, bottom - _CAPTION, title)
        yield svg.link(f"#person-{each.person.number}", column)
