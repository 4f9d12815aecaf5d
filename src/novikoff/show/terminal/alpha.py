"""What the dual form found: the Gram matrix, alpha, and the rows that were hardest to place."""

from typing import Any

import numpy as np

from novikoff.data.source import Array, ArraySource, Matrix
from novikoff.learn.fit import Fit
from novikoff.learn.outcome import AVERAGED
from novikoff.learn.trace import RowNumbers
from novikoff.model.base import Model
from novikoff.model.kernel import Support
from novikoff.model.kernel_function import Kernel
from novikoff.model.residue import cleared
from novikoff.util.language import _, ngettext
from novikoff.util.text import number, table_lines

SMALL_ROWS = 12
SMALL_FOR_JSON = 200
RANKED_ROWS = 10


def dual_lines(fit: Fit, row_numbers: RowNumbers) -> list[str]:
    assert fit.alpha is not None
    lines = []
    if (gram := gram_matrix(fit, SMALL_ROWS)) is not None:
        names = row_numbers(_positions(fit)).tolist()
        rows = ([name, *map(number, line)] for name, line in zip(names, gram, strict=True))
        lines += [_("Gram matrix"), *table_lines([_("row"), *names], rows), ""]
    if len(fit.alpha) <= SMALL_ROWS:
        lines.append(f"alpha = {_listed(fit.alpha)}")
    averaged = fit.stop_reason == AVERAGED  # and then so is alpha
    bias = fit.outcome.weights[:, -1] if averaged else fit.run.state.weights[:, -1] * fit.run.unit
    bias = cleared(bias, fit.alpha.max())
    lines.append(f"b = {number(bias[0]) if len(bias) == 1 else _listed(bias)}")
    if averaged:
        lines.append(_("(averaged over the run)"))
    elif fit.settings.keep != "last":
        lines.append(_("(after the last update; the model below keeps other weights)"))
    ranked = heaviest(fit.alpha)
    heading = ngettext(
        "{n:,} row with alpha > 0, hardest to place first",
        "{n:,} rows with alpha > 0, hardest to place first",
        len(ranked),
    )
    lines += ["", heading.format(n=len(ranked))]
    shown = ranked[:RANKED_ROWS]
    table = zip(row_numbers(shown).tolist(), map(number, fit.alpha[shown]), strict=True)
    more = [("...", "...")] * (len(ranked) > len(shown))
    return lines + table_lines([_("row"), "alpha"], [*table, *more])


def dual_json(fit: Fit, row_numbers: RowNumbers) -> dict[str, Any]:
    assert fit.alpha is not None
    support = support_of(fit.model)
    used = np.flatnonzero(fit.alpha) if support is None else support.positions
    return {
        "kernel": kernel_of(fit.model).to_json(),
        "alpha": fit.alpha,
        "support_rows": row_numbers(used),
        "rows_by_alpha": row_numbers(heaviest(fit.alpha)),
        "gram": gram_matrix(fit, SMALL_FOR_JSON),
    }


def support_of(model: Model) -> Support | None:
    return getattr(model, "support", None)


def kernel_of(model: Model) -> Kernel:
    support = support_of(model)
    return Kernel("linear") if support is None else support.kernel


def _positions(fit: Fit) -> Array:
    source = fit.problem.source
    return source.sample().positions(np.arange(source.n_rows))


def gram_matrix(fit: Fit, most_rows: int) -> Array | None:
    """Of all the training rows, if there are few enough of them."""
    source = fit.problem.source
    if not isinstance(source, ArraySource) or source.n_rows > most_rows:
        return None
    return gram_of(kernel_of(fit.model), source.block.X, _positions(fit))


def gram_of(kernel: Kernel, X: Matrix, positions: Array) -> Array:
    """The kernel's value for each pair of these rows."""
    points = kernel.basis(X, positions)
    values = kernel.values(points, points)
    if kernel.name not in ("linear", "poly"):  # no sum of products, so a tiny value is true
        return values
    lengths = np.sqrt(abs(values.diagonal()))
    return cleared(values, np.outer(lengths, lengths))


def heaviest(alpha: Array | None) -> Array:
    """The rows that were updated on, from the largest alpha down."""
    if alpha is None:
        return np.zeros(0, np.int64)
    return np.argsort(-alpha, kind="stable")[: np.count_nonzero(alpha)]


def _listed(values: Array) -> str:
    return f"({', '.join(map(number, values))})"
