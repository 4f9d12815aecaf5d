"""Integers that floats round, or that are so large that a gap of 1 looks like rounding."""

from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from novikoff.data.dataset import Dataset
from novikoff.data.matrix import dense, is_sparse, stored_values
from novikoff.data.preparation import Preparation
from novikoff.data.problem import Problem
from novikoff.data.source import Array, ArraySource, Block, Source
from novikoff.data.spread import magnitudes
from novikoff.errors import InputError
from novikoff.proof import NOT_SEPARABLE, SEPARABLE, UNDECIDED
from novikoff.proof.constraints import signed_rows
from novikoff.proof.effort import Effort, OutOfBudget
from novikoff.proof.finding import Finding
from novikoff.proof.solvers.integers import with_constant
from novikoff.util.language import _

EXACT = 2.0**53  # a float holds every integer up to here


@dataclass(frozen=True, eq=False)
class Moved:
    """X as the user gave it, less an origin."""

    given: Any
    origin: Array


def rechecked_on_integers(
    found: Finding, given: Any, n_classes: int, fit_intercept: bool, effort: Effort
) -> Finding:
    """The finding, unless it rests on how the integers of `given` were rounded.

    A separator needs no second look, since its margin is wider than the rounding of the input.
    """
    if found.verdict in (SEPARABLE, UNDECIDED) or not found.support:
        return found
    rows = found.support[0]
    if not (exact := rounded_columns(given, rows.block())):
        return found
    if found.verdict == NOT_SEPARABLE:
        from novikoff.proof.solvers.rational import cancel_exactly

        columns = enumerate(with_constant(rows.X, fit_intercept).T)
        whole = np.array([_common_unit(exact.get(j, floats)) for j, floats in columns], object).T
        with suppress(OutOfBudget):
            if cancel_exactly(signed_rows(whole, rows.y, rows.rivals, n_classes), effort):
                return found
    return Finding(UNDECIDED)


def rounded_columns(given: Any, block: Block) -> dict[int, Array]:
    """The columns whose integers the block's floats do not hold, as they were given."""
    values = stored_values(block.X)
    if given is None or max(values.max(initial=0), -values.min(initial=0)) < EXACT:
        return {}
    large = np.flatnonzero(magnitudes(block.X) >= EXACT).tolist()
    exact = {j: _column(given, j)[block.positions(np.arange(len(block.y)))] for j in large}
    return {j: v for j, v in exact.items() if v.tolist() != dense(block.X[:, [j]])[:, 0].tolist()}


def require_exact(given: Any, source: Source, preparation: Preparation) -> None:
    """Refuse to count the fewest errors of rows whose integers were rounded."""
    if isinstance(source, ArraySource) and (rounded := rounded_columns(given, source.block)):
        message = _(
            "Floats cannot hold the integers in {column}, so the fewest errors cannot be "
            "proved. Use a coarser unit for it."
        )
        raise InputError(message.format(column=preparation.feature_names[min(rounded)]))


def origin_of(problem: Problem) -> Array | None:
    """For each column of integers that lie far to one side of zero, the nearest; for others, 0."""
    if isinstance(problem.given, Dataset | None) or not isinstance(problem.source, ArraySource):
        return None  # a file's origins were chosen when it was read
    X = problem.source.block.X
    low, high = (np.ravel(dense(end)).astype(np.float64) for end in (X.min(axis=0), X.max(axis=0)))
    origin = np.where(low > 0, low, np.minimum(high, 0))
    origin[np.abs(origin) <= high - low] = 0
    exact_floats = 2.0 / np.finfo(X.dtype).eps
    for j in np.flatnonzero(origin).tolist():
        origin[j] *= all(
            isinstance(value, Integral) or (value % 1 == 0 and abs(value) < exact_floats)
            for value in _column(problem.given, j)
        )
    return origin if origin.any() else None


def measured_from(problem: Problem, origin: Array) -> Problem:
    """The same rows less `origin`, which is taken from the integers before they become floats."""
    assert isinstance(problem.source, ArraySource)
    block = problem.source.block
    X, positions = dense(block.X).astype(np.float64), block.positions(np.arange(len(block.y)))
    given = Moved(problem.given, origin)
    for j in np.flatnonzero(origin).tolist():
        X[:, j] = _column(given, j)[positions]
    source = ArraySource(X, block.y, len(problem.classes), block.weights, block.rows)
    preparation = replace(problem.preparation, centres=tuple(origin.tolist()))
    return replace(problem, source=source, preparation=preparation, given=given)


def _column(given: Any, j: int) -> Array:
    """A column as Python numbers, which lose nothing."""
    if isinstance(given, Moved):
        return _column(given.given, j) - int(given.origin[j])
    if isinstance(given, Dataset):
        values, lost = _column(given.X, j), _column(given.remainders, j)
        for row in np.flatnonzero(lost):
            values[row] = int(values[row]) + int(lost[row])
    elif is_sparse(given):
        values = given.tocsc()[:, [j]].toarray().ravel()
    elif hasattr(given, "columns"):  # each column of a data frame has its own type
        values = given.iloc[:, j] if hasattr(given, "iloc") else given[list(given.columns)[j]]
    elif hasattr(given, "dtype"):
        values = np.asarray(given)[:, j]
    else:
        values = np.array([row[j] for row in given], object)
    return np.fromiter(map(_number, np.asarray(values).tolist()), object)


def _number(value: Any) -> int | float:
    return int(value) if isinstance(value, Integral) else float(value)


def _common_unit(values: Array) -> list[int]:
    ratios = [value.as_integer_ratio() for value in values]
    unit = max(denominator for _, denominator in ratios)  # they are powers of two
    return [numerator * (unit // denominator) for numerator, denominator in ratios]
