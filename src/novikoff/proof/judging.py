"""From what a search ends with to a verdict, or to None where that is too close to call."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from novikoff.data.matrix import is_sparse, row_size
from novikoff.data.source import Array, Block, Matrix, Source
from novikoff.proof import NOT_SEPARABLE, ONLY_BY_ROUNDING, SEPARABLE, checker
from novikoff.proof.constraints import functional_margins, rounding_bounds, signed_rows
from novikoff.proof.effort import Effort
from novikoff.proof.finding import Finding, WeightedRows
from novikoff.proof.scaler import Scaler
from novikoff.proof.solvers.refinement import refined
from novikoff.proof.solvers.search import Search
from novikoff.proof.tolerances import CANCELLED, WIDEST
from novikoff.util.language import N_

SPARE = 1e-3  # of a margin of about 1: more than underflow can cost


def as_claim(support: WeightedRows) -> checker.Combination:
    rows, weights = support
    return checker.Combination(rows.X, rows.y, rows.rivals, weights)


@dataclass(frozen=True, eq=False)
class Judge:
    """Puts a solver's answers to the checker. Only what that upholds becomes a `Finding`."""

    source: Source
    sample: Matrix
    fit_intercept: bool
    effort: Effort
    proving: bool  # whether a plane goes to the checker too, and not only past a bound on rounding

    def witness(self, search: Search) -> Finding | None:
        support = search.support()
        assert support
        if search.method.final:
            return self.exact_witness(support)
        return self.broad_witness(support, search.scaler)

    def broad_witness(self, support: WeightedRows, scaler: Scaler) -> Finding | None:
        """The verdict for a witness that cancels only roughly, and has more rows than it needs."""
        forms = refined(support, scaler, self.source.n_classes, self.effort)
        return next(filter(None, map(self.exact_witness, forms)), None)

    def exact_witness(self, support: WeightedRows) -> Finding | None:
        self.effort.report(N_("Checking the witness"), 0)
        weights = checker.meeting_weights(as_claim(support), self.fit_intercept, self.effort.spend)
        if weights is None:
            return None
        used = np.flatnonzero(weights)
        return Finding(NOT_SEPARABLE, support=(support[0].take(used), weights[used]))

    def cancels(self, search: Search) -> bool:
        """Whether the search has a witness that sums to nothing but rounding, in every column."""
        if not search.witness:
            return False
        rows, weights = search.witness
        X = Scaler.plain(rows.X.shape[1], float(self.fit_intercept)).rows(rows.X)
        Z = signed_rows(X, rows.y, rows.rivals, search.n_classes, sparse=is_sparse(X))
        return bool((np.abs(weights @ Z) <= CANCELLED * (weights @ abs(Z))).all())

    def plane(self, search: Search, ceiling: Array) -> Finding | None:
        (plane, least), support = search.scored, search.support()
        if found := self.clear_plane(plane, least, ceiling, support):
            return found
        if search.slack > WIDEST or support is None:
            return None
        return self.narrow_plane(plane, support)

    def clear_plane(
        self, plane: Array, least: float, ceiling: Array, support: WeightedRows | None = None
    ) -> Finding | None:
        """The verdict if the `least` margin dwarfs rounding, in columns that `ceiling` bounds."""
        terms = np.abs(plane) * np.append(ceiling, 1)
        stray = terms < CANCELLED  # what a solve leaves of a weight of zero
        doubt = 4 * self.roundings()[0] * terms + 2 * terms * stray
        plane, clear = np.where(stray, 0.0, plane), least > doubt.sum(axis=1).max() + SPARE
        return self._separable(plane, support) if clear else None

    def narrow_plane(self, plane: Array, support: WeightedRows) -> Finding | None:
        """The verdict for a plane that is about the widest, which `support` holds."""
        self.effort.spend(3 * self.source.n_rows * row_size(self.sample) * len(plane))
        beyond_input, beyond_sums = np.all(
            list(self.source.map(partial(_clears, plane, self.roundings()))), axis=0
        )
        if not beyond_sums:
            return None
        found = None if beyond_input else self.only_by_rounding(plane, support)
        return found or self._separable(plane, support)

    def only_by_rounding(self, plane: Array, support: WeightedRows) -> Finding | None:
        close = checker.nearly_meet(self.source, as_claim(support), self.fit_intercept)
        if close and checker.least_margin(self.source, plane) > 0:
            return Finding(ONLY_BY_ROUNDING, plane, support)
        return None

    def roundings(self) -> tuple[float, float]:
        """The relative error of a score with the input's rounding, and from its sum alone."""
        # Twice the usual bound: once for the sum computed here, once for anyone else's.
        sums = (self.source.n_features + 3) * 2.0**-52
        return sums + float(np.finfo(self.sample.dtype).eps) / 2, sums

    def _separable(self, plane: Array, support: WeightedRows | None) -> Finding | None:
        if self.proving and not checker.least_margin(self.source, plane) > 0:
            return None
        return Finding(SEPARABLE, plane, support)


def _clears(plane: Array, roundings: tuple[float, float], block: Block) -> list[bool]:
    margins = functional_margins(block.X, block.y, plane)[0]
    terms = rounding_bounds(block.X, plane, 1.0)
    return [bool((margins > share * terms + 1e-300).all()) for share in roundings]
