"""A synthetic release whose genes all have one sequence, and VCFs on it, for the tests of the report."""

from dataclasses import replace

from genomes import Chromosome, gene
from source_files import assertion, tsv, vcf
from toy_build import build, change_database, reseal, toy_sources

PLAIN = gene(["cc ATG GCC CAA GCC CGA GCC TGG GCC CAG GTA AGC GCC C", "AA GCC GCC CAA GCC GCC TAA cc"])
FIRST, SECOND, THIRD, SPLIT = ((index, "C", "T") for index in (8, 14, 26, 38))
"""Stops, as changes of the unspliced transcript. The codon of the last one spans the intron."""
KNOWN_STOP, KNOWN_IN_FRAME = (73, "C", "T"), (16, "AGCC", "A")
"""Pathogenic in ClinVar, in the genes of `IN_CLINVAR`."""
IN_CLINVAR = ("recessive", "tolerated")

_GENES = {
    "2": {
        "recessive": PLAIN,
        "haploinsufficient": PLAIN,
        "tolerated": PLAIN,
        "dominant": PLAIN,
        "reverse": replace(PLAIN, strand="-"),
        "outer": PLAIN,
    },
    "X": {"x": PLAIN, "x_linked": PLAIN, "filler": replace(PLAIN, introns=["GT" + "C" * 10_000 + "AG"]), "par": PLAIN},
    "Y": {"y": PLAIN},
    "MT": {"mt": PLAIN},
}
_PREDICTIONS = {"tolerated": 0, "haploinsufficient": 0, "x_linked": 0, "dominant": 2}
_WIDEST = 7


class Toy:
    """The predictions for its stops are set by hand, so that no test depends on the model. Most are recessive."""

    def __init__(self, folder, dominant_too=(99,)):
        self.genes, fasta, gtf = {}, "", ""
        for contig, genes in _GENES.items():
            named = [
                replace(g, name=f"T{contig}x{n}", gene_name=f"G{contig}x{n}") for n, g in enumerate(genes.values())
            ]
            if contig == "2":
                start = Chromosome(folder, named, contig).genes[-1].start
                named.append(replace(PLAIN, name="T2x6", gene_name="G2x6", start=start))
            chromosome = Chromosome(folder, named, contig)
            fasta, gtf = fasta + chromosome.fasta.read_text(), gtf + chromosome.gtf.read_text()
            self.genes |= {n: (contig, each) for n, each in zip([*genes, "inner"], chromosome.genes, strict=False)}
        known = [
            (*self.allele(name, each), assertion()) for name in IN_CLINVAR for each in (KNOWN_IN_FRAME, KNOWN_STOP)
        ]
        dosage = tsv(
            ("symbol", "haploinsufficiency"), *((self.symbol(n), 3) for n in ("haploinsufficient", "x_linked"))
        )
        texts = {"fasta": fasta, "gtf": gtf, "clinvar": vcf(*known), "clingen_dosage": dosage}
        texts["clingen_validity"] = tsv(
            ("symbol", "hgnc_id", "disease", "inheritance", "classification"),
            *(("G", f"HGNC:{number}", "d", "AD", "Definitive") for number in dominant_too),
        )
        self.release = folder / "release"
        build(toy_sources(folder / "sources", _WIDEST, tuple(_GENES), **texts), self.release, workers=1)
        of_gene = (
            "UPDATE stops SET prediction = {} WHERE clinvar IS NULL AND gene = (SELECT id FROM genes WHERE gene = '{}')"
        )
        changes = (of_gene.format(code, self.symbol(name)) for name, code in _PREDICTIONS.items())
        change_database(self.release, ";".join(["UPDATE stops SET prediction = 1", *changes]))
        reseal(self.release)

    def symbol(self, name):
        return self.genes[name][1].gene_name

    def allele(self, name, change):
        contig, each = self.genes[name]
        position, ref, alt = each.allele(*change)
        return contig, position + 1, ref, alt

    def name(self, name, change):
        return ":".join(map(str, self.allele(name, change)))

    def record(self, name, change, *calls, keys="GT", filters="PASS", info=".", id=".", alt="{}", chrom="{}"):
        """`alt` and `chrom` are patterns around the true ones."""
        contig, pos, ref, base = self.allele(name, change)
        return chrom.format(contig), pos, id, ref, alt.format(base), ".", filters, info, *([keys, *calls] * bool(calls))


def write_vcf(path, records, samples=("P",)):
    columns = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", *(["FORMAT", *samples] * bool(samples))]
    path.write_text("##fileformat=VCFv4.2\n" + tsv(columns, *records), encoding="utf-8")
    return path
