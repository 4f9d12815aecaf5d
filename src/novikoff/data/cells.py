"""What one cell means: a number, a truth value, a word, or nothing."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from enum import Enum
from functools import lru_cache
from typing import Any, TypeAlias

Value: TypeAlias = float | bool | str
Key: TypeAlias = float | str

MISSING = {
    *("", "?", "na", "n/a", "n.a.", "nan", "null", "<na>", "\\n"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
    *("#nv", "#wert!", "#bezug!", "#zahl!", "#n/d", "#n/b", "#valeur!", "#¡valor!", "#¡div/0!"),
}
# Among numbers these mean nothing. Among words they may be a category or a label.
NO_NUMBER = MISSING | {"-", "--", "—", "–", ".", "none", "missing"}
LONGEST_MARK = max(map(len, NO_NUMBER))
STOPS = (".", "。")
TRUTHS = {"true": True, "false": False}
DATE_ORDERS = YEAR_FIRST, DAY_FIRST, MONTH_FIRST = "year first", "day first", "month first"


def _number_pattern(mark: str, grouping: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{grouping} '’]\d{{3}})+"
    if grouping == ",":
        grouped += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # lakhs and crores
    digits = rf"(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
    return re.compile(rf"[+-]?(?:{digits}(?:e[+-]?\d+)?|inf|infinity)")


NUMBER = {"point": _number_pattern(".", ","), "comma": _number_pattern(",", ".")}
TO_PLAIN = {"point": str.maketrans("", "", ", '’"), "comma": str.maketrans(",", ".", ". '’")}
EN_DASH_AS_MINUS = re.compile(r"^\s*–(?=[\d.,])")
PLAIN = re.compile(r"-?[0-9]+(\.[0-9]*)?")
NUMERAL = re.compile(r"([+-]?)(?=\.?[0-9])([0-9]*)(?:\.([0-9]*)|(e[0-9]+))?")
CURRENCY = r"(?:(?:[acrs]|us|ca|au|nz|hk|nt|mx)?\$|[€£¥₹])"
ACCOUNTING_NEGATIVE = re.compile(rf"(?:{CURRENCY} ?)?\((?:{CURRENCY} ?)?([\d.,]+)\)|([\d.,]+)-")
MONEY = re.compile(rf"([+-]?)(?:{CURRENCY} ?(-?[\d.,]+)|([\d., ]*\d) ?[$€£¥₹])")
PERCENTAGE = re.compile(r"([+-]?[\d.,]+) ?%")


def tidy(text: str) -> str:
    """Equal for texts that differ only in spacing or the width of their letters."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
        text = EN_DASH_AS_MINUS.sub("-", text)
        text = text.replace("\u200b", "").replace("\ufeff", "")
    return " ".join(text.replace("\0", "").split())


def key(text: str) -> str:
    """Like `tidy`, whatever the case."""
    return tidy(text).casefold()


def name_key(name: str) -> str:
    """Equal for `Sepal Length`, `sepal_length` and `sepal.length`."""
    return re.sub(r"[\s_.]|(?<=\w)-(?=[^\W\d])", "", key(name))


def as_number(folded: str, decimal: str) -> float | None:
    """The number that a `key` spells, if it spells one."""
    folded = folded.removesuffix(";")  # as a row ends in MATLAB
    if money := MONEY.fullmatch(folded):
        folded = money[1] + (money[2] or money[3])
    elif percentage := PERCENTAGE.fullmatch(folded):
        folded = percentage[1] + "e-2"  # the value that a spreadsheet holds
    elif negative := ACCOUNTING_NEGATIVE.fullmatch(folded):
        folded = "-" + (negative[1] or negative[2])
    if NUMBER[decimal].fullmatch(folded):
        return float(folded.translate(TO_PLAIN[decimal]))
    return None


def parse(cell: Any, decimal: str | None = "point") -> Value | None:
    """A cell's value. With no `decimal` mark known, a number with a comma in it stays a word."""
    if cell is None or isinstance(cell, bool):
        return cell
    if isinstance(cell, int | float):
        return float(cell) if cell == cell else None
    text = as_text(cell)
    if PLAIN.fullmatch(text) and (decimal != "comma" or "." not in text):
        return float(text)
    folded = key(text)
    if folded in MISSING:
        return None
    if folded in TRUTHS:
        return TRUTHS[folded]
    number = as_number(folded, decimal or "point") if decimal or "," not in folded else None
    return text if number is None else number


@lru_cache(4096, typed=True)
def is_number(cell: Any) -> bool:
    """Whether the cell is a number with either decimal mark."""
    return any(isinstance(parse(cell, mark), float | bool) for mark in NUMBER)


def is_stray(value: Any) -> bool:
    """Whether a parsed cell could not stand in a column of numbers."""
    return isinstance(value, str) and (len(value) > LONGEST_MARK or key(value) not in NO_NUMBER)


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def decimal_mark(cells: Iterable[Any]) -> str | None:
    """The mark that most numbers can only be read with; None if, like 1,234, none of them tells."""
    votes = dict.fromkeys(NUMBER, 0)
    for cell in cells:
        if max(votes.values()) > 20:
            break
        if isinstance(cell, str) and ("," in cell or "." in cell):
            fitting = [mark for mark in NUMBER if as_number(key(cell), mark) is not None]
            if len(fitting) == 1:
                votes[fitting[0]] += 1
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def spelling(value: Any) -> str:
    """A value as text, with whole numbers written without a point."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        return str(int(value))
    return str(value)


def as_text(cell: Any, decimal: str | None = None) -> str:
    """A cell as a category or a label. Numbers lose the marks that depend on the file."""
    if not isinstance(cell, str):
        return "" if (text := spelling(cell)) in ("None", "nan", "NaT", "<NA>") else text
    text = cell.strip()
    marked = decimal and ("," in text or (decimal == "comma" and "." in text))
    if marked and type(number := parse(text, decimal)) is float:
        plain = text.replace(",", ".")
        return plain if decimal == "comma" and "." not in text else spelling(number)
    return text


class GapMarks:
    """The marks of a missing cell: the usual ones, or else those that the user has `given`."""

    def __init__(self, given: Sequence[str] | None) -> None:
        self.given = given
        self.numbers = [number for mark in given or () if type(number := parse(mark)) is float]

    def __contains__(self, text: str) -> bool:
        if self.given is None:
            return len(text) <= LONGEST_MARK and key(text) in MISSING
        is_number = bool(self.numbers) and type(number := parse(text)) is float
        return not text or tidy(text) in self.given or (is_number and number in self.numbers)


class Code(str):
    """A numeral whose every digit counts: the version `1.10` is not `1.1`, nor is `01` `1`."""

    __slots__ = ()


def as_code(cell: Any) -> Code | None:
    """A numeral without what never tells codes apart: a `+`, a `.0`, or the 0 of `0.5`."""
    if (found := NUMERAL.fullmatch(key(spelling(cell)))) is None:
        return None
    sign, whole, fraction, exponent = found.groups("")
    digits = (whole or "0") + ("" if fraction in ("", "0") else f".{fraction}") + exponent
    return Code("-" + digits if sign == "-" and digits != "0" else digits)


def has_codes(values: Iterable[Any]) -> bool:
    """Whether two of the values are different codes for one number."""
    codes = {code for value in values if (code := as_code(value))}
    return len({*map(float, codes)}) < len(codes)


class Likeness(Enum):
    """Which spellings are one value. All but `EXACT` take `1`, `1.0` and `+1` as one."""

    LOOSE = "whatever their case, spacing, width or closing full stop"
    STOPPED = "as LOOSE, but `red.` is not `red`"
    CASED = "as LOOSE, but `Red` is not `red`"
    TIDY = "whatever their spacing or width"
    EXACT = "letter for letter"

    @property
    def folds_case(self) -> bool:
        return self in (Likeness.LOOSE, Likeness.STOPPED)

    @property
    def drops_stop(self) -> bool:
        return self in (Likeness.LOOSE, Likeness.CASED)

    def key(self, value: Any) -> Key:
        if self is Likeness.EXACT:
            return spelling(value)
        parsed = parse(value, None)
        if parsed is not None and not isinstance(parsed, str):
            return float(parsed)
        text = key(str(value)) if self.folds_case else tidy(str(value))
        has_stop = text.endswith(STOPS) and text[-2:-1].isalnum()
        return text[:-1] if has_stop and self.drops_stop else text

    def coded_key(self, text: str) -> Key:
        """Like `key`, but `1.10` differs from `1.1`, and `01` from `1`."""
        found = self.key(text)
        return found if isinstance(found, str) else as_code(text) or as_code(found) or found


def value_key(value: Any) -> Key:
    """Equal for labels or categories that mean the same: `Yes` and `yes `, `1`, `1.0` and `+1`."""
    return Likeness.LOOSE.key(value)


class Lookup:
    """A model's categories or classes. Cells match them as loosely as still tells them apart.

    If they are `codes`, a numeral matches only one with the same digits.
    """

    def __init__(self, values: Sequence[Any], keep_case: bool = False, codes: bool = False) -> None:
        self.values, self.codes = values, codes or has_codes(values)
        texts = [*map(spelling, values)]
        self.spelt = {text: at for at, text in enumerate(texts)}
        for self.likeness in Likeness:
            if not (keep_case and self.likeness.folds_case):
                self._places = {self._key(text): at for at, text in enumerate(texts)}
                if len(self._places) == len(values):
                    break

    def _key(self, text: str) -> Key:
        return self.likeness.coded_key(text) if self.codes else self.likeness.key(text)

    def position(self, value: Any) -> int:
        """Where the value is among them, or -1."""
        at = self.spelt.get(text := spelling(value))
        return self._places.get(self._key(text), -1) if at is None else at
