"""The course of a fit: each update, and each pass. `data` is a Dataset or a stream.

Given a `Bound`, each update also shows the two sides of Novikoff's proof.
"""

from typing import Any

import numpy as np

from novikoff.errors import InputError
from novikoff.evaluate.bound import Bound
from novikoff.learn.fit import Fit
from novikoff.learn.outcome import History
from novikoff.learn.trace import More
from novikoff.show.results.data import numbering
from novikoff.util.facts import Fact, Table
from novikoff.util.files import PathLike
from novikoff.util.language import _

PASSES_SHOWN = 100  # evenly spaced, since a run can make millions
MOST_JSON_WEIGHTS = 20_000_000  # more would take gigabytes as Python numbers


def trace_fact(fit: Fit, data: Any, bound: Bound | str | None) -> Fact:
    trace, numbers, more = fit.trace, numbering(data), _proof_columns(bound)
    assert trace is not None

    def steps() -> list[dict[str, Any]]:
        if len(trace) * trace.step_size > MOST_JSON_WEIGHTS:
            raise InputError(_("This trace is too large for JSON. Write it with --trace-csv FILE."))
        return [trace.fields(step, numbers, more) for step in trace]

    lines = trace.table(numbers, more)
    if data.preparation.scales is not None:
        lines.append(_("The trace is in standardized units; the model below is in the file's."))
    return Fact("", *lines, trace=steps)


def write_trace(path: PathLike, fit: Fit, data: Any, bound: Bound | str | None) -> None:
    assert fit.trace is not None
    fit.trace.to_csv(path, numbering(data), _proof_columns(bound))


def history_table(history: History) -> Table:
    assert history.errors is not None and history.loss is not None
    at = np.unique(np.linspace(0, len(history) - 1, PASSES_SHOWN).round().astype(int))
    lines = zip(at + 1, history.updates[at], history.errors[at], history.loss[at], strict=True)
    return Table("", [_("pass"), _("updates made"), _("errors left"), _("loss L(w, b)")], [*lines])


def _proof_columns(bound: Bound | str | None) -> More | None:
    return bound.columns if isinstance(bound, Bound) else None
