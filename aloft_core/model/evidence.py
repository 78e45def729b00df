"""The evidence about one row of some features, in words: for the steps of the PVS1 tree, and for the likely product."""

import numpy as np

from aloft_core.consequence.truncations import NO_STOP
from aloft_core.flags import KEEPS_ITS_END, Flag
from aloft_core.genes.regions import RegionKind
from aloft_core.model.features import Features
from aloft_core.terms import Consequence, Mane, SpliceProduct, exon_words

_SPLICE_PRODUCTS = {
    SpliceProduct.NAGNAG: "an acceptor three bases away takes over",
    SpliceProduct.EXON_SKIPPING: "the exon is skipped",
    SpliceProduct.INTRON_RETENTION: "the intron is retained",
}
_MANE = {Mane.SELECT: "MANE Select", Mane.PLUS_CLINICAL: "MANE Plus Clinical"}
_NO_RESTART = "the next ATG in frame is unknown"
_DOMAINS_NAMED = 3


def product(f: Features, row: int) -> str | None:
    """What probably becomes of the mRNA and the protein. A stop, a frameshift and a lost gene need no such words."""
    consequence = f.truncations.consequence[row]
    if consequence in (Consequence.STOP_GAINED, Consequence.FRAMESHIFT, Consequence.GENE_DELETION):
        return None
    tandem = "taken to be in tandem" if _has(f, row, Flag.TANDEM_ASSUMED) else None
    return "; ".join(filter(None, [_SPLICE_PRODUCTS.get(f.truncations.product[row]), tandem, _protein(f, row)]))


def _protein(f: Features, row: int) -> str:
    if _has(f, row, Flag.START_CODON_LOST):
        return next_start(f, row)
    if _has(f, row, Flag.WHOLE_GENE_REMAINS) or (_has(f, row, Flag.UTR_INTRON) and not f["residues_lost"][row]):
        return "the coding sequence stays whole"
    if _has(f, row, Flag.IN_FRAME_PRODUCT):
        frame = "the frame is kept"
    elif f.truncations.stop[row] == f.truncations.position[row]:
        frame = "it makes a stop"
    elif f.truncations.stop[row] != NO_STOP or _has(f, row, Flag.STOP_UNKNOWN):
        frame = "the frame is lost"
    else:
        frame = "the stop codon is lost"
    if not f["residues_lost"][row]:
        return f"{frame}, and no residue is lost"
    return f"{frame}; it lacks {residues_lost(f, row)}" + _domains(f, row, ", with all or part of ")


def next_start(f: Features, row: int) -> str:
    """Where a protein that has lost its start codon can begin, and the pathogenic alleles before that."""
    resumes, before = f.truncations.resumes[row], f["pathogenic_lost"][row]
    if _has(f, row, Flag.RESTART_UNKNOWN):
        return _NO_RESTART
    if resumes == f["protein_length"][row]:
        return "no later ATG can start the protein"
    atg = f"the next ATG in frame is Met{f.models.residue_number(f.transcript[row], resumes)}"
    if np.isnan(before):
        return f"{atg}; the pathogenic alleles before it are unknown"
    return f"{atg}; ClinVar has {_counted(before, 'other pathogenic allele')} before it"


def mechanism(f: Features, row: int) -> str:
    source = "HPO" if _has(f, row, Flag.CURATED_BY_HPO) else "ClinGen or G2P"
    if inheritance := str(f.annotation.facts.inheritance[f.gene[row]]):
        return f"{inheritance.replace('x_', 'X-').replace('y_', 'Y-').replace('_', ' ')}, by {source}"
    if _has(f, row, Flag.MODE_UNSETTLED):
        return f"the gene has a recessive disease, by {source}"
    if _has(f, row, Flag.OTHER_DOMINANT_DISEASE):
        return "the gene's dominant disease is not shown to come from loss"
    return "no disease is curated for the gene's loss"


def transcript(f: Features, row: int) -> str:
    transcripts, index = f.models.transcripts, f.transcript[row]
    otherwise = "not MANE's" if _has(f, row, Flag.OFF_MANE) else "in a gene without MANE"
    return f"{transcripts.refseq[index] or transcripts.id[index]}, {_MANE.get(transcripts.mane[index], otherwise)}"


def decay(f: Features, row: int) -> str:
    distance, unknown = int(f.truncations.junction_distance[row]), _has(f, row, Flag.STOP_UNKNOWN)
    if f.truncations.stop[row] == NO_STOP and not unknown:
        return "there is no new stop"
    if _has(f, row, Flag.MITOCHONDRIAL):
        return "mitochondria have none"
    if f["exons"][row] == 1:
        return "the transcript has a single exon"
    subject = "the new stop is unknown; the variant" if unknown else "the new stop"
    return f"{subject} is {abs(distance):,} nt {'before' if distance >= 0 else 'after'} the last junction"


def critical_region(f: Features, row: int) -> str:
    missense, downstream = f["pathogenic_missense_lost"][row], f["pathogenic_downstream"][row]
    found = [] if np.isnan(missense) else [f"{_counted(missense, 'pathogenic missense allele')} in what is lost"]
    if not _has(f, row, KEEPS_ITS_END) and not np.isnan(downstream):
        found.append(f"{_counted(downstream, 'pathogenic truncation')} further on")
    if not np.isnan(skipping := f["pathogenic_skipping"][row]):
        found.append(f"{_counted(skipping, 'other pathogenic allele')} at its splice sites")
    of_clinvar = f"ClinVar has {' and '.join(found)}" if found else "ClinVar's missense alleles here are unknown"
    return of_clinvar + _domains(f, row, "; the loss reaches into ")


def frequency(f: Features, row: int) -> str:
    own = f["allele_frequency"][row]
    return "no frequency is known" if np.isnan(own) else f"this allele has {own:.2g} in gnomAD"


def residues_lost(f: Features, row: int) -> str:
    if _has(f, row, Flag.RESTART_UNKNOWN):
        return _NO_RESTART
    return f"{f['residues_lost'][row]:,} of {f['protein_length'][row]:,} residues, {f['fraction_lost'][row]:.1%}"


def frame(f: Features, row: int) -> str:
    if _has(f, row, Flag.START_CODON_LOST):
        return f"the start codon is lost; {next_start(f, row)}"
    return f"it lacks {residues_lost(f, row)}" if _has(f, row, Flag.IN_FRAME_PRODUCT) else ""


def splicing(f: Features, row: int) -> str:
    if _has(f, row, Flag.ALT_CANONICAL_SITE):
        return "the variant makes the site GT or AG"
    if f.truncations.flags[row] & Flag.SMALL_INTRON:
        return "the intron is too small to be spliced"
    where = "the intron is in a UTR" if _has(f, row, Flag.UTR_INTRON) else None
    return "; ".join(filter(None, [where, _SPLICE_PRODUCTS.get(f.truncations.product[row])]))


def exons(f: Features, row: int) -> str:
    if f.truncations.consequence[row] == Consequence.GENE_DELETION:
        return "all of its coding sequence"
    return exon_words(f["exon"][row], f["last_exon"][row], f["exons"][row])


def tandem(f: Features, row: int) -> str:
    return "it is presumed to be" if _has(f, row, Flag.TANDEM_ASSUMED) else "its sequence is spelled out"


def _has(f: Features, row: int, flags: int) -> bool:
    return bool(f.flags[row] & flags)


def _counted(count: float, thing: str) -> str:
    return f"{count:,.0f} {thing}{'' if count == 1 else 's'}" if count else f"no {thing}"


def _domains(f: Features, row: int, lead: str) -> str:
    start, end = f.truncations.position[row], f.truncations.resumes[row]
    names = f.annotation.regions.names_within(RegionKind.PFAM, f.transcript[row], start, end)
    more = [f"and {len(names) - _DOMAINS_NAMED} more"] * (len(names) > _DOMAINS_NAMED)
    return lead + "; ".join(names[:_DOMAINS_NAMED] + more) if names else ""
