"""Is this data linearly separable? The verdict, its evidence, and what follows from it."""

from dataclasses import replace
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from novikoff.data.preparation import Preparation
from novikoff.data.problem import Problem, weighted
from novikoff.data.source import Array, Progress, Source
from novikoff.errors import InputError
from novikoff.proof import NOT_SEPARABLE, SEPARABLE, UNDECIDED, checker, large_integers, pickling
from novikoff.proof.certificate import Certificate, mistake_bound, stored, stored_support
from novikoff.proof.effort import Effort
from novikoff.proof.finding import Split, WeightedRows, heaviest_first, shared_point
from novikoff.proof.questions import margin as margins
from novikoff.proof.questions import splits
from novikoff.proof.questions.chance import chance_of_separating, class_sizes
from novikoff.proof.questions.margin import Bracket, Widest
from novikoff.proof.questions.separation import WeakSeparation, weak_separation
from novikoff.proof.separator import Solver
from novikoff.proof.verdict_rows import VerdictRows
from novikoff.util.blas import one_thread
from novikoff.util.facts import as_html
from novikoff.util.files import PathLike
from novikoff.util.language import _
from novikoff.util.text import json_value

if TYPE_CHECKING:
    from novikoff.proof.questions.fewest import Fewest

LEAST_RATION = 6e8  # work that is over in a few tenths of a second, and finishes small tables
JSON_FIELDS = (
    "verdict", "classes", "fit_intercept", "radius", "margin", "margin_bounds", "direction",
    "mistake_bound", "coef", "intercept", "geometric_margin", "widest", "support_rows",
    "witness_rows", "witness_weights", "witness_labels", "witness_rivals", "shared_point", "chance",
    "n_near",
)  # fmt: skip


@one_thread()
def separability(
    X: Any,
    y: Any = None,
    *,
    fit_intercept: bool = True,
    sample_weight: Any = None,
    budget: float | None = None,
    progress: Progress | None = None,
) -> "Separability":
    """Decide whether a hyperplane separates the classes, with evidence that is checked exactly.

    Several classes are separable if one argmax model gets every row right.

    Parameters
    ----------
    X : array-like, sparse matrix, data frame, Dask collection or Dataset
        The rows. They are not copied, so they must not change while the result is in use.
    y : array-like, optional
        The labels. A Dataset from `read` has its own.
    fit_intercept : bool, default=True
        Whether the hyperplane has a bias, or passes through the origin.
    sample_weight : array-like, optional
        Rows of weight zero are left out. Other weights matter only to `fewest`.
    budget : float, optional
        The multiply-adds allowed for each solve. If they run out, the verdict is "undecided".
    progress : callable, optional
        Called now and then with the stage, the work done and the total.

    Returns
    -------
    Separability

    Examples
    --------
    >>> separability([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]).verdict
    'not separable'
    """
    if budget is not None and not (isinstance(budget, Real) and budget > 0):
        raise InputError(
            _("budget must be a number above 0, not {budget!r}.").format(budget=budget)
        )
    problem = _problem(X, y, sample_weight)
    asked = getattr(X, "options", None), bool(fit_intercept), budget, progress
    proof = Separability(problem, *asked)
    # With a bias, moving every row alike changes no verdict, and it can bring one within reach.
    unsure = proof.verdict not in (SEPARABLE, NOT_SEPARABLE)
    if unsure and fit_intercept and (origin := large_integers.origin_of(problem)) is not None:
        proof = Separability(large_integers.measured_from(problem, origin), *asked)
        proof.origin = origin
    return proof


def _problem(X: Any, y: Any, sample_weight: Any) -> Problem:
    if isinstance(X, Source) and not hasattr(X, "classes"):
        return Problem(X, np.arange(X.n_classes), Preparation.plain(X.n_features), X.n_rows)
    problem = Problem.of(X, y, sample_weight)
    return replace(problem, source=weighted(problem.source, None))


class Separability:
    """A verdict with its evidence. Whatever takes more work is solved on first use.

    An attribute that does not apply to the verdict is None. Weights are one vector for two
    classes, and one row for each class if there are more. Rows count from 0.

    Attributes
    ----------
    verdict : {"separable", "not separable", "separable only by rounding", "undecided"}
    separable : bool
    classes : ndarray
        Of two classes, the second is the positive one.
    radius, margin, mistake_bound : float
        Novikoff's R (rounded up), gamma (rounded down) and (R/gamma)^2, for rows with a constant 1.
    margin_bounds : tuple of float
        The true gamma lies between these.
    direction : ndarray
        The unit vector (w, b) that provably reaches `margin`.
    coef, intercept : ndarray
        The widest hyperplane, scaled so that the nearest rows score +1 and -1.
    geometric_margin : float
        The distance from that hyperplane to the nearest rows.
    support_rows : ndarray of int
        The rows at that distance or, unless the hyperplane is `widest`, at about that distance.
    n_near : int
        How many rows are within 0.1% of that distance.
    widest : bool
        False if the hyperplane separates, but the search for the widest had to stop short.
    witness_rows, witness_weights : ndarray
        Rows that no hyperplane gets all right, heaviest first, and their weights, which sum to 1.
    witness_labels, witness_rivals : ndarray
        Each witness row's class, and the class that it conflicts with.
    shared_point : ndarray
        A point in both classes' hulls (cones, with no intercept), if the witness has two classes.
    chance : float
        At most this share of the shuffles of these labels is separable.
    against_rest, pairs : list of Split
        The verdict on each class against the rest, and on each pair of classes.
    weak : WeakSeparation
        Whether logistic regression's weights diverge, and in which columns.
    fewest : Fewest
        A bracket on the fewest errors of any hyperplane.
    origin : ndarray
        What was subtracted from each row, if X holds integers too large for floats.
    """

    def __init__(
        self, problem: Problem, reading: Any, fit_intercept: bool, budget: float | None,
        progress: Progress | None,
    ) -> None:  # fmt: skip
        self.classes, self.preparation = problem.classes, problem.preparation
        self.n_rows, self.n_features = problem.source.n_rows, problem.source.n_features
        self.fit_intercept = fit_intercept
        self.reading = reading if isinstance(reading, dict) else None  # the options of `read`
        self.origin: Array | None = None
        self._budget, self._ration, self._progress = budget, budget, progress
        self._efforts: list[Effort] = []
        self._rows = rows = VerdictRows(problem.source, problem.given, fit_intercept)
        solver = Solver(rows.overview, Effort(rows.overview.source, budget, progress), proving=True)
        self._found = solver.decide(rows.given)
        rows.overview.require_finite()
        self.verdict, self._work = self._found.verdict, solver.effort.spent
        if solver.search:  # its rows are near the boundary, so the margins start from them
            rows.pool = solver.search.pool

    @property
    def separable(self) -> bool:
        return self.verdict == SEPARABLE

    def ration(self) -> None:
        """Unless a budget was given, let each further question cost about what the verdict did.

        `novikoff check` does this, since these can take many times longer than the verdict: on
        Banking77, the verdicts on each class against the rest take five times as long in full.
        """
        if self._budget is None:
            self._ration = max(self._work, LEAST_RATION)

    @property
    def rationed(self) -> bool:
        """Whether some answer so far stopped short because of `ration`."""
        return self._ration != self._budget and any(effort.exhausted for effort in self._efforts)

    # Novikoff's theorem

    @cached_property
    def radius(self) -> float:
        return checker.radius_ceiling(self._rows.unchanged().source, self.fit_intercept)

    @property
    def margin(self) -> float | None:
        return self._bracket.floor if self.separable else None

    @cached_property
    def margin_bounds(self) -> tuple[float, float] | None:
        if self.verdict == NOT_SEPARABLE:
            return None
        if self.separable:
            return self._bracket.floor, self._bracket.ceiling
        return 0.0, margins.ceiling_of(self._rows.unchanged(), self._found.support)

    @property
    def direction(self) -> Array | None:
        return self._per_class(self._bracket.direction) if self.separable else None

    @property
    def mistake_bound(self) -> float | None:
        return mistake_bound(self.radius, self._bracket.floor) if self.separable else None

    # The widest plane, whose nearest rows score +1 and -1

    @property
    def coef(self) -> Array | None:
        return self._per_class(self._widest.plane)[..., :-1] if self.separable else None

    @property
    def intercept(self) -> Any:
        return self._per_class(self._widest.plane).T[-1] if self.separable else None

    @property
    def geometric_margin(self) -> float | None:
        return self._widest.margin if self.separable else None

    @property
    def support_rows(self) -> Array | None:
        return self._widest.rows if self.separable else None

    @property
    def n_near(self) -> int | None:
        return self._widest.n_near if self.separable else None

    @property
    def widest(self) -> bool | None:
        return self._widest.converged if self.separable else None

    # The witness, heaviest row first. "Only by rounding" has one too, which misses by rounding.

    @property
    def witness_rows(self) -> Array | None:
        return self._witness[0].rows if self._witness else None

    @property
    def witness_weights(self) -> Array | None:
        return self._witness[1] if self._witness else None

    @property
    def witness_labels(self) -> Array | None:
        return self.classes[self._witness[0].y] if self._witness else None

    @property
    def witness_rivals(self) -> Array | None:
        return self.classes[self._witness[0].rivals] if self._witness else None

    @property
    def shared_point(self) -> Array | None:
        point = shared_point(self._witness) if self._witness else None
        return None if point is None else self._rows.widened(point[None])[0]

    # Further questions about the same rows

    @cached_property
    def chance(self) -> float:
        sizes = class_sizes(self._rows.unchanged().source)
        return chance_of_separating(sizes, self.n_features + self.fit_intercept)

    @cached_property
    def against_rest(self) -> list[Split]:
        shared = self._effort() if self._ration != self._budget else None  # one ration for all
        asked = self._rows, self._found, self.classes.tolist()
        return splits.against_rest(*asked, lambda: shared or self._effort())

    @cached_property
    def pairs(self) -> list[Split]:
        asked = self._rows, self._found, self.classes.tolist()
        return splits.pairs(*asked, lambda: self._effort(whole=True))

    @cached_property
    def weak(self) -> WeakSeparation:
        names = self.preparation.feature_names
        return weak_separation(self._rows, self._found, self._effort(whole=True), names)

    @cached_property
    def fewest(self) -> "Fewest":
        from novikoff.proof.questions.fewest import fewest_errors

        source = self._rows.unchanged().source
        if not self.separable:
            large_integers.require_exact(self._rows.given, source, self.preparation)
        vars(self).pop("certificate", None)  # one made earlier lacks the bracket
        found = fewest_errors(source, self.fit_intercept, self._found, self._budget, self._progress)
        return replace(found, plane=self._rows.widened(found.plane))

    # Records

    def verify(self, X: Any, y: Any = None, sample_weight: Any = None) -> bool:
        """Check the certificate against some data, without the solver.

        Parameters
        ----------
        X, y, sample_weight
            As for `separability`.

        Returns
        -------
        bool
        """
        if self._rows.changed():
            return False
        problem = _problem(X, y, sample_weight)
        if self.origin is not None and problem.source.n_features == self.n_features:
            problem = large_integers.measured_from(problem, self.origin)
        if self.certificate.fault(problem.source, problem.classes) is not None:
            return False
        asked = len(self.classes), self.fit_intercept, Effort(problem.source, self._budget, None)
        found = large_integers.rechecked_on_integers(self._found, problem.given, *asked)
        return found.verdict == self.verdict

    def save(self, path: PathLike) -> None:
        """Write the certificate, for `novikoff verify`.

        Parameters
        ----------
        path : str or Path
        """
        self.certificate.save(path)

    @cached_property
    def certificate(self) -> Certificate:
        self._rows.unchanged()
        claims: dict[str, Any] = {}
        support = self._witness if self.verdict == NOT_SEPARABLE else self._found.support
        if self._found.plane is not None:
            claims["plane"] = stored(self._rows.widened(self._found.plane))
        if self.separable:
            support = self._bracket.support
            for name in "radius", "margin", "mistake_bound":
                claims[name] = json_value(getattr(self, name))
            claims["direction"] = stored(self._rows.widened(self._bracket.direction))
        if self.margin_bounds:
            claims["margin_ceiling"] = json_value(self.margin_bounds[1])
        if support:
            claims["support"] = stored_support(support[0].rows, support[0].rivals, support[1])
        if "fewest" in vars(self):
            claims["fewest"] = self.fewest.claims()
        return Certificate.sealed(
            verdict=self.verdict,
            fit_intercept=self.fit_intercept,
            rows=self.n_rows,
            columns=self.n_features,
            classes=self.classes.tolist(),
            reading=self.reading,
            preparation=self.preparation.to_json(),
            sha256=checker.digest(self._rows.source),
            **claims,
        )

    def to_json(self) -> dict[str, Any]:
        """The verdict, margins and witness as plain values. Rows count from 0."""
        return json_value(self.json_fields())

    def json_fields(self) -> dict[str, Any]:
        """Like `to_json`, but arrays stay arrays, since a wide plane is dear to make a list of."""
        names = JSON_FIELDS if self.origin is None else (*JSON_FIELDS, "origin")
        values = {name: getattr(self, name) for name in names}
        fields = {n: v if isinstance(v, np.ndarray) else json_value(v) for n, v in values.items()}
        if "fewest" in vars(self):
            fields["fewest"] = self.fewest.to_json()
        return fields

    def __repr__(self) -> str:
        size = f"{self.n_rows} rows, {self.n_features} features, {len(self.classes)} classes"
        witness = f"; witness of {len(self._witness[0])} rows" if self._witness else ""
        return f"<Separability: {self.verdict} ({size}{witness})>"

    def _repr_html_(self) -> str:
        from novikoff.show.results.verdict import Verdict

        return as_html(Verdict(self).summary())

    def __getstate__(self) -> dict[str, Any]:
        return pickling.state_of(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(pickling.attributes_from(state))

    def _effort(self, whole: bool = False) -> Effort:
        budget = self._budget if whole else self._ration
        self._efforts.append(Effort(self._rows.unchanged().source, budget, self._progress))
        return self._efforts[-1]

    @cached_property
    def _bracket(self) -> Bracket:
        return margins.novikoff_margin(self._rows, self._found, self._effort())

    @cached_property
    def _widest(self) -> Widest:
        effort = self._effort()
        return margins.widest_plane(self._rows, self._found, effort, lambda: self._bracket)

    @cached_property
    def _witness(self) -> WeightedRows | None:
        support = None if self.verdict in (SEPARABLE, UNDECIDED) else self._found.support
        return support and heaviest_first(support)

    def _per_class(self, planes: Array) -> Array:
        planes = self._rows.widened(planes)
        return planes[0] if len(self.classes) == 2 else planes
