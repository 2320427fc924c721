"""Window and junction counts of a simulated study, without the reads in between."""

from collections import defaultdict

import numpy as np
import pandas as pd

from isoshift.cube.junctions import COLUMNS
from isoshift.cube.store import CubeBlock
from isoshift.simulate.genome import Gene, Locus
from isoshift.simulate.reads import Stretches, spliced_position
from isoshift.simulate.study import Study
from isoshift_cluster.workspace import Part


def count_study(study: Study) -> Part:
    read_length, samples = study.options.read_length, len(study.cohort.group)
    bounds = study.windows[["start", "end"]].to_numpy() - [1, 0]
    strands, gene_ids = (study.windows[name].to_numpy(str) for name in ("strand", "gene_id"))
    counts = np.zeros((len(bounds), samples), np.int32)
    junctions, junction_counts = [], []
    for locus, rows, drawn in study.draw():
        spliced: dict[tuple[int, int, str], np.ndarray] = defaultdict(lambda: np.zeros(samples))
        for stretches in drawn:
            blocks, strand = stretches.molecule.blocks, stretches.molecule.strand
            first, last = spliced_position(blocks, bounds[rows]).T
            visible = (last > first) & ((strands[rows] == strand) | (not study.options.stranded))
            counts[rows] += visible[:, None] * _starting(stretches, first - read_length + 1, last)
            joins = spliced_position(blocks, blocks[1:, 0])
            for index, reads in enumerate(_starting(stretches, joins - read_length + 1, joins)):
                spliced[blocks[index, 1] + 1, blocks[index + 1, 0], strand] += reads
        for gene_id in dict.fromkeys(gene_ids[rows]):
            for (start, end, strand), reads in sorted(spliced.items()):
                gene = _owner(locus, start, end, strand)
                if gene.gene_id == gene_id and reads.any():
                    junctions.append((gene_id, start, end, (start, end) in _introns(gene)))
                    junction_counts.append(reads)
    columns: dict[str, np.ndarray] = {
        name: np.array([junction[index] for junction in junctions], kind)
        for index, (name, kind) in enumerate(COLUMNS.items())
    }
    crossing = np.array(junction_counts, np.int32).reshape(-1, samples)
    return {"counts": counts.T, "junction_counts": crossing.T, **columns}


def as_block(part: Part) -> CubeBlock:
    junctions = pd.DataFrame({name: part[name] for name in COLUMNS})
    return CubeBlock(part["counts"], junctions, part["junction_counts"])


def _starting(stretches: Stretches, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Reads that start in each half-open range, whose ends are bounds of stretches."""
    running = np.zeros((len(stretches.bounds), stretches.reads.shape[1]), np.int32)
    np.cumsum(stretches.reads, axis=0, out=running[1:])
    below, above = np.searchsorted(stretches.bounds[:-1], [first, last])
    return running[above] - running[below]


def _introns(gene: Gene) -> set[tuple[int, int]]:
    blocks = gene.on_contig(gene.exons)
    return set(zip(blocks[:-1, 1] + 1, blocks[1:, 0], strict=True))


def _owner(locus: Locus, start: int, end: int, strand: str) -> Gene:
    """Every simulated junction keeps at least one of its gene's splice sites."""
    genes = [gene for gene in locus.genes if gene.strand == strand]
    return max(genes, key=lambda g: any(start == s or end == e for s, e in _introns(g)))
