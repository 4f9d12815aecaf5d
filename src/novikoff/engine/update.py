"""What changes the weights: the update, and the penalties."""

import math
from typing import Any

from novikoff.engine.jit import generic, inlined, kernel
from novikoff.engine.mistakes import NO_RIVAL, side
from novikoff.engine.records import Data, Joint, Penalty, Rule, State
from novikoff.engine.rows import add_row, entry, entry_count

SMALLEST_SCALE = 1e-6


@generic
def lines_of(form: Any, k: int) -> tuple[int, int]:
    """The range of the weights' lines that lane k owns."""
    return k, k + 1


@lines_of.register(Joint)
def _(form: Any, k: int) -> tuple[int, int]:
    return 0, form.n_classes


@inlined
def update(
    rule: Rule, data: Data, state: State, k: int, row: int, rival: int, step: float, scale: float
) -> None:
    """w += eta y x and b += eta y. The joint rule adds to the class, and takes from its rival."""
    lane, label = state.lanes[k], data.labels[row]
    if rival == NO_RIVAL:
        line, change, moves = k, step * side(label, lane), 1
    else:
        line, change, moves = int(label), step, 2
    for _ in range(moves):
        add_row(data.rows, row, state.weights, line, change / scale)
        state.weights[line, -1] += change * rule.bias_input
        if len(state.moments):
            add_row(data.rows, row, state.moments, line, change / scale * lane.clock)
            state.moments[line, -1] += change * rule.bias_input * lane.visits
        line, change = rival, -change
    lane.length += abs(step) * data.radius
    lane.updates += 1


@inlined
def decay(form: Any, penalty: Penalty, state: State, k: int) -> None:
    """The l2 penalty of one visit."""
    lane = state.lanes[k]
    lane.scale *= penalty.decay
    if lane.scale < SMALLEST_SCALE:
        first, last = lines_of(form, k)
        for line in range(first, last):
            for j in range(state.weights.shape[1] - 1):
                if len(state.moments):
                    state.moments[line, j] -= lane.clock * state.weights[line, j]
                state.weights[line, j] *= lane.scale
        lane.scale, lane.clock = 1.0, 0.0


@kernel
def shrink(form: Any, penalty: Penalty, state: State, k: int, rows: Any, row: int) -> None:
    """Collect the l1 penalty that the row's columns owe (Tsuruoka, Tsujii and Ananiadou 2009)."""
    lane = state.lanes[k]
    owed, scale, last_visit = lane.owed, lane.scale, lane.clock - lane.scale
    averaged = len(state.moments) > 0
    first, last = lines_of(form, k)
    for line in range(first, last):
        w, paid = state.weights[line], penalty.paid[line]
        for place in range(entry_count(rows, row)):
            j = entry(rows, row, place)[0]
            before = w[j]
            sign = math.copysign(1.0, before)  # no branches: half of them would be mispredicted
            due = max(owed + sign * paid[j], 0.0) / scale
            after = sign * max(abs(before) - due, 0.0) + 0.0
            w[j] = after
            paid[j] += scale * (after - before)
            if averaged:
                state.moments[line, j] += last_visit * (after - before)
