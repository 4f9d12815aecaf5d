"""Why a linear model prefers one class to another for a row, in the file's own columns and words.

A feature's part is its weight times how far the row is from a typical one. A number is measured
from the training file's typical value, and a category from the mean weight of its column. Anything
else, such as a word, is measured from zero, so only what a row has can be a reason.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from novikoff.data.matrix import chunks, is_sparse, standardised
from novikoff.data.source import Array, Matrix
from novikoff.model.linear import LinearModel
from novikoff.util.language import _
from novikoff.util.rounding import rounded_to_zero

MOST_REASONS = 3  # few enough to read in one cell of a spreadsheet
SPARE = 4  # times as many words are ranked as are shown, since stems and pairs repeat them
LEAST_SHARE = 0.1  # a reason this much weaker than the row's first would only distract


class Reasons:
    """`sample` is some prepared rows, whose means are typical if the model knows no others."""

    def __init__(self, model: LinearModel, sample: Matrix | None = None) -> None:
        self.preparation = preparation = model.preparation
        coef = model.in_user_units()[0]
        self.coef = np.vstack([np.zeros_like(coef), coef]) if len(coef) == 1 else coef.copy()
        self.typical = np.full(preparation.n_features, np.nan)  # NaN where none is known
        if sample is not None and not is_sparse(sample):
            self.typical[:] = preparation.values_in_user_units(sample.mean(axis=0)[None])[0]
        elif preparation.centres is not None:
            self.typical[:] = preparation.centres
        self.phrases: dict[int, str] = {}  # of the features that are only on or off
        self.dates: set[int] = set()
        self.fills: dict[int, int] = {}  # for each flag of a gap, the category that filled it
        for column, place in preparation.places():
            self._learn(column, place)

    def _learn(self, column: Any, place: slice) -> None:
        phrases = [f"{column.name} = {value}" for value in column.categories or ()]
        several = len(self.preparation.inputs) > 1
        phrases += [f"{column.name}: " * several + f'"{word}"' for word in column.words or ()]
        self.phrases |= dict(enumerate(phrases, place.start))
        self.typical[place.start + column.holds_numbers : place.stop] = np.nan
        if column.holds_numbers and column.fill is not None and not self.preparation.normalize:
            self.typical[place.start] = column.fill
        if column.words:  # a word counts as far as other rows lack it, which its rarity tells
            self.coef[:, place] *= -np.expm1(1 - np.array(column.rarities))
        if column.dates:
            self.dates.add(place.start)
        if column.categories:
            weights = self.coef[:, place.start : place.start + len(phrases)]
            weights -= weights.mean(axis=1, keepdims=True)
        if column.flags_gaps:
            self.phrases[place.stop - 1] = _("{column} is empty").format(column=column.name)
            if column.fill in (column.categories or ()):
                filled = place.start + column.categories.index(column.fill)
                self.fills[place.stop - 1] = filled
                self.coef[:, place.stop - 1] += self.coef[:, filled]

    def of(
        self, X: Matrix, classes: Array, rivals: Array, texts: Sequence[Array] = ()
    ) -> list[list[str]]:
        """For each prepared row, what most favours its class over its rival. Both are positions.

        With the cells of its columns of text, a stem or a shape is given as the row has it.
        """
        found: list[list[str]] = [[] for _row in classes]
        for span, chunk in chunks(X):
            rows, columns, moves = self._deviations(chunk)
            rows += span.start
            parts = moves * (self.coef[classes[rows], columns] - self.coef[rivals[rows], columns])
            largest = np.zeros(len(classes))
            np.maximum.at(largest, rows, parts)
            strong = np.flatnonzero(parts > LEAST_SHARE * largest[rows])
            strong = strong[np.lexsort((-parts[strong], rows[strong]))]
            ranks = np.arange(len(strong)) - np.searchsorted(rows[strong], rows[strong])
            best = strong[ranks < MOST_REASONS * (SPARE if self.preparation.has_text else 1)]
            typical = np.nan_to_num(self.typical[columns[best]])
            values = rounded_to_zero(moves[best] + typical, abs(typical))
            chosen = (part.tolist() for part in (rows[best], columns[best], values, moves[best]))
            for row, *reason in zip(*chosen, strict=True):
                found[row].append(self._phrase(*reason))
        if self.preparation.has_text:
            for row, phrases in enumerate(found):
                text = " ".join(str(cells[row]) for cells in texts).casefold()
                found[row] = without_repeats([_as_written(phrase, text) for phrase in phrases])
        return [phrases[:MOST_REASONS] for phrases in found]

    def _deviations(self, X: Matrix) -> tuple[Array, Array, Array]:
        """The row, the feature and the size of each difference from a typical row."""
        from scipy.sparse import coo_array, csr_array

        X = csr_array(self.preparation.values_in_user_units(X), dtype=np.float64)
        moves = standardised(X, np.nan_to_num(self.typical), np.ones(X.shape[1]))
        if self.fills:  # a category that only fills a gap is no part of the row
            pairs = np.array(list(self.fills.items())).T
            moves -= X @ coo_array((np.ones(len(self.fills)), tuple(pairs)), (X.shape[1],) * 2)
        entries = moves.tocoo()
        return entries.row.astype(np.int64), entries.col, entries.data

    def _phrase(self, j: int, value: float, move: float) -> str:
        """Such as `plan = basic`, `age = 71 (high)` or `"refund"`."""
        if j in self.phrases:
            return self.phrases[j]
        name, text = self.preparation.feature_names[j], f"{value:.10g}"
        high, low = _("{column} = {value} (high)"), _("{column} = {value} (low)")
        if self.preparation.normalize:  # the file's own value is gone
            return f"{name} {'><'[value < 0]} 0"
        if j in self.dates:
            text = str(np.datetime64(int(np.floor(value + 1e-6)), "D"))  # 1e-6 undoes rounding
            high, low = _("{column} = {value} (late)"), _("{column} = {value} (early)")
        if np.isnan(self.typical[j]):
            return f"{name} = {text}"
        return (high if move > 0 else low).format(column=name, value=text)


def _as_written(phrase: str, text: str) -> str:
    """With the text's own word for a stem such as "servi*", or its number for "#####"."""
    if not phrase.endswith(('*"', '#"')) or phrase.count('"') < 2:
        return phrase
    column, word, _end = phrase.rsplit('"', 2)
    pattern = re.escape(word).replace(r"\#", r"\d").replace(r"\*", r"\w*")
    found = re.search(rf"(?<!\d){pattern}(?!\d)" if "#" in word else rf"\b{pattern}", text)
    return f'{column}"{found[0]}"' if found else phrase


def without_repeats(phrases: list[str]) -> list[str]:
    """Words, stems and pairs, bare or in quotes, less those that add nothing to the others.

    A stem, such as `activ*`, gives way to a word that it stands for, and a pair to its own words.
    """
    words = [phrase.rsplit('"', 2)[-2] if phrase.endswith('"') else phrase for phrase in phrases]
    kept: list[str] = []
    seen: set[str] = set()
    for phrase, word in zip(phrases, words, strict=True):
        stands_in = word.endswith("*") and any(w != word and w.startswith(word[:-1]) for w in words)
        own = set(word.split()) if word.count(" ") == 1 else {word}  # a longer phrase is no pair
        if not stands_in and seen.isdisjoint(own):
            kept.append(phrase)
            seen |= own
    return kept
