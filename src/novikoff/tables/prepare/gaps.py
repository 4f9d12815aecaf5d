"""Which cells are missing. A mark such as NA reaches this point as a word, unless among numbers."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from novikoff.data.cells import Code, Value, as_code, is_gap, parse, spelling, tidy
from novikoff.tables.prepare.tally import SHORT_WORDS, Tally
from novikoff.tables.read_options import comma_separated, several
from novikoff.tables.table import Column, Table

OWN_LABEL = -1  # in place of a position, for labels that are not among the columns


def marks_given(na: Any) -> tuple[str, ...] | None:
    """What was given to --na."""
    if na is None:
        return None
    parts = comma_separated(na) if isinstance(na, str) else map(spelling, several(na))
    return tuple(filter(None, map(tidy, parts)))


class GapMarks:
    """Empties the cells that hold a mark: one of the usual ones, or else one of `marks`."""

    def __init__(self, marks: tuple[str, ...] | None) -> None:
        self.marks = marks
        self.numbers = [n for mark in marks or () if type(n := parse(mark)) is float]
        self.known: dict[int, Collection[Any]] = {}  # a model's own values are never gaps
        self.met: defaultdict[int, set[str]] = defaultdict(set)  # the marks in each column

    def table(self, table: Table, verbatim: Collection[int]) -> Table:
        if not isinstance(table.cells, np.ndarray):
            return table
        places = set(table.words)
        if self.numbers:
            places.update(np.flatnonzero(np.isin(table.cells, self.numbers).any(axis=0)).tolist())
        return table.changed(places.difference(verbatim), self.column)

    def column(self, column: Column, at: int) -> Column:
        if column.declared:
            return column
        if column.words is None:
            if not self.numbers or not (gaps := np.isin(column.values, self.numbers)).any():
                return column
            self.met[at].update(map(spelling, np.unique(column.values[gaps]).tolist()))
            return replace(column, values=np.where(gaps, np.nan, column.values))
        known, words = self.known.get(at, ()), list(column.words)
        marks = [n for n, word in enumerate(words) if self._is_mark(word) and word not in known]
        if not marks:
            return column
        for place in marks:
            self.met[at].add(spelling(words[place]))
            words[place] = ""
        return Column(np.where(np.isin(column.values, marks), np.nan, column.values)).with_words(
            words
        )

    def _is_mark(self, word: Value) -> bool:
        if isinstance(word, Code):
            return word in map(as_code, self.marks or ())
        if not isinstance(word, str):
            return type(word) is float and word in self.numbers
        return word != "" and (is_gap(word) if self.marks is None else tidy(word) in self.marks)


def doubtful_mark(marks: Collection[str], tally: Tally) -> str | None:
    """A mark that looks like the column's values: `NA` beside `EU`, or `Na` beside `Cl`."""
    for mark in sorted(mark for mark in marks if mark.lower() == "na"):
        words = [word for word in tally.values() if isinstance(word, str) and word.isalpha()]
        codes = [
            word
            for word in words
            if (word.isupper(), word.islower()) == (mark.isupper(), mark.islower())
            and word.isascii()
            and word.lower() not in {"yes", *SHORT_WORDS}
        ]
        acronyms = sum(1 < len(code) < 5 for code in codes) if mark.isupper() else 0
        if any(len(code) == 2 for code in codes) or 2 * acronyms > len(tally):
            return mark
    return None
