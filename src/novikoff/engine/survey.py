"""What must be known about the rows before a sweep."""

from typing import Any

from novikoff.engine.jit import kernel
from novikoff.engine.rows import prefetch_row, squared_length

LOOKAHEAD = 8


@kernel
def largest_squared_length(rows: Any, start: int, stop: int) -> float:
    """Not finite if any value is not."""
    largest = total = 0.0
    for i in range(start, stop):
        prefetch_row(rows, min(i + LOOKAHEAD, stop - 1))
        squared = squared_length(rows, i)
        largest = max(largest, squared)
        total += 0.0 * squared
    return largest + total
