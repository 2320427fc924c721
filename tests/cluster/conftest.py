import shutil

import pytest

import isoshift
from isoshift.cli.main import isoshift as cli
from isoshift.simulate.transcriptome import write_transcriptome
from isoshift_cluster.storage import locate
from tests.cluster.processes import threaded_client
from tests.cluster.work import JOBS, results, words


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    isoshift.simulate(folder, genes=30, groups=(3, 3), depth_range=1, workers=1)
    assembly = write_transcriptome(locate(tmp_path_factory.mktemp("assembly")), seed=0)
    shutil.copy(assembly.transcripts, folder / "contigs.fasta")
    return folder


@pytest.fixture(scope="session")
def undisturbed(inputs, tmp_path_factory):
    """Each job's results from a local run that nothing befell."""
    expected = {}
    with threaded_client():
        for job in JOBS:
            out = tmp_path_factory.mktemp("undisturbed") / job
            cli.main(words(job, inputs, out), standalone_mode=False)
            expected[job] = results(out)
    assert {"genes.tsv", "counts"} <= set(expected["run"])
    assert {"pairs.parquet", "clusters.tsv"} <= set(expected["pairs"])
    return expected
