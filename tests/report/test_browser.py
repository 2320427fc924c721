"""The reports in headless Chromium. Every test also fails on a console error or a request."""

import shutil

import pandas as pd
import pytest

import isoshift
from isoshift.results.tables import read_output
from isoshift.simulate.transcriptome import write_transcriptome
from isoshift_cluster.storage import locate
from isoshift_schemas.usage_tables import GENES
from tests.report.names import ODD_GENE, ODD_GROUP

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    page, problems, requests = browser.new_page(), [], []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))

    def open_report(folder):
        page.goto(isoshift.report(folder).as_uri())
        return page

    yield open_report
    assert not problems
    assert requests == [page.url]
    assert "NaN" not in page.inner_html("main")
    page.close()


def cells(page, column):
    return page.locator(f".listing tbody td:nth-child({column})").all_text_contents()


def test_every_section_is_drawn(visit, results):
    page, genes = visit(results), read_output(GENES, locate(results))
    called, tested = (genes["q_value"] < 0.05).sum(), genes["q_value"].count()
    assert page.inner_text("h1").startswith(f"{called} of {tested} tested genes differ")
    for section in ("gene", "event-kinds", "fates", "sample-charts", "calibration", "importance"):
        assert page.locator(f"#{section} svg :is(rect, circle)").count() > 20, section
    assert f"isoshift {isoshift.__version__}" in page.inner_text("#methods")
    real = page.evaluate("data.calibration.scan.map(part => part.real.reduce((a, b) => a + b))")
    assert real[0] == sum(real[1:]) == tested
    before = page.inner_html("#calibration-charts > div")
    page.select_option("#calibration select", "elastic-net")
    assert page.inner_html("#calibration-charts > div") != before


def test_search_sort_and_open(visit, results):
    page, genes = visit(results), read_output(GENES, locate(results))
    assert cells(page, 2) == list(genes["gene_id"][:10])
    page.click("button:text-is('Next')")
    assert cells(page, 2) == list(genes["gene_id"][10:20])
    for _ in range(2):
        page.click("th button:text-is('Effect')")
    assert cells(page, 2)[0] == genes["gene_id"][genes["effect_size"].idxmax()]
    page.fill("input[type=search]", " twin")
    assert sorted(cells(page, 2)) == ["G000001", "G000002"]
    page.click("td:text-is('G000002')")
    assert page.locator("#gene svg text:text-is('G000002.1')").count() == 1
    page.fill("input[type=search]", "G000060")
    page.press(".listing tbody tr", "Enter")
    assert "Not tested. Too few samples" in page.inner_text("#gene")


def test_names_stay_text(visit, results):
    page = visit(results)
    page.fill("input[type=search]", "script")
    page.click(".listing tbody tr")
    assert page.inner_text("#gene h3").startswith(ODD_GENE)
    assert ODD_GROUP in page.inner_text("h1")
    assert ODD_GROUP in page.inner_text("#gene ol")
    assert page.locator("#injected").count() == 0


@pytest.mark.parametrize(("a_group", "finding"), [(1, "No gene could be tested"), (3, "differ")])
def test_small_studies(visit, study, tmp_path, client, a_group, finding):
    sheet = pd.read_csv(study / "samples.tsv", sep="\t").groupby("group").head(a_group)
    isoshift.test(study / "cube.zarr", sheet, tmp_path)
    page = visit(tmp_path)
    assert finding in page.inner_text("h1")
    assert page.locator("#gene svg").count() == 1


def test_the_published_protocol(visit, study, tmp_path, client):
    options = {"protocol": "published", "models": "logistic", "permutations": 1, "fdr": 0.9}
    isoshift.test(study / "cube.zarr", study / "samples.tsv", tmp_path, **options)
    page = visit(tmp_path)
    assert "protocol of Zhang" in page.inner_text("#methods")
    assert page.locator("#gene svg text:text-is('logistic')").count() == 1


def test_pairs(visit, tmp_path, client):
    assembly = write_transcriptome(locate(tmp_path / "assembly"), seed=0)
    clusters = isoshift.pairs.classify(transcripts=assembly.transcripts, out=tmp_path / "out")
    page, pairs = visit(tmp_path / "out"), pd.read_parquet(tmp_path / "out/pairs.parquet")
    assert f"fall into {clusters['gene'].nunique():,} genes" in page.inner_text("h1")
    assert page.locator("#features figure").count() == 7
    page.fill("input[type=search]", "paralog")
    page.click(".listing tbody tr >> nth=3")
    pair = pairs.set_index(["id_a", "id_b"]).loc[cells(page, 1)[3], cells(page, 2)[3]]
    assert pair.call == "paralog"
    assert page.inner_text("#pair pre").count("|") == pair.matches
