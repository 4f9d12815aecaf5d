"""All that the page shows of one board: the verdict, the run, and their pictures."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from novikoff import fitting
from novikoff.data.dataset import Account
from novikoff.data.problem import Problem
from novikoff.data.source import Array, ArraySource
from novikoff.errors import InputError
from novikoff.evaluate.bound import why_no_bound
from novikoff.learn import outcome
from novikoff.model.base import Model
from novikoff.play.board import CAPS, LARGEST, Board
from novikoff.play.command import DOWNLOADED, DataFile, command, data_arguments
from novikoff.proof import NOT_SEPARABLE
from novikoff.proof.separability import separability
from novikoff.show.geometry.charts import bound_for
from novikoff.show.geometry.dots import Dots
from novikoff.show.geometry.drawn_rows import ArrayAccount, Rows
from novikoff.show.geometry.evidence import evidence, star
from novikoff.show.geometry.fields import CurvedField, LinearField
from novikoff.show.geometry.hulls import class_hulls, witness_hulls
from novikoff.show.geometry.picture import Mark, Picture, joined
from novikoff.show.geometry.playback import Playback, chosen_updates
from novikoff.show.geometry.scene import Scene
from novikoff.show.geometry.shapes import Box
from novikoff.show.geometry.views import Features
from novikoff.show.notation import class_names, numeral, vector
from novikoff.show.page.document import Report, rendered
from novikoff.show.page.plots import Plots
from novikoff.show.page.reports import fit_report
from novikoff.show.page.steps import steps_table
from novikoff.show.page.worked_update import working
from novikoff.show.results.dual import gram_table
from novikoff.show.results.verdict import plane_model, verdict_name
from novikoff.util.language import _
from novikoff.util.rounding import rounded_to_zero
from novikoff.util.wording import rows_named, sentences

MOST_UPDATES = 60  # in the player, whose table is laid out again at every change
GRID = 110  # points along each axis for a curved boundary, few enough to keep up with a drag
ASPECT = 1.5  # the width of a fitted view over its height, as in the page's layout


class FixedView(Features):
    """The plane, with axes that stay as they are while the points move."""

    def __init__(self, board: Board, points: Array) -> None:
        super().__init__(board.preparation, 2)
        if isinstance(board.view, str):
            self.frame = super().box(points if len(points) else np.eye(2))
            if self.frame.to_scale:
                self.frame = replace(self.frame, half=self.frame.half[1] * np.array([ASPECT, 1]))
        else:
            low, high = np.array(board.view, np.float64).reshape(2, 2)
            self.frame = Box((low + high) / 2, (high - low) / 2)
            self.frame = replace(self.frame, to_scale=self.frame.squared_up().to_scale)

    def box(self, points: Array) -> Box:
        return self.frame

    def field(self, model: Model, box: Box, grid: int = GRID) -> LinearField | CurvedField:
        return super().field(model, box, grid)


class Lesson:
    """One board's verdict and run. `file` is the one that the playground was started with."""

    def __init__(self, board: Board, file: DataFile | None = None) -> None:
        self.board, self.file, self.codes = board, file, board.codes
        self.rows = Rows(board.X, self.codes, board.row_numbers, np.arange(len(board.points)))
        self.labels = class_names(board.classes, board.preparation)
        self.view = FixedView(board, self.rows.X)
        self.has_both_classes = len(set(self.codes.tolist())) == 2
        if not self.has_both_classes:
            return
        source: Any = ArraySource(self.rows.X, self.codes, 2)
        source.classes, source.preparation = board.classes, board.preparation
        start = np.array([board.start], np.float64) if any(board.start) else None
        self.fit = fitting.fit(Problem.of(source), board.options(), start)
        self.proof: Any = separability(source)
        if board.view == "lines" and board.kernel == "linear":
            self.view = FixedView(board, np.vstack([self.rows.X, self._points_on_the_lines()]))
        self.playback = Playback(self.fit, self.rows, MOST_UPDATES, self.view)

    def summary(self) -> dict[str, Any]:
        """What a change of the board puts on the page, with the last frame."""
        box = self.view.frame
        if self.has_both_classes:
            data = data_arguments(self.board, self.file)
            told = self._verdict() | self._run() | {"steps": steps_table(self.playback)}
            told |= {"command": command(self.board, data), "needs_download": data is DOWNLOADED}
            if self.playback.dual:
                told["gram"] = gram_table(self.fit, self.rows.numbers.take)
            frame = self.frame(len(self.playback) - 1)
        else:
            told = {"heading": _("Add points of both classes"), "kind": "waiting"}
            told["reason"] = _("Choose a class, then click or tap the picture.")
            frame = self._without_a_run()
        parts = rendered("play/lesson.html", labels=self.labels, named=self.board.names, **told)
        return {"view": [*box.low.tolist(), *box.high.tolist()], "parts": parts, "frame": frame}

    def frame(self, at: Any) -> dict[str, Any]:
        """The picture and the arithmetic at one position of the player."""
        if not self.has_both_classes or type(at) is not int or not 0 <= at < len(self.playback):
            raise InputError(_("The run has no such step."))
        frame = self.playback.frame(at)
        # The only band is the widest margin's, or the two would be taken for each other.
        own = [mark for mark in frame.picture.marks if not mark.role.startswith("margin")]
        regions = [mark for mark in own if mark.role == "region"]
        # Among an update's own lines and rings, those of the verdict would confuse.
        behind, in_front = self._evidence if frame.step is None else ([], [])
        marks = regions + self._hulls + behind + own[len(regions) :] + in_front
        return _stored(replace(frame.picture, marks=marks)) | working(self.playback, frame)

    def report(self) -> Report:
        """The report on this run, with the picture of the verdict."""
        if not self.has_both_classes:
            raise InputError(_("Add points of both classes"))
        board, name = self.board, _("edited points") if self.board.names else _("points")
        data: Account = ArrayAccount.of(name, self.rows, board.classes, board.preparation)
        if self.file and self.file.is_on(board):
            data = self.file.data if self.file.arguments else replace(data, name=_("points"))
        bound, verdict = bound_for(self.fit), evidence(self.proof, self.rows, self.board.hulls)
        return fit_report(self.fit, data, self.rows, bound, state_bound=True, also=[verdict])

    def _verdict(self) -> dict[str, Any]:
        proof = self.proof
        if proof.separable:
            reason = _("The hulls are apart, so a line parts them. The widest margin is {margin}.")
            reason = reason.format(margin=numeral(proof.geometric_margin, 3))
        elif proof.verdict == NOT_SEPARABLE:
            reason = _("The hulls share {point}, so no line parts them. The witness: {rows}.")
            witness = self.rows.numbers[np.unique(proof.witness_rows)].tolist()
            reason = reason.format(point=vector(self._shared_point, 4), rows=rows_named(witness))
        else:
            reason = _("The hulls all but touch: any gap is too thin to trust.")
        if twins := self._opposite_twins():
            reason = _("Two classes share one place, so no boundary of any shape separates {rows}.")
            reason = reason.format(rows=rows_named(twins))
        elif self.board.kernel != "linear" and not proof.separable:
            reason = sentences(reason, _("A kernel's curved boundary may still part them."))
        kind = "separable" if proof.separable else "inseparable"
        return {"heading": verdict_name(proof.verdict), "kind": kind, "reason": reason}

    def _opposite_twins(self) -> list[int]:
        """The numbers of two points of different classes in one place, if there are any."""
        first: dict[tuple[float, ...], int] = {}
        for at, point in enumerate(self.board.points):
            if self.codes[other := first.setdefault(point[:2], at)] != point[2]:
                return self.rows.numbers[[other, at]].tolist()
        return []

    def _run(self) -> dict[str, Any]:
        fit, proof, scene = self.fit, self.proof, self.playback.scene
        told: dict[str, Any] = {
            "updates": f"{fit.outcome.n_updates:,}",
            "finished": fit.stop_reason == outcome.CLEAN_PASS,
            "errors": scene.errors + len(scene.on_boundary),  # by hand, those are mistakes too
        }
        if proof.separable and not told["finished"]:
            told |= {"capped": True, "more": next((c for c in CAPS if c > self.board.cap), None)}
        if why_no_bound(fit):
            kernel = self.board.kernel != "linear"
            return told | {"terms": _("not with a kernel") if kernel else _("needs a start at 0")}
        if not proof.separable:
            return told | {"terms": _("needs separable points")}
        terms = f"R = {numeral(proof.radius, 3)}, γ = {numeral(proof.margin, 3)}"
        return told | {"bound": numeral(proof.mistake_bound), "terms": terms}

    def _points_on_the_lines(self) -> Array:
        """Of each line that the player shows, the point nearest to the middle of the rows."""
        trace, middle = self.fit.trace, self.view.frame.centre
        assert trace is not None
        planes = trace.weights_at([0, *chosen_updates(trace.n_updates, MOST_UPDATES)])[:, 0]
        planes = planes[planes[:, :2].any(axis=1)]
        planes /= np.hypot(planes[:, :1], planes[:, 1:2])
        points = middle - (planes @ [*middle, 1])[:, None] * planes[:, :2]
        return points[abs(points).max(axis=1) < LARGEST / 10]  # a board cannot hold a wider view

    @property
    def _shared_point(self) -> Array:
        return rounded_to_zero(self.proof.shared_point, abs(self.rows.X).max(axis=0))

    @cached_property
    def _hulls(self) -> list[Mark]:
        return class_hulls(self.rows.X, self.codes, self.view.frame) if self.board.hulls else []

    @cached_property
    def _evidence(self) -> tuple[list[Mark], list[Mark]]:
        """The marks that go behind the points, and those in front."""
        proof, box, X, dots = self.proof, self.view.frame, self.rows.X, self.playback.scene.dots
        if self.board.evidence and proof.separable:
            widest = Scene(plane_model(proof), self.rows, view=self.view)
            field = self.view.field(widest.model, box)
            line = joined("widest", field.boundary(), _("widest-margin line"))
            return widest.band(field) + line, []
        if not self.board.evidence or proof.shared_point is None:
            return [], []
        witness = np.unique(proof.witness_rows)
        rings = dots.rings("witness", X, dots.size, witness, _("witness row"))
        hulls = witness_hulls(X[witness], self.codes[witness], X[:0], box)
        return [*hulls, star(proof, self._shared_point[None], True, dots.size)], rings

    def _without_a_run(self) -> dict[str, Any]:
        marks = []
        if len(self.rows):
            dots = Dots(self.rows, self.codes, self.labels)
            marks = self._hulls + dots.marks(self.rows.X, dots.size)
        box = self.view.frame
        picture = Picture(_("No run yet"), self.view.axes(box), marks, [], box.to_scale)
        return _stored(picture) | {"lines": []}


def _stored(picture: Picture) -> dict[str, Any]:
    plots = Plots()
    return plots.add(picture) | {"pool": plots.pool}
