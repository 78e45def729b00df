"""The one writer of a release. The same content gives the same bytes.

This writes the *base*, which is all but the table of stops. `stop_table` adds that.
"""

import shutil
from pathlib import Path
from typing import Any

import numpy as np

from aloft_core import __version__
from aloft_core.arrays import Array
from aloft_core.columns import Column
from aloft_core.genes.annotation import Annotation
from aloft_core.genes.gene_models import contig_at
from aloft_core.genes.genome import SLOT
from aloft_core.terms import Mane
from aloft_schema.columns.rows import flag_texts, plain
from aloft_schema.release import layout
from aloft_schema.release.array_files import write_annotation
from aloft_schema.release.checksums import remember_as_verified
from aloft_schema.release.database import Table, creating, insert, opened
from aloft_schema.release.manifest import Manifest, describe_file, release_id

_INDEXES = ("transcripts (transcript COLLATE NOCASE)", "transcripts (refseq)", "transcripts (gene)", "genes (gene)")


def write_base(folder: Path, annotation: Annotation, names: Table) -> None:
    """Add to a folder that has the model. `names` has the columns of the table `gene_names`."""
    write_annotation(annotation, folder / layout.ARRAYS)
    features = {name: Column(name, float, "") for name in annotation.facts.feature_names.tolist()}
    with opened(folder / layout.DATABASE) as database:
        for table, columns in layout.TABLES.items():
            if table not in layout.STOP_TABLES:
                database.execute(creating(table, columns | features if table == "genes" else columns))
        insert(database, "genes", _genes(annotation))
        insert(database, "transcripts", _transcripts(annotation))
        insert(database, "gene_names", names)
        for number, indexed in enumerate(_INDEXES):
            database.execute(f"CREATE INDEX index_{number} ON {indexed}")
        database.execute(f"PRAGMA user_version = {layout.FORMAT}")


def copy_arrays(base: Path, folder: Path) -> None:
    """The annotation's arrays, and the model."""
    (folder / layout.ARRAYS).mkdir()
    for path in (base / layout.MODEL, *(base / layout.ARRAYS).iterdir()):
        shutil.copyfile(path, folder / path.relative_to(base))


def write_manifest(folder: Path, **fields: Any) -> None:
    """The last step. `fields` are those that cannot be read off the folder."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    files = {path.relative_to(folder).as_posix(): describe_file(path) for path in paths}
    manifest = Manifest(layout.FORMAT, __version__, release_id(files), files=files, **fields)
    manifest.write(folder)
    remember_as_verified(folder, manifest)


def as_decimals(values: Array) -> Array:
    """32-bit numbers as the very 64-bit ones that a live answer gives for them."""
    distinct, which = np.unique(values, return_inverse=True)
    return np.array(plain(distinct, float), float)[which].reshape(values.shape)


def _genes(annotation: Annotation) -> dict[str, Array]:
    genes, facts = annotation.models.genes, annotation.facts
    return {
        "id": np.arange(len(genes.id)),
        "gene": genes.symbol,
        "gene_id": genes.id,
        "name": np.strings.decode(facts.name, "utf-8"),
        "chrom": contig_at(genes.start),
        "start": genes.start % SLOT + 1,
        "end": genes.end % SLOT,
        "strand": np.where(annotation.models.transcripts.strand[genes.reference] > 0, "+", "-"),
        "inheritance": facts.inheritance,
        "disease": annotation.curation.diseases(np.arange(len(genes.id))),
        "flags": np.array(flag_texts(facts.flags), object),
    } | dict(zip(facts.feature_names.tolist(), as_decimals(facts.features).T, strict=True))


def _transcripts(annotation: Annotation) -> dict[str, Array]:
    transcripts = annotation.models.transcripts
    return {
        "id": np.arange(len(transcripts.id)),
        "transcript": transcripts.id,
        "gene": transcripts.gene,
        "refseq": transcripts.refseq,
        "mane": np.array([mane.term or "" for mane in Mane])[transcripts.mane],
        "protein_length": transcripts.residues,
        "exons": np.diff(transcripts.first_exon),
        "flags": np.array(flag_texts(transcripts.flags), object),
    }
