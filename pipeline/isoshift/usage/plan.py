"""Everything that can be checked and decided before a test's heavy work."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from isoshift.counting.reference import Reference
from isoshift.cube.store import Cube
from isoshift.inputs.sample_sheet import find_samples
from isoshift.splicing.features import GeneBlock
from isoshift.splicing.geometry import Geometry
from isoshift.splicing.reading import Source
from isoshift.usage.classifiers import SCAN
from isoshift.usage.crossfit import FOLDS, suits_classifiers
from isoshift.usage.design import GROUPS, Design
from isoshift.usage.gene_choice import chosen_genes
from isoshift.usage.options import PUBLISHED, ModelOptions
from isoshift_cluster.digests import digest
from isoshift_schemas import __version__

log = logging.getLogger("isoshift")

CELLS_A_BLOCK = 2_000_000
MOST_WINDOWS_A_BLOCK, FEWEST_WINDOWS_A_BLOCK = 16_384, 64
SECONDS_A_TASK = 20
SCAN_SECONDS_A_WINDOW, FIT_SECONDS_A_WINDOW = 6e-5, 1e-4
"""At a few hundred samples. They only size tasks."""


@dataclass(frozen=True)
class UsagePlan:
    cube: Cube
    design: Design
    options: ModelOptions
    models: tuple[str, ...]
    """Those that will run, which a small study narrows to the scan."""
    seed: int
    source: Source
    genes: GeneBlock
    chosen: np.ndarray
    """The genes that --genes names, or all."""
    key: str
    reference: Reference | None = None
    mixed: np.ndarray | bool = False
    """The genes that hold a second gene's reads, and are not tested."""

    @property
    def classifiers(self) -> tuple[str, ...]:
        return tuple(name for name in self.models if name != SCAN)

    @property
    def samples(self) -> pd.DataFrame:
        """What the cube knows of each sample of the design."""
        return self.cube.samples.iloc[self.source.rows].reset_index(drop=True)

    @property
    def cpu_seconds(self) -> float:
        """A rough estimate, as if every gene were expressed and a fifth of them changed."""
        screened = (
            min(1, self.options.screen + 0.2) + self.options.screen * self.options.permutations
        )
        groups = len(self.design.group_names)
        fits = screened * FOLDS * len(self.classifiers) * (groups if groups > 2 else 1)
        a_window = SCAN_SECONDS_A_WINDOW + fits * FIT_SECONDS_A_WINDOW
        windows = np.diff(self.genes.bounds) @ self.chosen
        return windows * a_window * max(1, len(self.design.samples) / 500)

    @property
    def seconds(self) -> float:
        """For choosing a cluster. The published protocol is never brief."""
        return np.inf if self.options.protocol == PUBLISHED else self.cpu_seconds

    def survey_blocks(self) -> list[GeneBlock]:
        """These decide which genes teach the others, so they depend on the data's size alone."""
        return self.genes.split(min(4096, self._widest))

    def test_blocks(self) -> list[GeneBlock]:
        # Short jobs are still cut up, so that no core waits long for the last task.
        seconds = np.clip(self.cpu_seconds / 64, 1, SECONDS_A_TASK)
        windows = np.diff(self.genes.bounds) @ self.chosen * seconds / self.cpu_seconds
        return self.genes.split(int(np.clip(windows, FEWEST_WINDOWS_A_BLOCK, self._widest)))

    @property
    def _widest(self) -> int:
        return min(MOST_WINDOWS_A_BLOCK, CELLS_A_BLOCK // len(self.cube.samples))


def plan_test(cube: Cube, design: Design, options: ModelOptions, seed: int) -> UsagePlan:
    rows = find_samples(design.samples, cube.samples["sample"].tolist(), cube.path)
    if len(rows) < len(cube.samples):
        log.info("testing %d of the cube's %d samples", len(rows), len(cube.samples))
    models = (SCAN,) if options.protocol == PUBLISHED else _suitable_models(design, options)
    genes = GeneBlock.of(cube.windows)
    names = cube.windows["gene_name"].iloc[genes.bounds[:-1]]
    chosen = chosen_genes(options.genes, genes.gene_ids, names)
    key = digest(__version__, cube.identity, design, options, chosen, seed)
    read_lengths = Geometry.of(cube.samples.iloc[rows]).read_length if cube.has_parts else None
    source = Source(cube.path, rows, cube.has_junctions, read_lengths)
    return UsagePlan(cube, design, options, models, seed, source, genes, chosen, key)


def _suitable_models(design: Design, options: ModelOptions) -> tuple[str, ...]:
    if design.residual_df < 1:
        log.warning("no replicates: variance cannot be measured, so genes get effect sizes only")
        return (SCAN,)
    if options.models != (SCAN,) and not suits_classifiers(design):
        reason = "too few samples" if design.kind == GROUPS else "no groups"
        log.info("%s for classifiers: the scan runs alone", reason)
        return (SCAN,)
    return options.models
