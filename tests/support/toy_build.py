"""A synthetic genome with every source that a build needs, so that a release takes about a second."""

import json
import random
import sqlite3
from contextlib import closing
from dataclasses import replace

from genomes import Chromosome, gene, random_gene
from source_files import HGNC_HEADER, assertion, tsv, vcf

from aloft_builder.release.build import build_release
from aloft_builder.sources import Sources
from aloft_builder.sources.manifest import Role, manifest
from aloft_core.genes.genome import Assembly
from aloft_schema.release.manifest import describe_file, release_id

CONSTRAINT = "pLI pRec pNull oe_lof_upper oe_lof oe_mis oe_mis_pphen mis_z cds_length num_coding_exons gene_length"
KNOWN = gene("cc ATG CAA TGG GCC AAA CGA TAA cc")
"""The first gene of chromosome 2. ClinVar calls its first stop, 2:126:C:T, pathogenic."""


def toy_sources(folder, genes=4, contigs=("2", "10", "X"), **texts):
    """Write the sources, of which any may be given as text, and return the file for `--sources`."""
    folder.mkdir(exist_ok=True)
    fasta, gtf, symbols = "", "", []
    for contig in contigs:
        rng = random.Random(contig)
        drawn = [KNOWN, *(random_gene(rng) for _ in range(genes - 1))]
        named = [replace(each, name=f"T{contig}x{n}", gene_name=f"G{contig}x{n}") for n, each in enumerate(drawn)]
        isoform = replace(named[0], name=f"T{contig}b", exons=["ccATGCAATGGGCC"], has_stop=False, start=120)
        chromosome = Chromosome(folder, [*named, isoform], contig)
        fasta, gtf = fasta + chromosome.fasta.read_text(), gtf + chromosome.gtf.read_text()
        symbols += [each.gene_name for each in named]
    texts = {"fasta": fasta, "gtf": gtf} | _about(symbols) | texts
    for name, text in texts.items():
        (folder / f"{name}.txt").write_text(text)
    optional = [name for name, source in manifest(Assembly.GRCH38).items() if source.role is not Role.REQUIRED]
    lines = [f'{name}.path = "{name}.txt"' for name in texts] + [f"{n}.use = false" for n in optional if n not in texts]
    (folder / "sources.toml").write_text("\n".join(lines))
    return folder / "sources.toml"


def _about(symbols):
    def numbers(symbol, count):
        rng = random.Random(symbol)
        return [round(rng.random(), 3) for _ in range(count)]

    def each(header, row):
        return tsv(*([header.split()] if header else []), *(row(f"G_{s}", s) for s in symbols))

    def transcript(symbol):
        return "T" + symbol[1:]

    dnds = each("", lambda id_, s: (id_, s, "", "ortholog_one2one", "", *numbers(s, 2), 1))
    return {
        "hgnc": HGNC_HEADER
        + each("", lambda id_, s: (f"HGNC:{symbols.index(s)}", id_, s, "toy", *[""] * 2, "Toys", "", "")),
        "mane": each(
            "gene_id transcript refseq status", lambda id_, s: (id_, transcript(s), f"NM_{s}.1", "MANE Select")
        ),
        "constraint": each(f"gene_id symbol transcript {CONSTRAINT}", lambda id_, s: (id_, s, "T", *numbers(s, 11))),
        "constraint_v4": each("gene_id loeuf s_het", lambda id_, s: (id_, *numbers(s, 2))),
        "dnds_mouse": dnds,
        "dnds_macaque": dnds,
        "expression": tsv(("gene_id", "Liver", "Skin - Sun Exposed (Lower leg)"))
        + each("", lambda id_, s: (id_, *numbers(s, 2))),
        "interactions": each("symbol_a symbol_b", lambda _, s: (s, symbols[symbols.index(s) - 1])),
        "uniprot_ids": each("transcript uniprot", lambda _, s: (transcript(s), f"P{s}")),
        "pfam": each("", lambda _, s: (f"P{s}", 2, 5, 2, 5, "PF1", "Toy_domain")),
        "disorder": each("", lambda _, s: (f"P{s}", 1, 3)),
        "segdups": tsv(("2", 100, 130)),
        "clinvar": vcf(("2", 126, "C", "T", assertion())),
        "clingen_dosage": tsv(("symbol", "haploinsufficiency"), (symbols[1], 3)),
        "clingen_validity": tsv(
            ("symbol", "hgnc_id", "disease", "inheritance", "classification"),
            (symbols[0], "HGNC:0", "d", "AR", "Strong"),
        ),
        "g2p": tsv(
            ("symbol", "hgnc_id", "disease", "confidence", "allelic_requirement", "consequence"),
            (symbols[0], "HGNC:0", "d", "strong", "biallelic_autosomal", "absent gene product"),
        ),
        "dominant_list": tsv((symbols[1],)),
        "recessive_list": tsv((symbols[0],)),
    }


def build(sources, out, **options):
    return build_release(Sources.load("GRCh38", sources), out, **{"workers": 2, "offline": True} | options)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


def change_database(release, sql):
    with closing(sqlite3.connect(release / "aloft.sqlite")) as database:
        database.executescript(sql)


def reseal(release):
    """Make the manifest vouch for changed files, as that of a faulty build would."""
    fields = json.loads((release / "manifest.json").read_text())
    fields["files"] = {name: describe_file(release / name) for name in fields["files"]}
    (release / "manifest.json").write_text(json.dumps(fields | {"id": release_id(fields["files"])}))
