"""Boxes and convex polygons."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import mul
from typing import TypeAlias

import numpy as np

from novikoff.data.source import Array

Polygon: TypeAlias = list[list[float]]

SQUARE = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]
MOST_STRETCH = 4  # axes whose ranges differ by more are not drawn to one scale


@dataclass(frozen=True, eq=False)
class Box:
    """What is in view. Shapes are cut in its own units, where it spans -1 to 1."""

    centre: Array
    half: Array
    to_scale: bool = False

    @classmethod
    def around(cls, points: Array, padding: float = 0.12) -> "Box":
        low, high = points.min(axis=0), points.max(axis=0)
        centre, half = low / 2 + high / 2, high / 2 - low / 2
        flat = half <= 1e-13 * abs(centre)
        spare = np.maximum(half.max() or 1.0, 1e-6 * abs(centre))
        return cls(centre, np.where(flat, spare, half) * (1 + padding))

    def squared_up(self) -> "Box":
        """Widened so that angles and distances are true, if that wastes little room."""
        longest = self.half.max()
        if longest > MOST_STRETCH * self.half.min():
            return self
        if len(self.half) == 3:
            return Box(self.centre, np.maximum(self.half, longest / 1.5), True)
        width, height = self.half
        return Box(self.centre, np.array([max(width, height), max(height, width / 1.5)]), True)

    @property
    def low(self) -> Array:
        return self.centre - self.half

    @property
    def high(self) -> Array:
        return self.centre + self.half

    @cached_property
    def walls(self) -> list[list[float]]:
        ways = np.eye(len(self.half))
        return [[*way, 1.0] for way in np.vstack([ways, -ways]).tolist()]

    def inward(self, points: Array) -> Array:
        return (points - self.centre) / self.half

    def outward(self, points: Polygon | Array) -> Array:
        return np.asarray(points) * self.half + self.centre


def clip(shape: Polygon, planes: Sequence[Sequence[float]]) -> Polygon:
    """The part of a convex polygon or a segment where each plane (w, b) scores 0 or more."""
    for plane in planes:
        scores = [sum(map(mul, point, plane)) + plane[-1] for point in shape]
        if min(scores, default=0) >= 0:
            continue
        kept = []
        for at, (point, score) in enumerate(zip(shape, scores, strict=True)):
            previous, before = shape[at - 1], scores[at - 1]
            if (before < 0 < score or score < 0 < before) and (at or len(shape) > 2):
                share = before / (before - score)
                kept.append([a + share * (b - a) for a, b in zip(previous, point, strict=True)])
            if score >= 0:
                kept.append(point)
        shape = kept
    return shape


def area(shape: Polygon) -> float:
    turns = zip(shape, shape[1:] + shape[:1], strict=True)
    return abs(sum(ax * by - ay * bx for (ax, ay), (bx, by) in turns)) / 2


def section(plane: Array, box: Box) -> Polygon:
    """Where a plane, in the box's units, cuts the box: a segment, or in space a polygon."""
    size = abs(plane[:-1]).max()
    if not size or abs(plane[-1]) > len(plane) * size:
        return []
    normal = plane[:-1] / size
    foot = -plane[-1] / size * normal / (normal @ normal)
    if len(normal) == 2:
        along = np.array([[-normal[1], normal[0]], [normal[1], -normal[0]]])
    else:
        along = np.array(SQUARE) @ np.linalg.svd(normal[None])[2][1:]
    return clip((foot + 2 * along).tolist(), box.walls)


def edge_on(polygon: Array, box: Box) -> tuple[float, float]:
    """An elevation and an azimuth from which a polygon in space is seen nearly edge on."""
    corners = (polygon - polygon.mean(axis=0)) / (box.half.max() if box.to_scale else box.half)
    normal = np.linalg.svd(corners)[2][-1]
    # Looking along an axis would hide it, so those azimuths are left out.
    turns = [quarter + turn for quarter in (-90, -180, 0, 90) for turn in (30, 20, 45, 60, 70)]
    views = np.array([(rise, turn) for rise in (20, 12, 30) for turn in turns], float)
    rise, turn = np.radians(views.T)
    sight = np.array([np.cos(rise) * np.cos(turn), np.cos(rise) * np.sin(turn), np.sin(rise)])
    best = (abs(abs(normal @ sight) - 0.15) // 0.06).argmin()
    return views[best, 0], views[best, 1]


def length(vector: Array) -> float:
    """Without overflow or underflow in the squares."""
    size = float(abs(vector).max())
    return size and size * float(np.linalg.norm(vector / size))
