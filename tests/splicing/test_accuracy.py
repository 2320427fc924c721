import numpy as np
import pandas as pd
import pytest

from tests.splicing.planted import A, B, C, D, E, analyse, shifting

TRIALS = 40


@pytest.mark.parametrize("bases", [21, 3])
def test_an_unannotated_microexon_in_one_group_has_exact_bounds(tmp_path, client, bases):
    random = np.random.default_rng(bases)
    exons = [(first, first + bases - 1) for first in random.integers(9300, 11800, TRIALS).tolist()]
    depth = 30 / 0.3 / (100 + bases - 1)
    genes = [
        shifting(f"G{n}", (A, B, C, exon, D, E), (0, 0.3), depth=depth, strand="+-"[n % 2])
        for n, exon in enumerate(exons)
    ]
    results = analyse(tmp_path, genes)
    named = [
        [(event["event"], event["start"], event["end"]) for event in results.of(gene.name)]
        == [("cassette_exon", *gene.placed(exon)[0])]
        for gene, exon in zip(genes, exons, strict=True)
    ]
    assert np.mean(named) >= 0.95


@pytest.mark.parametrize("length", [50, 100, 150])
@pytest.mark.parametrize("exon", [(10001, 10021), (10001, 10120)])
def test_psi_does_not_depend_on_the_read_length(tmp_path, client, length, exon):
    """A sample has 100 reads that tell the forms apart."""
    depth, exons = 100 / (length + 0.5 * (exon[1] - exon[0])), (A, B, C, exon, D, E)
    genes = [shifting(f"G{n}", exons, (0.3, 0.7), depth=depth) for n in range(TRIALS)]
    results = analyse(tmp_path, genes, length=length)
    events = results.catalogue[results.catalogue["event"] == "cassette_exon"]
    psi = pd.read_parquet(results.folder / "psi.parquet").set_index("event_id")
    errors = psi.loc[events["event_id"]].to_numpy() - np.repeat([0.3, 0.7], 4)
    assert len(events) == TRIALS
    assert np.abs(errors).mean() < 0.05
    assert abs(errors.mean()) < 0.015
    assert events["delta_psi"].mean() == pytest.approx(0.4, abs=0.02)
    assert ((events["delta_psi_low"] < 0.4) & (events["delta_psi_high"] > 0.4)).mean() >= 0.85
