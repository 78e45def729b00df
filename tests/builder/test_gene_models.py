"""Gene models and sequence come out the same from every dialect of GTF, GFF3 and FASTA."""

import gzip
import random
import re
from dataclasses import asdict, replace

import numpy as np
import pysam
import pytest
from genomes import Chromosome, gene, random_gene, read_gene_models

from aloft_builder.genes import gtf
from aloft_builder.genes.fasta import Genome
from aloft_builder.genes.gene_models import coding_transcripts, gene_models, with_codons_from_genome
from aloft_builder.genes.mane import load_gene_models
from aloft_builder.genes.sequence_checks import with_sequence_flags
from aloft_builder.sources import Sources, genome_files
from aloft_builder.sources.streams import text_blocks
from aloft_core.errors import SourceError
from aloft_core.flags import Flag
from aloft_core.genes.genome import CONTIGS, ORIGIN, SLOT, Assembly

GRCH37, GRCH38 = Assembly


def read(gtf_path, genome, assembly=GRCH38):
    genome = genome if isinstance(genome, Genome) else Genome(genome, assembly)
    coding = with_codons_from_genome(coding_transcripts(gtf_path, list(genome.lengths)), genome, assembly)
    models = gene_models(coding, assembly)
    return with_sequence_flags(models, genome.around_exons(models))


def differences(one, other):
    ours, theirs = asdict(one), asdict(other)
    return [
        f"{table}.{name}"
        for table in ours
        for name in ours[table]
        if not np.array_equal(ours[table][name], theirs[table][name])
    ]


def written(folder, name, text):
    path, data = folder / name, text if isinstance(text, bytes) else text.encode()
    path.write_bytes(gzip.compress(data, 1) if name.endswith(".gz") else data)
    return path


@pytest.fixture(scope="module")
def chromosome(tmp_path_factory):
    rng = random.Random(6)
    genes = [random_gene(rng, incomplete=0.2) for _ in range(60)]
    # From a GFF3 of Ensembl's, nobody could tell that a CDS which happens to begin with ATG is incomplete.
    genes = [each for each in genes if each.has_start or not each.exons[0].startswith("ATG")]
    genes[1] = replace(genes[1], biotype="nonsense_mediated_decay")
    genes.append(gene(["cc ATG GCC TGA GC", "C AAA TAA cc"], selenocysteines=(2,), gene_name="GPX4"))
    named = [replace(each, name=f"ENST{n:011}", gene_name=each.gene_name or f"S{n}") for n, each in enumerate(genes)]
    chromosome = Chromosome(tmp_path_factory.mktemp("chromosome"), named, "7")
    chromosome.gtf.write_text(
        re.sub(r'"G_\w+"; transcript_id "ENST(\d+)', r'"ENSG\1"; transcript_id "ENST\1', chromosome.gtf.read_text())
    )
    chromosome.models = read(chromosome.gtf, chromosome.fasta)
    return chromosome


def rows_of(text):
    for line in text.splitlines():
        *fields, attributes = line.split("\t")
        pairs = re.findall(r'(\w+) "([^"]*)"', attributes)
        yield fields, dict(pairs) | {"tag": ",".join(value for name, value in pairs if name == "tag")}


def as_gff3_rows(text):
    """A GFF3's CDS includes the stop codon. Where that has an exon to itself, it is a CDS row of its own."""
    rows = list(rows_of(text))
    cds = {}
    for fields, about in rows:
        if fields[2] == "CDS":
            cds.setdefault(about["transcript_id"], []).append(fields)
    for fields, about in list(rows):
        if fields[2] == "stop_codon":
            start, end = int(fields[3]), int(fields[4])
            touching = [f for f in cds[about["transcript_id"]] if int(f[4]) + 1 == start or int(f[3]) - 1 == end]
            for each in touching:
                each[3:5] = str(min(start, int(each[3]))), str(max(end, int(each[4])))
            if not touching:
                rows.append(([*fields[:2], "CDS", *fields[3:]], about))
    return rows


def gencode_gff3(text):
    lines = ["##gff-version 3"]
    for fields, about in as_gff3_rows(text):
        parent = about["gene_id" if fields[2] == "transcript" else "transcript_id"]
        fields[2] = fields[2].replace("Selenocysteine", "stop_codon_redefined_as_selenocysteine")
        attributes = ";".join(f"{name}={value}" for name, value in {"Parent": parent, **about}.items() if value)
        lines.append("chr" + "\t".join([*fields, attributes]))
    return "\n".join(lines) + "\n"


def ensembl_gff3(text):
    """It has no codons and no tags for incomplete ends, and only a gene's own row has its name."""
    lines = ["##gff-version 3", "#!genome-build GRCh38.p13", "7\tGRCh38\tchromosome\t1\t9999\t.\t.\t.\tID=chromosome:7"]
    for fields, about in as_gff3_rows(text):
        gene_id, transcript = about["gene_id"], about.get("transcript_id")
        if fields[2] == "transcript":
            biotype = about.get("transcript_type") or about["transcript_biotype"]
            name = f"Name={about['gene_name']};" if "gene_name" in about else ""
            lines += [
                "###",
                "\t".join([*fields[:2], "gene", *fields[3:], f"ID=gene:{gene_id};{name}gene_id={gene_id};version=2"]),
                "\t".join([*fields[:2], "mRNA", *fields[3:], f"ID=transcript:{transcript};Parent=gene:{gene_id};"])
                + f"Name=X-201;biotype={biotype};tag=basic;transcript_id={transcript};version=1",
            ]
        elif fields[2] in ("exon", "CDS"):
            protein = f";protein_id={about['protein_id']}" if "protein_id" in about else ""
            lines.append("\t".join([*fields, f"Parent=transcript:{transcript}{protein}"]))
    return "\n".join(lines) + "\n"


def ensembl_75(text):
    return re.sub(r'\ttest(\t.*)transcript_type "(\w+)"; ', r"\t\2\1", text)


def shuffled(text):
    lines = text.splitlines(keepends=True)
    return "".join(random.Random(1).sample(lines, len(lines)))


GENE_DIALECTS = {
    "ensembl": lambda text: "#!genome-build GRCh38\n" + text.replace("transcript_type", "transcript_biotype"),
    "ensembl 75": ensembl_75,
    "gencode": lambda text: re.sub(r"(?m)^7", "chr7", re.sub(r"(ENS[GT]\d+)", r"\1.12", text)),
    "gencode 19": lambda text: text.replace('"; ', '";  '),
    "lift37": lambda text: "#gff-version 3\n" + re.sub(r"(ENS[GT]\d+)", r"\1.4_7", text).replace('"', ""),
    "gencode gff3": gencode_gff3,
    "ensembl gff3": ensembl_gff3,
    "gff3 with its sequence": lambda text: gencode_gff3(text) + "##FASTA\n>chr7\nACGT\n",
    "no transcript rows": lambda text: re.sub(r".*\ttranscript\t.*\n", "", text),
    "any order": shuffled,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "empty rows": lambda text: text.replace("\n", "\n\n \n", 5) + "\t" * 8 + "\n",
    "spaces for tabs": lambda text: text.replace("\t", "   "),
    "no last line end": str.rstrip,
    "patches": lambda text: re.sub(r"(?m)^7", "HG7_PATCH", text) + text + re.sub(r"(?m)^7", "8", text),
}


@pytest.mark.parametrize("dialect", GENE_DIALECTS)
def test_every_dialect_gives_the_same_models(chromosome, dialect, tmp_path):
    path = written(tmp_path, "genes.txt.gz", GENE_DIALECTS[dialect](chromosome.gtf.read_text()))
    assert differences(read(path, chromosome.fasta), chromosome.models) == []


def test_a_build_reads_a_gff3s_codons_from_the_genome(chromosome, tmp_path):
    path = written(tmp_path, "genes.gff3", ensembl_gff3(chromosome.gtf.read_text()))
    sources = Sources.load(GRCH38, paths={"gtf": path, "fasta": chromosome.fasta})
    transcripts = load_gene_models(sources, ["7"], Genome(chromosome.fasta, GRCH38)).transcripts
    assert transcripts.has_stop.tolist() == [each.has_stop for each in chromosome.genes]
    assert transcripts.flags[-1] & Flag.SELENOPROTEIN


def test_models_say_what_the_genes_were_made_with(chromosome):
    transcripts = chromosome.models.transcripts
    assert transcripts.id.tolist() == [each.name for each in chromosome.genes]
    assert transcripts.has_start.tolist() == [each.has_start for each in chromosome.genes]
    assert transcripts.has_stop.tolist() == [each.has_stop for each in chromosome.genes]
    assert transcripts.residues.tolist() == [(len(g.coding) - g.phase) // 3 - g.has_stop for g in chromosome.genes]
    assert np.flatnonzero(transcripts.flags & Flag.NMD_BIOTYPE).tolist() == [1]
    assert np.flatnonzero(transcripts.flags & Flag.SELENOPROTEIN).tolist() == [len(transcripts.id) - 1]
    assert not (transcripts.flags & (Flag.INTERNAL_STOP | Flag.FRAME_GAP)).any()


@pytest.mark.parametrize("dialect", ["patches", "ensembl gff3"])
def test_blocks_may_end_anywhere(chromosome, dialect, tmp_path, monkeypatch):
    monkeypatch.setattr(gtf, "_BLOCK", 3000)
    monkeypatch.setattr(genome_files, "_BLOCK", 100)
    path = written(tmp_path, "genes.gtf", GENE_DIALECTS[dialect](chromosome.gtf.read_text()))
    assert differences(read(path, chromosome.fasta), chromosome.models) == []


def wrapped(bases, width=70, end="\n"):
    return "".join(bases[start : start + width] + end for start in range(0, len(bases), width))


FASTA_DIALECTS = {
    "chr": lambda bases: ">chr7 7\n" + wrapped(bases),
    "soft-masked": lambda bases: ">7 dna_sm:chromosome\n" + wrapped(bases[:900].lower() + bases[900:]),
    "one line": lambda bases: ">7\n" + bases,
    "windows": lambda bases: "\ufeff>7\r\n" + wrapped(bases, end="\r\n") + "\r\n",
    "scaffolds": lambda bases: f">chr7_gl000195_random\nACGT\n>chr7\n{wrapped(bases)}>GL000191.1\nAC\n>8\n",
    "sign in a header": lambda bases: ">7 with C>T undone\n" + wrapped(bases),
}


@pytest.mark.parametrize("dialect", FASTA_DIALECTS)
@pytest.mark.parametrize("packing", ["plain", "gzip", "bgzf and indexed"])
def test_every_fasta_gives_the_same_sequence(chromosome, dialect, packing, tmp_path):
    path = written(tmp_path, "g.fa.gz" if packing == "gzip" else "g.fa", FASTA_DIALECTS[dialect](chromosome.bases))
    if packing.startswith("bgzf"):
        pysam.tabix_compress(str(path), str(path := tmp_path / "g.fa.bgz"))
        (tmp_path / "g.fa.bgz.fai").write_text("a stale index is never read\n")
    before = sorted(tmp_path.iterdir())
    genome = Genome(path, GRCH38)
    sequence = genome.around_exons(chromosome.models)
    assert genome.lengths == {"7": len(chromosome.bases)}
    assert len(sequence.spans) > 0
    for start, end in zip(sequence.spans.start.tolist(), sequence.spans.end.tolist(), strict=True):
        assert sequence.text(start, end) == chromosome.bases[start % SLOT : end % SLOT]
    assert sorted(tmp_path.iterdir()) == before, "the folder may be read-only"


def test_unknown_bases_stay_unknown_across_blocks(chromosome, tmp_path, monkeypatch):
    monkeypatch.setattr(genome_files, "_BLOCK", 100)
    bases = chromosome.bases[:150] + "N" * 400 + "R" + chromosome.bases[551:]
    genome = Genome(written(tmp_path, "g.fa", ">7\n" + wrapped(bases)), GRCH38)
    text = genome.around_exons(chromosome.models).text(ORIGIN["7"] + 120, ORIGIN["7"] + 700)
    assert text == bases[120:700].replace("R", "N")


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda bases: f">7\nACGTA{bases}\n", "different assemblies: on chromosome 7, only"),
        (lambda bases: f">7\n{bases[:999]}\n", "reach past the end of chromosome 7"),
        (lambda bases: f">7\n{bases}\n>chr7\n{bases}\n", "chromosome 7 twice"),
        (lambda bases: f">scaffold_7\n{bases}\n", "not a FASTA with a chromosome named like"),
        (lambda bases: "<html>Not found</html>", "not a FASTA"),
        (lambda bases: "", "not a FASTA"),
        (lambda bases: gzip.compress(f">7\n{bases}\n".encode())[:-50], "cannot read"),
        (lambda bases: f">8\n{bases}\n", "no coding transcript on chromosome 8"),
        (lambda bases: f">21\n{'N' * GRCH37.lengths['21']}\n", "is GRCh37, not GRCh38"),
        (lambda bases: f">chrM\n{'A' * 16571}\n", "hg19's mitochondrion"),
    ],
)
def test_a_wrong_fasta_is_refused_with_the_reason(chromosome, change, complaint, tmp_path):
    with pytest.raises(SourceError, match=complaint):
        read(chromosome.gtf, written(tmp_path, "g.fa", change(chromosome.bases)))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda text: "", "no coding transcript"),
        (lambda text: "<html>Not found</html>\n", "cannot be read as GTF or GFF3"),
        (lambda text: bytes(range(256)) * 9, "cannot be read as GTF or GFF3"),
        (lambda text: gzip.compress(text.encode())[:-50], "cannot read"),
        (lambda text: text.replace("\t121\t", "\tx\t"), "cannot be read as GTF or GFF3"),
        (lambda text: text.replace("\t121\t", "\t\t"), "cannot be read as GTF or GFF3"),
        (lambda text: re.sub(r".*\texon\t.*\n", "", text), "a CDS without exons"),
        (lambda text: text + text, "exons that overlap"),
        (lambda text: text.replace("transcript_id", "isoform"), "a CDS without a transcript_id"),
    ],
)
def test_wrong_gene_models_are_refused_with_the_reason(chromosome, change, complaint, tmp_path):
    with pytest.raises(SourceError, match=complaint) as refusal:
        read(written(tmp_path, "genes.gtf", change(chromosome.gtf.read_text())), chromosome.fasta)
    assert str(refusal.value).isprintable()


def test_a_pseudoautosomal_gene_counts_once_even_under_one_id(tmp_path):
    on_x, on_y = (replace(gene("ATG CAA TAA", name="T"), start=20_000).gtf(contig) for contig in "XY")
    beyond = replace(gene("ATG CAA TAA", name="U"), start=5_000_000).gtf
    models = read_gene_models(written(tmp_path, "g.gtf", "".join([*on_y, *on_x, *beyond("X"), *beyond("Y")])), GRCH38)
    assert models.transcripts.id.tolist() == ["T", "U", "U_Y"]
    assert [CONTIGS[slot] for slot in models.genes.end // SLOT] == ["X", "X", "Y"]
    assert (models.transcripts.flags & Flag.PSEUDOAUTOSOMAL > 0).tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("name", "assembly", "symbol"),
    [
        ("gencode.v19.annotation.gtf.gz", GRCH37, "DEFB125"),
        ("gencode19_par_mt/gencode.v19.annotation.gtf.gz", GRCH37, "PLCXD1"),
        ("gencode.v43.annotation.gtf.gz", GRCH38, "PAK5"),
        ("gencode.v49lift37.annotation.gtf.gz", GRCH37, "PPP4R3B"),
        ("gencode.v50.annotation.gtf.gz", GRCH38, "PPP4R3B"),
    ],
)
def test_the_publishers_own_files(shared, name, assembly, symbol):
    path = shared / "publisher-layouts" / name
    lengths = {}
    for fields, about in rows_of(
        "".join(re.findall(r"(?m)^chr[^Y].*\tCDS\t.*\n", gzip.decompress(path.read_bytes()).decode()))
    ):
        transcript = about["transcript_id"].partition(".")[0]
        lengths[transcript] = lengths.get(transcript, 0) + int(fields[4]) - int(fields[3]) + 1
    models = read_gene_models(path, assembly)
    transcripts = models.transcripts
    assert sorted(transcripts.id.tolist()) == sorted(lengths)
    coding = np.array([lengths[each] for each in transcripts.id.tolist()])
    assert transcripts.residues.tolist() == ((coding - transcripts.phase) // 3).tolist()
    assert models.genes.symbol.tolist().count(symbol) == 1
    assert all(re.fullmatch(r"ENSG\d{11}", each) for each in models.genes.id)


@pytest.fixture(scope="module")
def chr18(shared, tmp_path_factory):
    """Ensembl 107's GTF of one real chromosome, its models, and its sequence."""
    blocks = text_blocks(shared / "reference/ensembl107.GRCh38.gtf.gz", 1 << 22)
    text = b"".join(b"".join(re.findall(rb"(?m)^18\t.*\n", block)) for block in blocks if b"\n18\t" in block).decode()
    genome = Genome(shared / "reference/GRCh38.chr18_M.fa.gz", GRCH38, ["18"])
    return text, read(written(tmp_path_factory.mktemp("chr18"), "18.gtf", text), genome), genome


def agreement(one, other):
    """Of the transcripts in both, how many there are, and the share with the same coding sequence and flags."""
    _, ours, theirs = np.intersect1d(one.transcripts.id, other.transcripts.id, return_indices=True)
    same = [
        getattr(one.transcripts, name)[ours] == getattr(other.transcripts, name)[theirs]
        for name in ("residues", "cds_start", "phase", "has_start", "has_stop", "flags")
    ]
    return len(ours), np.all(same, axis=0).mean()


def test_gencodes_real_gff3_agrees_with_the_next_releases_gtf(shared, chr18):
    _, models, genome = chr18
    shared_transcripts, same = agreement(read(shared / "reference/gencode.v40.chr18.gff3.gz", genome), models)
    assert shared_transcripts > 0.95 * len(models.transcripts.id)
    assert same > 0.99


def test_real_genes_lose_little_in_ensembls_gff3(chr18, tmp_path):
    text, models, genome = chr18
    shared_transcripts, same = agreement(read(written(tmp_path, "18.gff3", ensembl_gff3(text)), genome), models)
    assert shared_transcripts == len(models.transcripts.id)
    assert same > 0.99
