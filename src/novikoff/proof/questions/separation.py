"""Complete, quasi-complete or no separation: why a logistic regression's weights diverge.

They do if some plane has no row beyond it, and at least one row off it.

The rows of a witness sum to zero, so any such plane passes through all of them. Each witness
therefore narrows the planes to a smaller space. In the end no row has a part in that space, or
the rows that do are strictly separable in it, and they are all that any plane can lift, that is,
give a positive margin.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from novikoff.data.matrix import chunks, dense
from novikoff.data.source import Array, Block, Source
from novikoff.errors import InputError
from novikoff.model.linear import line_count
from novikoff.proof import SEPARABLE, UNDECIDED
from novikoff.proof.constraints import Constraints, lengths, lowest, signed_rows, worst_of_all
from novikoff.proof.effort import Effort, NumericalFailure, OutOfBudget
from novikoff.proof.finding import Finding
from novikoff.proof.overview import Overview
from novikoff.proof.scaler import Scaler
from novikoff.proof.solvers.active_set import ActiveSet
from novikoff.proof.tolerances import CANCELLED
from novikoff.proof.verdict_rows import VerdictRows
from novikoff.util.blas import one_thread
from novikoff.util.language import N_, _
from novikoff.util.text import json_value

COMPLETE = "complete"
QUASI_COMPLETE = "quasi-complete"
OVERLAP = "overlap"

MOST_WEIGHTS = 1024  # up to one SVD for each weight, each at the cube of their number
FLAT = 1e-9  # a part of a row smaller than this share of it counts as none
NEW_ROWS = 1024  # from each pass: as many as there can be weights
MOST_NARROWINGS = 200  # real tables need under ten, so more means going in circles
PROBES = 3  # random planes of the space, which between them move whatever any plane moves
FOLLOWS = 1e-10  # a column with less of its square left by the others is a combination of them
UNUSED = 1e-6  # a weight that is this small beside the largest, after a solve, is none


@dataclass(frozen=True, eq=False)
class WeakSeparation:
    """Whether some hyperplane has no row beyond it, and at least one row off it.

    The answer is about the columns as given, without their interactions.

    Attributes
    ----------
    kind : {"complete", "quasi-complete", "overlap", "undecided"}
    columns : ndarray of int
        The columns whose weights diverge or, if the separation is complete, enough of them.
    names : tuple of str
        The names of those columns.
    rows : ndarray of int
        The rows that are off the hyperplane. The others are on it.
    coef, intercept : ndarray or None
        The hyperplane: one row of weights for two classes, and else one for each class.
    """

    kind: str
    columns: Array
    rows: Array
    coef: Array | None = None
    intercept: Array | None = None
    names: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return json_value(vars(self))


@dataclass(frozen=True, eq=False)
class Lifting:
    plane: Array
    rows: Array  # those that are off the plane, against at least one rival
    diverging: Array  # the columns that any such plane uses


def weak_separation(
    rows: VerdictRows, found: Finding, effort: Effort, names: Sequence[str]
) -> WeakSeparation:
    """`found` is the verdict on the rows, and `names` are those of all their columns."""
    overview = rows.unchanged()
    source, separator = overview.source, found.plane if found.verdict == SEPARABLE else None
    n_weights = (source.n_features + 1) * line_count(source.n_classes)
    if n_weights > MOST_WEIGHTS and separator is None:
        raise InputError(
            _(
                "Weak separation is found for up to {most:,} weights, and this model has "
                "{n:,}. Use fewer columns or classes."
            ).format(most=MOST_WEIGHTS, n=n_weights)
        )
    kind, lifting = UNDECIDED, None
    if n_weights <= MOST_WEIGHTS and found.support:
        with suppress(OutOfBudget, NumericalFailure):
            lifting = _most_lifted(overview, found.support[0], effort)
            kind = QUASI_COMPLETE if lifting else OVERLAP
    if separator is not None:
        if lifting and len(lifting.rows) == source.n_rows:
            separator = lifting.plane  # it uses fewer columns
        used = np.flatnonzero(separator[:, :-1].any(axis=0))
        kind, lifting = (
            COMPLETE,
            Lifting(separator, np.concatenate([*source.map(_positions)]), used),
        )
    if lifting is None:
        return WeakSeparation(kind, np.zeros(0, np.int64), np.zeros(0, np.int64))
    columns = lifting.diverging if rows.columns is None else rows.columns[lifting.diverging]
    plane, named = rows.widened(lifting.plane), tuple(names[at] for at in columns.tolist())
    return WeakSeparation(kind, columns, lifting.rows, plane[:, :-1], plane[:, -1], named)


@one_thread()
def _most_lifted(overview: Overview, start: Constraints, effort: Effort) -> Lifting | None:
    """The plane that lifts the most rows, with few columns, or None if none can be lifted."""
    source, scaler = overview.source, overview.scaler
    k, width = source.n_classes, source.n_features + 1

    def signed(rows: Constraints) -> Array:
        return signed_rows(scaler.rows(dense(rows.X)), rows.y, rows.rivals, k)

    Z = signed(start)
    # The bias is free. Of two levels that would do equally well, the rarer one is taken.
    costs = np.append(1 + 1e-3 * (scaler.centre != 0), 0)
    space = np.eye(Z.shape[1])
    generator, sparing = np.random.default_rng(0), False
    for number in range(1, MOST_NARROWINGS):
        Z, space, w = _narrowed(Z, space, effort)
        if sparing:
            w = _fewest_columns(Z, space, np.resize(costs, len(space)), effort)
        if not space.size:
            return None
        probes = generator.normal(size=(PROBES, space.shape[1])) @ space.T
        planes = np.vstack([w, probes]).reshape(1 + PROBES, -1, width)
        effort.spend(source.n_rows * planes.size)
        effort.report(N_("Passes for weak separation"), number)
        short, lifted = _violated_in_source(source, scaler, planes)
        if len(short):
            Z = np.vstack([Z, signed(short)])
        elif not len(Z):
            return None
        elif sparing:
            plane = scaler.plane(w)
            if k > 2:  # adding one number to every class's bias changes nothing
                plane[:, -1] -= np.sort(plane[:, -1])[k // 2]
            terms = np.abs(plane[:, -1]) + np.abs(plane[:, :-1]) @ np.abs(scaler.centre)
            unit = terms.max() + np.abs(w).max() * scaler.constant
            plane[np.abs(plane[:, -1]) < CANCELLED * unit, -1] = 0
            diverging = _diverging(overview, scaler, planes, effort)
            return Lifting(plane, lifted, diverging)
        sparing = sparing or not len(short)
    raise NumericalFailure


def _narrowed(Z: Array, space: Array, effort: Effort) -> tuple[Array, Array, Array]:
    """The rows of Z that can be lifted, the space that is left, and weights that lift them."""
    effort.spend(Z.size * space.shape[1])
    parts, sizes = Z @ space, lengths(Z)
    while True:
        live = lengths(parts) > FLAT * sizes
        Z, parts, sizes = Z[live], parts[live], sizes[live]
        if not len(Z):
            return Z, space, np.zeros(len(space))
        method = ActiveSet(effort, FLAT)
        method.load(parts, np.zeros(space.shape[1]))
        if not (witness := method.solve(0.1)):
            return Z, space, space @ method.w
        effort.spend(len(space) * space.shape[1] ** 2 + parts.size * space.shape[1])
        flat = parts[witness[0]]
        rest = np.linalg.svd(flat / lengths(flat)[:, None])[2][len(flat) - 1 :].T
        space, parts = space @ rest, parts @ rest


def _fewest_columns(Z: Array, space: Array, costs: Array, effort: Effort) -> Array:
    """The weights of least absolute sum that lift the rows, which leaves most of them at zero."""
    from scipy.optimize import linprog

    if not len(Z):
        return np.zeros(len(space))
    effort.spend(100 * Z.size * space.shape[1])
    barred = np.linalg.svd(space)[0][:, space.shape[1] :].T
    result = linprog(
        np.tile(costs, 2),
        A_ub=np.hstack([-Z, Z]),
        b_ub=-np.ones(len(Z)),
        A_eq=np.hstack([barred, -barred]),
        b_eq=np.zeros(len(barred)),
    )
    if not result.success:
        raise NumericalFailure
    w = np.subtract(*result.x.reshape(2, -1))
    return np.where(np.abs(w) > FLAT * np.abs(w).max(), w, 0)


def _diverging(overview: Overview, scaler: Scaler, planes: Array, effort: Effort) -> Array:
    """The columns that the first of the planes uses, or the probes after it.

    A column that follows from others, as the last level of a category does, would make all of
    them look used. So it is set aside, as a regression would: the commonest level, if it can be.
    """
    source, used = overview.source, planes[0, :, :-1].any(axis=0)
    effort.spend(source.n_rows * planes.shape[2] ** 2 / 16)
    gram = np.sum(list(source.map(partial(_gram, scaler))), axis=0)
    order = [source.n_features, *np.lexsort((overview.spread.deviation, ~used)).tolist()]
    basis: list[int] = []
    lower = np.zeros_like(gram)
    for j in order:
        rest = gram[j] - lower[: len(basis), j] @ lower[: len(basis)]
        if rest[j] > FOLLOWS * gram[j, j]:
            lower[len(basis)] = rest / np.sqrt(rest[j])
            basis.append(j)
    probes = planes[1:] if planes.shape[1] == 1 else planes[1:, 1:] - planes[1:, :1]
    moves = gram[basis] @ probes.reshape(-1, len(gram)).T
    sizes = np.abs(np.linalg.solve(gram[np.ix_(basis, basis)], moves)).max(axis=1)
    moved = np.array(basis)[sizes > UNUSED * sizes.max()]
    return np.union1d(moved[moved < source.n_features], np.flatnonzero(used))


def _gram(scaler: Scaler, block: Block) -> Array:
    parts = (scaler.rows(chunk) for _, chunk in chunks(block.X))
    return np.asarray(sum(dense(X.T @ X) for X in parts))


def _violated_in_source(source: Source, scaler: Scaler, planes: Array) -> tuple[Constraints, Array]:
    """`_violated` over all the blocks, of whose rows few are held at a time."""
    moved: list[Array] = []

    def worst_of_each() -> Iterator[tuple[Constraints, Array]]:
        for worst, margins, positions in source.map(partial(_violated, scaler, planes)):
            moved.append(positions)
            yield worst, margins

    return worst_of_all(worst_of_each(), NEW_ROWS)[0], np.concatenate(moved)


def _violated(scaler: Scaler, planes: Array, block: Block) -> tuple[Constraints, Array, Array]:
    """Of the rows that a probe moves: the worst under the first plane, and where all are."""
    margins, rivals = np.empty(len(block.y)), np.empty(len(block.y), np.intp)
    for span, chunk in chunks(block.X):
        X, y = scaler.rows(chunk), block.y[span]
        table = (X @ planes.reshape(-1, X.shape[1]).T).reshape(len(y), *planes.shape[:2])
        if planes.shape[1] == 1:
            table = np.concatenate([np.zeros_like(table), table], axis=2)
        gaps = table[np.arange(len(y)), :, y][:, :, None] - table
        live = np.abs(gaps[:, 1:]).max(axis=1) > 20 * FLAT * lengths(X)[:, None]
        live_margins = np.where(live, gaps[:, 0], np.inf)
        margins[span], rivals[span] = live_margins.min(axis=1), live_margins.argmin(axis=1)
    at = lowest(np.where(margins < 0.5, margins, np.inf), NEW_ROWS)
    worst = Constraints.of(block, at, rivals[at])
    return worst, margins[at], block.positions(np.flatnonzero(margins < np.inf))


def _positions(block: Block) -> Array:
    return block.positions(np.arange(len(block.y)))
