import re
import shutil

import numpy as np
import pandas as pd
import pytest

import isoshift
from isoshift.cube.store import CubeBlock, open_cube, read_counts, read_junctions, write_cube
from tests.cluster.processes import threaded_client
from tests.report.names import ODD_GENE, ODD_GROUP


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """A cube whose clearest gene, and one group, have names that look like code."""
    folder = tmp_path_factory.mktemp("study")
    with threaded_client():
        truth = isoshift.simulate(folder / "plain", genes=60, min_shift=0.2, cube=True)
    cube = open_cube(folder / "plain/cube.zarr")
    odd = truth["gene_id"][(truth["depth"] * truth["shift"])[3:-1].idxmax()]
    names = {odd: ODD_GENE, "G000001": "TWIN", "G000002": "TWIN", "G000003": "Abc1"}
    windows = cube.windows.assign(gene_name=cube.windows["gene_id"].astype(str).replace(names))
    counts = read_counts(cube.path, 0, len(windows))
    counts[:, windows["gene_id"] == "G000060"] = 0
    junctions, reads = read_junctions(cube.path, 0, len(windows))
    kept = np.flatnonzero(junctions["gene_id"] != "G000060")
    block = CubeBlock(counts, junctions.iloc[kept], reads[:, kept])
    samples = cube.samples.assign(records=1000, counted=np.arange(24) + 900, sense_share=0.5)
    samples["unmapped"] = samples["records"] - samples["counted"]
    write_cube(folder / "cube.zarr", windows, samples, [block], {}, cube.exons)
    # The same study with a nearly empty sample, and longer reads and more introns in one group.
    counts = counts.copy()
    counts[12:, windows["kind"] == "intron"] *= 3
    counts[4] //= 200
    block = CubeBlock(counts, block.junctions, reads[:, kept])
    samples["read_length"] = np.repeat([75.0, 100.0], 12)
    write_cube(folder / "damaged.zarr", windows, samples, [block], {}, cube.exons)
    sheet = pd.read_csv(folder / "plain/samples.tsv", sep="\t").replace("group2", ODD_GROUP)
    sheet = sheet.assign(donor=[f"d{n % 12}" for n in range(24)], age=np.arange(24) * 2.5 + 20)
    sheet.to_csv(folder / "samples.tsv", sep="\t", index=False)
    return folder


@pytest.fixture(scope="session")
def results(study, tmp_path_factory):
    """Moved away from where it was made, with its cube gone."""
    folder = tmp_path_factory.mktemp("results")
    cube = shutil.copytree(study / "cube.zarr", folder / "cube.zarr")
    with threaded_client():
        isoshift.test(cube, study / "samples.tsv", folder / "first", models="scan,elastic-net")
    shutil.rmtree(cube)
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="session")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium).new_context(
            viewport={"width": 1440, "height": 900}
        )


@pytest.fixture
def visit(browser):
    """Opens a folder's report. The test then also fails on a console error or a request."""
    page, problems, requests, opened = browser.new_page(), [], set(), set()
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda request: requests.add(request.url.partition("#")[0]))

    def open_report(folder, fragment=""):
        opened.add(address := (folder / "report.html").as_uri())
        page.goto(address + fragment)
        return page

    yield open_report
    assert not problems
    assert {url for url in requests if not url.startswith(("data:", "blob:"))} == opened
    assert not re.search(r"NaN|undefined|\bnull\b", page.inner_html("main"))
    page.close()
