"""A plane that separates the classes, or rows that rule one out."""

from dataclasses import dataclass

import numpy as np

from novikoff.model.source import Array, Block, Progress, Source
from novikoff.proof.active_set import Stuck
from novikoff.proof.effort import Effort, OutOfBudget
from novikoff.proof.frame import measure
from novikoff.proof.search import Search, pool_size

SEPARABLE = "separable"
NOT_SEPARABLE = "not separable"
ONLY_BY_ROUNDING = "separable only by rounding"
UNDECIDED = "undecided"


@dataclass(frozen=True, eq=False)
class Finding:
    verdict: str
    plane: Array | None = None

    @property
    def coef(self) -> Array | None:
        return self.plane[:, :-1].copy() if self.plane is not None else None

    @property
    def intercept(self) -> Array | None:
        return self.plane[:, -1].copy() if self.plane is not None else None


def find_separator(
    source: Source,
    *,
    fit_intercept: bool = True,
    budget: float | None = None,
    progress: Progress | None = None,
    start: tuple[Array, Array] | None = None,
) -> Finding:
    effort = Effort(source, budget, progress)
    first = next(source.blocks())
    n = len(first.y)
    count = pool_size(first.X, source.n_classes)
    at = np.arange(n) if n <= 2 * count else np.arange(count) * n // count
    pool = Block(first.X[at], first.y[at], rows=first.positions(at))
    guide = None if start is None else np.column_stack([np.atleast_2d(start[0]), start[1]])
    try:
        spread = measure(pool.X, lambda work: [work(pool)])
        search = Search(spread.frame(fit_intercept), source.n_classes, effort)
        search.fit(pool, guide)
        if not search.witness and len(at) < source.n_rows:
            guide = search.plane
            spread = measure(pool.X, source.map)
            search = Search(spread.frame(fit_intercept), source.n_classes, effort)
            search.run(source, pool, guide)
    except (OutOfBudget, Stuck):
        return Finding(UNDECIDED)
    if search.witness:
        return Finding(NOT_SEPARABLE)
    plane = search.plane
    terms = (np.abs(plane) @ np.append(spread.ceiling(), 1)).max()
    if search.least > 4 * (source.n_features + 2) * 2.0**-53 * terms:
        return Finding(SEPARABLE, plane)
    return Finding(UNDECIDED)
