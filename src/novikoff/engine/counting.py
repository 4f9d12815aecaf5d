"""Counting the mistakes of given weights, and the pocket that keeps the best."""

from typing import Any

from novikoff.data.source import Array
from novikoff.engine.jit import compiled, inlined
from novikoff.engine.mistakes import next_mistake, row_weight
from novikoff.engine.records import Data, State, Workspace
from novikoff.engine.rows import dot
from novikoff.engine.simd.blocks import dot_planes
from novikoff.engine.update import hyperplanes_of

UNSURE = -1.0


@compiled
def count_mistakes(
    form: Any, data: Data, state: State, space: Workspace, k: int, margin: float, enough: float
) -> tuple[int, float, float]:
    """The mistakes' number, weight and loss. Counting ends once they weigh `enough`."""
    subproblem, size = state.subproblems[k], len(data.labels)
    errors, weight, loss, at = 0, 0.0, 0.0, 0
    while weight < enough:
        at, functional_margin, _ = next_mistake(
            form, data, state.weights, subproblem, k, margin, space, data.every_row, at, size
        )
        if at == size:
            break
        errors += 1
        weight += row_weight(data, subproblem, at)
        loss -= functional_margin
        at += 1
    return errors, weight, loss


@compiled
def count_errors(
    rows: Any, labels: Array, coef: Array, intercept: Array, enough: int, scores: Array
) -> int:
    """The rows that a model predicts wrongly. Counting ends once there are `enough`."""
    errors = 0
    for i in range(len(labels)):
        if len(coef) == 1:
            predicted = int(dot(rows, i, coef, 0) + intercept[0] > 0)
        else:
            dot_planes(rows, i, coef, scores)
            predicted = 0
            for k in range(len(coef)):
                if scores[k] + intercept[k] > scores[predicted] + intercept[predicted]:
                    predicted = k
        errors += predicted != labels[i]
        if errors == enough:
            break
    return errors


@compiled
def score_chosen(rows: Any, chosen: Array, weights: Array, out: Array) -> None:
    """w·x of each chosen row, into a line of `out`, which has room for spare scores."""
    for at in range(len(chosen)):
        if len(weights) == 1:
            out[at, 0] = dot(rows, chosen[at], weights, 0)
        else:
            dot_planes(rows, chosen[at], weights, out[at])


@compiled
def try_pocket(
    form: Any, data: Data, state: State, space: Workspace, k: int, pocket: Array
) -> None:
    """Keep the weights if they make fewer mistakes than any before them."""
    subproblem = state.subproblems[k]
    errors = UNSURE
    if len(data.signed_columns):
        slack = data.rounding * subproblem.length
        errors = _count_by_columns(data.signed_columns, state.weights[k], slack, space.scores)
    if errors == UNSURE:
        _, errors, _ = count_mistakes(form, data, state, space, k, 0.0, subproblem.pocket_errors)
    if errors < subproblem.pocket_errors:
        subproblem.pocket_errors = errors
        first, last = hyperplanes_of(form, k)
        for line in range(first, last):
            for j in range(pocket.shape[1]):
                pocket[line, j] = state.weights[line, j]


@inlined
def _count_by_columns(columns: Array, v: Array, slack: float, leads: Array) -> float:
    """With few columns, vectors are best spent across rows. Any near-tie makes it UNSURE."""
    size = columns.shape[1]
    for i in range(size):
        leads[i] = 0.0
    for j in range(len(columns)):
        weight, column = v[j], columns[j]
        for i in range(size):
            leads[i] += weight * column[i]
    wrong = right = 0
    for i in range(size):
        wrong += leads[i] < -slack
        right += leads[i] > slack
    return wrong if wrong + right == size else UNSURE
