"""Some separator, or a witness, where there are too many weights for Newton's method.

L-BFGS minimises the summed squares of the rows' shortfalls from z·w >= 1. On separable data the
sum falls to zero. On other data only its slope does, and that slope is the rows z weighted by their
shortfalls: so these weights are a witness. Each step is one pass, and some tens usually do.

It is needed for text, such as the SMS messages and sofia_demo. Whitening is needed for images: five
classes of Fashion-MNIST take over four times as long without it.
"""

from collections import deque
from collections.abc import Iterator
from functools import partial, reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from novikoff.data.matrix import dense, is_sparse, row_size, standardised
from novikoff.data.source import Array, Block, Source
from novikoff.engine.rows import as_rows, frozen
from novikoff.engine.shortfalls import add_slopes
from novikoff.engine.simd.blocks import SPARE_SCORES
from novikoff.model.linear import line_count
from novikoff.proof.constraints import worst_constraints, worst_of_all
from novikoff.proof.effort import CALL, Effort
from novikoff.proof.finding import WeightedRows
from novikoff.proof.overview import Overview
from novikoff.proof.scaler import Scaler
from novikoff.util.language import N_
from novikoff.util.threads import cores, in_parallel, shares

MOST_WEIGHTS = 1 << 24  # some tens of copies of the weights are held
ENOUGH, AMPLE = 0.8, 0.1  # the largest shortfall of a plane that will do, and of one that ends it
LAST_STEPS = 10  # allowed for going from the one to the other
LEVEL = 1e-5  # a slope this small beside the summed shortfalls is near enough to a witness
WITNESS_VALUES = 1 << 24  # 128 MB of rows
STEPS_A_CHECK = 5  # testing for a witness costs about a step
OVERSHOOT = 0.8  # Wolfe's condition: the climb at a step's end, as a share of the fall at its start
REMEMBERED_STEPS, REMEMBERED_VALUES = 10, 1 << 25  # the usual memory of L-BFGS, within 512 MB
# Most data is decided in the first steps. Only the rest repays a better preconditioner.
FIRST_STEPS, STEPS_A_ROUND, ROUNDS = 50, 100, 6
# Whitening costs the cube of the columns. Its sample and ridge keep the covariance invertible.
WHITENED_COLUMNS, ROWS_A_COLUMN, RIDGE = 2048, 8, 1e-3
PARTS = 2  # of a block, summed apart: a fixed number, so that threads change no digit
APART = 512  # unused scores, which keep two threads from writing near each other

Past: TypeAlias = deque[tuple[Array, Array, float]]  # a move, the slope's change, their product


class Slope(NamedTuple):
    values: Array
    largest: float  # of the shortfalls
    total: float

    def plus(self, other: "Slope") -> "Slope":
        largest = max(self.largest, other.largest)
        return Slope(self.values + other.values, largest, self.total + other.total)


class QuasiNewton:
    def __init__(self, source: Source, overview: Overview, scaler: Scaler, effort: Effort) -> None:
        self.source, self.effort, self.fit_intercept = source, effort, overview.fit_intercept
        self.row_size = row_size(overview.sample.X)
        self.centre = overview.spread.mean * self.fit_intercept
        self.factor = scaler.factor
        self.whitener: Array | None = None
        self.plane = np.zeros((line_count(source.n_classes), source.n_features + 1))
        self.memory = min(max(REMEMBERED_VALUES // self.plane.size, 1), REMEMBERED_STEPS)
        products = source.n_rows * self.row_size * len(self.plane)
        self.pass_work = 50 * CALL + products + 4 * self.memory * self.plane.size

    def rounds(self) -> Iterator[Array | None]:
        """After each round of steps, a separator that has yet to be checked, or else None."""
        yield self._descend(FIRST_STEPS)
        if self.source.n_features <= WHITENED_COLUMNS:
            self._whiten()
        for _ in range(ROUNDS):
            yield self._descend(STEPS_A_ROUND)

    def witness(self) -> WeightedRows | None:
        """The short rows, weighted by their shortfalls, if these all but cancel."""
        if not self._is_level(self._slope(self.plane), 100 * LEVEL):
            return None
        count = WITNESS_VALUES // self.row_size
        found = self.source.map(partial(worst_constraints, self.plane, count, below=1.0))
        rows, margins = worst_of_all(found, count)
        return (rows, 1 - margins) if 0 < len(rows) < count else None

    def _descend(self, steps: int) -> Array | None:
        best, least = None, ENOUGH
        for step, (plane, reached) in enumerate(self._steps()):
            self.effort.report(N_("Steps of descent"), step)
            if reached.largest <= least:
                steps = step + LAST_STEPS if best is None else steps
                best, least = plane, reached.largest
            if least <= AMPLE or step >= steps:
                break
            if best is None and step % STEPS_A_CHECK == 4 and self._is_level(reached, LEVEL):
                break
        return best

    def _steps(self) -> Iterator[tuple[Array, Slope]]:
        """Each plane that is tried, for as long as floats can find a way down."""
        past: Past = deque(maxlen=self.memory)
        slope = self._slope(self.plane).values
        move = self._scaled(slope) / -self.source.n_rows
        while np.isfinite((reached := self._slope(plane := self.plane + move)).total):
            yield plane, reached
            # Slopes judge a step, since near its floor the sum itself changes only by rounding.
            before, after = float(np.vdot(slope, move)), float(np.vdot(reached.values, move))
            if not before < 0:
                return
            if after > -OVERSHOOT * before:
                move *= before / (before - after)
                continue
            if after > before:
                past.append((move, reached.values - slope, after - before))
            self.plane, slope = plane, reached.values
            move = self._newton_move(slope, past) if past else 2 * move

    def _newton_move(self, slope: Array, past: Past) -> Array:
        """The two loops of L-BFGS (Nocedal 1980)."""
        step, amounts = -slope, []
        for move, change, product in reversed(past):
            amounts.append(np.vdot(move, step) / product)
            step -= amounts[-1] * change
        _, change, product = past[-1]
        step = self._scaled(step) * (product / np.vdot(change, self._scaled(change)))
        for move, change, product in past:
            step += (amounts.pop() - np.vdot(change, step) / product) * move
        return step

    def _scaled(self, slope: Array) -> Array:
        """The move that this slope would ask for if the columns were standardised, or whitened."""
        w = (slope[:, :-1] - slope[:, -1:] * self.centre) * self.factor
        w = (w if self.whitener is None else w @ self.whitener) * self.factor
        return np.column_stack([w, slope[:, -1] - w @ self.centre])

    def _whiten(self) -> None:
        X, width = self.source.sample().X, self.source.n_features
        X = dense(X[:: max(1, X.shape[0] // (ROWS_A_COLUMN * width))])
        self.effort.spend((len(X) + width) * width**2)
        X = standardised(X, self.centre, self.factor)
        products = X.T @ X / len(X)
        # A rare column may be missing from the sample, but is known to have a spread of 1.
        np.fill_diagonal(products, np.maximum(products.diagonal(), 1) + RIDGE)
        self.whitener = np.linalg.inv(products)

    def _is_level(self, slope: Slope, share: float) -> bool:
        steepness = np.vdot(slope.values, self._scaled(slope.values))
        return bool(steepness <= (share * slope.total) ** 2)

    def _slope(self, plane: Array) -> Slope:
        self.effort.spend(self.pass_work)
        slope = reduce(Slope.plus, self.source.map(partial(_slope_of, plane)))
        slope.values[:, -1] *= self.fit_intercept
        return slope._replace(values=np.ascontiguousarray(slope.values))


def _slope_of(plane: Array, block: Block) -> Slope:
    plane = np.asfortranarray(plane) if is_sparse(block.X) else plane
    given = as_rows(block.X), frozen(block.y)

    def over(part: slice) -> Slope:
        values, scores = np.zeros_like(plane), np.empty(len(plane) + SPARE_SCORES + APART)
        found = add_slopes(*given, part.start, part.stop, plane, scores, values)
        return Slope(values, *found)

    parts = shares(len(block.y), PARTS)
    return reduce(Slope.plus, in_parallel(over, parts) if cores() > 1 else map(over, parts))
