import numpy as np
import pandas as pd
import pytest

from isoshift import IsoshiftError, pairs
from isoshift.pairs.evaluation import measure
from isoshift.pairs.model import SHIPPED, load_model, probability
from isoshift.pairs.training import family_folds, read_labelled
from isoshift_cluster.storage import locate
from tests.pairs.made_up import Maker, reverse_complement, write_fasta

FEATURES = ("ss", "iccb", "eld")


@pytest.fixture(scope="module")
def labelled(client, tmp_path_factory):
    make, folder, records = Maker(1), tmp_path_factory.mktemp("labelled"), {}
    for family in range(20):
        founder = make.protein(240)
        for gene in range(2):
            whole = make.mutated(founder, 0.15)
            for number, isoform in enumerate([whole, whole[:60] + whole[100:], whole[30:]]):
                records[f"p{family}_{gene}_{number} gene:g{family}_{gene}"] = isoform
    pairs.label(reference=write_fasta(folder / "reference.faa", records), out=folder)
    return folder


def test_labels_come_from_best_hits(client, make, tmp_path):
    first, other, twin = make.protein(300), make.protein(300), make.protein(200)
    second, unlisted = make.mutated(first, 0.2), make.mutated(first, 0.3)
    proteome = {"P1": first, "P2": second, "P3": other, "P4": twin, "P5": twin, "P6": unlisted}
    (tmp_path / "map.csv").write_text(
        "Gene stable ID,Protein stable ID\n" + "".join(f"G{n},P{n}\n" for n in range(1, 7))
    )
    (tmp_path / "paralogs.tsv").write_text(
        "Gene stable ID\tMouse paralogue gene stable ID\nG1\tG9\nG9\tG2\nG3\t\n"
    )
    proteins = [first, first[:200], second, make.mutated(other, 0.3), twin, make.protein(200)]
    contigs = [make.transcript(make.coding(protein)) for protein in [*proteins, unlisted]]
    contigs = dict(zip("abcdefgh", [*map(reverse_complement, contigs), "ACGT"], strict=True))
    found = pairs.label(
        transcripts=write_fasta(tmp_path / "contigs.fa", contigs),
        reference=write_fasta(tmp_path / "proteome.faa", proteome),
        gene_map=tmp_path / "map.csv",
        paralogs=tmp_path / "paralogs.tsv",
        out=tmp_path / "out",
        damaged_copies=0,
    )
    labels = pd.read_csv(tmp_path / "out/labels.tsv", sep="\t", keep_default_na=False)
    assert labels.gene.tolist() == ["G1", "G1", "G2", "", "", "", "G6", ""]
    assert labels.family[:3].tolist() == ["G1"] * 3
    assert labels.status[[3, 4, 5, 7]].tolist() == ["weak_hit", "ambiguous", "no_hit", "no_protein"]
    calls = {"".join(sorted(row.id_a + row.id_b)): row.is_paralog for row in found.itertuples()}
    assert calls == {"ab": False, "ac": True, "bc": True}


@pytest.fixture(scope="module")
def noisy():
    random = np.random.default_rng(0)
    values = random.normal(size=(600, 3)).astype(np.float32).round(1)
    is_paralog = values.sum(axis=1) + random.normal(size=600) > 0
    values[random.random(600) < 0.3, 2] = np.nan
    # The second half, which is only predicted, lacks a feature that training always had.
    values[300::7, 0] = np.nan
    return values[:300], is_paralog[:300], pd.DataFrame(values[300:], columns=FEATURES)


def test_lightgbm_trees_predict_as_in_lightgbm(noisy):
    import lightgbm

    from isoshift.pairs.learners.lightgbm import from_booster

    settings = {"objective": "binary", "verbose": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(*noisy[:2]), 20)
    ours = probability(from_booster(booster, FEATURES).log_odds(noisy[2]))
    np.testing.assert_allclose(ours, booster.predict(noisy[2].to_numpy(), num_threads=1))


def test_xgboost_trees_predict_as_in_xgboost(noisy):
    import xgboost

    from isoshift.pairs.learners.xgboost import SETTINGS, from_booster

    booster = xgboost.train(SETTINGS | {"nthread": 1}, xgboost.DMatrix(*noisy[:2]), 20)
    ours = probability(from_booster(booster, FEATURES).log_odds(noisy[2]))
    np.testing.assert_allclose(ours, booster.inplace_predict(noisy[2].to_numpy()), atol=1e-5)


def test_forests_predict_as_in_scikit_learn(noisy):
    from sklearn.ensemble import RandomForestClassifier

    from isoshift.pairs.learners.forest import from_forest

    forest = RandomForestClassifier(20, random_state=0).fit(*noisy[:2])
    ours = probability(from_forest(forest, FEATURES).log_odds(noisy[2]))
    np.testing.assert_allclose(ours, forest.predict_proba(noisy[2].to_numpy())[:, 1], atol=2e-3)


@pytest.mark.parametrize(
    ("learner", "features"),
    [("xgboost", "all"), ("random-forest", "published"), ("svm", "published"), ("isosvm", "all")],
)
def test_a_trained_model_classifies(
    labelled, classify, make, tmp_path, monkeypatch, learner, features
):
    small_grid = {"C": [1e-5, 1, 1e15], "gamma": [1e-15, 1]}
    monkeypatch.setattr("isoshift.pairs.learners.svm.COARSE_GRID", small_grid)
    model = tmp_path / "model.npz"
    fitted = pairs.train(labelled, out=model, learner=learner, features=features, workers=1)
    assert ((fitted.p_paralog > 0.5) == fitted.is_paralog).mean() > 0.9
    whole = make.protein(240)
    records = {"a": whole, "b": whole[:60] + whole[100:], "c": make.mutated(whole, 0.28)}
    found = classify(records, model=model)[1]
    assert (found["a b"].call, found["a c"].call) == ("isoform", "paralog")


@pytest.mark.parametrize("options", [{}, {"split": "half"}, {"model": "shipped"}])
def test_evaluate(labelled, tmp_path, options):
    table = pairs.evaluate(labelled, out=tmp_path, workers=1, **options).set_index("held_out")
    assert len(table) == (2 if "model" in options else 5)
    assert table.auc["mean"] > 0.98
    for name in ("roc.png", "features.png"):
        assert (tmp_path / name).read_bytes().startswith(b"\x89PNG")


def test_no_family_is_on_both_sides(labelled):
    known = read_labelled(labelled)
    true_families = known.gene_a.str.partition("_")[0]
    for kept, held in family_folds(known, 0):
        assert held.any()
        assert not set(true_families[kept]) & set(true_families[held])


def test_measures():
    figures = measure(np.array([1, 1, 1, 0, 0], bool), np.array([0.9, 0.8, 0.3, 0.6, 0.1]))
    expected = {"auc": 5 / 6, "accuracy": 0.6, "ppv": 2 / 3, "npv": 0.5, "mcc": 1 / 6}
    assert {name: figures[name] for name in expected} == pytest.approx(expected)
    assert figures["balanced_error"] == pytest.approx((1 / 3 + 1 / 2) / 2)


def test_a_damaged_model_is_refused(tmp_path):
    path = locate(tmp_path / "model.npz")
    model = load_model(locate(SHIPPED))
    model.arrays["children"][0, 0] = 10**9
    model.save(path)
    for content in (path.read_bytes(), b"", b"\x80\x04N."):
        path.write_bytes(content)
        with pytest.raises(IsoshiftError, match="not a model"):
            load_model(path)


def test_the_shipped_model_on_a_real_assembly(client, real_data, tmp_path):
    mouse = real_data / "pairs/mouse_chr17"
    contigs, proteome = mouse / "rnaspades_assembly.fa.gz", mouse / "proteins.faa.gz"
    pairs.label(transcripts=contigs, reference=proteome, out=tmp_path, damaged_copies=0)
    table = pairs.evaluate(tmp_path, model="shipped", out=tmp_path / "scores")
    assert table.auc.iloc[-1] > 0.903
