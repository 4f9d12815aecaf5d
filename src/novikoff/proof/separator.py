"""A hyperplane that separates the classes, or a witness that none does.

The stages are tried from the cheapest up. Each is here for some real data:

    conflicting copies   spambase, Adult and Banking77
    pairs of classes     Fashion-MNIST, where classes 0 and 6 settle a question of 7,850 weights
    a sample             SATIMAGE and ADA, and streamed files, whose other rows are never read
    all the rows         any separable data, and data with only a few wrong labels
    exact arithmetic     points typed as decimals that lie on one line

benchmarks/verdicts.py times these sets.
"""

from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from novikoff.data.matrix import is_sparse
from novikoff.data.source import Array, ArraySource, Block, Progress, Source
from novikoff.model.linear import line_count
from novikoff.proof import NOT_SEPARABLE, UNDECIDED
from novikoff.proof.constraints import Constraints, doubtful_rows, functional_margins, relabel
from novikoff.proof.effort import Effort, NumericalFailure, OutOfBudget
from novikoff.proof.finding import Finding
from novikoff.proof.judging import Judge
from novikoff.proof.large_integers import rechecked_on_integers
from novikoff.proof.overview import DENSE_COLUMNS, Overview
from novikoff.proof.scaler import Scaler, dead_columns, robust_scaler
from novikoff.proof.solvers.active_set import ActiveSet
from novikoff.proof.solvers.method import FEW_ROWS, FEW_WEIGHTS, can_factor
from novikoff.proof.solvers.refinement import conflicting_copies
from novikoff.proof.solvers.search import POOL_ROWS, Search
from novikoff.proof.tolerances import ANY, WIDEST
from novikoff.util.blas import one_thread

SUSPECT_PAIRS = 3  # if the three most confused pairs are separable, the others usually are too
SMALL = 256  # weights; a problem of this size is solved in some tens of milliseconds
MOST_WIDENED = 1000  # weights of a small table whose widest plane takes no more than seconds
DEAR_TO_WIDEN = 200  # weights, from which widening costs more than L-BFGS if the rows are many
COPIED_VALUES = 1 << 25  # a copy of two classes' rows takes at most 256 MB


@one_thread()
def find_separator(
    source: Source,
    *,
    fit_intercept: bool = True,
    budget: float | None = None,
    progress: Progress | None = None,
    given: Any = None,
) -> Finding:
    """Find a separating hyperplane: with few weights, the widest on standardised columns.

    Parameters
    ----------
    source : Source
        The labelled rows.
    fit_intercept : bool, default=True
        Whether the hyperplane has a bias.
    budget : float, optional
        The multiply-adds allowed.
    progress : callable, optional
        Called now and then with the stage, the work done and the total.
    given : array-like, optional
        X as the user passed it, whose integers the source's floats may have rounded.

    Returns
    -------
    Finding
        Its plane gets every row right in float64, in any order of summation. "Not separable" has
        passed the exact check.
    """
    effort = Effort(source, budget, progress)
    return Solver(Overview(source, fit_intercept), effort, proving=False).decide(given)


class Solver:
    """One question. With `proving` any plane will do, and it goes to the checker as a witness does.

    `sides` puts each class on side 0 or 1 of a question about two groups, or leaves it out with -1.
    """

    def __init__(
        self, overview: Overview, effort: Effort, proving: bool, sides: Array | None = None
    ) -> None:
        if sides is not None and (alone := _copied(overview, sides)):
            overview, sides = alone, None
        self.overview, self.effort, self.proving = overview, effort, proving
        self.source, self.sample = overview.source, overview.sample
        self.sides = np.arange(self.source.n_classes) if sides is None else sides
        if sides is not None:
            self.source = self.source.changed(partial(relabel, sides), n_classes=2)
            self.sample = relabel(sides, self.sample)
        self.judge = Judge(self.source, self.sample.X, overview.fit_intercept, effort, proving)
        self.search: Search | None = None
        self.n_weights = line_count(self.source.n_classes) * (self.source.n_features + 1)
        few = self.n_weights <= (MOST_WIDENED if self.source.n_rows <= POOL_ROWS else SMALL)
        self.slack = WIDEST if few and not proving else ANY

    def decide(self, given: Any) -> Finding:
        """The cheapest proofs are tried first. `given` is X as the user passed it, or None."""
        stages = self._by_copies, self._by_pairs, self._by_sample, self._by_all_rows, self._exactly
        asked = self.source.n_classes, self.overview.fit_intercept, self.effort
        with suppress(OutOfBudget), np.errstate(all="ignore"):
            for stage in stages:
                if found := stage():
                    return rechecked_on_integers(found, given, *asked)
        return Finding(UNDECIDED, support=self.search.support() if self.search else None)

    def _by_copies(self) -> Finding | None:
        """Two identical rows with different labels. Small problems look only in the sample."""
        worth_a_pass = self.n_weights > SMALL and isinstance(self.source, ArraySource)
        pair = conflicting_copies(self.source.sample() if worth_a_pass else self.sample)
        return pair and self.judge.exact_witness(pair)

    def _by_pairs(self) -> Finding | None:
        """Two classes that overlap settle the joint question, at a fraction of its size."""
        k = self.source.n_classes
        if k == 2:
            return None
        for pair in _confused_pairs(self.sample, self.overview.rough_plane)[:SUSPECT_PAIRS]:
            solver = Solver(self.overview, self.effort, False, pair_sides(pair, k))
            solver.slack = ANY
            found = solver._by_sample()
            # With few weights, a pass for the joint problem is as cheap as one for a pair.
            if not found and (self.overview.whole or self.n_weights > SMALL):
                method = solver._by_quasi_newton if solver._is_wide() else solver._by_search
                found = method(self.overview.scaler)
            if found and found.verdict == NOT_SEPARABLE and found.support:
                rows, weights = found.support
                rows = Constraints(rows.X, pair[rows.y], pair[rows.rivals], rows.rows)
                return Finding(NOT_SEPARABLE, support=(rows, weights))
        return None

    def _by_sample(self) -> Finding | None:
        """Noisy data has a witness among rows that a rough plane is unsure or wrong about."""
        size, sample, whole = self.n_weights, self.sample, self.overview.whole
        if self.source.n_classes > 2 or size > SMALL or (whole and size <= FEW_WEIGHTS):
            return None
        if np.count_nonzero(sample.y >= 0) <= 2 * size:
            return None  # so few rows are likely to be separable whatever their labels (Cover)
        margins, rivals = functional_margins(sample.X, sample.y, self._rough())
        if whole and np.count_nonzero(margins <= 0) < 0.9 * size:
            return None  # a witness of `size` rows is unlikely, and no pass would be saved
        at = doubtful_rows(margins, size)
        search = self._begin(Scaler.standard(self.overview.rough, self.overview.fit_intercept), ANY)
        search.method = ActiveSet(self.effort)
        with suppress(NumericalFailure):
            search.solve(Constraints.of(sample, at, rivals[at]))
            if search.witness:
                return self.judge.witness(search)
        return None

    def _by_all_rows(self) -> Finding | None:
        """Without any dead columns first, then with them, and last in a scaling from medians."""
        spread, fit_intercept = self.overview.spread, self.overview.fit_intercept
        scaler, dead = self.overview.scaler, dead_columns(spread)
        scalers = [scaler.without(dead), scaler] if dead.any() else [scaler]
        if self._is_wide():
            if found := next(filter(None, map(self._by_quasi_newton, scalers)), None):
                return found
        elif self._passes_are_cheap() and (found := self._by_quasi_newton(scalers[0], rounds=1)):
            return found
        for tried in scalers:
            if found := self._by_search(tried, patient=tried is scaler):
                return found
        narrow = not is_sparse(self.sample.X) or self.source.n_features <= DENSE_COLUMNS
        assert self.search
        if not narrow or self.judge.cancels(self.search):  # then no other scaling can help
            return None
        # One wild value, such as 1e30 for "missing", squeezes the rest of its column to nothing.
        return self._by_search(robust_scaler(self.sample.X, spread, fit_intercept), patient=True)

    def _is_wide(self) -> bool:
        """Whether Newton's method has too many weights, and the active set too many rows."""
        return self.source.n_rows > FEW_ROWS and not can_factor(
            self.n_weights, self.source.n_classes
        )

    def _passes_are_cheap(self) -> bool:
        """Whether a fit, which has compiled code loaded anyway, should try some tens of passes.

        With sparse rows or several classes, they cost less than a few of Newton's factors: three
        classes of Fashion-MNIST, such as 1, 4 and 9, are separated nearly three times sooner.
        """
        cheap = is_sparse(self.sample.X) or self.source.n_classes > 2
        in_memory = isinstance(self.source, ArraySource)
        tall = self.source.n_rows > POOL_ROWS
        slow_otherwise = self.n_weights > DEAR_TO_WIDEN if tall else self.slack == ANY
        return cheap and in_memory and not self.proving and slow_otherwise

    def _by_quasi_newton(self, scaler: Scaler, rounds: int | None = None) -> Finding | None:
        from novikoff.proof.solvers.quasi_newton import ENOUGH, MOST_WEIGHTS, QuasiNewton

        if self.n_weights > MOST_WEIGHTS:
            return None
        method = QuasiNewton(self.source, self.overview, scaler, self.effort)
        for plane in islice(method.rounds(), rounds):
            if plane is not None:
                return self.judge.clear_plane(plane, 1 - ENOUGH, self.overview.spread.ceiling())
            # Several classes give it so many constraints that a search, if one follows, is quicker.
            rough = None if rounds and self.source.n_classes > 2 else method.witness()
            if rough and (found := self.judge.broad_witness(rough, scaler)):
                return found
        return None

    def _by_search(self, scaler: Scaler, patient: bool = False) -> Finding | None:
        """If `patient`, an answer that does not hold up is followed by a more careful search."""
        # Among many rows, a rough plane picks the first. That saves a seventh on the mushrooms.
        guide = self._rough() if self.n_weights > FEW_WEIGHTS and not self.overview.whole else None
        search = self._begin(scaler, self.slack)
        for slack in dict.fromkeys([self.slack, WIDEST] if patient else [self.slack]):
            search.slack = slack
            with suppress(NumericalFailure):
                search.run(self.source, guide)
                if search.witness and not search.method.final:
                    if (found := self.judge.witness(search)) or not patient:
                        return found
                    search.hand_over()
                    search.run(self.source)
                if search.witness:
                    return self.judge.witness(search)
                if found := self.judge.plane(search, self.overview.spread.ceiling()):
                    return found
        return None

    def _exactly(self) -> Finding | None:
        from novikoff.proof.solvers.exact import decide_exactly

        assert self.search
        return decide_exactly(self.judge, self.search)

    def _begin(self, scaler: Scaler, slack: float) -> Search:
        self.search = Search(self.sample, self.source.n_classes, scaler, self.effort, slack)
        return self.search

    def _rough(self) -> Array:
        plane = self.overview.rough_plane
        if self.source.n_classes > 2:
            return plane
        return (plane[self.sides == 1].sum(axis=0) - plane[self.sides == 0].sum(axis=0))[None]


def _copied(overview: Overview, sides: Array) -> Overview | None:
    """The rows of a question about some of the classes of wide data, as data of their own.

    Passes then skip the others, which saves a sixth of the time on Fashion-MNIST's pairs.
    """
    source = overview.source
    if not isinstance(source, ArraySource) or source.n_features < SMALL:
        return None
    block = relabel(sides, source.block)
    at = np.flatnonzero(block.y >= 0)
    if not 0 < len(at) < source.n_rows or block.X.size * len(at) > COPIED_VALUES * source.n_rows:
        return None
    rows = ArraySource(block.X[at], block.y[at], 2, rows=block.positions(at))
    return Overview(rows, overview.fit_intercept)


def pair_sides(pair: Array, n_classes: int) -> Array:
    sides = np.full(n_classes, -1, np.int32)
    sides[pair] = 0, 1
    return sides


def _confused_pairs(block: Block, plane: Array) -> Array:
    """The pairs of classes that the plane confuses, by how far it gets their rows wrong."""
    margins, rivals = functional_margins(block.X, block.y, plane)
    wrong, k = margins < 0, len(plane)
    keys = np.minimum(block.y, rivals).astype(np.int64) * k + np.maximum(block.y, rivals)
    pairs, which = np.unique(keys[wrong], return_inverse=True)
    order = np.argsort(np.bincount(which, margins[wrong]), kind="stable")
    return np.column_stack(np.divmod(pairs[order], k))
