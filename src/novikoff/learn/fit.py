"""A finished fit: the model, how it came about, and the errors that it makes."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from novikoff.data.problem import Problem
from novikoff.data.source import Array, ArraySource, Block
from novikoff.engine import jit
from novikoff.engine.counting import count_errors
from novikoff.engine.rows import as_rows, frozen
from novikoff.engine.simd.blocks import SPARE_SCORES
from novikoff.learn import outcome
from novikoff.learn.options import Options, Settings
from novikoff.learn.outcome import Outcome
from novikoff.learn.run import Run
from novikoff.learn.sweeper import pass_seconds
from novikoff.learn.trace import Trace
from novikoff.model.base import Model
from novikoff.model.confusion import Confusion, evaluate, evaluate_block
from novikoff.model.linear import LinearModel
from novikoff.model.training import TrainingSummary
from novikoff.model.validation import Validation
from novikoff.util.language import _
from novikoff.util.wording import sentences

FEW_ERRORS = 5
LONG_STREAM = 8  # blocks


@dataclass(eq=False)
class Fit:
    model: Model
    outcome: Outcome
    problem: Problem
    run: Run | None = None  # for `partial_fit` to go on with, unless the fit is a recalled one
    alpha: Array | None = None  # dual form: the steps taken on each row
    test: Validation | None = None  # of the test rows, if the command was given any
    cv: Validation | None = None  # if it cross-validated

    @classmethod
    def of(
        cls, model: Any, result: Outcome, problem: Problem, options: Options, run: Run, **more: Any
    ) -> Self:
        result.options = options
        return cls(model, result, problem, run, **more)

    def __post_init__(self) -> None:
        if self.trace is not None:
            self.trace.names = self.problem.preparation.feature_names

    @property
    def settings(self) -> Settings:
        return self.outcome.settings

    @property
    def options(self) -> Options:
        assert self.outcome.options is not None
        return self.outcome.options

    @property
    def trace(self) -> Trace | None:
        return self.outcome.trace

    @cached_property
    def confusion(self) -> Confusion:
        """Of the training rows."""
        return evaluate(self.model, self.problem.source)

    @cached_property
    def spot_check(self) -> Confusion | None:
        """After one pass over a long stream, the errors in a sample stand in for a count.

        Counting them all would read the files a second time, which the user chose not to do.
        """
        source = self.problem.source
        if self.settings.max_passes != 1 or source.distributed or isinstance(source, ArraySource):
            return None
        found = evaluate_block(self.model, source.sample())
        return found if source.n_rows > LONG_STREAM * found.rows else None

    @property
    def training_errors(self) -> int:
        return 0 if self.separated_for_certain else self.confusion.errors

    @cached_property
    def first_errors(self) -> int:
        """The training errors, counted only until there are more than a few."""
        if not isinstance(self.model, LinearModel):
            return self.training_errors
        return sum(self.problem.source.map(partial(_errors_until, FEW_ERRORS + 1, self.model)))

    @cached_property
    def converged(self) -> bool:
        """Whether `predict` is known to get every training row right."""
        if self.separated_for_certain:
            return True
        source = self.problem.source
        if not (isinstance(source, ArraySource) or source.distributed):
            return not self.spot_check and self.training_errors == 0
        return self.first_errors == 0 == self.training_errors

    @property
    def stop_reason(self) -> str:
        reason = self.outcome.stop_reason
        left_out = self.settings.order_name == "given" and reason == outcome.CLEAN_PASS
        return outcome.ORDER_EXHAUSTED if left_out and not self.converged else reason

    @property
    def warning(self) -> str | None:
        """What to warn of when a fit ran out of passes or budget with errors left."""
        if self.stop_reason == outcome.UNDECIDED:
            return _(
                "The solver could not tell whether the data is separable. "
                "The best averaged weights are returned."
            )
        if self.stop_reason == outcome.MAX_ITER and not self.converged:
            if self.spot_check and not self.spot_check.errors:
                return None
            capped = _(
                "Training stopped at the cap of {n:,} passes (max_iter) with rows still "
                "misclassified."
            ).format(n=self.outcome.n_passes)
            hint = _("novikoff's `separability` or `check` tells whether more passes could help.")
            return sentences(capped, hint if self.options.kernel == "linear" else None)
        return None

    def model_at(self, updates: int) -> Model:
        """The model as it stood after that many updates of a traced run."""
        assert self.trace is not None
        return linear_model(self.problem, self.trace.weights_at([updates])[0])

    @cached_property
    def separated_for_certain(self) -> bool:
        """A clean pass scored every row with the very weights and sums that `predict` uses."""
        return (
            self.outcome.stop_reason == outcome.CLEAN_PASS
            and isinstance(self.model, LinearModel)
            and self.settings.keep == "last"
            and self.settings.order_name != "given"
            and self.outcome.as_swept
        )


def _errors_until(enough: int, model: LinearModel, block: Block) -> int:
    """By fast sums, so a row within rounding of the plane may be counted on either side."""
    count = jit.ready(count_errors, pass_seconds(block, len(model.coef)))
    scores = np.empty(len(model.coef) + SPARE_SCORES)
    return count(as_rows(block.X), frozen(block.y), model.coef, model.intercept, enough, scores)


def linear_model(
    problem: Problem, weights: Array, summary: TrainingSummary | None = None, exact: bool = False
) -> LinearModel:
    return LinearModel(
        classes=problem.classes,
        preparation=problem.preparation,
        coef=weights[:, :-1] if weights.flags.f_contiguous else weights[:, :-1].copy(),
        intercept=weights[:, -1].copy(),
        slope=summary.model_slope if summary else None,
        training=summary,
        exact=exact,
    )
