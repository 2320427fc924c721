"""Planted gene factors on a library effect are recovered, and none are invented."""

from dataclasses import replace

import numpy as np
import pytest

from isoshift.splicing.features import FEATURE, GENE, Counts
from isoshift.usage import engine
from isoshift.usage.model import learn_model
from isoshift.usage.sensitivity import sensitivities, sensitivity_variance
from isoshift_schemas.cube import Kind
from tests.usage.studies import analyse, make_table, sheet_of

GENES, EXONS = 300, 12


def degraded_half(planted, seed):
    random = np.random.default_rng(seed)
    genes, features = np.zeros(GENES, GENE), np.zeros(GENES * EXONS, FEATURE)
    genes["number"] = np.arange(GENES)
    features["gene"], features["kind"] = genes["number"].repeat(EXONS), Kind.EXON
    offsets = np.outer(np.tile(np.linspace(-1, 1, EXONS), GENES), np.arange(8) // 4 - 0.5)
    known = random.lognormal(0, 0.2, offsets.shape)
    rate = random.lognormal(4, 0.5, (len(features), 1))
    level = random.lognormal(0, 0.5, (GENES, 8)).repeat(EXONS, axis=0)
    reads = random.poisson(rate * level * known * np.exp(planted.repeat(EXONS)[:, None] * offsets))
    return Counts(genes, features, reads.astype(np.float32)), known, offsets


def found_factors(planted, seed):
    study = degraded_half(planted, seed)
    return sensitivities(*study, sensitivity_variance(*study))


@pytest.mark.parametrize("seed", range(3))
def test_each_genes_own_rate_of_degradation_is_found(seed):
    planted = np.random.default_rng(seed).lognormal(-0.125, 0.5, GENES)
    errors = found_factors(planted, seed) - planted
    assert np.abs(errors).mean() < np.abs(1 - planted).mean() / 4


@pytest.mark.parametrize("seed", range(3))
def test_an_effect_that_all_genes_feel_alike_is_left_as_it_is(seed):
    assert found_factors(np.ones(GENES), seed) == pytest.approx(1, abs=0.03)


def test_a_genes_sensitivity_leaves_the_correction_of_its_introns_alone(tmp_path, monkeypatch):
    learned, sheet = [], sheet_of(4, 4)
    monkeypatch.setattr(
        engine, "learn_model", lambda *given: learned.append(learn_model(*given)) or learned[0]
    )
    analyse(tmp_path, make_table(sheet, 60, degraded=1.5), sheet, workers=1)
    genes, effects = learned[0].scan.genes, learned[0].shared_effects
    alike, _ = genes.effects(replace(effects, sensitivity_variance=0))
    own, sensitivity = genes.effects(replace(effects, sensitivity_variance=1))
    assert sensitivity.std() > 0.1
    is_intron = genes.counts.features["kind"] == Kind.INTRON
    np.testing.assert_allclose(own[is_intron], alike[is_intron], rtol=1e-5)
