"""The whole report, part by part."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from tqdm import tqdm

from aloft_builder.sources import Sources
from aloft_builder.training.evaluation import accuracy, checks
from aloft_builder.training.evaluation.experiment import Experiment, RunSize
from aloft_builder.training.evaluation.headline import headline
from aloft_builder.training.evaluation.markdown import Page
from aloft_builder.training.evaluation.studies import Studies
from aloft_core.genes.genome import Assembly
from aloft_core.model.two_stage import TwoStageModel
from aloft_schema.release.built_in import SHIPPED_MODEL
from aloft_schema.release.model_file import read_model

REPORT = "report.md"


def write_report(
    sources: Mapping[Assembly, Sources], studies: Path | None, folder: Path, *, quick: bool, seed: int
) -> None:
    parts = [
        accuracy.label_counts,
        headline,
        accuracy.errors_and_calibration,
        accuracy.comparisons,
        accuracy.importance,
        checks.position_effect,
        checks.well_known_genes,
        checks.beyond_autosomal_stops,
        checks.assembly_agreement,
    ]
    if studies:
        paper_studies = Studies(studies)
        parts += [paper_studies.inheritance, paper_studies.cancer, paper_studies.last_exons]
    page = Page(folder)
    with tqdm(desc="Evaluating", total=len(parts) + 1, disable=None) as progress:
        experiment = Experiment(sources, RunSize.of(quick, seed))
        progress.update()
        page.add("# Evaluation of ALoFT's model", *_method(experiment, quick))
        for part in parts:
            part(experiment, page)
            progress.update()
    if not studies:
        page.add("## The paper's studies", "Left out. Give their folder with `--studies`.")
    (folder / REPORT).write_text("\n\n".join(page.blocks) + "\n", encoding="utf-8")


def _method(experiment: Experiment, quick: bool) -> list[str]:
    size = experiment.size
    shipped_model = read_model(SHIPPED_MODEL)
    is_shipped = isinstance(shipped_model, TwoStageModel) and np.array_equal(
        experiment.model.genes.scores, shipped_model.genes.scores
    )
    warning = f"**A quick run, on chromosomes {', '.join(size.contigs)}. Do not quote its figures.**"
    return [
        *([warning] if quick else []),
        f"Seed {size.main.seed}; {size.folds} folds; {size.main.forests} forests of {size.main.trees} trees. "
        f"Trained on all genes, this gives "
        f"{'the shipped model' if is_shipped else 'another model than the shipped one'}. The comparisons use "
        f"{size.reduced.forests} forests, as do the test on 2018 and the paper's protocol, which pools "
        f"{size.draws} of its samples: one stop a gene, or three if dominant, in folds that may share genes.",
        "In folds that share no gene, a gene's stops of one label count once together, unless a table says otherwise. "
        "In brackets are 95% intervals, from resampling genes.",
    ]
