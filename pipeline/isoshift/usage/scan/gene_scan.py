"""The scan of one gene: its templates' p-values joined into one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from isoshift.usage.artefacts import Libraries
from isoshift.usage.design import Design
from isoshift.usage.fdr import FOLDS
from isoshift.usage.genes import Gene
from isoshift.usage.residuals import residuals_of
from isoshift.usage.scan.permutation import USUAL_PERMUTATIONS, Labelings, Null
from isoshift.usage.scan.priors import Priors, template_p_values
from isoshift.usage.scan.scores import Scores, in_units_of_gene, score_templates


@dataclass(frozen=True)
class Scanner:
    """What the scans of all genes share."""

    design: Design
    libraries: Libraries
    seed: int
    priors: Priors | None = None
    """Unset while they are being learned."""

    @cached_property
    def labelings(self) -> Labelings:
        return Labelings(self.design, self.seed)


class GeneScan:
    def __init__(self, gene: Gene, scanner: Scanner) -> None:
        self.gene, self.scanner = gene, scanner
        self.moderated = scanner.design.has_few_labelings
        self.residuals = residuals_of(gene, scanner.design, scanner.libraries, self.moderated)

    @property
    def has_contrast(self) -> bool:
        return self.residuals.contrasts.size > 0

    @property
    def has_replicates(self) -> bool:
        return self.residuals.df > self.residuals.contrasts.shape[1]

    @cached_property
    def scores(self) -> Scores:
        scores = score_templates(self.gene.features, self.residuals)
        return in_units_of_gene(scores, len(self.gene.features)) if self.moderated else scores

    @property
    def boost(self) -> np.ndarray:
        """Favours templates that vary much among samples, as those of a real isoform do.

        Total variance is the same under every permutation. The moderated test does not
        condition on it, and so may not use it.
        """
        total = self.scores.total + 1e-9
        if self.moderated:
            return np.ones(len(total))
        return np.clip(total / np.median(total), 0.7, 4) ** 1.5

    @property
    def promise(self) -> float:
        """How likely a find is in this gene, from what does not depend on the labels."""
        return float(self._weights.mean())

    @property
    def importance(self) -> np.ndarray:
        return -np.log10(self._p_values[: len(self.gene.features)])

    def p_value(self, permutations: int = USUAL_PERMUTATIONS) -> float:
        weights = self._weights / self._weights.sum()
        if self.moderated:
            return _cauchy(self._p_values, weights)
        return self._null.p_value(float(weights @ (1 / self._p_values)), permutations)

    def p_values_of(self, labelings: np.ndarray) -> np.ndarray:
        """What other labelings get by the rule that `p_value` applied to the real one."""
        if not self.moderated:
            return self._null.p_values_of(labelings)
        designs = (replace(self.scanner.design, group=labels) for labels in labelings)
        scans = (GeneScan(self.gene, replace(self.scanner, design=design)) for design in designs)
        return np.array([s.p_value() if s.has_contrast and s.has_replicates else 1 for s in scans])

    @cached_property
    def _priors(self) -> Priors:
        assert self.scanner.priors is not None
        return self.scanner.priors

    @cached_property
    def _weights(self) -> np.ndarray:
        return self._priors.weight[self.gene.number % FOLDS, self.scores.classes] * self.boost

    @cached_property
    def _p_values(self) -> np.ndarray:
        scores = self.scores
        sums = (scores.between, scores.within, scores.df_between, scores.df_within)
        return template_p_values(scores.classes, *sums, self._priors.variance)

    @cached_property
    def _null(self) -> Null:
        weights = self._weights / self._weights.sum()
        return Null(self.scores, self.residuals, weights, self.scanner.labelings)


def _cauchy(p_values: np.ndarray, weights: np.ndarray) -> float:
    """Liu and Xie's combination, whose tail holds under any correlation."""
    # Uncapped, one p-value near 1 would cancel a small one.
    statistic = weights @ (1 / np.tan(np.pi * np.minimum(p_values, 0.95)))
    return float(np.arctan2(1, statistic) / np.pi)
