"""What a learner is given."""

from typing import NamedTuple

import numpy as np

# The direction in which a feature may move the odds of two genes. Biology fixes these, and
# holding a model to them keeps it from learning one species' accidents.
_TOWARDS_PARALOG = (
    *("isolated_substitutions", "isolated_rate", "core_mismatches", "core_divergence"),
    *("substitution_score", "diverged_score", "diverged_share", "outer_identity"),
    *("synonymous_differences", "synonymous_rate", "base_divergence", "untranslated_divergence"),
    *("opposite_strands", "lone_rate", "diverged_identity"),
)
_TOWARDS_ISOFORM = (
    *("longest_run", "longest_run_share", "run_share", "long_run_share", "long_run_cover"),
    *("window_identity", "longest_codon_run", "longest_base_run", "shared_base_cover"),
    *("shared_bases", "shared_untranslated", "expression_correlation", "mean_run", "patchiness"),
)


class Examples(NamedTuple):
    features: tuple[str, ...]
    values: np.ndarray
    is_paralog: np.ndarray
    weights: np.ndarray

    @property
    def directions(self) -> tuple[int, ...]:
        return tuple((n in _TOWARDS_PARALOG) - (n in _TOWARDS_ISOFORM) for n in self.features)
