"""The site as a person uses it, in Chromium."""

import csv

import pytest
from playwright.sync_api import expect, sync_playwright
from site_server import started

from aloft_lookup import open_release
from aloft_lookup.site.pasted import LARGEST_BODY

QUIET = "gpu quic background-networking component-update sync"


@pytest.fixture(scope="module")
def browser(tool):
    with sync_playwright() as playwright:
        options = ["--no-first-run", *(f"--disable-{name}" for name in QUIET.split())]
        yield playwright.chromium.launch(executable_path=tool("chromium"), args=options)


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    with started(tmp_path_factory.mktemp("site"), "aloft-lookup", "serve") as server:
        yield server


@pytest.fixture
def page(browser, site):
    """At the home page. Whatever a test does, nothing may be asked of another host, or be blocked or missing."""
    page, asked, complaints = browser.new_page(base_url=site.address), [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto("/")
    yield page
    page.close()
    assert all(address.startswith((f"{site.address}/", "data:")) for address in asked)
    assert [complaint for complaint in complaints if "413" not in complaint] == []


def search(page, query):
    page.get_by_role("searchbox").fill(query)
    page.get_by_role("searchbox").press("Enter")


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return list(csv.DictReader(download.value.path().read_text().splitlines(), delimiter="\t"))


def test_search_a_variant_then_filter_and_download_its_genes_stops(page):
    search(page, "chr18:51076674 C>T")
    expect(page.locator("h1")).to_have_text("SMAD4 p.Gln449Ter")
    expect(page.locator(".verdict h2")).to_contain_text("Dominant")
    page.locator("h1").get_by_role("link").click()
    expect(page.locator("h1")).to_contain_text("SMAD family member 4")

    page.locator("select[name=nmd]").select_option("escapes")
    page.get_by_role("button", name="Filter").click()
    escaping = {row.pos for row in open_release("GRCh38").stops_in_gene("SMAD4") if not row.nmd}
    expect(page.locator(".count")).to_contain_text(" of ")
    assert {int(row["pos"]) for row in downloaded(page, page.get_by_role("link", name="TSV"))} == escaping

    page.locator(".drawing .known").last.click()
    expect(page.locator(".verdict")).to_contain_text("athogenic")


def test_score_an_indel(page):
    search(page, "NM_005359.6:c.1245_1248del")
    expect(page.locator("h1")).to_have_text("SMAD4 p.Asp415GlufsTer20")
    expect(page.get_by_text("new stop at 434")).to_be_visible()
    cut, stop, boundary = (page.locator(f".drawing .{kind}").first.bounding_box() for kind in ("cut", "stop", "escape"))
    assert cut["x"] < stop["x"] < boundary["x"]


def test_the_chosen_assembly_stays_chosen(page):
    page.get_by_label("Assembly").select_option("GRCh37")
    search(page, "DYRK1A")
    expect(page.locator("h1")).to_contain_text("DYRK1A")
    search(page, "21:38877745:C:T")
    expect(page.locator(".subtitle")).to_contain_text("GRCh37 21:38877745:C:T")


def test_paste_a_list_and_download_its_table(page, site):
    # Other programs on this host leave cookies, which make Datasette check forms.
    page.context.add_cookies([{"name": "other", "value": "1", "url": site.address}])
    page.get_by_role("link", name="Paste a list").click()
    page.get_by_label("Variants").fill("18:51076674:C:T\nNPC1:p.Arg1059Ter\n</textarea><b>bold</b>")
    page.get_by_role("button", name="Score").click()
    queries = ["18:51076674:C:T", "NPC1:p.Arg1059Ter", "</textarea><b>bold</b>"]
    expect(page.locator("tbody td:first-child")).to_have_text(queries)
    assert page.url == f"{site.address}/list"
    assert [row["query"] for row in downloaded(page, page.get_by_role("button", name="Download TSV"))] == queries


def test_an_oversized_paste_gets_a_page_that_says_so(page):
    page.goto("/list")
    page.get_by_label("Variants").evaluate(
        "(box, n) => { box.hidden = true; box.value = '€'.repeat(n) }", LARGEST_BODY // 8
    )
    page.get_by_role("button", name="Score").click()
    expect(page.get_by_role("alert")).to_contain_text("The list is over 4 MB")


def test_datasettes_pages_lead_back_to_the_site(page):
    page.get_by_role("link", name="Tables and SQL").click()
    page.get_by_role("link", name="Which of a gene's stops are in ClinVar?").click()
    page.get_by_label("gene").fill("smad4")
    page.get_by_role("button", name="Run SQL").click()
    page.get_by_role("link", name="51076674").click()
    expect(page.locator("h1")).to_have_text("SMAD4 p.Gln449Ter")


def test_no_page_is_wider_than_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    variants = ["18:51067120:TAGAC:T", "18:51076674:C:A", f"18:51076674:C:C{'ACGT' * 50}"]
    others = [
        "/",
        "/list",
        "/GRCh38/scores?_size=2",
        "/gene/GRCh38/LAMA3",
        "/transcript/GRCh38/NM_005359.6",
        "/region/GRCh38/18:1-900000",
    ]
    for path in [*others, *(f"/variant/GRCh38/{variant}" for variant in variants)]:
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
