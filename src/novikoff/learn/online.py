"""Training on rows as they arrive. The instalments add up to one run."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from novikoff.data.labels import as_labels, look_up, places_of
from novikoff.data.matrix import as_matrix, overflow
from novikoff.data.problem import listed_class_weights, row_weights, weighted
from novikoff.data.source import Array, ArraySource, Block, Matrix
from novikoff.engine import records
from novikoff.learn.loop import Loop
from novikoff.learn.options import Options, Settings, split_class_weights
from novikoff.learn.outcome import Outcome
from novikoff.learn.row_buffer import FEW_VALUES, RowBuffer
from novikoff.learn.run import Run
from novikoff.learn.scaling import Scaling

REMEMBERED_PASSES = 1 << 20  # summed over the lanes
LARGEST_STEP = 1e150  # times any value whose square is finite, this is still finite
UNSCALED = np.zeros(0), np.zeros(0), np.zeros(0, np.intp)


@dataclass(eq=False)
class Instalments:
    run: Run
    classes: Array
    class_weights: Array | None
    rows_seen: int = 0
    _buffer: RowBuffer | None = field(default=None, init=False)
    _weights: Array | None = field(default=None, init=False)  # as last worked out, if still true

    def __post_init__(self) -> None:
        self._places = places_of(self.classes)
        self._take(self.run)

    @property
    def scaling(self) -> Scaling | None:
        """Of the rows that the run is on."""
        return None

    @property
    def clean_means_right(self) -> bool:
        """Whether a pass without updates shows that the returned weights get its rows right."""
        run = self.run
        last = run.settings.keep == "last" or not run.updates
        return last and run.rule.order != records.RANDOM and not run.penalty

    def add(self, X: Matrix, y: Any, sample_weight: Any) -> int:
        """Make one pass, and return its number of updates."""
        size, weights = X.shape[0], None
        codes = look_up(as_labels(y, size), self._places)
        if sample_weight is not None:
            weights = row_weights(sample_weight, size)
        if self.class_weights is not None:
            weights = self.class_weights[codes] * (1.0 if weights is None else weights)
        if weights is not None and weights.max() > LARGEST_STEP / self.run.rule.step:
            raise overflow()  # now, since the run holds the only copy of the weights
        updates = self._learn(X, codes, weights)
        self.rows_seen += size
        return updates

    def weights(self) -> Array:
        """(w, b) of each hyperplane. This reads the whole width."""
        if self._weights is None:
            self._weights = self._in_user_units(self.run.kept_weights())
        return self._weights

    def units(self) -> tuple[float, Array, Array, Array]:
        """From the run's weights to the user's: a factor, scales, centres, the centred columns."""
        return self.run.unit, *UNSCALED

    def outcome(self) -> Outcome:
        return Outcome.of(self.run, self.classes, weights=self.weights())

    def with_classes(self, options: Options, classes: Array) -> Self:
        """A copy that also knows new classes. Its trace and history start again."""
        old, joint = self.run, self.run.settings.joint
        last = with_lines_for(classes, self.classes, old.last_weights() * old.unit, joint)
        settings, class_weights = with_class_weights(old.settings, options, classes)
        run = Run(settings, len(classes), last.shape[1] - 1, last)
        run.rule = run.rule._replace(margin=old.rule.margin)
        if settings.keep == "average":
            visits = old.state.lanes["visits"].max()
            average = with_lines_for(classes, self.classes, old.kept_weights(), joint)
            run.state.lanes["visits"] = run.state.lanes["clock"] = visits
            run.state.moments[:] = (last - average) * visits
        return replace(self, run=run, classes=classes, class_weights=class_weights)

    def to_state(self) -> dict[str, Any]:
        kept = {name: getattr(self, name) for name in ("classes", "class_weights", "rows_seen")}
        return kept | {"run": self.run.to_dict()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        run = Run.from_dict(state["run"])
        return cls(run, state["classes"], state["class_weights"], state["rows_seen"])

    def _take(self, run: Run) -> None:
        """No cap and no clean pass ends a run that may be given more rows."""
        run.rule = run.rule._replace(max_updates=-1, stop_when_clean=False)
        run.state.lanes["stop"] = records.RUNNING
        self.run, self._buffer, self._weights = run, None, None

    def _in_user_units(self, weights: Array) -> Array:
        return weights

    def _learn(self, X: Matrix, codes: Any, weights: Array | None) -> int:
        before, self._weights = self.run.updates, None
        if self.run.passes * len(self.run.state.lanes) >= REMEMBERED_PASSES:
            self._forget_history()
        if self.scaling is not None:
            buffer = self._buffer_for(X) if weights is None else None
            if buffer and buffer.pass_over_scaled(X, codes):
                return self.run.updates - before
            block = self.scaling.apply(Block(as_matrix(X), np.asarray(codes, np.int32), weights))
            X, weights = block.X, block.weights
        if (weights is None or weights.all()) and (buffer := self._buffer_for(X)):
            buffer.pass_over(X, codes, weights)
        else:
            self._buffer = None  # its sweeper would miss this pass
            self._pass_over(as_matrix(X), np.asarray(codes, np.int32), weights)
        return self.run.updates - before

    def _buffer_for(self, X: Matrix) -> RowBuffer | None:
        values = X.size if type(X) is np.ndarray else max(len(X.data), len(X.indptr))
        if values > FEW_VALUES or self.run.settings.measure:
            return None
        if self._buffer is None or not self._buffer.takes(X):
            self._buffer = RowBuffer(self.run, X, self.scaling)
        return self._buffer

    def _pass_over(self, X: Matrix, codes: Array, weights: Array | None) -> None:
        source: Any = weighted(ArraySource(X, codes, len(self.classes), weights), None)
        if self.run.recorder is not None:  # a trace numbers rows across instalments
            rows = source.block.positions(range(source.n_rows)) + self.rows_seen
            source.block = replace(source.block, rows=rows)
        if source.n_rows:
            Loop(self.run, source).until(self.run.passes + 1)

    def _forget_history(self) -> None:
        """An endless stream of instalments must not fill the memory."""
        self.run.state.history[:] = 0
        self.run.state.lanes["passes"] = self.run.passes = 0
        self._buffer = None


def with_class_weights(
    settings: Settings, options: Options, classes: Array
) -> tuple[Settings, Array | None]:
    return split_class_weights(settings, listed_class_weights(options.class_weight, classes))


def with_lines_for(classes: Array, known: Array, weights: Array, joint: bool) -> Array:
    """The weights of the known classes, and zero for the new ones."""
    if len(known) == 2:  # each side of the hyperplane becomes a line; a joint lead spans both
        weights = np.vstack([0.0 - weights, weights]) / (2 if joint else 1)
    lines = np.zeros((len(classes), weights.shape[1]))
    lines[look_up(known, places_of(classes))] = weights
    return lines
