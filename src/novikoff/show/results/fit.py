"""A fit. A `bound` that is a string says why there is none."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from novikoff.data.source import ArraySource
from novikoff.evaluate.bound import Bound
from novikoff.learn import outcome
from novikoff.learn.fit import Fit
from novikoff.model.base import Model
from novikoff.model.linear import LinearModel
from novikoff.show.results.data import classes_fact, data_fact, some_rows
from novikoff.show.results.fewest import bracket
from novikoff.show.results.model import boundary_notes, model_fact, model_tables, on_the_boundary
from novikoff.show.results.scores import validation_summary
from novikoff.util.facts import Fact, Part
from novikoff.util.language import N_, _, ngettext, pgettext
from novikoff.util.text import number

MOST_JSON_FEATURES = 1 << 20  # of more, as hashing makes, only those with a weight are listed

STOPS = {
    outcome.CLEAN_PASS: N_("a whole pass made no mistake"),
    outcome.SOLVER: N_(
        "the updates stalled, but the data is separable: this is the solver's plane"
    ),
    outcome.NOT_SEPARABLE: N_(
        "no hyperplane separates the data (novikoff check shows why): "
        "this is the best averaged model"
    ),
    outcome.ROUNDING: N_(
        "the classes touch, to within rounding (novikoff check shows where): "
        "this is the best averaged model"
    ),
    outcome.UNDECIDED: N_(
        "the updates stalled and the solver reached no verdict: this is the best averaged model"
    ),
    outcome.AVERAGED: N_("the planned passes were made: this is the averaged model, for new rows"),
    outcome.FEWEST: N_("the search ended: this plane makes the fewest errors that it found"),
    outcome.STALLED: N_("the updates stalled: these are the averaged weights"),
    outcome.MAX_ITER: N_("the cap on passes was reached"),
    outcome.MAX_UPDATES: N_("the cap on updates was reached"),
    outcome.STREAK: N_("the streak of right rows was long enough"),
    outcome.PLATEAU: N_("the loss stopped falling"),
    outcome.EARLY_STOPPING: N_("the accuracy on held-out rows stopped rising"),
    outcome.ORDER_EXHAUSTED: N_("the rows in the given order are all right, but others are not"),
    outcome.PARTIAL_FIT: N_("one pass over the latest rows was made"),
}
KEPT = {
    "pocket": N_("the best weights seen (the pocket)"),
    "average": N_("the average of the weights over all visits"),
    "vote": N_("every weight vector, each with a vote for each row it survived"),
}
ORDERS = {
    "shuffle": N_("shuffle order"),
    "cyclic": N_("cyclic order"),
    "shuffle-once": N_("shuffle-once order"),
    "restart": N_("restart order"),
    "random": N_("random order"),
    "random-mistake": N_("random-mistake order"),
    "given": N_("given order"),
}


def fit_summary(fit: Fit, data: Any, bound: Bound | str | None = None) -> Iterator[Part]:
    """`data` is the Dataset or the stream that it was fitted on."""
    result, model, rows = fit.outcome, fit.model, some_rows(data)
    yield data_fact(data)
    yield _classes(fit)
    yield _model(model, rows)
    if fit.settings.keep in KEPT and fit.settings.goal is None:
        yield Fact(_("Kept"), _(KEPT[fit.settings.keep]))
    yield _updates(result.n_updates, result.n_passes, _(ORDERS[fit.settings.order_name]))
    yield _errors(fit)
    yield Fact(_("Stopped"), why_stopped(fit), stop_reason=fit.stop_reason, converged=fit.converged)
    if result.history.errors is not None:
        yield Fact(history=vars(result.history))
    if result.fewest_errors:
        least, most = result.fewest_errors
        weighted = most != fit.training_errors or fit.confusion.weighted
        text = bracket(least, most, least == most, weighted)
        yield Fact(_("Fewest"), text, fewest_errors={"at_least": least, "at_most": most})
    if fit.stop_reason == outcome.AVERAGED and isinstance(model, LinearModel):
        known = _("not asked: novikoff check decides it, and --goal separate looks for a separator")
        if fit.converged:
            known = _("yes, since this model gets every training row right")
        yield Fact(pgettext("heading", "Separable"), known)
    if bound:
        yield _bound(bound, result.n_updates)
    if isinstance(model, LinearModel):
        yield from _wild_cells(model)
        yield from model_tables(model, rows)
    yield from held_out_summary(fit)


def _wild_cells(model: LinearModel) -> Iterator[Fact]:
    training = model.training and model.training.widened(model.preparation.n_features)
    if training is None or training.wild is None or not len(training.wild):
        return
    names, lines = model.preparation.feature_names, []
    left_out = _("{column} has values far from the rest, and the model is better without it.")
    kept = _("{column} has values far from the rest, and their rows get extreme scores.")
    for j in training.wild.tolist():
        lines.append((left_out if j in training.dropped else kept).format(column=names[j]))
    advice = _("If such a value stands for a gap, as 999999 may, name it with --na.")
    yield Fact(_("Wild cells"), *lines, advice, wild_columns=[names[j] for j in training.wild])


def estimator_summary(estimator: Any) -> Iterator[Part]:
    """For a notebook. An estimator keeps no rows, so it has fewer facts than its fit had."""
    yield classes_fact(estimator.classes_)
    yield _model(estimator.model_, None)
    yield _updates(estimator.n_updates_, estimator.n_iter_)
    converged = pgettext("answer", "yes") if estimator.converged_ else pgettext("answer", "no")
    yield Fact(_("Converged"), converged)
    yield Fact(_("Stopped"), _(STOPS[estimator.stop_reason_]))


def why_stopped(fit: Fit) -> str:
    if fit.settings.keep == "vote" and fit.stop_reason == outcome.MAX_ITER:
        return _("the planned passes of voting were made")  # a clean pass does not end them
    return _(STOPS[fit.stop_reason])


def held_out_summary(fit: Fit) -> Iterator[Part]:
    """How the model did on rows that it was not trained on."""
    if fit.test:
        yield from validation_summary(_("Test"), fit.test, _("test rows"), "test")
    if fit.cv:
        yield from validation_summary(_("Cross-validation"), fit.cv, _("cross-validation"), "cv")


def _classes(fit: Fit) -> Fact:
    classes, form = fit.model.classes, fit.options.form
    if len(classes) == 2:
        return classes_fact(classes, positive=classes.item(1), form=form, multi_class=None)
    rule, name = _("{classes}; trained each against the rest; the highest score wins"), "ovr"
    if fit.outcome.joint:
        rule, name = _("{classes}; trained jointly; the highest score wins"), "joint"
    return classes_fact(classes, rule, positive=None, form=form, multi_class=name)


def _model(model: Model, rows: Any) -> Fact:
    names: Any = model.preparation.feature_names
    line = 0 if len(model.classes) == 2 else slice(None)
    if not isinstance(model, LinearModel):
        bias = model.intercept[line] if hasattr(model, "intercept") else None
        text = model.description  # type: ignore[attr-defined]
        return Fact(_("Model"), text, feature_names=names, weights=None, bias=bias)
    weights, bias = model.in_user_units()
    if len(names) > MOST_JSON_FEATURES:
        used = np.flatnonzero(weights.any(axis=0))
        names, weights = [names[j] for j in used.tolist()], weights[:, used]
    fields = {"feature_names": names, "weights": weights[line], "bias": bias[line]}
    return model_fact(_("Model"), model, rows, **fields)


def _updates(updates: int, passes: int, order: str | None = None) -> Fact:
    text = ngettext("{updates:,} in {passes:,} pass", "{updates:,} in {passes:,} passes", passes)
    text = text.format(updates=updates, passes=passes)
    if order:
        text = _("{updates} ({order})").format(updates=text, order=order)
    return Fact(_("Updates"), text, updates=updates, passes=passes)


def _errors(fit: Fit) -> Fact:
    if found := fit.spot_check:
        text = _("{errors:,} of a sample of {rows:,} rows (novikoff predict counts all)")
        text = text.format(errors=found.errors, rows=found.rows)
        return Fact(_("Errors"), text, training_errors=None, training_sample=found.to_json())
    errors, n = fit.training_errors, fit.problem.source.n_rows
    text = ngettext(
        "{errors:,} of {rows:,} training row", "{errors:,} of {rows:,} training rows", n
    )
    if not fit.separated_for_certain and fit.confusion.weighted:
        text = _("a weight of {errors:,.10g} of the training rows' {rows:,.10g}")
        n = fit.confusion.rows
    lines = [text.format(errors=errors, rows=n), *boundary_notes(rows_on_the_boundary(fit))]
    return Fact(_("Errors"), *lines, training_errors=errors)


def rows_on_the_boundary(fit: Fit) -> int:
    source = fit.problem.source
    if not isinstance(source, ArraySource):
        return 0
    return len(on_the_boundary(fit.model, source.block.X, source.block.y))


def _bound(bound: Bound | str, updates: int) -> Fact:
    if isinstance(bound, str):
        return Fact(_("Bound"), bound, bound=None, no_bound_because=bound)
    text = ngettext(
        "{n:,} update <= (R/gamma)^2 = {bound}, with R = {radius} and gamma = {margin}",
        "{n:,} updates <= (R/gamma)^2 = {bound}, with R = {radius} and gamma = {margin}",
        updates,
    ).format(
        n=updates, bound=number(bound.mistake_bound, 7), radius=number(bound.radius),
        margin=number(bound.margin, 7),
    )  # fmt: skip
    sizes = {name: getattr(bound, name) for name in ("radius", "margin", "mistake_bound")}
    return Fact(_("Bound"), text, bound=sizes)
