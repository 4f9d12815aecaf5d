"""What the page sends: its points and its controls. None of it is trusted until it is checked."""

import csv
import io
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from novikoff.data.dataset import Dataset
from novikoff.data.matrix import dense
from novikoff.data.preparation import Preparation
from novikoff.data.source import Array
from novikoff.errors import InputError
from novikoff.learn.options import Options
from novikoff.util.language import N_, _
from novikoff.util.text import inert

MOST_POINTS = 1000
LARGEST = 1e15  # of any number; a polynomial kernel of such coordinates still fits a float
ORDERS = {
    "cyclic": N_("in turn"),
    "restart": N_("first mistake"),
    "shuffle": N_("shuffled"),
    "random-mistake": N_("random mistake"),
}
KERNELS: dict[str, tuple[str, dict[str, Any]]] = {
    "linear": (N_("none"), {}),
    "square": ("(x·z + 1)²", {"kernel": "poly", "degree": 2, "gamma": 1.0}),
    "cube": ("(x·z + 1)³", {"kernel": "poly", "degree": 3, "gamma": 1.0}),
    "rbf": (N_("Gaussian"), {"kernel": "rbf"}),
}
CAPS = (100, 1000, 10_000)
CHOICES: dict[str, Any] = {
    "form": ("primal", "dual"),
    "order": ORDERS,
    "kernel": KERNELS,
    "cap": CAPS,
}
SMALL_VIEW, WIDE_VIEW = (-1.0, -0.5, 2.0, 1.5), (-6.0, -4.0, 6.0, 4.0)
CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])


@dataclass(frozen=True, eq=False)
class Names:
    """What the axes and the two classes are called. A file brings its own."""

    source: str = "points"
    classes: Array = field(default_factory=lambda: np.array([-1, 1]))
    preparation: Preparation = field(default_factory=lambda: Preparation.plain(2))

    @property
    def first_row(self) -> int:
        """Points are numbered by their lines in the file that `Board.csv` writes."""
        return 1 + self.preparation.named


@dataclass(frozen=True)
class Board:
    points: tuple[tuple[float, float, int], ...] = ()  # x1, x2, and 1 for the positive class or 0
    view: tuple[float, ...] | None = None  # left, bottom, right, top; None fits the points
    form: str = "primal"
    order: str = "cyclic"
    step: float = 1.0
    start: tuple[float, ...] = (0.0, 0.0, 0.0)  # w1, w2, b
    pocket: bool = False
    kernel: str = "linear"
    cap: int = 1000  # on updates
    seed: int = 0
    hulls: bool = True
    evidence: bool = True  # whether to draw the widest margin or the witness

    @classmethod
    def from_json(cls, sent: Any) -> "Board":
        try:
            board = cls(**sent)
            points = tuple(_numbers(point, 3) for point in board.points)
            view = None if board.view is None else _numbers(board.view, 4)
            board = replace(board, points=points, view=view, start=_numbers(board.start, 3))
            sound = (
                all(getattr(board, name) in choices for name, choices in CHOICES.items())
                and all(point[2] in (0, 1) for point in points)
                and (view is None or min(view[2] - view[0], view[3] - view[1]) > LARGEST**-2)
                and {type(board.pocket), type(board.hulls), type(board.evidence)} == {bool}
                and type(board.cap) is type(board.seed) is int
                and 0 <= board.seed < 1 << 32
                and _numbers([board.step], 1)
            )
        except (TypeError, ValueError):
            sound = False
        if not sound:
            raise InputError(_("A point or a setting is missing, too large or not a number."))
        if board.step <= 0:
            raise InputError(_("The step η must be above 0."))
        if board.form == "dual" and any(board.start):
            raise InputError(_("The dual form starts from zero."))
        _check_count(len(board.points))
        return board

    @property
    def X(self) -> Array:
        return np.array(self.points, np.float64).reshape(-1, 3)[:, :2].copy()

    @property
    def codes(self) -> Array:
        return np.array([point[2] for point in self.points], np.int32)

    def options(self) -> Options:
        """The plain algorithm, with no goal: a pass without a mistake, or the cap."""
        return Options(
            form=self.form, order=self.order, eta0=self.step, random_state=self.seed, tol=None,
            keep="pocket" if self.pocket else "last", max_updates=self.cap, max_iter=self.cap + 1,
            trace=True, n_jobs=1, **KERNELS[self.kernel][1],
        )  # fmt: skip

    def csv(self, names: Names) -> str:
        text, columns = io.StringIO(), names.preparation
        rows = [[x1, x2, names.classes.item(int(code))] for x1, x2, code in self.points]
        header = [[*columns.feature_names, columns.target or "y"]] * columns.named
        csv.writer(text, lineterminator="\n").writerows(map(inert, row) for row in header + rows)
        return text.getvalue()


def from_dataset(data: Dataset) -> tuple[Names, Board]:
    if data.preparation.n_features != 2:
        refusal = _("The playground needs 2 features, and {name} has {n:,}: use --features A,B.")
        raise InputError(refusal.format(name=data.name, n=data.preparation.n_features))
    if data.codes is None or len(data.classes) != 2:
        refusal = _(
            "The playground needs 2 classes, and {name} has {n:,}: "
            "use --classes A,B or --positive LABEL."
        )
        raise InputError(refusal.format(name=data.name, n=len(data.classes)))
    if data.weights is not None:
        raise InputError(_("The playground has no row weights: leave out --weights."))
    _check_count(data.n_rows)
    known, X = data.preparation, dense(data.X).astype(np.float64)
    columns = list(known.feature_names) if known.named else None
    if known.scales is None:
        X = known.values_in_user_units(X)
    else:
        columns = [_("{name}, standardized").format(name=name) for name in known.feature_names]
    names = Names(
        data.name, data.classes, replace(Preparation.plain(2, columns), target=known.target)
    )
    points = [[*x, code] for x, code in zip(X.tolist(), data.codes.tolist(), strict=True)]
    return names, Board.from_json({"points": points})


def presets() -> dict[str, dict[str, Any]]:
    """Points to start from: each one's title, and the part of a board that it sets."""
    chance = np.random.default_rng(5)
    spread = (chance.uniform(-1, 1, (44, 2)) * [5, 3.4]).round(1)
    thin = np.vstack([spread, [[-3, -0.9], [3, 2.1], [0, 0.4], [2, 1.4]]])
    above = thin[:, 1] - thin[:, 0] / 2 - 0.5
    clear = abs(above) > 0.05
    sides = np.arange(50) % 2
    clouds = chance.normal(0, 1.1, (50, 2)) + np.outer(2 * sides - 1, [1.2, 0.6])
    return {
        "book": _preset(
            _("The book"), np.array([[3, 3], [4, 3], [1, 1]]), [1, 1, 0], (-2, -1, 7, 5)
        ),
        "and": _preset(_("AND"), CORNERS, [0, 0, 0, 1], SMALL_VIEW),
        "xor": _preset(_("XOR"), CORNERS, [0, 1, 1, 0], SMALL_VIEW),
        "thin": _preset(_("Thin margin"), thin[clear], above[clear] > 0, WIDE_VIEW),
        "noise": _preset(_("Noise"), clouds.round(1), sides, WIDE_VIEW),
        "empty": _preset(_("Empty"), CORNERS[:0], [], WIDE_VIEW),
    }


def _preset(title: str, X: Array, codes: Any, view: tuple[float, ...]) -> dict[str, Any]:
    points = [[*x, int(code)] for x, code in zip(X.tolist(), codes, strict=True)]
    return {"title": title, "board": {"points": points, "view": view}}


def _check_count(n: int) -> None:
    if n > MOST_POINTS:
        refusal = _("The playground holds up to {most:,} points, not {n:,}.")
        raise InputError(refusal.format(most=MOST_POINTS, n=n))


def _numbers(values: Any, count: int) -> Any:
    if len(values) != count or not all(
        type(v) in (int, float) and abs(v) <= LARGEST for v in values
    ):
        raise ValueError(values)
    return tuple(values)
