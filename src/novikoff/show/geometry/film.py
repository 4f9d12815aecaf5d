"""A traced run as a row of pictures: the start, the updates, and the result."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from novikoff.errors import InputError
from novikoff.learn import outcome
from novikoff.learn.trace import Step, Trace
from novikoff.model.base import Model
from novikoff.model.linear import LinearModel
from novikoff.model.source import Array
from novikoff.model.text import count
from novikoff.show.geometry.picture import Mark, Picture
from novikoff.show.geometry.rows import MOST_DRAWN, Rows
from novikoff.show.geometry.scene import Scene, mistaken, normal, out_of_sight, rings
from novikoff.show.geometry.shapes import Box
from novikoff.workflows.fit import Fit, linear_model

COARSE_GRID = 72
FEWEST_UPDATES, LAST_UPDATES = 12, 4
MOST_WORK = 200_000_000  # multiply-adds, over all frames
MOST_MOVING = 200_000  # points, over all frames, where the view moves them
# A picture must not pass off other weights as the updates' own.
RETURNED = {
    outcome.SOLVER: "The updates stalled: this is the solver's separator.",
    outcome.NOT_SEPARABLE: "No hyperplane separates these rows: this is the best averaged model.",
    outcome.UNDECIDED: "The updates stalled: this is the best averaged model.",
    outcome.STALLED: "The updates stalled: this is the averaged model.",
}


@dataclass(frozen=True, eq=False)
class Frame:
    picture: Picture
    step: Step | None = None  # None at the start and for the result
    before: Model | None = None
    row: Rows | None = None  # the one that was mistaken


class Film:
    def __init__(self, fit: Fit, rows: Rows, most_updates: int) -> None:
        if fit.trace is None:
            raise InputError("Stepping through a run needs its updates: fit with trace=True.")
        self.fit, self.all_rows = fit, rows
        self.trace: Trace = fit.trace
        most = min(most_updates, _affordable(fit, rows))
        self.updates = chosen_updates(self.trace.n_updates, most)
        self.scene = fitted_scene(fit, rows, self.trace.rows[self.updates - 1])
        self.result = result_picture(fit, self.scene)

    @property
    def notes(self) -> list[str]:
        shown, made = len(self.updates), self.trace.n_updates
        return [f"{shown} of the {made:,} updates are shown."] * (shown < made)

    def frames(self) -> list[Frame]:
        models = self._models()
        frames = [Frame(self._picture("Start", models[0], self._sizes(None)))]
        for update, step in zip(self.updates.tolist(), self._steps(), strict=True):
            before, row = models[update - 1], self.all_rows.take(np.array([step.row]))
            title = f"Update {update:,} of {self.trace.n_updates:,}: row {row.numbers[0]}"
            picture = self._picture(title, models[update], self._sizes(step), before, step)
            frames.append(Frame(picture, step, before, row))
        return [*frames, Frame(self.result)]

    def _steps(self) -> Iterator[Step]:
        return self.trace.steps(self.updates - 1)

    def _models(self) -> dict[int, Model]:
        counts = sorted({0, *self.updates.tolist(), *(self.updates - 1).tolist()})
        if self.trace.vector != "w":
            return {at: self.fit.model_at(at) for at in counts}
        planes = self.trace.weights_at(counts)  # one replay for all
        return {at: linear_model(self.fit.problem, w) for at, w in zip(counts, planes, strict=True)}

    def _sizes(self, step: Step | None) -> Array | float:
        if self.trace.vector == "w":
            return self.scene.dots.size
        alpha = np.zeros(len(self.scene.rows))
        if step is not None and step.update:
            steps = self.trace.alpha_at(step.update, len(self.all_rows))
            alpha = abs(steps[:, self.scene.rows.places]).max(axis=0)
        return self.scene.dots.sizes(alpha, max(alpha.max(), row_alpha(self.fit).max()))

    def _picture(
        self, title: str, model: Model, sizes: Array | float, before: Model | None = None,
        step: Step | None = None,
    ) -> Picture:  # fmt: skip
        scene, view = self.scene, self.scene.view
        scores = model.scores(scene.rows.X)
        points = view.place(model, scene.rows, scores)
        updated = scene.rows.find([] if step is None else [step.row])
        old = points[:0]
        if before is not None and not view.fixed:
            row = scene.rows.take(updated)
            old = view.place(before, row, before.scores(row.X))
        box = view.box(np.vstack([points, old]))
        field = view.field(model, box, COARSE_GRID)
        marks = scene.regions(field)
        if view.fixed and step and not self.trace.joint and len(model.classes) > 2:
            # One against the rest: the update is about this class's own boundary.
            line = model.classes.tolist().index(step.against)
            title += f", for {scene.names[line]} against the rest"
            field, earlier = (
                field.alone(line),
                view.field(before or model, box, COARSE_GRID).alone(line),
            )
        else:
            earlier = view.field(before, box, COARSE_GRID) if before and view.fixed else None
        boundary = field.boundary()
        marks += scene.boundary(earlier.boundary(), True, "boundary before") if earlier else []
        marks += scene.boundary(boundary) + normal(field, boundary, view.fixed)
        marks += scene.dots.marks(points, sizes)
        wrong = mistaken(scene.rows, scores)
        marks += rings("mistake", points, sizes, wrong, "predicted wrongly")
        marks += rings("updated", points, sizes, updated, "the row just updated on")
        marks += _move(old, points[updated], box)
        marks += scene.numbers(points, box, marks, np.zeros(0))
        notes = scene.formulas(model) + out_of_sight(model, boundary) + scene.notes
        return Picture(title, view.axes(box), marks, notes, box.to_scale)


def fitted_scene(fit: Fit, rows: Rows, *needed: Array) -> Scene:
    if len(rows) != fit.problem.n_rows:
        raise InputError(
            f"Pass the {count(fit.problem.n_rows, 'row')} that the model was fitted on."
        )
    return Scene(fit.model, rows, [*needed, *heaviest(row_alpha(fit))])


def result_picture(fit: Fit, scene: Scene) -> Picture:
    title = f"{scene.verdict}, after {count(fit.outcome.n_updates, 'update')}"
    picture = scene.picture(title, alpha=row_alpha(fit) if fit.options.form == "dual" else None)
    source = RETURNED.get(fit.stop_reason)
    return replace(picture, notes=[*picture.notes, source]) if source else picture


def row_alpha(fit: Fit) -> Array:
    return np.zeros(0) if fit.alpha is None else abs(np.atleast_2d(fit.alpha)).max(axis=0)


def heaviest(alpha: Array) -> list[Array]:
    """The support rows, from the largest alpha down."""
    return [np.argsort(-alpha, kind="stable")[: np.count_nonzero(alpha)]]


def chosen_updates(made: int, most: int) -> Array:
    """Numbers from 1: all of them, or the first, the last, and ever fewer in between."""
    if made <= most:
        return np.arange(1, made + 1)
    first, last = most // 2, made - LAST_UPDATES
    between = np.geomspace(first + 1, last, most - first - LAST_UPDATES).round().astype(np.int64)
    return np.unique(np.r_[1 : first + 1, between, last + 1 : made + 1])


def shared_legend(frames: list[Frame]) -> list[Mark]:
    """One legend for all frames, so that it does not flicker."""
    marks = {mark.label: mark for frame in frames for mark in frame.picture.legend}
    return replace(frames[-1].picture, marks=list(marks.values())).legend


def _move(old: Array, new: Array, box: Box) -> list[Mark]:
    """Where the rows move and the boundary stays, an arrow shows how far the update took its row."""
    if not len(old):
        return []
    far = abs(box.inward(old) - box.inward(new)).max() > 0.05
    arrow = [Mark("move", np.vstack([old, new]), "its move in this update")] * bool(far)
    return [*arrow, Mark("old place", old)]


def _affordable(fit: Fit, rows: Rows) -> int:
    """How many updates can be shown in a moment, and in a file that can be mailed."""
    drawn, model = min(len(rows), MOST_DRAWN), fit.model
    width, k = model.preparation.n_features, len(model.classes)
    per_row = rows.X.size / len(rows)  # a sparse matrix counts only what it stores
    work = k * (20 * width + drawn * per_row) + 2000 * k**3 * (width <= 3)
    if not isinstance(model, LinearModel) and fit.options.form == "dual":
        work += (
            (drawn + 2 * COARSE_GRID**2) * np.count_nonzero(row_alpha(fit)) * (10 + per_row) / 20
        )
    moving = width > 2 or fit.options.form == "dual"
    return max(FEWEST_UPDATES, int(min(MOST_WORK // work, MOST_MOVING // drawn if moving else 1e9)))
