"""A verdict's evidence, which is the widest margin or the witness, and the rows to blame."""

from dataclasses import replace
from typing import Any

import numpy as np

from novikoff.data.preparation import Preparation
from novikoff.data.source import Array, Matrix
from novikoff.proof.separability import Separability
from novikoff.show.geometry.captions import MOST_CAPTIONS, captions
from novikoff.show.geometry.dots import Dots
from novikoff.show.geometry.drawn_rows import Rows, thinned, thinning_notes
from novikoff.show.geometry.hulls import class_hulls, witness_hulls
from novikoff.show.geometry.picture import Mark, Picture
from novikoff.show.geometry.scene import Scene, check_classes
from novikoff.show.geometry.shapes import Box
from novikoff.show.geometry.views import Features, LeadingDirections
from novikoff.show.notation import class_names, numeral, rows_counted, vector
from novikoff.show.results.verdict import Verdict, plane_model, verdict_name
from novikoff.util.language import _, ngettext
from novikoff.util.rounding import rounded_to_zero


def evidence(proof: Separability, rows: Rows, hulls: bool = False) -> Picture:
    return _margin(proof, rows, hulls) if proof.separable else _witness(proof, rows, hulls)


def verdict_pictures(verdict: Verdict, rows: Rows, hulls: bool = False) -> list[Picture]:
    """The fewest errors come first, if they were asked for."""
    fewest = verdict.fewest and not verdict.proof.separable
    return [kind(verdict.proof, rows, hulls) for kind in [*[fewest_picture] * fewest, evidence]]


def fewest_picture(proof: Separability, rows: Rows, hulls: bool = False) -> Picture:
    """The plane that makes the fewest errors found, with rings on them."""
    fewest = proof.fewest
    exactly, between = _("Fewest errors: exactly {most}"), _("Fewest errors: {least} to {most}")
    ends = {"least": numeral(fewest.at_least), "most": numeral(fewest.at_most)}
    scene = Scene(plane_model(proof, fewest), rows, [fewest.rows])
    title = (exactly if fewest.exact else between).format(**ends)
    return scene.picture(title, ringed=(fewest.rows, _("wrong for this plane")), hulls=hulls)


def suspects_picture(found: Any, rows: Rows) -> Picture:
    """The rows whose labels are worth a look, in the view of the model that ranked them."""
    n = len(found.flagged)
    title = ngettext("{n:,} suspect label in {rows}", "{n:,} suspect labels in {rows}", n)
    scene = Scene(found.model, rows, [found.flagged])
    ringed = found.flagged, _("suspect label")
    return scene.picture(title.format(n=n, rows=rows_counted(len(rows))), ringed=ringed)


def _margin(proof: Separability, rows: Rows, hulls: bool) -> Picture:
    assert proof.support_rows is not None
    scene = Scene(plane_model(proof), rows, [proof.support_rows])
    title = _("{verdict}: the widest margin") if proof.widest else "{verdict}"
    title = title.format(verdict=verdict_name(proof.verdict))
    ringed = proof.support_rows, _("touches the margin")
    picture = scene.picture(title, ringed=ringed, hulls=hulls)
    notes = list(picture.notes)
    if not proof.widest:
        notes.append(_("The search stopped short, so another plane may have a wider margin."))
    if proof.preparation.scales is not None:
        notes.append(_("The margin is widest in standardized units, and is drawn in the file's."))
    return replace(picture, notes=notes)


def _witness(proof: Separability, all_rows: Rows, hulls: bool) -> Picture:
    check_classes(proof.classes)
    codes: Any = all_rows.codes
    places = np.zeros(0, int) if proof.witness_rows is None else proof.witness_rows
    rows = thinned(all_rows, codes, np.ones(len(codes)), places)
    witness = all_rows.take(np.unique(places))
    groups, sides = codes[rows.places], codes[witness.places]
    notes = thinning_notes(rows, all_rows)
    view, project = Features(proof.preparation, len(proof.classes)), None
    if proof.n_features > 3:
        project = LeadingDirections(proof.preparation, witness.X if len(witness) > 3 else rows.X, 2)
        view = Features(Preparation.plain(2, [_("leading direction"), _("second direction")]), 0)
        notes.append(_("The {n:,} features are projected onto a plane.").format(n=proof.n_features))

    def place(X: Matrix, classes: Array) -> Array:
        return project.place(X) if project else view.values(X, classes)

    points, corners = place(rows.X, groups), place(witness.X, sides)
    shared = apex = points[:0]
    if proof.shared_point is not None:
        between_classes = np.unique(sides).mean(keepdims=True)
        shared = place(proof.shared_point[None], between_classes)
        shared = rounded_to_zero(shared, abs(corners).max(axis=0))
        if not proof.fit_intercept:
            apex = place(np.zeros((1, proof.n_features)), between_classes)

    box = view.box(np.vstack([points, corners, shared, apex]))
    if len(witness) > 2 and len(rows) > MOST_CAPTIONS and proof.n_features > 1 and not hulls:
        # Among many rows a witness is often tiny, and it is what the picture is for.
        near = Box.around(np.vstack([corners, shared, apex]), 1.0).squared_up()
        seen = np.flatnonzero(abs(near.inward(points)).max(axis=1) < 1)
        if (near.half < box.half / 1.5).any() and (unseen := len(rows) - len(seen)):
            notes.append(_("A close-up: {rows} out of view.").format(rows=rows_counted(unseen)))
            box, rows, points, groups = near, rows.take(seen), points[seen], groups[seen]

    names = class_names(proof.classes, proof.preparation)
    dots = Dots(rows, groups, names)
    marks = class_hulls(place(all_rows.X, codes), codes, box) if hulls else []
    marks += witness_hulls(corners, sides, apex, box) if len(shared) else []
    if 0 < len(witness) < len(rows):
        marks += dots.marks(points, dots.size, "faint rows")
        dots, points = Dots(witness, sides, names, in_legend=False), corners
    size = min(dots.size, 8) if len(rows) > MOST_CAPTIONS else dots.size
    marks += [star(proof, shared, not project, size)] if len(shared) else []
    marks += dots.marks(points, size)
    marks += dots.rings("ring", points, size, slice(len(witness)), _("witness row"))
    written, unwritten = captions(corners, witness.numbers, box, marks)
    title = _("{verdict}: the witness has {rows}") if len(witness) else "{verdict}"
    title = title.format(verdict=verdict_name(proof.verdict), rows=rows_counted(len(witness)))
    return Picture(title, view.axes(box), marks + written, unwritten + notes, box.to_scale)


def star(proof: Separability, at: Array, in_feature_space: bool, dot_size: float) -> Mark:
    """The shared point. It goes behind the rows, and is large enough to show from there."""
    size = 3 * max(dot_size, 6) if at.shape[1] == 2 else None
    label = _("a point in both hulls") if proof.fit_intercept else _("a point in both cones")
    if in_feature_space:
        label = _("{point} in both hulls") if proof.fit_intercept else _("{point} in both cones")
        label = label.format(point=vector(at[0, : proof.n_features], 4))
    return Mark("shared point", at, label, sizes=size)
