"""GTF and GFF3, in GENCODE's and Ensembl's dialects, read into one table of transcripts and one of their parts."""

from collections.abc import Collection, Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from xopen import xopen

from aloft_core.errors import SourceError
from aloft_core.genome import ORIGIN, contig_named

_FIELDS = ["contig", "source", "feature", "start", "end", "score", "strand", "phase", "attributes"]
_SELENOCYSTEINE = ["Selenocysteine", "stop_codon_redefined_as_selenocysteine"]
_PARTS = pa.array(["exon", "CDS", "start_codon", "stop_codon", *_SELENOCYSTEINE])
_OF_NO_USE = pa.array(["UTR", "five_prime_utr", "three_prime_utr", "five_prime_UTR", "three_prime_UTR"])
_VERSION = r"^(ENS[A-Z]*\d+)\.\d+(?:_\d+)?"


def read_annotation(path: Path, contigs: Collection[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The transcripts with a CDS on these contigs, and their exons, CDS and codons, as loci.

    A part's `transcript` is its row in the first table. Ensembl's IDs lose their versions.
    """
    try:
        rows = pa.concat_tables(_rows(path, contigs))
    except (OSError, EOFError, ValueError, pa.ArrowException) as error:
        raise SourceError(f"{path} cannot be read as GTF or GFF3: {error}") from None
    is_part = pc.is_in(rows["feature"], _PARTS)
    of_parts, described = rows.filter(is_part), rows.filter(pc.invert(is_part))
    parts = _parts(of_parts)
    coding = parts[parts.feature == "CDS"].drop_duplicates("transcript").set_index("transcript")
    if coding.empty:
        raise SourceError(f"{path} has no coding transcript on contig {', '.join(contigs)}")
    transcripts = _transcripts(described, of_parts.take(coding.row.to_numpy()), coding)
    parts["transcript"] = transcripts.index.get_indexer(pd.Index(parts.transcript))
    return transcripts.reset_index(names="id"), parts[parts.transcript >= 0].drop(columns="row")


def _rows(path: Path, contigs: Collection[str]) -> Iterator[pa.Table]:
    """The rows on the wanted contigs, a block at a time, since a whole file is over a gigabyte of text."""
    with xopen(path, "rb", threads=0) as file:
        for batch in csv.open_csv(
            file,
            csv.ReadOptions(column_names=_FIELDS, block_size=1 << 24, use_threads=False),
            csv.ParseOptions(
                delimiter="\t",
                quote_char=False,
                invalid_row_handler=lambda row: "skip" if row.text.startswith("#") or not row.text.strip() else "error",
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(_FIELDS, pa.string())),
        ):
            names = pc.dictionary_encode(batch["contig"])
            ours = [contig_named(name) for name in names.dictionary.to_pylist()]
            origin = pa.array([ORIGIN[name] if name and name in contigs else None for name in ours], pa.int64())
            rows = pa.table(batch).append_column("origin", origin.take(names.indices))
            yield rows.filter(pc.and_not(pc.is_valid(rows["origin"]), pc.is_in(rows["feature"], _OF_NO_USE)))


def _attribute(rows: pa.Table, *names: str, prefix: str = "") -> pd.Series:
    """The value of the first of these attributes that each row has, in either syntax."""
    patterns = (rf'\b{name}[ =]+"?{prefix}(?P<value>[^";]+)' for name in names)
    values = pc.coalesce(*(pc.struct_field(pc.extract_regex(rows["attributes"], p), 0) for p in patterns))
    return pd.Series(values.to_pandas())


def _identifier(rows: pa.Table, name: str) -> pd.Series:
    """A gene's or transcript's ID. Ensembl's GFF3 gives it to a row's children only as their parent."""
    kind = name.removesuffix("_id")
    value = _attribute(rows, name)
    if value.isna().any():
        value = value.fillna(_attribute(rows, "Parent", prefix=f"{kind}:"))
    codes, distinct = pd.factorize(value.fillna(""))
    return pd.Series(distinct.str.replace(_VERSION, r"\1", regex=True).take(codes))


def _parts(rows: pa.Table) -> pd.DataFrame:
    origin = rows["origin"].to_numpy()
    try:
        start, end = (pc.cast(rows[field], pa.int64()).to_numpy() for field in ("start", "end"))
    except pa.ArrowInvalid as error:
        raise SourceError(f"a start or end in the gene models is not a number: {error}") from None
    parts = rows.select(["feature", "strand", "phase"]).to_pandas()
    parts["feature"] = parts.feature.replace(_SELENOCYSTEINE[1], _SELENOCYSTEINE[0])
    parts["strand"] = 1 - 2 * (parts.strand == "-").astype("int8")
    parts["phase"] = (parts.phase == "1") + 2 * (parts.phase == "2").astype("int8")
    # The origin keeps apart the copies of a pseudoautosomal transcript, which one dialect names alike.
    transcript = _identifier(rows, "transcript_id")
    on_y = origin == ORIGIN["Y"]
    transcript[on_y & transcript.isin(transcript[origin == ORIGIN["X"]].unique().tolist())] += "_PAR_Y"
    located: pd.DataFrame = parts.assign(transcript=transcript, start=origin + start - 1, end=origin + end)
    return located.assign(row=range(len(located)))


def _transcripts(described: pa.Table, first_cds: pa.Table, coding: pd.DataFrame) -> pd.DataFrame:
    """What a transcript's own row says of it, and else its first CDS row, since a GTF need not have the former."""
    own = _descriptions(described).drop_duplicates("transcript").set_index("transcript")
    table = own.reindex(coding.index).fillna(_descriptions(first_cds).set_axis(coding.index))
    # Ensembl's GFF3 names a gene only on the gene's own row.
    genes = described.filter(pc.ends_with(described["feature"], "gene"))
    names = pd.Series(_attribute(genes, "Name").to_numpy(), _identifier(genes, "gene_id"))
    symbol = table.symbol.fillna(table.gene_id.map(names[~names.index.duplicated()]))
    gene_id = table.gene_id.fillna(pd.Series(table.index, table.index))
    return table.assign(
        gene_id=gene_id,
        symbol=symbol.fillna(gene_id),
        protein_id=table.protein_id.fillna(""),
        biotype=table.biotype.fillna("protein_coding"),
        strand=coding.strand,
    )


def _descriptions(rows: pa.Table) -> pd.DataFrame:
    def tagged(pattern: str) -> pd.Series:
        return pd.Series(pc.match_substring_regex(rows["attributes"], pattern).to_pandas(), dtype="boolean")

    # Ensembl 75 has the transcript's biotype where others name their source.
    source = pd.Series(rows["source"].to_pandas())
    in_source = source.where(source.str.contains("_(?:coding|decay|gene|pseudogene)$"))
    return pd.DataFrame(
        {
            "transcript": _identifier(rows, "transcript_id"),
            "gene_id": _identifier(rows, "gene_id").replace("", None),
            "symbol": _attribute(rows, "gene_name"),
            "protein_id": _attribute(rows, "protein_id").str.replace(_VERSION, r"\1", regex=True),
            "biotype": _attribute(rows, "transcript_type", "transcript_biotype", "biotype").fillna(in_source),
            "start_not_found": tagged("cds_start_NF"),
            "end_not_found": tagged("cds_end_NF"),
            "gff3": tagged("(^|;)Parent="),
        }
    )
