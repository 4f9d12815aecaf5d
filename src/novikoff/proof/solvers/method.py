"""What a method offers the search, and which method suits a problem."""

from typing import Protocol

from novikoff.data.matrix import is_sparse
from novikoff.data.source import Array, Block, Matrix
from novikoff.proof.constraint_matrix import ConstraintMatrix
from novikoff.proof.constraints import Constraints
from novikoff.proof.effort import Effort
from novikoff.proof.solvers.active_set import ActiveSet
from novikoff.proof.solvers.coordinate_descent import CoordinateDescent
from novikoff.proof.solvers.newton import Newton
from novikoff.proof.tolerances import ANY

# The active set takes one to three steps for each weight, and for each row at most. Up to either
# of these sizes, that is over before Newton's method has made its dozen factorisations.
FEW_WEIGHTS, FEW_ROWS = 40, 300
SMALL_TABLE = 2000, 70  # rows and weights, whose widest plane the active set finds soonest alone
FEW_CATEGORIES = 256  # so few sparse columns are mostly categories, which suit the active set
MOST_FACTORED = 1500  # weights, beyond which a Cholesky factor at each step is too slow


class Method(Protocol):
    """Finds a w with z·w >= 1 on the rows z that it is given, or rows that rule one out."""

    w: Array
    steps: int  # it grows whenever `solve` changes anything, and some methods give up at a limit
    finest: float  # the least slack that is asked of it; the active set goes on from there
    final: bool  # whether no other method could do better where this one is stuck
    # Whether it only closes in on the answer, gaining its first digits fast and its last slowly.
    gradual: bool

    @property
    def members(self) -> Array:
        """The rows that hold the plane. They come first, in this order, in the next `take`."""

    @property
    def multipliers(self) -> Array:
        """A weight for each of the members."""

    def next_batch(self, plane: Array, pool: Block) -> Constraints:
        """The pool's most violated constraints, as many as suit the method."""

    def take(self, rows: ConstraintMatrix, w: Array) -> Array:
        """Start on these rows from w. Returns the places in w that its own `w` stands for."""

    def solve(self, slack: float) -> tuple[Array, Array] | None:
        """Reach z·w >= 1 - slack, or return rows and weights that sum to zero.

        Raises NumericalFailure if it can do neither.
        """


def choose(
    X: Matrix, n_rows: int, n_classes: int, n_weights: int, slack: float, effort: Effort
) -> Method:
    """The method for `n_rows` rows that are stored like X."""
    if n_weights <= FEW_WEIGHTS or (is_sparse(X) and n_weights <= FEW_CATEGORIES):
        return ActiveSet(effort)
    if slack < ANY and n_weights <= SMALL_TABLE[1] and n_rows <= SMALL_TABLE[0]:
        return ActiveSet(effort)
    if n_classes == 2:
        tall = n_rows > 0 and n_weights <= max(n_rows, FEW_ROWS)
    else:  # all the constraints give some plane quickly, but too many of them hold the widest
        tall = n_weights <= n_rows * (n_classes - 1 if slack >= ANY else 1 / 4)
    if tall and can_factor(n_weights, n_classes):
        return Newton(effort)
    if n_rows > FEW_ROWS and n_weights > min(MOST_FACTORED, n_rows):
        return CoordinateDescent(effort)
    return ActiveSet(effort)


def can_factor(n_weights: int, n_classes: int) -> bool:
    """With several classes the other methods are slower too, so a larger factor still pays."""
    return n_weights <= MOST_FACTORED * min(2, n_classes - 1)
