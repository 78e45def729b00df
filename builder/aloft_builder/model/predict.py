"""Scores for a table of variants that are known to be stop-gains, with no sequence."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import numpy as np

from aloft_builder.model.labels import one_gene_each, variant_keys, variants_on
from aloft_builder.sources import Sources
from aloft_core.arrays import Array
from aloft_core.consequence.stops import known_stops
from aloft_core.errors import InputError
from aloft_core.flags import flag_names
from aloft_core.genes.annotation import Annotation
from aloft_core.model.features import Features
from aloft_core.model.model import Model
from aloft_core.model.scores import score
from aloft_core.terms import CLASSES, CONFIDENCES, SCALE
from aloft_schema.io.decoding import open_text
from aloft_schema.io.delimited import joined
from aloft_schema.io.tables import Table
from aloft_schema.release.built_in import built_in_release

ADDED = ("gene", *(f"p_{name}" for name in CLASSES), "prediction", "confidence", "transcript", "flags", "note")


def predict(sources: Sources, model: Model, path: Path, out: TextIO) -> None:
    """Write each row of a table with its scores, or with a note on why it has none."""
    with open_text(path) as lines:
        table = Table(lines, str(path))
        rows = list(table)
    keys = variant_keys(variants_on(sources.assembly, table, rows))
    for row in rows:
        if any(map(str.strip, row.cells[len(table.columns) :])):
            raise InputError(f"{path}, line {row.line}: there are more cells than the header has columns")
    substitutions = np.unique(keys[keys >= 0])
    scored = _scores(_annotation(sources, model, substitutions), model, substitutions) if len(substitutions) else {}
    if rows and not scored:
        raise InputError(f"no variant in {path} is a stop-gain substitution on {sources.assembly}: is it the assembly?")

    if not table.columns[-1] and not any(row.cells[len(table.columns) - 1] for row in rows):
        table.columns.pop()
    header = [f"input_{name}" if name.strip().lower() in ADDED else name for name in table.columns]
    print(joined([*map(str.strip, header), *ADDED]), file=out)
    for row, key in zip(rows, keys.tolist(), strict=True):
        why = "cannot make a stop in any transcript" if key >= 0 else "not a substitution on a primary chromosome"
        added = scored.get(key, [""] * (len(ADDED) - 1) + [f"not scored: {why}"])
        print(joined([*map(str.strip, row.cells[: len(header)]), *added]), file=out)
    if unscored := sum(key not in scored for key in keys.tolist()):
        print(f"{unscored:,} of {len(rows):,} rows were not scored: see the column `note`", file=sys.stderr)


def _annotation(sources: Sources, model: Model, alleles: Array) -> Annotation:
    annotation = built_in_release(sources.assembly).annotation
    return replace(annotation, training=model.trained_on.alleles_in(annotation.models))


def _scores(annotation: Annotation, model: Model, alleles: Array) -> dict[int, list[str]]:
    """The added cells of each allele. Of two genes that are as likely to hold it, the one that fares worse."""
    models = annotation.models
    cuts = known_stops(models, alleles)
    if not len(cuts):
        return {}
    features = Features(annotation, cuts, np.flatnonzero(cuts.scored(models)))
    scores = score(model, features)
    return {
        int(features.cut.allele[row]): [
            models.genes.symbol[features.gene[row]],
            *(f"{points / SCALE:.4f}" for points in scores.points[row]),
            CLASSES[scores.prediction[row]],
            CONFIDENCES[int(scores.confident[row])],
            models.transcripts.id[features.transcript[row]],
            ",".join(flag_names(int(scores.flags[row]))),
            "",
        ]
        for row in one_gene_each(models, features.cut, last=scores.points[:, 0])
    }
