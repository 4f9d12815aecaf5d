"""The convex hulls of classes, and the cones that take their place without an intercept."""

import numpy as np

from novikoff.data.source import Array
from novikoff.show.geometry.picture import Mark, closed, joined
from novikoff.show.geometry.shapes import Box, Polygon, clip
from novikoff.util.language import _

FAR = 1000  # a cone's length, in boxes


def class_hulls(points: Array, groups: Array, box: Box) -> list[Mark]:
    """The hull of each class, with one entry in the legend for them all."""
    marks = [Mark("class hull edge", points[:0], _("convex hull of a class"))]
    for group in np.unique(groups).tolist():
        marks += _hull_marks("class hull", box.inward(points[groups == group]), box, group)
    return marks


def witness_hulls(corners: Array, sides: Array, apex: Array, box: Box) -> list[Mark]:
    """The hull of each class's witness rows or, given an apex, the cone over them."""
    marks, apex = [], box.inward(apex)
    for side in np.unique(sides).tolist():
        inside = box.inward(corners[sides == side])
        if len(apex):  # as far as the box shows it, a cone is the hull of far points
            reach = abs(inside - apex).max(axis=1, keepdims=True)
            inside = np.vstack([apex, apex + FAR * (inside - apex) / np.where(reach, reach, 1)])
        marks += _hull_marks("hull", inside, box, side)
    return marks


def _hull_marks(role: str, inside: Array, box: Box, group: int) -> list[Mark]:
    """The area and the edges of the hull of points that are given in the box's units."""
    shapes = [box.outward(shape) for face in _faces(inside) if (shape := clip(face, box.walls))]
    areas = [shape for shape in shapes if len(shape) > 2]
    edges = [closed(shape) if len(shape) > 2 else shape for shape in shapes]
    return joined(role, areas, None, group) + joined(f"{role} edge", edges, None, group)


def _faces(points: Array) -> list[Polygon]:
    if len(points) <= 3:
        return [points.tolist()]
    from scipy.spatial import ConvexHull

    # Qhull refuses points that lie flat unless it may joggle them, which the spread lets it do.
    spread = np.random.default_rng(0).uniform(-1e-9, 1e-9, points.shape)
    found = ConvexHull(points + spread, qhull_options="QJ")
    return points[[found.vertices] if points.shape[1] == 2 else found.simplices].tolist()
