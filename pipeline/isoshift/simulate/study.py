"""A whole simulated study, from which BAMs or a cube are drawn."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from isoshift.counting.layout import make_windows
from isoshift.simulate.cohort import Cohort, make_cohort
from isoshift.simulate.genome import Locus, annotation_of, make_genome, truth_of
from isoshift.simulate.options import SimulationOptions
from isoshift.simulate.reads import Stretches, draw_reads


@dataclass(frozen=True)
class Study:
    options: SimulationOptions
    seed: int
    cohort: Cohort
    loci: list[Locus]
    windows: pd.DataFrame
    first_window: np.ndarray
    """Of each locus, and one past the end."""

    @property
    def truth(self) -> pd.DataFrame:
        return truth_of(self.loci, self.cohort.group_names)

    def part(self, start: int, stop: int) -> "Study":
        """The same study, cut down to a run of loci."""
        bounds = self.first_window[start : stop + 1]
        windows = self.windows.iloc[bounds[0] : bounds[-1]].copy()
        loci = self.loci[start:stop]
        return Study(self.options, self.seed, self.cohort, loci, windows, bounds - bounds[0])

    def draw(self) -> Iterator[tuple[Locus, slice, list[Stretches]]]:
        """Each locus with its rows of the windows table and its reads."""
        bounds = self.windows[["start", "end"]].to_numpy() - [1, 0]
        for index, locus in enumerate(self.loci):
            rows = slice(*self.first_window[index : index + 2])
            edges = np.unique(bounds[rows])
            yield locus, rows, draw_reads(locus, edges, self.cohort, self.options, self.seed)


def make_study(options: SimulationOptions, seed: int) -> Study:
    loci = make_genome(options, seed)
    windows = make_windows(annotation_of(loci), stranded=options.stranded)
    locus_of = {gene.gene_id: locus.number for locus in loci for gene in locus.genes}
    window_locus = windows["gene_id"].map(locus_of).to_numpy(int)
    windows = windows.iloc[np.argsort(window_locus, kind="stable")].reset_index(drop=True)
    first_window = np.searchsorted(np.sort(window_locus), np.arange(len(loci) + 1))
    return Study(options, seed, make_cohort(options, seed), loci, windows, first_window)
