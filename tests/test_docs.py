"""The manual's commands work, and its reference is current."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import isoshift
from isoshift.cli.main import COMMANDS
from isoshift_schemas.reference import reference

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S))


def execute(folder, *words):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        words, cwd=folder, env={**os.environ, "PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_usage_and_comparison_tutorials(tmp_path):
    for page in ("docs/usage.md", "docs/compare.md"):
        execute(tmp_path, "bash", "-ec", blocks(page, "sh"))
    for folder in ("results", "two", "merged"):
        assert (pd.read_csv(tmp_path / folder / "genes.tsv", sep="\t")["status"] == "tested").any()
    assert (tmp_path / "G000001.pdf").read_bytes().startswith(b"%PDF")
    assert len(pd.read_csv(tmp_path / "enriched/enrichment.tsv", sep="\t")) == 3
    assert pd.read_csv(tmp_path / "swept/sweep.tsv", sep="\t")["called"].min() > 0


def test_the_python_example_needs_no_main_guard(tmp_path):
    script = blocks("docs/python.md", "python").replace("workers=1", "workers=2")
    (tmp_path / "script.py").write_text(script)
    assert "S0020" in execute(tmp_path, sys.executable, "script.py")


def test_the_demo_finds_what_it_planted_and_the_pairs_tutorial_goes_on(tmp_path, command):
    demo = tmp_path / "demo"
    printed = command("demo", "--out", demo)
    genes, truth = (pd.read_csv(demo / name, sep="\t") for name in ("genes.tsv", "study/truth.tsv"))
    verdicts = genes.merge(truth, on="gene_id").query("q_value < 0.05")["changed"]
    assert verdicts.sum() >= 8
    assert (~verdicts).sum() <= 2
    assert f"found {verdicts.sum()} of 12 planted genes" in printed

    execute(tmp_path, "bash", "-ec", blocks("docs/pairs.md", "sh"))
    execute(tmp_path, sys.executable, "-c", blocks("docs/pairs.md", "python"))
    for folder in ("demo", "demo/pairs", "genes", "own", "again"):
        assert (tmp_path / folder / "report.html").exists()
    assert pd.read_csv(tmp_path / "scores/metrics.tsv", sep="\t")["auc"].min() > 0.9

    compiling = (
        "env",
        "NUMBA_DEBUG_CACHE=1",
        "isoshift",
        "demo",
        "--workers",
        "1",
        "--out",
        "second",
    )
    assert {*re.findall(r"data (saved|loaded)", execute(tmp_path, *compiling))} == {"loaded"}


def test_the_output_reference_follows_the_schemas():
    assert (ROOT / "docs/outputs.md").read_text() == reference()


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


@pytest.mark.parametrize("name", [own.name for own in COMMANDS if own.name != "pairs"])
def test_each_command_is_a_python_function(name):
    assert callable(getattr(isoshift, name.replace("import", "import_")))


def test_help_loads_nothing_heavy(tmp_path):
    script = (
        "import sys; from isoshift.cli.main import isoshift as main;"
        "main(['--help'], standalone_mode=False); print(sorted(sys.modules))"
    )
    printed = execute(tmp_path, sys.executable, "-c", script)
    assert "'click'" in printed
    assert not re.search("'(numpy|pandas|dask|fsspec)'", printed)
