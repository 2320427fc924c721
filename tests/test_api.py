"""The Python functions, as a person in a notebook meets them."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import isoshift
from isoshift import IsoshiftError
from isoshift.api import pairs_functions
from tests.usage.studies import make_table, sheet_of

FUNCTIONS = [getattr(isoshift, name) for name in isoshift.__all__]
FUNCTIONS += [getattr(isoshift.pairs, name) for name in pairs_functions.__all__]
FUNCTIONS = list(filter(inspect.isfunction, FUNCTIONS))
SHEET = sheet_of(4, 4)


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_each_parameter_is_explicit_typed_and_described(function):
    parameters = inspect.signature(function).parameters
    assert function.__module__.startswith("isoshift.api.")
    assert re.findall(r"(?m)^    (\w+): ", inspect.getdoc(function)) == list(parameters)
    for name, parameter in parameters.items():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert parameter.annotation not in (parameter.empty, "Any")
        if declared := getattr(function, "options", {}).get(name):
            assert parameter.default == declared.default


def test_functions_outlast_the_import_of_packages_with_their_names():
    script = (
        "import isoshift, isoshift.report.page, isoshift.compare.plots, isoshift.simulate.study\n"
        "from isoshift.pairs import classify, model\n"
        "print(*map(callable, [isoshift.report, isoshift.compare, isoshift.simulate, classify]))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["True"] * 4
    )


def test_no_stage_imports_by_string():
    sources = Path(isoshift.__file__).parent.rglob("*.py")
    assert not [path for path in sources if re.search("import_module|__import__", path.read_text())]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("study"), make_table(SHEET, 20, 4)
    table.to_csv(folder / "counts.tsv", sep="\t", index=False)
    isoshift.import_(folder / "counts.tsv", folder / "cube.zarr")
    genes = isoshift.test(folder / "cube.zarr", SHEET, folder / "out", workers=1)
    return folder, table, genes


@pytest.mark.parametrize("index", [[], ["gene_id", "feature_id"]], ids=str)
def test_from_a_data_frame_through_a_dataset_to_genes(study, tmp_path, index):
    _, table, genes = study
    cube = isoshift.import_(table.set_index(index) if index else table, tmp_path / "cube.zarr")
    pd.testing.assert_frame_equal(isoshift.test(cube, SHEET, tmp_path / "out", workers=1), genes)


def test_a_changed_dataset_is_never_taken_for_the_stored_cube(study, tmp_path):
    cube, some = isoshift.import_(study[1], tmp_path / "cube.zarr"), SHEET[1:]
    fewer = cube.sel(sample=some["sample"].tolist())
    expected = isoshift.test(tmp_path / "cube.zarr", some, tmp_path / "out", workers=1)
    for same in (fewer, cube.compute()):
        assert isoshift.test(same, some, tmp_path / "out", workers=1).equals(expected)
    for changed in (fewer, cube.isel(window=slice(9)), cube.assign(counts=cube["counts"] * 2)):
        with pytest.raises(IsoshiftError, match="not a stored cube as it stands"):
            isoshift.test(changed, SHEET, tmp_path / "other")


def test_every_table_is_read_back(study):
    results = isoshift.read_results(study[0] / "out")
    assert {"genes", "events", "models", "windows", "sample_qc"} <= set(results)
    pd.testing.assert_frame_equal(results["genes"], study[2].reset_index(drop=True), rtol=1e-5)
    assert results.sample_qc["sample"].tolist() == SHEET["sample"].tolist()
    assert results.record["options"]["seed"] == 0
    assert not hasattr(results, "calls")
    isoshift.compare(study[0] / "out", study[0] / "out")
    assert {"genes", "calls"} <= set(isoshift.read_results(study[0] / "out"))
    with pytest.raises(IsoshiftError, match="no finished results"):
        isoshift.read_results(study[0])


def test_a_genes_figure_is_returned_and_not_written(study):
    before = sorted(study[0].rglob("*"))
    figure = isoshift.gene_figure(study[0] / "out", "g0001")
    assert isinstance(figure, Figure)
    assert any("g0001" in text.get_text() for text in figure.findobj(Text))
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert sorted(study[0].rglob("*")) == before
