"""A model file, made ready for a build."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from aloft_builder.genes.annotation import annotate
from aloft_builder.genes.known_bases import KnownBases
from aloft_builder.genes.mane import load_gene_models
from aloft_builder.sources import Sources, cache
from aloft_builder.sources.availability import AvailableSources
from aloft_builder.training.variant_sources import check_feature_sources, with_features
from aloft_core.errors import SourceError
from aloft_core.knowledge.annotation import Annotation
from aloft_core.model.forest import Ensemble, GeneValues
from aloft_core.model.model import Model
from aloft_lookup.workers import worker_processes
from aloft_schema.release.built_in import SHIPPED_MODEL, built_in_release
from aloft_schema.release.old_formats import present_model
from aloft_schema.release.reader import Release


def model_for_release(path: Path | None, sources: Sources, offline: bool = False) -> Model:
    """The model in a file, or the shipped one. It is refused if the sources lack what it reads."""
    model = present_model(path or SHIPPED_MODEL, partial(_gene_values, sources, offline))
    check_feature_sources(model.features.tolist(), sources)
    return model


def annotation_for(model: Model, sources: Sources, release: Release) -> Annotation:
    """A release's annotation, with what a user's model reads from the sources."""
    if not reads_sources_as_given(model):
        return with_features(release.annotation, model.features.tolist(), sources)
    available = AvailableSources(sources.for_release().without(["fasta"]))
    available.fetch()
    contigs = release.manifest.contigs
    models = load_gene_models(available.sources, contigs, as_given=True)
    bases = KnownBases(release.annotation.sequence, release.annotation.from_mrna)
    with worker_processes() as pool:
        built_in = built_in_release(release.assembly)
        return annotate(available, models, contigs, bases, built_in, pool, as_given=True).annotation


def reads_sources_as_given(model: Model) -> bool:
    """One stage of forests scores by which transcripts and domains there are, so adding any would move its scores."""
    return isinstance(model, Ensemble)


def _gene_values(sources: Sources, offline: bool, names: list[str]) -> GeneValues:
    """The paper's features of every gene, for a model that does not hold them."""
    task = "computing the gene features of a model of an earlier ALoFT"
    with needing_train_extra(task):
        from aloft_builder.training.gene_data import GeneData

    unavailable = [source.name for source in sources if offline and source.url and not cache.cached_address(source)]
    try:
        return GeneData(sources.without(unavailable)).gene_values(names, load_gene_models(sources).genes)
    except SourceError as error:
        raise SourceError(f"{task} needs the sources that it was trained on. {error}") from None


@contextmanager
def needing_train_extra(task: str) -> Iterator[None]:
    """Turn a failed import of scikit-learn, SciPy or matplotlib into advice to install the extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        advice = "in your clone of aloft-lof, run pip install '.[train]', or pipx install --force '.[train]'"
        raise SourceError(f"{task} needs {error.name}, from the train extra: {advice}") from None
