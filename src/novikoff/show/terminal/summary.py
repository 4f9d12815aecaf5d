"""A fit, told in words and as JSON. A `bound` that is a string says why there is none."""

import re
from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from novikoff.data.dataset import Account
from novikoff.data.source import Matrix, Source
from novikoff.evaluate.bound import Bound
from novikoff.learn import outcome
from novikoff.learn.fit import Fit
from novikoff.model.linear import LinearModel
from novikoff.show.terminal.equation import MOST_CLASSES, equations, more_classes, top_words
from novikoff.show.terminal.fewest import bracket
from novikoff.show.terminal.row_names import numbering
from novikoff.show.terminal.scores import confusion_lines
from novikoff.util.language import N_, _, ngettext, pgettext
from novikoff.util.text import number
from novikoff.util.wording import headed, series

MOST_CLASSES_OF_WORDS = 100
MOST_JSON_FEATURES = 1 << 20  # of more, only those with a weight are listed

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

Facts = list[tuple[str, str]]


def commas(items: Sequence[Any], most: int = 8) -> str:
    return series([*items[:most], *["..."] * (len(items) > most)])


def data_facts(data: Account) -> Facts:
    n, width = data.n_rows, len(data.features)
    fields = {
        "file": data.name,
        "rows": ngettext("{n:,} row", "{n:,} rows", n).format(n=n),
        "features": ngettext("{n:,} feature", "{n:,} features", width).format(n=width),
        "names": commas(data.features),
        "label": data.preparation.target,
    }
    if unnamed := re.fullmatch(r"column (\d+)", data.preparation.target or ""):
        fields["label"] = _("column {n}").format(n=unnamed[1])
    if data.preparation.target:
        read = _("{file}: {rows}, {features} ({names}); label: {label}")
    else:
        read = _("{file}: {rows}, {features} ({names})")
    return headed(_("Data"), [read.format(**fields), *data.notes])


def fit_facts(fit: Fit, data: Any, bound: Bound | str | None = None) -> Facts:
    """`data` is the Dataset or the stream that it was fitted on."""
    result, model = fit.outcome, fit.model
    facts = [*data_facts(data), (_("Classes"), _classes(fit))]
    if isinstance(model, LinearModel):
        rows = _some_rows(data)
        facts += _linear_facts(fit.residue(rows).of_model(model), rows)
    else:
        facts.append((_("Model"), model.description))  # type: ignore[attr-defined]
    if fit.settings.keep in KEPT and fit.settings.goal is None:
        facts.append((_("Kept"), _(KEPT[fit.settings.keep])))
    updates = ngettext(
        "{updates:,} in {passes:,} pass ({order})",
        "{updates:,} in {passes:,} passes ({order})",
        result.n_passes,
    )
    order = _(ORDERS[fit.settings.order_name])
    facts += [
        (
            _("Updates"),
            updates.format(updates=result.n_updates, passes=result.n_passes, order=order),
        ),
        (_("Errors"), _errors(fit)),
        (_("Stopped"), why_stopped(fit)),
    ]
    if result.fewest_errors:
        least, most = result.fewest_errors
        weighted = most != fit.training_errors
        facts.append((_("Fewest"), bracket(least, most, least == most, weighted)))
    if fit.stop_reason == outcome.AVERAGED and isinstance(model, LinearModel):
        facts.append((pgettext("heading", "Separable"), _what_is_known(fit)))
    if bound:
        facts.append((_("Bound"), _bound_sentence(bound, result.n_updates)))
    return facts


def tested_lines(fit: Fit) -> list[str]:
    """How it did on rows that it was not trained on."""
    lines = ["", *confusion_lines(fit.test, _("Test: "))] if fit.test else []
    if fit.folds:
        each = series(f"{fold.accuracy:.1%}" for fold in fit.folds)
        lines += ["", *confusion_lines(reduce(add, fit.folds), _("Cross-validation: "))]
        lines.append(_("Each fold: {accuracies}").format(accuracies=each))
    return lines


def why_stopped(fit: Fit) -> str:
    if fit.settings.keep == "vote" and fit.stop_reason == outcome.MAX_ITER:
        return _("the planned passes of voting were made")  # a clean pass does not end them
    return _(STOPS[fit.stop_reason])


def _some_rows(data: Any) -> Matrix:
    """The training rows or, of a stream, a sample of them. They show which terms matter."""
    return data.sample().X if isinstance(data, Source) else data.X


def _classes(fit: Fit) -> str:
    labels = fit.model.classes.tolist()
    if len(labels) == 2:
        sides = _("{positive} is positive (score > 0), {negative} is negative")
        return sides.format(positive=labels[1], negative=labels[0])
    if fit.run.joint:
        rule = _("{classes}; trained jointly; the highest score wins")
    else:
        rule = _("{classes}; trained each against the rest; the highest score wins")
    return rule.format(classes=commas(labels, MOST_CLASSES))


def _linear_facts(model: LinearModel, rows: Matrix) -> Facts:
    if not model.preparation.has_text:
        return headed(_("Model"), equations(model, rows))
    named = zip(
        model.classes.tolist()[:MOST_CLASSES_OF_WORDS], top_words(model, rows), strict=False
    )
    lines = [_("{label}: {words}").format(label=label, words=series(top)) for label, top in named]
    words = headed(_("Top words"), lines + more_classes(len(model.classes) - len(lines)))
    if all(column.words for column in model.preparation.inputs):
        return words
    return headed(_("Model"), equations(model, rows)) + words


def _errors(fit: Fit) -> str:
    if found := fit.spot_check:
        sampled = _("{errors:,} of a sample of {rows:,} rows (novikoff predict counts all)")
        return sampled.format(errors=found.errors, rows=found.rows)
    rows = fit.problem.source.n_rows
    counted = ngettext(
        "{errors:,} of {rows:,} training row", "{errors:,} of {rows:,} training rows", rows
    )
    return counted.format(errors=fit.training_errors, rows=rows)


def _what_is_known(fit: Fit) -> str:
    if fit.converged:
        return _("yes, since this model gets every training row right")
    return _("not asked: novikoff check decides it, and --goal separate looks for a separator")


def _bound_sentence(bound: Bound | str, updates: int) -> str:
    if isinstance(bound, str):
        return bound
    said = ngettext(
        "{n:,} update <= (R/gamma)^2 = {bound}, with R = {radius} and gamma = {margin}",
        "{n:,} updates <= (R/gamma)^2 = {bound}, with R = {radius} and gamma = {margin}",
        updates,
    )
    sizes = {"bound": number(bound.mistake_bound, 7), "margin": number(bound.margin, 7)}
    return said.format(n=updates, radius=number(bound.radius), **sizes)


def fit_json(fit: Fit, data: Any, bound: Bound | str | None = None) -> dict[str, Any]:
    fields = data.summary() | _training_json(fit)
    if fit.options.form == "dual":
        from novikoff.show.terminal.alpha import dual_json

        fields |= dual_json(fit, numbering(data))
    if isinstance(bound, Bound):
        names = ("radius", "margin", "mistake_bound")
        fields["bound"] = {name: getattr(bound, name) for name in names}
    elif bound:
        fields |= {"bound": None, "no_bound_because": bound}
    if isinstance(fit.model, LinearModel) and fit.model.preparation.has_text:
        fields["top_words"] = top_words(fit.model, _some_rows(data))
    if fit.test:
        fields["test"] = fit.test.to_json()
    if fit.folds:
        each = [fold.accuracy for fold in fit.folds]
        fields["cv"] = reduce(add, fit.folds).to_json() | {"fold_accuracies": each}
    return fields


def _training_json(fit: Fit) -> dict[str, Any]:
    weights = bias = None
    if isinstance(fit.model, LinearModel):
        weights, bias = fit.model.in_user_units()
    elif hasattr(fit.model, "intercept"):
        bias = fit.model.intercept
    names: Any = fit.model.preparation.feature_names
    if weights is not None and len(names) > MOST_JSON_FEATURES:
        used = np.flatnonzero(weights.any(axis=0))
        names, weights = [names[j] for j in used.tolist()], weights[:, used]
    two = len(fit.model.classes) == 2
    history, ends = fit.outcome.history, fit.outcome.fewest_errors
    return {
        "classes": fit.model.classes,
        "positive": fit.model.classes.item(1) if two else None,
        "form": fit.options.form,
        "multi_class": None if two else "joint" if fit.run.joint else "ovr",
        "feature_names": names[:],
        "weights": weights[0] if two and weights is not None else weights,
        "bias": bias[0] if two and bias is not None else bias,
        "updates": fit.outcome.n_updates,
        "passes": fit.outcome.n_passes,
        "converged": fit.converged,
        "stop_reason": fit.stop_reason,
        "training_errors": None if fit.spot_check else fit.training_errors,
        **({"fewest_errors": {"at_least": ends[0], "at_most": ends[1]}} if ends else {}),
        **({"training_sample": fit.spot_check.to_json()} if fit.spot_check else {}),
        **({"history": vars(history)} if history.errors is not None else {}),
    }
