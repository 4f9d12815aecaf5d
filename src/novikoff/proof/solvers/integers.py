"""Floats as the exact integers they stand for, and margins computed from those."""

from functools import partial

import numpy as np

from novikoff.data.labels import leads
from novikoff.data.matrix import chunks, dense
from novikoff.data.source import Array, Block, Matrix, Source
from novikoff.data.spread import SMALLEST
from novikoff.proof.constraints import (
    Constraints,
    functional_margins,
    lowest,
    rounding_bounds,
    worst_of_all,
)
from novikoff.proof.effort import Effort

INTEGER_COST = 500  # multiply-adds that one operation on Python integers is worth
MOST_VALUES = 1 << 22  # in a dense table of them, which then takes a few hundred megabytes


def integers(values: Array, shifts: Array | int = 0) -> tuple[Array, int]:
    """Python integers n and a power p with values * 2**shifts == n * 2**p."""
    fractions, powers = np.frexp(values.astype(np.float64))
    digits = np.ldexp(fractions, 53).astype(np.int64)
    zeros = np.maximum(np.frexp((digits & -digits).astype(np.float64))[1] - 1, 0)
    powers = powers + zeros + shifts - 53
    power = int(powers[digits != 0].min()) if digits.any() else 0
    lifts = np.maximum(powers - power, 0)
    return (digits >> zeros).astype(object) << lifts.astype(object), power


def floats(whole: Array) -> tuple[Array, int]:
    """Floats of size at most 1 and a power p with whole ≈ floats * 2**p."""
    power = int(np.abs(whole).max()).bit_length()
    return (whole / (1 << power)).astype(np.float64), power


def unit_vector(plane: Array) -> Array:
    """A plane of floats or Python integers, scaled to length 1."""
    scaled = (plane / np.abs(plane).max()).astype(np.float64)
    return scaled / np.linalg.norm(scaled)


def with_constant(X: Matrix, constant: float) -> Array:
    return np.column_stack([dense(X), np.full(X.shape[0], float(constant))])


def violated_rows(
    source: Source, plane: Array, level: int, count: int, effort: Effort
) -> Constraints:
    """Up to `count` rows whose exact margin under an integer plane is `level` or less."""
    effort.spend(4 * source.n_rows * plane.size)
    return worst_of_all(source.map(partial(_violated_rows, plane, level, count)), count)[0]


def _violated_rows(plane: Array, level: int, count: int, block: Block) -> tuple[Constraints, Array]:
    rounded, power = floats(plane)
    margins, rivals = functional_margins(block.X, block.y, rounded)
    margins -= level / (1 << power)
    padded = np.maximum(np.abs(rounded), SMALLEST)  # a weight may have underflowed
    doubt = rounding_bounds(block.X, padded, (plane.shape[1] + 4) * 2.0**-51) + 1e-300
    doubtful = np.flatnonzero(~(np.abs(margins) > doubt) & (block.y >= 0))
    margins[~(margins < -doubt)] = np.inf
    for span, chunk in chunks(block.X[doubtful]):
        if np.count_nonzero(margins < np.inf) >= count:
            break
        at = doubtful[span]
        X, shift = integers(with_constant(chunk, 1))
        exact, rivals[at] = leads(X @ plane.T, block.y[at])
        excess = exact - (level << -shift)
        margins[at[excess <= 0]] = excess[excess <= 0] / (1 << (power - shift))
    at = lowest(margins, count)
    return Constraints.of(block, at, rivals[at]), margins[at]
