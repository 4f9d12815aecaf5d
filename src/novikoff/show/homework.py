"""A run as the tables of Li Hang's book, in Markdown or as a whole LaTeX document, to hand in.

Mathematics is TeX between dollar signs, which both formats take. No text of the user's goes in.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from novikoff.data.source import Array
from novikoff.errors import InputError
from novikoff.learn.fit import Fit
from novikoff.learn.options import Options
from novikoff.learn.outcome import CLEAN_PASS
from novikoff.learn.trace import FIRST_SHOWN, LAST_SHOWN, Step, Trace
from novikoff.show.notation import summed
from novikoff.show.results.dual import gram_matrix
from novikoff.util.language import _, language, pgettext
from novikoff.util.text import number

MOST_FEATURES, MOST_DUAL_ROWS = 20, 20  # what a page can hold
LINE_CHARACTERS = 72  # the dual form's table runs across the page, and continues below
CELL_MARGIN = 3
DIGITS = 6
WIDE_CELL = 70  # characters of TeX, past which a formula may have to be broken over lines
GRAM_CHARACTERS = 80  # across the page, past which the matrix is scaled to fit

Grid: TypeAlias = list[list[str]]
Tables: TypeAlias = dict[str, list[Grid]]  # by caption; each part has its own header


def check_size(data: Any, options: Options) -> None:
    """Refuse, before training, a run that the book's tables cannot show."""
    if len(data.classes) > 2:
        raise InputError(_("--table shows two classes. Choose them with --classes or --positive."))
    if options.form == "dual" and data.n_rows > MOST_DUAL_ROWS:
        message = _("--table shows the dual form for up to {n} rows. Use --trace-csv FILE.")
        raise InputError(message.format(n=MOST_DUAL_ROWS))
    if options.form != "dual" and data.preparation.n_features > MOST_FEATURES:
        message = _("--table shows up to {n} features. Use --trace-csv FILE.")
        raise InputError(message.format(n=MOST_FEATURES))


def homework(fit: Fit, data: Any, style: str) -> str:
    """What `fit --table markdown|latex` prints."""
    trace, notes = fit.trace, []
    assert trace is not None
    if callable(data.row_numbers) or data.row_numbers[-1] != data.n_rows:
        notes.append(_("The points $x_1, x_2, \\ldots$ are the rows that were used, in order."))
    if data.preparation.scales is not None:
        notes.append(_("The features are standardized."))
    gram, tables = [], {}
    if fit.options.form == "dual":
        values = gram_matrix(fit, MOST_DUAL_ROWS)
        if values is not None and len(values) == data.n_rows:
            gram = [[_tex(value) for value in line] for line in values]
        tables[_("The iterations of the dual form")] = _dual_table(trace, data.n_rows)
    if fit.options.kernel == "linear" and data.preparation.n_features <= MOST_FEATURES:
        tables[_("The iterations of the primal form")] = [_primal_table(trace, fit.stop_reason)]
    if trace.returned:
        ending = _("The line marked $*$ is no update: it holds {weights}, which the fit returned.")
        notes.append(ending.format(weights=_(trace.returned.note or "")))
    blocks = (_latex if style == "latex" else _markdown)(gram, tables, notes)
    return "\n\n".join("\n".join(block) for block in blocks)


def _steps(trace: Trace) -> Iterator[tuple[str, str, Step | None]]:
    """The number and the misclassified point of each step. None stands for steps left out."""
    count = trace.n_updates
    ends = range(FIRST_SHOWN), range(count - LAST_SHOWN, count)
    for place, updates in enumerate(ends if count > FIRST_SHOWN + LAST_SHOWN else [range(count)]):
        if place:
            yield "", "", None
        for step in trace.steps(updates):
            yield str(step.update), f"$x_{{{(step.row or 0) + 1}}}$", step
    if trace.returned:
        yield "$*$", "", trace.returned


def _primal_table(trace: Trace, stop_reason: str) -> Grid:
    """Example 2.1's: from step 0 to the step that finds no misclassified point."""
    start = trace.weights_at([0])[0, 0]
    header = [_("Iteration"), _("Misclassified point"), "$w$", "$b$", "$w \\cdot x + b$"]
    rows = [header, ["0", "", *_plane(start[:-1], start[-1])]]
    for name, point, step in _steps(trace):
        rows.append([name, point, *_plane(step.w, step.b)] if step else ["$\\vdots$"] * 5)
    if stop_reason == CLEAN_PASS:
        none, end = pgettext("misclassified point", "none"), len(rows) - bool(trace.returned)
        rows.insert(end, [str(trace.n_updates + 1), none, *rows[end - 1][2:]])
    return rows


def _dual_table(trace: Trace, n_rows: int) -> list[Grid]:
    """Example 2.2's: a column for each step, and a line for each alpha and for b."""
    alphas = (f"$\\alpha_{{{row + 1}}}$" for row in range(n_rows))
    names = ["$k$", _("Misclassified point"), *alphas, "$b$"]
    parts, width = [[names, ["0", "", *["$0$"] * (n_rows + 1)]]], 1 + CELL_MARGIN
    for name, point, step in _steps(trace):
        if step and step.alpha is None:  # averaged weights are no sum of whole steps
            continue
        values = [*step.alpha, step.b] if step and step.alpha is not None else []
        column = [name, point, *(f"${_tex(value)}$" for value in values)]
        size = max(len(name), *(len(number(value, DIGITS)) for value in values), 2) + CELL_MARGIN
        if (width := width + size) > LINE_CHARACTERS:
            parts, width = [*parts, [names]], size
        parts[-1].append(column if step else ["$\\cdots$"] * len(names))
    return [[list(row) for row in zip(*columns, strict=True)] for columns in parts]


def _plane(w: Array, b: float) -> list[str]:
    """w, b, and w·x + b written out."""
    terms = []
    for place, value in enumerate([*w, b], start=1):
        variable = f"x^{{({place})}}" if place <= len(w) else ""
        size = _tex(abs(value))
        factor = "" if variable and size == "1" else size
        if value:
            terms.append((value, factor + variable))
    formula = summed(terms, minus="-") if terms else "0"
    vector = f"({', '.join(map(_tex, w))})^{{\\mathrm{{T}}}}"
    return [f"${text}$" for text in (vector, _tex(b), formula)]


def _tex(value: float | np.floating) -> str:
    """Whole numbers are written in full, so that the arithmetic can be followed."""
    text = number(float(value), 12 if value == round(value, 0) else DIGITS)
    digits, _mark, power = text.partition("e")
    return f"{digits} \\times 10^{{{int(power)}}}" if power else text


def _markdown(gram: Grid, tables: Tables, notes: list[str]) -> Iterator[list[str]]:
    if gram:
        yield [f"**{_('Gram matrix')}**"]
        yield ["$$", *_matrix(gram), "$$"]
    for caption, parts in tables.items():
        yield [f"**{caption}**"]
        for header, *rows in parts:
            yield [f"| {' | '.join(row)} |" for row in (header, [":-:"] * len(header), *rows)]
    yield from ([note] for note in notes)


def _latex(gram: Grid, tables: Tables, notes: list[str]) -> Iterator[list[str]]:
    chinese = ["% !TeX program = xelatex", r"\documentclass[UTF8]{ctexart}"]
    yield [
        *(chinese if language() == "zh" else [r"\documentclass{article}"]),
        r"\usepackage[a4paper, margin=2cm]{geometry}",
        r"\usepackage{amsmath, array, graphicx, longtable}",
        r"\renewcommand{\arraystretch}{1.3}",
        r"\begin{document}",
    ]
    if gram:
        lines = _matrix(gram)
        width = sum(max(map(len, column)) + 2 for column in zip(*gram, strict=True))
        if width > GRAM_CHARACTERS:
            lines = [r"\resizebox{\linewidth}{!}{$", *lines, "$}"]
        yield [rf"\noindent {_('Gram matrix')}", r"\[", *lines, r"\]"]
    for caption, parts in tables.items():
        yield from _longtables(caption, parts)
    yield from ([note] for note in notes)
    yield [r"\end{document}"]


def _matrix(rows: Grid) -> list[str]:
    """An array, since bmatrix stops at ten columns."""
    opening = rf"G = \left[\begin{{array}}{{{'r' * len(rows)}}}"
    return [opening, *(" & ".join(row) + r" \\" for row in rows), r"\end{array}\right]"]


def _longtables(caption: str, parts: list[Grid]) -> Iterator[list[str]]:
    for place, rows in enumerate(parts):
        wide = [max(map(len, column)) > WIDE_CELL for column in zip(*rows, strict=True)]
        columns = "c" * len(wide)
        if any(wide):  # only w and w·x + b can be
            broken = r">{\raggedright\arraybackslash}p{0.25\linewidth}"
            columns = f"cc{broken}c{broken}"
            rows = [[cell.replace(", ", r", \allowbreak ") for cell in row] for row in rows]
        header, *body = (" & ".join(row) + r" \\" for row in rows)
        first = [rf"\caption{{{caption}}} \\", r"\hline", header, r"\hline \endfirsthead"]
        yield [
            *([r"\addtocounter{table}{-1}"] if place else []),
            rf"\begin{{longtable}}{{{columns}}}",
            *([] if place else first),
            rf"\hline {header} \hline \endhead",
            *body,
            r"\hline",
            r"\end{longtable}",
        ]
