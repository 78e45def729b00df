"""Why a variant has its score, and the evidence that a curator weighs for ACMG's PVS1."""

from typing import Any

import numpy as np

from aloft_core.arrays import Array
from aloft_core.model.features import VARIANT_COLUMNS
from aloft_core.model.forest import Ensemble
from aloft_core.terms import CLASSES
from aloft_schema.columns.details import gene_columns

_MUCH_OF_THE_PROTEIN = 0.1


def explanation(
    model: Ensemble, transcript: dict[str, Any], gene_features: dict[str, Any], values: Array, inheritance: str
) -> dict[str, Any]:
    """For each class, `baseline` and the `parts` add up to the score. The parts that move it most come first."""
    baseline, moves = model.contributions(values)
    order, known = np.argsort(-np.abs(moves).sum(axis=1), kind="stable"), gene_features | transcript
    parts = [
        {
            "feature": name,
            "meaning": (VARIANT_COLUMNS.get(name) or gene_columns([name])[0]).meaning,
            "value": known[name],
            **dict(zip(CLASSES, move, strict=True)),
        }
        for name, move in zip(model.features[order].tolist(), moves[order].round(7).tolist(), strict=True)
    ]
    baselines = dict(zip(CLASSES, baseline.round(7).tolist(), strict=True))
    return {"baseline": baselines, "parts": parts, "pvs1": _pvs1(transcript, inheritance)}


def _pvs1(transcript: dict[str, Any], inheritance: str) -> list[dict[str, Any]]:
    """Each question with its answer (None where unknown) and the evidence. The verdict is the curator's."""
    lost, domains = transcript["fraction_lost"], transcript["pfam_names_lost"]
    downstream = transcript["pathogenic_downstream"]
    questions = [
        ("Nonsense-mediated decay expected", transcript["nmd"], _nmd_evidence(transcript)),
        ("On a MANE transcript", transcript["mane"] is not None, transcript["refseq"] or transcript["transcript"]),
        (
            "More than 10% of the protein lost",
            lost > _MUCH_OF_THE_PROTEIN,
            f"{transcript['residues_lost']:,} of {transcript['protein_length']:,} residues, {lost:.1%}",
        ),
        ("Pfam domains lost", None if domains is None else bool(domains), ", ".join(domains or [])),
        (
            "Pathogenic truncations downstream",
            None if downstream is None else downstream > 0,
            f"{downstream:,} in ClinVar" if downstream else "",
        ),
        ("Loss of function is a known mechanism", bool(inheritance) or None, inheritance.replace("_", " ")),
    ]
    if transcript["splice_product"]:
        questions.append(
            ("Splice product keeps the frame", "in_frame_product" in transcript["flags"], splice_words(transcript))
        )
    return [{"question": question, "answer": answer, "evidence": evidence} for question, answer, evidence in questions]


def splice_words(transcript: dict[str, Any]) -> str:
    product: str = transcript["splice_product"].replace("_", " ").replace("nagnag", "a NAGNAG acceptor")
    if not transcript["splice_residues_lost"]:
        return product
    domains = ", ".join(transcript["splice_domains_lost"] or [])
    return f"{product}, losing {transcript['splice_residues_lost']} residues" + (f" of {domains}" if domains else "")


def _nmd_evidence(transcript: dict[str, Any]) -> str:
    distance = transcript["nmd_distance"]
    if distance is None:
        return "no new stop" if transcript["stop_position"] is None else "a single exon"
    return f"the stop is {abs(distance):,} nt {'before' if distance >= 0 else 'after'} the last junction"
