"""Single-base substitutions that turn a sense codon into a stop, found with array operations."""

from itertools import product

import numpy as np

from aloft_core.arrays import Array, begins_run, expand
from aloft_core.consequence.truncations import Truncations, key_bases, key_locus, substitution_key
from aloft_core.flags import Flag
from aloft_core.genes.codons import BASES, MITOCHONDRIAL_CODE, NUCLEAR_CODE, SELENOCYSTEINE, STOP
from aloft_core.genes.gene_models import GeneModels
from aloft_core.genes.sequence import COMPLEMENT, Sequence

_NUCLEAR, _SELENOPROTEIN, _MITOCHONDRIAL = range(3)
_CODONS = ["".join(codon) for codon in product(BASES + "N", repeat=3)]


def _tables() -> tuple[Array, Array]:
    residue = np.full((3, len(_CODONS)), "X")
    makes_stop = np.zeros((3, len(_CODONS), 3, len(BASES)), bool)
    for kind, code in enumerate((NUCLEAR_CODE, NUCLEAR_CODE, MITOCHONDRIAL_CODE)):
        for index, codon in enumerate(_CODONS):
            letter = SELENOCYSTEINE if (kind, codon) == (_SELENOPROTEIN, "TGA") else code.get(codon, "X")
            residue[kind, index] = letter
            if letter not in (STOP, "X"):
                makes_stop[kind, index] = [
                    [alt != codon[i] and code[codon[:i] + alt + codon[i + 1 :]] == STOP for alt in BASES]
                    for i in range(3)
                ]
    return residue, makes_stop


_RESIDUE, _MAKES_STOP = _tables()
"""By genetic code and codon: the amino acid; and by base of the codon and new base, whether a stop results."""


def _genetic_code(models: GeneModels, transcript: Array) -> Array:
    flags = models.transcripts.flags[transcript]
    special = [flags & Flag.MITOCHONDRIAL > 0, flags & Flag.SELENOPROTEIN > 0]
    return np.select(special, [_MITOCHONDRIAL, _SELENOPROTEIN], _NUCLEAR)


def on_strand(models: GeneModels, transcript: Array, base: Array) -> Array:
    """Turn bases of the genome's forward strand into the transcript's, or back."""
    return np.where(models.transcripts.strand[transcript] > 0, base, COMPLEMENT[base])


def _codon(models: GeneModels, sequence: Sequence, transcript: Array, position: Array) -> Array:
    first = models.transcripts.cds_start[transcript] + 3 * position
    a, b, c = (on_strand(models, transcript, sequence.codes(models.locus_at(transcript, first + i))) for i in range(3))
    return np.asarray(a * 25 + b * 5 + c)


def residues_at(models: GeneModels, sequence: Sequence, transcript: Array, position: Array) -> Array:
    """The reference amino acid at each position, in one letter."""
    return np.asarray(_RESIDUE[_genetic_code(models, transcript), _codon(models, sequence, transcript, position)])


def all_codons(models: GeneModels, transcripts: Array) -> tuple[Array, Array]:
    """The transcript and position of every residue of these transcripts."""
    which, position = expand(np.zeros(len(transcripts), np.int64), models.transcripts.residues[transcripts])
    return transcripts[which], position


def enumerate_stops(models: GeneModels, sequence: Sequence, transcripts: Array) -> Truncations:
    """Every stop-gain substitution of these transcripts, with variants numbered in the order of the genome."""
    transcript, position = all_codons(models, transcripts)
    codon = _codon(models, sequence, transcript, position)
    row, base, alt = np.nonzero(_MAKES_STOP[_genetic_code(models, transcript), codon])
    transcript = transcript[row]
    offset = models.transcripts.cds_start[transcript] + 3 * position[row] + base
    locus = models.locus_at(transcript, offset)
    allele = substitution_key(locus, sequence.codes(locus), on_strand(models, transcript, alt))
    order = np.lexsort((transcript, allele))
    variant = np.cumsum(begins_run(allele[order])) - 1
    return Truncations.of_stops(models, variant, transcript[order], allele[order], offset[order])


def stops_among(models: GeneModels, sequence: Sequence, allele: Array) -> Truncations:
    """The truncations of those substitutions that make a stop. `variant` is the index into `allele`."""
    variant, transcript, offset = models.coding_pairs(key_locus(allele))
    position, base = np.divmod(offset - models.transcripts.cds_start[transcript], 3)
    alt = on_strand(models, transcript, key_bases(allele)[2][variant])
    stop = _MAKES_STOP[_genetic_code(models, transcript), _codon(models, sequence, transcript, position), base, alt]
    return Truncations.of_stops(models, variant[stop], transcript[stop], allele[variant[stop]], offset[stop])


def _possible_stops() -> Array:
    """By genetic code, base of the codon, old base and new base: whether any codon becomes a stop that way."""
    possible = np.zeros((3, 3, len(BASES), len(BASES)), bool)
    kind, codon, base, alt = np.nonzero(_MAKES_STOP)
    possible[kind, base, codon // 5 ** (2 - base) % 5, alt] = True
    return possible


def known_stops(models: GeneModels, allele: Array) -> Truncations:
    """The truncations of substitutions that are known to make a stop, where there is no sequence to tell in what.

    A transcript is hit if the change could make a stop at that base of its codon, and it reads the same frame there
    as the gene's most preferred such transcript. `variant` is the index into `allele`.
    """
    variant, transcript, offset = models.coding_pairs(key_locus(allele))
    base = (offset - models.transcripts.cds_start[transcript]) % 3
    ref, alt = (on_strand(models, transcript, codes[variant]) for codes in key_bases(allele)[1:])
    rows = np.flatnonzero(_possible_stops()[_genetic_code(models, transcript), base, ref, alt])
    leads = begins_run(variant[rows], models.transcripts.gene[transcript[rows]])
    rows = rows[base[rows] == base[rows[leads]][np.cumsum(leads) - 1]]
    return Truncations.of_stops(models, variant[rows], transcript[rows], allele[variant[rows]], offset[rows])
