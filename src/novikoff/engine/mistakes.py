"""Finding the next mistake: a row whose lead is not above the margin.

Fast sums round differently from machine to machine. A lead that is within the rounding bound of
the margin is therefore summed again in column order, and every machine makes the same updates.
"""

from typing import Any

import numpy as np

from novikoff.engine.jit import generic, inlined
from novikoff.engine.machine import prefetch
from novikoff.engine.records import Data, Joint, Walk
from novikoff.engine.rows import dot_planes, dot_rows, fetch_row, plain_dot
from novikoff.model.source import Array

NO_RIVAL = -1


@inlined
def _look_ahead(data: Data, order: Array, start: int, stop: int) -> None:
    if data.lookahead:
        for at in range(start + data.lookahead, min(stop + data.lookahead, len(order))):
            fetch_row(data.rows, order[at], False)
            prefetch(data.labels, order[at])


@generic
def next_mistake(
    form: Any, data: Data, weights: Array, lane: Any, k: int, margin: float, walk: Walk,
    order: Array, at: int, end: int,
) -> tuple[int, float, int]:  # fmt: skip
    """The first position in at..end that holds a mistake (else `end`), its lead, and its rival."""
    scale, bias, positive = lane.scale, weights[k, -1], lane.positive
    slack, at = data.rounding * lane.length, max(at, 0)  # which spares tests for negative indices
    while at < end:
        scored = dot_rows(data.rows, order[at:end], weights, k, walk.scores)
        if k == walk.first:
            _look_ahead(data, order, at, at + scored)
        for offset in range(scored):
            row = order[at + offset]
            sign = 2.0 * (data.labels[row] == positive) - 1.0
            lead = sign * (scale * walk.scores[offset] + bias)
            if lead > margin + slack:
                continue
            if not lead < margin - slack or len(walk.log):
                lead = sign * (scale * plain_dot(data.rows, row, weights, k) + bias)
            if not (lead > margin or (lead == 0 and sign < 0 and form.zero_is_negative)):
                return at + offset, lead, NO_RIVAL
        at += scored
    return end, 0.0, NO_RIVAL


@inlined
def _strongest_rival(
    dots: Array, weights: Array, scale: float, label: int
) -> tuple[float, int, float]:
    """The label's lead over its best rival, that rival, and that rival's lead over the next."""
    rival, best, second = int(label == 0), -np.inf, -np.inf
    for k in range(len(weights)):
        score = scale * dots[k] + weights[k, -1]
        if k != label:
            second = max(second, min(score, best))
            if score > best:
                rival, best = k, score
    return scale * dots[label] + weights[label, -1] - best, rival, best - second


@next_mistake.register(Joint)
def _(
    form: Any, data: Data, weights: Array, lane: Any, k: int, margin: float, walk: Walk,
    order: Array, at: int, end: int,
) -> tuple[int, float, int]:  # fmt: skip
    slack = 2 * data.rounding * lane.length
    for position in range(at, end):
        _look_ahead(data, order, position, position + 1)
        row = order[position]
        dot_planes(data.rows, row, weights, walk.scores)
        lead, rival, gap = _strongest_rival(walk.scores, weights, lane.scale, data.labels[row])
        if lead > margin + slack:
            continue
        if not (lead < margin - slack and gap > slack) or len(walk.log):
            for line in range(form.n_classes):
                walk.scores[line] = plain_dot(data.rows, row, weights, line)
            lead, rival, gap = _strongest_rival(walk.scores, weights, lane.scale, data.labels[row])
        if not lead > margin:
            return position, lead, rival
    return end, 0.0, NO_RIVAL


@inlined
def row_weight(data: Data, lane: Any, row: int) -> float:
    weight = data.weights[row] if len(data.weights) else 1.0
    return weight * lane.boost if data.labels[row] == lane.positive else weight
