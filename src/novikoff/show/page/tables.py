"""The tables of a page."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from novikoff.data.source import Array
from novikoff.data.spread import column_spreads
from novikoff.learn.fit import Fit
from novikoff.model.confusion import Confusion
from novikoff.model.linear import LinearModel
from novikoff.model.residue import Residue
from novikoff.show.geometry.drawn_rows import Rows
from novikoff.show.geometry.lettering import label_text, numeral, short
from novikoff.show.terminal.alpha import gram_of, heaviest, kernel_of
from novikoff.show.terminal.scores import MOST_CLASSES, accuracy_sentence
from novikoff.util.language import _, ngettext

FIRST_ROWS = 12  # the rest wait behind a button
MOST_ROWS = 10_000  # of a proof; more would swell the page
MOST_FEATURES = 200
MOST_LINES = 10
MOST_IN_GRAM = 12
LONGEST_CELL = 72  # letters


@dataclass(frozen=True)
class Cell:
    text: str
    share: float | None = None  # from -1 to 1: drawn as a bar or a shade
    long: bool = False  # whether it is a vector, which may take several lines


@dataclass(frozen=True)
class PageTable:
    title: str
    header: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)
    look: str = "bars"

    @property
    def folded(self) -> bool:
        return self.look == "bars" and len(self.rows) > FIRST_ROWS + 3


def weights_table(model: LinearModel, drawn_from: Rows) -> PageTable:
    """A weight's size says little until it is multiplied by how much its feature varies."""
    coef, intercept = Residue(drawn_from.X).in_user_units(model)
    used = np.flatnonzero(model.coef.any(axis=0))
    spreads = np.zeros(coef.shape[1])
    spreads[used] = column_spreads(drawn_from.X, used) if len(used) else 0.0
    sizes = np.maximum(model.coef.max(axis=0), -model.coef.min(axis=0)) * spreads
    shown = np.arange(len(sizes)) if len(sizes) <= FIRST_ROWS else heaviest(sizes)[:MOST_FEATURES]
    names, most = model.preparation.feature_names, sizes.max() or 1.0
    lines = range(min(len(coef), MOST_LINES))
    rows = [
        [Cell(short(names[j], 40))]
        + [Cell(numeral(coef[c, j]), model.coef[c, j] * spreads[j] / most) for c in lines]
        for j in shown.tolist()
    ]
    bias = [Cell(_("bias b")), *(Cell(numeral(intercept[c])) for c in lines)]
    rows.insert(len(rows) if len(sizes) <= FIRST_ROWS else 0, bias)
    header = ["w"] if len(coef) == 1 else [short(model.classes.item(c)) for c in lines]
    notes = [_("A bar shows how far its feature moves the score.")]
    if len(shown) < len(sizes):
        cut = _("These are the {shown} of {n:,} that move it most.")
        notes.append(cut.format(shown=len(shown), n=len(sizes)))
    if len(lines) < len(coef):
        notes.append(_("The first {shown} of {n} classes.").format(shown=len(lines), n=len(coef)))
    return PageTable(_("The weights"), [_("feature"), *header], rows, notes)


def rows_table(
    title: str, note: str, rows: Rows, places: Array, classes: Array, more: dict[str, Any]
) -> PageTable:
    """The rows at `places` and their labels, with `more` columns of labels or of fractions."""
    codes: Any = rows.codes
    shown = places[:MOST_ROWS]
    columns = {_("row"): rows.numbers[shown], _("label"): classes[codes[shown]]} | more
    cells = [_column(np.asarray(values)[:MOST_ROWS]) for values in columns.values()]
    notes = [note]
    if len(shown) < len(places):
        cut = _("These are the first {shown:,} of {n:,}; --json lists them all.")
        notes.append(cut.format(shown=len(shown), n=len(places)))
    return PageTable(title, list(columns), list(map(list, zip(*cells, strict=True))), notes)


def _column(values: Array) -> list[Cell]:
    if values.dtype.kind != "f":
        return [Cell(label_text(value, LONGEST_CELL)) for value in values.tolist()]
    most = abs(values).max(initial=0) or 1.0
    return [Cell(numeral(value, 4), value / most) for value in values.tolist()]


def gram_table(fit: Fit, rows: Rows) -> PageTable:
    """Of many rows, the part among those that were updated on first."""
    kernel, notes = kernel_of(fit.model), []
    if kernel.name == "linear":
        notes.append(_("The entry for rows i and j is xᵢ·xⱼ. An update on a row uses its column."))
    else:
        notes.append(
            _("The entry for rows i and j is K(xᵢ, xⱼ). An update on a row uses its column.")
        )
    if len(rows) > MOST_IN_GRAM:
        used = heaviest(fit.alpha) if fit.trace is None else fit.trace.rows[:MOST_ROWS]
        part = rows.take(np.sort(list(dict.fromkeys(used.tolist() or [0]))[:MOST_IN_GRAM]))
        note = _("Of {n:,} rows, this is the part for {shown} that were updated on.")
        rows, notes = part, [*notes, note.format(n=len(rows), shown=len(part))]
    numbers = list(map(str, rows.numbers.tolist()))
    lines = zip(numbers, gram_of(kernel, rows.X, rows.places).tolist(), strict=True)
    cells = [[Cell(number), *(Cell(numeral(value)) for value in line)] for number, line in lines]
    return PageTable(_("Gram matrix"), [_("row"), *numbers], cells, notes, "matrix")


def confusion_table(title: str, confusion: Confusion) -> PageTable:
    notes = [_("{statement}.").format(statement=accuracy_sentence(confusion))]
    if confusion.unknown:
        note = ngettext(
            "{n:,} row had a label that the model does not know.",
            "{n:,} rows had a label that the model does not know.",
            round(confusion.unknown),
        )
        notes.append(note.format(n=confusion.unknown))
    if len(confusion.classes) > MOST_CLASSES:
        return PageTable(title, [], [], notes)
    labels = [label_text(label) for label in confusion.classes.tolist()]
    rows = [[Cell(label)] for label in labels]
    for true, counts in enumerate(confusion.counts.tolist()):
        for predicted, n in enumerate(counts):
            text, share = numeral(n) if confusion.weighted else f"{n:,}", n / (sum(counts) or 1)
            rows[true].append(Cell(text, share if predicted == true else -share))
    return PageTable(title, [_("true ↓ predicted →"), *labels], rows, notes, "shades")
