"""A linear model as text: its equation or, if that is long, the terms that matter."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from novikoff.data.source import Array, Matrix
from novikoff.data.spread import column_spreads
from novikoff.model.linear import LinearModel
from novikoff.model.residue import Residue
from novikoff.util.language import ngettext, pgettext
from novikoff.util.text import number

MOST_TERMS = 12
MOST_CLASSES = 12
MOST_WORDS = 8


class Notation(NamedTuple):
    minus: str
    times: str
    digits: int
    name: Callable[[object], str]  # of a feature or a class


ASCII = Notation("-", "*", 8, str)


def equation(
    w: Array, b: float, names: Sequence[str], rows: Matrix | None = None, notation: Notation = ASCII
) -> str:
    """Such as `x1 + 0.5*x2 - 3`. Of many terms, those that move the score of `rows` most."""
    shown = used = np.flatnonzero(w)
    if len(used) > MOST_TERMS:
        effects = np.abs(w[used]) * (1 if rows is None else column_spreads(rows, used))
        shown = used[np.argsort(-effects, kind="stable")[:MOST_TERMS]]
    terms = [(w[j], _product(abs(w[j]), names[j], notation)) for j in shown.tolist()]
    if more := len(used) - len(shown):
        smaller = ngettext("({n:,} smaller term)", "({n:,} smaller terms)", more)
        terms.append((1.0, smaller.format(n=more)))
    if b or not terms:
        terms.append((b, number(abs(b), notation.digits)))
    return summed(terms, notation.minus)


def summed(terms: Sequence[tuple[float, str]], minus: str = "−") -> str:
    """Each term is a value, for its sign, and the text of its size."""
    text = " ".join(f"{minus if value < 0 else '+'} {term}" for value, term in terms)
    return text[2:] if text[0] == "+" else minus + text[2:]


def _product(weight: float, feature: str, notation: Notation) -> str:
    size, name = number(weight, notation.digits), notation.name(feature)
    name = name if name.isidentifier() else f"[{name}]"
    return name if size == "1" else f"{size}{notation.times}{name}"


def equations(
    model: LinearModel, rows: Matrix | None = None, notation: Notation = ASCII
) -> list[str]:
    """The score of each hyperplane, in the user's units. `rows` are prepared ones."""
    coef, intercept = Residue(rows).in_user_units(model)
    names, score = model.preparation.feature_names, pgettext("in an equation", "score")
    if rows is not None and len(names) > MOST_TERMS:
        rows = model.preparation.values_in_user_units(rows)
    labels = map(notation.name, model.classes.tolist()[:MOST_CLASSES])
    titles = [score] if len(coef) == 1 else [f"{score}[{label}]" for label in labels]
    shown = zip(titles, coef, intercept, strict=False)
    lines = [f"{title} = {equation(w, b, names, rows, notation)}" for title, w, b in shown]
    return lines + more_classes(len(coef) - MOST_CLASSES)


def more_classes(n: int) -> list[str]:
    more = ngettext("... and {n:,} more class", "... and {n:,} more classes", n)
    return [more.format(n=n)] if n > 0 else []


def top_words(model: LinearModel, rows: Matrix) -> list[list[str]]:
    """For each class, the words that raise its score most over these rows."""
    texts = [(column, place) for column, place in model.preparation.places() if column.words]
    columns = np.concatenate([np.arange(place.start, place.stop) for column, place in texts])
    names = model.preparation.feature_names
    words = texts[0][0].words if len(texts) == 1 else [names[j] for j in columns.tolist()]
    assert words is not None
    effects = model.coef[:, columns] * column_spreads(rows, columns)
    found = []
    for effect in [-effects[0], effects[0]] if len(effects) == 1 else effects:
        raising = np.flatnonzero(effect > 0)
        best = raising[np.argsort(-effect[raising], kind="stable")[:MOST_WORDS]]
        found.append([words[j] for j in best.tolist()])
    return found
