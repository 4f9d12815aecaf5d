"""Under the joint rule, scoring four dense rows for every class with one read of the weights.

An update moves only two classes, and only those are scored again. The default fit of Banking77's
embeddings is 1.6 times as fast for it (benchmarks/tricks.py).
"""

from typing import Any, NamedTuple

import numpy as np

from novikoff.data.source import Array
from novikoff.engine.records import ROWS_AT_ONCE, Data
from novikoff.engine.rows import add_row, add_row_to_both, plain_dot, prefetch_row
from novikoff.engine.simd.blocks import SPARE_SCORES, dot_block, dot_four, dot_planes_at
from novikoff.engine.simd.instructions import every
from novikoff.learn.run import Run

LEAST_CLASSES = 10  # with fewer, scoring two of them again costs as much as was saved


class ScoredAhead(NamedTuple):
    rows: Array
    four: Array  # the rows that were scored last
    scores: Array  # w·x, row by class


def scored_ahead(run: Run, data: Data) -> Data:
    """The rows with room for their scores, if that pays.

    A short run, which is in double precision, does not repay compiling another sweep.
    """
    weights, rows = run.state.weights, data.rows
    long = run.rule.relaxed and weights.dtype == np.float32 and isinstance(rows, np.ndarray)
    if not (long and run.joint and len(weights) >= LEAST_CLASSES):
        return data
    scores = np.empty((ROWS_AT_ONCE, len(weights) + SPARE_SCORES))
    return data._replace(rows=ScoredAhead(rows, np.zeros(ROWS_AT_ONCE, np.uint32), scores))


@dot_planes_at.register(ScoredAhead)
def _(rows: Any, order: Array, at: int, weights: Array, out: Array) -> None:
    """The positions must come in sequence, from a multiple of four, as a relaxed run's do."""
    place = at % ROWS_AT_ONCE
    if place == 0:
        for ahead in range(ROWS_AT_ONCE):
            rows.four[ahead] = order[min(at + ahead, len(order) - 1)]
        dot_block(rows.rows, rows.four, weights, rows.scores)
    for k in every(len(weights)):
        out[k] = rows.scores[place, k]


@add_row.register(ScoredAhead)
def _(rows: Any, i: int, weights: Array, k: int, step: float) -> None:
    add_row(rows.rows, i, weights, k, step)


@plain_dot.register(ScoredAhead)
def _(rows: Any, i: int, weights: Array, k: int) -> float:
    return plain_dot(rows.rows, i, weights, k)


@prefetch_row.register(ScoredAhead)
def _(rows: Any, i: int) -> None:
    prefetch_row(rows.rows, i)


@add_row_to_both.register(ScoredAhead)
def _(rows: Any, i: int, first: Array, second: Array, k: int, step: float, other: float) -> None:
    X, four, scores = rows
    add_row_to_both(X, i, first, second, k, step, other)
    if i != four[-1]:
        again = dot_four(X[four[0]], X[four[1]], X[four[2]], X[four[3]], first[k], first)
        scores[0, k], scores[1, k], scores[2, k], scores[3, k] = again
