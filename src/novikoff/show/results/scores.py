"""How a model does on some rows: its errors, other measures, and the confusion matrix."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from novikoff.model.confusion import Confusion
from novikoff.model.validation import Validation
from novikoff.util.facts import Cell, Fact, Part, Table
from novikoff.util.language import _, ngettext
from novikoff.util.wording import clauses, listed, series

MOST_CLASSES = 20  # a larger matrix fits on no screen
SIGNIFICANT = 0.05  # the customary level; the p-value itself is always shown
PAIRS_SHOWN, MOST_PAIRS = 10, 100  # in a terminal, and on a page


def scores_summary(confusion: Confusion) -> list[Part]:
    lines = accuracy_sentence(confusion), _measures_sentence(confusion), *_unknown(confusion)
    return [Fact("", *lines), confusion_table(confusion)]


def validation_summary(name: str, found: Validation, title: str, key: str) -> Iterator[Part]:
    """The same for held-out rows, with all that bears on how far to trust the figure."""
    confusion = found.confusion
    lines = [accuracy_sentence(confusion), _measures_sentence(confusion)]
    if found.auc is not None:
        lines.insert(0 if found.rare else len(lines), ranking_sentence(found))
    lines += [*cautions(found), *_unknown(confusion), *_folds(found)]
    yield Fact(name, *lines, **{key: found.to_json})
    if found.shuffled:
        yield _shuffles(found.shuffled)
    yield confusion_table(confusion, title)


def ranking_sentence(found: Validation) -> str:
    confusion = found.confusion
    return _(
        "AUC is {auc:.3f}, and average precision for {label} is {precision:.3f} "
        "(guessing gets {share:.3f})"
    ).format(
        auc=found.auc, label=confusion.classes.item(found.positive),
        precision=found.average_precision,
        share=confusion.counts[found.positive].sum() / confusion.counts.sum(),
    )  # fmt: skip


def cautions(found: Validation) -> Iterator[str]:
    """Why the score may mean less than it seems to."""
    confusion = found.confusion
    if found.deciding:
        yield ngettext(
            "The column {names} alone decides the label. If the label comes from it, --drop it.",
            "The columns {names} each decide the label alone. If the label comes from them, "
            "--drop them.",
            len(found.deciding),
        ).format(names=listed(found.deciding))
    if not found.beats_baseline:
        text = _("The accuracy is no better than that of always answering {label}.")
        if confusion.rows - confusion.errors > confusion.counts.sum(axis=1).max():
            text = _("The accuracy is within chance of that of always answering {label}.")
        yield text.format(label=confusion.classes.item(confusion.counts.sum(axis=1).argmax()))


def _shuffles(test: Any) -> Fact:
    verdict = _("p = {p:.3g}: the score could be chance")
    if test.p_value <= SIGNIFICANT:
        verdict = _("p = {p:.3g}: the score is beyond chance")
    scores = _(
        "A linear model's {metric} is {score:.3f}; on {n:,} shuffles of the labels it is "
        "{mean:.3f} on average, and at most {best:.3f}"
    ).format(
        metric="AUC" if test.metric == "auc" else _("accuracy"), score=test.score,
        n=len(test.null), mean=test.null.mean(), best=test.null.max(),
    )  # fmt: skip
    if test.p_value > SIGNIFICANT and test.score > test.null.max():
        verdict = _("p = {p:.3g}, the least that so few shuffles can give")
    return Fact(_("Shuffles"), verdict.format(p=test.p_value), scores)


def _folds(found: Validation) -> Iterator[str]:
    if len(found.parts) > 1:
        each = series(f"{accuracy:.1%}" for accuracy in found.fold_accuracies)
        yield _("Each fold: {accuracies}").format(accuracies=each)
    if found.groups:
        yield _("Each of the {n:,} groups stayed in one fold.").format(n=found.groups)
    if found.copies:
        yield ngettext(
            "{n:,} row is a copy of another. No model was tested on a copy of its training rows.",
            "{n:,} rows are copies of others. No model was tested on a copy of its training rows.",
            found.copies,
        ).format(n=found.copies)


def _unknown(confusion: Confusion) -> Iterator[str]:
    if n := confusion.unknown:
        yield ngettext(
            "{n:,.10g} row had a label that the model does not know.",
            "{n:,.10g} rows had a label that the model does not know.",
            int(n),
        ).format(n=n)


def accuracy_sentence(confusion: Confusion) -> str:
    errors, rows = confusion.errors, confusion.rows
    right = percent(rows - errors, rows)
    if confusion.weighted:
        said = _("a weight of {errors:,.10g} wrong in {rows:,.10g} ({right} right)")
    elif rows == 1:
        said = _("{errors} wrong in 1 row ({right} right)")
    else:
        said = ngettext(
            "{errors:,} error in {rows:,} rows ({right} right)",
            "{errors:,} errors in {rows:,} rows ({right} right)",
            int(errors),
        )
    return said.format(errors=errors, rows=rows, right=right)


def percent(part: float, whole: float) -> str:
    """Rounded down, so that only a perfect score reads 100%."""
    return f"{part * 10_000 // (whole or 1) / 100:g}%"


def confusion_table(confusion: Confusion, rows: str = "") -> Table:
    """The matrix or, of many classes, its largest errors. `rows` says which rows were counted."""
    counts, labels = confusion.counts, confusion.classes.tolist()
    notes = [_("{statement}.").format(statement=accuracy_sentence(confusion))]

    def titled(title: str) -> str:
        return _("{title}: {rows}").format(title=title, rows=rows) if rows else title

    if len(labels) <= MOST_CLASSES:
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
        shares *= 2 * np.eye(len(labels)) - 1  # errors take the other colour
        lines = [
            [label, *map(Cell, counts[c].tolist(), shares[c])] for c, label in enumerate(labels)
        ]
        header = [_("true \\ predicted"), *labels]
        return Table(titled(_("Confusion matrix")), header, lines, notes, "shades", digits=10)
    true, said = np.nonzero(counts)
    true, said = true[true != said], said[true != said]
    errors = counts[true, said]
    lines = []
    for at in np.argsort(-errors, kind="stable")[:MOST_PAIRS]:
        count = Cell(errors.item(at), -errors[at] / errors.max())
        lines.append([labels[true[at]], Cell(labels[said[at]], long=True), count])
    header = [_("true class"), _("predicted"), _("errors")]
    title = titled(_("The most confused classes"))
    return Table(title, header, lines, notes, brief=PAIRS_SHOWN, total=len(errors), digits=10)


def _measures_sentence(confusion: Confusion) -> str:
    commonest = int(confusion.counts.sum(axis=1).argmax())
    baseline = _("Always answering {label} gets {right} right").format(
        label=confusion.classes.item(commonest),
        right=percent(confusion.counts[commonest].sum(), confusion.rows),
    )
    f1 = None
    if confusion.f1 is not None:
        two = len(confusion.classes) == 2
        f1 = _("F1 for {label} is {f1:.3f}") if two else _("the classes' mean F1 is {f1:.3f}")
        f1 = f1.format(label=confusion.classes.item(-1), f1=confusion.f1)
    return clauses(baseline, f1)
