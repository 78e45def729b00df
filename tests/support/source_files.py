"""Small synthetic sources and gene models, for the tests of the readers and of what is made from them."""

import pytest
from genomes import read_gene_models

from aloft_builder.sources import Sources
from aloft_core.genes.genome import Assembly

HGNC_HEADER = "hgnc_id\tgene_id\tsymbol\tname\tprevious\taliases\tgroups\tuniprot\tomim\n"


def local_sources(folder, assembly="GRCh38", **files):
    """Only the given sources, so that nothing can be downloaded. Each is a path, or the text of a file."""
    paths = {}
    for name, content in files.items():
        paths[name] = folder / f"{name}.txt" if isinstance(content, str) else content
        if isinstance(content, str):
            paths[name].write_text(content, newline="")
    sources = Sources.load(assembly, paths=paths)
    return Sources(sources.assembly, {name: sources[name] for name in paths})


def tsv(*rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def vcf(*rows):
    """From rows of chrom, pos, ref, alt and INFO, and FILTER if it is not PASS. IDs count from 1."""
    header = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
    return header + tsv(
        *(
            (chrom, pos, number, ref, alt, ".", *(filters or ["PASS"]), info)
            for number, (chrom, pos, ref, alt, info, *filters) in enumerate(rows, 1)
        )
    )


def assertion(significance="Pathogenic", status="criteria_provided,_single_submitter", consequence="nonsense"):
    return f"CLNSIG={significance};CLNREVSTAT={status};MC=SO:1|{consequence};GENEINFO=G:1"


def isoform(name, exons, *, gene="ENSG1", strand="+", contig="1", utr=0, phase=0):
    """GTF rows for 0-based exons that code from base `utr` on. The last three bases are the stop."""
    bases = [base for start, end in exons for base in range(start, end)][:: 1 if strand == "+" else -1]
    attributes = (
        f'gene_id "{gene}"; transcript_id "{name}"; gene_name "{gene}"; '
        f'transcript_type "protein_coding"; protein_id "{name.replace("ENST", "ENSP")}";'
    )
    rows = [("exon", start, end, ".") for start, end in exons]
    for feature, part in ("CDS", bases[utr:-3]), ("start_codon", bases[utr : utr + 3]), ("stop_codon", bases[-3:]):
        for start, end in exons:
            if inside := [base for base in part if start <= base < end]:
                rows.append((feature, min(inside), max(inside) + 1, (phase - part.index(inside[0])) % 3))
    return tsv(*((contig, "test", kind, start + 1, end, ".", strand, at, attributes) for kind, start, end, at in rows))


def gene_models(folder, *isoforms):
    path = folder / "genes.gtf"
    path.write_text("".join(isoforms))
    return read_gene_models(path, Assembly.GRCH38)


def big_file(path, lengths, rows):
    """A bigWig or bigBed, by its suffix, as another program writes it."""
    pytest.importorskip("pybigtools").open(str(path), "w").write(lengths, rows)
    return path
