"""How `partial_fit` goes on from a model.

An algorithm that was spelt out goes on as it was. A model that a goal chose goes on as an average
that already counts a visit for each row that it was learnt from, so a few rows cannot undo it.
Unless classic updates made that model, it is also in a scale of its own, where one of those would
be far too large or too small, and so its rows are scaled.
"""

from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from novikoff.data.labels import positions
from novikoff.data.matrix import as_matrix, check_finite, is_sparse, stacked
from novikoff.data.source import Array, ArraySource, Block, Matrix, Source
from novikoff.errors import InputError
from novikoff.learn import outcome
from novikoff.learn.averaging import resume
from novikoff.learn.fit import Fit
from novikoff.learn.online import Instalments, with_class_weights, with_lines_for
from novikoff.learn.options import Options, Settings
from novikoff.learn.run import Run, new_run
from novikoff.learn.scaling import Scaling
from novikoff.model.plain_state import fields_of, from_fields
from novikoff.model.scoring import typical_lead

# Where no scaling is known, it is measured again as the rows seen reach each of these numbers.
MEASURED_AT = (1, 8, 64, 512)
TYPICAL_LEAD = 2.0  # of an averaged model, in margins


@dataclass(frozen=True, eq=False)
class Origin:
    """Where a model's weights came from."""

    joint: bool | None = None
    rows: int = 0  # that they were learnt from
    chosen: bool = False  # whether it was the default goal that chose them
    scaled: bool = False  # whether they came from anything but classic updates
    has_margin: bool = False  # whether they are an average, whose margin is a lead of 1
    scaling: Scaling | None = None
    unit: float = 1.0  # the lead that is to them what the margin is to an average

    @classmethod
    def of(cls, fit: Fit) -> Self:
        scaling, source = fit.outcome.scaling, fit.problem.source
        scaled = scaling is not None or fit.outcome.stop_reason in outcome.OTHER_WEIGHTS
        has_margin = scaling is not None and fit.outcome.stop_reason != outcome.FEWEST
        chosen = fit.settings.goal == "auto"
        origin = cls(fit.settings.joint, source.n_rows, chosen, scaled, has_margin, scaling)
        if scaled and not has_margin:
            return origin.measured(source, fit.settings, fit.outcome.weights)
        return origin

    def measured(self, source: Source, settings: Settings, weights: Array | None) -> Self:
        scaling = Scaling.of_used_columns(source, settings.fit_intercept)[0]
        if self.has_margin or weights is None:
            return replace(self, scaling=scaling)
        # Such weights may need a far cell as it is to get its row right, so none is clipped.
        scaling = replace(scaling, reach=np.full(len(scaling.reach), np.inf))
        unit = typical_lead(source.sample().X, weights) / TYPICAL_LEAD
        return replace(self, scaling=scaling, unit=unit or 1.0)

    def to_state(self) -> dict[str, Any]:
        return fields_of(self) | {"scaling": self.scaling and fields_of(self.scaling)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        scaling = state["scaling"] and from_fields(Scaling, state["scaling"])
        return from_fields(cls, state | {"scaling": scaling})


def own_run(fit: Fit) -> Instalments | None:
    """The fit's classic run, if it was asked for and the model is where it stands."""
    other = fit.outcome.stop_reason in (outcome.AVERAGED, *outcome.OTHER_WEIGHTS)
    if other or fit.settings.goal == "auto" or _refusal(fit.options):
        return None
    classes = fit.problem.classes
    class_weights = with_class_weights(fit.settings, fit.options, classes)[1]
    return Instalments(fit.run, classes, class_weights, fit.problem.n_rows)


def start(
    options: Options, classes: Array, n_features: int, weights: Array | None, origin: Origin
) -> Instalments:
    """A new run from these weights, or from none."""
    if reason := _refusal(options):
        raise InputError(f"partial_fit sees only some of the rows, so it cannot {reason}.")
    scaled = options.goal == "predict" or (origin.scaled and not options.particular)
    joint = scaled if origin.joint is None else origin.joint
    joint = joint if options.multi_class is None else options.multi_class == "joint"
    settings = replace(options.settings(0), goal=None, joint=joint)
    settings, class_weights = with_class_weights(settings, options, classes)
    if not scaled:
        if averaged := origin.chosen and options.goal == "auto" and not options.particular:
            settings = replace(settings, goal="auto", keep="average")
        run = new_run(settings, options.init, len(classes), n_features, weights)
        run.state.lanes["visits"] = run.state.lanes["clock"] = origin.rows * averaged
        return Instalments(run, classes, class_weights)
    origin = replace(origin, scaled=True, has_margin=origin.has_margin or weights is None)
    if origin.scaling is None:
        run = Run(settings, len(classes), n_features)  # until there are rows to measure
        return ScaledInstalments(
            run, classes, class_weights, origin=origin, first_rows=[], first_weights=weights
        )
    origin = replace(origin, scaling=origin.scaling.widened())
    run = _averaged_run(settings, len(classes), weights, origin)
    return ScaledInstalments(run, classes, class_weights, origin=origin)


def origin_now(instalments: Instalments) -> Origin:
    """Of the weights that these instalments have reached."""
    if not isinstance(instalments, ScaledInstalments):
        settings, visits = instalments.run.settings, instalments.run.state.lanes["visits"].max()
        return Origin(settings.joint, int(visits), chosen=settings.goal == "auto")
    origin = instalments.origin
    return replace(
        origin,
        joint=instalments.run.settings.joint,
        rows=origin.rows + instalments.rows_seen,
        scaling=origin.scaling if instalments.first_rows is None else None,
    )


def from_state(state: dict[str, Any]) -> Instalments:
    return (ScaledInstalments if "origin" in state else Instalments).from_state(state)


@dataclass(eq=False, kw_only=True)
class ScaledInstalments(Instalments):
    origin: Origin = field(default_factory=Origin)
    # While the scaling is still being measured: each call's rows, labels and weights, and the
    # weights before the first. The run is made again from these with each new scaling.
    first_rows: list[tuple[Matrix, Array, Array | None]] | None = None
    first_weights: Array | None = None

    @property
    def scaling(self) -> Scaling:
        assert self.origin.scaling is not None
        return self.origin.scaling

    @property
    def clean_means_right(self) -> bool:
        return not self.origin.has_margin and super().clean_means_right

    def units(self) -> tuple[float, Array, Array, Array]:
        scaling = self.scaling
        factor = self.origin.unit / self.run.settings.margin
        return factor, scaling.scale, scaling.centre, scaling.centred

    def outcome(self) -> outcome.Outcome:
        result = super().outcome()
        if result.trace is not None:
            result.trace.in_user_units(self.scaling, self.units()[0])
        return result

    def with_classes(self, options: Options, classes: Array) -> Self:
        grown, joint = super().with_classes(options, classes), self.run.settings.joint
        if self.first_weights is not None:
            grown.first_weights = with_lines_for(classes, self.classes, self.first_weights, joint)
        grown.first_rows = None if self.first_rows is None else [*self.first_rows]
        return grown

    def to_state(self) -> dict[str, Any]:
        first = {"first_rows": self.first_rows, "first_weights": self.first_weights}
        return super().to_state() | first | {"origin": self.origin.to_state()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        instalments = super().from_state(state)
        instalments.origin = Origin.from_state(state["origin"])
        instalments.first_rows = state["first_rows"] and [*state["first_rows"]]
        instalments.first_weights = state["first_weights"]
        return instalments

    def _in_user_units(self, weights: Array) -> Array:
        return self.scaling.in_user_units(weights, self.units()[0])

    def _learn(self, X: Matrix, codes: Any, weights: Array | None) -> int:
        if self.first_rows is None:
            return super()._learn(X, codes, weights)
        seen = self.rows_seen + X.shape[0]
        call = X, self.classes[codes], weights
        if any(self.rows_seen < count <= seen for count in MEASURED_AT):
            check_finite(X)
            self._start_again([*self.first_rows, call])
        updates = super()._learn(X, codes, weights)
        if seen < MEASURED_AT[-1]:  # the caller may reuse its arrays
            self.first_rows.append((_copy(X), call[1], copy(weights)))
        else:
            self.first_rows = self.first_weights = None
        return updates

    def _start_again(self, calls: list[tuple[Matrix, Array, Array | None]]) -> None:
        """Measure the scaling on the rows of these calls, and learn all but the last anew."""
        block, settings = _joined(calls, self.classes), self.run.settings
        source = ArraySource(block.X, block.y, len(self.classes), block.weights)
        origin = self.origin.measured(source, settings, self.first_weights)
        assert origin.scaling is not None
        self.origin = replace(origin, scaling=origin.scaling.widened())
        self._take(_averaged_run(settings, len(self.classes), self.first_weights, self.origin))
        if len(calls) > 1:
            earlier = _joined(calls[:-1], self.classes)
            seen, self.rows_seen = self.rows_seen, 0
            super()._learn(earlier.X, earlier.y, earlier.weights)
            self.rows_seen = seen


def _averaged_run(settings: Settings, n_classes: int, weights: Array | None, origin: Origin) -> Run:
    assert origin.scaling is not None
    weights = None if weights is None else weights / origin.unit
    run = resume(settings, origin.scaling, n_classes, weights, origin.rows)
    if not origin.has_margin:  # a separator stays as it is until it makes a mistake
        run.rule = run.rule._replace(margin=0.0)
    return run


def _copy(X: Matrix) -> Matrix:
    """SciPy's own copy checks the matrix again, which takes longer than learning a row."""
    X = copy(X)
    if is_sparse(X):
        X.data, X.indices, X.indptr = X.data.copy(), X.indices.copy(), X.indptr.copy()
    return X


def _joined(calls: list[tuple[Matrix, Array, Array | None]], classes: Array) -> Block:
    parts, labels, weights = zip(*calls, strict=True)
    codes = positions(np.concatenate(labels), classes)
    if len(calls) == 1:
        return Block(as_matrix(parts[0]), codes, weights[0])
    X = as_matrix(stacked(parts))
    if all(given is None for given in weights):
        return Block(X, codes)
    filled = [np.ones(len(y)) if w is None else w for y, w in zip(labels, weights, strict=True)]
    return Block(X, codes, np.concatenate(filled))


def _refusal(options: Options) -> str | None:
    reasons = {
        "stop early": options.early_stopping,
        "keep a pocket": options.keep == "pocket",
        "follow a given order": not isinstance(options.order, str | None),
        'balance the classes; give class_weight as a dictionary, not "balanced"': (
            isinstance(options.class_weight, str)
        ),
    }
    return next((reason for reason, applies in reasons.items() if applies), None)
