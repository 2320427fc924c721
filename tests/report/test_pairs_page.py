"""The Pairs report in headless Chromium."""

import re
import tarfile
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import pytest

import isoshift
from isoshift.report import pairs_lookup
from isoshift.results.tables import write_table
from isoshift.simulate.transcriptome import write_transcriptome
from isoshift_cluster.storage import locate
from isoshift_schemas.pairs_tables import CLUSTERS, JOINED_BY, PAIRS

ODD_ID = "=</script><b/id=injected>&a+b#İ%41"
VERDICTS = {"isoform": "Called isoforms", "paralog": "Called paralogs"}
VERDICTS |= {"uncertain": "Uncertain", "twilight": "Too small"}
ANSWERS = """async (ids) => {
  const answers = [], texts = (selector) => [...document.querySelectorAll(selector)].map((own) => own.textContent);
  for (const id of ids) {
    await lookUp(id);
    const [reason] = texts("#reason"), firsts = (part) => texts(`#${part} td:first-child`);
    answers.push({ reason, members: firsts("members"), family: firsts("family"), compared: firsts("compared"), verdicts: texts("#compared td:last-child") });
  }
  return answers;
}"""  # noqa: E501


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(pairs_lookup, "ROWS_A_SHARD", 16)


@pytest.fixture
def released(tmp_path):
    """Results of version 0.1.0, which did not record what joined each sequence."""
    with tarfile.open(Path(__file__).parents[1] / "stored/format1.tar.xz") as archive:
        members = [own for own in archive if own.name.startswith("pairs")]
        archive.extractall(tmp_path, members, filter="data")
    return tmp_path / "pairs"


@pytest.fixture
def explained(released):
    """A gene of 50 sequences with every reason among them, and no pairs."""
    ids = [ODD_ID, *(f"TRINITY_DN{number}_c0" for number in range(1, 50)), "Twin", "twin", "void"]
    reasons = [None, *(list(JOINED_BY) * 49)[:49], None, None, None]
    clusters = pd.DataFrame(columns=[own.name for own in CLUSTERS.columns], index=range(53)).assign(
        sequence_id=ids,
        gene=["gene_big"] * 50 + ["gene_b", "gene_a", "gene_c"],
        family=["family_1"] * 51 + ["family_2", "family_3"],
        status=["unpaired"] * 51 + ["no_orf", "empty"],
        protein_length=[120] * 51 + [0, 0],
        represents_gene=[own is None for own in reasons],
        joined_to=[None, *ids[:49], None, None, None],
        joined_by=reasons,
        chimeric=[own == "Twin" for own in ids],
        chimeric_with=[ODD_ID if own == "Twin" else None for own in ids],
        undecided_with=[{"Twin": "twin"}.get(own) for own in ids],
    )
    write_table(clusters, CLUSTERS, locate(released))
    write_table(pd.read_parquet(released / PAIRS.file_name)[:0], PAIRS, locate(released))
    isoshift.report(released)
    return released


def check_every_sequence(page, folder, step=1):
    results = isoshift.read_results(folder)
    clusters, pairs = results.clusters.set_index("sequence_id"), results.pairs
    turned = pairs.rename(columns={"id_a": "id_b", "id_b": "id_a"})
    pairs = pd.concat([pairs, turned]).set_index("id_b")[["id_a", "ss", "call"]]
    by_first = dict(list(pairs.groupby("id_a")))
    members = clusters.groupby("gene").groups
    genes = clusters.groupby("family")["gene"].unique()
    rows = list(clusters[::step].itertuples())
    for row, shown in zip(rows, page.evaluate(ANSWERS, [own.Index for own in rows]), strict=True):
        assert re.match(rf"It belongs to {row.gene}\. \w.{{20}}", shown["reason"])
        for part, all_of in ("members", members[row.gene]), ("family", genes[row.family]):
            assert shown[part] == sorted(all_of, key=str.lower)[: 20 * (len(all_of) > 1)]
        if joined := re.search(r"is joined to (\S+)\. ", shown["reason"]):
            assert joined[1] in members[row.gene].drop(row.Index)
        own = by_first.get(row.Index, pairs[:0]).sort_values("ss", ascending=False)
        is_within = own.index.isin(members[row.gene])
        closest = [*own["ss"][is_within][:2], *own["ss"][~is_within][:3]]
        assert own["ss"][shown["compared"]].tolist() == pytest.approx(closest, abs=1e-5)
        for other, verdict in zip(shown["compared"], shown["verdicts"], strict=True):
            assert verdict.startswith(VERDICTS[own["call"][other]])


def test_every_sequence_of_released_results_has_its_gene_and_relatives(visit, released):
    isoshift.report(released)
    page = visit(released)
    check_every_sequence(page, released)
    assert page.locator("#joins").count() == 0
    assert "grouped into genes, and" in page.inner_text("#methods")


def test_a_fresh_run(visit, tmp_path):
    assembly, out = write_transcriptome(locate(tmp_path / "assembly"), seed=0), tmp_path / "out"
    clusters = isoshift.pairs.classify(transcripts=assembly.transcripts, out=out, workers=1)
    page, pairs = visit(out), pd.read_parquet(out / "pairs.parquet")
    assert f"fall into {clusters['gene'].nunique():,} genes" in page.inner_text("h1")
    assert page.locator("#features figure").count() == 7
    check_every_sequence(page, out, step=10)
    page.fill("#pair-table input", "paralog")
    page.click(".listing tbody tr >> nth=3")
    names = page.locator(".listing tr.chosen td").all_text_contents()[:2]
    pair = pairs.set_index(["id_a", "id_b"]).loc[tuple(names)]
    assert pair.call == "paralog"
    assert page.inner_text("#pair pre").count("|") == pair.matches


def test_recorded_reasons_and_doubts_are_put_in_words(visit, explained):
    page = visit(explained, "#gene=gene_big")
    for left in (30, 10):
        page.click(f"button:text-is('Show more ({left} left)')")
    page.wait_for_selector("#members tr:nth-child(51)")
    rows = (own.split("\t") for own in page.locator("#members tr").all_inner_texts()[1:])
    shown = {name: reason for name, _, reason in rows}
    clusters = isoshift.read_results(explained).clusters
    for row in clusters.dropna(subset="joined_by").itertuples():
        assert shown[row.sequence_id].endswith(f"to {row.joined_to}. {JOINED_BY[row.joined_by]}")
    assert "represents the gene" in shown[ODD_ID]
    answers = page.evaluate(ANSWERS, ["twin", "void", "Twin"])
    for answer, words in zip(answers, ["no reading frame", "is empty", "No similar"], strict=True):
        assert words in answer["reason"]
    chimeric, undecided = page.locator("#found .warning").all_inner_texts()
    assert chimeric.endswith(f"that of {ODD_ID}.") and "whether twin is its allele" in undecided
    assert "1 sequence has signs of being chimeric" in page.inner_text("#finding")
    assert page.locator("#joins td:first-child").count() == len(JOINED_BY)
    assert "read pairs" in page.inner_text("#methods")


def test_search_and_links(visit, explained):
    page = visit(explained, f"#sequence={quote(ODD_ID, safe='')}")
    page.wait_for_selector("#reason")
    assert page.inner_text("#found h3").startswith(ODD_ID)
    assert page.locator("#injected").count() == 0
    for typed, heading in {
        " >trinity_dn7_c0 len=300": "TRINITY_DN7_c0",
        "DN48_": "TRINITY_DN48_c0",
        "family_1": "family_1 has 2 related genes",
    }.items():
        page.fill("#sought", typed)
        page.wait_for_selector(f"#found h3:has-text('{heading}')")
    page.click("#found a:text-is('Twin')")
    page.wait_for_selector("#found h3:has-text('Twin')")
    assert page.evaluate("location.hash") == "#sequence=Twin"
    assert page.inner_text("#matches") == "Also: twin"
    for typed, answer in {"TRINITY": "and more", "absent": "Nothing matches absent."}.items():
        page.fill("#sought", typed)
        page.wait_for_selector(f"#matches:has-text('{answer}')")
        assert page.inner_html("#found") == ""
