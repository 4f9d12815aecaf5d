"""Which class each place in view is given: regions, and the boundary between them."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np

from novikoff.model.scoring import class_positions
from novikoff.model.source import Array
from novikoff.show.geometry.rows import leads
from novikoff.show.geometry.shapes import SQUARE, Box, clip, section


class Flat:
    """Scores that are linear in the picture's coordinates, so that every shape is exact."""

    def __init__(self, planes: Array, box: Box) -> None:
        """`planes` has (w, b) for each class, or once for two classes."""
        self.planes, self.box = planes, box
        w, b = planes[:, :-1], planes[:, -1]
        inside = np.column_stack([w * box.half, w @ box.centre + b])
        self.scores = inside if len(planes) > 1 else np.vstack([np.zeros_like(inside), inside])

    def alone(self, line: int) -> "Flat":
        """One class against the rest."""
        return Flat(self.planes[line : line + 1], self.box)

    def regions(self) -> dict[int, list[Array]]:
        if len(self.box.half) == 3:
            return {}
        shapes = {}
        for place, own in enumerate(self.scores):
            gaps = own - self.scores
            if gaps[:place].any(axis=1).all():  # a tie goes to the earlier class
                shapes[place] = clip(SQUARE, gaps.tolist())
        return {place: [self.box.outward(at)] for place, at in shapes.items() if len(at) > 2}

    def boundary(self) -> list[Array]:
        pieces = []
        for a, b in combinations(range(len(self.scores)), 2):
            others = np.delete(self.scores[a] - self.scores, [a, b], axis=0)
            piece = clip(section(self.scores[a] - self.scores[b], self.box), others.tolist())
            if len(piece) >= len(self.box.half):
                pieces.append(self.box.outward(piece))
        return pieces

    def band(self, score: float) -> tuple[list[Array], list[Array]]:
        """Of two classes: the area that scores within ±`score`, and its two edges."""
        lift = np.zeros(self.scores.shape[1])
        lift[-1] = score
        sides = [lift + self.scores[1], lift - self.scores[1]]
        area = clip(SQUARE, sides) if len(self.box.half) == 2 else []
        edges = [section(side, self.box) for side in sides]
        outward = self.box.outward
        return [outward(area)] if area else [], [outward(edge) for edge in edges if len(edge) > 1]


class Curved:
    """Any scores over a plane, traced on a grid."""

    def __init__(self, scores: Array, box: Box, shape: tuple[int, int]) -> None:
        self.scores, self.box, self.shape = scores, box, shape

    @classmethod
    def of(cls, score: Callable[[Array], Array], box: Box, shape: tuple[int, int]) -> "Curved":
        grid = np.stack(_grid(box, shape), axis=-1)
        return cls(score(grid.reshape(-1, 2)), box, shape)

    def alone(self, line: int) -> "Curved":
        return Curved(self.scores[:, line : line + 1], self.box, self.shape)

    def regions(self) -> dict[int, list[Array]]:
        """Holes run clockwise, so the usual rule for filling leaves them out."""
        regions = {}
        for place in np.unique(class_positions(self.scores)).tolist():
            shapes = zip(*self._contours(place).filled(0.0, np.inf), strict=True)
            regions[place] = [ring for at, starts in shapes for ring in np.split(at, starts[1:-1])]
        return regions

    def boundary(self) -> list[Array]:
        places = np.unique(class_positions(self.scores)).tolist()
        return [line for place in places[1:] for line in self._contours(place).lines(0.0)]

    def _contours(self, place: int) -> Any:
        from contourpy import contour_generator

        size = np.maximum(abs(leads(self.scores, np.full(len(self.scores), place))), 1e-300)
        lead = np.where(class_positions(self.scores) == place, size, -size)
        x, y = _grid(self.box, self.shape)
        return contour_generator(
            x, y, lead.reshape(x.shape), line_type="Separate", fill_type="OuterOffset"
        )


def _grid(box: Box, shape: tuple[int, int]) -> tuple[Array, ...]:
    return np.meshgrid(*map(np.linspace, box.low, box.high, shape))
