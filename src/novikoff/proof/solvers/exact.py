"""Verdicts that float64 cannot reach: touching hulls, and columns collinear but for rounding.

Points typed as decimals need the first. Tables with a derived column, such as a total beside its
parts, need the second: ionosphere with the mean of three columns is decided 25 times sooner by it.
"""

from contextlib import suppress

import numpy as np

from novikoff.data.source import Array, Block
from novikoff.data.spread import Spread, magnitudes
from novikoff.proof.constraints import Constraints, join, worst_rows
from novikoff.proof.effort import NumericalFailure
from novikoff.proof.finding import Finding, WeightedRows
from novikoff.proof.judging import Judge
from novikoff.proof.scaler import Scaler
from novikoff.proof.solvers.integers import (
    INTEGER_COST,
    MOST_VALUES,
    floats,
    integers,
    violated_rows,
    with_constant,
)
from novikoff.proof.solvers.rational import product, widest_exactly
from novikoff.proof.solvers.search import Search
from novikoff.proof.tolerances import ANY
from novikoff.util.language import N_

MOST_ROUNDS = 12  # each adds the rows that the last plane got wrong, and two or three usually do


def decide_exactly(judge: Judge, search: Search) -> Finding | None:
    """Carry on from a search whose answer did not hold up."""
    source, support = judge.source, search.support()
    if support is None:
        support = worst_rows(np.zeros_like(search.plane), 1, search.pool)[0], np.ones(1)
    if len(support[0]) * len(search.w) > MOST_VALUES:
        return None
    if judge.cancels(search):
        with suppress(NumericalFailure):
            if found := _on_principal_axes(judge, search, support):
                return found
    largest = np.max(list(source.map(_magnitudes)), axis=0)
    shifts = -np.frexp(np.append(largest, 1))[1]
    plane, support = widest_exactly(source, support[0], shifts, judge.fit_intercept, judge.effort)
    if plane is None:
        rows, whole = support
        return judge.exact_witness((rows, (whole / whole.sum()).astype(np.float64)))
    return _verdict(judge, plane, support)


def _verdict(judge: Judge, plane: Array, support: WeightedRows) -> Finding | None:
    """For an integer plane that is known to separate."""
    if found := judge.narrow_plane(floats(plane)[0], support):
        return found
    return judge.only_by_rounding(plane, support)


def _on_principal_axes(judge: Judge, search: Search, support: WeightedRows) -> Finding | None:
    """Search again, on columns in which what rounding left behind is as large as the rest.

    A column that is the rounded sum of two others differs from their sum by 1e-16, and a true
    witness has to cancel that too. So the rows are turned to their principal axes, exactly, and
    only then rounded and standardised.
    """
    source, effort, width = judge.source, judge.effort, search.width
    count = min(4 * len(search.w) + 64, MOST_VALUES // width)
    rows = join([support[0], worst_rows(search.plane, count, search.pool)[0]])
    for _ in range(MOST_ROUNDS):
        rows = rows.take(np.unique(rows.rows, return_index=True)[1])
        effort.spend(len(rows) * width * (6 * INTEGER_COST + 50 * min(width, len(rows))))
        effort.report(N_("Magnifying rounding errors, on rows"), len(rows))
        seen = search.scaler.rows(with_constant(rows.X, 0)[:, :-1])
        axes = integers(search.scaler.plane(np.linalg.svd(seen, full_matrices=False)[2]))[0]
        X = integers(with_constant(rows.X, judge.fit_intercept))[0]
        turned = product(X, axes.T)
        columns, powers = zip(*map(floats, turned.T), strict=True)
        block = Block(np.column_stack(columns), rows.y)
        scaler = Scaler.standard(Spread.of(block.X), False)
        inner = Search(block, source.n_classes, scaler, effort, ANY)
        inner.fit()
        if inner.witness:
            found, weights = inner.witness
            own = Constraints(rows.X[found.rows], found.y, found.rivals, rows.rows[found.rows])
            return judge.exact_witness((own, weights / weights.sum()))
        plane = integers(inner.plane[:, :-1], -np.array(powers))[0] @ axes
        if not plane.any():
            return None
        short = violated_rows(source, plane, 0, count, effort)
        if not len(short):
            return _verdict(judge, plane, support)
        if np.isin(short.rows, rows.rows).all():
            return None
        rows = join([rows, short])
    return None


def _magnitudes(block: Block) -> Array:
    return magnitudes(block.X)
