"""A model file, made ready for a build. Only one of format 1 needs the libraries and sources of training."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aloft_builder.sources import Sources
from aloft_core.errors import SourceError
from aloft_core.model.features import VARIANT_COLUMNS
from aloft_core.model.forest import Ensemble
from aloft_core.model.two_stage import TwoStageModel
from aloft_schema.release.model_file import SHIPPED_MODEL, read_model

_NEEDED_FOR = {
    "gerp": "gerp",
    "gerp_elements": "constrained_fraction_lost",
    "ancestral": "lof_anc",
    "gnomad_sites": "allele_frequency",
    "domains": "(smart|scop)_.*",
    "protein_regions": "(signal_peptide|transmembrane|modified_residue)_.*",
    "disorder": "disorder_.*",
    "segdups": "segmental_duplication",
}
"""The sources that a build can do without, and the features of a user's model that each is needed for."""


def model_for_release(path: Path | None, sources: Sources) -> TwoStageModel:
    """The model in a file, or the shipped one. One of format 1 is converted."""
    model = read_model(path or SHIPPED_MODEL)
    if isinstance(model, Ensemble):
        return _converted(model, sources, f"{path} is a model of an earlier ALoFT, and converting it")
    assert isinstance(model, TwoStageModel)
    _check_is_served(model.features.tolist(), sources)
    return model


def _converted(forests: Ensemble, sources: Sources, task: str) -> TwoStageModel:
    with needing_train_extra(task):
        from aloft_builder.model.conversion import converted

    try:
        model = converted(forests, sources, model_for_release(None, sources))
    except SourceError as error:
        raise SourceError(f"{task} needs the sources that it was trained on. {error}") from None
    print(f"{task} gives scores that differ a little from its own: train it again if you can", file=sys.stderr)
    return model


def _check_is_served(features: list[str], sources: Sources) -> None:
    """Refuse a model that would be handed a feature that is missing everywhere."""
    if unknown := [name for name in features if name not in VARIANT_COLUMNS]:
        raise SourceError(f"the model needs {', '.join(unknown)}, which this ALoFT does not compute: train it again")
    for source, pattern in _NEEDED_FOR.items():
        if source not in sources and (needed := [name for name in features if re.fullmatch(pattern, name)]):
            raise SourceError(
                f"the model needs {', '.join(needed)}, from {source}, which is not in use: add --include {source}"
            )


@contextmanager
def needing_train_extra(task: str) -> Iterator[None]:
    """Around the imports of a task that needs scikit-learn, SciPy or matplotlib."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SourceError(f"{task} needs {error.name}, from the train extra: pip install 'aloft[train]'") from None
