"""Instructions that Numba has no name for. What each means is its body here, in plain Python.

engine/simd/lowering.py says how each is compiled.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from novikoff.data.source import Array

WIDTH = 8  # float64 values in a vector


def every(count: int) -> Iterable[Any]:
    """The places 0..count: one by one when compiled, and otherwise all at once, as a slice."""
    return (slice(count),)


def total(terms: Any) -> Any:
    """The sum of what a loop over `every` place has added up. Uncompiled, it is still a vector."""
    return np.add.accumulate(terms)[-1] if np.size(terms) else 0.0


def smaller(a: Any, b: Any) -> Any:
    """Like `min`, within a loop over `every` place."""
    return np.minimum(a, b)


def larger(a: Any, b: Any) -> Any:
    """Like `max`, within a loop over `every` place."""
    return np.maximum(a, b)


def either(condition: Any, chosen: Any, otherwise: Any) -> Any:
    """Like `chosen if condition else otherwise`, within a loop over `every` place."""
    return np.where(condition, chosen, otherwise)


def like(value: float, array: Array) -> Any:
    """The value in the array's precision."""
    return array.dtype.type(value)


def zeros() -> Array:
    return np.zeros(WIDTH)


def load_first(array: Array, at: int, count: int) -> Array:
    """A vector of `count` float64 values from place `at` of the array's memory, then zeros."""
    vector = np.zeros(WIDTH)
    vector[:count] = array.ravel("K")[at : at + count]
    return vector


def add_scaled(sums: Array, vector: Array, factor: float) -> Array:
    """Rounded once or twice, as the machine prefers."""
    return sums + vector * factor


def store(array: Array, at: int, vector: Array) -> None:
    array[at : at + WIDTH] = vector


def prefetch(array: Array, at: int) -> None:
    """Start bringing `array.flat[at]` into the cache, without waiting for it."""
