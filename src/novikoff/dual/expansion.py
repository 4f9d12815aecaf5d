"""From a kernel run's weights to a model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from novikoff.data.problem import Problem
from novikoff.data.source import Array, Block, Matrix
from novikoff.model.kernel import KernelModel, Support
from novikoff.model.kernel_function import Kernel


@dataclass(frozen=True, eq=False)
class Expansion:
    """Its `signed` weights are alpha y for each row as given, then b."""

    problem: Problem
    kernel: Kernel
    block: Block  # the rows trained on

    @cached_property
    def positions(self) -> Array:
        return self.block.positions(np.arange(len(self.block.y)))

    def signed(self, weights: Array) -> Array:
        """From the run's own weights."""
        return self._spread(weights[:, : len(self.positions)], self.positions, weights[:, -1])

    def replayed(self, signed: Array) -> Array:
        """From a sum of the run's updates."""
        return signed

    def scores(self, X: Matrix, weights: Array) -> Array:
        """Of any rows, by the run's own weights."""
        return self.model(self.signed(weights)).scores(X)

    def training_scores(self, weights: Array) -> Array:
        """Of the run's own weights, which carry them."""
        return weights[:, len(self.positions) : -1].T + weights[:, -1]

    def support(self, positions: Array) -> Support:
        rows = self.block.X[np.searchsorted(self.positions, positions)]
        return Support.of(self.kernel, positions, rows)

    def model(self, signed: Array) -> KernelModel:
        used = np.flatnonzero(signed[:, :-1].any(axis=0))
        return KernelModel(
            classes=self.problem.classes,
            preparation=self.problem.preparation,
            support=self.support(used),
            dual_coef=signed[:, used],
            intercept=signed[:, -1].copy(),
        )

    def _spread(self, alphas: Array, positions: Array, bias: Array) -> Array:
        signed = np.zeros((len(bias), self.problem.n_rows + 1))
        signed[:, positions], signed[:, -1] = alphas, bias
        return signed
