"""Columns that are the label over again, and would give it away."""

import re
from collections.abc import Sequence

import numpy as np

from novikoff.data.cells import Key, value_key
from novikoff.data.source import Array
from novikoff.tables.table import Table

CONVINCING_ROWS = 20  # in fewer, an honest feature may well follow the label exactly
MOST_CLASSES = 200
FIRST_LOOK = 256  # rows, after which hardly a column is left to follow
NAME_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W_]")


class LabelCopies:
    """Follows the columns that have so far had one value in each class."""

    def __init__(self, names: Sequence[str], columns: Sequence[int], target: int | None) -> None:
        self.names, self.n_rows = names, 0
        self.label_name = "" if target is None else names[target]
        self.columns = np.array(columns, np.intp)
        self.values: dict[Key, Array] = {}  # of those columns, in each class
        # The label may itself be one of a set of one-hot columns: its namesakes, or those before.
        stem = _stem(self.label_name)
        namesakes = [at for at in columns if stem and _stem(names[at]) == stem]
        before = [at for at in columns[::-1] if target is not None and at < target][:MOST_CLASSES]
        self.partners, self.are_namesakes = namesakes or before, bool(namesakes)
        self.complete = np.ones(len(self.partners), bool)  # if the first n and the label sum to 1

    def add(self, table: Table) -> None:
        self.n_rows += len(table)
        for rows in (slice(FIRST_LOOK), slice(FIRST_LOOK, None)):
            if (len(self.columns) or self.complete.any()) and len(part := table.take(rows)):
                self._follow_classes(part)
                self._follow_partners(part)

    def _follow_classes(self, table: Table) -> None:
        assert table.label is not None
        labels, codes = table.label.coded()
        present, firsts, codes = np.unique(codes, return_index=True, return_inverse=True)
        if max(len(present), len(self.values)) > MOST_CLASSES:
            self.columns, self.values = self.columns[:0], {}
            return
        cells = _comparable(table, self.columns)
        expected = [
            self.values.setdefault(value_key(labels[code]), cells[first])
            for code, first in zip(present, firsts, strict=True)
        ]
        same = (cells == np.array(expected)[codes]).all(axis=0)
        self.columns = self.columns[same]
        self.values = {key: values[same] for key, values in self.values.items()}

    def _follow_partners(self, table: Table) -> None:
        assert table.label is not None
        reach = np.flatnonzero(self.complete).max(initial=-1) + 1
        cells = np.column_stack([table.label.numbers(), table.numbers(self.partners[:reach])])
        cells[(cells != 0) & (cells != 1)] = np.nan
        self.complete[:reach] &= (cells.cumsum(axis=1)[:, 1:] == 1).all(axis=0)

    def giveaways(self) -> list[int]:
        """The columns that tell every class, in rows enough for that to be worth a word."""
        k = len(self.values)
        if k < 2 or self.n_rows < CONVINCING_ROWS:
            return []
        by_class = np.array(list(self.values.values())).T
        return [int(at) for at, v in zip(self.columns, by_class, strict=True) if len({*v}) == k]

    def copies(self) -> list[int]:
        """Those that are named after the label or their class, or that are one-hot all together."""
        found: list[int] = []
        convincing = self.n_rows >= CONVINCING_ROWS
        if self.complete.any():
            size = self.complete.argmax() + 1
            if self.are_namesakes or (size > 1 and convincing):
                found += self.partners[:size]
        if (k := len(self.values)) < 2:
            return found
        classes, by_class = list(self.values), np.array(list(self.values.values())).T
        marking = {}  # a column that is 1 in one class and 0 in the rest: that class
        for at, values in zip(self.columns.tolist(), by_class, strict=True):
            if (values == 1).sum() == 1 and (values == 0).sum() == k - 1:
                marking[at] = classes[values.argmax()]
            own = marking.get(at)
            names = (self.label_name, own if isinstance(own, str) else "")
            if len({*values}) > 1 and any(_mentions(self.names[at], name) for name in names):
                found.append(at)
        if convincing and len(set(marking.values())) == k > 2:
            found += marking
        return found


def _comparable(table: Table, columns: Array) -> Array:
    """The cells, with the same number for the same word in every piece of the file."""
    cells = table.cells[:, columns].astype(np.float64)
    for place in np.flatnonzero(np.isin(columns, list(table.words))):
        words, codes = table.column(columns[place]).coded()
        present, codes = np.unique(codes, return_inverse=True)
        keys = [np.nan if code < 0 else value_key(words[code]) for code in present]
        cells[:, place] = np.array([hash(k) if isinstance(k, str) else k for k in keys])[codes]
    return cells


def _stem(name: str) -> str:
    """`species`, of `species_setosa`."""
    return found[1] if (found := re.match(r"(.+?)[_=.: ]", name)) else ""


def _mentions(name: str, other: str) -> bool:
    """Whether `is_spam` or `SpamFlag` has `spam` in it, as whole words."""
    whole, part = (" ".join(NAME_PARTS.findall(text)).casefold() for text in (name, other))
    return bool(part) and f" {part} " in f" {whole} "
