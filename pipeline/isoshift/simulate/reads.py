"""Reads of a locus, drawn by the stretch of a molecule on which they start.

All reads of a stretch touch the same windows and junctions. A cube therefore needs only their
number, and holds exactly what counting the BAMs of the same seed gives.
"""

from dataclasses import dataclass

import numpy as np

from isoshift.simulate.cohort import Cohort
from isoshift.simulate.genome import Locus
from isoshift.simulate.molecules import Molecule, lognormal_noise, molecules_of
from isoshift.simulate.options import SimulationOptions

MAX_DECAY_BASES = 4000


@dataclass(frozen=True)
class Stretches:
    molecule: Molecule
    bounds: np.ndarray
    """Stretch i starts reads on bases bounds[i] to bounds[i + 1] of the spliced molecule."""
    reads: np.ndarray
    """(stretch, sample)"""


def spliced_position(blocks: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """How many of the molecule's bases lie before each position of the contig."""
    return np.clip(positions[..., None] - blocks[:, 0], 0, blocks[:, 1] - blocks[:, 0]).sum(axis=-1)


def contig_position(blocks: np.ndarray, positions: np.ndarray) -> np.ndarray:
    ends = np.cumsum(blocks[:, 1] - blocks[:, 0])
    block = np.searchsorted(ends, positions, side="right").clip(max=len(ends) - 1)
    return blocks[block, 1] - (ends[block] - positions)


def draw_reads(
    locus: Locus, edges: np.ndarray, cohort: Cohort, options: SimulationOptions, seed: int
) -> list[Stretches]:
    """`edges` are the sorted, distinct bounds of the locus's windows."""
    random = np.random.default_rng([seed, 3, locus.number])
    molecules = molecules_of(locus, cohort, options, random)
    # Sequence makes coverage uneven, partly alike in all samples and partly not.
    shape = (len(edges) + 1, len(cohort.group))
    unevenness = random.lognormal(0, 0.3, (shape[0], 1))
    roughness = random.lognormal(0, 0.3) * cohort.spread
    mature = unevenness * lognormal_noise(0.08 * roughness, shape, random)
    unspliced = unevenness * lognormal_noise(0.25 * roughness, shape, random)

    drawn = []
    for molecule in molecules:
        blocks = molecule.blocks
        cuts = spliced_position(blocks, np.concatenate([edges, blocks.ravel()]))
        length = cuts.max()
        last_start = max(0, length - options.read_length + 1)
        bounds = np.unique(
            np.concatenate([cuts, cuts - options.read_length + 1]).clip(0, last_start)
        )
        middle = (bounds[:-1] + bounds[1:]) // 2
        place = np.searchsorted(edges, contig_position(blocks, middle), side="right")
        expected = np.outer(np.diff(bounds), molecule.density)
        if molecule.decay_a_base is None:
            expected *= unspliced[place]
        else:
            distance = np.minimum(
                length - middle if molecule.strand == "+" else middle, MAX_DECAY_BASES
            )
            expected *= mature[place] * np.exp(np.outer(1000 - distance, molecule.decay_a_base))
        drawn.append(Stretches(molecule, bounds, random.poisson(expected)))
    return drawn
