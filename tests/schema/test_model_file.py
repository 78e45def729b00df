import numpy as np
import pytest
from released import format_1_model

from aloft_core.errors import ReleaseError
from aloft_core.model.variant_stage import SIGNS
from aloft_schema.release.built_in import SHIPPED_MODEL, built_in_release
from aloft_schema.release.model_file import MODEL_FORMAT, read_model, write_model


def test_a_model_is_written_as_it_was_read(tmp_path):
    write_model(read_model(SHIPPED_MODEL), tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == SHIPPED_MODEL.read_bytes()


def test_the_shipped_model_is_small_and_reads_gene_models_alone():
    assert read_model(SHIPPED_MODEL).features.tolist() == list(SIGNS)
    assert SHIPPED_MODEL.stat().st_size < 3_000_000


@pytest.mark.parametrize("assembly", ["GRCh37", "GRCh38"])
def test_the_shipped_model_knows_the_genes_of_both_assemblies(assembly):
    release = built_in_release(assembly)
    genes, mane = release.annotation.models.genes, release.annotation.models.transcripts.refseq != ""
    known = release.model.genes.rows_of(genes.id) >= 0
    assert known.mean() > 0.95
    assert known[mane[genes.reference]].mean() > 0.995
    assert known[np.isin(genes.symbol, ["DMD", "SRY", "MT-ND1", "SHOX", "PRAMEF1"])].tolist() == [True] * 5


@pytest.mark.parametrize("at", [0, 100, 2000, 500_000, -30])
@pytest.mark.parametrize("file_format", [1, 2])
def test_a_model_that_is_damaged_anywhere_is_refused_in_words(tmp_path, file_format, at):
    content = bytearray((format_1_model(tmp_path) if file_format == 1 else SHIPPED_MODEL).read_bytes())
    content[at : at + 16] = b"\xfe" * 16
    (tmp_path / "model.npz").write_bytes(content)
    with pytest.raises(ReleaseError, match="damaged"):
        read_model(tmp_path / "model.npz")


def test_a_model_of_a_later_format_asks_for_an_upgrade(tmp_path):
    np.savez(tmp_path / "model.npz", format=MODEL_FORMAT + 1)
    with pytest.raises(ReleaseError, match="upgrade"):
        read_model(tmp_path / "model.npz")
