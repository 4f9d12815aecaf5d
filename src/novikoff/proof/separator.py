"""A plane that separates the classes, or rows that rule one out."""

from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from novikoff.data.matrix import is_sparse
from novikoff.data.source import Array, ArraySource, Progress, Source
from novikoff.model.linear import line_count
from novikoff.proof import NOT_SEPARABLE, UNDECIDED
from novikoff.proof.effort import Effort, OutOfBudget, Stuck
from novikoff.proof.finding import Finding
from novikoff.proof.frame import Frame, faint_columns, robust_frame
from novikoff.proof.judging import Judge, cancels
from novikoff.proof.sample import DENSE_COLUMNS, Overview
from novikoff.proof.signed_rows import Demands, plane_leads, relabel, worst_of_all, worst_rows
from novikoff.proof.solvers.cancelling import twins
from novikoff.proof.solvers.method import FEW_ROWS, can_factor
from novikoff.proof.solvers.search import POOL_ROWS, Search
from novikoff.proof.tolerances import ANY, WIDEST
from novikoff.proof.whole_numbers import true_of_given
from novikoff.util.blas import one_thread

SUSPECT_PAIRS = 3
SMALL = 256  # weights: up to here the active set is quick
TRIVIAL = 4  # weights: up to here a try on a few rows first saves nothing
MOST_WIDENED = 1000  # weights of a small table for which a fit still gets the widest plane
DEAR_TO_WIDEN = 200  # weights, if the rows are many
COPIED_VALUES = 1 << 25  # the most in a copy of two classes' rows


@one_thread()
def find_separator(
    source: Source,
    *,
    fit_intercept: bool = True,
    budget: float | None = None,
    progress: Progress | None = None,
    given: Any = None,
) -> Finding:
    """A plane that separates the classes: with few weights, the widest on standardised columns.

    A plane that is returned gets every row right in float64, in any order of summation, and "not
    separable" has passed the exact check. `budget` is in multiply-adds. `given` is X as the user
    passed it, whose integers the source's floats may have rounded.
    """
    effort = Effort(source, budget, progress)
    found = Solver(Overview(source, fit_intercept), effort, proving=False).decide()
    return true_of_given(found, given, source.n_classes, fit_intercept, effort)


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
        self.source, self.sample, self.sides = overview.source, overview.sample, sides
        if sides is not None:
            self.source = self.source.changed(partial(relabel, sides), n_classes=2)
            self.sample = relabel(sides, self.sample)
        self.judge = Judge(self.source, self.sample.X, overview.fit_intercept, effort, proving)
        self.search: Search | None = None
        self.n_weights = line_count(self.source.n_classes) * (self.source.n_features + 1)
        few = self.n_weights <= (MOST_WIDENED if self.source.n_rows <= POOL_ROWS else SMALL)
        self.slack = WIDEST if few and not proving else ANY

    def decide(self) -> Finding:
        """The cheapest proofs are tried first."""
        stages = self._by_twins, self._by_pairs, self._by_sample, self._by_all_rows, self._exactly
        with suppress(OutOfBudget), np.errstate(all="ignore"):
            for stage in stages:
                if found := stage():
                    return found
        return Finding(UNDECIDED, support=self.search.support() if self.search else None)

    def _by_twins(self) -> Finding | None:
        if self.n_weights <= SMALL:
            return None
        pair = twins(self.source.block if isinstance(self.source, ArraySource) else self.sample)
        return pair and self.judge.exact_witness(pair)

    def _by_pairs(self) -> Finding | None:
        """Two classes that overlap settle the joint question, at a fraction of its size."""
        k = self.source.n_classes
        if k == 2:
            return None
        rough = self.overview.rough_plane
        lead, rivals = plane_leads(self.sample.X, self.sample.y, rough)
        suspects = _confused_pairs(self.sample.y, rivals, lead, k)
        if not self.overview.whole:
            if self.source.n_features < SMALL:
                for pair in suspects:
                    if found := self._pair(pair, sample_only=True):
                        return found
            if self.n_weights <= SMALL:  # the joint problem is as cheap as the pairs
                return None
            if np.count_nonzero(lead <= 0) < 8 * k:  # too few mistakes in the sample to go by
                self.effort.spend(self.source.n_rows * rough.size)
                parts = self.source.map(partial(worst_rows, rough, 8 * k))
                worst, lead = worst_of_all(parts, 8 * k)
                suspects = _confused_pairs(worst.y, worst.rivals, lead, k)
        return next(filter(None, map(self._pair, suspects)), None)

    def _pair(self, pair: Array, sample_only: bool = False) -> Finding | None:
        sides = pair_sides(pair, self.source.n_classes)
        solver = Solver(self.overview, self.effort, False, sides)
        solver.slack = ANY
        found = solver._by_sample() if sample_only else solver._by_all_rows(thorough=False)
        if not found or found.verdict != NOT_SEPARABLE or not found.support:
            return None
        rows, weights = found.support
        rows = Demands(rows.X, pair[rows.y], pair[rows.rivals], rows.rows)
        return Finding(NOT_SEPARABLE, support=(rows, weights))

    def _by_sample(self) -> Finding | None:
        """Noisy data shows a witness among a few rows, and then the rest is never read."""
        size, whole = self.n_weights, self.overview.whole
        if self.source.n_classes > 2 or size > SMALL or (whole and size <= TRIVIAL):
            return None
        if np.count_nonzero(self.sample.y >= 0) <= 2 * size:
            return None
        with suppress(Stuck):
            search = self._begin(self.overview.rough_frame, ANY)
            search.probe(self._rough(), always=not whole)
            if search.witness:
                return self.judge.witness(search)
        return None

    def _by_all_rows(self, thorough: bool = True) -> Finding | None:
        """Unless `thorough`, only a witness is of use, and only if the first method finds it."""
        spread, fit_intercept = self.overview.spread, self.overview.fit_intercept
        frame, faint = self.overview.frame, faint_columns(spread)
        frames = [frame.without(faint), frame] if faint.any() and thorough else [frame]
        if not can_factor(self.n_weights, self.source.n_classes) and self.source.n_rows > FEW_ROWS:
            found = next(filter(None, map(self._by_quasi_newton, frames)), None)
            if found or not thorough:
                return found
        elif thorough and self._passes_are_cheap():
            found = self._by_quasi_newton(frames[0], rounds=1)
            if found:
                return found
        for tried in frames:
            if found := self._by_search(tried, patient=thorough and tried is frame):
                return found
        narrow = not is_sparse(self.sample.X) or self.source.n_features <= DENSE_COLUMNS
        if not (thorough and narrow) or self._too_close():
            return None
        # One wild value, such as 1e30 for "missing", squeezes the rest of its column to nothing.
        return self._by_search(robust_frame(self.sample.X, spread, fit_intercept), patient=True)

    def _passes_are_cheap(self) -> bool:
        """Whether a fit, which has compiled code loaded anyway, should try some tens of passes.

        With sparse rows or several classes, they cost less than a few of Newton's factors.
        """
        roomy = is_sparse(self.sample.X) or self.source.n_classes > 2
        in_memory = isinstance(self.source, ArraySource)
        tall = self.source.n_rows > POOL_ROWS
        dear = self.n_weights > DEAR_TO_WIDEN if tall else self.slack == ANY
        return roomy and in_memory and not self.proving and dear

    def _by_quasi_newton(self, frame: Frame, rounds: int | None = None) -> Finding | None:
        from novikoff.proof.solvers.quasi_newton import ENOUGH, MOST_WEIGHTS, QuasiNewton

        if self.n_weights > MOST_WEIGHTS:
            return None
        method = QuasiNewton(self.source, self.overview, frame, self.effort)
        for plane in islice(method.rounds(), rounds):
            if plane is not None:
                return self.judge.clear_plane(plane, 1 - ENOUGH, self.overview.spread.ceiling())
            # Several classes give it so many demands that a search, if one follows, is quicker.
            rough = None if rounds and self.source.n_classes > 2 else method.witness()
            if rough and (found := self.judge.broad_witness(rough, frame)):
                return found
        return None

    def _by_search(self, frame: Frame, patient: bool) -> Finding | None:
        """If `patient`, an answer that does not hold up is followed by a more careful search."""
        # A rough plane picks the first rows. One question on few rows would not repay it.
        guided = self.sides is not None or not self.overview.whole
        guide = self._rough() if guided and (self.sample.y >= 0).any() else None
        search = self._begin(frame, self.slack)
        for slack in dict.fromkeys([self.slack, WIDEST] if patient else [self.slack]):
            search.slack = slack
            with suppress(Stuck):
                search.run(self.source, None if search.working else guide)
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

    def _too_close(self) -> bool:
        """Whether a witness that failed the check cancels in floats, so that no frame can help."""
        witness = self.search and self.search.witness
        return bool(
            witness and cancels(*witness, self.source.n_classes, self.overview.fit_intercept)
        )

    def _exactly(self) -> Finding | None:
        from novikoff.proof.solvers.close_call import settle

        assert self.search
        return settle(self.judge, self.search)

    def _begin(self, frame: Frame, slack: float) -> Search:
        self.search = Search(self.sample, self.source.n_classes, frame, self.effort, slack)
        return self.search

    def _rough(self) -> Array:
        plane = self.overview.rough_plane
        if self.sides is None:
            return plane if len(plane) > 2 else np.diff(plane, axis=0)
        return (plane[self.sides == 1].sum(axis=0) - plane[self.sides == 0].sum(axis=0))[None]


def _copied(overview: Overview, sides: Array) -> Overview | None:
    """The rows of a question about some of the classes of wide data, as data of their own."""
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


def _confused_pairs(y: Array, rivals: Array, lead: Array, n_classes: int) -> list[Array]:
    """The pairs of classes that a rough plane confuses most."""
    wrong = lead <= 0
    keys = np.minimum(y, rivals).astype(np.int64) * n_classes + np.maximum(y, rivals)
    pairs, which = np.unique(keys[wrong], return_inverse=True)
    harm = np.bincount(which, -lead[wrong], len(pairs))
    worst = pairs[np.argsort(-harm, kind="stable")[:SUSPECT_PAIRS]]
    return [np.array(divmod(key, n_classes)) for key in worst]
