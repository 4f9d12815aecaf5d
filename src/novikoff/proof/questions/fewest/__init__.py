"""The fewest training errors of any plane, as a bracket with a proof of each end.

Finding the number is NP-hard, so the two ends take turns until they meet or the work runs out.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from novikoff.data.source import Array, ArraySource, Progress, Source
from novikoff.proof import NOT_SEPARABLE, checker
from novikoff.proof.certificate import stored_support
from novikoff.proof.effort import Effort, OutOfBudget
from novikoff.proof.finding import Finding
from novikoff.proof.questions.fewest.distinct import DistinctRows
from novikoff.proof.questions.fewest.lower_bound import LowerBound
from novikoff.proof.questions.fewest.upper_bound import UpperBound
from novikoff.proof.questions.fewest.witnesses import Witness
from novikoff.proof.separator import find_separator
from novikoff.util.blas import one_thread
from novikoff.util.language import _
from novikoff.util.text import json_value

BASE_WORK, PASSES = 5e10, 600  # the default budget: some seconds, and enough for one annealing
UPPER_SHARE = 0.4  # of the work, while both ends can move: the upper one settles sooner
NEARLY = 0.85  # the ends are near when the lower is this share of the upper
WIDENED_WEIGHTS = 200  # the widest plane costs about the cube of this


@dataclass(frozen=True, eq=False)
class Fewest:
    """Every plane makes `at_least` errors, and this one makes `at_most`, on `rows`.

    Attributes
    ----------
    at_least, at_most : float
        The two ends. With row weights they are sums of weights. A row on the plane is an error.
    exact : bool
        Whether the ends meet.
    rows : ndarray of int
        The rows that the best hyperplane gets wrong.
    coef, intercept : ndarray
        That hyperplane.
    interrupted : bool
        Whether Ctrl-C ended the search.
    """

    at_least: float
    at_most: float
    rows: Array
    plane: Array = field(repr=False)  # a row of weights for each score, with the bias last
    interrupted: bool = False
    witnesses: list[Witness] = field(default_factory=list, repr=False)
    cases: checker.Cases = field(default=(), repr=False)

    @property
    def exact(self) -> bool:
        """Whether the ends meet; for fractional weights, to eight digits."""
        return checker.ends_meet(self.at_least, self.at_most)

    @property
    def coef(self) -> Array:
        return (self.plane[0, :-1] if len(self.plane) == 1 else self.plane[:, :-1]) + 0.0

    @property
    def intercept(self) -> Any:
        return (self.plane[0, -1] if len(self.plane) == 1 else self.plane[:, -1]) + 0.0

    def to_json(self) -> dict[str, Any]:
        """Plain values. Rows count from 0."""
        names = ("at_least", "at_most", "exact", "interrupted", "rows", "coef", "intercept")
        return json_value({name: getattr(self, name) for name in names})

    def claims(self) -> dict[str, Any]:
        """What a certificate holds under `fewest`."""
        return {
            "at_least": self.at_least,
            "at_most": self.at_most,
            "plane": self.plane.tolist(),
            "witnesses": [stored_support(**vars(witness)) for witness in self.witnesses],
            "cases": [
                json_value(case._asdict()) if isinstance(case, checker.Packing) else case
                for case in self.cases
            ],
        }


@one_thread()
def fewest_errors(
    source: Source,
    fit_intercept: bool = True,
    found: Finding | None = None,
    budget: float | None = None,
    progress: Progress | None = None,
) -> Fewest:
    """Bracket the fewest errors of any hyperplane. Ctrl-C gives the bracket so far.

    Parameters
    ----------
    source, fit_intercept, budget, progress
        As for `find_separator`.
    found : Finding, optional
        The verdict on these rows, if there is one already.

    Returns
    -------
    Fewest
    """
    if found is None:
        found = find_separator(
            source, fit_intercept=fit_intercept, budget=budget, progress=progress
        )
    if found.plane is not None and found.plane.dtype != object:
        wrong, errors = checker.errors_of(source, found.plane)
        if not errors:
            return Fewest(0, 0, wrong, found.plane, cases=[checker.Packing(wrong, np.zeros(0))])

    support = found.support if found.verdict == NOT_SEPARABLE else None
    with np.errstate(all="ignore"):
        rows = DistinctRows(source, fit_intercept, support[0].rows if support else np.zeros(0, int))
        effort = Effort(source, budget or BASE_WORK + PASSES * rows.pass_work(), progress)
        upper = UpperBound(rows, effort)
        lower, interrupted, planes = LowerBound(upper), False, []
        witness = support and Witness(rows.wanted, support[0].rivals, support[1])
        try:
            with suppress(OutOfBudget):
                lower.greedy.pack_known(witness, Effort(source, None, None))
            with suppress(OutOfBudget):
                _take_turns(upper, lower)
            planes = _widened(upper)
        except KeyboardInterrupt:
            interrupted = True
        planes.append(np.nan_to_num(rows.plane(upper.W)))

    # Both ends are the checker's counts on all the rows, whatever the search believed.
    counted = [(*checker.errors_of(source, plane), plane) for plane in planes]
    wrong, at_most, plane = min(counted, key=lambda each: each[1])
    witnesses, cases = lower.proof()
    at_least = checker.errors_at_least(source, [witness.rows for witness in witnesses], cases)
    return Fewest(at_least, at_most, wrong, plane, interrupted, witnesses, cases)


def _take_turns(upper: UpperBound, lower: LowerBound) -> None:
    """The end that has had less than its share of the work goes next."""
    effort, budget = upper.effort, upper.effort.left
    falling, rising = upper.steps(), lower.steps()
    used: dict[Iterator[None], float] = {falling: 0.0, rising: 0.0}

    def report() -> None:
        stage = _("Fewest errors: from {low:,.0f} to {high:,.0f}")
        stage = stage.format(low=lower.proved, high=upper.errors)
        effort.report(stage, int(100 * (1 - effort.left / budget)), 100)

    upper.report = report
    while not upper.rows.settled(lower.bound, upper.errors):
        report()
        # Once the ends are near, the search from below is the likelier to find a better plane too.
        share = UPPER_SHARE / (4 if lower.bound > NEARLY * upper.errors else 1)
        shares = {falling: share, rising: 1 - share}
        turn, left = min(used, key=lambda steps: used[steps] / shares[steps]), effort.left
        try:
            next(turn)
            used[turn] += left - effort.left
        except StopIteration:
            del used[turn]


def _widened(upper: UpperBound) -> list[Array]:
    """The search's plane grazes some rows. This one keeps clear of all that it gets right."""
    rows, right = upper.rows, np.flatnonzero(upper.margins > 0)
    if upper.W.size > WIDENED_WEIGHTS or len(np.unique(rows.y[right])) < rows.n_classes:
        return []
    kept = ArraySource(rows.X[right], rows.y[right], rows.n_classes)
    budget = BASE_WORK / 5 + PASSES * rows.pass_work()
    plane = find_separator(kept, fit_intercept=rows.fit_intercept, budget=budget).plane
    return [] if plane is None or plane.dtype == object else [plane]
