"""Numerals as categories or labels: numbers, unless a column writes one number in two ways.

A reader hands over `01` or `1.10` in such a column as a `Code`. Only the whole file can show
whether `1` or `1.1` is there too, so the column is read as numbers first, and again if it is.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from novikoff.data.cells import Code, Value, as_code
from novikoff.tables.prepare.tally import FEW_CLASSES, MAX_CHOSEN_CATEGORIES
from novikoff.tables.table import Column


class Numerals:
    def __init__(self) -> None:
        self.apart: set[int] = set()  # the columns whose numerals are codes
        self.met: defaultdict[int, set[Value]] = defaultdict(set)

    def watch(self, column: Column, at: int) -> None:
        if column.words is None and len(self.met[at]) <= FEW_CLASSES:
            known = [value for value in self.met[at] if type(value) is float]
            if np.isin(np.ascontiguousarray(column.values), known).all():
                return  # as in nearly every piece of a column of labels
        present = (value for value, times in zip(*column.counted(), strict=True) if times)
        if len(self.met[at]) <= MAX_CHOSEN_CATEGORIES:  # any more are refused as categories
            self.met[at].update(value for value in present if type(value) in (float, Code))

    def padded(self, at: int) -> list[Code]:
        """The numerals of a column that say more than their number does."""
        return sorted(value for value in self.met.get(at, ()) if isinstance(value, Code))

    def clashes(self, at: int) -> list[list[str]]:
        """The ways in which a column writes each number that has several."""
        ways: defaultdict[float, set[str]] = defaultdict(set)
        for code in self.padded(at):
            ways[number := float(code)].add(code)
            if number in self.met[at]:
                ways[number].add(str(as_code(number)))
        return [sorted(ways[number]) for number in sorted(ways) if len(ways[number]) > 1]

    def set_apart(self, columns: Collection[int]) -> bool:
        """Whether any of the columns has now proved to hold codes."""
        found = {at for at in columns if at not in self.apart and self.clashes(at)}
        self.apart |= found
        return bool(found)

    def column(self, column: Column, at: int, declared: Sequence[str] = ()) -> Column:
        """With every numeral as a code, or else with every numeral as a number."""
        if column.declared:
            if at in self.apart and float in map(type, column.words or ()):
                return replace(column, words=[as_code(value) or value for value in declared])
            return column
        if at in self.apart:
            values, codes = column.coded()
            words = [(as_code(v) or v) if type(v) is float else v for v in values]
            return replace(column, values=np.where(codes < 0, np.nan, codes), words=words)
        if column.words is None or Code not in map(type, column.words):
            return column
        return column.with_words([float(v) if isinstance(v, Code) else v for v in column.words])
