"""Datasette's pages of a release as an analyst uses them, in Chromium."""

import csv
import shutil
import sqlite3
from collections import Counter
from contextlib import closing, contextmanager

import pytest
from filelock import FileLock
from playwright.sync_api import expect
from released import format_1_release
from releases import narrowed_built_in, small_release, small_releases
from site_browser import PHONE, downloaded, score_list, tab, table_rows, width
from site_server import started

from aloft_lookup import open_release
from aloft_schema.release.manifest import describe_file

ROWS = ".rows-and-columns"


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    with started(tmp_path_factory.mktemp("site"), "aloft-lookup", "serve", "--release", small_releases()) as server:
        yield server


@pytest.fixture
def serving(browser, tmp_path):
    @contextmanager
    def serving(folder):
        with started(tmp_path, "aloft-lookup", "serve", "--release", folder) as server, tab(browser, server) as page:
            yield server, page

    return serving


@pytest.fixture(scope="module")
def aloft():
    return open_release(folder=small_release("GRCh38"))


def linked_csv(page):
    """What the link under a table gives."""
    text = page.request.get(page.get_by_role("link", name="CSV", exact=True).get_attribute("href")).text()
    return list(csv.DictReader(text.splitlines()))


def assert_scores_compare_as_numbers(page, gene, scores):
    """In a filter, its CSV, a facet and a parameter."""
    middle = sorted(scores)[len(scores) // 2]
    above = sorted(score for score in scores if score > middle)
    assert 0 < len(above) < len(scores)
    page.goto(f"/GRCh38/scores?gene={gene}&p_benign__gt={middle}&_facet=p_benign")
    expect(page.locator("h3").first).to_contain_text(f"{len(above)} row")
    assert sorted(float(row["p_benign"]) for row in linked_csv(page)) == above
    facet = page.locator(".facet-info li a").first
    score = float(facet.inner_text())
    facet.click()
    expect(page.locator("h3").first).to_contain_text(f"{scores.count(score)} row")
    page.goto(f"/GRCh38?sql=select count(*) n from scores where gene like :g and p_benign > :p&g={gene}&p={middle}")
    assert table_rows(page, ROWS) == [{"n": str(len(above))}]


def test_scores_compare_as_numbers_and_a_gene_may_be_in_any_case(page, aloft):
    assert_scores_compare_as_numbers(page, "npc1", [row.p_benign for row in aloft.stops_in_gene("NPC1")])
    page.goto("/GRCh38/scores?gene=NCP1")
    expect(page.locator("h3").first).to_contain_text("this release has no gene NCP1")


def test_a_release_of_format_1_is_served_with_right_rows_and_is_not_changed(serving, tmp_path):
    folder = format_1_release(tmp_path)
    before = {path: describe_file(path) for path in folder.rglob("*.*")}
    with closing(sqlite3.connect(f"file:{folder}/aloft.sqlite?immutable=1", uri=True)) as database:
        stored = [score for (score,) in database.execute("SELECT p_benign FROM scores WHERE gene = 'G2x1'")]
    with serving(folder) as (_, page):
        page.goto("/GRCh38/scores")
        expect(page.locator(ROWS)).to_be_visible(timeout=60_000)  # The table of stops is made first.
        assert_scores_compare_as_numbers(page, "g2x1", stored)
        page.goto("/GRCh38/gene_panel?genes=G2x1")
        assert table_rows(page, ROWS)[0]["stops"] == str(len(stored))
        page.get_by_role("link", name="G2x1").click()
        page.locator(".stops a").first.click()
        expect(page.locator(".verdict h2")).to_contain_text("confidence")
    assert {path: describe_file(path) for path in folder.rglob("*.*")} == before


@pytest.mark.parametrize(("filters", "genes"), [("gene=LAMA3", ["LAMA3"]), ("gene__in=NPC1,LAMA3", ["NPC1", "LAMA3"])])
def test_a_csv_has_all_rows(page, aloft, filters, genes):
    stops = [(row.pos, row.alt) for gene in genes for row in aloft.stops_in_gene(gene)]
    page.goto(f"/GRCh38/scores?{filters}")
    assert [(int(row["pos"]), row["alt"]) for row in linked_csv(page)] == stops and len(stops) > 1000
    page.get_by_label("download file").check()
    page.get_by_label("stream all rows").check()
    assert len(downloaded(page, page.get_by_role("button", name="Export CSV"), ",")) == len(stops)


def test_a_panel_has_a_row_for_each_name(page, aloft):
    page.goto("/GRCh38")
    page.get_by_role("link", name="How are the stops of a panel of genes predicted?").click()
    page.get_by_label("genes").fill("npc1\N{NO-BREAK SPACE}SMDA4, MADH4;SMAD4 \N{ZERO WIDTH SPACE}DCC")
    page.get_by_role("button", name="Run SQL").click()
    expect(page.locator(ROWS)).to_be_visible()
    rows = table_rows(page, ROWS)
    assert [(row["typed"], row["gene"], row["note"]) for row in rows] == [
        ("npc1", "NPC1", ""),
        ("SMDA4", "SMDA4", "no such gene in this release"),
        ("MADH4", "SMAD4", "another name of this gene"),
        ("SMAD4", "SMAD4", ""),
        ("DCC", "DCC", ""),
    ]
    predicted = Counter(row.prediction for row in aloft.stops_in_gene("NPC1"))
    assert {name: int(rows[0][name]) for name in predicted} == predicted


def test_no_gene_with_a_dominant_disease_counts_as_uncurated(page):
    # The loss of the first two causes their disease. That of the others is not shown to.
    curated = {"DSG2", "SMAD2", "CDH2", "NEDD4L"}
    page.goto("/GRCh38/constrained_uncurated_genes")
    uncurated = {row["gene"] for row in table_rows(page, ROWS)}
    assert len(uncurated) > 20 and not uncurated & curated
    page.goto("/GRCh38/disease_genes")
    assert curated <= {row["gene"] for row in linked_csv(page)}


def test_saved_queries_fit_a_phone_and_lead_back_to_the_site(page):
    page.set_viewport_size(PHONE)
    for path in ("", "/scores?_size=2", "/gene_panel?genes=SMAD4&_show_sql=1", "/stops_in_clinvar?gene=smad4"):
        page.goto(f"/GRCh38{path}")
        assert width(page) == PHONE["width"], path
    page.get_by_role("link", name="51076674").click()
    expect(page.locator("h1")).to_have_text("SMAD4 p.Gln449Ter")


def test_another_hosts_name_is_refused(page, site):
    port = site.address.rpartition(":")[2]
    for path in ("/", "/GRCh38.json?sql=select+1", "/-/databases.json"):
        for host in ("other.example", f"other.example:{port}", "localhost.other.example", "127.0.0.1.other.example"):
            refusal = page.request.get(path, headers={"Host": host})
            assert refusal.status == 403 and "ALOFT_HOSTS" in refusal.text()
        for host in (f"localhost:{port}", f"[::1]:{port}", "127.0.0.1"):
            assert page.request.get(path, headers={"Host": host}).status == 200


def test_a_rebuilt_release_replaces_the_old_one_everywhere_at_once(serving, tmp_path, aloft):
    folder, new = format_1_release(tmp_path), aloft.release.manifest.id
    old = open_release(folder=folder)
    variants = "{}:{}:{}:{}".format(*next(old.stops_in_gene("G2x1"))), "18:51076674:C:T"

    def genes_everywhere(server):
        pages = [server.get(f"/variant/GRCh38/{variant}.json").json() for variant in variants]
        listed = server.paste("\n".join(variants), ".json").json()
        # Several times, since each of Datasette's threads has a connection of its own.
        tables = [server.get("/GRCh38/genes.json?gene__in=G2x1,SMAD4&_shape=array").json() for _ in range(6)]
        answered = ([gene for answer in answers for gene in answer["genes"]] for answers in (pages, listed))
        return {tuple(row["gene"] for row in rows) for rows in (*answered, *tables)}

    with serving(folder) as (server, page):
        assert genes_everywhere(server) == {("G2x1",)}
        page.goto("/list")
        score_list(page, *variants)
        folder.rename(tmp_path / "old")
        assert server.get("/").status_code == 503
        shutil.copytree(small_release("GRCh38"), folder)
        assert genes_everywhere(server) == {("SMAD4",)}
        page.get_by_role("button", name="Download TSV").click()
        expect(page.get_by_role("alert")).to_contain_text("rebuilt since this list was scored")
        expect(page.locator("footer")).to_contain_text(new)


def test_the_table_of_stops_is_made_when_sql_first_needs_it(serving, tmp_path, monkeypatch):
    monkeypatch.setenv("ALOFT_CACHE", str(tmp_path))
    folder = narrowed_built_in("GRCh37", ["Y"], tmp_path / "GRCh37")
    stops = Counter(row.prediction != "benign" for row in open_release("GRCh37").stops_in_gene("SRY"))
    with serving(folder) as (server, page):
        for path in ("/gene/GRCh37/SRY", "/GRCh37", "/GRCh37/genes", "/GRCh37/constrained_uncurated_genes"):
            assert server.get(path).status_code == 200
        assert "Making" not in server.log.read_text()

        # In the way of the table, as a cache that cannot be written would be.
        (obstacle := folder / "with-stops.lock").mkdir()
        refusal = server.get("/GRCh37/scores.json")
        assert refusal.status_code == 503 and "Set ALOFT_CACHE" in refusal.text
        assert server.get("/gene/GRCh37/SRY").status_code == 200
        obstacle.rmdir()

        # So small a table could be done before the page is.
        with FileLock(obstacle):
            page.goto("/GRCh37/gene_panel?genes=SRY")
            expect(page.get_by_role("progressbar")).to_be_visible()
        expect(page.locator(ROWS)).to_be_visible(timeout=60_000)
        (row,) = table_rows(page, ROWS)
        assert [int(row[name]) for name in ("benign", "damaging", "recessive")] == [stops[False], stops[True], 0]
        assert server.get("/GRCh37/scores.json?gene=SRY").json()["filtered_table_rows_count"] == stops.total()
        assert server.log.read_text().count("Making") == 2
