"""The course of a fit: each update, and each pass. `data` is a Dataset or a stream.

Given a `Bound`, each update also shows the two sides of Novikoff's proof.
"""

from functools import partial
from typing import Any

import numpy as np

from novikoff.errors import InputError
from novikoff.evaluate.bound import Bound
from novikoff.learn.fit import Fit
from novikoff.learn.outcome import History
from novikoff.learn.trace import More
from novikoff.model.residue import cleared
from novikoff.show.terminal.console import note, say, say_table
from novikoff.show.terminal.row_names import numbering
from novikoff.util.files import PathLike
from novikoff.util.language import _
from novikoff.util.text import number

PASSES_SHOWN = 100
MOST_JSON_WEIGHTS = 20_000_000


def say_trace(fit: Fit, data: Any, bound: Bound | str | None) -> None:
    assert fit.trace is not None
    say(*fit.trace.table(numbering(data), _proof_columns(fit, bound)), "")
    if data.preparation.scales is not None:
        note(_("The trace is in standardized units; the model below is in the file's."))


def write_trace(path: PathLike, fit: Fit, data: Any, bound: Bound | str | None) -> None:
    assert fit.trace is not None
    fit.trace.to_csv(path, numbering(data), _proof_columns(fit, bound))


def trace_json(fit: Fit, data: Any, bound: Bound | str | None) -> list[dict[str, Any]]:
    trace, numbers, more = fit.trace, numbering(data), _proof_columns(fit, bound)
    assert trace is not None
    if len(trace) * trace.step_size > MOST_JSON_WEIGHTS:
        raise InputError(_("This trace is too large for JSON. Write it with --trace-csv FILE."))
    return [trace.fields(step, numbers, more) for step in trace]


def say_history(history: History) -> None:
    assert history.errors is not None and history.loss is not None
    shown = np.unique(np.linspace(0, len(history) - 1, PASSES_SHOWN).round().astype(int))
    loss = cleared(history.loss, history.loss.max())
    say_table(
        [_("pass"), _("updates made"), _("errors left"), _("loss L(w, b)")],
        [
            [at + 1, history.updates[at], history.errors[at], number(loss[at])]
            for at in shown.tolist()
        ],
    )
    say("")


def _proof_columns(fit: Fit, bound: Bound | str | None) -> More | None:
    return partial(bound.columns, fit) if isinstance(bound, Bound) else None
