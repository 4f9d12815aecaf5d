"""From a kernel run's weights to a model."""

import numpy as np

from novikoff.data.problem import Problem
from novikoff.data.source import Array, Block, Matrix
from novikoff.model.kernel import KernelModel, Support
from novikoff.model.kernel_function import Kernel


class Expansion:
    """`block` is the rows trained on. `signed` weights are alpha y for each row given, then b."""

    def __init__(self, problem: Problem, kernel: Kernel, block: Block) -> None:
        self.problem, self.kernel, self.block = problem, kernel, block
        self.positions = block.positions(np.arange(len(block.y)))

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
        if self.kernel.name == "precomputed":
            return Support(self.kernel, positions, None)
        rows = self.block.X[np.searchsorted(self.positions, positions)]
        return Support(self.kernel, positions, rows)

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
