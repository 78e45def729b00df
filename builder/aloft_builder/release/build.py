"""Build a release: read the sources, score the genes a batch at a time, and put the parts together."""

import hashlib
import json
import sqlite3
import sys
from collections.abc import Callable, Collection
from dataclasses import fields, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import aloft_builder
import aloft_core
import aloft_schema
from aloft_builder.genes.annotation import ReleaseData, read_sources
from aloft_builder.genes.pending_models import PendingModels
from aloft_builder.release.publishing import OutputKind, make_part, staging_area
from aloft_builder.release.summary import summary
from aloft_builder.sources import Sources
from aloft_builder.sources.availability import AvailableSources
from aloft_builder.training.trained_model import model_for_release
from aloft_core.errors import ReleaseError
from aloft_core.genes.genome import CONTIGS, Assembly
from aloft_core.knowledge.annotation import Annotation
from aloft_core.model.two_stage import TwoStageModel
from aloft_lookup.outputs import stop_parts, stop_table
from aloft_lookup.threads import CORES
from aloft_lookup.workers import Workers, in_order, wait_for, worker_processes
from aloft_schema.release import layout, writer
from aloft_schema.release.built_in import SHIPPED_MODEL, built_in_release
from aloft_schema.release.manifest import Manifest, describe_file, holds_release
from aloft_schema.release.model_file import describe_model, write_model
from aloft_schema.release.reader import Release

_ARRAYS = [f"{layout.ARRAYS}/{part.name}{inner}.npy" for part in fields(Annotation) for inner in ("", ".*")]
RELEASE = OutputKind(
    "release",
    (layout.MANIFEST, layout.DATABASE, layout.STOPS, layout.STOPS_INDEX, layout.MODEL, *_ARRAYS),
    holds_release,
)
_LIBRARIES = ("adbc-driver-sqlite", "numpy", "pandas", "pyarrow", "pysam")
_SUMMARY = "summary.json"


def build_release(
    sources: Sources,
    out: Path,
    model_file: Path | None = None,
    contigs: Collection[str] = (),
    workers: int | None = None,
    offline: bool = False,
) -> Manifest:
    """Build for these contigs, or else for all that both the genome and the gene models have."""
    model_file = model_file or SHIPPED_MODEL
    model = model_for_release(model_file, sources, offline)
    available = AvailableSources(sources.for_release())
    with staging_area(out, RELEASE) as staging:
        available.fetch(offline=offline)
        built_in = built_in_release(sources.assembly)
        # The extra worker keeps the cores busy while another waits for the disk.
        with worker_processes(workers or CORES + 1) as pool:
            models = PendingModels(available.sources, contigs or CONTIGS, pool)
            provenance = available.read(partial(_provenance, pool=pool))
            inputs = built_in.manifest.id, sorted(contigs), describe_file(model_file), provenance
            base = staging.parts(_fingerprint(*inputs)) / "base"
            read = partial(read_sources, available, contigs, models, built_in, pool)
            make_part(base, partial(_write_base, read, available, built_in, provenance, model))
            staging.publish(partial(_write_release, base, sources.assembly, pool))
        available.delete_unusable_downloads()
        return Manifest.read(staging.out)


def _provenance(sources: Sources, pool: Workers) -> dict[str, Any]:
    tasks = {source.name: pool.start(sources.provenance, [source.name]) for source in sources}
    wait_for("Checksums", tasks.values())
    return {name: task.result()[name] for name, task in tasks.items()}


def _fingerprint(*inputs: object) -> str:
    """A checksum of everything that determines a release's bytes: these inputs, our code, and its libraries."""
    digest = hashlib.sha256(json.dumps([inputs, sqlite3.sqlite_version, *map(version, _LIBRARIES)]).encode())
    for package in (aloft_core, aloft_schema, aloft_builder):
        for path in sorted(Path(package.__path__[0]).rglob("*")):
            if path.suffix in (".py", ".toml"):
                digest.update(path.read_bytes())
    return digest.hexdigest()[:24]


def _write_base(
    read: Callable[[], ReleaseData],
    available: AvailableSources,
    built_in: Release,
    provenance: dict[str, Any],
    model: TwoStageModel,
    folder: Path,
) -> None:
    """Write everything that a release holds besides its stops."""
    write_model(model, folder / layout.MODEL)
    data = read()
    # Check the model again: a custom one may need a source that has just failed.
    model_for_release(folder / layout.MODEL, available.sources)
    annotation = replace(data.annotation, training=model.trained_on.alleles_in(data.annotation.models))
    writer.write_base(folder, annotation, data.names)
    used = {name: record | {"built_in": True} for name, record in built_in.manifest.sources.items()}
    used |= {name: record for name, record in provenance.items() if name in available.sources}
    fields = summary(data, built_in.assembly, used) | {
        "failed": dict(sorted(available.failed.items())),
        "model": describe_file(folder / layout.MODEL) | describe_model(model),
    }
    (folder / _SUMMARY).write_text(json.dumps(fields))


def _write_release(base_folder: Path, assembly: Assembly, pool: Workers, folder: Path) -> None:
    """Workers score the parts of the table of stops, while this process adds finished ones to the database.

    The TSV is indexed as soon as scoring ends. The database takes the parts in another order, and finishes meanwhile.
    """
    fields = json.loads((base_folder / _SUMMARY).read_bytes())
    base = stop_parts.Base(base_folder, assembly, tuple(fields["contigs"].items()))
    parts = {base_folder.with_name(f"stops-{loci[0]}"): loci for loci in base.part_ranges()}
    if done := sum(part.exists() for part in parts):
        print(f"Resuming an earlier build: {done} of {len(parts)} parts are done", file=sys.stderr)
    along_genome = sorted(parts, key=parts.__getitem__)
    scoring = {
        part: pool.start(make_part, part, partial(stop_parts.write_part, base, parts[part])) for part in along_genome
    }
    tsv = pool.start_after(in_order("Scoring", scoring), partial(stop_table.write_tsv, along_genome, folder))
    writer.copy_arrays(base_folder, folder)
    stop_table.write_database(base_folder, in_order("Writing", {part: scoring[part] for part in parts}), folder)
    tsv.result()
    counts = stop_table.counts(parts)
    if not counts["rows"]:
        raise ReleaseError("no substitution makes a stop in these genes: there is nothing to score")
    writer.write_manifest(folder, counts=counts, **fields)
