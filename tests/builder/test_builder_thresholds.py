"""Each number that the manual states for a build, with a case on each side of it."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from genomes import Chromosome, gene
from source_files import gene_models, isoform

from aloft_builder.genes.fasta import Genome
from aloft_builder.genes.gene_models import coding_transcripts
from aloft_builder.genes.mane import models_with_mane
from aloft_builder.genes.matching import require_match
from aloft_builder.genes.tracks import whole_exons_in
from aloft_core.arrays import Spans
from aloft_core.errors import SourceError
from aloft_core.genes.genome import Assembly
from aloft_schema.release.built_in import built_in_release


def refused(is_refused, complaint):
    return pytest.raises(SourceError, match=complaint) if is_refused else nullcontext()


@pytest.mark.parametrize(("residues", "isoforms"), [(50, 2), (49, 1)])
def test_an_isoform_counts_if_it_is_half_as_long_as_the_first(tmp_path, residues, isoforms):
    first, other = isoform("ENST1", [(1000, 1303)]), isoform("ENST2", [(1000, 1003 + 3 * residues)])
    assert gene_models(tmp_path, first, other).genes.isoforms.tolist() == [isoforms]


@pytest.mark.parametrize(("inside", "exons"), [(150, 1), (149, 0)])
def test_an_exon_is_a_segmental_duplication_if_half_of_it_lies_in_one(tmp_path, inside, exons):
    models = gene_models(tmp_path, isoform("ENST1", [(1000, 1300)]))
    assert len(whole_exons_in(Spans.merging(np.array([0]), np.array([1000 + inside])), models)) == exons


@pytest.mark.parametrize(("matched", "is_refused"), [(25, False), (24, True)])
def test_a_source_must_match_a_quarter_of_the_genes(tmp_path, matched, is_refused):
    genes = (isoform(f"ENST{n}", [(100 * n, 100 * n + 30)], gene=f"ENSG{n}") for n in range(1, 101))
    with refused(is_refused, "matches only 24 of 100"):
        require_match("paralogs", np.arange(100) < matched, gene_models(tmp_path, *genes), np.ones(100, bool))


@pytest.mark.parametrize(("fitting", "is_refused"), [(546, False), (534, True)])
def test_70_percent_of_the_start_and_stop_codons_must_fit_less_what_chance_allows(tmp_path, fitting, is_refused):
    # Of 1,600 codons, chance allows 2.5% more to differ, so 1,080 must fit.
    genes = [gene("ATG CAA TAA")] * fitting + [gene("CCC CAA CCC")] * (800 - fitting)
    with refused(is_refused, "different assemblies"):
        Chromosome(tmp_path, genes).annotation()


@pytest.mark.parametrize(("length", "is_kept_whole"), [(100_000, True), (100_001, False)])
def test_a_region_of_up_to_100_kb_is_kept_whole(tmp_path, length, is_kept_whole):
    (tmp_path / "regions.fa").write_text(f">18:1-{length}\n{'A' * length}\n")
    assert bool(len(Genome(tmp_path / "regions.fa", Assembly.GRCH38).short_regions.spans)) == is_kept_whole


@pytest.mark.parametrize(("residues_on_grch38", "is_added"), [(746, True), (747, False)])
def test_an_inexact_alignment_is_added_if_it_has_90_percent_of_the_protein(tmp_path, residues_on_grch38, is_added):
    # KIZ has 672 residues on GRCh37.
    refseq = built_in_release(Assembly.GRCH37).annotation.refseq
    grch38 = built_in_release(Assembly.GRCH38).annotation.models
    residues = np.full_like(grch38.transcripts.residues, residues_on_grch38)
    grch38 = replace(grch38, transcripts=replace(grch38.transcripts, residues=residues))
    # The file must have most of the chromosome's genes, so it has the other two.
    accessions = {"ENSG1": "NM_000311.5", "ENSG2": "NM_000214.3", "KIZ": "NM_018474.6"}
    mane = pd.DataFrame(accessions.items(), columns=["gene_id", "refseq"])
    mane = mane.assign(symbol=mane.gene_id, transcript="ENST9", status="MANE Select")
    genes = (isoform(f"ENST{n}", [(1000 * n, 1000 * n + 300)], gene=f"ENSG{n}", contig="20") for n in (1, 2))
    (tmp_path / "genes.gtf").write_text("".join(genes))
    models = models_with_mane(coding_transcripts(tmp_path / "genes.gtf", ["20"]), Assembly.GRCH37, mane, refseq, grch38)
    assert ("NM_018474_inexact" in models.transcripts.id) == is_added
