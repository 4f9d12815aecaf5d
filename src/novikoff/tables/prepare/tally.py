"""The different values of a column, and whether their spellings may be taken as one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from novikoff.data.cells import STOPS, Key, Likeness, Value, in_order, tidy
from novikoff.data.source import Array
from novikoff.tables.table import Column
from novikoff.util.limits import MAX_CATEGORIES

FEW_CLASSES = 10
MAX_CHOSEN_CATEGORIES = 1_000_000  # in a column that is declared to hold them, or given as such
# Too short to be sure of in general, but these are never meant otherwise in another case.
SHORT_WORDS = {"no", "ok", "on", "off", "odd", "all", "si", "sí", "ja", "да"}
INITIALS = ({"y", "n"}, {"t", "f"}, {"m", "f"})


class Tally:
    """How often each value of a column is met, counting different spellings as one value."""

    def __init__(self, likeness: Likeness = Likeness.LOOSE, most: int = MAX_CATEGORIES) -> None:
        self.likeness, self.most = likeness, most
        self.spellings: dict[Key, Counter[Value]] = {}
        self.weights: dict[Key, float] = {}  # like `times`, with each row counted by its weight
        self.declared: set[Value] = set()
        self._keys: dict[tuple[type, Value], Key] = {}

    def add(self, column: Column, weights: Array | None = None) -> Tally:
        if column.declared and all(isinstance(word, str) for word in column.words or ()):
            self.likeness = Likeness.EXACT
            self.declared.update(column.words or ())
        values, counts = column.counted()
        totals = counts if weights is None else column.counted(weights)[1]
        for value, times, total in zip(values, counts.tolist(), totals.tolist(), strict=True):
            if self.is_full:
                break
            if times:
                if (key := self._keys.get((type(value), value))) is None:
                    key = self._keys[type(value), value] = self.likeness.key(value)
                if key not in self.spellings:
                    self.spellings[key], self.weights[key] = Counter(), 0
                self.spellings[key][value] += times
                self.weights[key] += total
        return self

    def __len__(self) -> int:
        return len(self.spellings)

    @property
    def is_full(self) -> bool:
        """Whether there are too many values. The counts are then incomplete."""
        return len(self.spellings) > self.most

    def times(self, key: Key) -> int:
        return self.spellings[key].total()

    def usual(self, key: Key) -> Value:
        met = self.spellings[key]
        return min(met, key=lambda value: (-met[value], str(value)))

    def ordered(self) -> list[Key]:
        return in_order(self.spellings, loosely=self.likeness is not Likeness.LOOSE)

    def values(self) -> list[Value]:
        return [self.usual(key) for key in self.ordered()]

    def commonest(self) -> Value:
        return self.usual(max(self.ordered(), key=self.weights.__getitem__))

    def total(self) -> int:
        return sum(map(self.times, self.spellings))

    def has_numbers(self) -> bool:
        return float in map(type, self.spellings)

    def has_fractions(self) -> bool:
        return any(isinstance(key, float) and not key.is_integer() for key in self.spellings)

    def has_stray_word(self) -> bool:
        words = sum(self.times(key) for key in self.spellings if type(key) is str)
        return 0 < words <= min(2, self.total() / 10) and len(self) > 2

    def looks_like_classes(self) -> bool:
        """Whether the values are few, and repeat. In the tiniest tables they need not."""
        rows = self.total()
        most = max(4, min(FEW_CLASSES, 0.75 * rows), min(rows / 2, 5 * rows**0.5))
        return len(self) <= most and not self.has_fractions()

    def merged(self) -> list[list[str]]:
        """The spellings of each value that has several."""
        several = in_order(key for key, met in self.spellings.items() if len(met) > 1)
        return [sorted(map(str, self.spellings[key])) for key in several]

    def doubtful(self) -> list[str] | None:
        """Spellings that were taken as one, though their case may be what tells them apart."""
        if any(self.spellings.keys() <= initials for initials in INITIALS):
            return None
        return next((met for met in self.merged() if not _one_word_in_any_case(met)), None)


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
