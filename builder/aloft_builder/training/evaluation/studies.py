"""The paper's studies, on stop-gain substitutions that have no label in training."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from aloft_builder.training.evaluation.checks import BOTH_WAYS, called_pathogenic
from aloft_builder.training.evaluation.experiment import Experiment, Scored
from aloft_builder.training.evaluation.markdown import Page
from aloft_builder.training.labels import Label, label_of_genes, variant_keys
from aloft_core.arrays import Array
from aloft_core.consequence.truncations import key_locus
from aloft_core.errors import InputError
from aloft_core.genes.genome import ORIGIN, Assembly
from aloft_core.terms import Prediction
from aloft_lookup.inputs.decoding import open_text
from aloft_lookup.inputs.tables import Table

_COMMON = 0.01
_MATCHED_DRAWS = 200
_INACTIVATING = "Nonsense|Frame_Shift|Splice_Site"
_FEWEST_MUTATIONS = 5


class Studies:
    def __init__(self, folder: Path) -> None:
        self.clinvar = _read(folder / "clinvar_new_by_2024.GRCh38.tsv.gz")
        self.leukaemia = _read(folder / "tcga_laml.maf.gz")
        self.autism = _read(folder / "autism_de_novo.GRCh37.tsv.gz", "consequence", "stop_gained")
        self.tumours = _read(folder / "tcga_mc3_plof.GRCh37.tsv.gz", "Variant_Classification", "Nonsense_Mutation")
        self.suppressors = pd.Series((folder / "tumour_suppressors.txt").read_text().split())

    def _stops(
        self, experiment: Experiment, table: pd.DataFrame, *columns: str, on: Assembly = Assembly.GRCH37
    ) -> Scored:
        """The scores of a study's stops, with some of its columns."""
        labelled = experiment.data.stops.table.allele
        seen = (
            labelled
            if on is Assembly.GRCH37
            else experiment.model.trained_on.alleles_in(experiment.data.models[on]).key
        )
        table = table[~table.allele.isin(seen)]
        scored = experiment.score_stops(table.allele.to_numpy(), on)
        return scored.assign(**{name: table[name].to_numpy()[scored.final.variant] for name in columns})

    def _new_in_clinvar(self, experiment: Experiment) -> Scored:
        scored = self._stops(experiment, self.clinvar, on=Assembly.GRCH38)
        scored = scored.where(key_locus(scored.final.allele.to_numpy()) < ORIGIN["X"])
        return scored.assign(label=label_of_genes(experiment.data.gene_data.classes)[scored.final.gene])

    def inheritance(self, experiment: Experiment, page: Page) -> None:
        new = self._new_in_clinvar(experiment)
        one_each = new.where(
            new.final.index.isin(new.final.groupby("gene").sample(random_state=experiment.random()).index)
        )
        dominant, recessive = (
            one_each.where(one_each.final.label == mode) for mode in (Label.DOMINANT, Label.RECESSIVE)
        )
        de_novo = self._stops(experiment, self.autism, "group", "sex")
        cases, siblings = (de_novo.where(de_novo.final.group == group) for group in ("autism", "unaffected"))
        girls, boys = (cases.where(cases.final.sex == sex) for sex in ("female", "male"))
        contrasts = [
            ("New in ClinVar, one a gene: dominant against recessive genes", dominant, recessive, "p = 1.3e-13"),
            ("De novo: autism against siblings", cases, siblings, "p = 8.4e-4"),
            ("De novo in autism: girls against boys", girls, boys, "p = 0.03"),
        ]
        page.add("## The paper's studies", "Mean dominant scores, with the two-sided Wilcoxon rank-sum test.")
        page.table(
            ["", "Stops", *BOTH_WAYS, "The paper"],
            (
                [name, f"{len(a.final)} and {len(b.final)}", *map(_contrast, a, b), paper]
                for name, a, b, paper in contrasts
            ),
        )
        trained, held_out = called_pathogenic(new)
        page.add(
            f"Of all {len(new.final):,} new autosomal ClinVar stops, the scores alone call {trained} pathogenic, and "
            f"{held_out} with the gene left out."
        )
        with page.plot("studies", "Dominant scores in the studies, each gene left out", 3) as panels:
            names = [("Dominant genes", "Recessive genes"), ("Autism", "Siblings"), ("Girls", "Boys")]
            for axes, (_, *groups, _), ticks in zip(panels, contrasts, names, strict=True):
                axes.boxplot([each.held_out.dominant for each in groups], tick_labels=ticks, widths=0.5)
                axes.set(ylim=(0, 1), ylabel="Dominant score")

    def cancer(self, experiment: Experiment, page: Page) -> None:
        models = experiment.data.models[Assembly.GRCH37]
        stops = experiment.data.stops.table
        somatic = self._stops(experiment, self.tumours[self.tumours.FILTER.isin(["PASS", ""])])
        suppressors = np.flatnonzero(experiment.index.among(self.suppressors))
        residues = pd.DataFrame({"residues": models.transcripts.residues[models.genes.reference]})
        length = experiment.data.gene_data.by_gene(residues, models.genes).residues.fillna(0).to_numpy()
        sets = {
            "Tumour suppressors": suppressors,
            "Genes with a benign stop": stops.gene[stops.label == Label.BENIGN].unique(),
        }
        page.add(
            f"Of {len(somatic.final):,} somatic stops, the share that lies in a set of genes, beside that in random "
            "genes of matched length. Deleterious means that the highest score is not benign. The paper finds "
            "deleterious stops enriched in driver genes, and depleted in tolerant ones."
        )
        deleterious = [table.gene[table.call != Prediction.BENIGN] for table in somatic]
        rows = []
        for name, genes in sets.items():
            matched = list(_length_matched(genes, length, experiment.random()))
            rows.append(
                [name, len(genes), *(_enrichment(hit, genes, matched) for hit in (somatic.final.gene, *deleterious))]
            )
        page.table(["", "Genes", "All stops", *(f"Deleterious: {way.lower()}" for way in BOTH_WAYS)], rows)
        self._twenty_twenty_rule(experiment, page, somatic, suppressors)

    def _twenty_twenty_rule(self, experiment: Experiment, page: Page, somatic: Scored, suppressors: Array) -> None:
        maf = self.leukaemia
        by_gene = maf.Variant_Classification.str.match(_INACTIVATING).groupby(maf.Hugo_Symbol)
        meets = (by_gene.transform("mean") > 0.2) & (by_gene.transform("size") >= _FEWEST_MUTATIONS)
        leukaemia = self._stops(
            experiment, maf.assign(meets=meets)[maf.Variant_Classification == "Nonsense_Mutation"], "meets"
        )
        listed = somatic.final.gene.isin(suppressors)
        groups = {
            "Listed tumour suppressors": somatic.where(listed),
            "All other genes": somatic.where(~listed),
            "Leukaemia: genes that meet the 20/20 rule": leukaemia.where(leukaemia.final.meets),
            "Leukaemia: other genes": leukaemia.where(~leukaemia.final.meets),
        }
        page.add(
            "The share of somatic stops that are deleterious. The paper has 87% in genes that meet the 20/20 rule, and "
            "84% overall. The rule needs all of a gene's mutations, which only the leukaemia file has; there it is "
            f"applied to genes with {_FEWEST_MUTATIONS} or more."
        )
        page.table(
            ["", "Stops", *BOTH_WAYS],
            ([name, f"{len(each.final):,}", *called_pathogenic(each)] for name, each in groups.items()),
        )

    def last_exons(self, experiment: Experiment, page: Page) -> None:
        groups = {"New pathogenic stops in ClinVar": self._new_in_clinvar(experiment)}
        if "plof_frequency" in (sources := experiment.sources[Assembly.GRCH37]):
            sites = sources.table("plof_frequency")
            unlabelled = ~sites.locus.isin(key_locus(experiment.data.stops.table.allele.to_numpy()))
            sites = sites[(sites.consequence == "stop_gained") & unlabelled]
            groups["Rare stops in gnomAD"] = experiment.score_loci(sites.locus[sites.af < _COMMON].unique())
            groups["Common stops in gnomAD (1% or more)"] = experiment.score_loci(
                sites.locus[sites.af >= _COMMON].unique()
            )
        groups = {name: each.where(each.final.last_exon) for name, each in groups.items()}
        page.add(
            "Stops in the last coding exon: the median benign score, and the share called benign. The paper finds "
            "those of populations benign, whether rare or common, and those of patients pathogenic."
        )
        page.table(
            ["", "Stops", *BOTH_WAYS],
            (
                [name, f"{len(each.final):,}", *(f"{t.benign.median():.2f}, {(t.call == 0).mean():.1%}" for t in each)]
                for name, each in groups.items()
            ),
        )


def _read(path: Path, column: str = "", value: str = "") -> pd.DataFrame:
    """A study's rows, or those with a value in a column, each with the key of its `allele`."""
    with open_text(path) as lines:
        table = Table(lines, str(path))
        tested = table.columns_named(column)
        rows = [row for row in table if all(row.cells[index] == value for index in tested)]
    if not rows:
        raise InputError(f"{path} has no variants")
    cells = pd.DataFrame([row.cells[: len(table.columns)] for row in rows], columns=table.columns)
    return cells.assign(allele=variant_keys(list(map(table.variant, rows))))


def _contrast(a: pd.DataFrame, b: pd.DataFrame) -> str:
    return f"{a.dominant.mean():.2f} and {b.dominant.mean():.2f}, p = {mannwhitneyu(a.dominant, b.dominant).pvalue:.2g}"


def _length_matched(genes: Array, length: Array, random: np.random.Generator) -> Iterator[Array]:
    """Random sets of length-matched control genes. Each control is among the hundred nearest to its gene in length."""
    others = np.setdiff1d(np.flatnonzero(length), genes)
    others = others[np.argsort(length[others], kind="stable")]
    nearest = np.clip(np.searchsorted(length[others], length[genes]), 50, len(others) - 50)
    return (others[nearest + random.integers(-50, 50, len(genes))] for _ in range(_MATCHED_DRAWS))


def _enrichment(hit: pd.Series, genes: Array, matched: list[Array]) -> str:
    share = hit.value_counts(normalize=True)
    ours = share.reindex(genes).sum()
    chance = np.mean([share.reindex(each).sum() for each in matched])
    return f"{ours:.1%} against {chance:.1%} ({ours / chance:.2f} times)"
