"""A model file, made ready for a build. Only one of format 1 needs the libraries and sources of training."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aloft_builder.sources import Sources, cache
from aloft_builder.training.variant_sources import check_feature_sources
from aloft_core.errors import SourceError
from aloft_core.model.forest import Ensemble
from aloft_core.model.two_stage import TwoStageModel
from aloft_schema.release.built_in import SHIPPED_MODEL
from aloft_schema.release.model_file import read_model


def model_for_release(path: Path | None, sources: Sources, offline: bool = False) -> TwoStageModel:
    """The model in a file, or the shipped one. One of format 1 is converted."""
    model = read_model(path or SHIPPED_MODEL)
    if isinstance(model, Ensemble):
        remote = [source.name for source in sources if offline and source.url and not cache.cached_address(source)]
        return _converted(model, sources.without(remote), f"{path} is a model of an earlier ALoFT, and converting it")
    assert isinstance(model, TwoStageModel)
    check_feature_sources(model.features.tolist(), sources)
    return model


def _converted(forests: Ensemble, sources: Sources, task: str) -> TwoStageModel:
    with needing_train_extra(task):
        from aloft_builder.training.conversion import converted

    try:
        model = converted(forests, sources, model_for_release(None, sources))
    except SourceError as error:
        raise SourceError(f"{task} needs the sources that it was trained on. {error}") from None
    print(f"{task} gives scores that differ a little from its own: train it again if you can", file=sys.stderr)
    return model


@contextmanager
def needing_train_extra(task: str) -> Iterator[None]:
    """Turn a failed import of scikit-learn, SciPy or matplotlib into advice to install the extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SourceError(f"{task} needs {error.name}, from the train extra: pip install 'aloft[train]'") from None
