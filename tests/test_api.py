"""An open release, shared between threads and processes."""

import multiprocessing
import shutil
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from aloft_lookup import AloftError, Variant, open_release
from aloft_lookup.releases import STARTER


@pytest.fixture(scope="module")
def asked():
    """A lookup that has been used, stops and frameshifts all over a chromosome, and their answers."""
    aloft = open_release("GRCh38")
    stops = [Variant(*row[:4]) for row in aloft.stops_in_region("18")][::500]
    queries = [*stops, *(stop._replace(alt=stop.ref + "A") for stop in stops)]
    return aloft, queries, list(aloft.many(queries, details=True))


def test_threads_get_the_same_answers(asked):
    _, queries, expected = asked
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(open_release("GRCh38").one, queries)) == expected


def test_other_processes_get_the_same_answers(asked):
    aloft, queries, expected = asked
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert list(pool.map(aloft.one, queries, chunksize=100)) == expected


def test_a_release_that_is_replaced_while_open_is_not_mixed_with_the_new_one(tmp_path):
    aloft = open_release(folder=shutil.copytree(STARTER / "GRCh38", tmp_path / "release"))
    assert aloft.one("18:51076674:C:T", details=False).genes
    shutil.rmtree(tmp_path / "release")
    shutil.copytree(STARTER / "GRCh37", tmp_path / "release", copy_function=shutil.copyfile)
    with pytest.raises(AloftError, match="replaced"):
        aloft.one("18:51076674:CA:C")
