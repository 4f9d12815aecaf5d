"""A traced run as a row of pictures: the start, the updates, and the result."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from novikoff.data.source import Array
from novikoff.dual.alpha_trace import KernelTrace
from novikoff.errors import InputError
from novikoff.learn import outcome
from novikoff.learn.fit import Fit, linear_model
from novikoff.learn.trace import Step, Trace
from novikoff.model.base import Model
from novikoff.show.geometry.captions import captions
from novikoff.show.geometry.drawn_rows import MOST_DRAWN, Rows
from novikoff.show.geometry.picture import Mark, Picture
from novikoff.show.geometry.scene import Scene, normal, without_boundary
from novikoff.show.geometry.shapes import Box
from novikoff.show.geometry.views import View
from novikoff.show.notation import updates_counted
from novikoff.show.results.dual import is_dual, rows_by_alpha
from novikoff.util.blas import one_thread
from novikoff.util.language import N_, _

MOST_FRAMES = 60  # of a GIF: about 20 seconds
COARSE_GRID = 72  # for a curved boundary in a frame, which is seen only for a moment
FEWEST_UPDATES, LAST_UPDATES = 12, 4  # enough to see how a run starts, and how it ends
MOST_WORK = 200_000_000  # multiply-adds over all frames: under a second
MOST_MOVING = 300_000  # coordinates and sizes that change over all frames: about 2 MB of page
# A picture must not pass off other weights as the updates' own.
ANOTHER_RUN = N_("This model comes from another run, whose weights were averaged.")
FROM_A_SOLVER = {
    outcome.SOLVER: N_("The updates stalled. This separator is the solver's, not theirs."),
    outcome.FEWEST: N_(
        "This plane comes from the search for the fewest errors, not from the updates."
    ),
}
NOT_THE_LAST = {
    "pocket": N_("These are the best weights seen (the pocket), not the last."),
    "average": N_("These weights are the average over the run, not the last."),
}


@dataclass(frozen=True, eq=False)
class PlaybackFrame:
    picture: Picture
    step: Step | None = None  # None at the start and for the result
    before: Model | None = None
    row: Rows | None = None  # the one that was mistaken


class Playback:
    """Frames count from 0, the start, through the updates that are shown, to the result."""

    def __init__(
        self, fit: Fit, rows: Rows, most_updates: int, view: View | None = None, hulls: bool = False
    ) -> None:
        if fit.trace is None:
            raise InputError("Stepping through a run needs its updates: fit with trace=True.")
        self.fit, self.all_rows = fit, rows
        self.trace: Trace = fit.trace
        self.dual = is_dual(fit)
        most = min(most_updates, _affordable(fit, self.trace, rows))
        self.updates = chosen_updates(self.trace.n_updates, most)
        self.notes = updates_shown(len(self.updates), self.trace.n_updates)
        self.scene = fitted_scene(fit, rows, self.trace.rows[self.updates - 1], view=view)
        self.result = result_picture(fit, self.scene, hulls)

    @cached_property
    def steps(self) -> list[Step]:
        """Those of the updates that are shown."""
        return list(self.trace.steps(self.updates - 1))

    @cached_property
    def weights(self) -> dict[int, Array]:
        """By the count of updates: before and after each one that is shown, from one replay."""
        counts = sorted({0, *self.updates.tolist(), *(self.updates - 1).tolist()})
        return dict(zip(counts, self.trace.weights_at(counts), strict=True))

    def __len__(self) -> int:
        return len(self.updates) + 2

    # Hundreds of small products: waking BLAS's threads for each takes longer than they do.
    @one_thread()
    def frames(self) -> list[PlaybackFrame]:
        return [self.frame(at) for at in range(len(self))]

    def frame(self, at: int) -> PlaybackFrame:
        if at == len(self) - 1:
            return PlaybackFrame(self.result)
        scene, view, title = self.scene, self.scene.view, _("Start")
        step: Any = self.steps[at - 1] if at else None
        model, before, row = self._model(step.update if step else 0), None, None
        alpha = step.alpha if step else np.zeros(len(self.all_rows))
        if step:
            before, row = self._model(step.update - 1), self.all_rows.take(np.array([step.row]))
            title = _("Update {update:,} of {made:,}: row {row}")
            title = title.format(update=step.update, made=self.trace.n_updates, row=row.numbers[0])
        sizes = scene.dots.sizes(alpha if self.dual else None, self.fit.alpha)
        scores = model.scores(scene.rows.X)
        points = view.place(model, scene.rows, scores)
        updated, old = scene.rows.find(row.places if row else []), points[:0]
        if before and row and len(updated) and not view.fixed:
            old = view.place(before, row, before.scores(row.X))
        box = view.steady_box(np.vstack([points, old]))
        field = view.field(model, box, COARSE_GRID)
        earlier = view.field(before, box, COARSE_GRID) if before and view.fixed else None
        marks, notes = scene.regions(field), scene.formulas(model)
        if earlier and not self.trace.joint and len(model.classes) > 2:
            line = model.classes.tolist().index(step.against)
            field, earlier = field.alone(line), earlier.alone(line)
            whose = _("The boundary is that of {label} against the rest.")
            notes.append(whose.format(label=scene.names[line]))
        boundary = field.boundary()
        marks += scene.boundary(earlier.boundary(), before=True) if earlier else []
        marks += scene.boundary(boundary)
        rings, unringed = scene.mistakes(points, sizes, scores)
        marks += scene.dots.marks(points, sizes) + rings + normal(field, boundary, view.fixed)
        marks += scene.dots.rings("updated", points, sizes, updated, _("this update's row"))
        marks += _move(old, points[updated], box)
        marks += captions(points, scene.rows.numbers, box, marks)[0]
        notes += without_boundary(model, field, boundary) + scene.notes + unringed
        viewpoint, mistakes = self.result.viewpoint, scene.predictions(scores)
        picture = Picture(title, view.axes(box), marks, notes, box.to_scale, viewpoint, mistakes)
        return PlaybackFrame(picture, step, before, row)

    def _model(self, updates: int) -> Model:
        if isinstance(self.trace, KernelTrace):
            return self.fit.model_at(updates)
        return linear_model(self.fit.problem, self.weights[updates], exact=bool(self.trace.exact))


def fitted_scene(fit: Fit, rows: Rows, *needed: Array, view: View | None = None) -> Scene:
    return Scene(fit.model, rows, [*needed, rows_by_alpha(fit.alpha)], view)


def result_picture(
    fit: Fit, scene: Scene, hulls: bool = False, target: Array | None = None
) -> Picture:
    title = scene.title
    if from_the_updates(fit):
        made = updates_counted(fit.outcome.n_updates)
        title = _("{result}, after {updates}").format(result=title, updates=made)
        origin = NOT_THE_LAST.get(fit.settings.keep)
    else:
        origin = FROM_A_SOLVER.get(fit.stop_reason, ANOTHER_RUN)
    alpha = fit.alpha if is_dual(fit) else None
    picture = scene.picture(title, alpha=alpha, hulls=hulls, target=target)
    return replace(picture, notes=[*picture.notes, _(origin)]) if origin else picture


def from_the_updates(fit: Fit) -> bool:
    return fit.stop_reason not in outcome.OTHER_WEIGHTS


def chosen_updates(made: int, most: int) -> Array:
    """Numbers from 1: all of them, or the first, the last, and ever fewer in between."""
    if made <= most:
        return np.arange(1, made + 1)
    first, last = most // 2, made - LAST_UPDATES
    between = np.geomspace(first + 1, last, most - first - LAST_UPDATES).round().astype(np.int64)
    return np.unique(np.r_[1 : first + 1, between, last + 1 : made + 1])


def updates_shown(shown: int, made: int) -> list[str]:
    note = _("{shown} of the {made:,} updates are shown.")
    return [note.format(shown=shown, made=made)] * (shown < made)


def shared_legend(frames: list[PlaybackFrame]) -> list[Mark]:
    """One legend for all frames, so that it does not flicker."""
    legends = sorted((frame.picture.legend for frame in frames), key=len, reverse=True)
    marks = {mark.label: mark for legend in legends for mark in legend}
    return replace(frames[-1].picture, marks=list(marks.values())).legend


def _move(old: Array, new: Array, box: Box) -> list[Mark]:
    """Where the rows move and the boundary stays, an arrow shows how the updated row moved."""
    if not len(old):
        return []
    far = abs(box.inward(old) - box.inward(new)).max() > 0.05
    arrow = [Mark("move", np.vstack([old, new]), _("its move"))] * bool(far)
    return [*arrow, Mark("old place", old)]


def _affordable(fit: Fit, trace: Trace, rows: Rows) -> int:
    """How many updates can be shown in a moment, and in a file that can be mailed."""
    drawn, width, k = min(len(rows), MOST_DRAWN), rows.X.shape[1], len(fit.model.classes)
    per_row = rows.X.size / len(rows)  # a sparse matrix counts only what it stores
    work = 20 * trace.step_size + k * drawn * per_row + 2000 * k**3 * (width <= 3)
    if isinstance(trace, KernelTrace):
        work += (drawn + COARSE_GRID**2) * len(rows_by_alpha(fit.alpha)) * (1 + per_row / 10)
    moving = (width > 2) + (k > 2) + is_dual(fit)
    return max(FEWEST_UPDATES, int(min(MOST_WORK / work, MOST_MOVING / (drawn * moving + 1))))
