"""Mapping a study's reads to its contigs, once for the gene map and for usage."""

import logging
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from isoshift.inputs.read_sheet import Libraries
from isoshift.pairs.mapping import tasks
from isoshift.pairs.mapping.classes import Classes, merge_classes
from isoshift_cluster.digests import digest
from isoshift_cluster.estimates import StepEstimate
from isoshift_cluster.steps import Steps
from isoshift_cluster.workspace import Workspace
from isoshift_schemas import __version__
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

SECONDS_A_BASE, DISK_BYTES_A_BASE, BASES_A_FRAGMENT = 4e-7, 0.6, 200
INDEX_BYTES_A_BASE, BATCH_BYTES = 8, 2**29
FEW_MAPPED = 0.3


class Batch(NamedTuple):
    """The keys of some fragments of one sample."""

    sample: int
    reads: str
    hits: str
    placed: str


@dataclass(frozen=True)
class Mapped:
    """Contigs are numbered as in their file."""

    samples: list[str]
    fragments: np.ndarray
    """Of each sample, mapped or not."""
    counts: np.ndarray
    """(contig, sample). Each mapped fragment counts once, shared out among its best contigs."""
    effective_lengths: np.ndarray
    """(contig, sample)"""
    orientations: np.ndarray
    """(contig, sample): fragments whose first mate runs as the contig does, less the others."""
    fragment_lengths: np.ndarray
    """(sample, length): the pairs that lie on one contig."""
    classes: Classes
    """Over all samples."""
    batches: list[Batch]
    workspace: Workspace

    def tpm(self) -> np.ndarray:
        density = self.counts / self.effective_lengths
        return 1e6 * density / density.sum(axis=0)

    def bridges(self) -> Iterator[pd.DataFrame]:
        """The fragments that lie on two contigs, a batch at a time.

        Each has the `part`s 0 and 1, with a row for each `contig` that fits a part best. The
        part lies from `start` to `end`, and points at the other part: to the left if `reverse`.
        The two are pieces of one read if `split`. `fragment` is a number within the batch.
        """
        for batch in self.batches:
            rows = self.workspace.load(batch.placed, ["bridges"])["bridges"]
            yield pd.DataFrame(rows).assign(sample=batch.sample)


def map_reads(
    steps: Steps, libraries: Libraries, contigs: Iterable[list[bytes]], keep_hits: bool = False
) -> Mapped:
    """`contigs` come in batches. With `keep_hits`, each read's best hits stay in the workspace."""
    workspace, samples = steps.workspace, list(libraries.lanes)
    contig_keys, lengths = _keep_contigs(steps, contigs)
    index = workspace.root / f"{digest(__version__, contig_keys)}.mmi"
    lanes = {
        digest(__version__, [libraries.fingerprints[str(file)] for file in lane], sample): (n, lane)
        for n, sample in enumerate(samples)
        for lane in libraries.lanes[sample]
    }
    steps.run("Indexing contigs", tasks.index_contigs, [contig_keys], workspace, index)
    named = {name: (name, lane) for name, (_, lane) in lanes.items()}
    cut = list(map(workspace.load, steps.run("Reading FASTQ", tasks.cut_lane, named, workspace)))
    owners: dict[str, int] = {}
    fragments, read_lengths = np.zeros(len(samples), np.int64), {}
    for (name, (sample, _)), part in zip(lanes.items(), cut, strict=True):
        owners |= {tasks.batch_key(name, number): sample for number in range(len(part["sizes"]))}
        fragments[sample] += part["sizes"].sum()
        read_lengths[sample] = float(part["read_length"])
    placed = steps.run("Mapping reads", tasks.map_batch, list(owners), workspace, index, keep_hits)
    batches = [
        Batch(sample, key, tasks.hits_key(key, index), done)
        for (key, sample), done in zip(owners.items(), placed, strict=True)
    ]
    by_sample = [
        ([b.placed for b in batches if b.sample == n], own) for n, own in read_lengths.items()
    ]
    counted = steps.run("Counting contigs", tasks.count_sample, by_sample, workspace, lengths)
    classes = Classes(*np.zeros((3, 0), np.int32))
    for key in counted:
        classes = merge_classes([classes, Classes(**workspace.load(key, Classes._fields))])
    counts, effective, orientations, histograms = (
        workspace.join(counted, [name])[name].reshape(len(samples), -1)
        for name in ("counts", "effective_lengths", "orientations", "lengths")
    )
    _account(samples, counts.sum(axis=1, dtype=float), fragments)
    return Mapped(
        samples,
        fragments,
        counts.T,
        effective.T,
        orientations.T,
        histograms,
        classes,
        batches,
        workspace,
    )


def mapping_steps(libraries: Libraries, contig_bases: int) -> list[StepEstimate]:
    bases, index = libraries.bases(), INDEX_BYTES_A_BASE * contig_bases
    count = math.ceil(bases / BASES_A_FRAGMENT / tasks.FRAGMENTS_A_BATCH) + 2 * len(libraries.lanes)
    seconds, disk = bases * SECONDS_A_BASE, bases * DISK_BYTES_A_BASE + index
    return [StepEstimate("mapping reads", count, seconds, index + BATCH_BYTES, contig_bases, disk)]


def _keep_contigs(steps: Steps, contigs: Iterable[list[bytes]]) -> tuple[list[str], np.ndarray]:
    keys: list[str] = []
    lengths: list[int] = []
    for batch in contigs:
        records = (b">%d\n%s\n" % record for record in enumerate(batch, len(lengths)) if record[1])
        keys.append(steps.keep("contigs", {"fasta": tasks.compressed(b"".join(records))}))
        lengths += map(len, batch)
    return keys, np.array(lengths)


def _account(samples: list[str], mapped: np.ndarray, fragments: np.ndarray) -> None:
    if not mapped.all():
        raise IsoshiftError(
            f"sample {samples[mapped.argmin()]!r}: no read maps to the contigs; "
            "check that its reads and the assembly are of one species"
        )
    shares = mapped / fragments
    overall = f"{mapped.sum() / fragments.sum():.1%} of {fragments.sum():,}"
    log.info("%s fragments map to the contigs", overall)
    for sample, share in zip(samples, shares, strict=True):
        if share < FEW_MAPPED:
            log.warning("sample %r: only %.1f%% of its fragments map", sample, 100 * share)
