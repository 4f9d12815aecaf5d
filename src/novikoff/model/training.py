"""What a linear model remembers of its training rows, so that it can go on learning."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from novikoff.data.source import Array
from novikoff.model.json_arrays import (
    indices_from_json,
    vector_from_json,
    weights_from_json,
    weights_to_json,
)
from novikoff.util.language import _

NUMBERS = ("size", "slope", "shift", "unit")
# A column that differs from its usual value in more than this share of the rows is centred on its
# mean. Otherwise such columns all lean one way, and a rare class is learnt slowly. Centring rarer
# ones gains nothing more, and would fill sparse rows.
COMMON = 0.2


@dataclass(frozen=True, eq=False)
class TrainingSummary:
    """Counts and column statistics, but no rows. learn/scaling.py makes a scaling of them."""

    class_rows: Array  # the rows of each class
    class_totals: Array  # and their weight
    statistics: Array | None  # a line each for the columns' centres, deviations and shares
    columns: Array | None = None  # if set, the statistics are of these, and the rest are empty
    directions: Array | None = None  # that are damped, over the columns that are common
    left_out: Array | None = None  # the tiny or wild columns that the model is better without
    wild: Array | None = None  # the columns whose wild cells clearly add to the loss
    size: float = 1.0  # the spread of a scaled column
    # The model's score is `unit` times (the run's score + `shift`), and `slope` times that sum is
    # its log-odds. A unit of zero is one that has yet to be measured.
    slope: float | None = None
    shift: float = 0.0
    unit: float = 1.0
    fit_intercept: bool = True

    @classmethod
    def unmeasured(cls, rows: float, n_classes: int) -> Self:
        """For weights of which only the number of their rows is known."""
        class_rows = np.full(n_classes, rows / n_classes)
        return cls(class_rows, class_rows, None, unit=0.0)

    @property
    def rows(self) -> float:
        return float(sum(self.class_rows.tolist()))

    @property
    def mean_weight(self) -> float:
        return float(sum(self.class_totals.tolist())) / self.rows

    @property
    def rarest(self) -> float:
        """The rows of the rarest class."""
        return float(min(self.class_rows.tolist()))

    @property
    def model_slope(self) -> float | None:
        """From the model's score to log-odds."""
        return self.slope and self.slope / self.unit

    @property
    def dropped(self) -> Array:
        """The columns that are left out for their wild cells. They stay out in any update."""
        if self.wild is None or self.left_out is None:
            return np.zeros(0, np.intp)
        return np.intersect1d(self.wild, self.left_out)

    def counting(self, rows: float) -> Self:
        """As if it were of that many rows like these."""
        share = rows / (self.rows or 1)
        return replace(
            self, class_rows=share * self.class_rows, class_totals=share * self.class_totals
        )

    def widened(self, width: int, places: Array | None = None) -> Self:
        """With statistics for `width` columns, among which the present ones are at `places`."""
        if self.statistics is None or (self.columns is None and places is None):
            return self
        held = np.arange(self.statistics.shape[1]) if self.columns is None else self.columns
        held = held if places is None else places[held]
        statistics, directions = np.zeros((3, width)), self.directions
        statistics[:, held] = self.statistics
        if directions is not None:
            directions = directions[:, np.argsort(held[self.statistics[2] > COMMON])]
        left_out, wild = (None if at is None else held[at] for at in (self.left_out, self.wild))
        summary = replace(self, statistics=statistics, columns=None, directions=directions)
        return replace(summary, left_out=left_out, wild=wild)

    def to_json(self, width: int) -> dict[str, Any]:
        wide = self.widened(width)
        assert wide.statistics is not None
        return {
            "class_rows": self.class_rows.tolist(),
            "class_totals": self.class_totals.tolist(),
            "statistics": weights_to_json(wide.statistics),
            **{name: getattr(self, name) for name in (*NUMBERS, "fit_intercept")},
            "wild": [] if wide.wild is None else wide.wild.tolist(),
            "dropped": wide.dropped.tolist(),
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any], n_classes: int, width: int) -> Self:
        """The damped directions and the tiny columns are found again in the new rows."""
        counts = [vector_from_json(fields, f"class_{n}", n_classes) for n in ("rows", "totals")]
        statistics = weights_from_json(fields, "statistics", 3, width)
        size, slope, shift, unit = (
            vector_from_json({name: [fields[name]]}, name, 1).item() for name in NUMBERS
        )
        spreads, shares = statistics[1:]
        negative = min(np.min(counts), spreads.min(), shares.min()) < 0
        if negative or shares.max() > 1 or min(size, slope, unit) <= 0:
            raise ValueError(_('"training" holds a number that is out of range'))
        wild, dropped = (
            indices_from_json(fields, name, len(fields[name]), 0, width)
            for name in ("wild", "dropped")
        )
        return cls(
            counts[0], counts[1], statistics, left_out=dropped, wild=wild, size=size, slope=slope,
            shift=shift, unit=unit, fit_intercept=fields["fit_intercept"] is not False,
        )  # fmt: skip
