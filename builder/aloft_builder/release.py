"""Build a release from its sources."""

import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from aloft_builder.annotation import build_annotation, gene_names
from aloft_builder.fasta import Genome, checked_against
from aloft_builder.gene_models import load_gene_models
from aloft_builder.precompute import batches, score_stops
from aloft_builder.sources import Sources
from aloft_builder.trained_model import SHIPPED_MODEL, training_alleles
from aloft_core.errors import InputError
from aloft_core.genome import CONTIGS, SLOT
from aloft_core.terms import CLASSES
from aloft_schema.array_files import read_model
from aloft_schema.layout import MANIFEST
from aloft_schema.manifest import Manifest
from aloft_schema.writer import ReleaseWriter, describe_file


def build_release(
    sources: Sources, out: Path, model_file: Path | None = None, only: list[str] | None = None
) -> Manifest:
    if out.exists() and any(out.iterdir()) and not (out / MANIFEST).exists():
        raise InputError(f"{out} holds other files and no release: choose a new or empty folder")
    model_file = model_file or SHIPPED_MODEL
    model = read_model(model_file)
    genome = Genome(sources.path("fasta"), sources.assembly)
    for note in genome.notes:
        print(note, file=sys.stderr)
    models = load_gene_models(sources, [contig for contig in genome.lengths if not only or contig in only])
    contigs = {CONTIGS[index]: genome.lengths[CONTIGS[index]] for index in np.unique(models.genes.start // SLOT)}
    sequence = genome.around_exons(models)
    models = checked_against(models, sequence)
    annotation = replace(build_annotation(sources, models, sequence), training=training_alleles(model, models))

    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as work:
        folder = Path(work) / "release"
        folder.mkdir()
        writer = ReleaseWriter(folder, annotation, model_file, gene_names(sources, models.genes))
        counts: Counter[str] = Counter(genes=len(models.genes.id), transcripts=len(models.transcripts.id))
        for genes in tqdm(list(batches(models)), "Scoring", disable=None):
            stops = score_stops(annotation, model, genes)
            writer.add_stops(stops)
            counts.update(dict(zip(CLASSES, np.bincount(stops["prediction"], minlength=3).tolist(), strict=True)))
            counts.update(rows=len(stops["pos"]), variants=len(set(zip(stops["pos"], stops["alt"], strict=True))))
        described = describe_file(model_file) | {"trees": len(model.leaf_value), "features": model.features.tolist()}
        manifest = writer.finish(
            sources.assembly, contigs, sources=sources.provenance(), model=described, counts=counts
        )
        shutil.rmtree(out, ignore_errors=True)
        folder.rename(out)
    return manifest
