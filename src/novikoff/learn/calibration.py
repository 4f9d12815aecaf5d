"""From scores to log-odds: a slope and, for two classes, a shift (Platt 1999)."""

import numpy as np

from novikoff.data.labels import leads
from novikoff.data.source import Array
from novikoff.engine import jit
from novikoff.engine.simd.instructions import every, total
from novikoff.learn.column_statistics import spaced_rows

USUAL_SLOPE = 3.0  # for scores whose margin is 1
LEAST_SLOPE = 0.5  # if the scores tell nothing, they must still rank the rows as they do
# The pull towards the values that are expected, which keeps the slope finite on separable rows.
SLOPE_PULL, BIAS_PULL = 0.05, 0.3
HELD_OUT_PULL = 20.0  # times that on the bias, since a few held-out rows could move it far
MOST_ROWS = 500  # of each of two classes, or of all of more: two numbers need no more
MOST_LOSS = 7.0  # of one row, at odds of 1 in 1,000: a few wild rows must not outweigh all the rest
MOST_STEPS, SETTLED = 25, 1e-2


def rows_to_calibrate(y: Array, n_classes: int, share: float, seed: int) -> tuple[Array, Array]:
    """That share of the rows, up to a limit, and how many of the share each stands for."""
    groups = (
        [(y == label).nonzero()[0] for label in (0, 1)] if n_classes == 2 else [np.arange(len(y))]
    )
    chosen, counts = [], []
    for group in groups:
        wanted = int(len(group) * share)
        chosen.append(group.take(spaced_rows(len(group), min(wanted, MOST_ROWS), seed)))
        counts.append(np.full(len(chosen[-1]), wanted / max(len(chosen[-1]), 1)))
    return np.concatenate(chosen, dtype=np.uint32, casting="unsafe"), np.concatenate(counts)


def calibrated(
    scores: Array,
    y: Array,
    weights: Array,
    slope: float = USUAL_SLOPE,
    shift: float | None = None,
    held_out: bool = False,
    fitted: float = 0.0,
) -> tuple[float, float]:
    """The slope and shift with the least log loss, by Newton's method from those expected.

    With a shift of None there is none, as there never is for more than two classes. `y` holds
    each row's class or, with a column for each score, its probabilities. `fitted` is the number of
    weights that were fitted to these very rows.
    """
    if scores.shape[1] > 1:
        own = scores[np.arange(len(y)), y] if y.ndim == 1 else (scores * y).sum(axis=1)
        return _temperature(scores - own[:, None], weights, slope), 0.0
    bias_pull = BIAS_PULL * (HELD_OUT_PULL if held_out else 1)
    rows = np.array([scores[:, 0], y.ravel(), weights], np.float64)
    expected = float(slope), float(slope * (shift or 0.0))
    a, b = jit.ready(_newton, 1e-3)(rows, *expected, shift is not None, bias_pull, float(fitted))
    return float(a), float(b / a)


@jit.compiled
def _newton(
    rows: Array, slope: float, bias: float, biased: bool, bias_pull: float, fitted: float
) -> tuple[float, float]:
    """The a and b of the log-odds a s + b. `rows` has a line each for s, y and the weights."""
    s, y, weights = rows[0], rows[1], rows[2]
    n, sum_of_scores, squares = _moments(s, weights, None)
    positives, of_positives, _ = _moments(s, weights, y)
    a, b, ab, bb, spread = slope, bias, 0.0, 1.0, np.sqrt(squares / n) if n else 0.0
    for _step in range(MOST_STEPS):
        gb, ga, bb, ab, aa = _derivatives(s, y, weights, a, b)
        ga, gb = ga + SLOPE_PULL * (a - slope), biased * (gb + bias_pull * (b - bias))
        aa, ab, bb = aa + SLOPE_PULL, biased * ab, bb + bias_pull
        determinant = aa * bb - ab * ab
        da, db = (bb * ga - ab * gb) / determinant, (aa * gb - ab * ga) / determinant
        if a - da < LEAST_SLOPE:
            da = a - LEAST_SLOPE
            db = (gb - ab * da) / bb
        moved = abs(da) * spread + abs(db)
        longest = max(2.0, a * spread / 2)  # a longer step could overshoot
        cut = longest / max(moved, longest)
        a, b = a - cut * da, b - cut * db
        if moved < SETTLED * max(1.0, a * spread):
            break

    # So many fitted weights would get this share of the scores' fit to the labels from noise. New
    # rows bear out only the rest of the slope (van Houwelingen and le Cessie 1990).
    variances = (n * squares - sum_of_scores**2) * positives * (n - positives)
    chi_squared = n * (n * of_positives - sum_of_scores * positives) ** 2
    by_chance = max(fitted * variances / chi_squared, 0.0) if chi_squared else 0.0
    lost = min(a * by_chance, max(a - LEAST_SLOPE, 0.0))
    return a - lost, b + lost * ab / bb


@jit.reordered
def _moments(s: Array, weights: Array, y: Array | None) -> tuple[float, float, float]:
    """The weighted sums of 1, s and s², over the positive rows if `y` is given."""
    ones = scores = squares = 0.0
    for i in every(len(s)):
        weight = weights[i] if y is None else weights[i] * y[i]
        ones, scores, squares = ones + weight, scores + weight * s[i], squares + weight * s[i] ** 2
    return total(ones), total(scores), total(squares)


@jit.inlined
def _derivatives(s: Array, y: Array, weights: Array, a: float, b: float) -> tuple[float, ...]:
    """Of the log loss: by b and by a, and then the second derivatives."""
    gb = ga = bb = ab = aa = 0.0
    for i in every(len(s)):
        p = 1 / (1 + np.exp(-a * s[i] - b))
        error, bend = weights[i] * (p - y[i]), weights[i] * p * (1 - p)
        gb, ga = gb + error, ga + error * s[i]
        bb, ab, aa = bb + bend, ab + bend * s[i], aa + bend * s[i] ** 2
    return total(gb), total(ga), total(bb), total(ab), total(aa)


def row_losses(log_odds: Array, y: Array) -> Array:
    """The log loss of each row against its best rival."""
    return np.minimum(np.logaddexp(0, -leads(log_odds, y)[0]), MOST_LOSS)


def score_spread(scores: Array) -> float:
    """The unit of these scores, whatever their origin."""
    return float(np.abs(scores - scores.mean()).mean()) or 1.0


def _temperature(gaps: Array, weights: Array, expected: float) -> float:
    """`gaps` are the scores less that of the row's own class."""
    gaps = gaps.astype(np.float32)
    slope, below_best = expected, gaps - gaps.max(axis=1, keepdims=True)
    for _ in range(MOST_STEPS):
        odds = np.exp(below_best * np.float32(slope))
        sums = odds.sum(axis=1)
        odds *= gaps
        mean = odds.sum(axis=1) / sums
        variance = np.maximum(np.einsum("ij,ij->i", odds, gaps) / sums - mean * mean, 0)
        gradient = weights @ mean + SLOPE_PULL * (slope - expected)
        step = gradient / (weights @ variance + SLOPE_PULL)
        before, slope = slope, float(max(min(slope - step, 3 * slope), slope / 2, LEAST_SLOPE))
        if abs(slope - before) < SETTLED * slope:
            break
    return slope
