"""The classes that a label has, and which of them each row is in."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from novikoff.data.cells import Likeness, Lookup, Value, as_code, spelling
from novikoff.data.dataset import UNKNOWN, UNLABELLED
from novikoff.data.preparation import Label
from novikoff.data.source import Array
from novikoff.errors import InputError
from novikoff.tables.prepare.tally import FEW_CLASSES, Tally
from novikoff.tables.read_options import comma_separated, several
from novikoff.tables.table import Column
from novikoff.util.language import _
from novikoff.util.wording import listed, quoted

# How a positive class and a negative one begin, where sorting would swap them.
SIGNS = {("+", "-"), ("正", "负"), ("正", "負"), ("阳", "阴")}


def label_fault(tally: Tally, chosen: bool) -> str | None:
    """Why a column cannot be the label. One `chosen` by the user gets the benefit of the doubt."""
    if not tally:
        return _("is empty")
    if len(tally) == 1:
        only = quoted(spelling(tally.values()[0]))
        return _("is {value} in every row: that is one class, not two").format(value=only)
    if any(isinstance(key, float) and math.isinf(key) for key in tally.spellings):
        return _("holds an infinity")
    repeats, few = len(tally) <= tally.total() / 2, len(tally) <= FEW_CLASSES
    tolerable = (repeats and few) if tally.has_fractions() else (repeats or few)
    if not tally.is_full and (tally.looks_like_classes() or (chosen and tolerable)):
        return None
    if tally.has_fractions():
        return _("is continuous: it has {n:,} different values").format(n=len(tally))
    return _("does not look like classes: it has {n:,} different values").format(n=len(tally))


def as_labels(values: Sequence[Value]) -> list[Label]:
    """Whole numbers as ints and truth values as bools, if all are; otherwise text."""
    if all(isinstance(value, bool) for value in values):
        return list(values)  # type: ignore[arg-type]
    if all(not isinstance(v, str) and float(v).is_integer() and abs(v) < 2**63 for v in values):
        return [int(value) for value in values]
    return [spelling(value) for value in values]


def wanted_labels(classes: Any) -> list[Any]:
    """What was given to --classes."""
    return comma_separated(classes) if isinstance(classes, str) else several(classes)


def find_classes(
    tally: Tally, positive: Any, only: Any
) -> tuple[list[Label], Label | None, tuple[Label, ...] | None]:
    """The classes in order, and the labels that `positive` and `only` stand for."""
    values = tally.values()
    known = Lookup(values, keep_case=tally.likeness is Likeness.CASED)

    def place(option: str, label: Any) -> int:
        if (at := known.position(label)) < 0:
            message = _("{option}: no row has the label {label}. There are {labels}.")
            found = listed([*map(spelling, values)], most=12)
            raise InputError(message.format(option=option, label=quoted(label), labels=found))
        return at

    wanted = sorted({place("--classes", label) for label in wanted_labels(only)})
    kept = wanted or list(range(len(values)))
    chosen = None if positive is None else place("--positive", positive)
    if len(kept) < 2:
        raise InputError(_("--classes needs two labels or more, as in --classes A,B."))
    if tuple(str(Likeness.LOOSE.key(values[at]))[:1] for at in kept) in SIGNS:
        kept.reverse()
    labels = as_labels([values[at] for at in kept])
    subset = None if only is None else tuple(labels)
    if chosen is None:
        return labels, None, subset
    first = labels[kept.index(chosen)]
    rest = [label for label in labels if label != first]
    return [rest[0], first] if len(rest) == 1 else [f"not {first}", str(first)], first, subset


def class_codes(
    label: Column, classes: Sequence[Any], positive: Label | None, keep_case: bool = False
) -> Array:
    """Each row's position in `classes`. Against the rest, any label but `positive` is the first."""
    other = 0 if positive is not None and classes[0] == f"not {positive}" else UNKNOWN
    known = Lookup(classes, keep_case)

    def code(value: Value) -> int:
        return other if (at := known.position(value)) < 0 else at

    return label.mapped(code, UNLABELLED, np.int32)


def is_among(label: Column, wanted: Sequence[Any], keep_case: bool) -> Array:
    declared = label.coded()[0] if label.declared else ()
    likeness = Lookup(declared, keep_case).likeness
    keys = {*map(likeness.key, wanted), *map(as_code, wanted)}
    return label.mapped(lambda value: likeness.key(value) in keys, False)
