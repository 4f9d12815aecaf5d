"""What the solver answers."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from novikoff.data.matrix import dense
from novikoff.data.source import Array
from novikoff.proof import SEPARABLE
from novikoff.proof.constraints import Constraints
from novikoff.util.rounding import rounded_to_zero

# Rows with a weight each: floats that sum to 1 or, where floats are too coarse, Python integers.
WeightedRows: TypeAlias = tuple[Constraints, Array]


def heaviest_first(witness: WeightedRows) -> WeightedRows:
    """With floats that sum to 1 as its weights. Rows of about equal weight stay in their order."""
    rows, weights = witness
    weights = (weights / weights.sum()).astype(np.float64)
    order = np.lexsort((rows.rows, -weights.round(12)))
    return rows.take(order), weights[order]


def shared_point(witness: WeightedRows) -> Array | None:
    """The point in the hulls of both its classes, or None if it has more than two."""
    rows, weights = witness
    involved = np.union1d(rows.y, rows.rivals)
    if len(involved) > 2:
        return None
    point = dense(2 * (weights * (rows.y == involved[1])) @ rows.X)
    return rounded_to_zero(point, weights @ abs(rows.X))


@dataclass(frozen=True, eq=False)
class Finding:
    """A verdict, with the hyperplane or the weighted rows that show it."""

    verdict: str
    # Floats. A plane that separates only by rounding needs more digits, and is Python integers.
    plane: Array | None = None
    # The witness, or else the rows that come nearest to being one.
    support: WeightedRows | None = None

    @property
    def coef(self) -> Array | None:
        separator = self.plane if self.verdict == SEPARABLE else None
        return None if separator is None else separator[:, :-1].copy()

    @property
    def intercept(self) -> Array | None:
        separator = self.plane if self.verdict == SEPARABLE else None
        return None if separator is None else separator[:, -1].copy()


@dataclass(frozen=True)
class Split:
    """The verdict on one class against the rest, or against one other.

    Attributes
    ----------
    label : object
        The class.
    other : object or None
        The other class, or None for the rest.
    verdict : str
    """

    label: Any
    other: Any
    verdict: str
