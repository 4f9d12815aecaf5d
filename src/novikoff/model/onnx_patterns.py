"""Patterns that match, in an ONNX runtime, the cells that `predict` takes for a category.

With exact matching, a graph would score 2,480 of the 8,124 UCI mushrooms otherwise than the model
does, since their "?" is a gap. It would also take "yes " or a full-width "Ｙｅｓ" for an unknown
category. ONNX has no operator that normalises Unicode, so each pattern lists every way to write
each letter.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from functools import cache

import numpy as np

from novikoff.data.cells import MISSING, STOPS, TRUTHS, Likeness, as_code, key, tidy
from novikoff.data.preparation import Input, Preparation

SPACE = r"[\s\pZ\x0b\x1c-\x1f\x85]"
CURRENCY = "[$€£¥￥₹]"
LAST_VARIANT = 0x2FA1D  # no later character is another form of anything
LONGEST_LIGATURE = 4  # letters that one character stands for, but for a few Arabic phrases


def category_patterns(preparation: Preparation, column: Input) -> list[str]:
    """One for each of the column's features. A missing cell matches the category that fills it."""
    known = preparation.known(column.name, categories := column.categories or ())
    usual = preparation.na is None
    marks = sorted(MISSING - {*map(key, categories)}) if usual else ["", *(preparation.na or ())]
    gaps = [_spellings(mark, folded=usual) for mark in marks]
    ways = [
        _ways(name, known.likeness, known.codes) + gaps * (name == column.fill)
        for name in categories
    ]
    return [
        f"{SPACE}*{_any_of(patterns)}{SPACE}*" for patterns in ways + [gaps] * column.flags_gaps
    ]


def _ways(category: str, likeness: Likeness, coded: bool) -> list[str]:
    value = likeness.key(category)
    if likeness is Likeness.EXACT:
        return ["".join(map(_escaped, category))]
    if coded and (code := as_code(category)):
        digits = code.removeprefix("-")
        signs = ["-"] if digits != code else ["", "+", "-"] if code == "0" else ["", "+"]
        ends = ["", ".", ".0"] if digits.isdigit() else [""]
        forms = [digits + end for end in ends] + [digits[1:]] * digits.startswith("0.")
        return [_spellings(sign + form, folded=True) for sign in signs for form in forms]
    if isinstance(value, str):
        may_stop = likeness.drops_stop and value[-1:].isalnum()
        stop = _any_of(_spellings(mark, folded=False) for mark in STOPS) + "?" if may_stop else ""
        return [_spellings(value, likeness.folds_case) + stop]
    ways = [_spellings(key(category), folded=True)]
    ways += [_spellings(word, folded=True) for word, truth in TRUTHS.items() if truth == value]
    if np.isfinite(value):
        sign = _spellings("-", False) if value < 0 else _spellings("+", False) + "?"
        number = _digits(Decimal(repr(abs(value))))
        ways.append(f"{sign}(?:{CURRENCY} ?)?{number}|{sign}{number} ?{CURRENCY}")
        ways.append(f"{sign}{_digits(Decimal(repr(abs(value))).scaleb(2))} ?%")
    return ways


def _digits(size: Decimal) -> str:
    """With any zeros at either end, and with or without marks between the thousands."""
    whole, _point, fraction = f"{size.normalize():,f}".partition(".")
    zero, point, digits = (f"(?:{_spellings(text, False)})" for text in ("0", ".", fraction))
    whole = "[, ']?".join(_spellings(group, False) for group in whole.lstrip("0").split(","))
    if not fraction:
        return f"{zero}*{whole or zero}(?:{point}{zero}*)?"
    return f"{zero}*{whole}(?:{point}|,){digits}{zero}*"


def _spellings(text: str, folded: bool) -> str:
    """Matches whatever has this text as its `key`, or else as its `tidy` form."""
    words = unicodedata.normalize("NFKD", text).split()
    return f"{SPACE}+".join(_letters(word, folded) for word in words)


@cache
def _letters(word: str, folded: bool) -> str:
    """The word's two halves, or a character such as ß that stands for letters from both."""
    variants = _variants(folded)
    if len(word) < 2:
        return word and f"[{_escaped(word)}{variants.get(word, '')}]"
    middle = len(word) // 2
    ways = [_letters(word[:middle], folded) + _letters(word[middle:], folded)]
    for start in range(max(0, middle - LONGEST_LIGATURE + 1), middle):
        for stop in range(middle + 1, min(len(word), start + LONGEST_LIGATURE) + 1):
            if one := variants.get(word[start:stop]):
                before, after = _letters(word[:start], folded), _letters(word[stop:], folded)
                ways.append(f"{before}[{one}]{after}")
    return _any_of(ways)


@cache
def _variants(folded: bool) -> dict[str, str]:
    """For plain letters, the single characters that stand for them."""
    found: defaultdict[str, str] = defaultdict(str)
    for character in map(chr, range(LAST_VARIANT + 1)):
        plain = unicodedata.normalize("NFKD", (key if folded else tidy)(character))
        if plain and plain != character:
            found[plain] += _escaped(character)
    return dict(found)


def _escaped(character: str) -> str:
    return character if character.isalnum() else rf"\x{{{ord(character):x}}}"


def _any_of(patterns: Iterable[str]) -> str:
    return f"(?:{'|'.join(patterns)})"
