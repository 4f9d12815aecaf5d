"""Finding the next mistake: a row whose functional margin is not above the margin.

Fast sums round differently from machine to machine. A row that is within the rounding bound of
the margin is therefore summed again in column order, and every machine makes the same updates.
"""

from typing import Any

import numpy as np

from novikoff.data.source import Array
from novikoff.engine.jit import generic, inlined
from novikoff.engine.records import ROWS_AT_ONCE, Data, Joint, State, Workspace
from novikoff.engine.rows import plain_dot, prefetch_row
from novikoff.engine.simd.blocks import dot_block, dot_next, dot_planes_at, four_rows
from novikoff.engine.simd.instructions import prefetch

NO_RIVAL = -1
SIDES = np.array([-1.0, 1.0])


@inlined
def side(label: int, subproblem: Any) -> float:
    """y, from a table: a test would compile to a branch, mispredicted on every other row."""
    return SIDES[np.uint8(label == subproblem.positive)]


@inlined
def _look_ahead(data: Data, order: Array, start: int, stop: int) -> None:
    if data.lookahead:
        for row in order[start + data.lookahead : stop + data.lookahead]:
            prefetch_row(data.rows, row)
            prefetch(data.labels, row)


@generic
def next_mistake(
    form: Any, data: Data, weights: Array, subproblem: Any, k: int, margin: float, space: Workspace,
    order: Array, at: int, end: int,
) -> tuple[int, float, int]:  # fmt: skip
    """The first mistake's position in at..end (else `end`), functional margin and rival."""
    slack = data.rounding * subproblem.length
    while True:
        at, functional_margin = _next_doubt(
            data, weights, subproblem, k, margin + slack, order, at, end
        )
        if at == end:
            return end, 0.0, NO_RIVAL
        if functional_margin < margin - slack and not len(space.log):
            return at, functional_margin, NO_RIVAL
        row, sign = order[at], side(data.labels[order[at]], subproblem)
        functional_margin = sign * (
            subproblem.scale * plain_dot(data.rows, row, weights, k) + weights[k, -1]
        )
        if not (
            functional_margin > margin
            or (functional_margin == 0 and sign < 0 and form.zero_is_negative)
        ):
            return at, functional_margin, NO_RIVAL
        at += 1


@inlined
def _next_doubt(
    data: Data,
    weights: Array,
    subproblem: Any,
    k: int,
    least: float,
    order: Array,
    at: int,
    end: int,
) -> tuple[int, float]:
    """The first position whose functional margin, by a fast sum, is not above `least`; and that."""
    scale, bias = subproblem.scale, weights[k, -1]
    while at < end:
        count, dots = dot_next(data.rows, order, at, min(at + data.abreast, end), weights, k)
        if k == 0:
            _look_ahead(data, order, at, at + count)
        for place in range(ROWS_AT_ONCE):
            if place < count:
                functional_margin = side(data.labels[order[np.uint64(at)]], subproblem) * (
                    scale * dots[place] + bias
                )
                if not functional_margin > least:
                    return at, functional_margin
                at += 1
    return end, 0.0


@inlined
def score_block(
    data: Data, state: State, margin: float, order: Array, at: int, block: Array
) -> None:
    """Score four rows for every subproblem. block[-1] gets how many come before a doubtful one."""
    four = four_rows(order, at)
    labels = data.labels[four[0]], data.labels[four[1]], data.labels[four[2]], data.labels[four[3]]
    _look_ahead(data, order, at, at + ROWS_AT_ONCE)
    dot_block(data.rows, four, state.weights, block)
    for k in range(len(state.subproblems)):
        subproblem, bias = state.subproblems[k], state.weights[k, -1]
        least, clear = margin + data.rounding * subproblem.length, ROWS_AT_ONCE
        for place in range(ROWS_AT_ONCE - 1, -1, -1):
            clear = (
                clear
                if side(labels[place], subproblem) * (block[place, k] + bias) > least
                else place
            )
        block[-1, k] = clear


@inlined
def _strongest_rival(
    dots: Array, weights: Array, scale: float, label: int
) -> tuple[float, int, float]:
    """The functional margin, the best rival, and by how much that outscores the next."""
    for k in range(len(weights)):
        dots[k] = scale * dots[k] + weights[k, -1]
    own, dots[label] = dots[label], -np.inf
    rival, best, second = int(label == 0), -np.inf, -np.inf
    for k in range(len(weights)):  # written so that it compiles without branches
        score = dots[k]
        lower = score if score < best else best
        second = lower if lower > second else second
        rival += (k - rival) * (score > best)
        best = score if score > best else best
    return own - best, rival, best - second


@next_mistake.register(Joint)
def _(
    form: Any, data: Data, weights: Array, subproblem: Any, k: int, margin: float, space: Workspace,
    order: Array, at: int, end: int,
) -> tuple[int, float, int]:  # fmt: skip
    slack = 2 * data.rounding * subproblem.length
    for position in range(at, end):
        _look_ahead(data, order, position, position + 1)
        row = order[position]
        dot_planes_at(data.rows, order, position, weights, space.scores)
        functional_margin, rival, gap = _strongest_rival(
            space.scores, weights, subproblem.scale, data.labels[row]
        )
        if functional_margin > margin + slack:
            continue
        if not (functional_margin < margin - slack and gap > slack) or len(space.log):
            for line in range(form.n_classes):
                space.scores[line] = plain_dot(data.rows, row, weights, line)
            functional_margin, rival, gap = _strongest_rival(
                space.scores, weights, subproblem.scale, data.labels[row]
            )
        if not functional_margin > margin:
            return position, functional_margin, rival
    return end, 0.0, NO_RIVAL


@inlined
def row_weight(data: Data, subproblem: Any, row: int) -> float:
    weight, sign = (
        data.weights[row] if len(data.weights) else 1.0,
        side(data.labels[row], subproblem),
    )
    return weight * max(sign * subproblem.boost, -sign)  # the boost if the row is positive, else 1
