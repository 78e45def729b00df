"""The columns of a score: one variant in one gene."""

from typing import NamedTuple

from aloft_core.columns import Column
from aloft_core.genes.codons import THREE_LETTERS
from aloft_core.terms import CLASSES, CONFIDENCES, SCALE

MISSING = "."
"""An empty cell of a TSV, as tabix, bcftools and vcfanno expect it."""


class ScoreRow(NamedTuple):
    """The score of one variant in one gene: a row of the view `scores`, and of `stops.tsv.gz`."""

    chrom: str
    pos: int
    ref: str
    alt: str
    gene: str
    gene_id: str
    transcript: str
    transcripts: str
    p_benign: float
    p_recessive: float
    p_dominant: float
    prediction: str
    confidence: str
    inheritance: str | None
    flags: str | None
    consequence: str
    hgvs_p: str
    protein_position: int
    protein_length: int
    exon: int
    exons: int
    nmd: int
    refseq: str | None
    clinvar: str | None
    allele_frequency: float | None

    @property
    def flag_names(self) -> list[str]:
        return self.flags.split(",") if self.flags else []


def _choice(column: str, terms: tuple[str, ...]) -> str:
    return f"CASE {column} " + " ".join(f"WHEN {index} THEN '{term}'" for index, term in enumerate(terms)) + " END"


_RESIDUE = f"substr('{''.join(THREE_LETTERS.values())}', 3 * instr('{''.join(THREE_LETTERS)}', stops.residue) - 2, 3)"
_SCORES: dict[str, tuple[type, str, str]] = {
    "chrom": (str, "stops.chrom", "Chromosome: 1 to 22, X, Y or MT"),
    "pos": (int, "stops.pos", "Position, from 1"),
    "ref": (str, "stops.ref", "Reference allele"),
    "alt": (str, "stops.alt", "Alternate allele"),
    "gene": (str, "genes.gene", "Gene symbol, as in the gene models"),
    "gene_id": (str, "genes.gene_id", "Ensembl gene ID"),
    "transcript": (str, "transcripts.transcript", "Ensembl ID of the transcript that was scored"),
    "transcripts": (str, "transcript_sets.transcripts", "All transcripts of the gene that are hit, comma-separated"),
    "p_benign": (float, f"stops.benign / {SCALE}.0", "Score for: tolerated even in both copies"),
    "p_recessive": (float, f"stops.recessive / {SCALE}.0", "Score for: causes disease when both copies are lost"),
    "p_dominant": (float, f"stops.dominant / {SCALE}.0", "Score for: causes disease in one copy"),
    "prediction": (str, _choice("stops.prediction", CLASSES), "benign, recessive or dominant"),
    "confidence": (str, _choice("stops.confident", CONFIDENCES), "high or low"),
    "inheritance": (str, "genes.inheritance", "How loss of the gene's function causes disease, by ClinGen and G2P"),
    "flags": (str, "flag_sets.flags", "Cautions, comma-separated"),
    "consequence": (str, "'stop_gained'", "stop_gained, frameshift, splice_donor or splice_acceptor"),
    "hgvs_p": (str, f"'p.' || {_RESIDUE} || stops.protein_position || 'Ter'", "The protein change"),
    "protein_position": (int, "stops.protein_position", "Number of the first residue that changes"),
    "protein_length": (int, "transcripts.protein_length", "Residues in the reference protein"),
    "exon": (int, "stops.exon", "Number of the exon that is hit, from the 5' end"),
    "exons": (int, "transcripts.exons", "Exons in the transcript"),
    "nmd": (int, "stops.nmd", "1 if nonsense-mediated decay is expected, else 0"),
    "refseq": (str, "transcripts.refseq", "The transcript's RefSeq accession, where MANE gives one"),
    "clinvar": (str, "stops.clinvar", "ClinVar's assertion on this very allele"),
    "allele_frequency": (float, "stops.allele_frequency", "Frequency of this very allele in gnomAD"),
}
SCORE_COLUMNS = {name: Column(name, _SCORES[name][0], _SCORES[name][2]) for name in ScoreRow._fields}
SCORES_VIEW = f"""SELECT {", ".join(f"{_SCORES[name][1]} AS {name}" for name in ScoreRow._fields)}
FROM stops
CROSS JOIN genes ON genes.id = stops.gene
CROSS JOIN transcript_sets ON transcript_sets.id = stops.transcript_set
CROSS JOIN transcripts ON transcripts.id = transcript_sets.transcript
CROSS JOIN flag_sets ON flag_sets.id = stops.flag_set"""
"""`CROSS JOIN` makes SQLite read `stops` first, by its key, so that rows come in the order of the genome."""
_TSV_ROW = "\t".join({"p_": "%.4f"}.get(name[:2], "%s") for name in ScoreRow._fields)


def tsv_line(row: tuple[object, ...]) -> str:
    """A row of the scores as text, without its line end."""
    return _TSV_ROW % tuple([MISSING if cell is None else cell for cell in row])
