"""Text as features: each word's count, weighted by its rarity (tf-idf). See docs/reading.md."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, count, repeat
from operator import add
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from novikoff.data.cells import as_text
from novikoff.data.preparation import LEAST_PAIR_ROWS, LOG_DIGITS, Input, rarities_of
from novikoff.data.source import Array, Matrix
from novikoff.features.table import Column
from novikoff.util.limits import MAX_WORDS

STEM = 5  # letters; a long word also counts towards them, which ties `activate` to `activation`
LONGEST_WORD = 40  # a longer one is cut
MOST_TIMES = 255  # that one word counts in one text
PAIRS_FROM = 5_000_000  # terms; pairs first met after so many are passed over, to bound memory

_SCRIPTS = ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar")
UNSPACED = r"[\w&&[{}]]".format("".join(rf"\p{{scx={script}}}" for script in _SCRIPTS))
TOKEN = rf"({UNSPACED}+)|([\w--{UNSPACED}]+|[\p{{Sc}}\p{{So}}])"
LONG_DIGITS = r"\d{5,}"  # longer than a year: a phone number, an account or a postcode
EMOJI_MARKS = r"[\ufe0e\ufe0f\u20e3]|(?<=[\p{So}\p{Sk}]\ufe0f?)\u200d"
# One pass over the bytes lowers their case and turns punctuation into spaces.
TO_WORDS = bytes(
    byte if byte > 127 else ord(c.lower() if (c := chr(byte)).isalnum() or c in "_$" else " ")
    for byte in range(256)
)
FIRST_BYTES = np.array([256**n - 1 for n in range(9)], np.uint64)  # masks
GOLDEN = 0x9E3779B97F4A7C15  # 2^64 over the golden ratio, whose multiples spread evenly
TIMES = np.append(0, 1 + np.log(np.arange(1, MOST_TIMES + 1)).round(LOG_DIGITS))


@cache
def _pattern(pattern: str) -> Any:
    """The standard `re` knows neither scripts nor the vowel signs of Hindi."""
    import regex

    return regex.compile(pattern, regex.V1)


def _terms(text: str, shapes: bool) -> list[str]:
    """The words and stems of some text with no space in it; or its characters and their pairs."""
    is_one_word = text.isascii() and text.isalnum()
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).lower()
        text = _pattern(EMOJI_MARKS).sub("", text) if shapes else text
    terms: list[str] = []
    for run, word in [("", text)] if is_one_word else _pattern(TOKEN).findall(text):
        if run:
            terms += chain(run, map(add, run, run[1:]))
            continue
        if shapes and len(word) >= STEM:
            word = _pattern(LONG_DIGITS).sub(lambda digits: "#" * len(digits[0]), word)
        terms += (word,) if len(word) < STEM else (word[:LONGEST_WORD], word[:STEM] + "*")
    return terms


class Terms(NamedTuple):
    """Texts as their terms, in order. A term may have several numbers."""

    names: list[str]
    numbers: Array  # positions in `names`
    starts: Array  # where each text begins among the numbers
    is_word: Array  # for each name: whether it can be half of a pair, as a stem cannot

    @classmethod
    def of(cls, column: Column, shapes: bool) -> "Terms":
        """Each different cell is split once, however often the column is looked at."""
        column = column.coded()
        if shapes not in column.cache:
            column.cache[shapes] = _split([*(column.cells or ()), ""], shapes)
        terms = column.cache[shapes]
        places, starts = _ranges(terms.starts[:-1][column.values], terms.starts[1:][column.values])
        return terms._replace(numbers=terms.numbers[places], starts=starts)

    def rows(self) -> Array:
        """The text that each of the numbers is in."""
        return np.repeat(np.arange(len(self.starts) - 1), self.starts[1:] - self.starts[:-1])

    def pairs(self, rows: Array) -> tuple[Array, Array, Array]:
        """The text, the first word and the second word of each pair of neighbours."""
        at = self.is_word.take(self.numbers).nonzero()[0]
        rows, words = rows.take(at), self.numbers.take(at)
        at = (rows[1:] == rows[:-1]).nonzero()[0]
        return rows.take(at), words.take(at), words.take(at + 1)


def _pieces(text: bytes) -> tuple[list[bytes], Array]:
    """The different pieces between spaces, and which of them stands in each place.

    Nearly all fit in 8 bytes, and are compared as numbers. The others are numbered one by one.
    """
    text = b" " + text + b" " * 8
    is_space = np.frombuffer(text, np.uint8) == ord(" ")
    starts, stops = ((is_space[1:] != is_space[:-1]).nonzero()[0] + 1).reshape(-1, 2).T
    keys = np.ndarray(len(text) - 7, "<u8", text, strides=1)[starts]
    keys &= FIRST_BYTES.take(lengths := stops - starts, mode="clip")
    long: dict[bytes, int] = defaultdict(count().__next__)
    at = (lengths > 8).nonzero()[0]
    # A piece never starts with a zero byte, as these keys do.
    keys[at] = [
        long[text[a:b]] << 8 for a, b in zip(starts[at].tolist(), stops[at].tolist(), strict=True)
    ]
    different = _runs(keys.copy())[0]
    pieces = different.view("S8").astype(object)
    pieces[different & 255 == 0] = np.array([*long], object)
    return pieces.tolist(), _Keys(different).find(keys)[1]


def _split(cells: Sequence[Any], shapes: bool) -> Terms:
    """All the texts are cut at spaces in one go, which leaves few different pieces to look into."""
    texts = [(c if type(c) is str else as_text(c)).encode("utf-8", "replace") for c in cells]
    # No UTF-8 has this byte, so it can mark the end of each text.
    pieces, codes = _pieces(b" \xff ".join([*texts, b""]).translate(TO_WORDS))
    names: list[str] = []
    stops, no_words = [0], []
    for piece in pieces:
        if len(piece) < STEM and piece.isalnum():
            names.append(piece.decode())
        elif piece.isalpha():  # nearly all pieces are of these two kinds
            word = piece.decode()
            no_words.append(len(names) + 1)
            names += word[:LONGEST_WORD], word[:STEM] + "*"
        elif piece != b"\xff":
            for name in _terms(piece.decode(), shapes):
                if name[-1] == "*" or (not name.isascii() and _pattern(UNSPACED).match(name)):
                    no_words.append(len(names))
                names.append(name)
        stops.append(len(names))
    edges, is_word = np.array(stops), np.ones(len(names), bool)
    is_word[no_words] = False
    numbers, starts = _ranges(edges.take(codes), edges[1:].take(codes))
    starts = starts[np.append(0, (codes == pieces.index(b"\xff")).nonzero()[0])]
    return Terms(names, numbers.astype(np.int32), starts, is_word)


def _ranges(firsts: Array, stops: Array) -> tuple[Array, Array]:
    """The numbers from each first to its stop, end to end; and where each range starts."""
    starts = np.zeros(len(firsts) + 1, np.int64)
    (lengths := stops - firsts).cumsum(out=starts[1:])
    return np.arange(starts[-1]) + (firsts - starts[:-1]).repeat(lengths), starts


def _runs(keys: Array) -> tuple[Array, Array]:
    """The different keys in order, and how often each comes. The keys are sorted in place."""
    keys.sort()
    edges = np.ones(len(keys) + 1, bool)
    np.not_equal(keys[1:], keys[:-1], out=edges[1:-1])
    ends = np.flatnonzero(edges)
    return keys[ends[:-1]], ends[1:] - ends[:-1]


class _Keys:
    """Sorted 64-bit keys, with a hash table that spares most of the searches among them."""

    def __init__(self, known: Array) -> None:
        self.known, self.bits = known, len(known).bit_length() + 2  # few keys then share a slot
        self.table = np.full(1 << self.bits, -1, np.int32)
        self.table[self._slots(known)] = np.arange(len(known))

    def _slots(self, keys: Array) -> Array:
        return (keys.view(np.uint64) * GOLDEN >> 64 - self.bits).view(np.int64)

    def find(self, keys: Array) -> tuple[Array, Array]:
        """Which of the keys are known, and where."""
        places = self.table.take(self._slots(keys))
        at = (places >= 0).nonzero()[0]
        keys, places = keys.take(at), places.take(at).astype(np.intp)
        shared = (self.known.take(places) != keys).nonzero()[0]
        places[shared] = self.known.searchsorted(keys.take(shared))
        found = self.known.take(places, mode="clip") == keys
        return at[found], places[found]


class WordCounts:
    """How many rows of a text column have each word, and each pair of words."""

    def __init__(self, column: Input) -> None:
        self.column, self.n_rows, self.n_terms, self.n_wordless = column, 0.0, 0, 0
        self.numbers: dict[str, int] = defaultdict(count().__next__)
        self.pairs = np.zeros(0, np.int64)  # sorted, with a word's number in each half
        self.rows, self.pair_rows = np.zeros((2, 0))
        self.known = set(column.words or ())

    def add(self, cells: Column, weights: Array | None) -> None:
        terms = Terms.of(cells, self.column.pairs)
        rows, n_texts = terms.rows(), len(cells.values)
        weights = np.ones(n_texts) if weights is None else weights

        def rows_with(rows: Array, items: Array, n_items: int) -> Array:
            different = _runs(rows << 32 | items)[0]
            return np.bincount(different & 0xFFFFFFFF, weights[different >> 32], n_items)

        numbers = np.fromiter(map(self.numbers.__getitem__, terms.names), np.int64)
        self.rows = np.pad(self.rows, (0, len(self.numbers) - len(self.rows)))
        self.rows += rows_with(rows, numbers[terms.numbers], len(self.rows))
        useful = np.array([not self.known or name in self.known for name in terms.names], bool)
        self.n_wordless += int((np.bincount(rows, useful[terms.numbers], n_texts) == 0).sum())
        if self.column.pairs:
            rows, first, second = terms.pairs(rows)
            keys, which = np.unique(numbers[first] << 32 | numbers[second], return_inverse=True)
            early = np.zeros(len(keys), bool)
            early[which[self.n_terms + terms.starts[rows] < PAIRS_FROM]] = True
            early[_Keys(self.pairs).find(keys)[0]] = False
            places = np.searchsorted(self.pairs, keys[early])
            self.pairs = np.insert(self.pairs, places, keys[early])
            self.pair_rows = np.insert(self.pair_rows, places, 0)
            found, places = _Keys(self.pairs).find(keys)
            self.pair_rows[places] += rows_with(rows, which, len(keys))[found]
        self.n_rows += weights.sum()
        self.n_terms += len(terms.numbers)

    def counts(self) -> dict[str, float]:
        """The rows that have each word, and each pair that is worth keeping."""
        names = list(self.numbers)
        found = {name: n for name, n in zip(names, self.rows.tolist(), strict=True) if n}
        # Only the commonest pairs can be kept, so millions of others need not be spelt out.
        common = np.flatnonzero(self.pair_rows >= LEAST_PAIR_ROWS)
        most = 2 * MAX_WORDS + len(self.known)
        if len(common) > most:
            common = common[self.pair_rows[common] > np.sort(self.pair_rows[common])[-most]]
        for key, n in zip(
            self.pairs[common].tolist(), self.pair_rows[common].tolist(), strict=True
        ):
            first, second = names[key >> 32], names[key & 0xFFFFFFFF]
            if not (first.isdigit() and second.isdigit()):  # they may spell a phone number
                found[f"{first} {second}"] = n
        return found

    def fitted(self) -> Input:
        """The column with these words, or with those of them that it did not have."""
        rows, old = self.counts(), self.column
        words = sorted(rows.keys() - self.known)
        if len(words) > MAX_WORDS:  # the sort is stable, so ties go by the alphabet
            words = sorted(sorted(words, key=lambda word: (-rows[word], " " in word))[:MAX_WORDS])
        # The rarest word of a model tells how many rows it has seen.
        n_rows = self.n_rows + (2 * np.exp(max(old.rarities) - 1) - 1 if old.rarities else 0)
        rarities = rarities_of(n_rows, np.array([rows[word] for word in words]))
        return replace(
            old, words=(*(old.words or ()), *words), rarities=(*(old.rarities or ()), *rarities)
        )


class Vocabulary:
    """Turns texts into a model's features."""

    def __init__(self, column: Input) -> None:
        self.shapes, self.rarities = column.pairs, np.array(column.rarities, float)
        self.places = {word: at for at, word in enumerate(column.words or ())}
        halves = [word.partition(" ") for word in column.words or ()]
        first, second = (self._places([parts[at] for parts in halves]) for at in (0, 2))
        keys = first << 32 | second  # which is negative unless both halves are words of the model
        places = np.flatnonzero(keys >= 0)
        self.pair_places = places[keys[places].argsort()]
        self.pairs = _Keys(keys[self.pair_places])

    def _places(self, names: list[str]) -> Array:
        """Each one's feature, or -1."""
        return np.fromiter(map(self.places.get, names, repeat(-1)), np.int64, len(names))

    def rows(self, column: Column) -> Matrix:
        """Each of length 1, or all zero."""
        terms, n_texts = Terms.of(column, self.shapes), len(column.values)
        places = self._places(terms.names)
        rows = terms.rows()
        keys = rows << 32 | places.take(terms.numbers)  # which is -1 for an unknown word
        rows, first, second = terms.pairs(rows)
        found, pairs = self.pairs.find(places.take(first) << 32 | places.take(second))
        pairs = rows.take(found) << 32 | self.pair_places.take(pairs)
        keys, times = _runs(np.concatenate([keys[keys >= 0], pairs]))
        rows, features = keys >> 32, keys.astype(np.int32)
        values = self.rarities.take(features) * TIMES.take(times, mode="clip")
        values /= np.sqrt(np.bincount(rows, values * values)).take(rows)
        starts = np.searchsorted(rows, np.arange(n_texts + 1)).astype(np.int32)
        X = csr_array((values.astype(np.float32), features, starts), (n_texts, len(self.rarities)))
        X.has_canonical_format = True
        return X
