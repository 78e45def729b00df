"""`aloft-build export`, read back by the engines that it is for."""

import json

import duckdb
import polars as pl
import pytest
from pyarrow import parquet
from toy_build import build, contents, toy_sources

from aloft_builder.release.export import export_release
from aloft_core.errors import InputError
from aloft_schema.columns.details import TRANSCRIPT_COLUMNS
from aloft_schema.columns.scores import SCORE_COLUMNS
from aloft_schema.release.reader import Release


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    build(toy_sources(folder / "sources"), folder / "release")
    return Release(folder / "release")


@pytest.fixture(scope="module")
def exported(release, run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    done = run("aloft-build", "export", release.folder, "--transcripts", cwd=folder)
    assert done.stderr.startswith("Exported to aloft-parquet: 12 rows of genes")
    assert [path.name for path in folder.iterdir()] == ["aloft-parquet"]
    return folder / "aloft-parquet"


def test_duckdb_and_polars_read_the_scores_that_sqlite_has(release, exported):
    stored = list(release.query("SELECT * FROM scores ORDER BY chrom, pos, alt, gene_id"))
    assert sorted(path.name for path in (exported / "scores").iterdir()) == [
        "chr10.parquet",
        "chr2.parquet",
        "chrX.parquet",
    ]
    assert duckdb.sql(f"FROM '{exported}/scores/*.parquet' ORDER BY chrom, pos, alt, gene_id").fetchall() == stored
    assert pl.read_parquet(exported / "scores").sort("chrom", "pos", "alt", "gene_id").rows() == stored


@pytest.mark.parametrize(("table", "columns"), [("scores", SCORE_COLUMNS), ("transcripts", TRANSCRIPT_COLUMNS)])
def test_types_are_the_dictionarys_even_in_an_empty_column(exported, table, columns):
    path = exported / table / "chr10.parquet"
    in_duckdb = {name: kind for name, kind, *_ in duckdb.sql(f"DESCRIBE '{path}'").fetchall()}
    in_polars = pl.read_parquet(path)
    types = {
        int: ("INTEGER", pl.Int32),
        float: ("DOUBLE", pl.Float64),
        bool: ("BOOLEAN", pl.Boolean),
        str: ("VARCHAR", pl.String),
        list: ("VARCHAR[]", pl.List(pl.String)),
    }
    for name, column in ({"chrom": SCORE_COLUMNS["chrom"]} | columns).items():
        assert (in_duckdb[name], in_polars.schema[name]) == types[column.type], name
    assert in_polars["allele_frequency"].null_count() == in_polars["clinvar"].null_count() == len(in_polars)


def test_only_plain_names_and_types_that_spark_takes_are_used(exported):
    allowed = {("INT32", "NONE"), ("DOUBLE", "NONE"), ("BOOLEAN", "NONE"), ("BYTE_ARRAY", "STRING")}
    files = list(exported.rglob("*.parquet"))
    assert len(files) == 7
    for path in files:
        assert {
            (column.physical_type, column.logical_type.type) for column in parquet.ParquetFile(path).schema
        } <= allowed
        names = parquet.read_schema(path).names
        assert all(name.isidentifier() and name.islower() for name in names)
        assert len(set(names)) == len(names)


def test_every_transcript_and_gene_is_as_a_lookup_gives_it(release, exported, run):
    rows = pl.read_parquet(exported / "transcripts").to_dicts()
    assert len(rows) == release.manifest.counts["pairs"]
    written = {("{chrom}:{pos}:{ref}:{alt}".format(**row), row["transcript"]): row for row in rows}
    genes = {row["gene_id"]: row for row in pl.read_parquet(exported / "genes.parquet").to_dicts()}
    queries = "\n".join(dict.fromkeys(query for query, _ in written))
    answers = run("aloft-lookup", "--release", release.folder, "--format", "json", "-", input=queries).stdout
    for answer in map(json.loads, answers.splitlines()):
        for gene in answer["genes"]:
            assert gene["features"].items() <= genes[gene["gene_id"]].items()
            assert gene["expression"]["Liver"] == genes[gene["gene_id"]]["tpm_liver"]
            for transcript in gene["transcripts"]:
                row = written.pop((answer["query"], transcript["transcript"]))
                assert {name: row[name] for name in transcript} == transcript
                assert row["gene"] == gene["gene"]
    assert not written


def test_a_new_export_replaces_the_old_and_keeps_the_users_files(release, tmp_path):
    out = tmp_path / "out"
    export_release(release.folder, out, transcripts=True)
    (out / "scores" / "mine.parquet").write_text("mine")
    rows = export_release(release.folder, out, contigs=["X"])
    assert rows == {"genes": 4, "scores": release.manifest.counts["contigs"]["X"]["rows"]}
    assert list(contents(out)) == ["aloft-export.json", "genes.parquet", "scores/chrX.parquet", "scores/mine.parquet"]


def test_what_cannot_be_exported_is_refused(release, tmp_path):
    with pytest.raises(InputError, match="has chromosomes 2, 10, X, and not 7"):
        export_release(release.folder, tmp_path / "out", contigs=["7"])
    with pytest.raises(InputError, match="holds other files and no export"):
        export_release(release.folder, release.folder)
