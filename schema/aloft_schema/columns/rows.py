"""The engine's assessment of some alleles, laid out as a release's rows are."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from aloft_core.arrays import Array, take
from aloft_core.consequence.hgvs import coding_name, protein_names, substitution_names
from aloft_core.consequence.truncations import Truncations
from aloft_core.engine import Assessment
from aloft_core.flags import flag_names
from aloft_core.genes.genome import CONTIGS
from aloft_core.terms import CLASSES, CONFIDENCES, CONSEQUENCES, NULL_ALLELES, PVS1_STRENGTHS, SCALE
from aloft_schema.columns.scores import ScoreRow


def score_rows(assessment: Assessment) -> list[ScoreRow]:
    """A row for each allele and truncated gene, in the order of the alleles and then of the genome."""
    return list(map(ScoreRow._make, zip(*score_columns(assessment).values(), strict=True)))


def score_columns(assessment: Assessment, names: Iterable[str] = ScoreRow._fields) -> dict[str, list[Any]]:
    """Some columns of those rows. Only the work that they need is done."""
    if not len(assessment.truncations):
        return {name: [] for name in names}
    features, scores, annotation = assessment.features, assessment.scores, assessment.engine.annotation
    found, gene, transcript = assessment.truncations[features.rows], features.gene, features.transcript
    alleles, models, clinvar = assessment.alleles.rows(found.variant), annotation.models, annotation.clinvar

    def feature(name: str) -> list[Any]:
        return plain(features[name], int)

    columns: dict[str, Callable[[], list[Any]]] = {
        "chrom": lambda: _terms(CONTIGS, alleles.contig),
        "pos": alleles.pos.tolist,
        "ref": alleles.ref.tolist,
        "alt": alleles.alt.tolist,
        "gene": lambda: _each_once(gene, lambda rows: models.genes.symbol[rows].tolist()),
        "gene_id": lambda: _each_once(gene, lambda rows: models.genes.id[rows].tolist()),
        "transcript": lambda: _each_once(transcript, lambda rows: models.transcripts.id[rows].tolist()),
        "transcripts": lambda: _transcripts_hit(assessment),
        "p_benign": (scores.points[:, 0] / SCALE).tolist,
        "p_recessive": (scores.points[:, 1] / SCALE).tolist,
        "p_dominant": (scores.points[:, 2] / SCALE).tolist,
        "prediction": lambda: _terms(CLASSES, scores.prediction),
        "confidence": lambda: _terms(CONFIDENCES, scores.confident),
        "inheritance": lambda: _each_once(gene, lambda rows: plain(annotation.facts.inheritance[rows], str)),
        "flags": lambda: _each_once(scores.flags, flag_texts),
        "consequence": lambda: _terms(CONSEQUENCES, found.consequence),
        "hgvs_p": lambda: protein_names(models, annotation.sequence, found),
        "protein_position": lambda: plain(models.residue_number(transcript, found.position), int),
        "protein_length": lambda: feature("protein_length"),
        "exon": lambda: feature("exon"),
        "exons": lambda: feature("exons"),
        "nmd": lambda: feature("nmd"),
        "refseq": lambda: _each_once(transcript, lambda rows: plain(models.transcripts.refseq[rows], str)),
        "clinvar": lambda: _each_once(features.clinvar, lambda rows: plain(clinvar.significance_of(rows), str)),
        "allele_frequency": lambda: _each_once(features["allele_frequency"], lambda values: plain(values, float)),
        "hgvs_c": lambda: coding_names(assessment, found),
        "null_allele": lambda: _terms(NULL_ALLELES, scores.doubtful),
        "pvs1": lambda: _terms(PVS1_STRENGTHS, scores.pvs1),
        "disease": lambda: _each_once(gene, lambda rows: plain(annotation.curation.diseases(rows), str)),
        "last_exon": lambda: plain(
            models.exon_at(transcript, found.last_offset) - features.exon + features["exon"], int
        ),
        "clinvar_stars": lambda: _each_once(
            features.clinvar, lambda rows: plain(take(clinvar.stars, rows, np.nan), int)
        ),
    }
    return {name: columns[name]() for name in names}


def coding_names(assessment: Assessment, found: Truncations) -> list[str]:
    """The c. name of some of the assessment's truncations."""
    names, has_edit = np.empty(len(found), object), np.isin(found.variant, list(assessment.edits))
    names[~has_edit] = substitution_names(assessment.engine.annotation.models, found[~has_edit])
    transcripts = map(assessment.engine.transcriptome.transcript, found.transcript[has_edit].tolist())
    edits = map(assessment.edits.__getitem__, found.variant[has_edit].tolist())
    names[has_edit] = [coding_name(t, edit.oriented(t.forward)) for t, edit in zip(transcripts, edits, strict=True)]
    return list(names)


def flag_texts(flags: Array) -> list[str | None]:
    return [",".join(flag_names(bits)) or None for bits in flags.tolist()]


def transcript_sets(assessment: Assessment) -> tuple[Array, Array, list[str]]:
    """The set of transcripts that each row hits, as a number; and for each set, the scored transcript and all IDs."""
    transcript, first = assessment.truncations.transcript, assessment.features.rows
    # Neighbours mostly share a set. Sums of hashes tell sets apart, so that each is spelled out only once.
    hashes = transcript.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    hashes = (hashes ^ hashes >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    sums = np.add.reduceat(hashes ^ hashes >> np.uint64(32), first)
    _, example, numbers = np.unique(sums + hashes[first], return_index=True, return_inverse=True)
    ids, ends = assessment.engine.annotation.models.transcripts.id, np.append(first[1:], len(transcript))
    runs = zip(first[example].tolist(), ends[example].tolist(), strict=True)
    return numbers, transcript[first[example]], [",".join(ids[transcript[a:b]].tolist()) for a, b in runs]


def _transcripts_hit(assessment: Assessment) -> list[str]:
    numbers, _, texts = transcript_sets(assessment)
    return _terms(texts, numbers)


def _terms(terms: Sequence[Any], index: Array) -> list[Any]:
    values: list[Any] = np.array(terms, object)[index.astype(int)].tolist()
    return values


def _each_once(keys: Array, values_of: Callable[[Array], list[Any]]) -> list[Any]:
    """The value of each key. Rows share most of theirs, so each is made once."""
    distinct, index = np.unique(keys, return_inverse=True)
    return _terms(values_of(distinct), index)


def plain(values: Array | list[Any], kind: type) -> list[Any]:
    """Python's own values of a kind, with None for NaN and for empty text. A list is plain already."""
    if isinstance(values, list):
        return values
    if kind is str:
        return [value or None for value in values.tolist()]
    if kind is float:
        # Seven digits, so that a 32-bit 0.1 comes out as 0.1.
        return [float(f"{value:.7g}") if value == value else None for value in values.tolist()]
    if values.dtype.kind != "f":
        return list(values.astype(kind).tolist())
    return [kind(value) if value == value else None for value in values.tolist()]
