"""The report on a fit, and the page that every report fills."""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any

from novikoff.data.dataset import Account
from novikoff.evaluate.bound import Bound
from novikoff.learn import outcome
from novikoff.learn.fit import Fit
from novikoff.model.base import Model
from novikoff.model.confusion import Confusion
from novikoff.model.linear import LinearModel
from novikoff.show.geometry.charts import learning_curves, proof_pictures
from novikoff.show.geometry.drawn_rows import ArrayAccount, Rows
from novikoff.show.geometry.lettering import equations_of, rows_counted, updates_counted
from novikoff.show.geometry.picture import Picture
from novikoff.show.geometry.playback import (
    Playback,
    fitted_scene,
    from_the_updates,
    is_dual,
    result_picture,
    shared_legend,
    written_model,
)
from novikoff.show.page.document import Report, rendered
from novikoff.show.page.plots import Plots
from novikoff.show.page.steps import steps_table
from novikoff.show.page.tables import confusion_table, gram_table, rows_table, weights_table
from novikoff.show.page.worked_update import spelt_out
from novikoff.show.terminal.alpha import heaviest
from novikoff.show.terminal.summary import fit_facts
from novikoff.util.language import _
from novikoff.util.text import plain

MOST_UPDATES = 150
MOST_LETTERS = 320  # of the equations under the heading


def fit_report(
    fit: Fit, data: Account, rows: Rows, bound: Bound | str, hulls: bool = False, *,
    state_bound: bool = False, also: Sequence[Picture] = (),
) -> Report:  # fmt: skip
    """With `state_bound`, the details give the bound as `fit --bound` prints it."""
    plots, steps, model = Plots(), None, written_model(fit, rows)
    if fit.trace is None:
        scene = fitted_scene(fit, rows)
        frames = [plots.add(result_picture(fit, scene, hulls))]
    else:
        playback = Playback(fit, rows, MOST_UPDATES, hulls=hulls)
        scene, shown, steps = playback.scene, playback.frames(), steps_table(playback)
        legend = plots.legend(shared_legend(shown))
        frames = [plots.add(f.picture, legend) | {"lines": spelt_out(playback, f)} for f in shown]
    tables = [gram_table(fit, rows)] if is_dual(fit.options) else []
    tables += [weights_table(model, rows)] if isinstance(model, LinearModel) else []
    if fit.alpha is not None:
        title, hardest = _("The rows hardest to place"), heaviest(fit.alpha)
        note = _("A row's α is the sum of the steps that were taken on it.")
        alpha = {"α": fit.alpha[hardest]}
        tables.append(rows_table(title, note, rows, hardest, model.classes, alpha))
    assert rows.codes is not None
    training = Confusion.of(model.classes, rows.codes, scene.predicted)
    confusions = {
        _("Confusion matrix: training rows"): training,
        _("Confusion matrix: test rows"): fit.test,
        _("Confusion matrix: cross-validation"): fit.folds and reduce(add, fit.folds),
    }
    tables += [confusion_table(title, found) for title, found in confusions.items() if found]
    facts = fit_facts(fit, data, bound if state_bound else None)
    return report_page(
        data, _fit_sentence(fit, training), facts, plots, frames,
        also=also, charts=learning_curves(fit.outcome.history) + proof_pictures(fit, bound),
        equations=headline_equations(model, scene.digits, rows), tables=tables, steps=steps,
        bound=bound, several_classes=len(model.classes) > 2,
    )  # fmt: skip


def report_page(
    data: Account, heading: str, facts: list[tuple[str, str]], plots: Plots, frames: list[Any],
    also: Sequence[Picture] = (), charts: Sequence[Picture] = (), **contents: Any,
) -> Report:  # fmt: skip
    """The pictures in `also` are as large as the first, and the `charts` are small."""
    pictures = [plots.add(picture) for picture in (*also, *charts)]
    page = rendered(
        "show/page/report.html", name=plain(data.name), heading=heading, n_large=len(also),
        facts=[(name, plain(text)) for name, text in facts],
        first_row=data.row_numbers[0] if isinstance(data, ArrayAccount) else None,
        data={"pool": plots.pool, "frames": frames, "pictures": pictures}, **contents,
    )  # fmt: skip
    return Report(page)


def headline_equations(model: Model, digits: int, rows: Rows) -> list[str]:
    lines = equations_of(model, digits, rows.X)
    if len(lines) > 2 and sum(map(len, lines)) > MOST_LETTERS:
        rule = _("Each of the {n} classes scores w·x + b, and the highest wins.")
        return [rule.format(n=len(model.classes))]
    return lines


def _fit_sentence(fit: Fit, training: Confusion) -> str:
    if fit.stop_reason == outcome.SOLVER and not training.errors:
        told = _(
            "The updates stalled, but the data is separable: the solver gets all {rows} right."
        )
    elif fit.stop_reason == outcome.NOT_SEPARABLE:
        told = _("Not linearly separable: the best averaged model gets {errors:,} of {rows} wrong.")
    elif fit.stop_reason == outcome.FEWEST:
        told = _("The best plane found gets {errors:,} of {rows} wrong.")
    elif not from_the_updates(fit):
        told = _("The model gets {errors:,} of {rows} wrong.")
    elif training.errors:
        told = _("After {updates}, the model gets {errors:,} of {rows} wrong.")
    else:
        told = _("After {updates}, the perceptron gets all {rows} right.")
    updates = updates_counted(fit.outcome.n_updates)
    return told.format(rows=rows_counted(training.rows), updates=updates, errors=training.errors)
