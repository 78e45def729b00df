"""From truncations to features. Training, precomputing and live scoring all come through here.

Each feature is a function of arrays, described where it is defined. It needs coordinates only, never sequence, and
it is NaN where it is unknown.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from aloft_core.arrays import Array, begins_run, expand, find, ratio, take
from aloft_core.columns import Column
from aloft_core.consequence.truncations import NO_STOP, Truncations, key_bases, key_locus
from aloft_core.flags import KEEPS_ITS_END, Flag
from aloft_core.genes.annotation import Annotation
from aloft_core.genes.genome import ORIGIN
from aloft_core.genes.known_alleles import AlleleKind
from aloft_core.genes.regions import RegionKind, residue_key
from aloft_core.genes.sequence import UNKNOWN
from aloft_core.model.known_pathogenic import OtherPathogenic
from aloft_core.terms import Consequence, SpliceProduct

NMD_DISTANCE = 50
"""A stop further than this before the last junction triggers nonsense-mediated decay."""
NMD_ESCAPE_START = 150
NMD_ESCAPE_EXON = 400
NEAR_AN_END = 0.05
LONGEST_GERP_SITE = 100
"""A change of more bases than this has no one site, and no GERP score."""


class Features:
    """The features of some rows of a set of truncations, each computed when it is first asked for.

    The other rows still count towards how many of a gene's transcripts a variant hits.
    """

    def __init__(self, annotation: Annotation, truncations: Truncations, rows: Array | None = None) -> None:
        self.annotation, self.models = annotation, annotation.models
        self.all = truncations
        self.rows = np.arange(len(truncations)) if rows is None else rows
        self.truncations = truncations[self.rows]
        self.transcript = self.truncations.transcript
        self.gene = self.models.transcripts.gene[self.transcript]
        self._gene_features = {name: index for index, name in enumerate(annotation.facts.feature_names.tolist())}
        self._computed: dict[str, Array] = {}

    def __len__(self) -> int:
        return len(self.truncations)

    def __getitem__(self, name: str) -> Array:
        if name in self._gene_features:
            return np.asarray(self.annotation.facts.features[self.gene, self._gene_features[name]])
        if name not in self._computed:
            self._computed[name] = _FUNCTIONS[name](self)
        return self._computed[name]

    def matrix(self, names: Sequence[str]) -> Array:
        """Rows by the named features."""
        return np.array([self[name] for name in names], np.float32).T

    def in_regions(self, kind: RegionKind) -> Array:
        """A running count of residues in regions: at the start, around `position`, at `resumes`, and at the end."""
        if kind.name not in self._computed:
            position = self.truncations.position
            residues = np.array(
                [0 * position, position, position + 1, self.truncations.resumes, self["protein_length"]]
            )
            self._computed[kind.name] = self.annotation.regions.spans.rank(residue_key(kind, self.transcript, residues))
        return self._computed[kind.name]

    @cached_property
    def exon(self) -> Array:
        return self.models.exon_at(self.transcript, self.truncations.offset)

    @cached_property
    def distinct_genes(self) -> tuple[Array, Array]:
        """The genes of the rows, once each, and each row's place among them."""
        return np.unique(self.gene, return_inverse=True)

    @cached_property
    def clinvar(self) -> Array:
        """Each allele's row in ClinVar, or -1."""
        return find(self.annotation.clinvar.key, self.truncations.allele)

    @cached_property
    def other_pathogenic(self) -> OtherPathogenic:
        return OtherPathogenic(self.annotation, self.transcript, self.clinvar)

    def has(self, flags: int) -> Array:
        """Whether each row has any of these flags."""
        return self.flags & flags > 0

    @cached_property
    def hit(self) -> Array:
        """For all truncations: a number that those of one variant and gene share."""
        return np.asarray(np.cumsum(self.all.scored(self.models)) - 1)

    @cached_property
    def flags(self) -> Array:
        """All flags that do not depend on the scores."""
        annotation, own = self.annotation, self.truncations
        locus, (is_substitution, _, alt) = key_locus(own.allele), key_bases(own.allele)
        width, loses_any = np.maximum(own.width, 1), self["residues_lost"] > 0
        ends_early = loses_any & (own.flags & KEEPS_ITS_END == 0) & (own.consequence != Consequence.GENE_DELETION)
        raised = {
            Flag.SEGMENTAL_DUPLICATION: 2 * annotation.segdups.covered(locus, locus + width) >= width,
            Flag.NEAR_START: ends_early & (own.position < NEAR_AN_END * self["protein_length"]),
            Flag.NEAR_END: loses_any & (self["protein_length"] - own.position <= NEAR_AN_END * self["protein_length"]),
            Flag.NMD_ESCAPE_START: self["nmd"] & (own.stop != NO_STOP) & (3 * own.stop < NMD_ESCAPE_START),
            Flag.NMD_ESCAPE_LONG_EXON: self["nmd"] & (own.stop_exon_length > NMD_ESCAPE_EXON),
            Flag.LOF_ANC: is_substitution & (annotation.ancestral.codes(locus) == alt),
            Flag.TRAINING_VARIANT: find(annotation.training.key, own.allele) >= 0,
        }
        flags = own.flags | annotation.facts.flags[self.gene] | self.models.transcripts.flags[self.transcript]
        flags |= self.models.exons.flags[self.exon]
        for flag, where in raised.items():
            flags |= where * int(flag)
        return np.asarray(flags)


Feature = Callable[[Features], Array]
VARIANT_COLUMNS: dict[str, Column] = {}
"""The features that change along a gene."""
_FUNCTIONS: dict[str, Feature] = {}


def feature(group: str, kind: type, meaning: str, name: str = "") -> Callable[[Feature], Feature]:
    def register(function: Feature) -> Feature:
        column = Column(name or function.__name__, kind, meaning, group)
        VARIANT_COLUMNS[column.name], _FUNCTIONS[column.name] = column, function
        return function

    return register


def _count_hit(f: Features, label: Array) -> Array:
    """How many distinct labels, other than -1, the truncations of each row's variant and gene have.

    Lost splice sites are a guess, so they count only towards the score of a splice variant.
    """
    key = f.hit << 32 | label

    def among(counted: Array) -> Array:
        keys = np.sort(key[counted])
        return np.bincount(keys[begins_run(keys)] >> 32, minlength=len(f.all))[f.hit[f.rows]]

    coding = among((label >= 0) & ~f.all.is_splice)
    return np.where(f.truncations.is_splice, among(label >= 0), coding) if f.truncations.is_splice.any() else coding


@feature("Transcript", int, "Residues in the reference protein")
def protein_length(f: Features) -> Array:
    return np.asarray(f.models.transcripts.residues[f.transcript])


@feature("Transcript", int, "Residues before the first one that changes")
def residues_kept(f: Features) -> Array:
    return f.truncations.position


@feature("Transcript", int, "Residues of the reference protein that the product lacks")
def residues_lost(f: Features) -> Array:
    return np.asarray(f.truncations.resumes - f.truncations.position)


@feature("Transcript", float, "Share of the protein that is lost")
def fraction_lost(f: Features) -> Array:
    return ratio(f["residues_lost"], f["protein_length"])


@feature("Transcript", int, "Number of the exon that is hit, from the 5' end")
def exon(f: Features) -> Array:
    return np.asarray(f.exon - f.models.transcripts.first_exon[f.transcript] + 1)


@feature("Transcript", int, "Number of the last exon that is deleted or duplicated; for a small variant, the one hit")
def last_exon(f: Features) -> Array:
    last = f.models.exon_at(f.transcript, f.truncations.last_offset)
    return np.asarray(last - f.models.transcripts.first_exon[f.transcript] + 1)


@feature("Transcript", int, "Exons in the transcript")
def exons(f: Features) -> Array:
    first_exon = f.models.transcripts.first_exon
    return np.asarray(first_exon[f.transcript + 1] - first_exon[f.transcript])


@feature("Transcript", bool, "The new stop lies more than 50 bases before the last exon junction")
def nmd(f: Features) -> Array:
    return f.truncations.junction_distance > NMD_DISTANCE


@feature("Transcript", int, "Bases from the end of the new stop to the last exon junction; negative after it")
def nmd_distance(f: Features) -> Array:
    return np.where((f["exons"] > 1) & (f.truncations.stop != NO_STOP), f.truncations.junction_distance, np.nan)


@feature("Transcript", int, "Transcripts of the gene that the variant truncates")
def transcripts_hit(f: Features) -> Array:
    return _count_hit(f, f.all.transcript)


@feature("Transcript", int, "Transcripts of the gene that have a coding sequence")
def transcripts_in_gene(f: Features) -> Array:
    first_transcript = f.models.genes.first_transcript
    return np.asarray(first_transcript[f.gene + 1] - first_transcript[f.gene])


@feature("Transcript", float, "Share of the gene's distinct, complete coding sequences that are hit")
def fraction_affected(f: Features) -> Array:
    return ratio(_count_hit(f, f.models.transcripts.isoform[f.all.transcript]), f.models.genes.isoforms[f.gene])


def _flag_feature(flag: Flag, group: str) -> None:
    feature(group, bool, flag.meaning, flag.name.lower())(lambda f: f.flags & flag > 0)


_flag_feature(Flag.NEAR_END, "Transcript")
_flag_feature(Flag.OFF_MANE, "Transcript")
_flag_feature(Flag.SEGMENTAL_DUPLICATION, "Transcript")


def _region_features(kind: RegionKind, plural: str, group: str = "Protein") -> None:
    """The paper's two questions about a kind of region: is one hit, and what is lost?"""
    name = kind.name.lower()

    def where_known(f: Features, values: Array) -> Array:
        return np.where(f.annotation.regions.known[f.transcript, kind], values, np.nan)

    @feature(group, int, f"Number of {plural} that are lost, whole or in part", f"{name}_lost")
    def lost(f: Features) -> Array:
        return where_known(
            f, f.annotation.regions.count_overlapping(kind, f.transcript, f.truncations.position, f.truncations.resumes)
        )

    @feature(group, bool, f"The first changed residue lies in one of the protein's {plural}", f"{name}_hit")
    def hit(f: Features) -> Array:
        _, at, after, _, _ = f.in_regions(kind)
        return where_known(f, after - at)

    @feature(group, float, f"Share of the residues in {plural} that are lost", f"{name}_fraction_lost")
    def fraction(f: Features) -> Array:
        start, at, _, resumes, end = f.in_regions(kind)
        return where_known(f, (resumes - at) / np.maximum(end - start, 1))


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
def gerp(f: Features) -> Array:
    locus, inserted = key_locus(f.truncations.allele), f.truncations.width == 0
    row, base = expand(
        locus - inserted, locus + f.truncations.width * (f.truncations.width <= LONGEST_GERP_SITE) + inserted
    )
    score = take(f.annotation.gerp, f.annotation.gerp_spans.index(base), np.nan).astype(float)
    known = ~np.isnan(score)
    return ratio(np.bincount(row[known], score[known], len(f)), np.bincount(row[known], minlength=len(f)))


@feature("Conservation", float, "Share of the lost coding sequence that lies in GERP-constrained elements")
def constrained_fraction_lost(f: Features) -> Array:
    if not len(f.annotation.constrained):
        return np.full(len(f), np.nan)
    start = f.models.coding_origin(f.transcript) + 3 * f.truncations.position
    share = ratio(f.annotation.constrained.covered(start, start + 3 * f["residues_lost"]), 3 * f["residues_lost"])
    # GERP's elements were never called on Y or in the mitochondria.
    return np.where(key_locus(f.truncations.allele) < ORIGIN["Y"], share, np.nan)


@feature("Conservation", bool, Flag.LOF_ANC.meaning)
def lof_anc(f: Features) -> Array:
    known = f.annotation.ancestral.codes(key_locus(f.truncations.allele)) != UNKNOWN
    return np.where(known & key_bases(f.truncations.allele)[0], f.flags & Flag.LOF_ANC > 0, np.nan)


@feature("Population", float, "Frequency of this very allele in gnomAD")
def allele_frequency(f: Features) -> Array:
    return f.annotation.frequency.of(f.truncations.allele)


KNOWN_ALREADY = "Known already"
"""The group of annotations that would give the answer away, and that no model may use."""


@feature(KNOWN_ALREADY, int, "At least this many people in a population cohort are homozygous for this allele")
def homozygotes(f: Features) -> Array:
    return f.annotation.homozygotes.of(f.truncations.allele)


@feature(KNOWN_ALREADY, bool, "ClinVar calls this allele (likely) pathogenic, with criteria and no conflict")
def clinvar_pathogenic(f: Features) -> Array:
    return take(f.annotation.clinvar.pathogenic, f.clinvar, False)


@feature(KNOWN_ALREADY, int, "Truncating alleles further downstream that ClinVar calls (likely) pathogenic")
def pathogenic_downstream(f: Features) -> Array:
    return f.other_pathogenic.within(f.truncations.position + 1, f["protein_length"], [AlleleKind.TRUNCATION])


@feature(KNOWN_ALREADY, int, "Other pathogenic alleles of any kind in the residues that are lost")
def pathogenic_lost(f: Features) -> Array:
    return _in_what_is_lost(f, list(AlleleKind))


@feature(KNOWN_ALREADY, int, "Pathogenic missense and in-frame alleles in the residues that are lost")
def pathogenic_missense_lost(f: Features) -> Array:
    return _in_what_is_lost(f, [AlleleKind.MISSENSE])


@feature(KNOWN_ALREADY, int, "Other pathogenic alleles at the splice sites of the exons that are lost in frame")
def pathogenic_skipping(f: Features) -> Array:
    lacks_exons = (f.truncations.product == SpliceProduct.EXON_SKIPPING) | (
        f.truncations.consequence == Consequence.EXON_DELETION
    )
    applies = lacks_exons & f.has(Flag.IN_FRAME_PRODUCT) & (len(f.annotation.clinvar.kind) > 0)
    last = np.where(applies, f.exon + f["last_exon"] - f["exon"], -1)
    return np.where(applies, f.other_pathogenic.at_splice_sites(f.exon, last), np.nan)


def _in_what_is_lost(f: Features, kinds: Sequence[AlleleKind]) -> Array:
    """None is no answer where the release has only truncating alleles, or where the next ATG is unknown."""
    count = f.other_pathogenic.within(f.truncations.position, f.truncations.resumes, kinds)
    has_all_kinds = len(f.annotation.clinvar.kind) > 0
    return np.where(((count > 0) | has_all_kinds) & ~f.has(Flag.RESTART_UNKNOWN), count, np.nan)
