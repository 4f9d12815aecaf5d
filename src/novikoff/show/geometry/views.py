"""From a model's columns to a picture's coordinates.

Up to three features are drawn as they are. With more, the coordinates come from the scores, so that
every row still lies in the region of the class that it is given.
"""

from abc import ABC, abstractmethod

import numpy as np

from novikoff.data.labels import leads
from novikoff.data.matrix import dense
from novikoff.data.preparation import Preparation
from novikoff.data.source import Array, Matrix
from novikoff.model.base import Model
from novikoff.model.linear import LinearModel
from novikoff.model.scoring import class_positions
from novikoff.show.geometry.drawn_rows import Rows
from novikoff.show.geometry.fields import CurvedField, LinearField
from novikoff.show.geometry.picture import Axis
from novikoff.show.geometry.shapes import Box, length
from novikoff.show.notation import short, support_of
from novikoff.util.language import _

FINE_GRID, COARSEST_GRID = 240, 48  # points along an axis: a smooth curve, and a passable one
MOST_GRID_WORK = 200_000_000  # grid points times the terms of a score: under a second
POWER_STEPS = 25  # any wide direction will do for a picture, so it need not converge
MOST_CLASSES_IN_SPACE = 4  # the planes between more classes hide each other
MOST_TICKS = 26  # names that fit along an axis
FEW_ROWS = 30  # fewer get a wider border, with room for their captions


class View(ABC):
    names: list[str | None]
    fixed = False  # whether rows keep their places when the model changes
    shaded = True  # whether regions stand for classes
    planes = np.array([[0.0, 1.0, 0.0]])  # the scores, as (w, b) over the picture's coordinates

    @abstractmethod
    def place(self, model: Model, rows: Rows, scores: Array) -> Array:
        """The coordinates of each row."""

    def field(self, model: Model, box: Box, grid: int = FINE_GRID) -> LinearField | CurvedField:
        return LinearField(self.planes, box)

    def box(self, points: Array) -> Box:
        """With room on both sides of the line at height zero."""
        reach = abs(points[:, 1]).max() / 5 or 1.0
        return Box.around(np.vstack([points, [points[0, 0], reach], [points[0, 0], -reach]]))

    def steady_box(self, points: Array) -> Box:
        """From frame to frame, heights keep zero in the middle, and their range only jumps."""
        box = self.box(points)
        if self.fixed:
            return box
        return Box(np.array([box.centre[0], 0]), np.array([box.half[0], _reach(points[:, 1])]))

    def axes(self, box: Box) -> list[Axis]:
        return list(map(Axis, self.names, box.low.tolist(), box.high.tolist()))


class Features(View):
    fixed = True

    def __init__(self, preparation: Preparation, n_classes: int) -> None:
        self.preparation, self.n_classes = preparation, n_classes
        self.on_a_line = preparation.n_features == 1
        self.names = [short(name, 40) for name in preparation.feature_names]
        self.names += [None] * self.on_a_line

    def values(self, X: Matrix, groups: Array) -> Array:
        values = self.preparation.values_in_user_units(dense(X).astype(np.float64))
        if not self.on_a_line:
            return values
        # Each class has a height of its own, or rows would hide each other.
        return np.column_stack([values, (groups + 0.5) / self.n_classes - 0.5])

    def place(self, model: Model, rows: Rows, scores: Array) -> Array:
        return self.values(rows.X, groups_of(rows, scores))

    def box(self, points: Array) -> Box:
        tight = Box.around(points, 0)
        origin = np.where(abs(tight.centre) <= 2 * tight.half, 0.0, tight.centre)
        box = Box.around(np.vstack([points, origin]), 0.4 if len(points) < FEW_ROWS else 0.1)
        if self.on_a_line:
            return Box(np.array([box.centre[0], 0.0]), np.array([box.half[0], 1.0]))
        return box.squared_up()

    def field(self, model: Model, box: Box, grid: int = FINE_GRID) -> LinearField | CurvedField:
        if isinstance(model, LinearModel):
            coef, intercept = model.in_user_units()
            height = np.zeros((len(coef), int(self.on_a_line)))
            return LinearField(np.column_stack([coef, height, intercept]), box)
        terms = len(support_of(model) or ()) + len(getattr(model, "votes", ()))
        grid = int(np.clip((MOST_GRID_WORK / (terms + 1)) ** 0.5, COARSEST_GRID, grid))
        shape = (8 * grid, 2) if self.on_a_line else (grid, grid)
        points = np.array(np.meshgrid(*map(np.linspace, box.low, box.high, shape)))
        values = points.reshape(2, -1).T[:, : self.preparation.n_features].copy()
        return CurvedField(model.scores(self.preparation.standardized(values)), box, points)


class Distance(View):
    """Two classes: the signed distance to the hyperplane, over the leading direction within it."""

    def __init__(self, model: Model, rows: Rows) -> None:
        normal = model.in_user_units()[0] if isinstance(model, LinearModel) else None
        self.measured = normal is not None  # a vote has no length, though each voter does
        self.across = LeadingDirections(model.preparation, rows.X, 1, normal)
        self.names = [_("leading direction of the rows"), _("score")]
        if normal is not None:
            self.names = [
                _("leading direction within the hyperplane"),
                _("distance to the hyperplane"),
            ]

    def place(self, model: Model, rows: Rows, scores: Array) -> Array:
        size = weight_length(model) if self.measured else None
        return np.column_stack([self.across.place(rows.X), scores[:, 0] / (size or 1.0)])

    def field(self, model: Model, box: Box, grid: int = FINE_GRID) -> LinearField:
        if isinstance(model, LinearModel) and not model.coef.any():
            return LinearField(np.array([[0.0, 0.0, model.intercept[0]]]), box)
        return LinearField(self.planes, box)


class Differences(View):
    """Three classes: two differences of scores settle which is highest."""

    planes = np.array([[-1.0, 0, 0], [0, 0, 0], [0, 1, 0]])

    def __init__(self, model: Model) -> None:
        a, b, c = (short(label, 16) for label in model.classes.tolist())
        gap = _("margin of {one} over {other}")
        self.names = [gap.format(one=b, other=a), gap.format(one=c, other=b)]

    def place(self, model: Model, rows: Rows, scores: Array) -> Array:
        return np.diff(scores, axis=1)

    def box(self, points: Array) -> Box:
        return Box.around(np.vstack([points, [0.0, 0.0]]))

    def steady_box(self, points: Array) -> Box:
        return Box(np.zeros(2), np.array([_reach(points[:, 0]), _reach(points[:, 1])]))


class Margins(View):
    """Many classes, side by side: each row's functional margin over its best rival."""

    shaded = False

    def __init__(self, model: Model) -> None:
        self.labels = tuple(short(label, 14) for label in model.classes.tolist())
        self.names = [_("class"), _("margin over the best rival class")]

    def place(self, model: Model, rows: Rows, scores: Array) -> Array:
        groups = groups_of(rows, scores)
        scatter = (rows.places * 0.6180339887 + 0.5) % 1 - 0.5  # the golden ratio spreads evenly
        return np.column_stack([groups + 0.6 * scatter, leads(scores, groups)[0]])

    def box(self, points: Array) -> Box:
        box, middle = super().box(points), (len(self.labels) - 1) / 2
        return Box(np.array([middle, box.centre[1]]), np.array([middle + 0.6, box.half[1]]))

    def axes(self, box: Box) -> list[Axis]:
        across, up = super().axes(box)
        ticks = tuple(enumerate(self.labels)) if len(self.labels) <= MOST_TICKS else ()
        name = _("class") if ticks else _("position of the class, from 0")
        return [Axis(name, across.low, across.high, whole=True, ticks=ticks), up]


class LeadingDirections:
    """The directions in which rows differ most, in the user's units, by power iteration."""

    def __init__(
        self, preparation: Preparation, X: Matrix, count: int, within: Array | None = None
    ) -> None:
        self.preparation = preparation
        values = preparation.values_in_user_units(X)
        found = [] if within is None else [w / length(w) for w in within if w.any()]
        random = np.random.default_rng(0)
        for _direction in range(count):
            way = _orthonormal(random.normal(size=X.shape[1]), found)
            for _step in range(POWER_STEPS):
                along = values @ way
                along -= along.mean()
                if not (size := length(along)):
                    break
                way = _orthonormal(values.T @ (along / size), found)
            found.append(way * np.sign(way[abs(way).argmax()]))
        self.ways = np.array(found[-count:]).T
        self.middle = (values @ self.ways).mean(axis=0)

    def place(self, X: Matrix) -> Array:
        return self.preparation.values_in_user_units(X) @ self.ways - self.middle


def view_of(model: Model, rows: Rows) -> View:
    n_features, n_classes = model.preparation.n_features, len(model.classes)
    in_space = isinstance(model, LinearModel) and n_classes <= MOST_CLASSES_IN_SPACE
    if n_features <= 2 + in_space and has_features(model):
        return Features(model.preparation, n_classes)
    if n_classes == 2:
        return Distance(model, rows)
    return Differences(model) if n_classes == 3 else Margins(model)


def has_features(model: Model) -> bool:
    """A precomputed kernel's columns are other rows, and places between them mean nothing."""
    support = support_of(model)
    return support is None or support.kernel.name != "precomputed"


def groups_of(rows: Rows, scores: Array) -> Array:
    """The class that each row is drawn as: its label if that is known, else its prediction."""
    predicted = class_positions(scores).astype(np.int64)
    return predicted if rows.codes is None else np.where(rows.codes < 0, predicted, rows.codes)


def weight_length(model: Model) -> float | None:
    """|w| in the user's units, if the model is one hyperplane."""
    if isinstance(model, LinearModel) and len(model.coef) == 1:
        return length(model.in_user_units()[0][0])
    return None


def _reach(values: Array) -> float:
    return 1.08 * 2 ** np.ceil(np.log2(abs(values).max() or 1.0))


def _orthonormal(way: Array, others: list[Array]) -> Array:
    for other in others:
        way = way - (way @ other) * other
    return way / (length(way) or 1.0)
