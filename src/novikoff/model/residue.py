"""What rounding leaves of zero, such as 0.1 + 0.2 - 0.3, is shown as zero.

A number counts as residue only beside the terms that it was summed from, so a weight that is small
because its column is large is kept. Only text for people is cleared: models, JSON and CSV are not.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from novikoff.data.source import Array, Matrix
from novikoff.data.spread import magnitudes
from novikoff.model.linear import LinearModel

RESIDUE = 1e-12  # beside the largest term: thousands of roundings add up to less
LARGEST_RESIDUE = 1e-9  # huge values, such as times, can differ by a little and mean it


def cleared(values: Any, sizes: Any) -> Any:
    """With zero for each value that is the residue of a sum of terms of its size."""
    return np.where(abs(values) < np.minimum(RESIDUE * sizes, LARGEST_RESIDUE), 0.0, values)[()]


@dataclass(frozen=True, eq=False)
class Residue:
    """Clears numbers that come from the rows X. Without rows, nothing is known to be residue."""

    X: Matrix | None
    step: float = 0.0  # if the weights are sums of the rows, each times this

    def of_point(self, x: Array) -> Array:
        """A weighted mean of the rows."""
        return cleared(x, self._sizes) if self._doubts(x) else x

    def of_score(self, score: float, w: Array) -> float:
        """`w` may be one update away from the weights that gave the score."""
        if not self._doubts(score):
            return score
        return float(cleared(score, ((abs(w) + self.step * self._sizes) * self._sizes).max()))

    def of_plane(self, w: Array, b: Any) -> tuple[Array, Any]:
        """One plane or several. A weight must be negligible in two ways, since either may be true.

        A solver gives a large column a small weight, which still counts in the score. Updates give
        a small column a small weight, which is still a fair multiple of that column.
        """
        if not (self._doubts(w) or self._doubts(b)):
            return w, b
        used = np.flatnonzero(self._sizes)
        sizes = np.append(self._sizes[used], 1.0)
        planes = np.concatenate([w[..., used], np.asarray(b)[..., None]], axis=-1)
        with np.errstate(over="ignore"):
            reach = np.maximum(abs(planes), self.step * sizes)
            largest_term = (reach * sizes).max()
            largest_multiple = max((reach / sizes).max(), largest_term)  # a bias could be that
            limits = np.minimum(largest_term / sizes, largest_multiple * sizes)
        planes, w = cleared(planes, limits), w.copy()
        w[..., used] = planes[..., :-1]
        return w, planes[..., -1][()]

    def of_model(self, model: LinearModel) -> LinearModel:
        coef, intercept = self.of_plane(model.coef, model.intercept)
        return model if coef is model.coef else replace(model, coef=coef, intercept=intercept)

    def in_user_units(self, model: LinearModel) -> tuple[Array, Array]:
        """Undoing the centring of the columns is one more sum that can cancel the bias."""
        model = self.of_model(model)
        coef, intercept = model.in_user_units()
        if model.preparation.centres is not None:
            intercept = cleared(intercept, abs(coef) @ np.abs(model.preparation.centres))
        return coef, intercept

    def _doubts(self, values: Any) -> bool:
        """Seldom, and so the rows are seldom read."""
        values = np.asarray(values)
        return self.X is not None and bool((abs(values[values != 0]) < LARGEST_RESIDUE).any())

    @cached_property
    def _sizes(self) -> Array:
        return magnitudes(self.X)
