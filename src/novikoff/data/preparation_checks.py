"""The checks of a stored preparation, which may come from a damaged or edited file."""

import math
from collections.abc import Collection
from types import NoneType
from typing import Any

import numpy as np

from novikoff.data.cells import DATE_ORDERS


def faulty_field(found: Any, missing: Collection[str]) -> str | None:
    """The first field that is `missing` or wrong, in a `Preparation` made from stored values."""

    def per_feature(values: Any) -> bool:
        return values is None or (_all(values, float, int) and len(values) == found.n_features)

    known = set(found.columns)
    sound = {
        "n_features": type(found.n_features) is int and 0 < found.n_features < 2**31,
        "first_index": type(found.first_index) is int and found.first_index in (0, 1),
        "columns": _all(found.columns, str),
        "target": type(found.target) in (str, NoneType),
        "id_column": type(found.id_column) in (str, NoneType),
        "named": type(found.named) is bool,
        "inputs": all(column.name in known and _sound_input(column) for column in found.inputs)
        and (not found.inputs or len(found.feature_names) == found.n_features),
        "positive": type(found.positive) in (int, bool, str, NoneType),
        "only": found.only is None or _all(found.only, int, bool, str),
        "centres": per_feature(found.centres),
        "scales": _sound_sparse_scales(found.scales, found.n_features)
        or (per_feature(found.scales) and min(found.scales or [1]) > 0),
        "na": found.na is None or _all(found.na, str),
        "keep_case": _all(found.keep_case, str),
        "codes": _all(found.codes, str),
        "spellings": _all(found.spellings, str),
        "normalize": type(found.normalize) is bool or found.normalize == "x0",
    }
    return next((name for name in sound if not sound[name] or name in missing), None)


def _sound_input(column: Any) -> bool:
    if not _all((column.pairs, column.flags_gaps), bool):
        return False
    if column.dates is not None and not (column.dates in DATE_ORDERS and column.holds_numbers):
        return False
    if column.words is not None:
        return (
            column.categories is None
            and not column.flags_gaps
            and _all(column.words, str)
            and _all(column.rarities, float, int)
            and 0 < len({*column.words}) == len(column.words) == len(column.rarities)
            and min(column.rarities) > 0
        )
    if column.categories is None:
        return _all((column.fill,), float, int, NoneType)
    return _all(column.categories, str) and column.fill in (*column.categories, "")


def _sound_sparse_scales(stored: Any, width: int) -> bool:
    if not isinstance(stored, dict):
        return False
    used, values = tuple(stored["columns"]), tuple(stored["values"])
    typed = _all(used, int) and _all(values, float, int) and len(used) == len(values)
    return typed and min(values, default=1) > 0 and np.diff([-1, *used, width]).min() > 0


def _all(values: Any, *kinds: type) -> bool:
    return isinstance(values, tuple) and all(
        type(value) in kinds and (not isinstance(value, float) or math.isfinite(value))
        for value in values
    )
