"""GTF and GFF3, in GENCODE's and Ensembl's dialects, read into one table of transcripts and one of their parts."""

import codecs
import re
from collections.abc import Collection, Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from aloft_builder.sources.streams import text_blocks
from aloft_core.errors import SourceError
from aloft_core.genes.genome import ORIGIN, contig_named

_FIELDS = ["contig", "source", "feature", "start", "end", "score", "strand", "phase", "attributes"]
_ENDS = ("start", "end")
_SELENOCYSTEINE = ["Selenocysteine", "stop_codon_redefined_as_selenocysteine"]
_PARTS = pa.array(["exon", "CDS", "start_codon", "stop_codon", *_SELENOCYSTEINE])
_UTRS = pa.array(["UTR", "five_prime_utr", "three_prime_utr", "five_prime_UTR", "three_prime_UTR"])
_BLOCK = 1 << 22
_VERSION = r"^(ENS[A-Z]*\d+)\.\d+(?:_\d+)?"


def read_annotation(path: Path, contigs: Collection[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The transcripts with a CDS on these contigs, and their exons, CDS and codons, as loci.

    A part's `transcript` is its row in the first table. Ensembl's IDs lose their versions.
    """
    blocks = [_split_by_role(rows) for rows in _rows(path, contigs)]
    if not any(len(first_cds) for *_, first_cds in blocks):
        raise no_coding_transcript(path, contigs)
    parts, gene_and_transcript_rows, first_cds = map(pa.concat_tables, zip(*blocks, strict=True))
    transcripts = _transcripts(gene_and_transcript_rows, first_cds)
    return transcripts.reset_index(drop=True), _parts(parts, transcripts.index)


def no_coding_transcript(path: Path, contigs: Collection[str]) -> SourceError:
    where = "" if len(contigs) == len(ORIGIN) else f" on chromosome {', '.join(contigs)}"
    return SourceError(f"{path} has no coding transcript{where}")


def _rows(path: Path, contigs: Collection[str]) -> Iterator[pa.Table]:
    """The rows on the wanted contigs, a block at a time, since a whole file is over a gigabyte of text."""
    for block in text_blocks(path, _BLOCK):
        # A GFF3 may end with its sequence.
        block, ended, _ = block.removeprefix(codecs.BOM_UTF8).partition(b"\n##FASTA")
        if not _is_on_unwanted_contig(block, contigs):
            rows = _parsed(block, path)
            names = pc.dictionary_encode(rows["contig"].combine_chunks())
            ours = [contig_named(name) for name in names.dictionary.to_pylist()]
            origin = pa.array([ORIGIN[name] if name and name in contigs else None for name in ours], pa.int64())
            rows = rows.append_column("origin", origin.take(names.indices))
            yield rows.filter(pc.and_not(pc.is_valid(rows["origin"]), pc.is_in(rows["feature"], _UTRS)))
        if ended:
            return


def _is_on_unwanted_contig(block: bytes, contigs: Collection[str]) -> bool:
    """Whether all lines are on one contig that is not wanted. Finding that out is far quicker than parsing them."""
    name = block[:100].partition(b"\t")[0]
    unwanted = name.isalnum() and contig_named(name.decode()) not in contigs
    return unwanted and not re.search(rb"\n(?!%b\t|#)." % name, block)


def _parsed(block: bytes, path: Path) -> pa.Table:
    def parse(text: bytes) -> pa.Table:
        rows = csv.read_csv(
            pa.py_buffer(b"\n" + text),
            csv.ReadOptions(column_names=_FIELDS, block_size=len(text) + 2, use_threads=False),
            csv.ParseOptions(delimiter="\t", quote_char=False),
            csv.ConvertOptions(column_types=dict.fromkeys(_FIELDS, pa.string()) | dict.fromkeys(_ENDS, pa.int64())),
        )
        if any(rows[field].null_count for field in _ENDS):
            raise pa.ArrowInvalid("a row has no start or no end")
        return rows

    try:
        return parse(block)
    except pa.ArrowInvalid:
        # Comments, empty rows, or tabs that an editor has turned into spaces.
        lines = (line.strip() for line in block.splitlines())
        rows = (line if line.count(b"\t") == 8 else b"\t".join(line.split(None, 8)) for line in lines)
    try:
        return parse(b"\n".join(row for row in rows if not row.startswith(b"#")))
    except pa.ArrowInvalid as error:
        raise SourceError(f"{path} cannot be read as GTF or GFF3: {str(error)[:200]!r}") from None


def _split_by_role(rows: pa.Table) -> tuple[pa.Table, pa.Table, pa.Table]:
    """The parts without their long attributes; the rows of genes and transcripts; and each transcript's first CDS."""
    transcript = pc.coalesce(_identifier(rows, "transcript_id"), "")
    # One dialect gives the two copies of a pseudoautosomal transcript the same ID.
    rows = rows.append_column("transcript", transcript).append_column(
        "key", pc.binary_join_element_wise(pc.cast(rows["origin"], pa.string()), transcript, ":")
    )
    is_part = pc.is_in(rows["feature"], _PARTS)
    cds = rows.filter(pc.equal(rows["feature"], "CDS"))
    return (
        rows.select(["key", "feature", "origin", "strand", "phase", *_ENDS]).filter(is_part),
        rows.filter(pc.invert(is_part)),
        cds.take(pc.index_in(pc.unique(cds["key"]), cds["key"])),
    )


def _attribute(rows: pa.Table, name: str, prefix: str = "") -> pa.ChunkedArray:
    """The value of an attribute in each row, in either syntax. The name is a regular expression."""
    return pc.struct_field(pc.extract_regex(rows["attributes"], rf'\b(?:{name})[ =]+"?{prefix}(?P<value>[^";]+)'), 0)


def _identifier(rows: pa.Table, name: str) -> pa.ChunkedArray:
    """A gene's or transcript's ID. Ensembl's GFF3 gives it to a row's children only as their parent."""
    value = _attribute(rows, name)
    lacking = value.is_null().combine_chunks()
    parent = _attribute(rows.select(["attributes"]).filter(lacking), "Parent", f"{name.removesuffix('_id')}:")
    return pc.replace_with_mask(value, lacking, parent.combine_chunks())


def _unversioned(ids: pa.ChunkedArray) -> pd.Series:
    return pd.Series(pc.replace_substring_regex(ids, _VERSION, r"\1").to_pandas())


def _parts(rows: pa.Table, keys: pd.Index) -> pd.DataFrame:
    transcript = pc.index_in(rows["key"], pa.array(keys, pa.string()))
    parts: pd.DataFrame = rows.drop_columns("key").append_column("transcript", transcript).drop_null().to_pandas()
    return parts.assign(
        feature=parts.feature.replace(_SELENOCYSTEINE[1], _SELENOCYSTEINE[0]).astype("category"),
        strand=_strand(parts.strand),
        phase=(parts.phase == "1") + 2 * (parts.phase == "2").astype("int8"),
        start=parts.origin + parts.start - 1,
        end=parts.origin + parts.end,
    ).drop(columns="origin")


def _strand(signs: pd.Series) -> pd.Series:
    return 1 - 2 * (signs == "-").astype("int8")


def _transcripts(gene_and_transcript_rows: pa.Table, first_cds: pa.Table) -> pd.DataFrame:
    """Each transcript's attributes, from its own row, or else from its first CDS row: a GTF may lack the former."""
    coding = _descriptions(first_cds)
    own = _descriptions(gene_and_transcript_rows.filter(pc.is_in(gene_and_transcript_rows["key"], first_cds["key"])))
    table = own.reindex(coding.index).fillna(coding)
    if (table.id == "").any():
        raise SourceError("the gene models have a CDS without a transcript_id: use GENCODE's or Ensembl's dialect")
    # Ensembl's GFF3 names a gene only on the gene's own row.
    genes = gene_and_transcript_rows.filter(pc.ends_with(gene_and_transcript_rows["feature"], "gene"))
    names = pd.Series(_attribute(genes, "Name").to_numpy(), _unversioned(_identifier(genes, "gene_id")))
    symbol = table.symbol.fillna(table.gene_id.map(names[~names.index.duplicated()]))
    gene_id = table.gene_id.fillna(table.id)
    return table.assign(
        gene_id=gene_id,
        symbol=symbol.fillna(gene_id),
        protein_id=table.protein_id.fillna(""),
        biotype=table.biotype.fillna("protein_coding"),
        strand=coding.strand,
    )


def _descriptions(rows: pa.Table) -> pd.DataFrame:
    """The attributes of the first row with each key."""

    def tagged(text: str) -> pd.Series:
        return pd.Series(pc.match_substring_regex(rows["attributes"], text).to_pandas(), dtype="boolean")

    # Ensembl 75 has the transcript's biotype in the source column.
    source = pd.Series(rows["source"].to_pandas())
    in_source = source.where(source.str.contains("_(?:coding|decay|gene|pseudogene)$"))
    table = pd.DataFrame(
        {
            "id": _unversioned(rows["transcript"]),
            "gene_id": _unversioned(_identifier(rows, "gene_id")),
            "symbol": _attribute(rows, "gene_name").to_pandas(),
            "protein_id": _unversioned(_attribute(rows, "protein_id")),
            "biotype": _attribute(rows, "transcript_type|transcript_biotype|biotype").to_pandas().fillna(in_source),
            "strand": _strand(rows["strand"].to_pandas()),
            "start_not_found": tagged("cds_start_NF"),
            "end_not_found": tagged("cds_end_NF"),
            "gff3": tagged("Parent="),
        }
    ).set_axis(pd.Index(rows["key"].to_pandas()))
    return table[~table.index.duplicated()]
