"""Does the model behave as a geneticist would expect, beyond the classes that it is tested on?"""

import numpy as np
import pandas as pd

from aloft_builder.training.evaluation.experiment import Experiment, Scored
from aloft_builder.training.evaluation.markdown import COLOURS, Page
from aloft_builder.training.evaluation.metrics import Sample
from aloft_builder.training.labels import Label, pathogenic_in_clinvar, substitution_keys, variant_keys
from aloft_core.arrays import Array
from aloft_core.consequence.variants import Variant
from aloft_core.genes.gene_models import contig_at
from aloft_core.genes.genome import ORIGIN, Assembly
from aloft_core.terms import CLASSES, Prediction

BOTH_WAYS = ("Trained on all genes", "Gene left out")
"""The headings of the two halves of `Scored`."""

_WELL_KNOWN_DOMINANT = ("BRCA1", "BRCA2", "MLH1", "TP53")
_CFTR_G542X = Variant("7", 117227832, "G", "T")
_LOCI_PER_GENE = 30
_POSITION_BINS = (0, 0.25, 0.5, 0.75, 0.9, 0.95, 1)


def called_pathogenic(scored: Scored) -> list[str]:
    return [f"{Sample(table, by_gene=False).mean(table.call != Prediction.BENIGN):.1%}" for table in scored]


def _random_loci(experiment: Experiment, transcripts: Array, per_transcript: int) -> Array:
    """Random coding loci of these transcripts. They probe the model, and nothing is trained or tested on them."""
    models = experiment.data.stops.annotation.models
    transcript = np.repeat(transcripts, per_transcript)
    offset = experiment.random().integers(3 * models.transcripts.residues[transcript])
    return np.unique(models.locus_at(transcript, models.transcripts.cds_start[transcript] + offset))


def position_effect(experiment: Experiment, page: Page) -> None:
    models = experiment.data.stops.annotation.models
    stops = experiment.data.stops.table
    mode = stops[stops.label.isin([Label.RECESSIVE, Label.DOMINANT])].groupby("gene").label.first()
    of_disease = np.isin(experiment.index.rows_of(models.genes), mode.index)
    reference = _random_loci(experiment, models.genes.reference[of_disease], _LOCI_PER_GENE)
    any_isoform = _random_loci(experiment, np.flatnonzero(of_disease[models.transcripts.gene]), _LOCI_PER_GENE // 3)
    probes = experiment.score_loci(np.union1d(reference, any_isoform)).held_out
    probes = probes[probes.gene.isin(mode.index)].assign(label=lambda table: table.gene.map(mode))
    on_reference = probes[probes.on_reference]
    position_bin = pd.cut(1 - on_reference.fraction_lost, _POSITION_BINS, include_lowest=True, labels=False)
    groups = {
        f"{_POSITION_BINS[i]:.0%} to {_POSITION_BINS[i + 1]:.0%} along the protein": on_reference[position_bin == i]
        for i in range(6)
    }
    groups["Only on other isoforms than the reference"] = probes[~probes.on_reference]
    known = experiment.score_stops(
        stops.allele[stops.label.isin([Label.RECESSIVE, Label.DOMINANT])].to_numpy()
    ).held_out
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
            middle_of_2_percent_bin = (np.floor((1 - table.fraction_lost) * 50) + 0.5) * 2
            curve = table.benign.groupby(middle_of_2_percent_bin).mean()
            axes.plot(curve, color=COLOURS[label], label=f"{CLASSES[label]} genes")
        axes.set(xlabel="Place in the protein (%)", ylabel="Mean benign score", ylim=0)
        axes.legend(frameon=False)


def well_known_genes(experiment: Experiment, page: Page) -> None:
    known = experiment.score_stops(np.append(experiment.data.stops.table.allele, variant_keys([_CFTR_G542X])))
    cases = {"CFTR p.Gly542Ter": known.where(known.final.variant == len(experiment.data.stops.table))}
    cases |= {f"{symbol}, known stops": known.where(known.final.symbol == symbol) for symbol in _WELL_KNOWN_DOMINANT}

    def classes(calls: pd.Series) -> str:
        return ", ".join(f"{n} {CLASSES[call]}" for call, n in calls.value_counts().items())  # type: ignore[call-overload]

    page.add("## Well-known genes", "The highest score. `prediction` also heeds the gene's curated inheritance.")
    page.table(["", *BOTH_WAYS], ([name, *(classes(table.call) for table in each)] for name, each in cases.items()))


def beyond_autosomal_stops(experiment: Experiment, page: Page) -> None:
    frameshifts = pathogenic_in_clinvar(experiment.sources[Assembly.GRCH37], "frameshift").locus
    genes = experiment.data.stops.annotation.models.genes
    of_disease = experiment.data.gene_data.classes.disease.reindex(
        experiment.index.rows_of(genes), fill_value=False
    ).to_numpy()
    x_linked = genes.reference[of_disease & (contig_at(genes.start) == "X")]
    cases = {
        "ClinVar's autosomal frameshifts": experiment.score_loci(np.unique(frameshifts[frameshifts < ORIGIN["X"]]) + 1),
        "Random places in X-linked disease genes": experiment.score_loci(
            _random_loci(experiment, x_linked, _LOCI_PER_GENE)
        ),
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


def assembly_agreement(experiment: Experiment, page: Page) -> None:
    grch37, grch38 = (_clinvar_stops(experiment, assembly).final for assembly in Assembly)
    both = grch37.merge(grch38, on="variation_id", suffixes=("", "_38"))
    gap = np.abs(both[list(CLASSES)].to_numpy() - both[[f"{name}_38" for name in CLASSES]].to_numpy()).max(axis=1)
    page.add(
        "## The two assemblies",
        f"Of {len(both):,} ClinVar stops that are scored on both, {(both.call == both.call_38).mean():.2%} have the "
        f"same highest score. The scores differ by {gap.mean():.4f} on average, and by more than 0.1 "
        f"in {(gap > 0.1).mean():.2%}.",
    )


def _clinvar_stops(experiment: Experiment, assembly: Assembly) -> Scored:
    table = pathogenic_in_clinvar(experiment.sources[assembly], "nonsense")
    scored = experiment.score_stops(substitution_keys(table), assembly)
    return scored.assign(variation_id=table.variation_id.to_numpy()[scored.final.variant])
