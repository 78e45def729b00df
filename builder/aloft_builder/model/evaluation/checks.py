"""Does the model behave as a geneticist would expect, beyond the classes that it is tested on?"""

import numpy as np
import pandas as pd

from aloft_builder.model.evaluation.markdown import COLOURS, Page
from aloft_builder.model.evaluation.metrics import Sample
from aloft_builder.model.evaluation.trial import Scored, Trial
from aloft_builder.model.labels import Label, pathogenic_in_clinvar, substitution_keys, variant_keys
from aloft_core.arrays import Array
from aloft_core.consequence.variants import Variant
from aloft_core.genes.gene_models import contig_at
from aloft_core.genes.genome import ORIGIN, Assembly
from aloft_core.terms import CLASSES, Prediction

BOTH_WAYS = ("Trained on all genes", "Gene left out")
"""The headings of the two halves of `Scored`."""

_WELL_KNOWN_DOMINANT = ("BRCA1", "BRCA2", "MLH1", "TP53")
_CFTR_G542X = Variant("7", 117227832, "G", "T")
_PLACES_PER_GENE = 30
_KEPT = (0, 0.25, 0.5, 0.75, 0.9, 0.95, 1)


def called_pathogenic(scored: Scored) -> list[str]:
    return [f"{Sample(table, by_gene=False).mean(table.call != Prediction.BENIGN):.1%}" for table in scored]


def _places_in(trial: Trial, transcripts: Array, each: int) -> Array:
    """Coding places drawn at random. They probe the model, and nothing is trained or tested on them."""
    models, transcript = trial.data.stops.annotation.models, np.repeat(transcripts, each)
    into = trial.random().integers(3 * models.transcripts.residues[transcript])
    return np.unique(models.locus_at(transcript, models.transcripts.cds_start[transcript] + into))


def variant_matters(trial: Trial, page: Page) -> None:
    models, stops = trial.data.stops.annotation.models, trial.data.stops.table
    mode = stops[stops.label.isin([Label.RECESSIVE, Label.DOMINANT])].groupby("gene").label.first()
    of_disease = np.isin(trial.index.rows_of(models.genes), mode.index)
    reference = _places_in(trial, models.genes.reference[of_disease], _PLACES_PER_GENE)
    any_isoform = _places_in(trial, np.flatnonzero(of_disease[models.transcripts.gene]), _PLACES_PER_GENE // 3)
    probes = trial.score_places(np.union1d(reference, any_isoform)).held_out
    probes = probes[probes.gene.isin(mode.index)].assign(label=lambda table: table.gene.map(mode))
    on_reference = probes[probes.on_reference]
    stretch = pd.cut(1 - on_reference.fraction_lost, _KEPT, include_lowest=True, labels=False)
    groups = {f"{_KEPT[i]:.0%} to {_KEPT[i + 1]:.0%} along the protein": on_reference[stretch == i] for i in range(6)}
    groups["Only on other isoforms than the reference"] = probes[~probes.on_reference]
    known = trial.score_stops(stops.allele[stops.label.isin([Label.RECESSIVE, Label.DOMINANT])].to_numpy()).held_out
    groups["ClinVar's pathogenic stops in the last coding exon"] = known[known.last_exon]
    page.add(
        "## The variant matters, not only its gene",
        f"Stops at random coding places of {len(mode):,} disease genes, each gene left out of training.",
    )
    page.table(
        ["", "Mean benign score", "Called benign"],
        (
            [name, f"{(sample := Sample(table)).mean(table.benign):.3f}", f"{sample.called_benign():.1%}"]
            for name, table in groups.items()
        ),
    )
    with page.plot("position", "Mean benign score along the protein, in recessive and in dominant genes") as axes:
        for label in (Label.RECESSIVE, Label.DOMINANT):
            table = on_reference[on_reference.label == label]
            curve = table.benign.groupby(((1 - table.fraction_lost) * 50 // 1 + 0.5) * 2).mean()
            axes.plot(curve, color=COLOURS[label], label=f"{CLASSES[label]} genes")
        axes.set(xlabel="Place in the protein (%)", ylabel="Mean benign score", ylim=0)
        axes.legend(frameon=False)


def well_known(trial: Trial, page: Page) -> None:
    known = trial.score_stops(np.append(trial.data.stops.table.allele, variant_keys([_CFTR_G542X])))
    cases = {"CFTR p.Gly542Ter": known.where(known.final.variant == len(trial.data.stops.table))}
    cases |= {f"{symbol}, known stops": known.where(known.final.symbol == symbol) for symbol in _WELL_KNOWN_DOMINANT}

    def classes(calls: pd.Series) -> str:
        return ", ".join(f"{n} {CLASSES[call]}" for call, n in calls.value_counts().items())  # type: ignore[call-overload]

    page.add("## Well-known genes", "The highest score. `prediction` also heeds the gene's curated inheritance.")
    page.table(["", *BOTH_WAYS], ([name, *(classes(table.call) for table in each)] for name, each in cases.items()))


def beyond_training(trial: Trial, page: Page) -> None:
    frameshifts = pathogenic_in_clinvar(trial.sources[Assembly.GRCH37], "frameshift").locus
    genes = trial.data.stops.annotation.models.genes
    of_disease = trial.data.knowledge.classes.disease.reindex(trial.index.rows_of(genes), fill_value=False).to_numpy()
    x_linked = genes.reference[of_disease & (contig_at(genes.start) == "X")]
    cases = {
        "ClinVar's autosomal frameshifts": trial.score_places(np.unique(frameshifts[frameshifts < ORIGIN["X"]]) + 1),
        "Random places in X-linked disease genes": trial.score_places(_places_in(trial, x_linked, _PLACES_PER_GENE)),
    }
    page.add(
        "## Beyond autosomal stops",
        "The share that the scores alone call pathogenic, each place counting once. A frameshift is scored as a stop "
        "at its first base; the paper has 99.4% of HGMD's.",
    )
    page.table(
        ["", "Places", "Genes", *BOTH_WAYS],
        (
            [name, f"{len(each.final):,}", f"{each.final.gene.nunique():,}", *called_pathogenic(each)]
            for name, each in cases.items()
        ),
    )


def assemblies(trial: Trial, page: Page) -> None:
    grch37, grch38 = (_clinvar_stops(trial, assembly).final for assembly in Assembly)
    both = grch37.merge(grch38, on="variation_id", suffixes=("", "_38"))
    gap = np.abs(both[list(CLASSES)].to_numpy() - both[[f"{name}_38" for name in CLASSES]].to_numpy()).max(axis=1)
    page.add(
        "## The two assemblies",
        f"Of {len(both):,} ClinVar stops that are scored on both, {(both.call == both.call_38).mean():.2%} have the "
        f"same highest score. The "
        f"scores differ by {gap.mean():.4f} on average, and by more than 0.1 in {(gap > 0.1).mean():.2%}.",
    )


def _clinvar_stops(trial: Trial, assembly: Assembly) -> Scored:
    table = pathogenic_in_clinvar(trial.sources[assembly], "nonsense")
    scored = trial.score_stops(substitution_keys(table), assembly)
    return scored.assign(variation_id=table.variation_id.to_numpy()[scored.final.variant])
