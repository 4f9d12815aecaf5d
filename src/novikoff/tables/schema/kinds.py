"""What a column holds. Its kind follows from its own values, whatever stands beside it."""

import re
from collections.abc import Callable, Sequence
from enum import Enum, auto

from novikoff.data.cells import DAY_FIRST, NO_NUMBER, is_number, is_stray, key, parse
from novikoff.features.dates import DATE, days
from novikoff.tables.schema.profile import Profile
from novikoff.tables.schema.tally import Tally

MANY_VALUES = 20
SENTENCE = 5  # words, which no name has
SAMPLE = 200  # different values are enough to tell what a column's look like
OPEN_ENDED = re.compile(r"[<>≤≥]=? ?[\d.]+|[\d.]+ ?(?:\+|(?:or )?more|及?以[上下])|more|many")
QUANTITY = re.compile(
    r"[+-]?[$€£¥]?\d(?:[\d., ]*\d)? ?(?:[%$€£¥°]|[^\W\d])[^\d.]{0,4}[23.]?"
    r"|[a-z]{2,3}\.? -?\d[\d., ']*[.,]\d\d"  # as in USD 83.32: without cents it could be a code
)
UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


class Kind(Enum):
    NUMBERS = auto()
    DATES = auto()
    CATEGORIES = auto()
    TEXT = auto()
    NAMES = auto()  # a category for each row would make any table separable, even XOR
    EMPTY = auto()


def kind_of(profile: Profile, at: int) -> Kind:
    tally = profile.tallies.get(at)
    if tally is None or not (at in profile.worded or tally.declared):
        return Kind.NUMBERS if profile.sums.counts[at] else Kind.EMPTY
    if not tally.total():
        return Kind.EMPTY
    words = [
        text for text in tally.counts if text not in tally.gaps and is_stray(parse(text, None))
    ]
    sample = words[:: len(words) // SAMPLE + 1]
    if _share(sample, _is_date) > 0.8:
        return Kind.DATES
    if not tally.declared and _meant_as_numbers(tally, words, sample):
        return Kind.NUMBERS  # a word among them is then an error that names its cell
    n_values = len(tally if len(tally.counts) < SAMPLE else tally.counts)
    n_rows = max(tally.total(), sum(tally.weights.values()) - tally.n_missing())
    mostly_differ = 2 * n_values > n_rows
    if _are_texts(sample, n_values, mostly_differ, tally.is_full):
        return Kind.TEXT
    # In a small table, honest categories are met only once or twice.
    if n_values >= MANY_VALUES // 2:
        are_names = n_values > (0.5 if n_values >= MANY_VALUES else 0.8) * n_rows
    else:
        are_names = 3 <= n_values == max(n_rows, tally.n_rows)
    return Kind.NAMES if words and are_names else Kind.CATEGORIES


def _share(words: Sequence[str], test: Callable[[str], object]) -> float:
    return sum(bool(test(word)) for word in words) / max(len(words), 1)


def _is_date(word: str) -> bool:
    return DATE.fullmatch(key(word)) is not None and days(word, DAY_FIRST) is not None


def is_open_ended(tally: Tally) -> bool:
    """Whether the values are a few counts, and a repeated one such as `3+`."""
    if len(tally.counts) > MANY_VALUES:
        return False
    words = [text for text in tally.values() if is_stray(parse(text, None))]
    return 0 < len(words) < len(tally) and all(
        OPEN_ENDED.fullmatch(key(word)) and tally.counts[word] > 1 for word in words
    )


def _meant_as_numbers(tally: Tally, words: list[str], sample: list[str]) -> bool:
    n_words = sum(tally.counts[word] for word in words)
    n_dashes = sum(tally.counts[text] for text in NO_NUMBER - tally.gaps)
    n_numbers = tally.total() - n_words - n_dashes
    if is_open_ended(tally):
        return False
    if _share(sample, lambda word: is_number(word.strip("()[]{}'\"=$€£¥% "))) > 0.5:
        return True
    if _share(sample, lambda word: QUANTITY.fullmatch(key(word))) > 0.9:
        return n_numbers >= n_words or len(tally.counts) > min(10, tally.total() / 2)
    lettered = sum(word[0].isalpha() for word in words)
    are_codes = lettered > MANY_VALUES and 10 * n_words > n_numbers  # such as tickets
    return n_numbers >= n_words and not are_codes


def _are_texts(sample: list[str], n_values: int, mostly_differ: bool, too_many: bool) -> bool:
    """Sentences, unless they are a few that repeat; and phrases, unless they are proper names."""
    texts = [text[:1000] for text in sample]

    def each(is_word: Callable[[str], bool]) -> float:
        """How many words a value has on average. Two characters of Chinese count as one."""
        spaced = sum(is_word(word) for text in texts for word in UNSPACED.sub("", text).split())
        return (spaced + len(UNSPACED.findall("".join(texts))) / 2) / max(len(texts), 1)

    if each(bool) >= SENTENCE:
        return n_values >= (3 if mostly_differ else MANY_VALUES)
    phrases = each(bool) >= SENTENCE / 2 or each(lambda word: word[0].isalpha()) > 1.5
    proper = _share(texts, lambda text: text.istitle() or text.isupper()) > 0.5
    return phrases and not proper and n_values >= 3 and (mostly_differ or too_many)
