"""A run of the algorithm: everything that lasts from one block, or one call, to the next."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np

from novikoff.data.matrix import is_sparse, overflow
from novikoff.data.source import Array, Block, Matrix
from novikoff.engine import records
from novikoff.engine.records import Joint, Penalty, Rule, Sides, State
from novikoff.engine.update import average, shrink
from novikoff.errors import InputError
from novikoff.learn.exact import ExactScale
from novikoff.learn.options import Settings
from novikoff.model.linear import line_count, weights_shape
from novikoff.util.language import _

ORDER_CODES = {
    "shuffle": records.SHUFFLE,
    "random": records.RANDOM,
    "restart": records.RESTART,
    "random-mistake": records.RANDOM_MISTAKE,
}
MAX_HISTORY = 1 << 25  # passes, summed over the subproblems
MAX_TRACE_BYTES = 4 << 30
RANDOM_START_SPREAD = 0.01
UNWANTED = np.zeros((0, 0))
STATE_VERSION = 1  # of `Run.to_dict`


class Run:
    """`start` is (w, b) for each hyperplane. An update moves b by `bias_input` x0² steps.

    With `exact`, the run works in whole numbers, and its rows must be scaled to match.
    `by_column` puts each column's weights together, where a sparse row's value finds them all.
    """

    def __init__(
        self,
        settings: Settings,
        n_classes: int,
        n_features: int,
        start: Array | None = None,
        bias_input: float = 1.0,
        dtype: Any = np.float64,
        exact: ExactScale | None = None,
        by_column: bool = False,
    ) -> None:
        shape = weights_shape(n_classes, n_features)
        self.settings, self.n_classes = settings, n_classes
        self.joint = settings.joint and n_classes > 2
        self.from_zero = start is None or not start.any()
        # Here the step only scales the result, and at step 1 no rounding can change an update.
        only_scales = self.from_zero and not settings.margin and not settings.penalised
        self.unit, self.exact = settings.step if only_scales or exact else 1.0, exact
        margin, bias_input = float(settings.margin), bias_input * settings.x0**2
        if exact:
            margin, bias_input = exact.of_score(margin), float(round(bias_input * exact.scores))
            start = None if start is None else exact.of_weights(start)
        self.form: Any = Joint(n_classes) if self.joint else Sides(settings.zero_is_negative)
        self.rule = Rule(
            step=settings.step / self.unit,
            margin=margin,
            bias_input=bias_input if settings.fit_intercept else 0.0,
            order=ORDER_CODES.get(settings.order_name, records.FIXED),
            max_updates=settings.max_updates or -1,
            streak=settings.streak or records.NEVER,
            stop_when_clean=not (
                settings.streak
                or settings.penalised
                or settings.relaxed
                or (settings.ages and settings.tol is not None)
            ),
            measure=settings.measure and not settings.penalised,
            relaxed=settings.relaxed,
        )
        order: Any = "F" if by_column and self.joint else "C"
        weights = np.zeros(shape, dtype, order) if start is None else start.astype(dtype, order)
        subproblems = self._subproblems(n_classes, weights)
        self.state = State(
            weights=weights,
            subproblems=subproblems,
            history=np.zeros((len(subproblems), 16), records.PASS),
            moments=np.zeros(shape, dtype, order) if settings.keep == "average" else UNWANTED,
        )
        self.penalty = None
        if settings.penalised:
            decay, l1 = max(0.0, 1.0 - settings.l2 * settings.step), settings.l1 * settings.step
            self.penalty = Penalty(decay, l1, np.zeros(shape) if l1 else UNWANTED)
        self.pocket = weights.copy() if settings.keep == "pocket" else None
        self.recorder = Recorder(weights.astype(np.float64)) if settings.trace else None
        self.passes = 0  # finished
        self.blocks = 0  # finished in the current pass

    def _subproblems(self, n_classes: int, weights: Array) -> Array:
        subproblems = np.zeros(1 if self.joint else len(weights), records.SUBPROBLEM)
        subproblems["positive"] = (
            -1 if self.joint else 1 if n_classes == 2 else np.arange(n_classes)
        )
        subproblems["boost"] = 1.0 if self.settings.boosts is None else self.settings.boosts
        subproblems["length"] = 0.0 if self.from_zero else length_bound(weights)
        subproblems["scale"], subproblems["pocket_errors"], subproblems["best_cost"] = (
            1.0,
            np.inf,
            np.inf,
        )
        return subproblems

    @property
    def running(self) -> bool:
        return records.RUNNING in self.state.subproblems["stop"].tolist()

    @property
    def updates(self) -> int:
        return sum(self.state.subproblems["updates"].tolist())

    def make_room(self, passes: int) -> None:
        """Let the history hold that many passes."""
        old = self.state.history
        if passes > old.shape[1]:
            if self.passes * len(old) >= MAX_HISTORY:
                message = _(
                    "After {passes:,} passes there are still mistakes, and the history has "
                    "reached its limit. `separability` or `novikoff check` tells whether any "
                    "number of passes would do."
                )
                raise InputError(message.format(passes=self.passes))
            doubled = min(2 * old.shape[1], -(-MAX_HISTORY // len(old)))
            history = np.zeros((len(old), max(passes, doubled)), records.PASS)
            history[:, : old.shape[1]] = old
            self.state = self.state._replace(history=history)

    def progress(self) -> dict[str, Array]:
        """All that training changes. The arrays are the run's own, not copies."""
        state = self.state
        arrays = {
            "place": np.array([self.passes, self.blocks]),
            "weights": state.weights,
            "lanes": state.subproblems,
            "history": state.history[:, : self.passes + 1],
            "moments": state.moments,
            "paid": None if self.penalty is None else self.penalty.paid,
            "pocket": self.pocket,
        }
        return {name: array for name, array in arrays.items() if array is not None}

    def resume(self, progress: Mapping[str, Array]) -> None:
        """Stand where a run with the same settings stood. A misfit is a ValueError or KeyError."""
        passes, blocks = map(int, progress["place"])
        length = progress["history"].shape[-1]
        if not (0 <= passes <= length and blocks >= 0):
            raise ValueError("its place in the data is impossible")
        self.passes, self.blocks = passes, blocks
        self.make_room(length)
        for name, array in (self.progress() | {"history": self.state.history[:, :length]}).items():
            stored = progress[name]
            if stored.shape != array.shape or bool(stored.dtype.names) != bool(array.dtype.names):
                raise ValueError(f"its {name} have the wrong form")
            for part in stored.dtype.names or [...]:  # a field that is newer keeps its first value
                array[part] = stored[part]

    def to_dict(self) -> dict[str, Any]:
        """The whole run, in plain values and arrays that name no class of ours."""
        return {
            "version": STATE_VERSION,
            "settings": dict(vars(self.settings)),
            "n_classes": self.n_classes,
            "from_zero": self.from_zero,
            "unit": self.unit,
            "rule": self.rule._asdict(),
            "progress": self.progress(),
            "recorder": self.recorder and dict(vars(self.recorder)),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        if stored["version"] > STATE_VERSION:
            raise InputError("This run was stored by a newer novikoff. Upgrade novikoff.")
        names = {field.name for field in fields(Settings)} & stored["settings"].keys()
        settings = Settings(**{name: stored["settings"][name] for name in names})
        weights = stored["progress"]["weights"]
        run = cls(settings, stored["n_classes"], weights.shape[1] - 1, dtype=weights.dtype)
        run.from_zero, run.unit = stored["from_zero"], stored["unit"]
        run.rule = Rule(**stored["rule"])
        run.resume(stored["progress"])
        if recorder := stored["recorder"]:  # whose fields are known by their order
            entries = [part.astype(records.UPDATE) for part in recorder["entries"]]
            run.recorder = Recorder(**recorder | {"entries": entries})
        else:
            run.recorder = None
        return run

    def last_bias(self) -> Array:
        return self.true_weights(self.state.weights if self.exact else self.state.weights[:, -1:])[
            :, -1
        ]

    def last_weights(self) -> Array:
        """(w, b) of each hyperplane as they stand, at the run's own step."""
        return self._scaled(self._settled(None))

    def kept_weights(self, columns: Array | None = None) -> Array:
        """(w, b) of each hyperplane, as the settings want them returned.

        With `columns`, whose last is -1 for the bias, only those are worked out.
        """
        if self.pocket is not None:
            weights = _cut(self.pocket, columns)
        elif self.settings.keep == "average":
            weights = average(self._settled(columns), self.rule.relaxed)
        else:
            weights = self._scaled(self._settled(columns))
        if self.unit != 1 or self.exact:
            with np.errstate(over="ignore"):
                weights = self.true_weights(weights)
        elif weights is self.state.weights or weights is self.pocket:
            weights = weights.copy()
        if not np.isfinite(weights).all():
            raise overflow()
        return weights

    def true_weights(self, weights: Array) -> Array:
        """From the run's own step and scale."""
        return self.exact.true_weights(weights) if self.exact else weights * self.unit

    def true_scores(self, scores: Array) -> Array:
        return self.exact.true_scores(scores) if self.exact else scores * self.unit

    def own_rows(self, block: Block) -> Block:
        """The rows as this run sweeps them."""
        return self.exact.of_block(block) if self.exact else block

    def _settled(self, columns: Array | None) -> State:
        """The state once every weight has paid the l1 penalty it owes. The run is unchanged."""
        state = self.state
        if columns is not None:
            weights, moments = _cut(state.weights, columns), _cut(state.moments, columns)
            state = State(weights, state.subproblems, state.history, moments)
        if self.penalty is None or not self.penalty.l1:
            return state
        state = state._replace(weights=state.weights.copy(), moments=state.moments.copy())
        penalty = self.penalty._replace(paid=_cut(self.penalty.paid, columns).copy())
        every_column = np.zeros((1, state.weights.shape[1] - 1))
        for k in range(len(state.subproblems)):
            shrink(self.form, penalty, state, k, every_column, 0)
        return state

    def _scaled(self, state: State) -> Array:
        if self.penalty is None:
            return state.weights
        weights = state.weights.copy()
        weights[:, :-1] *= state.subproblems["scale"][:, None]
        return weights


def new_run(
    settings: Settings, init: str, n_classes: int, n_features: int, start: Array | None,
    exact: ExactScale | None = None,
) -> Run:  # fmt: skip
    """From `start` or, without one, from the weights that `init` names."""
    if start is None and init == "random":
        shape = (line_count(n_classes), n_features + 1)
        start = np.random.default_rng(settings.seed).normal(0, RANDOM_START_SPREAD, shape)
        start[:, -1] = start[:, -1] if settings.fit_intercept else 0.0
        exact = None  # random weights have no common denominator
    return Run(settings, n_classes, n_features, start, exact=exact)


@dataclass(eq=False)
class Recorder:
    """Collects a run's updates, and one copy of each row that they used."""

    start: Array  # the weights before the first update
    entries: list[Array] = field(default_factory=lambda: [np.zeros(0, records.UPDATE)])
    snapshots: list[Array] = field(default_factory=list)
    rows: list[Matrix] = field(default_factory=list)
    positions: Array = field(default_factory=lambda: np.zeros(0, np.int64))  # of `rows`
    size: int = 0  # in bytes

    def add(self, block: Block, entries: Array, snapshots: Array) -> None:
        self.size += entries.nbytes + snapshots.nbytes
        if self.size > MAX_TRACE_BYTES:
            message = _(
                "The trace has passed its limit of {limit} GB. "
                "Cap the passes or the updates, or train without a trace."
            )
            raise InputError(message.format(limit=MAX_TRACE_BYTES >> 30))
        entries = entries.view(np.uint8).copy().view(entries.dtype)  # quicker than by fields
        # A kernel's values are not rows of the data, and its trace needs none.
        if isinstance(block.X, np.ndarray) or is_sparse(block.X):
            used = np.flatnonzero(np.bincount(entries["row"]))
            new = used[~np.isin(block.positions(used), self.positions)]
            self.positions = np.concatenate([self.positions, block.positions(new)])
            self.rows.append(block.X[new])
        entries["row"] = block.positions(entries["row"])
        self.entries.append(entries)
        if len(snapshots):
            self.snapshots.append(snapshots.copy())


def _cut(lines: Array, columns: Array | None) -> Array:
    return lines if columns is None or not len(lines) else lines.take(columns, axis=1)


def length_bound(weights: Array) -> float:
    """No line of the weights is longer than this."""
    return np.abs(weights).sum(axis=1).max()
