"""Reads from known sequences."""

import shutil

import pandas as pd
import pytest

from isoshift_cluster.steps import Steps
from isoshift_cluster.storage import locate
from isoshift_cluster.workspace import Workspace
from tests.pairs.made_up import reverse_complement

READ, FRAGMENT = 100, 250

needs_minimap2 = pytest.mark.skipif(not shutil.which("minimap2"), reason="minimap2 is missing")


def fragments_of(transcript, count, random):
    starts = random.integers(len(transcript) - FRAGMENT + 1, size=count)
    return [transcript[start : start + FRAGMENT] for start in starts]


def write_fastq(path, reads):
    records = (f"@r{n}\n{read}\n+\n{'I' * (len(read) - 1)}5\n" for n, read in enumerate(reads))
    path.write_text("".join(records))
    return path


def write_samples(folder, fragments, is_paired=True):
    """A sheet for each sample's fragments. A sample's group is the first letter of its name."""
    rows = []
    for sample, own in fragments.items():
        row = {"sample": sample, "group": sample[0]}
        for mate, ends in enumerate([own, map(reverse_complement, own)][: 1 + is_paired], start=1):
            path = write_fastq(folder / f"{sample}_{mate}.fq", (end[:READ] for end in ends))
            row[f"fastq_{mate}"] = str(path)
        rows.append(row)
    return pd.DataFrame(rows)


def with_substitutions(bases, share, random):
    is_changed = random.random(len(bases)) < share
    other = {"A": "G", "G": "A", "C": "T", "T": "C"}
    return "".join(
        other[base] if own else base for base, own in zip(bases, is_changed, strict=True)
    )


def steps_in(folder):
    return Steps(None, Workspace(locate(folder / "work")))
