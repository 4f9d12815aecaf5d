"""Compiled work on columns: summing their deviations, and making scaled rows."""

from typing import Any, NamedTuple

import numpy as np

from novikoff.data.source import Array
from novikoff.engine.jit import compiled, generic, inlined, reordered
from novikoff.engine.rows import Sparse, entry, entry_count, prefetch_row
from novikoff.engine.simd.blocks import dot_four
from novikoff.engine.simd.instructions import either, every, larger, like, smaller, total

LOOKAHEAD = 4  # rows between the one that is prefetched and the one that is scaled
GROWTH = 2.0  # a first value may be small by chance, and a few more then make up for it
COUNT, SUM, ABSOLUTE, SQUARES, STORED = range(5)  # the lines of `sum_deviations`


class Columns(NamedTuple):
    """A value x of column j becomes (x - centre[j]) * scale[j], once clipped to centre ± reach."""

    centre: Array
    scale: Array
    reach: Array


class Transform(NamedTuple):
    every: Columns
    filled: Array  # the columns that a scaled sparse row always stores
    of_filled: Columns  # `every`, if the rows are dense
    places: Array  # each column's place among the filled ones; their number, if it is not filled
    # Over the filled columns, in fours. A scaled row z loses (z·d) d for each line d.
    directions: Array


@compiled
def sum_deviations(
    rows: Any, start: int, stop: int, centre: Array, reach: Array, sums: Array
) -> None:
    """Add up each column's deviations from `centre`, but for those beyond its `reach`."""
    _add_deviations(rows, start, stop, centre, reach, sums)


@generic
def _add_deviations(
    rows: Any, start: int, stop: int, centre: Array, reach: Array, sums: Array
) -> None:
    fours = stop - (stop - start) % 4
    for i in range(start, fours, 4):  # storing the sums takes longer than making them
        a, b, c, d = rows[i], rows[i + 1], rows[i + 2], rows[i + 3]
        for j in every(len(a)):
            first = _plus(_terms(a[j], centre[j], reach[j]), _terms(b[j], centre[j], reach[j]))
            second = _plus(_terms(c[j], centre[j], reach[j]), _terms(d[j], centre[j], reach[j]))
            _add_terms(sums, j, _plus(first, second))
    for i in range(fours, stop):
        for j in every(rows.shape[1]):
            _add_terms(sums, j, _terms(rows[i, j], centre[j], reach[j]))


@_add_deviations.register(Sparse)
def _(rows: Any, start: int, stop: int, centre: Array, reach: Array, sums: Array) -> None:
    for at in range(rows.starts[start], rows.starts[stop]):
        j = rows.columns[at]
        _add_terms(sums, j, _terms(rows.values[at], centre[j], reach[j]))
        sums[STORED, j] += 1


@inlined
def _terms(value: Any, centre: Any, reach: Any) -> Any:
    deviation = value - centre
    # A NaN shows in the sums, and so does an infinity, since the first reach is infinite.
    kept = either(abs(deviation) > reach, 0.0, deviation)
    return either(kept != 0, 1.0, 0.0), kept, abs(kept), kept * kept


@inlined
def _plus(a: Any, b: Any) -> Any:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]


@inlined
def _add_terms(sums: Array, j: Any, terms: Any) -> None:
    sums[COUNT, j] += terms[0]
    sums[SUM, j] += terms[1]
    sums[ABSOLUTE, j] += terms[2]
    sums[SQUARES, j] += terms[3]


@compiled
def scale_rows(
    rows: Any, chosen: Array, transform: Transform, out: Any, squares: Array, spare: Array
) -> None:
    """`squares` gets each scaled row's squared length. `spare` is longer than `filled`."""
    for at in range(len(chosen)):
        prefetch_row(rows, chosen[min(at + LOOKAHEAD, len(chosen) - 1)])
        squares[at] = _scale_row(rows, chosen[at], transform, out, at, spare)


@generic
def _scale_row(rows: Any, i: int, transform: Transform, out: Any, at: int, spare: Array) -> float:
    return _scale_filled(rows[i], transform, out[at])


@_scale_row.register(Sparse)
def _(rows: Any, i: int, transform: Transform, out: Any, at: int, spare: Array) -> float:
    """The filled columns come last in the row, so its columns are not in rising order."""
    first, start = rows.starts[i], np.uint64(out.starts[at])
    size, count, squares, columns = start, np.uint64(len(transform.filled)), 0.0, transform.every
    for place in range(count):
        spare[place] = 0.0
    for stored in range(first, rows.starts[i + 1]):
        # Each entry is noted in both places and stays in one, since a test would be mispredicted.
        place = transform.places[rows.columns[stored]]
        out.columns[size], spare[place] = stored - first, rows.values[stored]
        size += np.uint64(place == count)
    for kept in range(start, size):  # apart, so that no look-up waits for the entry before it
        stored = first + np.uint64(out.columns[kept])
        j = rows.columns[stored]
        scaled = _scaled(rows.values[stored], columns.reach[j], columns.scale[j])
        out.columns[kept], out.values[kept] = j, scaled
        squares += scaled * scaled
    out.starts[at + 1] = size + count
    for place in range(count):
        out.columns[size + place] = transform.filled[place]
    return squares + _scale_filled(spare, transform, out.values[size : size + count])


@inlined
def _scale_filled(x: Array, transform: Transform, z: Array) -> float:
    centre, scale, reach = transform.of_filled
    for j in every(len(z)):
        z[j] = _scaled(x[j] - centre[j], reach[j], scale[j])
    lines = transform.directions
    for k in range(0, len(lines), 4):
        _damp(z, lines[k], lines[k + 1], lines[k + 2], lines[k + 3])
    return _dot(z, z)


@inlined
def _scaled(deviation: Any, reach: Any, scale: Any) -> Any:
    """Clipping would hide an infinity, which the last term turns into NaN."""
    return smaller(larger(deviation, -reach), reach) * scale + 0.0 * deviation


@reordered
def _damp(z: Array, a: Array, b: Array, c: Array, d: Array) -> None:
    """The directions are at right angles, so the row is read once for four of them."""
    along = dot_four(a, b, c, d, z, z)
    p, q, r, s = like(along[0], z), like(along[1], z), like(along[2], z), like(along[3], z)
    for j in every(len(z)):
        z[j] -= p * a[j] + q * b[j] + r * c[j] + s * d[j]


@reordered
def _dot(a: Array, b: Array) -> float:
    result = like(0, a)
    for j in every(len(a)):
        result += a[j] * b[j]
    return total(result)


@compiled
def meet_new_columns(
    rows: Any, count: int, share: Array, deviation: Array, columns: Columns, size: float
) -> None:
    """Scale each column that has not been measured so that its largest deviation has that size.

    Its weight shrinks with its scale. So one wild cell may change that only by so much.
    """
    for i in range(count):
        for place in range(entry_count(rows, i)):
            j, value = entry(rows, i, place)
            if share[j] == 0 and deviation[j] < abs(value - columns.centre[j]) < np.inf:
                most = GROWTH * deviation[j] if deviation[j] else np.inf
                deviation[j] = columns.reach[j] = min(abs(value - columns.centre[j]), most)
                columns.scale[j] = size / deviation[j]
