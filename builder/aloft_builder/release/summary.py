"""The manifest's summary of a release's sources and annotation, and the messages that end a build."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from aloft_builder.genes.annotation import ReleaseData
from aloft_builder.sources.availability import NOT_DOWNLOADED
from aloft_builder.sources.manifest import manifest
from aloft_core.consequence.truncations import Truncations, substitution_key
from aloft_core.genes.genome import Assembly
from aloft_core.knowledge.annotation import Annotation
from aloft_core.model.features import VARIANT_COLUMNS, Features
from aloft_schema.release.manifest import Manifest

_PER_ALLELE_FEATURES = ("allele_frequency", "highest_frequency", "homozygotes", "clinvar_pathogenic")
_MOST_GENES_LISTED = 20


def summary(data: ReleaseData, assembly: Assembly, provenance: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of the manifest that depend on neither the model nor the stops."""
    return {
        "assembly": assembly,
        "contigs": data.contigs,
        "sources": dict(sorted(provenance.items())),
        "coverage": _feature_coverage(data.annotation),
        "known_share": data.known_share,
        "dates": dates_of(assembly, provenance),
        "masked": data.masked,
    }


def dates_of(assembly: Assembly, provenance: Mapping[str, Any]) -> dict[str, str]:
    """Where several files share a name, as ClinGen's do, the oldest date counts, and none if one is undated."""
    dates: dict[str, list[str]] = {}
    for name, source in manifest(assembly).items():
        if source.shown_as and name in provenance:
            dates.setdefault(source.shown_as, []).append(provenance[name]["date"])
    return {name: min(days) for name, days in dates.items() if all(days)}


def _feature_coverage(annotation: Annotation) -> dict[str, float]:
    """For each feature, the share of genes that have a value for a stop at the start of their first transcript."""
    models = annotation.models
    transcript = models.genes.reference
    offset = models.transcripts.cds_start[transcript]
    locus = models.locus_at(transcript, offset)
    allele = substitution_key(locus, np.zeros_like(locus), np.full_like(locus, 3))
    features = Features(annotation, Truncations.of_stops(models, np.arange(len(locus)), transcript, allele, offset))
    names = [*annotation.facts.feature_names.tolist(), *(n for n in VARIANT_COLUMNS if n not in _PER_ALLELE_FEATURES)]
    return {name: round(float(np.isfinite(features[name]).mean()), 4) for name in names}


def failure_lines(failed: Mapping[str, Mapping[str, str]]) -> Iterator[str]:
    """A line for each source that failed, and one for all that --offline skipped."""
    skipped = [name for name, failure in failed.items() if failure["cause"] == NOT_DOWNLOADED]
    for name, failure in failed.items():
        if name not in skipped:
            yield f"{name} failed ({failure['cause']}). Missing: {failure['missing']}"
    if skipped:
        yield f"Not downloaded, with --offline: {', '.join(skipped)}. The manifest says what each would add"


def closing_lines(built: Manifest) -> Iterator[str]:
    """What a finished release lacks, and the age of what it has."""
    yield from failure_lines(built.failed)
    for outcome, genes in (
        ("filled from the built-in sequence", [gene for gene, share in built.masked.items() if share == 1]),
        ("filled in part; the rest is unknown", [gene for gene, share in built.masked.items() if 0 < share < 1]),
        ("unknown", [gene for gene, share in built.masked.items() if share == 0]),
    ):
        if genes:
            more = f" and {len(genes) - _MOST_GENES_LISTED:,} more (see manifest.json)" * (
                len(genes) > _MOST_GENES_LISTED
            )
            yield f"Masked as N in the genome, and {outcome}: {', '.join(genes[:_MOST_GENES_LISTED])}{more}"
    if built.dates:
        yield "It has " + ", ".join(f"{name} of {day}" for name, day in built.dates.items())
