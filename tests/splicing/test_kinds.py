import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from tests.splicing.planted import USUAL, A, B, C, D, E, Gene, analyse, results_of, shifting

NOVEL = (10001, 10120)

# The second isoform, its event, the stretch, and whether that isoform has the stretch.
EXACT = {
    "skipped": ((A, B, D, E), "cassette_exon", C, False),
    "two_skipped": ((A, D, E), "cassette_exon", (B[0], C[1]), False),
    "added": ((A, B, C, NOVEL, D, E), "cassette_exon", NOVEL, True),
    "long_added": ((A, B, C, (10001, 11000), D, E), "cassette_exon", (10001, 11000), True),
    "two_added": ((A, B, C, NOVEL, (10401, 10480), D, E), "cassette_exon", (10001, 10480), True),
    "exclusive": ((A, B, NOVEL, D, E), "mutually_exclusive_exons", C, False),
    "retained": ((A, (B[0], C[1]), D, E), "intron_retention", (7151, 9000), True),
    "in_exon": (
        (A, B, C, D, (15001, 15420), (15881, 16500)),
        "intron_retention",
        (15421, 15880),
        False,
    ),
    "short_in_exon": (
        (A, B, C, D, (15001, 15600), (15691, 16500)),
        "intron_retention",
        (15601, 15690),
        False,
    ),
    "later_donor": ((A, (7001, 7170), C, D, E), "alt_donor", (7151, 7170), True),
    "further_donor": ((A, (7001, 7270), C, D, E), "alt_donor", (7151, 7270), True),
    "far_donor": ((A, (7001, 7550), C, D, E), "alt_donor", (7151, 7550), True),
    "earlier_donor": ((A, (7001, 7100), C, D, E), "alt_donor", (7101, 7150), False),
    "first_donor": (((5001, 5620), B, C, D, E), "alt_donor", (5501, 5620), True),
    "earlier_acceptor": ((A, B, (8901, 9120), D, E), "alt_acceptor", (8901, 9000), True),
    "later_acceptor": ((A, B, (9004, 9120), D, E), "alt_acceptor", (9001, 9003), False),
    "last_acceptor": ((A, B, C, D, (15401, 16500)), "alt_acceptor", (15001, 15400), False),
}
ROUGH = {
    "first_upstream": (((4001, 4300), B, C, D, E), "alt_first_exon", (4001, 4300), True),
    "first_in_intron": (((5901, 6200), B, C, D, E), "alt_first_exon", (5901, 6200), True),
    "first_far_in": (((10001, 10300), D, E), "alt_first_exon", (10001, 10300), True),
    "last_in_intron": ((A, B, C, D, (13301, 13800)), "alt_last_exon", (13301, 13800), True),
    "last_downstream": ((A, B, C, D, (17101, 17600)), "alt_last_exon", (17101, 17600), True),
    "last_runs_on": ((A, B, C, (12001, 12900)), "alt_last_exon", (12201, 12900), True),
    "shorter_end": ((A, B, C, D, (15001, 15750)), "utr_length", (15751, 16500), False),
    "longer_end": ((A, B, C, D, (15001, 17250)), "utr_length", (16501, 17250), True),
}
CASES = EXACT | ROUGH
GENES = {
    (case, strand, known): shifting(
        f"{case}_{'plus' if strand == '+' else 'minus'}_{known}",
        exons,
        strand=strand,
        annotated=(USUAL, exons)[: 1 + known],
    )
    for case, (exons, *_) in CASES.items()
    for strand in "+-"
    for known in (False, True)
}
# Of two annotated terminal exons the inner one is described, and of exclusive ones the left.
RIVALS = {("first_upstream", strand, True): A for strand in "+-"}
RIVALS |= {("last_downstream", strand, True): E for strand in "+-"}
RIVALS |= {("exclusive", "-", known): NOVEL for known in (False, True)}


@pytest.fixture(scope="module")
def with_parts(tmp_path_factory, client):
    return analyse(tmp_path_factory.mktemp("kinds"), list(GENES.values()), size=3)


@pytest.fixture(scope="module")
def without_parts(with_parts):
    folder = with_parts.folder.parent
    cube = shutil.copytree(folder / "cube.zarr", folder / "older.zarr")
    shutil.rmtree(cube / "parts")
    metadata = json.loads((cube / "zarr.json").read_text())
    del metadata["attributes"]["has_parts"]
    (cube / "zarr.json").write_text(json.dumps(metadata))
    return results_of(cube, folder / "samples.tsv", folder / "older", remove_artefacts=False)


@pytest.mark.parametrize("cube", ["with_parts", "without_parts"])
@pytest.mark.parametrize(("case", "strand", "known"), GENES)
def test_kind_bounds_novelty_and_usage(request, cube, case, strand, known):
    gene, (_, kind, stretch, gained) = GENES[case, strand, known], CASES[case]
    if (case, strand, known) in RIVALS:
        stretch, gained = RIVALS[case, strand, known], not gained
    [event] = request.getfixturevalue(cube).of(gene.name)
    [(start, end)] = gene.placed(stretch)
    assert (event["event"], event["novel"]) == (kind, not known)
    # Coverage places an end no better than to half of the window or part that holds it.
    slack = 0 if case in EXACT else 250
    assert (event["start"], event["end"]) == pytest.approx((start, end), abs=slack)
    assert (event["exact"] == "both") == (case in EXACT)
    if event["exact"] in ("start", "end"):
        assert event[event["exact"]] == {"start": start, "end": end}[event["exact"]]
    usage = pytest.approx([0.2, 0.6] if gained else [0.8, 0.4], abs=0.17 if slack else 0.1)
    assert [event["usage_a"], event["usage_b"]] == usage


def test_ids_of_splice_sites_depend_on_neither_the_study_nor_the_annotation(with_parts, tmp_path):
    assert with_parts.catalogue["event_id"].is_unique
    genes = [gene for gene in GENES.values() if len(gene.annotated) == 1]
    known = [replace(gene, annotated=tuple(gene.isoforms)) for gene in genes]
    other = analyse(tmp_path, known, length=75, size=3, seed=1)
    for gene in genes:
        ours, theirs = (results.of(gene.name)[0] for results in (with_parts, other))
        assert ours["event_id"] == theirs["event_id"] or ours["exact"] == "neither"


def test_a_gene_without_a_strand_has_no_donors(tmp_path, client):
    [event] = analyse(tmp_path, [shifting("G", EXACT["later_donor"][0], strand=".")]).of("G")
    assert (event["event"], event["start"], event["end"]) == ("other", 7151, 7170)


def test_a_last_exon_that_has_a_rival_can_still_be_shortened(tmp_path, client):
    rival, short = ROUGH["last_in_intron"][0], ROUGH["shorter_end"][0]
    gene = Gene("G", {USUAL: (0.7, 0.3), short: (0.15, 0.55), rival: (0.15, 0.15)}, depth=2)
    [event] = analyse(tmp_path, [gene]).of("G")
    assert (event["event"], event["direction"]) == ("utr_length", "a > b")


def test_a_gap_in_a_supertranscript_is_a_skipped_exon(tmp_path, client):
    whole = ((1, 400), (401, 700), (701, 850), (851, 1500))
    skipping = whole[:2] + whole[3:]
    gene = Gene("G", {whole: (0.8, 0.4), skipping: (0.2, 0.6)}, annotated=(whole, skipping))
    [event] = analyse(tmp_path, [gene]).of("G")
    assert [event[name] for name in ("event", "start", "end")] == ["cassette_exon", 701, 850]
    assert not event["novel"]


def test_any_mix_of_transcripts_gives_well_formed_events(tmp_path, client):
    random, genes = np.random.default_rng(0), []
    sites = np.unique([*np.ravel(USUAL), *random.integers(3600, 17900, 12)])
    for number in range(90):
        cuts = (random.choice(sites, 2 * random.integers(1, 6), replace=False) for _ in range(3))
        others = [tuple(map(tuple, np.sort(own).reshape(-1, 2).tolist())) for own in cuts]
        others = [own for own in others if np.diff(own).sum() > 300]
        isoforms = {exons: random.random(2) for exons in (USUAL, *others)}
        annotated = (USUAL, *others[: number % 4])
        genes.append(Gene(f"G{number}", isoforms, annotated, "+-."[number % 3], depth=0.2))
    results = analyse(tmp_path, genes, size=3)
    catalogue = results.catalogue
    assert results.events["gene_id"].nunique() > 45
    assert catalogue["event_id"].is_unique
    assert catalogue["start"].between(1, catalogue["end"]).all()
    assert catalogue[["psi_a", "psi_b"]].stack().between(0, 1).all()
    assert (
        catalogue["delta_psi"]
        .between(catalogue["delta_psi_low"], catalogue["delta_psi_high"])
        .all()
    )
