"""Novikoff's bound beside a run, and the two inequalities of its proof."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from novikoff.data.source import Array, ArraySource
from novikoff.learn.fit import Fit
from novikoff.learn.outcome import AVERAGED
from novikoff.learn.trace import Step
from novikoff.util.language import N_, _


@dataclass(frozen=True, eq=False)
class Bound:
    """Novikoff's R and gamma for a run, and the most updates that it can make."""

    radius: float
    margin: float
    direction: Array  # u, shaped like the run's weights
    mistake_bound: float
    step: float
    x0: float = 1.0

    def sides(self, updates: Any, weights: Array) -> dict[str, Any]:
        """u·v >= k eta gamma and |v|^2 <= k eta^2 R^2, for v = (w, b / x0) after k updates."""
        weights = np.concatenate([weights[..., :-1], weights[..., -1:] / self.x0], axis=-1)
        return {
            "u.v": (weights * self.direction).sum(axis=(-2, -1)),
            "k*eta*gamma": updates * self.step * self.margin,
            "|v|^2": (weights**2).sum(axis=(-2, -1)),
            "k*eta^2*R^2": updates * (self.step * self.radius) ** 2,
        }

    def columns(self, step: Step) -> dict[str, Any]:
        """`sides`, for a line of a trace's table."""
        if step.update is None:
            return dict.fromkeys(self.sides(0, self.direction))
        weights = np.column_stack([np.atleast_2d(step.w), np.atleast_1d(step.b)])
        return {name: float(side) for name, side in self.sides(step.update, weights).items()}


def bound_of(fit: Fit, progress: Any = None) -> Bound | str:
    """The bound on the fit's updates, or why the theorem gives none."""
    from novikoff.proof.separability import separability

    if reason := why_no_bound(fit):
        return reason
    source, x0 = fit.problem.source, fit.settings.x0
    if x0 != 1:  # (x, x0) is x0 times (x / x0, 1), so R and gamma are x0 times those
        source = source.changed(lambda block: replace(block, X=block.X / x0))
    proof: Any = separability(source, fit_intercept=fit.settings.fit_intercept, progress=progress)
    if not proof.separable:
        said = _("The theorem needs separable data, and the verdict on this data is: {verdict}.")
        return said.format(verdict=_(proof.verdict))
    if proof.mistake_bound == np.inf:
        return _(
            "The data is separable, but (R/gamma)^2 is too large for a float. Scale the columns."
        )
    direction = np.atleast_2d(proof.direction)
    if direction.shape[1] == fit.problem.source.n_features:
        direction = np.pad(direction, ((0, 0), (0, 1)))
    radius, margin = x0 * proof.radius, x0 * proof.margin
    return Bound(radius, margin, direction, proof.mistake_bound, fit.settings.step, x0)


def why_no_bound(fit: Fit) -> str | None:
    """Why the theorem does not cover this way of training, if it does not."""
    settings, source = fit.settings, fit.problem.source
    weighted = isinstance(source, ArraySource) and source.block.weights is not None
    reasons = {
        N_("The theorem counts classic updates, which the goal 'separate' makes."): (
            fit.stop_reason == AVERAGED
        ),
        N_("The theorem does not apply to a start other than zero."): not fit.outcome.from_zero,
        N_("The theorem does not apply to weighted rows."): (
            weighted or fit.options.class_weight is not None
        ),
        N_("The theorem does not apply with a margin."): settings.margin,
        N_("The theorem does not apply with a penalty."): settings.penalised,
        N_("The theorem does not apply in this form to a kernel."): (
            fit.options.kernel != "linear" or fit.options.max_support
        ),
        N_(
            "The theorem does not apply to one-vs-rest as a whole; use the joint rule, or one "
            "class against the rest."
        ): len(fit.outcome.weights) > 1 and not fit.outcome.joint,
        N_("The theorem does not apply to mixed runs on several machines."): source.distributed,
    }
    return next((_(reason) for reason, applies in reasons.items() if applies), None)
