"""From the options and the training rows to a kernel."""

import math
from dataclasses import replace

import numpy as np

from novikoff.data.matrix import is_sparse, require_finite, stored_values
from novikoff.data.problem import Problem
from novikoff.data.source import Block, Matrix
from novikoff.data.spread import Spread, magnitudes
from novikoff.dual.gram import STRIP
from novikoff.errors import InputError
from novikoff.learn.options import Options
from novikoff.learn.scaling import Scaling
from novikoff.model.kernel_function import Kernel, strips
from novikoff.util.language import _

ASYMMETRY = 1e-4  # of the largest value: more than single precision or a printed table explains
UNEVEN = 4  # the largest column's size over that of the column a quarter of the way up
OFFSET = 10  # the mean row's squared length over the rows' mean squared distance from it
SAMPLED_ROWS = 500


def choose_kernel(options: Options, problem: Problem, goal: str | None) -> Kernel:
    block = problem.training.sample()  # in memory, that is every row to train on
    require_finite(block.X)
    if block.rows is not None and block.y.min() == block.y.max():
        raise InputError(_("Only one class has rows of a weight above zero."))
    if callable(options.kernel):
        return Kernel("callable", function=options.kernel)
    if options.kernel == "precomputed":
        _check_gram(problem, block)
        return Kernel("precomputed")
    kernel = Kernel(options.kernel, 1.0, float(options.coef0), int(options.degree))
    # A gamma that the user chose is in the user's units.
    if goal == "predict" and options.gamma == "scale" and _uneven(block.X):
        scaling = Scaling.of(problem.training, centred=True)
        kernel = replace(kernel, scaling=np.array([scaling.centre, scaling.scale, scaling.reach]))
    return replace(kernel, gamma=_gamma(options.gamma, kernel.scaled(block.X)))


@np.errstate(all="ignore")
def _uneven(X: Matrix) -> bool:
    """Whether a few columns, a wild cell or an offset would make up most of the kernel's values.

    Pixels, words and embeddings share one unit, and lose more than they gain by standardising.
    """
    sizes = magnitudes(X)
    sizes = sizes[sizes > 0]
    if not len(sizes) or sizes.max() > UNEVEN * np.quantile(sizes, 0.25):
        return bool(len(sizes))
    spread = Spread.of(X[:: X.shape[0] // SAMPLED_ROWS + 1])
    return not np.hypot.reduce(spread.mean) < math.sqrt(OFFSET) * spread.size(spread.mean)


@np.errstate(all="ignore")
def _gamma(wanted: float | str, X: Matrix) -> float:
    """As in scikit-learn's SVC."""
    if not isinstance(wanted, str):
        return float(wanted)
    variance = _variance(X) if wanted == "scale" else 1.0
    gamma = float(1 / (X.shape[1] * variance)) if variance else 1.0
    if not 0 < gamma < math.inf:
        raise InputError(
            _("These values are too large or too small for a kernel. Scale the columns.")
        )
    return gamma


def _variance(X: Matrix) -> float:
    if not is_sparse(X):
        return X.var(dtype=np.float64)
    stored, size = stored_values(X).astype(np.float64), math.prod(X.shape)
    mean = stored.sum() / size
    return (((stored - mean) ** 2).sum() + (size - X.nnz) * mean**2) / size


def _check_gram(problem: Problem, block: Block) -> None:
    if block.X.shape[1] != problem.n_rows:
        message = _(
            "A precomputed kernel is a square matrix, with a column for each row, but this has "
            "{rows:,} rows and {columns:,} columns."
        )
        raise InputError(message.format(rows=problem.n_rows, columns=block.X.shape[1]))
    gram = block.X if block.rows is None else block.X[:, block.rows]
    allowed = ASYMMETRY * max(gram.max(), -gram.min())
    for part in strips(gram.shape[0], 1, STRIP):
        if abs(gram[part] - gram[:, part].T).max() > allowed:
            raise InputError(
                _(
                    "A precomputed kernel must be symmetric, with its rows and columns in one "
                    "order and not rescaled."
                )
            )
