"""Everything that can be checked and decided before a test's heavy work."""

import logging
from dataclasses import dataclass

import numpy as np

from isoshift.cube.store import Cube
from isoshift.inputs.sample_sheet import find_samples
from isoshift.usage.classifiers import SCAN
from isoshift.usage.crossfit import FOLDS, suits_classifiers
from isoshift.usage.design import Design
from isoshift.usage.genes import GeneBlock, split_block, whole_cube
from isoshift.usage.options import PUBLISHED, ModelOptions
from isoshift.usage.reading import Source
from isoshift_cluster.digests import digest
from isoshift_schemas import __version__

log = logging.getLogger("isoshift")

CELLS_A_BLOCK = 4_000_000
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
    key: str

    @property
    def classifiers(self) -> tuple[str, ...]:
        return tuple(name for name in self.models if name != SCAN)

    @property
    def test(self) -> str:
        return "moderated" if self.design.has_few_labelings else "permutation"

    @property
    def cpu_seconds(self) -> float:
        """A rough estimate, as if every gene were expressed and a fifth of them changed."""
        screened = (
            min(1, self.options.screen + 0.2) + self.options.screen * self.options.permutations
        )
        groups = len(self.design.group_names)
        fits = screened * FOLDS * len(self.classifiers) * (groups if groups > 2 else 1)
        a_window = SCAN_SECONDS_A_WINDOW + fits * FIT_SECONDS_A_WINDOW
        return len(self.genes.features) * a_window * max(1, len(self.design.samples) / 500)

    @property
    def seconds(self) -> float:
        """For choosing a cluster. The published protocol is never brief."""
        return np.inf if self.options.protocol == PUBLISHED else self.cpu_seconds

    def survey_blocks(self) -> list[GeneBlock]:
        """These decide which genes teach the others, so they depend on the data's size alone."""
        return split_block(self.genes, min(4096, self._widest))

    def test_blocks(self) -> list[GeneBlock]:
        # Short jobs are still cut up, so that no core waits long for the last task.
        seconds = np.clip(self.cpu_seconds / 64, 1, SECONDS_A_TASK)
        windows = len(self.genes.features) * seconds / self.cpu_seconds
        return split_block(self.genes, int(np.clip(windows, FEWEST_WINDOWS_A_BLOCK, self._widest)))

    @property
    def _widest(self) -> int:
        return min(MOST_WINDOWS_A_BLOCK, CELLS_A_BLOCK // len(self.cube.samples))


def plan_test(cube: Cube, design: Design, options: ModelOptions, seed: int) -> UsagePlan:
    rows = find_samples(design.samples, cube.samples["sample"].tolist(), cube.path)
    if len(rows) < len(cube.samples):
        log.info("testing %d of the cube's %d samples", len(rows), len(cube.samples))
    models = (SCAN,) if options.protocol == PUBLISHED else _suitable_models(design, options)
    key = digest(__version__, cube.identity, design, options, seed)
    source = Source(cube.path, rows, cube.has_junctions)
    return UsagePlan(cube, design, options, models, seed, source, whole_cube(cube.windows), key)


def _suitable_models(design: Design, options: ModelOptions) -> tuple[str, ...]:
    if design.residual_df < 1:
        log.warning("no replicates: variance cannot be measured, so genes get effect sizes only")
        return (SCAN,)
    if design.has_few_labelings:
        log.info("few samples: using the moderated test, which shares variance across genes")
    if options.models != (SCAN,) and not suits_classifiers(design):
        log.info("too few samples for classifiers: the scan runs alone")
        return (SCAN,)
    return options.models
