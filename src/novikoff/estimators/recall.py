"""Showing a fit again. An estimator keeps no rows, so it must be handed them once more."""

import zlib
from typing import Any, Self

import numpy as np

from novikoff.data.matrix import is_sparse
from novikoff.data.problem import Problem
from novikoff.data.source import ArraySource, Matrix
from novikoff.errors import InputError
from novikoff.learn.fit import Fit
from novikoff.learn.options import Options, Settings
from novikoff.learn.run import Run
from novikoff.model.base import Model
from novikoff.model.plain_state import from_fields

SAMPLED = 256  # values in a checksum: enough to tell a test set or another order, at no cost


def how_fitted(fit: Fit, given: Problem) -> dict[str, Any]:
    """All that `RecalledFit` needs beside the model, the outcome and the rows, as plain values."""
    block = given.source.block if isinstance(given.source, ArraySource) else None
    return {
        "options": vars(fit.options),
        "settings": vars(fit.settings),
        "from_zero": fit.run.from_zero,
        "weighted": block is not None and block.weights is not None,
        "checksum": None if block is None else checksum(block.X, block.y),
    }


class RecalledFit(Fit):
    """Its weights may have been set by hand since, so its errors are always counted."""

    separated_for_certain = False

    @classmethod
    def of(cls, estimator: Any, X: Matrix, codes: Any) -> Self:
        how, model = estimator._how_fitted, estimator.model_
        if how["checksum"] is None:
            raise InputError("This needs a fit on rows in memory, not on a stream or Dask data.")
        if not estimator._was_fitted_on(X, codes):
            raise InputError("Pass the very rows and labels that the model was fitted on.")
        n_classes, ones = len(model.classes), np.ones(len(codes)) if how["weighted"] else None
        source = ArraySource(X, codes, n_classes, ones)
        problem = Problem(source, model.classes, model.preparation, len(codes))
        run = Run(from_fields(Settings, how["settings"]), n_classes, X.shape[1])  # it is never run
        run.from_zero = how["from_zero"]
        options, alpha = from_fields(Options, how["options"]), getattr(estimator, "alpha_", None)
        return cls(model, estimator._outcome, problem, options, run, alpha)

    def model_at(self, updates: int) -> Model:
        from novikoff.dual.expansion import Expansion

        if self.options.kernel == "linear":
            return super().model_at(updates)
        if self.options.max_support:
            raise InputError("A run with max_support can be replayed only by the novikoff command.")
        model: Any = self.model
        assert self.trace is not None
        expansion = Expansion(self.problem, model.support.kernel, self.problem.source.sample())
        return expansion.model(self.trace.weights_at([updates])[0])


def checksum(X: Matrix, codes: Any) -> int:
    total = X.shape[0]
    for values in (X.data[: X.nnz] if is_sparse(X) else X.ravel(), codes):
        sample = values[:: len(values) // SAMPLED | 1].astype(np.float64)
        total = zlib.crc32(sample.tobytes(), total)
    return total
