"""A model among its rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from novikoff.data.labels import leads
from novikoff.data.source import Array
from novikoff.errors import InputError
from novikoff.model.base import Model
from novikoff.model.linear import LinearModel
from novikoff.model.scoring import class_positions
from novikoff.show.geometry.captions import MOST_CAPTIONS, captions
from novikoff.show.geometry.dots import MOST_IN_LEGEND, MOST_RINGS, Dots
from novikoff.show.geometry.drawn_rows import Rows, thinned, thinning_notes
from novikoff.show.geometry.fields import CurvedField, LinearField
from novikoff.show.geometry.hulls import class_hulls
from novikoff.show.geometry.picture import VIEWPOINT, Mark, Picture, closed, joined
from novikoff.show.geometry.shapes import Box, edge_on, length
from novikoff.show.geometry.views import Features, View, groups_of, view_of, weight_length
from novikoff.show.notation import (
    class_names,
    digits_needed,
    formulas,
    numeral,
    rows_counted,
    support_of,
)
from novikoff.show.results.model import boundary_notes, on_the_boundary
from novikoff.util.language import _, ngettext

MOST_CLASSES = 100  # more leave each class a strip of a few pixels
NEW_SIZE = 1.25  # of a new row's marker, beside the others


class Scene:
    """What stays the same while a model changes: the rows that are drawn, and the view of them."""

    def __init__(
        self, model: Model, rows: Rows, needed: Sequence[Any] = (), view: View | None = None
    ) -> None:
        check_classes(model.classes)
        self.model, self.all_rows = model, rows
        self._all_scores = scores = model.scores(rows.X)
        groups = groups_of(rows, scores)
        margins, _rivals = leads(scores, groups)
        self.errors = int(rows.mistaken(class_positions(scores)).sum())
        self.on_boundary = on_the_boundary(model, rows.X, rows.codes)
        self.least_margin = float(margins.min())
        self.rows = thinned(rows, groups, margins, *needed)
        self.notes = thinning_notes(self.rows, rows)
        self.view = view or view_of(model, self.rows)
        self.names = class_names(model.classes, model.preparation)
        self.scores = scores[self.rows.places]
        if self.view.shaded and len(self.names) > MOST_IN_LEGEND:
            note = _("The {n} classes are too many for a legend.")
            self.notes.append(note.format(n=len(self.names)))
        self.digits = digits_needed(model, self.scores)
        self.dots = Dots(self.rows, groups[self.rows.places], self.names, self.view.shaded)

    @property
    def title(self) -> str:
        total, labelled = len(self.all_rows), int(self.all_rows.labelled.sum())
        rows = rows_counted(total)
        if not labelled:
            return _("Predictions for {rows}").format(rows=rows)
        if labelled < total:
            some = ngettext("{n:,} labelled row", "{n:,} labelled rows", labelled)
            rows = some.format(n=labelled)
        if not self.errors and (n := len(self.on_boundary)):
            return _("{n:,} of {rows} on the boundary").format(n=n, rows=rows)
        if not self.errors:
            return _("No errors in {rows}").format(rows=rows)
        found = ngettext("{n:,} error in {rows}", "{n:,} errors in {rows}", self.errors)
        return found.format(n=self.errors, rows=rows)

    def picture(
        self,
        title: str | None = None,
        *,
        alpha: Array | None = None,
        new: "Scene | None" = None,
        ringed: tuple[Array, str] | None = None,
        hulls: bool = False,
        target: Array | None = None,
    ) -> Picture:
        """`new` holds rows to be marked as new. `target` is the (w, b) that made the labels.

        `ringed` is the rows to ring in place of the mistakes, and what to call them. Like `alpha`,
        it refers to the whole data.
        """
        model, view = self.model, self.view
        points = view.place(model, self.rows, self.scores)
        fresh = points[:0] if new is None else view.place(model, new.rows, new.scores)
        box = view.box(np.vstack([points, *(self._landmarks(points) if new is self else [fresh])]))
        field = view.field(model, box)
        boundary = field.boundary()
        marks = self.regions(field) + (self.band(field) if new is not self else [])
        marks += self.boundary(boundary)
        notes = self.formulas(model) + without_boundary(model, field, boundary)
        notes += self.notes
        if target is not None:
            drawn = self._target(target, box)
            marks, notes = marks + drawn, notes + [_("The target is out of view.")] * (not drawn)
        if hulls and (view.fixed or (view.shaded and isinstance(model, LinearModel))):
            everywhere = view.place(model, self.all_rows, self._all_scores)
            marks += class_hulls(everywhere, groups_of(self.all_rows, self._all_scores), box)
        elif hulls:
            notes.append(_("This view bends the space of the rows, so it cannot show their hulls."))

        sizes = self.dots.sizes(alpha)
        plain = new is not self or len(points) > MOST_RINGS
        sizes = sizes if plain else NEW_SIZE * self.dots.size
        marks += self.dots.marks(points, sizes, "rows" if plain else "new rows")
        marks += normal(field, boundary, view.fixed)
        if alpha is not None:
            notes.append(_("The larger a marker, the larger its row's α."))
        chosen = np.arange(len(points))  # the rows to number
        if ringed is None:
            rings, unringed = self.mistakes(points, sizes, self.scores)
            tied = self.rows.find(self.on_boundary)
            rings += self.dots.rings("ring", points, sizes, tied, _("on the boundary"))
            marks, notes = marks + rings, notes + unringed + boundary_notes(len(self.on_boundary))
        else:
            marks += self.dots.rings("ring", points, sizes, self.rows.find(ringed[0]), ringed[1])
            chosen = chosen if len(points) <= MOST_CAPTIONS else self.rows.find(ringed[0])
        if new is not None and new is not self:
            marks += new.dots.marks(fresh, NEW_SIZE * new.dots.size, "new rows")
            marks += captions(fresh, new.rows.numbers, box, marks, new=True)[0]
            notes += new.notes
        else:
            written, unwritten = captions(points[chosen], self.rows.numbers[chosen], box, marks)
            marks, notes = marks + written, notes + unwritten * (len(chosen) < len(points))
        viewpoint = edge_on(boundary[0], box) if len(box.half) == 3 and boundary else VIEWPOINT
        title, mistakes = title or self.title, self.predictions(self.scores)
        return Picture(title, view.axes(box), marks, notes, box.to_scale, viewpoint, mistakes)

    def regions(self, field: LinearField | CurvedField) -> list[Mark]:
        regions = field.regions()
        if not self.view.shaded:
            return joined("margin", regions.get(0, []), _("a rival wins"))
        return [mark for c, pieces in regions.items() for mark in joined("region", pieces, None, c)]

    def boundary(self, pieces: list[Array], before: bool = False) -> list[Mark]:
        role = "plane" if len(self.view.names) == 3 else "boundary"
        if before:
            return joined(f"old {role}", pieces, _("boundary before"))
        return joined(role, pieces, _("boundary"))

    def mistakes(
        self, points: Array, sizes: Array | float, scores: Array
    ) -> tuple[list[Mark], list[str]]:
        """Rings on them or, since many rings would hide the rows, a note of how many there are."""
        wrong = np.flatnonzero(self.rows.mistaken(class_positions(scores)))
        if len(wrong) <= MOST_RINGS:
            return self.dots.rings("mistake", points, sizes, wrong, _("predicted wrongly")), []
        note = _("{n:,} of the rows drawn are predicted wrongly: too many to ring.")
        return [], [note.format(n=len(wrong))]

    def formulas(self, model: Model) -> list[str]:
        """An equation goes only with axes that are its features."""
        scores_drawn = isinstance(model, LinearModel) and not self.view.fixed
        return [] if scores_drawn else formulas(model, self.digits)

    def predictions(self, scores: Array) -> dict[str, list[int]]:
        """The numbers of the rows that are wrong, by the class that they were given."""
        predicted = class_positions(scores)
        wrong, numbers = self.rows.mistaken(predicted), self.rows.numbers
        text, given = _("predicted {label}"), np.unique(predicted[wrong]).tolist()
        return {
            text.format(label=self.names[c]): numbers[wrong & (predicted == c)].tolist()
            for c in given
        }

    def band(self, field: LinearField | CurvedField) -> list[Mark]:
        size = weight_length(self.model)
        touching = self.least_margin <= 0 or len(self.on_boundary)
        if self.errors or touching or not size or not isinstance(field, LinearField):
            return []
        margin = self.least_margin / size
        area, edges = field.band(self.least_margin if self.view.fixed else margin)
        label = _("margin {width}").format(width=numeral(margin, 3))
        if len(self.view.names) == 3:
            return joined("margin edge", [closed(edge) for edge in edges], label)
        return joined("margin", area, label) + joined("margin edge", edges)

    def _target(self, plane: Array, box: Box) -> list[Mark]:
        width = self.model.preparation.n_features
        if not self.view.fixed or len(self.model.classes) > 2 or len(plane) != width + 1:
            raise InputError(
                _(
                    "A target can be drawn for two classes, where the axes are the features. "
                    "Give a weight for each feature, and then the bias."
                )
            )
        plane = np.insert(plane, width, [0.0] * (width == 1))  # a number line also has a height
        pieces = LinearField(plane[None], box).boundary()
        return joined("target", [closed(p) if width == 3 else p for p in pieces], _("target"))

    def _landmarks(self, points: Array) -> list[Array]:
        """New rows may be too few to frame the boundary, so points of the model join them."""
        model, view = self.model, self.view
        if not isinstance(view, Features):
            return []
        if not isinstance(model, LinearModel):
            kept = getattr(support_of(model), "rows", None)
            return [] if kept is None else [view.values(kept, np.zeros(kept.shape[0]))]
        planes = np.column_stack(model.in_user_units())
        if len(planes) > 1:
            best, second = np.argsort(-self.scores[0], kind="stable")[:2]
            planes = planes[[best]] - planes[[second]]
        w, b = planes[0, :-1], planes[0, -1]
        if not (size := length(w)):
            return []
        distances = (points[:, : len(w)] @ w + b) / size
        mirrored = points[abs(distances).argmin()].copy()
        mirrored[: len(w)] -= 2 * distances[abs(distances).argmin()] * w / size
        return [mirrored[None]]


def check_classes(classes: Array) -> None:
    if len(classes) > MOST_CLASSES:
        raise InputError(
            _(
                "A picture can show up to {most} classes, not {n:,}. "
                "Set one class against the rest (--positive), or keep a few (--classes)."
            ).format(most=MOST_CLASSES, n=len(classes))
        )


def normal(
    field: LinearField | CurvedField, boundary: list[Array], in_feature_space: bool
) -> list[Mark]:
    """The direction of w, where the axes' scales let it stand at right angles to the boundary."""
    box = field.box
    if not (isinstance(field, LinearField) and len(field.planes) == 1):
        return []
    if not (boundary and in_feature_space and box.to_scale):
        return []
    w, foot = field.planes[0, :-1], boundary[0].mean(axis=0)
    tip = foot + 0.3 * box.half.min() * w / length(w)
    in_view = abs(box.inward(tip)).max() <= 1
    return [Mark("normal", np.array([foot, tip]), _("direction of w"))] if in_view else []


def without_boundary(
    model: Model, field: LinearField | CurvedField, boundary: list[Array]
) -> list[str]:
    """Why no boundary is drawn. Only of linear scores is it known what lies beyond the view."""
    level = isinstance(field, LinearField) and not field.planes[:, :-1].any()
    if level or (isinstance(model, LinearModel) and not model.coef.any()):
        return [_("w = 0, so there is no boundary: every point has the same score.")]
    if boundary:
        return []
    if isinstance(field, LinearField) and (field.scores[:, :-1] != field.scores[0, :-1]).any():
        return [_("The boundary is out of view.")]
    return [_("There is no boundary here: every point in view gets the same class.")]
