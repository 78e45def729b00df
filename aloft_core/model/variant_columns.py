"""The features that change along a gene.

Each is a function of arrays, described where it is defined. It needs coordinates only, never sequence, and it is NaN
where it is unknown.
"""

from collections.abc import Callable, Sequence

import numpy as np

from aloft_core.arrays import Array, distinct, expand, first_of_pair, pair_keys, ratio, take
from aloft_core.columns import Column
from aloft_core.consequence.truncations import NO_STOP, key_bases, key_locus
from aloft_core.flags import Flag
from aloft_core.genes.genome import ORIGIN
from aloft_core.genes.regions import RegionKind
from aloft_core.genes.sequence import UNKNOWN
from aloft_core.knowledge.known_alleles import AlleleKind
from aloft_core.model.annotated_truncations import AnnotatedTruncations
from aloft_core.terms import Consequence, SpliceProduct

LONGEST_GERP_SITE = 100
"""A change of more bases than this has no one site, and no GERP score."""

Feature = Callable[[AnnotatedTruncations], Array]
VARIANT_COLUMNS: dict[str, Column] = {}
FEATURE_FUNCTIONS: dict[str, Feature] = {}


def feature(group: str, kind: type, meaning: str, name: str = "") -> Callable[[Feature], Feature]:
    """Register a function as a feature, under its own name unless another is given."""

    def register(function: Feature) -> Feature:
        column = Column(name or function.__name__, kind, meaning, group)
        VARIANT_COLUMNS[column.name], FEATURE_FUNCTIONS[column.name] = column, function
        return function

    return register


def _count_distinct(rows: AnnotatedTruncations, label: Array) -> Array:
    """How many distinct labels, other than -1, all truncations of each row's variant and gene have.

    Splice products are a guess, so they count only towards the score of a splice variant.
    """
    group = rows.variant_and_gene
    group_and_label = pair_keys(group, label)

    def among(counted: Array) -> Array:
        return np.bincount(first_of_pair(distinct(group_and_label[counted])), minlength=len(group))[group[rows.rows]]

    is_splice, coding = rows.truncations.is_splice, among((label >= 0) & ~rows.all_truncations.is_splice)
    return np.where(is_splice, among(label >= 0), coding) if is_splice.any() else coding


@feature("Transcript", int, "Residues in the reference protein")
def protein_length(rows: AnnotatedTruncations) -> Array:
    return rows.protein_length


@feature("Transcript", int, "Residues before the first one that changes")
def residues_kept(rows: AnnotatedTruncations) -> Array:
    return rows.truncations.position


@feature("Transcript", int, "Residues of the reference protein that the product lacks")
def residues_lost(rows: AnnotatedTruncations) -> Array:
    return rows.truncations.residues_lost


@feature("Transcript", float, "Share of the protein that is lost")
def fraction_lost(rows: AnnotatedTruncations) -> Array:
    return ratio(rows.truncations.residues_lost, rows.protein_length)


@feature("Transcript", int, "Number of the exon that is hit, from the 5' end")
def exon(rows: AnnotatedTruncations) -> Array:
    return np.asarray(rows.exon - rows.models.transcripts.first_exon[rows.transcript] + 1)


@feature("Transcript", int, "Number of the last exon that is deleted or duplicated; for a small variant, the one hit")
def last_exon(rows: AnnotatedTruncations) -> Array:
    return np.asarray(rows.last_exon - rows.models.transcripts.first_exon[rows.transcript] + 1)


@feature("Transcript", int, "Exons in the transcript")
def exons(rows: AnnotatedTruncations) -> Array:
    first_exon = rows.models.transcripts.first_exon
    return np.asarray(first_exon[rows.transcript + 1] - first_exon[rows.transcript])


@feature("Transcript", bool, "The new stop lies more than 50 bases before the last exon junction")
def nmd(rows: AnnotatedTruncations) -> Array:
    return rows.truncations.nmd


@feature("Transcript", int, "Bases from the end of the new stop to the last exon junction; negative after it")
def nmd_distance(rows: AnnotatedTruncations) -> Array:
    has_stop_and_junction = (rows.truncations.stop != NO_STOP) & (exons(rows) > 1)
    return np.where(has_stop_and_junction, rows.truncations.junction_distance, np.nan)


@feature("Transcript", int, "Transcripts of the gene that the variant truncates")
def transcripts_hit(rows: AnnotatedTruncations) -> Array:
    return _count_distinct(rows, rows.all_truncations.transcript)


@feature("Transcript", int, "Transcripts of the gene that have a coding sequence")
def transcripts_in_gene(rows: AnnotatedTruncations) -> Array:
    first_transcript = rows.models.genes.first_transcript
    return np.asarray(first_transcript[rows.gene + 1] - first_transcript[rows.gene])


@feature("Transcript", float, "Share of the gene's distinct, complete coding sequences that are hit")
def fraction_affected(rows: AnnotatedTruncations) -> Array:
    isoforms_hit = _count_distinct(rows, rows.models.transcripts.isoform[rows.all_truncations.transcript])
    return ratio(isoforms_hit, rows.models.genes.isoforms[rows.gene])


def _flag_feature(flag: Flag, group: str) -> None:
    feature(group, bool, flag.meaning, flag.name.lower())(lambda rows: rows.has(flag))


_flag_feature(Flag.NEAR_END, "Transcript")
_flag_feature(Flag.OFF_MANE, "Transcript")
_flag_feature(Flag.SEGMENTAL_DUPLICATION, "Transcript")


def _region_features(kind: RegionKind, plural: str, group: str = "Protein") -> None:
    """The paper's two questions about a kind of region: is one hit, and what is lost?"""
    name = kind.name.lower()

    def where_known(rows: AnnotatedTruncations, values: Array) -> Array:
        return np.where(rows.annotation.regions.known[rows.transcript, kind], values, np.nan)

    @feature(group, int, f"Number of {plural} that are lost, whole or in part", f"{name}_lost")
    def lost(rows: AnnotatedTruncations) -> Array:
        start, end = rows.truncations.position, rows.truncations.resumes
        return where_known(rows, rows.annotation.regions.count_overlapping(kind, rows.transcript, start, end))

    @feature(group, bool, f"The first changed residue lies in one of the protein's {plural}", f"{name}_hit")
    def hit(rows: AnnotatedTruncations) -> Array:
        return where_known(rows, rows.region_residues(kind).at_first_change)

    @feature(group, float, f"Share of the residues in {plural} that are lost", f"{name}_fraction_lost")
    def fraction(rows: AnnotatedTruncations) -> Array:
        residues = rows.region_residues(kind)
        return where_known(rows, residues.lost / np.maximum(residues.total, 1))


REGION_WORDS = {
    RegionKind.PFAM: "Pfam domains",
    RegionKind.SMART: "SMART domains",
    RegionKind.SCOP: "SCOP domains",
    RegionKind.SIGNAL_PEPTIDE: "signal peptides",
    RegionKind.TRANSMEMBRANE: "transmembrane segments",
    RegionKind.DISORDER: "disordered regions",
    RegionKind.MODIFIED_RESIDUE: "modified residues",
}
for _kind, _plural in REGION_WORDS.items():
    _region_features(_kind, _plural)


@feature("Conservation", float, "GERP score at the site; the mean over the bases replaced, or beside an insertion")
def gerp(rows: AnnotatedTruncations) -> Array:
    locus, width = key_locus(rows.truncations.allele), rows.truncations.width
    is_insertion = width == 0
    start = np.where(is_insertion, locus - 1, locus)
    end = np.select([is_insertion, width <= LONGEST_GERP_SITE], [locus + 1, locus + width], start)
    row, base = expand(start, end)
    score = take(rows.annotation.gerp, rows.annotation.gerp_spans.index(base), np.nan).astype(float)
    known = ~np.isnan(score)
    return ratio(np.bincount(row[known], score[known], len(rows)), np.bincount(row[known], minlength=len(rows)))


@feature("Conservation", float, "Share of the lost coding sequence that lies in GERP-constrained elements")
def constrained_fraction_lost(rows: AnnotatedTruncations) -> Array:
    if not len(rows.annotation.constrained):
        return np.full(len(rows), np.nan)
    start = rows.models.coding_origin(rows.transcript) + 3 * rows.truncations.position
    bases_lost = 3 * rows.truncations.residues_lost
    share = ratio(rows.annotation.constrained.covered(start, start + bases_lost), bases_lost)
    # GERP's elements were never called on Y or in the mitochondria.
    return np.where(key_locus(rows.truncations.allele) < ORIGIN["Y"], share, np.nan)


@feature("Conservation", bool, Flag.LOF_ANC.meaning)
def lof_anc(rows: AnnotatedTruncations) -> Array:
    is_known = rows.annotation.ancestral.codes(key_locus(rows.truncations.allele)) != UNKNOWN
    is_substitution, _, _ = key_bases(rows.truncations.allele)
    return np.where(is_known & is_substitution, rows.has(Flag.LOF_ANC), np.nan)


@feature("Population", float, "Overall frequency of this very allele, from the opt-in source gnomad_sites")
def allele_frequency(rows: AnnotatedTruncations) -> Array:
    return rows.annotation.frequency.of(rows.truncations.allele)


KNOWN_ALREADY = "Known already"
"""The group of annotations that would give the answer away, and that no model may use."""


@feature(KNOWN_ALREADY, float, "The highest frequency of this very allele in any population or source")
def highest_frequency(rows: AnnotatedTruncations) -> Array:
    return np.asarray(np.fmax(rows.annotation.population.of(rows.truncations.allele), allele_frequency(rows)))


@feature(KNOWN_ALREADY, int, "At least this many people in a population cohort are homozygous for this allele")
def homozygotes(rows: AnnotatedTruncations) -> Array:
    return rows.annotation.homozygotes.of(rows.truncations.allele)


@feature(KNOWN_ALREADY, bool, "ClinVar calls this allele (likely) pathogenic, with criteria and no conflict")
def clinvar_pathogenic(rows: AnnotatedTruncations) -> Array:
    return take(rows.annotation.clinvar.pathogenic, rows.clinvar, False)


@feature(KNOWN_ALREADY, int, "Truncating alleles further downstream that ClinVar calls (likely) pathogenic")
def pathogenic_downstream(rows: AnnotatedTruncations) -> Array:
    return rows.other_pathogenic.within(rows.truncations.position + 1, rows.protein_length, [AlleleKind.TRUNCATION])


@feature(KNOWN_ALREADY, int, "Other pathogenic alleles of any kind in the residues that are lost")
def pathogenic_lost(rows: AnnotatedTruncations) -> Array:
    return _pathogenic_in_lost_residues(rows, list(AlleleKind))


@feature(KNOWN_ALREADY, int, "Pathogenic missense and in-frame alleles in the residues that are lost")
def pathogenic_missense_lost(rows: AnnotatedTruncations) -> Array:
    return _pathogenic_in_lost_residues(rows, [AlleleKind.MISSENSE])


@feature(KNOWN_ALREADY, int, "Other pathogenic alleles at the splice sites of the exons that are lost in frame")
def pathogenic_skipping(rows: AnnotatedTruncations) -> Array:
    is_skipped = rows.truncations.product == SpliceProduct.EXON_SKIPPING
    is_deleted = rows.truncations.consequence == Consequence.EXON_DELETION
    applies = (is_skipped | is_deleted) & rows.has(Flag.IN_FRAME_PRODUCT) & bool(rows.annotation.clinvar)
    count = rows.other_pathogenic.at_splice_sites(rows.exon, np.where(applies, rows.last_exon, -1))
    return np.where(applies, count, np.nan)


def _pathogenic_in_lost_residues(rows: AnnotatedTruncations, kinds: Sequence[AlleleKind]) -> Array:
    """NaN where the next ATG is unknown, or the release has none of ClinVar."""
    count = rows.other_pathogenic.within(rows.truncations.position, rows.truncations.resumes, kinds)
    is_known = ~rows.has(Flag.RESTART_UNKNOWN) & bool(rows.annotation.clinvar)
    return np.where(is_known, count, np.nan)
