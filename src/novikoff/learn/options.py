"""What a user may ask for, and the rules that turn it into one way to train."""

from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from novikoff.data.problem import Problem, weighted
from novikoff.data.source import Array, ArraySource
from novikoff.errors import InputError
from novikoff.parameters import ORDERS, Parameters, check_ranges, particular
from novikoff.util.language import _
from novikoff.util.threads import threads_for

DEFAULT_PASSES = 1000
PASSES_AN_UPDATE = 50  # draws with replacement miss a mistake so often with a chance of 1e-22
PLATEAU_TOL = 1e-3
L1_SHARES = {"l2": 0.0, "l1": 1.0}


@dataclass(frozen=True, kw_only=True, eq=False)
class Settings:
    """One fully decided way to train."""

    step: float = 1.0
    fit_intercept: bool = True
    x0: float = 1.0  # the constant that each row is given
    exact: bool = False  # see learn/exact.py
    margin: float = 0.0
    relaxed: bool = False  # the relaxation rule of the goal "predict"
    joint: bool = False
    zero_is_negative: bool = False
    order: str | Array = "shuffle"  # one of ORDERS, or the rows of one pass
    seed: int = 0
    keep: str = "last"
    l1: float = 0.0
    l2: float = 0.0
    boosts: Array | None = None  # one-vs-rest: each class's weight in its own subproblem

    goal: str | None = None  # None when a particular algorithm was asked for
    max_passes: int | None = None
    usual_passes: int = DEFAULT_PASSES  # if no cap is named
    max_updates: int | None = None
    streak: int | None = None
    tol: float | None = None
    patience: int = 5

    trace: bool = False
    measure: bool = False  # count the errors left after each pass
    threads: int = 1

    @property
    def pass_cap(self) -> int:
        """The cap that was named. Beside a cap on updates, one that the run will not reach."""
        if self.max_passes or not self.max_updates:
            return self.max_passes or self.usual_passes
        may_idle = self.order_name == "random" or self.penalised or self.streak
        passes = (self.max_updates + 1) * (PASSES_AN_UPDATE if may_idle else 1)
        return min(max(passes, self.usual_passes), 1 << 62)

    @property
    def untraced(self) -> "Settings":
        """For a run that the user does not see."""
        return replace(self, trace=False, measure=False) if self.trace or self.measure else self

    @property
    def penalised(self) -> bool:
        return bool(self.l1 or self.l2)

    @property
    def ages(self) -> bool:
        """Whether a pass without updates still changes the result."""
        return self.keep in ("average", "vote")

    @property
    def order_name(self) -> str:
        return self.order if isinstance(self.order, str) else "given"


@dataclass(kw_only=True, eq=False)
class Options(Parameters):
    """The parameters of one fit, checked."""

    exact: bool = False  # the command and the playground ask for the run of exact arithmetic

    def __post_init__(self) -> None:
        check_ranges(self)
        if conflict := self._conflict():
            raise InputError(conflict)

    def applied_to(self, problem: Problem) -> tuple[Problem, Settings]:
        """The problem with its classes weighted and any rows held out, and how to train on it."""
        settings, class_weights = split_class_weights(
            self.settings(problem.n_rows), problem.class_weights(self.class_weight)
        )
        if (source := weighted(problem.source, class_weights)) is not problem.source:
            problem = replace(problem, source=source)
        if not source.n_rows:
            raise InputError(_("Every row has a weight of zero."))
        remaining = source.block.rows if isinstance(source, ArraySource) else None
        if remaining is not None and not isinstance(settings.order, str):
            order = settings.order[np.isin(settings.order, remaining)]
            if not len(order):
                raise InputError(_("Every row of the given order has a weight of zero."))
            settings = replace(settings, order=np.searchsorted(remaining, order))
        if self.early_stopping:
            problem = problem.holding_out(self.validation_fraction, settings.seed)
        return problem, settings

    def settings(self, n_rows: int) -> Settings:
        goal = None if self.particular else self.goal
        l1_share = L1_SHARES.get(self.penalty or "", self.l1_ratio)
        strength = self.alpha if self.penalty else 0.0
        return Settings(
            step=float(self.eta0),
            fit_intercept=bool(self.fit_intercept and self.intercept_scaling),
            x0=float((self.fit_intercept and self.intercept_scaling) or 1),
            exact=self.exact and self.keep != "vote",  # votes are kept as the run's own rows
            margin=float(self.margin),
            joint=self.multi_class == "joint" or (goal is not None and self.multi_class is None),
            zero_is_negative=bool(self.zero_is_negative),
            order=self._order(n_rows),
            seed=self._seed(),
            keep=self.keep or "last",
            l1=float(strength * l1_share),
            l2=float(strength * (1 - l1_share)),
            goal=goal,
            max_passes=self.max_iter and int(self.max_iter),
            max_updates=self.max_updates and int(self.max_updates),
            streak=self.streak and int(self.streak),
            tol=self._tol(),
            patience=self.n_iter_no_change,
            trace=bool(self.trace),
            measure=bool(self.trace or self.history),
            threads=self.threads,
        )

    @property
    def particular(self) -> list[str]:
        return particular(self)

    @property
    def threads(self) -> int:
        return threads_for(self.n_jobs)

    def _tol(self) -> float | None:
        if self.tol == "auto":
            # A clean pass ends neither a penalised run nor a validated one, so a plateau must.
            return PLATEAU_TOL if self.penalty or self.early_stopping else None
        return None if self.tol is None else float(self.tol)

    def _order(self, n_rows: int) -> str | Array:
        if self.order is None:
            return "shuffle" if self.shuffle else "cyclic"
        if isinstance(self.order, str):
            return self.order
        rows = np.asarray(self.order)
        if rows.ndim != 1 or not len(rows) or rows.dtype.kind not in "iu":
            raise InputError(f"order must be one of {', '.join(ORDERS)}, or a list of row indices.")
        if rows.min() < 0 or rows.max() >= n_rows:
            raise InputError(f"order names a row outside 0..{n_rows - 1}.")
        return rows

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        if isinstance(self.random_state, np.random.Generator):
            return int(self.random_state.integers(1 << 31))
        return int((self.random_state or np.random).randint(1 << 31))

    def _conflict(self) -> str | None:
        """Why these options cannot be used together, if they cannot."""
        primal = self.form == "primal" and self.keep != "vote"
        if self.goal != "auto" and self.particular:
            return two_algorithms(self.goal, self.particular[0])
        if self.goal == "fewest-errors" and (not primal or self.multi_class == "ovr"):
            return _(
                "The fewest errors need the primal form, and for several classes the joint rule."
            )
        if self.keep == "pocket" and self.penalty:
            return _(
                "The pocket tests the weights after each update, but a penalty moves them at every "
                "row. Use one or the other."
            )
        if self.penalty and not primal:
            return _(
                "A penalty shrinks w itself, which the dual and voted forms never hold. "
                "Use the primal form."
            )
        if self.init != "zeros" and not primal:
            return _("The dual and voted forms are sums of updates, so they start from zero.")
        if primal and (self.kernel != "linear" or self.max_support):
            return _("A kernel, or a cap on support rows, needs the dual form (--form dual).")
        if self.max_support and self.keep == "vote":
            return _(
                "Votes are rebuilt from every update, so their rows cannot be capped. Cap the "
                "updates instead, or keep the average."
            )
        if self.max_support and self.kernel == "linear":
            return _(
                "With the linear kernel the model is just w and b: it has no support rows to cap."
            )
        if self.keep == "vote" and self.intercept_scaling not in (0, 1):
            return _("The voted perceptron takes the constant x0 as 1 or 0.")
        if self.zero_is_negative and self.margin:
            return _(
                "With a margin, a score of zero is always a mistake: zero_is_negative "
                "would change nothing."
            )
        if self.zero_is_negative and self.multi_class == "joint":
            return _(
                "The joint rule compares classes and has no negative side: zero_is_negative needs "
                "one-vs-rest."
            )
        if self.early_stopping and self.tol is None:
            return _("Early stopping is the plateau rule on held-out rows, so it needs a tol.")
        if self.early_stopping and not isinstance(self.order, str | None):
            return _("Early stopping holds rows out, so it cannot follow a given order of rows.")
        return None


def two_algorithms(goal: str, option: str) -> str:
    refusal = _("The goal {goal!r} chooses the algorithm, and so does {option}. Give only one.")
    return refusal.format(goal=goal, option=option)


def split_class_weights(settings: Settings, weights: Array | None) -> tuple[Settings, Array | None]:
    """As in scikit-learn, under one-vs-rest a class's weight counts only in its own subproblem."""
    if weights is not None and len(weights) > 2 and not settings.joint:
        return replace(settings, boosts=weights), None
    return settings, weights
