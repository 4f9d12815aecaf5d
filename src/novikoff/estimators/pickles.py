"""An estimator's private attributes as plain state, and back. docs/models.md describes it."""

from functools import partial
from typing import Any

from scipy.sparse import csr_matrix

from novikoff.data.preparation import Preparation
from novikoff.dual.alpha_trace import DualTrace, KernelTrace
from novikoff.learn import online
from novikoff.learn.options import Options, Settings
from novikoff.learn.outcome import History, Outcome
from novikoff.learn.trace import Step, Trace
from novikoff.model.base import Model
from novikoff.model.loading import model_type
from novikoff.model.plain_state import fields_of, from_fields, opened, sealed
from novikoff.model.training import TrainingSummary
from novikoff.released.estimators import from_version_2, migrated

STATE = "_novikoff_state"
TRACES = {kind.form: kind for kind in (Trace, DualTrace, KernelTrace)}


def to_pickle(attributes: dict[str, Any]) -> dict[str, Any]:
    """Parameters, fitted attributes and whatever a subclass has added stay as they are."""
    public = dict(attributes)
    state: dict[str, Any] = {}
    for name, (write, _read) in PARTS.items():
        if name in public:
            value = public.pop(name)
            state[name.strip("_")] = None if value is None else write(value)
    return public | {STATE: sealed(state)}


def from_pickle(stored: dict[str, Any]) -> dict[str, Any]:
    attributes = dict(stored)
    if STATE in attributes:
        version, state = stored[STATE]["version"], opened(attributes.pop(STATE))
    else:
        version, (attributes, state) = 2, migrated(stored)
    if version == 2:
        state = from_version_2(state, attributes)
    for name, (_write, read) in PARTS.items():
        if (key := name.strip("_")) in state:
            attributes[name] = None if state[key] is None else read(state[key])
    if (outcome := attributes.get("_outcome")) and outcome.trace is not None:
        outcome.trace.names = attributes["_preparation"].feature_names
    return attributes


def _outcome_to_state(outcome: Outcome) -> dict[str, Any]:
    state = fields_of(outcome) | {"history": fields_of(outcome.history)}
    del state["summary"]  # the estimator has it
    state["settings"] = vars(outcome.settings)
    state["options"] = outcome.options and vars(outcome.options)
    if outcome.trace is not None:
        state["trace"] = outcome.trace.to_state()
    return state


def _outcome_from_state(state: dict[str, Any]) -> Outcome:
    if trace := state["trace"]:
        returned = trace["returned"] and from_fields(Step, trace["returned"])
        trace = from_fields(TRACES[trace["form"]], trace | {"returned": returned})
    history = from_fields(History, state["history"])
    settings = from_fields(Settings, state.get("settings", {}))
    options = state.get("options") and from_fields(Options, state["options"])
    parts = {"history": history, "trace": trace, "settings": settings, "options": options}
    return from_fields(Outcome, state | parts)


def _model_to_state(model: Model) -> dict[str, Any]:
    return model.to_state() | {"kind": model.kind}


def _model_from_state(state: dict[str, Any]) -> Model:
    return model_type(state["kind"]).from_state(state)


def _coef_to_state(coef: Any) -> dict[str, Any]:
    """What `sparsify` made is stored as an array too, which the other weights can then share."""
    sparsified = isinstance(coef, csr_matrix)
    return {"values": coef.toarray() if sparsified else coef, "sparsified": sparsified}


def _coef_from_state(state: dict[str, Any]) -> Any:
    return csr_matrix(state["values"]) if state["sparsified"] else state["values"]


def _as_it_is(value: Any) -> Any:
    return value


# How each attribute is written and read. Arrays that are listed are stored sparsely if they can be.
PARTS: dict[str, Any] = {
    "coef_": (_coef_to_state, _coef_from_state),
    **dict.fromkeys(("_from_file", "_rows", "_rule", "_joint"), (_as_it_is, _as_it_is)),
    "_preparation": (Preparation.to_json, Preparation.from_json),
    "_outcome": (_outcome_to_state, _outcome_from_state),
    "_summary": (fields_of, partial(from_fields, TrainingSummary)),
    "_online": (lambda state: state.to_state(), online.from_state),
    "model_": (_model_to_state, _model_from_state),
}
