"""The whole report, part by part."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from tqdm import tqdm

from aloft_builder.model.evaluation import accuracy, checks
from aloft_builder.model.evaluation.headline import headline
from aloft_builder.model.evaluation.markdown import Page
from aloft_builder.model.evaluation.studies import Studies
from aloft_builder.model.evaluation.trial import Effort, Trial
from aloft_builder.sources import Sources
from aloft_core.genes.genome import Assembly
from aloft_core.model.two_stage import TwoStageModel
from aloft_schema.release.built_in import SHIPPED_MODEL
from aloft_schema.release.model_file import read_model

REPORT = "report.md"


def write_report(
    sources: Mapping[Assembly, Sources], studies: Path | None, folder: Path, *, quick: bool, seed: int
) -> None:
    parts = [
        accuracy.labels,
        headline,
        accuracy.errors,
        accuracy.comparisons,
        accuracy.importance,
        checks.variant_matters,
        checks.well_known,
        checks.beyond_training,
        checks.assemblies,
    ]
    if studies:
        repeated = Studies(studies)
        parts += [repeated.inheritance, repeated.cancer, repeated.last_exons]
    page = Page(folder)
    with tqdm(desc="Evaluating", total=len(parts) + 1, disable=None) as progress:
        trial = Trial(sources, Effort.of(quick, seed))
        progress.update()
        page.add("# Evaluation of ALoFT's model", *_method(trial, quick))
        for part in parts:
            part(trial, page)
            progress.update()
    if not studies:
        page.add("## The paper's studies", "Left out. Give their folder with `--studies`.")
    (folder / REPORT).write_text("\n\n".join(page.blocks) + "\n", encoding="utf-8")


def _method(trial: Trial, quick: bool) -> list[str]:
    effort = trial.effort
    theirs = read_model(SHIPPED_MODEL)
    shipped = isinstance(theirs, TwoStageModel) and np.array_equal(trial.model.genes.scores, theirs.genes.scores)
    warning = f"**A quick run, on chromosomes {', '.join(effort.contigs)}. Do not quote its figures.**"
    return [
        *[warning] * quick,
        f"Seed {effort.main.seed}; {effort.folds} folds; {effort.main.forests} forests of {effort.main.trees} trees. "
        f"Trained on all genes, this gives "
        f"{'the shipped model' if shipped else 'another model than the shipped one'}. The comparisons use "
        f"{effort.side.forests} forests, as do the test on 2018 and the paper's protocol, which pools "
        f"{effort.draws} of its samples: one "
        "stop a gene, or three if dominant, in folds that may share genes.",
        "In folds that share no gene, a gene's stops of one label count once together, unless a table says otherwise. "
        "In brackets are 95% intervals, from resampling genes.",
    ]
