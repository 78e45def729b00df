"""Every annotation of every transcript that a variant hits. It is computed when asked for, not stored."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from aloft_core.annotation import RegionKind
from aloft_core.arrays import Array, take
from aloft_core.edits import Edit
from aloft_core.effects import Hit
from aloft_core.features import REGION_WORDS, VARIANT_COLUMNS, Features
from aloft_core.flags import Flag, flag_names
from aloft_core.hgvs import coding_name, protein_name
from aloft_core.scores import INTERVAL, Scores, score
from aloft_core.terms import CLASSES, CONFIDENCES, CONSEQUENCES, SCALE, Mane
from aloft_core.transcriptome import Consequences
from aloft_core.truncations import NO_STOP
from aloft_lookup.explanations import explanation
from aloft_lookup.live import plain
from aloft_schema.details import gene_columns

if TYPE_CHECKING:
    from aloft_lookup.live import LiveScorer


def gene_details(
    live: "LiveScorer", edits: list[Edit], found: Consequences, scored: Array, explain: bool
) -> list[dict[str, Any]]:
    """For each variant and gene: what `--format json` prints beyond the stored row."""
    features, facts, model = Features(live.annotation, found.truncations), live.annotation.facts, live.release.model
    scores = score(model, features)
    transcripts, gene = _transcripts(live, edits, found.hits, features, scores), features.gene[scored]
    columns = gene_columns(facts.feature_names.tolist())
    gene_features = _records({c.name: plain(v, c.type) for c, v in zip(columns, facts.features[gene].T, strict=True)})
    matrix = features.matrix(model.features.tolist()) if explain else None
    details = []
    for number, (start, end) in enumerate(pairwise([*scored.tolist(), len(features)])):
        mean, reach = scores.points[start] / SCALE, INTERVAL * scores.spread[start]
        bounds = np.clip([mean - reach, mean + reach], 0, 1).round(4).T.tolist()
        detail = {
            "name": facts.name[gene[number]].decode() or None,
            "intervals": dict(zip(CLASSES, bounds, strict=True)),
            "features": gene_features[number],
            "expression": dict(zip(facts.tissues.tolist(), plain(facts.expression[gene[number]], float), strict=True)),
            "transcripts": transcripts[start:end],
        }
        if matrix is not None:
            inheritance = str(facts.inheritance[gene[number]])
            detail["explanation"] = explanation(model, matrix[start], transcripts[start], inheritance)
        details.append(detail)
    return details


def _transcripts(
    live: "LiveScorer", edits: list[Edit], hits: list[Hit], features: Features, scores: Scores
) -> list[dict[str, Any]]:
    cut, models, clinvar = features.cut, features.models, live.annotation.clinvar
    transcripts = list(map(live.transcriptome.transcript, cut.transcript.tolist()))
    own_edits = [edits[v] if t.forward else edits[v].mirrored() for v, t in zip(cut.variant, transcripts, strict=True)]
    stop = np.where(cut.stop == NO_STOP, np.nan, models.residue_number(cut.transcript, cut.stop))
    columns: dict[str, list[Any]] = {
        "transcript": models.transcripts.id[cut.transcript].tolist(),
        "refseq": plain(models.transcripts.refseq[cut.transcript], str),
        "mane": [Mane(mane).term for mane in models.transcripts.mane[cut.transcript]],
        "consequence": [CONSEQUENCES[hit.consequence] for hit in hits],
        "hgvs_c": list(map(coding_name, transcripts, own_edits)),
        "hgvs_p": list(map(protein_name, transcripts, hits)),
        "protein_position": models.residue_number(cut.transcript, cut.position).tolist(),
        "stop_position": plain(stop, int),
        **{f"p_{name}": (points / SCALE).tolist() for name, points in zip(CLASSES, scores.points.T, strict=True)},
        "prediction": [CLASSES[prediction] for prediction in scores.prediction],
        "confidence": [CONFIDENCES[confident] for confident in scores.confident.tolist()],
        "flags": [list(flag_names(flags)) for flags in scores.flags.tolist()],
        **{name: plain(features[name], column.type) for name, column in VARIANT_COLUMNS.items()},
        **{f"{kind.name.lower()}_names_lost": _names_lost(features, kind) for kind in REGION_WORDS},
        "splice_product": [hit.product or None for hit in hits],
        "splice_residues_lost": [hit.skipped and hit.skipped[1] - hit.skipped[0] for hit in hits],
        "splice_domains_lost": [_domains_skipped(features, t.index, h) for t, h in zip(transcripts, hits, strict=True)],
        "clinvar": plain(clinvar.significance_of(features.clinvar), str),
        "clinvar_id": plain(take(clinvar.variation_id, features.clinvar, np.nan), int),
        "clinvar_stars": plain(take(clinvar.stars, features.clinvar, np.nan), int),
        "training_variant": (scores.flags & Flag.TRAINING_VARIANT > 0).tolist(),
    }
    return _records(columns)


def _names_lost(features: Features, kind: RegionKind) -> list[list[str] | None]:
    regions = features.annotation.regions
    first, last = regions.ending_after(kind, features.transcript, features.cut.position)
    return [
        list(filter(None, dict.fromkeys(regions.names[regions.name[start:end]].tolist()))) if known else None
        for start, end, known in zip(first, last, regions.known[features.transcript, kind], strict=True)
    ]


def _domains_skipped(features: Features, transcript: int, hit: Hit) -> list[str] | None:
    regions = features.annotation.regions
    if hit.skipped is None or not regions.known[transcript, RegionKind.PFAM]:
        return None
    first, last = hit.skipped
    domains = regions.listed(RegionKind.PFAM, transcript, first)
    return list(dict.fromkeys(name for name, start, _ in domains if start < last and first < last))


def _records(columns: dict[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
