"""The questions of the PVS1 tree. Each is answered for all rows at once, and gives its evidence for one row."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aloft_core.arrays import Array, expand
from aloft_core.consequence.truncations import NO_STOP
from aloft_core.flags import Flag
from aloft_core.genes.regions import RegionKind
from aloft_core.model.features import Features
from aloft_core.model.null_allele import keeps_its_end, loses_much, on_minor_transcript, on_small_intron
from aloft_core.model.prediction import loss_causes_disease
from aloft_core.terms import Consequence, Mane, SpliceProduct, exon_words

COMMON_FREQUENCY = 0.001

PRODUCT_WORDS = {
    SpliceProduct.NAGNAG: "an acceptor three bases away takes over",
    SpliceProduct.EXON_SKIPPING: "the exon is skipped",
    SpliceProduct.INTRON_RETENTION: "the intron is retained",
}


class Question(NamedTuple):
    text: str
    answer: Callable[[Features], Array]
    """True or 1 for yes, False or 0 for no, and NaN where it is unknown."""
    evidence: Callable[[Features, int], str]


def _yes_or_unknown(yes: Array) -> Array:
    return np.where(yes, 1, np.nan)


def _counted(count: float, thing: str) -> str:
    return f"{count:,.0f} {thing}{'' if count == 1 else 's'}" if count else f"no {thing}"


def _residues_lost(f: Features, row: int) -> str:
    if f.has(Flag.RESTART_UNKNOWN)[row]:
        return "the next ATG in frame is unknown"
    return f"{f['residues_lost'][row]:,} of {f['protein_length'][row]:,} residues, {f['fraction_lost'][row]:.1%}"


def _mechanism(f: Features, row: int) -> str:
    source = "HPO" if f.has(Flag.CURATED_BY_HPO)[row] else "ClinGen or G2P"
    if inheritance := str(f.annotation.facts.inheritance[f.gene[row]]):
        return f"{inheritance.replace('x_', 'X-').replace('y_', 'Y-').replace('_', ' ')}, by {source}"
    if f.has(Flag.MODE_UNSETTLED)[row]:
        return f"the gene has a recessive disease, by {source}"
    if f.has(Flag.OTHER_DOMINANT_DISEASE)[row]:
        return "the gene's dominant disease is not shown to come from loss"
    return "no disease is curated for the gene's loss"


LOSS_IS_MECHANISM = Question(
    "Loss of function is a known mechanism", lambda f: _yes_or_unknown(loss_causes_disease(f)), _mechanism
)


def _transcript(f: Features, row: int) -> str:
    transcripts, index = f.models.transcripts, f.transcript[row]
    standing = {Mane.SELECT: "MANE Select", Mane.PLUS_CLINICAL: "MANE Plus Clinical"}.get(transcripts.mane[index])
    otherwise = "not MANE's" if f.has(Flag.OFF_MANE)[row] else "in a gene without MANE"
    return f"{transcripts.refseq[index] or transcripts.id[index]}, {standing or otherwise}"


RELEVANT_TRANSCRIPT = Question(
    "A biologically relevant transcript is hit", lambda f: ~on_minor_transcript(f), _transcript
)


def _decay(f: Features, row: int) -> str:
    distance, unknown = int(f.cut.junction_distance[row]), f.has(Flag.STOP_UNKNOWN)[row]
    if f.cut.stop[row] == NO_STOP and not unknown:
        return "there is no new stop"
    if f["exons"][row] == 1:
        return "the transcript has a single exon"
    subject = "the new stop is unknown; the variant" if unknown else "the new stop"
    return f"{subject} is {abs(distance):,} nt {'before' if distance >= 0 else 'after'} the last junction"


DECAY = Question("Nonsense-mediated decay is expected", lambda f: f["nmd"], _decay)


def _truncations_further_on(f: Features) -> Array:
    """A truncation further on shows that the protein's end matters, and says nothing of an exon skipped in frame."""
    return np.where(keeps_its_end(f), 0, f["pathogenic_downstream"]) > 0


def _critical(f: Features, row: int) -> str:
    missense, downstream = f["pathogenic_missense_lost"][row], f["pathogenic_downstream"][row]
    found = [] if np.isnan(missense) else [f"{_counted(missense, 'pathogenic missense allele')} in what is lost"]
    if not keeps_its_end(f)[row] and not np.isnan(downstream):
        found.append(f"{_counted(downstream, 'pathogenic truncation')} further on")
    start, end = f.cut.position[row], f.cut.resumes[row]
    domains = f.annotation.regions.names_within(RegionKind.PFAM, f.transcript[row], start, end)
    of_clinvar = f"ClinVar has {' and '.join(found)}" if found else "ClinVar's alleles here are unknown"
    return of_clinvar + (f"; the loss reaches into {', '.join(domains)}" if domains else "")


CRITICAL_REGION = Question(
    "The lost region is critical to the protein",
    lambda f: _yes_or_unknown(_truncations_further_on(f) | (f["pathogenic_missense_lost"] > 0)),
    _critical,
)


def _frequency(f: Features, row: int) -> str:
    frequency = f["allele_frequency"][row]
    return "no frequency is known" if np.isnan(frequency) else f"this allele has {frequency:.2g} in gnomAD"


COMMON = Question(
    "Truncations of this exon are common in the population",
    lambda f: _yes_or_unknown(f["allele_frequency"] > COMMON_FREQUENCY),
    _frequency,
)

MUCH_LOST = Question(
    "More than 10% of the protein is lost",
    lambda f: np.where(f.has(Flag.RESTART_UNKNOWN), np.nan, loses_much(f)),
    _residues_lost,
)


def _frame(f: Features, row: int) -> str:
    if not keeps_its_end(f)[row]:
        return ""
    return ("the start codon is lost: " if f.has(Flag.START_CODON_LOST)[row] else "") + _residues_lost(f, row)


KEEPS_FRAME = Question("The product keeps the reading frame", keeps_its_end, _frame)


def _splicing_spares_protein(f: Features) -> Array:
    in_utr = f.has(Flag.UTR_INTRON) & (f["residues_lost"] == 0)
    return np.asarray(in_utr | f.has(Flag.ALT_CANONICAL_SITE) | on_small_intron(f))


def _splicing(f: Features, row: int) -> str:
    if f.has(Flag.ALT_CANONICAL_SITE)[row]:
        return "the variant makes the site GT or AG"
    if on_small_intron(f)[row]:
        return "the intron is too small to be spliced"
    product = PRODUCT_WORDS.get(f.cut.product[row], "")
    return f"the intron is in a UTR; {product}" if f.has(Flag.UTR_INTRON)[row] else product


SPLICING_HARMS_PROTEIN = Question(
    "The likely splice product changes the protein", lambda f: ~_splicing_spares_protein(f), _splicing
)


def _exons(f: Features, row: int) -> str:
    if f.cut.consequence[row] == Consequence.GENE_DELETION:
        return ""
    return exon_words(f["exon"][row], f["last_exon"][row], f["exons"][row])


WHOLE_GENE_DELETED = Question(
    "The whole gene is deleted", lambda f: f.cut.consequence == Consequence.GENE_DELETION, _exons
)
WITHIN_GENE = Question("The duplication lies within the gene", lambda f: ~f.has(Flag.WHOLE_GENE_REMAINS), _exons)
PROVEN_TANDEM = Question(
    "The duplication is proven to be in tandem",
    lambda f: _yes_or_unknown(~f.has(Flag.TANDEM_ASSUMED)),
    lambda f, row: "it is presumed to be" if f.has(Flag.TANDEM_ASSUMED)[row] else "its sequence is spelled out",
)


def _other_starts(f: Features) -> tuple[Array, Array]:
    """Each pair of a row and a MANE transcript of its gene that has another start codon than the row's transcript."""
    models, first = f.models, f.models.genes.first_transcript
    row, other = expand(first[f.gene], first[f.gene + 1])
    in_mane = models.transcripts.mane[other] != Mane.NONE
    row, other = row[in_mane], other[in_mane]
    own, theirs = (models.locus_at(each, models.transcripts.cds_start[each]) for each in (f.transcript[row], other))
    return row[own != theirs], other[own != theirs]


def _other_start(f: Features, row: int) -> str:
    rows, other = _other_starts(f)
    return ", ".join(f.models.transcripts.refseq[other[rows == row]].tolist())


OTHER_START = Question(
    "Another MANE transcript has another start codon",
    lambda f: np.bincount(_other_starts(f)[0], minlength=len(f)) > 0,
    _other_start,
)


def next_start(f: Features, row: int) -> str:
    """Where a protein that has lost its start codon can begin, and the pathogenic alleles before that."""
    if f.has(Flag.RESTART_UNKNOWN)[row]:
        return "the next ATG in frame is unknown"
    resumes, before = f.cut.resumes[row], f["pathogenic_lost"][row]
    if resumes == f["protein_length"][row]:
        atg, where = "there is no other ATG in frame", "in the protein"
    else:
        atg, where = f"the next ATG in frame is Met{f.models.residue_number(f.transcript[row], resumes)}", "before it"
    if np.isnan(before):
        return f"{atg}; the pathogenic alleles {where} are unknown"
    return f"{atg}; ClinVar has {_counted(before, 'other pathogenic allele')} {where}"


PATHOGENIC_BEFORE_NEXT_START = Question(
    "A pathogenic allele lies before the next ATG in frame", lambda f: np.sign(f["pathogenic_lost"]), next_start
)
