"""The usage report in headless Chromium."""

import json
import re
import shutil
import tarfile
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

import isoshift
from isoshift.report import browsing
from tests.report.names import ODD_GENE, ODD_GROUP

expect = pytest.importorskip("playwright.sync_api").expect

WALK = """async (table) => {
  const seen = [], text = (selector) => document.querySelector(selector)?.textContent;
  const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0.5
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
  for (let row = document.querySelector(`${table} .chosen`), last; row !== last; ) {
    while (!text("#gene h3")) await new Promise((done) => setTimeout(done));
    const scene = document.querySelector("#gene .scene"), frame = scene?.getBoundingClientRect();
    const boxes = [...(scene?.querySelectorAll("text:not([transform*='(-45'])") ?? [])]
      .map((own) => Object.assign(own.getBoundingClientRect(), { text: own.textContent }));
    const faults = boxes.filter((box, index) => box.left < frame.left || box.right > frame.right
      || box.bottom > frame.bottom || boxes.slice(0, index).some((other) => overlap(box, other)));
    seen.push({
      cells: [...row.cells].map((cell) => cell.textContent),
      caption: text("#gene .caption"),
      labels: scene && boxes.map((box) => box.text),
      faults: faults.map((box) => box.text),
      events: document.querySelectorAll("#gene tbody tr").length,
    });
    last = row;
    row.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowDown", bubbles: true }));
    row = document.querySelector(`${table} .chosen`);
  }
  return seen;
}"""
"""Opens each row in turn with the arrow key, and notes what is shown beside it."""


@pytest.fixture(scope="module")
def tables(results):
    return isoshift.read_results(results)


@pytest.fixture
def analysed(study, tmp_path, client):
    def analyse(cube="cube.zarr", sheet=study / "samples.tsv", models="scan", **options):
        isoshift.test(study / cube, sheet, tmp_path, models=models, **options)
        return tmp_path

    return analyse


def names(page, table="#gene-table"):
    return page.locator(f"{table} tbody td:first-child")


def address(page):
    """Playwright's own `url` can lag behind a click."""
    return page.evaluate("location.href")


def open_events(page):
    page.click("#show-events")
    page.wait_for_selector("#event-table .chosen")


def saved(page, button):
    with page.expect_download() as download:
        page.click(f"button:text-is('{button}'):visible")
    return download.value.path()


def saved_rows(page):
    return pd.read_csv(saved(page, "Download these rows"), sep="\t")


def said(caption):
    """The two groups and their difference, as a reader takes them from the sentence."""
    number, group = r"(-?[\d.]+)(%?)", f"(group1|{re.escape(ODD_GROUP)})"
    pattern = rf" {number} (?:of transcripts )?in {group} and {number} in {group} \(95% CI"
    high, per_cent, higher, low, _, lower = re.search(pattern, caption).groups()
    return f"{higher} > {lower}", (float(high) - float(low)) / (100 if per_cent else 1)


def test_every_section_is_drawn(visit, results, tables):
    page, genes = visit(results), tables.genes
    called, tested = (genes["q_value"] < 0.05).sum(), genes["q_value"].count()
    assert page.inner_text("h1").startswith(f"{called} of {tested} tested genes differ")
    page.wait_for_selector("#gene .scene")
    for section in ("gene", "event-kinds", "fates", "sample-charts", "calibration", "importance"):
        assert page.locator(f"#{section} svg :is(rect, circle)").count() > 12, section
    real = page.evaluate("data.calibration.scan.map(part => part.real.reduce((a, b) => a + b))")
    assert real[0] == sum(real[1:]) == tested
    before = page.inner_html("#calibration-charts > div")
    page.select_option("#calibration select", "elastic-net")
    assert page.inner_html("#calibration-charts > div") != before

    assert page.locator("#warnings").count() == 0
    assert "No change that most genes share was found in 3' bias" in page.inner_text("#sound")
    assert "too few p-values" in page.inner_text("#unchecked")
    methods = page.inner_text("#methods-text")
    assert f"isoshift {isoshift.__version__}" in methods and "elastic net" in methods
    assert "weights" not in methods and (genes["weight"].dropna() == 1).all()
    cited = re.findall(r"\(([A-Z][\w .]+, \d{4})\)", methods)
    listed = page.locator("#references li").all_text_contents()
    assert sorted(cited) == [re.match(r".*?\d{4}", work)[0] for work in listed] != []


def test_every_gene_agrees_with_its_caption_and_figure(visit, results, tables):
    shown = visit(results).evaluate(WALK, "#gene-table")
    first = tables.events.drop_duplicates("gene_id").set_index("gene_id")
    sizes = tables.catalogue["gene_id"].value_counts()
    assert len(first) > 8
    for row, gene in zip(shown, tables.genes.itertuples(), strict=True):
        name, kind, effect, direction, q_value = row["cells"]
        assert (name, row["events"], row["faults"]) == (
            gene.gene_name,
            sizes.get(gene.gene_id, 0),
            [],
        )
        if gene.status != "tested":
            continue
        assert row["labels"][0] == name
        assert direction == gene.direction
        assert float(effect) == pytest.approx(gene.effect_size, abs=0.0051)
        assert float(q_value) == pytest.approx(gene.q_value, rel=0.051)
        if not kind:
            assert direction in row["caption"] and gene.gene_id not in first.index
            continue
        assert said(row["caption"]) == (direction, pytest.approx(gene.effect_size, abs=0.011))
        if gene.gene_id in first.index:
            event = first.loc[gene.gene_id]
            assert f"{event['start']:,}-{event['end']:,}" in row["caption"]


def test_every_event_agrees_with_its_caption(visit, results, tables):
    open_events(page := visit(results))
    assert set(saved_rows(page)["event_id"]) == set(tables.events["event_id"])
    page.select_option("#filter-calls", "Called or not")
    rows, catalogue = saved_rows(page), tables.catalogue.set_index("event_id")
    assert sorted(rows["event_id"]) == sorted(catalogue.index)
    numbers = ["start", "end", "psi_group1", "delta_psi", "delta_psi_low", "q_value"]
    np.testing.assert_allclose(
        rows[numbers], catalogue.loc[rows["event_id"], numbers].astype(float)
    )
    assert f"'{ODD_GENE}" in set(rows["gene_name"])
    for row, event in zip(page.evaluate(WALK, "#event-table"), rows.itertuples(), strict=True):
        name, kind, bases, delta, _ = row["cells"]
        assert name == event.gene_name.removeprefix("'")
        assert kind.startswith("novel") == ("a novel event" in row["caption"]) == event.novel
        assert f"{event.start:,}-{event.end:,}" in row["caption"]
        assert bases == f"{event.end - event.start + 1:,}"
        delta = float(delta.replace("\N{MINUS SIGN}", "-"))
        assert delta == pytest.approx(event.delta_psi, abs=0.0051)
        assert said(row["caption"]) == (event.direction, pytest.approx(abs(delta), abs=0.016))
        assert delta == 0 or event.direction.startswith(event.comparison.split(" - ")[delta < 0])
        assert row["faults"] == [] and (row["labels"] or not event.called)


def test_filters_and_the_volcano(visit, results, tmp_path):
    folder = shutil.copytree(results, tmp_path / "copy")
    events = pd.read_csv(folder / "catalogue.tsv", sep="\t")
    number = np.arange(len(events))
    events["region"] = np.where(number % 3, "coding", "three_prime_utr")
    events["frame"] = np.array([None, "kept", "shifted"])[number % 3]
    events["nmd"] = np.where(number % 6 == 2, "exclusion", "neither")
    events["novel"] = number % 2 == 0
    events.to_csv(folder / "catalogue.tsv", sep="\t", index=False)
    isoshift.report(folder)
    open_events(page := visit(folder))
    page.select_option("#filter-calls", index=0)
    for menu, choice, query in [
        ("kind", "cassette exon", "event == 'cassette_exon'"),
        ("change", "|ΔPSI| ≥ 0.2", "abs(delta_psi) >= 0.2"),
        ("length", "28 to 300 bases", "28 <= end - start + 1 <= 300"),
        ("novelty", "Annotated", "not novel"),
        ("consequence", "Shifts the frame", "frame == 'shifted'"),
        ("consequence", "Nonsense-mediated decay", "nmd == 'exclusion'"),
        ("consequence", "In the 3' UTR", "region == 'three_prime_utr'"),
    ]:
        page.select_option(f"#filter-{menu}", choice)
        assert set(saved_rows(page)["event_id"]) == set(events.query(query)["event_id"]) != set()
        page.select_option(f"#filter-{menu}", index=0)

    page.select_option("#filter-change", "|ΔPSI| ≥ 0.2")
    page.select_option("#filter-novelty", "Novel")
    left = events.query("abs(delta_psi) >= 0.2 and novel")
    page.evaluate("scrollTo(0, 0)")
    dots = page.evaluate(
        """[...document.querySelectorAll("#volcano .shown path")].flatMap((path) =>
        [...path.getAttribute("d").matchAll(/M(\\d+) (\\d+)/g)].map(([, x, y]) =>
        new DOMPoint(x, y).matrixTransform(path.getScreenCTM())).map(({x, y}) => [x, y]))"""
    )
    assert len(dots) == len(left) > 2
    delta, height = left["delta_psi"], -np.log10(left["p_value"])
    highest = min(dots, key=lambda dot: dot[1])
    for dot, values in [(min(dots), -delta), (highest, height), (max(dots), delta)]:
        page.mouse.click(*dot)
        [value] = values[left["event_id"] == unquote(address(page).partition("event=")[2])]
        assert value == pytest.approx(values.max(), rel=0.03)


def test_search_sort_and_open(visit, results, tables):
    page, genes = visit(results), tables.genes
    title = page.locator("#gene .scene text").first
    expect(names(page)).to_have_text(list(genes["gene_name"][:20]))
    page.click("#gene-table button:text-is('Next')")
    expect(names(page)).to_have_text(list(genes["gene_name"][20:40]))
    for _ in range(2):
        page.click("#gene-table th button:text-is('Effect')")
    assert saved_rows(page)["effect_size"].dropna().is_monotonic_decreasing
    page.fill("#search", " twi")
    expect(names(page)).to_have_text(["TWIN", "TWIN"])
    page.fill("#search", "g000010.1")
    expect(title).to_have_text("G000010")

    page.fill("#search", "")
    page.keyboard.insert_text("abc1\r\nG000011.1, G000012\tNOPE\nG00001")
    expect(page.locator("#missing")).to_have_text("Not found: NOPE, G00001.")
    assert sorted(saved_rows(page)["gene_id"]) == ["G000003", "G000011", "G000012"]
    expect(title).to_have_text(names(page).first.inner_text())
    page.click("#show-events")
    page.select_option("#filter-calls", index=0)
    assert set(saved_rows(page)["gene_id"]) == {"G000003", "G000011", "G000012"}
    page.click("#show-genes")

    page.fill("#search", "G000060")
    expect(page.locator("#gene")).to_contain_text("Not tested. Too few samples")
    assert page.locator("#gene svg").count() == 0
    page.fill("#search", "nothing")
    expect(page.locator("#gene-table [role=status]")).to_have_text("No match")
    assert page.inner_html("#gene") == ""


def test_a_link_survives_reload_and_a_figure_is_saved(visit, results, tables):
    counts = tables.catalogue["gene_id"].value_counts()
    gene = next(own for own in tables.genes["gene_name"][25:] if counts.get(own, 0) > 1)
    page = visit(results, f"#gene={gene}")
    expect(page.locator("#gene-table .chosen td").first).to_have_text(gene)
    page.wait_for_selector("#gene .scene")

    svg = ElementTree.parse(saved(page, "Save SVG"))
    file = ElementTree.parse(isoshift.plot(results, gene, results / "same.svg", caption=False))
    on_page, in_file = ({own.text for own in tree.findall(".//{*}text")} for tree in (svg, file))
    assert (
        gene in on_page and len(on_page ^ in_file) <= 2
    )  # A wider figure has room for more ticks.
    assert svg.find(".//{*}title") is None
    with saved(page, "Save PNG").open("rb") as png:
        image = imread(png, "png")
    assert image.shape[1] == 2000 and 0.02 < (image[..., :3] < 0.9).any(axis=2).mean() < 0.6

    headline = page.inner_text("#gene .caption")
    page.click("#gene tbody tr >> nth=1")
    caption = page.inner_text("#gene .caption")
    assert caption != headline and "--event" in page.inner_text("#gene code")
    assert address(page).endswith(page.get_attribute("#gene a", "href"))
    page.reload()
    expect(page.locator("#gene .caption")).to_have_text(caption)
    page.evaluate("location.hash = 'gene=absent'")
    expect(page.locator("#gene")).to_be_empty()


def test_names_stay_text(visit, results):
    page = visit(results)
    page.fill("#search", ODD_GENE)
    expect(names(page)).to_have_text([ODD_GENE])
    expect(page.locator("#gene h3")).to_contain_text(ODD_GENE)
    assert ODD_GROUP in page.inner_text("h1")
    assert ODD_GROUP in page.inner_text("#gene .caption")
    open_events(page)
    assert page.locator("#injected").count() == 0


def test_calls_keep_their_figures_in_a_page_that_is_full(
    visit, results, tables, tmp_path, monkeypatch
):
    for name, value in {"SPARE_FIGURES": 0, "MOST_EVENTS": 0, "GENES_A_PACK": 4}.items():
        monkeypatch.setattr(browsing, name, value)
    isoshift.report(folder := shutil.copytree(results, tmp_path / "copy"))
    page, sizes = visit(folder), tables.catalogue["gene_id"].value_counts()
    assert "more events of uncalled genes" in page.inner_text("#results")
    for row, gene in zip(
        page.evaluate(WALK, "#gene-table"), tables.genes.itertuples(), strict=True
    ):
        assert bool(row["labels"]) == (gene.q_value < 0.05)
        assert row["events"] == sizes[gene.gene_id] if row["labels"] else row["events"] <= 1


def test_flags_libraries_shared_changes_and_blocks(visit, analysed):
    page = visit(analysed("damaged.zarr", block="donor"))
    warnings = page.locator("#warnings")
    for words in ("S0005: nearly empty", "read length is 25", "introns have", "may be technical"):
        expect(warnings).to_contain_text(words)
    box = warnings.bounding_box()
    assert box["y"] + box["height"] < 450
    assert "warnings" in page.inner_text("#verdict")
    assert not re.search("(?i)removed|kept out|No sample|No change", page.inner_text("#finding"))

    first = page.locator("#sample-table tbody tr").first
    expect(first).to_contain_text(re.compile("S0005group1d4.*nearly empty"))
    assert page.locator("#sample-charts .flagged").count() >= 1
    page.fill("#sample-table input", "d7")
    expect(names(page, "#sample-table")).to_have_text(["S0008", "S0020"])

    expect(page.locator("#gene .note")).to_contain_text("joined within pairs")
    joins = page.get_attribute("#gene .scene path[stroke='#aab1ba']", "d")
    assert 11 <= joins.count("M") <= 12
    assert "donor + group" in page.inner_text("#methods")


def test_a_trait(visit, analysed):
    page = visit(analysed(design="~ age", remove_artefacts=False))
    assert "isoform usage with age" in page.inner_text("h1")
    expect(page.locator("#gene .scene text:text-is('age')")).to_have_count(1)
    dots = page.locator("#gene .scene circle").evaluate_all(
        "(all) => all.map((dot) => [Number(dot.textContent.slice(1)), dot.cx.baseVal.value])"
    )
    assert len(dots) > 20 and np.corrcoef(np.transpose(dots))[0, 1] > 0.9999
    assert "Swapped labels" in page.inner_text("#unchecked")
    assert "as --no-remove-artefacts asked" in page.inner_text("#correction")
    methods = page.inner_text("#methods-text")
    assert "tested against age" in methods and "library effects" not in methods


def test_no_calls_and_an_assembly(visit, study, analysed):
    sheet = pd.read_csv(study / "samples.tsv", sep="\t")[:8].assign(group=list("abababab"))
    folder = analysed(sheet=sheet, fdr=1e-6)
    record = json.loads((folder / "provenance.json").read_text())
    record["options"] |= {"pairs_folder": "../pairs", "assembler": "trinity"}
    (folder / "provenance.json").write_text(json.dumps(record))
    isoshift.report(folder)
    page = visit(folder)
    assert page.inner_text("h1").startswith("None of")
    expect(page.locator("#gene .badge").first).to_contain_text("not called")
    open_events(page)
    assert page.locator("#results .strong, #filter-calls").count() == 0
    assert page.get_attribute("#verdict a", "href") == "../pairs/report.html"
    assert "assembled with Trinity" in page.inner_text("#methods")
    expect(page.locator("#gene .scene")).to_contain_text("superTranscript")


def test_no_replicates(visit, study, analysed):
    page = visit(analysed(sheet=pd.read_csv(study / "samples.tsv", sep="\t")[::12]))
    assert "No gene could be tested" in page.inner_text("h1")
    assert page.locator("#sound").count() == 0
    expect(page.locator("#gene .scene")).to_have_count(1)
    open_events(page)
    assert "q <" not in page.inner_text("#methods")


def test_the_published_protocol(visit, analysed):
    folder = analysed(protocol="published", models="logistic", permutations=1, fdr=0.9)
    page, methods = visit(folder), "#methods-text"
    assert "Zhang et al., 2022" in page.inner_text(methods)
    assert not re.search("Cauchy|moderated|weights|corrected", page.inner_text(methods))
    assert "corrects for nothing" in page.inner_text("#correction")
    called = (isoshift.read_results(folder).genes["q_value"] < 0.9).sum()
    assert called and all(row["labels"] for row in page.evaluate(WALK, "#gene-table")[:called])


def test_results_of_the_first_release(visit, tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "stored/format1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    isoshift.report(tmp_path / "usage")
    page = visit(tmp_path / "usage")
    assert page.locator("#sound").count() == 0
    for row in page.evaluate(WALK, "#gene-table")[:4]:
        assert row["labels"] and not row["faults"]
        assert said(row["caption"].replace("group2", ODD_GROUP))[1] == pytest.approx(
            float(row["cells"][2]), abs=0.016
        )
    open_events(page)
    assert len(saved_rows(page)) == len(isoshift.read_results(tmp_path / "usage").events)
