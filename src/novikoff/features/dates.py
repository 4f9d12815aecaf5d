"""Dates and times as days since 1970. A time alone is a fraction of a day."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from typing import Any

from novikoff.data.cells import DAY_FIRST, MONTH_FIRST, YEAR_FIRST, key, spelling
from novikoff.errors import InputError
from novikoff.util.language import _

_SHORT_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_MONTH = rf"{_SHORT_MONTH}[a-z]*\.?"
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|gmt)? ?(?:[+-]\d\d(?::?\d\d)?)?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|(?:\d\d?[-/]\d\d?[-/]|\d\d\.\d\d\.)\d\d"
    rf"|(?:19|20)\d\d[-/][01]\d|\d{{4}}年\d\d?月(?:\d\d?日)?|\d\d?[-. ]+{_MONTH}[-, ]+\d{{2,4}}"
    rf"|\d\d?月\d\d?日|\d\d?-{_SHORT_MONTH}|{_SHORT_MONTH}-\d\d|\d\d{_SHORT_MONTH}\d{{4}}"
    rf"|{_MONTH}[- ](?:\d\d?(?:st|nd|rd|th)?,? )?\d{{4}}"
)
DATE = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>{_DAY})(?:[t, ]+(?P<time>{_TIME}))?"
    rf"|(?:(?P<days>-?\d+) days?,? \+?)?(?P<clock>{_TIME})"
)
DAY_AND_MONTH = re.compile(r"(?:[^\W\d]+,? )?(\d\d?)([-/.])(\d\d?)[-/.]")
EPOCH, ONE_DAY = datetime(1970, 1, 1), timedelta(days=1)
LEAP_YEAR = datetime(2000, 1, 1)  # for a date with no year, which may be 29 February
EITHER = "either"


def days(cell: Any, order: str) -> float | None:
    """The days since 1970 that a cell stands for, if it is a date, a time or a duration."""
    if type(cell) is datetime:
        return _days_since(cell)
    text = cell.strip() if type(cell) is str else spelling(cell)
    try:
        return _days_since(datetime.fromisoformat(text))
    except ValueError:
        found = DATE.fullmatch(key(text))
    if found is None:
        return None
    try:
        day = _day(found["day"], order == DAY_FIRST) if found["day"] else int(found["days"] or 0)
        return day + _time(found["time"] or found["clock"] or "0:00")
    except (ValueError, OverflowError):
        return None


def _days_since(moment: datetime) -> float:
    """A time with no zone is taken as UTC, so that the result is the same on every machine."""
    return (moment - (EPOCH if moment.tzinfo is None else EPOCH.replace(tzinfo=UTC))) / ONE_DAY


@lru_cache(1 << 15)
def _day(text: str, day_first: bool) -> float:
    text = re.sub("[年月]", "-", text.rstrip("月日"))
    day_first = day_first and DAY_AND_MONTH.match(text) is not None
    return _days_since(_parser().parse(text, LEAP_YEAR, dayfirst=day_first))


@lru_cache(1 << 17)  # more than the seconds of a day
def _time(text: str) -> float:
    if re.fullmatch(r"[\d:.]+", text):  # a duration may have more than 24 hours
        return sum(float(part) / 60**at for at, part in enumerate(text.split(":"))) / 24
    return _days_since(_parser().parse(re.sub("utc|gmt|z$", "", text).upper(), EPOCH))


@cache
def _parser() -> Any:
    from dateutil.parser import parser, parserinfo

    class FixedCentury(parserinfo):
        def convertyear(self, year: int, century_specified: bool = False) -> int:
            """As `strptime` does. dateutil's own choice would change with today's date."""
            return year if year >= 100 else year + (1900 if year >= 69 else 2000)

    return parser(FixedCentury())


def orders_shown(cells: Iterable[Any]) -> set[str]:
    """What dates such as 31/01/2024 show of the order of day and month."""
    shown = set()
    for start in {cell.lstrip()[:16].partition(":")[0] for cell in cells if isinstance(cell, str)}:
        if found := DAY_AND_MONTH.match(start):
            first, second = int(found[1]), int(found[3])
            if second > 12:
                shown.add(MONTH_FIRST)
            elif first > 12:
                shown.add(DAY_FIRST)
            elif first != second:
                shown.add("dotted" if found[2] == "." else EITHER)
    return shown


def date_order(shown: set[str], column: str, day_first: bool | None, usual: str) -> str:
    """The order that the cells show; or else the user's, or else the `usual` one of a model."""
    if len(sure := shown & {DAY_FIRST, MONTH_FIRST}) > 1:
        message = _("{column} has some dates with the day first and some with the month first.")
        raise InputError(message.format(column=column))
    if sure:
        return sure.pop()
    if day_first is not None:
        return DAY_FIRST if day_first else MONTH_FIRST
    if usual != YEAR_FIRST or not shown:
        return usual
    if EITHER not in shown:
        return DAY_FIRST  # no country puts the month first with dots
    message = _(
        "The dates in {column} could have the day or the month first. "
        "Give --day-first or --month-first, or write them as 2024-01-31."
    )
    raise InputError(message.format(column=column))
