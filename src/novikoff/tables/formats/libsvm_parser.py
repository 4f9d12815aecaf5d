"""Lines of `label index:value ...` to arrays. Large files run this same code compiled.

No well-kept library reads the format quickly, which is why this one parser is ours.
"""

from fractions import Fraction
from typing import Any

import numpy as np

from novikoff.engine.jit import compiled, inlined
from novikoff.features.table import EXACT_WHOLE
from novikoff.util.limits import MAX_INDEX

SPACE, HASH, PLUS, MINUS, POINT, ZERO, NINE, COLON, QUERY, LETTER_E, LETTER_Q = b" #+-.09:?eq"
BAD_LABEL, BAD_PAIR, BAD_VALUE, REPEATED, TOO_WIDE = range(1, 6)

FORWARD = 2**62 - 1  # shows the compiler that no index counts from the end, which doubles the speed
EXACT_POWER = 22  # 1e22 is the last power of ten that a float holds exactly
FULL = 10**17  # one more digit still fits in 64 bits
REACH = 60
SPLIT = 2.0**27 + 1
# Powers of ten from -REACH to REACH: the nearest float, and what that is short by.
_POWERS = [Fraction(10) ** power for power in range(-REACH, REACH + 1)]
TENS = np.array([float(power) for power in _POWERS])
TENS_REST = np.array([float(power - Fraction(float(power))) for power in _POWERS])


@inlined
def _halves(value: float) -> tuple[float, float]:
    scaled = SPLIT * value
    high = scaled - (scaled - value)
    return high, value - high


@inlined
def _long_number(digits: int, beyond: float, power: int) -> float:
    """(digits + beyond) * 10**power, rounded correctly; NaN in the rare case that is in doubt.

    The product is taken to twice a float's precision, by Dekker's method.
    """
    if abs(power) > REACH:
        return np.nan
    high, ten = float(digits), TENS[power + REACH]
    low = float(digits - int(high)) + beyond
    product = high * ten
    (a, b), (c, d) = _halves(high), _halves(ten)
    rest = ((a * c - product) + a * d + b * c) + b * d
    rest += high * TENS_REST[power + REACH] + low * ten
    doubt = product * 1e-27
    value = product + (rest + doubt)
    return value if value == product + (rest - doubt) else np.nan


@inlined
def _number(text: Any, at: int) -> tuple[float, int]:
    """The number at `at` and where it ends, which is -1 if there is none."""
    negative = text[at & FORWARD] == MINUS
    at += negative or text[at & FORWARD] == PLUS
    start, digits, power = at, 0, 0
    beyond, unit = 0.0, 1.0
    while ZERO <= text[at & FORWARD] <= NINE:
        if digits < FULL:
            digits = digits * 10 + (text[at & FORWARD] - ZERO)
        else:
            unit *= 0.1
            beyond += unit * (text[at & FORWARD] - ZERO)
            power += 1
        at += 1
    if text[at & FORWARD] == POINT:
        at += 1
        start += 1
        while ZERO <= text[at & FORWARD] <= NINE:
            if digits < FULL:
                digits = digits * 10 + (text[at & FORWARD] - ZERO)
                power -= 1
            else:
                unit *= 0.1
                beyond += unit * (text[at & FORWARD] - ZERO)
            at += 1
    if at == start:
        return 0.0, -1
    if text[at & FORWARD] > SPACE:
        if text[at & FORWARD] | SPACE == LETTER_E:
            sign = -1 if text[at + 1] == MINUS else 1
            exponent, end = _whole(text, at + 1 + (sign < 0 or text[at + 1] == PLUS))
            if exponent < 0:
                return 0.0, -1
            at, power = end, power + sign * exponent
        if text[at & FORWARD] > SPACE and text[at & FORWARD] != HASH:
            return 0.0, -1
    if digits > EXACT_WHOLE or abs(power) > EXACT_POWER:
        value = _long_number(digits, beyond, power)
    elif power < 0:
        value = digits / TENS[REACH - power]
    else:
        value = digits * TENS[REACH + power]
    return -value if negative else value, at


@inlined
def _whole(text: Any, at: int) -> tuple[int, int]:
    """The digits at `at`, or -1, and where they end. Huge numbers stay huge but do not overflow."""
    start, value = at, 0
    while ZERO <= text[at & FORWARD] <= NINE:
        if value < FULL:
            value = value * 10 + (text[at & FORWARD] - ZERO)
        at += 1
    return value if at > start else -1, at


@inlined
def _after_unknown_serial(text: Any, at: int, end: int) -> int:
    """A test row of a precomputed kernel begins with 0:?, which is passed over."""
    while at < end and text[at] <= SPACE:
        at += 1
    if at + 3 <= end and text[at] == ZERO and text[at + 1] == COLON and text[at + 2] == QUERY:
        return at + 3 * (text[at + 3] <= SPACE)
    return at


@compiled
def parse_lines(
    text: Any,
    ends: Any,
    skim: bool,
    lines: Any,
    labels: Any,
    starts: Any,
    indices: Any,
    values: Any,
) -> tuple[int, int, bool, int, int]:
    """Fill the arrays from the lines that end at `ends`. To `skim` takes first and last pairs only.

    Returns the number of rows, the number of values in doubt (left NaN for `float` to settle, or
    past 2^53), whether the indices rise along each line, a fault, and its place.
    """
    n_rows = n_values = n_doubts = 0
    rising = True
    for line in range(len(ends)):
        at, end = ends[line - 1] + 1 if line else 0, ends[line]
        while at < end and text[at & FORWARD] <= SPACE:
            at += 1
        if at == end or text[at & FORWARD] == HASH:
            continue
        label, after = _number(text, at)
        if after >= 0 and label == label:
            at = after
        elif text[_whole(text, at)[1]] == COLON:
            label = np.nan
        else:
            return n_rows, 0, rising, BAD_LABEL, at
        at, previous, may_skip = _after_unknown_serial(text, at, end), -1, skim
        while True:
            while at < end and text[at & FORWARD] <= SPACE:
                at += 1
            if at >= end or text[at & FORWARD] == HASH:
                break
            index, colon = _whole(text, at)
            if index < 0 or text[colon & FORWARD] != COLON:
                if (
                    previous >= 0
                    or text[at & FORWARD] != LETTER_Q
                    or text[min(at + 3, end)] != COLON
                ):
                    return n_rows, 0, rising, BAD_PAIR, at
                while text[at & FORWARD] > SPACE:  # qid:7 groups rows for ranking
                    at += 1
                continue
            if not previous < index <= MAX_INDEX:
                if index > MAX_INDEX:
                    return n_rows, 0, rising, TOO_WIDE, at
                rising = False
            value, after = _number(text, colon + 1)
            if after < 0:
                return n_rows, 0, rising, BAD_VALUE, at
            indices[n_values], values[n_values] = index, value
            n_values += 1
            n_doubts += not abs(value) < EXACT_WHOLE
            previous, at = index, after
            if may_skip:
                may_skip, last = False, end
                while last > at and text[last & FORWARD] <= SPACE:
                    last -= 1
                while last > at and text[last & FORWARD] > SPACE:
                    last -= 1
                at = last
        lines[n_rows], labels[n_rows] = line, label
        n_rows += 1
        starts[n_rows] = n_values
    return n_rows, n_doubts, rising, 0, 0
