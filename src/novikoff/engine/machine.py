"""Instructions that Numba has no name for. What each means is its body here, in plain Python.

engine/instructions.py says how each is compiled.
"""

import numpy as np

from novikoff.model.source import Array

WIDTH = 8  # float64 values in a vector


def zeros() -> Array:
    return np.zeros(WIDTH)


def load(array: Array, at: int) -> Array:
    """A vector of the values from `array.flat[at]` on."""
    return array.flat[at : at + WIDTH].astype(np.float64)


def load_first(array: Array, at: int, count: int) -> Array:
    """Like `load`, with zeros after the first `count` values."""
    vector = np.zeros(WIDTH)
    vector[:count] = array.flat[at : at + count]
    return vector


def multiply_add(a: Array, b: Array, c: Array) -> Array:
    """Rounded once or twice, as the machine prefers."""
    return a * b + c


def total(vector: Array) -> float:
    """Summed in any order."""
    return float(vector.sum())


def prefetch(array: Array, at: int) -> None:
    """Start bringing `array.flat[at]` into the cache, without waiting for it."""


def peek(array: Array, at: int) -> int:
    """Read `array.flat[at]` afresh, even if the value is unused or another thread writes it."""
    return array.flat[at]


def exchange(array: Array, at: int, value: int) -> int:
    """Swap `value` for `array.flat[at]` in one step, in order with all other reads and writes."""
    old, array.flat[at] = array.flat[at], value
    return old
