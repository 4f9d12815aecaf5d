"""Small tables full of ties, for property tests."""

import numpy as np
from hypothesis import strategies as st


@st.composite
def tables(draw, classes=2, grain=10):
    """X in multiples of 1/grain, and labels 0..classes-1 that all occur."""
    rows, columns = draw(st.integers(classes, 24)), draw(st.integers(1, 19))
    random = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    X = random.integers(-4, 5, (rows, columns)) * (random.random((rows, columns)) < 0.7) / grain
    return X, random.permutation(np.arange(rows) % classes)


def separable(rows, columns, seed=0, margin=0.05, classes=2):
    random = np.random.default_rng(seed)
    X = random.standard_normal((3 * rows, columns))
    scores = X @ random.standard_normal((columns, classes)) / np.sqrt(columns) + 0.1
    ranked = np.sort(scores, axis=1)
    kept = np.flatnonzero(ranked[:, -1] - ranked[:, -2] > margin)[:rows]
    return X[kept], scores[kept].argmax(axis=1)


def noisy(rows, columns, seed=0, classes=2, share=0.1):
    X, y = separable(rows, columns, seed, 0.0, classes)
    flipped = np.random.default_rng(seed + 1).random(len(y)) < share
    return X, (y + flipped) % classes
