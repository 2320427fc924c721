import pandas as pd
import pytest

from isoshift import pairs
from isoshift.simulate.transcriptome import write_transcriptome
from tests.pairs.made_up import Maker, write_fasta


@pytest.fixture
def make():
    return Maker()


@pytest.fixture
def classify(client, tmp_path):
    """Classify records, and return the clusters by id and the pairs by their two ids."""

    def run(records, kind="proteins", **options):
        path = write_fasta(tmp_path / "input.fasta", records)
        clusters = pairs.classify(**{kind: path}, out=tmp_path / "out", **options)
        found = pd.read_parquet(tmp_path / "out/pairs.parquet")
        by_ids = {" ".join(sorted([row.id_a, row.id_b])): row for row in found.itertuples()}
        return clusters.set_index("sequence_id"), by_ids

    return run


@pytest.fixture(scope="session")
def assembly(tmp_path_factory):
    return write_transcriptome(tmp_path_factory.mktemp("assembly"), transcripts=1500, seed=3)
