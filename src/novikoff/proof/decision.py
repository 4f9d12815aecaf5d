"""A verdict with its own evidence: the margins of separable data, or the witness of the rest."""

from functools import cached_property
from typing import Any

import numpy as np

from novikoff.data.checksums import whole_checksum
from novikoff.data.matrix import dense, widened, without_empty_columns
from novikoff.data.problem import Problem
from novikoff.data.source import Array, ArraySource, Progress, Source
from novikoff.errors import InputError
from novikoff.proof import NOT_SEPARABLE, SEPARABLE, UNDECIDED, checker
from novikoff.proof.certificate import mistake_bound
from novikoff.proof.effort import Effort
from novikoff.proof.finding import Finding, Weighted
from novikoff.proof.questions.margin import (
    Bracket,
    Widest,
    ceiling_of,
    novikoff_margin,
    widest_plane,
)
from novikoff.proof.questions.pointed_witness import pointed
from novikoff.proof.sample import Overview
from novikoff.proof.separator import Solver
from novikoff.proof.whole_numbers import EXACT, true_of_given

LEAST_RATION = 6e8  # work that is over in a few tenths of a second, and finishes small tables


class Decision:
    """Making one decides the question. Margins are solved on first use."""

    def __init__(
        self,
        problem: Problem,
        reading: Any,
        fit_intercept: bool,
        budget: float | None,
        progress: Progress | None,
    ) -> None:
        source = problem.source
        self.classes, self.preparation = problem.classes, problem.preparation
        self.n_rows, self.n_features = source.n_rows, source.n_features
        self.fit_intercept = fit_intercept
        self.reading = reading if isinstance(reading, dict) else None  # the options of `read`
        self._budget, self._progress = budget, progress
        self._source, self._fingerprint = source, _fingerprint(source)
        used, self._columns = without_empty_columns(source)  # the solver's memory follows the width
        if self._columns is not None and np.abs(used.sample().X.data).max() >= EXACT:
            used, self._columns = source, None  # such integers are looked up by their column
        self._surveyed = Overview(used, fit_intercept)
        self.origin: Array | None = None  # what was taken from each row of large integers
        self._efforts: list[Effort] = []
        self._given, self._ration = problem.given, budget
        solver = Solver(self._surveyed, self._effort(), proving=True)
        self._found, self._judge = self._decided(solver), solver.judge
        self._surveyed.require_finite()
        self._pool = solver.search.pool if solver.search else self._surveyed.sample
        self.verdict = self._found.verdict

    @property
    def separable(self) -> bool:
        return self.verdict == SEPARABLE

    @property
    def rationed(self) -> bool:
        """Whether some answer so far stopped short because of `ration`."""
        return self._ration != self._budget and any(effort.exhausted for effort in self._efforts)

    def ration(self) -> None:
        """Unless a budget was given, let each further question cost about what the verdict did."""
        if self._budget is None:
            self._ration = max(self._judge.effort.spent, LEAST_RATION)

    # Novikoff's theorem

    @cached_property
    def radius(self) -> float:
        """R, the length of the longest row with its constant 1, rounded up."""
        return checker.radius_ceiling(self._overview.source, self.fit_intercept)

    @property
    def margin(self) -> float | None:
        """gamma, or a hair less: `direction` provably reaches it."""
        return self._bracket.floor if self.separable else None

    @cached_property
    def margin_bounds(self) -> tuple[float, float] | None:
        """gamma is provably no less than the first, if above 0, and no more than the second."""
        if self.verdict == NOT_SEPARABLE:
            return None
        if self.separable:
            return self._bracket.floor, self._bracket.ceiling
        return 0.0, ceiling_of(self._surveyed, self._found.support)

    @property
    def direction(self) -> Array | None:
        """u, the unit vector (w, b) that reaches `margin`. Without an intercept, b is 0."""
        return self._lines(self._wide(self._bracket.direction)) if self.separable else None

    @property
    def mistake_bound(self) -> float | None:
        """(R/gamma)^2, rounded up: no run from zero makes more updates."""
        return mistake_bound(self.radius, self._bracket.floor) if self.separable else None

    # The widest plane, whose nearest rows score +1 and -1

    @property
    def coef(self) -> Array | None:
        return self._lines(self._wide(self._widest.plane[:, :-1])) if self.separable else None

    @property
    def intercept(self) -> Any:
        return self._lines(self._widest.plane[:, -1] + 0.0) if self.separable else None

    @property
    def geometric_margin(self) -> float | None:
        """The distance from the widest plane to the nearest row."""
        return self._widest.margin if self.separable else None

    @property
    def support_rows(self) -> Array | None:
        """The rows at that distance or, unless the plane is `widest`, at about that distance."""
        return self._widest.rows if self.separable else None

    @property
    def n_near(self) -> int | None:
        """How many rows are within 0.1% of that distance."""
        return self._widest.n_near if self.separable else None

    @property
    def widest(self) -> bool | None:
        """False if the plane separates, but the search for the widest had to stop short."""
        return self._widest.converged if self.separable else None

    # The witness, heaviest row first. "Only by rounding" has one too, which misses by rounding.

    @property
    def witness_rows(self) -> Array | None:
        return self._witness[0].rows if self._witness else None

    @property
    def witness_weights(self) -> Array | None:
        """They sum to 1."""
        return self._witness[1] if self._witness else None

    @property
    def witness_labels(self) -> Array | None:
        return self.classes[self._witness[0].y] if self._witness else None

    @property
    def witness_rivals(self) -> Array | None:
        """The class that each witness row cannot be held apart from."""
        return self.classes[self._witness[0].rivals] if self._witness else None

    @property
    def shared_point(self) -> Array | None:
        """A point in both classes' hulls (cones, with no intercept), if two classes conflict."""
        if not self._witness:
            return None
        rows, weights = self._witness
        involved = np.union1d(rows.y, rows.rivals)
        if len(involved) > 2:
            return None
        point = dense(2 * (weights * (rows.y == involved[1])) @ rows.X)
        return self._wide(np.atleast_2d(point))[0]

    @property
    def _overview(self) -> Overview:
        """For every later question, which must be about the rows that got the verdict."""
        self._require_unchanged()
        return self._surveyed

    def _require_unchanged(self) -> None:
        if self._changed():
            raise InputError("X has changed since the verdict. Call separability again.")

    def _changed(self) -> bool:
        return _fingerprint(self._source) != self._fingerprint

    def _effort(self, whole: bool = False) -> Effort:
        budget = self._budget if whole else self._ration
        self._efforts.append(Effort(self._surveyed.source, budget, self._progress))
        return self._efforts[-1]

    def _decided(self, solver: Solver) -> Finding:
        asked = solver.source.n_classes, self.fit_intercept, solver.effort
        return true_of_given(solver.decide(), self._given, *asked)

    @cached_property
    def _bracket(self) -> Bracket:
        return novikoff_margin(self._overview, self._found, self._pool, self._effort())

    @cached_property
    def _widest(self) -> Widest:
        return widest_plane(
            self._overview, self._found, self._pool, self._effort(), lambda: self._bracket.direction
        )

    @cached_property
    def _witness(self) -> Weighted | None:
        if self.verdict in (SEPARABLE, UNDECIDED) or not self._found.support:
            return None
        rows, weights = self._found.support
        if self.verdict == NOT_SEPARABLE:
            better = Finding(
                NOT_SEPARABLE, support=pointed((rows, weights), self._overview, self._judge)
            )
            asked = len(self.classes), self.fit_intercept, self._judge.effort
            rows, weights = true_of_given(better, self._given, *asked).support or (rows, weights)
        weights = (weights / weights.sum()).astype(np.float64)
        order = np.lexsort((rows.rows, -weights.round(12)))
        return rows.take(order), weights[order]

    def _wide(self, lines: Array) -> Array:
        """A copy for all the columns, without negative zeros."""
        return widened(lines + 0, self._columns, self.n_features)

    def _lines(self, lines: Array) -> Any:
        return lines[0] if len(self.classes) == 2 else lines


def _fingerprint(source: Source) -> list[int] | None:
    return whole_checksum(source.block.X) if isinstance(source, ArraySource) else None
