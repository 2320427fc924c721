"""A worker's share of the pictures: one more reading of its genes' windows."""

from dataclasses import dataclass

import numpy as np
from upath import UPath

from isoshift.splicing.features import GeneBlock
from isoshift.splicing.reading import Source, read_windows
from isoshift.usage.design import Design
from isoshift.usage.events.profiles import part_depths, profiles_of, save_profiles, varying_shares
from isoshift.usage.plan import CELLS_A_BLOCK
from isoshift_cluster.workspace import Part

NOTE = np.dtype([("top", "i4"), ("in_pca", "?")])
"""Of a gene. `top` is its top window's place in it, or -1 if it has no effect size."""


@dataclass(frozen=True)
class Task:
    block: GeneBlock
    notes: np.ndarray
    archive: UPath


@dataclass(frozen=True)
class Job:
    source: Source
    design: Design
    read_length: float


def describe_block(task: Task, job: Job) -> Part:
    """Save the profiles, and return the rows that enter the PCA."""
    design, source = job.design, job.source
    members = np.eye(len(design.group_names), dtype=np.float32)[design.group].T.copy()
    profiles, parts, shares = [], [], [np.zeros((0, len(source.rows)), np.float32)]
    for block in task.block.split(CELLS_A_BLOCK // len(source.rows)):
        notes = task.notes[block.genes["number"] - task.block.first_gene]
        if (notes["top"] < 0).all():
            continue
        counts = read_windows(block, source).T
        profiles += profiles_of(counts, block, notes["top"], members, job.read_length)
        if source.read_lengths is not None:
            parts.append(part_depths(block, notes["top"] >= 0, source, design.averaging))
        for index in np.flatnonzero(notes["in_pca"]).tolist():
            shares.append(varying_shares(counts[:, slice(*block.bounds[index : index + 2])]))
    save_profiles(task.archive, profiles, parts)
    return {"shares": np.concatenate(shares)}
