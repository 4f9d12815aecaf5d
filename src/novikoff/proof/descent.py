"""The problem of active_set.py when thousands of rows hold the plane, as in text or embeddings.

Taking them in one at a time would cost the cube of their number. Such data is roomy, so a
quasi-Newton descent on all the multipliers at once gets there in a few hundred products.
"""

from typing import Any

import numpy as np

from novikoff.model.matrix import is_sparse
from novikoff.model.source import Array, Matrix
from novikoff.proof.blas import one_thread
from novikoff.proof.effort import CALL, Effort, Stuck
from novikoff.proof.rows import lengths

FINEST_SLACK = 1e-7
MOST_STEPS = 3000
NARROWEST = 1e-5  # a margin below this share of the rows' length is left to the active set


class Descent:
    def __init__(self, effort: Effort) -> None:
        self.effort = effort
        self.steps = 0
        self._all = np.empty(0)

    @property
    def members(self) -> Array:
        return np.flatnonzero(self._all)

    @property
    def multipliers(self) -> Array:
        return self._all[self.members]

    def load(self, Z: Matrix, w: Array) -> None:
        """Take new rows, which begin with the members in their present order."""
        self.Z, self.w = Z, w
        self._all = np.concatenate([self.multipliers, np.zeros(Z.shape[0] - len(self.members))])

    def solve(self, slack: float) -> None:
        from scipy.optimize import Bounds, minimize

        minimize = one_thread()(minimize)
        Z, slack = self.Z, max(slack, FINEST_SLACK)
        unit = 1 / np.maximum(lengths(Z), 1e-150)
        transposed = Z.T
        gram = Z @ transposed if not is_sparse(Z) and Z.shape[0] < Z.shape[1] else None
        last = self.steps + MOST_STEPS

        def error(excess: Array, multipliers: Array) -> float:
            return np.where(multipliers > 0, np.abs(excess), -excess).max()

        # The objective is measured from the present point, so each restart gains fresh digits.
        def objective(move: Array) -> tuple[float, Array]:
            self.effort.spend(
                20 * CALL + 500 * len(move) + (2 * Z.size if gram is None else gram.size)
            )
            change = move * unit
            effect = Z @ (transposed @ change) if gram is None else gram @ change
            seen[:] = excess + effect
            return change @ (excess + effect / 2), seen * unit

        def watch(intermediate_result: Any) -> None:
            self.steps += 1
            self.effort.report("Descent steps", self.steps)
            move = intermediate_result.x
            if (
                error(seen, move - floor) <= slack
                or (move - floor).max() > NARROWEST**-2 * unit.max()
            ):
                raise StopIteration

        while error(excess := Z @ self.w - 1, self._all) > slack:
            if self.steps >= last or (self._all > (unit / NARROWEST) ** 2).any():
                raise Stuck
            floor, seen = -self._all / unit, excess.copy()
            self.steps += 1
            move = minimize(
                objective,
                np.zeros(len(unit)),
                jac=True,
                method="L-BFGS-B",
                bounds=Bounds(floor, np.inf),
                callback=watch,
                options={"maxiter": last - self.steps + 1, "ftol": 0, "gtol": 0, "maxcor": 8},
            ).x
            self._all = (move - floor) * unit
            self.w += transposed @ (move * unit)
