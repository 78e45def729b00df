"""Releases and models of earlier formats become the present one here. No other module knows what they were like.

The user's files are only read. A release is migrated once, to a copy in the cache, which keeps its gene models, its
sequence, its knowledge and its three scores. The copy has no table of stops, since earlier rules filled that. What an
earlier format had no place for comes from the built-in data.

A new format adds a function to `_STEPS`.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from aloft_core.arrays import Array, find, offsets, take
from aloft_core.consequence.truncations import key_locus
from aloft_core.genes.gene_models import contig_at
from aloft_core.knowledge.annotation import Annotation, GeneFacts
from aloft_core.knowledge.curation import Curation, Mode
from aloft_core.knowledge.fact_columns import SEQUENCE_KNOWN
from aloft_core.knowledge.inheritance import GENE_FLAGS
from aloft_core.knowledge.known_alleles import AlleleKind, ClinVar
from aloft_core.model.forest import Ensemble, GeneValues
from aloft_core.model.gene_columns import GENE_COLUMNS
from aloft_core.model.model import Model
from aloft_schema.release import layout
from aloft_schema.release.array_files import record_with_defaults
from aloft_schema.release.derived import derived_release
from aloft_schema.release.manifest import Manifest
from aloft_schema.release.model_file import model_format, opened_model, read_model, write_model

_RENAMED_FACTS = {"loeuf": "loeuf_v4", "loeuf_v2": "loeuf"}
"""From the names of format 1."""


def migrated(folder: Path, manifest: Manifest) -> Path:
    """The folder of a copy of this release in the present format."""
    inputs = [folder / layout.MANIFEST, *layout.part_files(manifest.assembly).values()]
    write = partial(_write_copy, _OldRelease(folder, manifest))
    return derived_release(f"migrated/{manifest.id}", inputs, write, f"migrate the release in {folder}")


def present_model(path: Path, gene_values: Callable[[list[str]], GeneValues]) -> Model:
    """The model in a file of any format.

    Format 1 is forests without the features of the genes that they read, so `gene_values` is asked for those by name.
    """
    if model_format(path) > 1:
        return read_model(path)
    with opened_model(path) as arrays:
        forests = record_with_defaults(Ensemble, arrays)
    return replace(forests, genes=gene_values([name for name in forests.features.tolist() if name in GENE_COLUMNS]))


@dataclass(frozen=True)
class _OldRelease:
    folder: Path
    manifest: Manifest

    @cached_property
    def arrays(self) -> dict[str, Array]:
        """As they are stored, under names such as `models.genes.id`."""
        paths = (self.folder / name for name in self.manifest.files if name.startswith(f"{layout.ARRAYS}/"))
        return {path.stem: np.load(path, mmap_mode="r") for path in paths}

    @cached_property
    def built_in(self) -> Annotation:
        from aloft_schema.release.packing import read_parts

        return read_parts(layout.part_files(self.manifest.assembly).values()).annotation

    @cached_property
    def built_in_gene(self) -> Array:
        """For each of the release's genes, its row in the built-in data, or -1."""
        row_of = {gene_id: row for row, gene_id in enumerate(self.built_in.models.genes.id.tolist())}
        return np.array([row_of.get(gene_id, -1) for gene_id in self.arrays["models.genes.id"].tolist()], int)

    def from_built_in(self, column: Array, missing: object) -> Array:
        """A column of the built-in genes, for the release's genes."""
        return take(column, self.built_in_gene, missing).astype(column.dtype)

    def gene_values(self, names: list[str]) -> GeneValues:
        stored = self.arrays["facts.feature_names"].tolist()
        values = self.arrays["facts.features"][:, [stored.index(name) for name in names]]
        return GeneValues.of(self.arrays["models.genes.id"], names, values)

    def gene_names(self) -> dict[str, list[object]]:
        columns = list(layout.TABLES["gene_names"])
        with closing(sqlite3.connect(layout.read_only_uri(self.folder / layout.DATABASE), uri=True)) as database:
            rows = database.execute(f"SELECT {', '.join(columns)} FROM gene_names").fetchall()
        return dict(zip(columns, map(list, zip(*rows, strict=True)), strict=True))


def _write_copy(old: _OldRelease, folder: Path) -> None:
    from aloft_schema.release import writer

    # Format 1 knew a gene only as its annotation file names it.
    ids = old.arrays["models.genes.id"]
    as_annotated = {
        "models.genes.former_symbol": np.full(len(ids), ""),
        "models.genes.present_id": np.strings.encode(ids),
    }
    annotation = record_with_defaults(Annotation, as_annotated | old.arrays)
    for file_format in range(old.manifest.format_version, layout.FORMAT):
        annotation = _STEPS[file_format](annotation, old)
    with TemporaryDirectory(dir=folder.parent) as scratch:
        model_file = Path(scratch, layout.MODEL)
        write_model(present_model(old.folder / layout.MODEL, old.gene_values), model_file)
        writer.write_base(folder, annotation, old.gene_names(), model_file)
    kept = ("assembly", "contigs", "sources", "coverage", "known_share", "dates", "failed", "masked")
    fields = {name: getattr(old.manifest, name) for name in kept}
    manifest = writer.write_manifest(folder, counts=writer.gene_counts(annotation.models), **fields)
    manifest._replace(id=old.manifest.id).write(folder)


def _from_format_1(annotation: Annotation, old: _OldRelease) -> Annotation:
    """It had each gene's inheritance but not its diseases, and only those of ClinVar's alleles that may truncate."""
    annotation = replace(
        annotation, facts=_facts_renamed(annotation.facts), clinvar=_clinvar_completed(annotation, old)
    )
    return _with_curation(annotation, old)


def _from_format_2(annotation: Annotation, old: _OldRelease) -> Annotation:
    """It knew neither the assembly's errors, nor frequencies by population, nor which diseases are semidominant."""
    built_in = old.built_in
    curation = annotation.curation
    semidominant = old.from_built_in(built_in.curation.clingen_validity & Mode.SEMIDOMINANT, 0)
    return replace(
        annotation,
        reference_errors=built_in.reference_errors,
        corrected_errors=built_in.corrected_errors,
        population=built_in.population,
        curation=replace(curation, clingen_validity=curation.clingen_validity | semidominant),
    )


_STEPS = {1: _from_format_1, 2: _from_format_2}
"""From each format to the next. A field of `Annotation` that a format lacks has its default until a step fills it."""


def _facts_renamed(facts: GeneFacts) -> GeneFacts:
    """Format 1 was built only from whole chromosomes, so all of its sequence is known."""
    names = [_RENAMED_FACTS.get(name, name) for name in facts.feature_names.tolist()]
    all_known = np.ones((len(facts.features), 1), np.float32)
    return replace(
        facts, feature_names=np.array([*names, SEQUENCE_KNOWN.name]), features=np.hstack([facts.features, all_known])
    )


def _clinvar_completed(annotation: Annotation, old: _OldRelease) -> ClinVar:
    """The release's own records, each with a kind, and the built-in records of the alleles that it lacks."""
    own = annotation.clinvar
    built_in = old.built_in.clinvar
    in_exon = annotation.models.exonic.index(key_locus(own.key)) >= 0
    by_place = np.where(in_exon, AlleleKind.TRUNCATION, AlleleKind.SPLICE_SITE)
    own = replace(own, kind=take(built_in.kind, find(built_in.key, own.key), by_place).astype(np.int8))

    is_covered = np.isin(contig_at(key_locus(built_in.key)), list(old.manifest.contigs))
    added = built_in[is_covered & (find(own.key, built_in.key) < 0)]
    added = replace(added, significance=added.significance + len(own.significances))
    both = ClinVar(**{name: np.concatenate([vars(own)[name], vars(added)[name]]) for name in vars(own)})
    return both[np.argsort(both.key)]


def _with_curation(annotation: Annotation, old: _OldRelease) -> Annotation:
    """The built-in curation. A gene's own inheritance stays, and then the built-in flags hold only if they agree."""
    facts = annotation.facts
    built_in = old.built_in
    built_in_inheritance = old.from_built_in(built_in.facts.inheritance, "")
    inheritance = np.where(facts.inheritance != "", facts.inheritance, built_in_inheritance)
    agrees = inheritance == built_in_inheritance
    flags = facts.flags | np.where(agrees, old.from_built_in(built_in.facts.flags & GENE_FLAGS, 0), 0)

    source = built_in.curation
    listed = np.array(source.listed_diseases(np.arange(len(source.curated))), object)
    diseases = [text.encode() for text in old.from_built_in(listed, "")]
    curation = Curation(
        clingen_dosage=old.from_built_in(source.clingen_dosage, 0),
        clingen_validity=old.from_built_in(source.clingen_validity, 0),
        g2p=old.from_built_in(source.g2p, 0),
        hpo=old.from_built_in(source.hpo, 0),
        disease_text=np.frombuffer(b"".join(diseases), np.uint8),
        disease_start=offsets(np.array([len(text) for text in diseases])),
        curated=old.from_built_in(source.curated, False) | (inheritance != ""),
        cluster_start=np.where(agrees, old.from_built_in(source.cluster_start, 0), 0),
        cluster_end=np.where(agrees, old.from_built_in(source.cluster_end, 0), 0),
    )
    return replace(annotation, facts=replace(facts, inheritance=inheritance, flags=flags), curation=curation)
