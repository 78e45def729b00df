"""Scores for a table of variants that are known to be stop-gains, even where no sequence shows it."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from aloft_core.consequence.alleles import Alleles
from aloft_core.engine import Engine
from aloft_core.errors import InputError
from aloft_core.genes.genome import Assembly
from aloft_core.model.model import Model
from aloft_core.statuses import STATUSES
from aloft_lookup.inputs.decoding import open_text
from aloft_lookup.inputs.tables import Table
from aloft_lookup.outputs.delimited import joined
from aloft_schema.columns.rows import score_rows
from aloft_schema.columns.scores import ScoreRow, severity_rank
from aloft_schema.release.built_in import built_in_release
from aloft_schema.release.home import find_installed
from aloft_schema.release.reader import Release

if TYPE_CHECKING:
    from aloft_builder.sources import Sources

_SCORES = ("p_benign", "p_recessive", "p_dominant")
ADDED = ("gene", *_SCORES, "prediction", "confidence", "transcript", "flags", "note", "null_allele", "pvs1")
_ON_TRUST = "the bases are unknown, so the stop is taken on trust"


def predict(assembly: Assembly, model: Model | None, path: Path, out: TextIO, sources: "Sources | None" = None) -> None:
    """Write each row of a table with its scores, or with a note on why it has none.

    The sources are those of any features that were added to a user's model.
    """
    with open_text(path) as lines:
        table = Table(lines, str(path))
        rows = list(table)
    table.check_assembly(assembly)
    for row in rows:
        table.check_assembly(assembly, row)
        if any(map(str.strip, row.cells[len(table.columns) :])):
            raise InputError(f"{path}, line {row.line}: there are more cells than the header has columns")
    added = _added_cells(_engine(assembly, model, sources), Alleles.of(list(map(table.variant, rows))))
    unscored = sum("gene" not in cells for cells in added)
    if rows and unscored == len(rows):
        raise InputError(f"no variant in {path} is a stop-gain on {assembly}: is it the assembly?")

    if not table.columns[-1] and not any(row.cells[len(table.columns) - 1] for row in rows):
        table.columns.pop()
    header = [f"input_{name}" if name.strip().lower() in ADDED else name for name in table.columns]
    print(joined([*map(str.strip, header), *ADDED]), file=out)
    for row, cells in zip(rows, added, strict=True):
        print(joined([*map(str.strip, row.cells[: len(header)]), *(cells.get(name, "") for name in ADDED)]), file=out)
    if unscored:
        print(f"{unscored:,} of {len(rows):,} rows were not scored: see the column `note`", file=sys.stderr)


def _engine(assembly: Assembly, model: Model | None, sources: "Sources | None") -> Engine:
    """The installed release's engine if it has all chromosomes, or else the built-in data's, with this model."""
    folder = find_installed(assembly)
    installed = Release(folder) if folder else None
    release = installed if installed and installed.manifest.is_whole else built_in_release(assembly)
    if model is None or sources is None:
        return release.engine
    from aloft_builder.training.trained_model import annotation_for

    annotation = annotation_for(model, sources, release)
    annotation = replace(annotation, training=model.trained_on.alleles_in(annotation.models))
    return Engine(annotation, model, release.engine.coverage)


def _added_cells(engine: Engine, alleles: Alleles) -> list[dict[str, str]]:
    """For each allele: its result in the most severely affected gene."""
    found = engine.assess(alleles)
    added = [{"note": f"not scored: {STATUSES[status]}"} for status in found.status.tolist()]
    for assessment, note in ((found, ""), (engine.trusting_stops(found), _ON_TRUST)):
        allele = assessment.truncations.variant[assessment.features.rows]
        scored = zip(allele.tolist(), score_rows(assessment), strict=True)
        for index, row in sorted(scored, key=lambda each: severity_rank(each[1]), reverse=True):
            added[index] = _cells(row) | {"note": note}
    return added


def _cells(row: ScoreRow) -> dict[str, str]:
    fields = row._asdict()
    return {name: f"{fields[name]:.4f}" if name in _SCORES else fields[name] or "" for name in ADDED if name in fields}
