from types import SimpleNamespace

import numpy as np
import pytest

from tests.counting.studies import random_exons, random_reads, write_bam, write_gtf


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """Crowded genes, and three BAMs of awkward reads in no order."""
    folder, random = tmp_path_factory.mktemp("study"), np.random.default_rng(1)
    exons = random_exons(random)
    reads = {name: random_reads(random, exons, 1500) for name in "abc"}
    return SimpleNamespace(
        exons=exons,
        gtf=write_gtf(folder / "genes.gtf", exons),
        reads=reads,
        bams={name: write_bam(folder / f"{name}.bam", own) for name, own in reads.items()},
    )
