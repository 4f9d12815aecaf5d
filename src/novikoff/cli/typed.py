"""Numbers typed on the command line: those of --points, --init and --target-line."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from novikoff.data.source import Array
from novikoff.errors import InputError
from novikoff.util.language import _
from novikoff.util.wording import quoted

EXAMPLE = '--points "(3,3) +1; (4,3) +1; (1,1) -1"'
POINTS_FILE = "points"  # the name that results give to typed points

# What a Chinese keyboard types, or a typeset book holds. NFKC would also turn 2² into 22.
FULL_WIDTH = {code: code - ord("！") + ord("!") for code in range(ord("！"), ord("～") + 1)}
PLAIN = FULL_WIDTH | str.maketrans("−–—、[]【】\n", "---,()();")

DECIMAL = r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
NUMBER = re.compile(rf"([+-]?{DECIMAL})(?:/({DECIMAL}))?", re.ASCII)
WHOLE = re.compile(r"[+-]?\d{1,19}", re.ASCII)
# Coordinates in brackets, perhaps transposed as in the book, then the label if there is one.
POINT = re.compile(r"\(([^();]*)\)(?:\^T|ᵀ)?(?:[\s:,=→]|->)*([^\s();,]*)[\s;,]*")


def parse_points(text: str) -> tuple[Array, Array | None]:
    """The coordinates, and the labels if they were given."""
    text = text.translate(PLAIN).strip().lstrip("; \t\r").removesuffix("。")
    rows: list[list[float]] = []
    labels, at = [], 0
    while at < len(text) or not rows:
        if not (found := POINT.match(text, at)):
            message = _("--points cannot be read from {text} on. Write, for example, {example}")
            raise InputError(message.format(text=quoted(text[at:]), example=EXAMPLE))
        rows.append(_numbers(found[1], "--points"))
        labels.append(found[2])
        at = found.end()
        if len(rows[-1]) != len(rows[0]):
            message = _("In --points, point {n} has {count} coordinates, but point 1 has {first}.")
            raise InputError(message.format(n=len(rows), count=len(rows[-1]), first=len(rows[0])))
    if (X := np.array(rows)).tolist() != rows:
        raise InputError(_("Beside decimals, --points would round whole numbers of this size."))
    if not any(labels):
        return X, None
    if not all(labels):
        raise InputError(_("In --points, point {n} has no label.").format(n=labels.index("") + 1))
    return X, np.array([{"+": "+1", "-": "-1"}.get(label, label) for label in labels])


@contextmanager
def points_file(text: str, labelled: bool) -> Iterator[Path]:
    """The points as a file of named arrays, which every command reads without a guess."""
    X, y = parse_points(text)
    if y is None and labelled:
        message = _("Each of the --points needs a label. Write, for example, {example}")
        raise InputError(message.format(example=EXAMPLE))
    with TemporaryDirectory() as folder:
        with (path := Path(folder, POINTS_FILE)).open("wb") as file:
            arrays: dict[str, Any] = {"X": X} if y is None else {"X": X, "y": y}
            np.savez(file, **arrays)
        yield path


def parse_start(text: str, n_features: int, n_classes: int, fit_intercept: bool) -> Array:
    """(w, b) for each hyperplane."""
    lines = [_numbers(line, "--init") for line in text.translate(PLAIN).strip("; ").split(";")]
    if not fit_intercept:
        lines = [[*line, 0] if len(line) == n_features else line for line in lines]
    if any(len(line) != n_features + 1 for line in lines):
        message = _(
            "--init is zeros, random, or {count} numbers for this data: a weight for each "
            "feature, then the bias."
        )
        raise InputError(message.format(count=n_features + 1))
    if n_classes == 2 and len(lines) > 1:
        raise InputError(_("Two classes need only one hyperplane: leave the ; out of --init."))
    if n_classes > 2 and len(lines) != n_classes:
        message = _("With {n} classes, --init needs a start for each, with ; between them.")
        raise InputError(message.format(n=n_classes))
    start = np.array(lines, np.float64)
    if not fit_intercept and start[:, -1].any():
        raise InputError(_("With --no-intercept, the bias in --init must be 0."))
    return start


def parse_line(text: str) -> Array:
    """The w and b of --target-line."""
    return np.array(_numbers(text.translate(PLAIN), "--target-line"), np.float64)


def _numbers(text: str, flag: str) -> list[float]:
    """Separated by commas or, if there are none, by spaces. Whole numbers keep every digit."""
    text = re.sub("[()]", " ", text)
    numbers: list[float] = []
    for word in map(str.strip, text.split(",") if "," in text else text.split() or [""]):
        if WHOLE.fullmatch(word) and abs(int(word)) < 2**63:
            numbers.append(int(word))
            continue
        found = NUMBER.fullmatch(word)
        below = float(found[2] or 1) if found else 0.0
        if not (found and below and math.isfinite(value := float(found[1]) / below)):
            message = _("{flag} holds {text} where a number should be.")
            raise InputError(message.format(flag=flag, text=quoted(word)))
        numbers.append(value)
    return numbers
