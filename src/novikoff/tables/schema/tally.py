"""The different values of a column, and whether their spellings may be taken as one."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

import numpy as np

from novikoff.data.cells import STOPS, Code, GapMarks, Key, Likeness, tidy, value_key
from novikoff.data.source import Array
from novikoff.errors import InputError
from novikoff.features.table import Column
from novikoff.util.language import _
from novikoff.util.limits import MAX_CATEGORIES
from novikoff.util.wording import listed, quoted

FEW_CLASSES = 10
# Too short to be sure of in general, but these are never meant otherwise in another case.
SHORT_WORDS = {"no", "ok", "on", "off", "odd", "all", "si", "sí", "ja", "да"}
INITIALS = ({"y", "n"}, {"t", "f"}, {"m", "f"})
USUAL_MARKS = GapMarks(None)


class Tally:
    """How often each text of a column is met. Its values are those texts, less gaps and variants.

    The texts that a model has as values are `known`, and are never gaps.
    """

    def __init__(
        self,
        most: int = MAX_CATEGORIES,
        marks: GapMarks = USUAL_MARKS,
        likeness: Likeness = Likeness.LOOSE,
        known: Collection[str] = (),
    ) -> None:
        self.most, self.marks, self.likeness, self.known = most, marks, likeness, known
        self.n_rows, self.declared, self.is_full = 0, False, False
        self.counts: Counter[str] = Counter()
        self.weights: defaultdict[str, float] = defaultdict(float)

    def add(self, column: Column, weights: Array | None = None) -> Tally:
        self.n_rows += len(column.values)
        if self.is_full:  # the counts are then of the first rows only
            return self
        if column.declared:
            self.declared, self.likeness = True, Likeness.EXACT
        column = column.coded()
        cells, codes = column.cells or (), column.values + 1
        counts = np.bincount(codes)[1:]
        totals = counts if weights is None else np.bincount(codes, weights)[1:]
        for at in np.flatnonzero(counts).tolist():
            if text := column.text(cells[at]):
                self.counts[text] += int(counts[at])
                self.weights[text] += float(totals[at])
            if len(self.counts) > self.most:
                self.is_full = True
                break
        return self

    @cached_property
    def gaps(self) -> set[str]:
        """The marks of a missing cell that were met."""
        met = () if self.declared else self.counts
        return {text for text in met if text in self.marks and text not in self.known}

    @cached_property
    def spellings(self) -> dict[Key, list[str]]:
        """The values in order, each with its spellings, the commonest first."""
        found: defaultdict[Key, list[str]] = defaultdict(list)
        texts = self.counts.keys() - self.gaps
        for text in sorted(texts, key=lambda text: (-self.counts[text], len(text), text)):
            found[self.likeness.coded_key(text)].append(text)
        return {key: found[key] for key in sorted(found, key=_rank)}

    def __len__(self) -> int:
        return len(self.spellings)

    def times(self, key: Key) -> int:
        return sum(self.counts[text] for text in self.spellings[key])

    def total(self) -> int:
        return self.counts.total() - sum(self.counts[text] for text in self.gaps)

    def n_missing(self) -> int:
        return self.n_rows - self.total()

    def values(self) -> list[str]:
        return [texts[0] for texts in self.spellings.values()]

    def commonest(self) -> str:
        return max(self.spellings.values(), key=lambda own: sum(map(self.weights.get, own)))[0]  # type: ignore[arg-type]

    @cached_property
    def loose_values(self) -> set[Key]:
        """The values as numbers or folded words, whether or not they were declared."""
        return {*map(value_key, self.values())}

    def numbers(self) -> list[float]:
        """Those of the values that are numbers."""
        return [key for key in map(value_key, self.values()) if not isinstance(key, str)]

    def has_fractions(self) -> bool:
        """Codes such as `1.1` and `1.10` are not fractions."""
        numbers = self.numbers()
        return not all(map(float.is_integer, numbers)) and not (
            len(self) <= FEW_CLASSES and len({*numbers}) < len(numbers)
        )

    def keeps_case(self) -> bool:
        """Whether the user has said that case matters, or declared values differ only by it."""
        words = [key for key in map(value_key, self.values()) if isinstance(key, str)]
        return self.likeness is Likeness.CASED or len({*words}) < len(words)

    def merged(self) -> list[list[str]]:
        """The spellings of each value that has several. `1`, `+1` and `1.0` go without saying."""
        return [
            sorted(texts)
            for key, texts in self.spellings.items()
            if len(texts) > 1 and not isinstance(key, Code | float)
        ]

    def doubtful_case(self) -> list[str] | None:
        """Spellings that were taken as one, though their case may be what tells them apart."""
        if any(self.spellings.keys() <= initials for initials in INITIALS):
            return None
        return next((met for met in self.merged() if not _one_word_in_any_case(met)), None)

    def doubtful_mark(self) -> str | None:
        """A gap's mark that looks like the column's values: `NA` beside `EU`, `Na` beside `Cl`."""
        for mark in sorted(mark for mark in self.gaps if mark.lower() == "na"):
            codes = [
                word
                for word in self.values()
                if word.isalpha()
                and word.isascii()
                and (word.isupper(), word.islower()) == (mark.isupper(), mark.islower())
                and word.lower() not in {"yes", "true", *SHORT_WORDS}
            ]
            acronyms = sum(1 < len(code) < 5 for code in codes) if mark.isupper() else 0
            if any(len(code) == 2 for code in codes) or 2 * acronyms > len(self):
                return mark
        return None


def _rank(key: Key) -> tuple[bool, Key, str]:
    """Numbers come first, and then words whatever their case."""
    loose = value_key(key)
    return isinstance(loose, str), loose, str(key)


def check_spellings(file: str, tallies: dict[str, Tally], case: bool, marks: bool) -> None:
    """Stop if cells that may be values were merged by their `case`, or taken as `marks` of gaps."""
    for name, tally in tallies.items():
        if case and (spellings := tally.doubtful_case()):
            message = _(
                "In {file}, {column} has {values}, which differ only in case. Give --case keep "
                "if they are different values, or --case fold if they are one."
            )
            values = listed([*map(quoted, spellings)])
            raise InputError(message.format(file=file, column=name, values=values))
        if marks and (mark := tally.doubtful_mark()):
            message = _(
                "In {file}, {mark} in {column} could be a missing cell, or a value like {values}. "
                'Give --na {marks} if it is missing, or --na "{others}" if it is a value.'
            )
            others = sorted(set().union(*(own.gaps for own in tallies.values())) - {mark})
            every = '"{}"'.format(",".join([mark, *others])) if others else mark
            values = listed([*map(quoted, tally.values()[:2])])
            fields = {"marks": every, "others": ",".join(others), "values": values}
            raise InputError(message.format(file=file, mark=quoted(mark), column=name, **fields))


def _one_word_in_any_case(spellings: Iterable[str]) -> bool:
    """True of `red`, `Red` and `RED`; not of `AA` and `aa`, `hid` and `hId`, or `Co` and `CO`."""
    texts = {tidy(text).rstrip("".join(STOPS)) for text in spellings}
    if len(texts) == 1:
        return True
    words = [word for text in texts for word in _letters(text).split()]
    ordinary = all(word.isupper() or word[1:] == word[1:].lower() for word in words)
    # Capitals hide the difference between Maße and Masse, which the other cases show.
    alike = len({text.lower() for text in texts if not text.isupper()}) < 2
    folded = min(texts).casefold()
    long = len(set(_letters(folded)) - {" "}) > 2 or folded in SHORT_WORDS
    return ordinary and alike and long


def _letters(text: str) -> str:
    return "".join(letter if letter.isalpha() else " " for letter in text)
