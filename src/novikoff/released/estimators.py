"""An estimator of the first release, which held its internal objects, as plain state.

But for a trace, each such object is read only as a bag of attributes, or as a tuple, so it does not
matter whether `pickle` found today's class of that name or a stand-in.
"""

from typing import Any

import numpy as np

from novikoff.data.source import Array
from novikoff.learn.outcome import KEPT, History
from novikoff.learn.run import Run
from novikoff.learn.trace import Trace
from novikoff.model.plain_state import fields_of
from novikoff.model.training import TrainingSummary
from novikoff.released import stand_in

CLASSES = {
    "engine.records": ("Joint", "Penalty", "Rule", "Sides", "State"),
    "learn.outcome": ("History", "Outcome"),
    "learn.recorder": ("Recorder",),
    "learn.run": ("Run",),
    "learn.settings": ("Settings",),
    "learn.trace": ("Step", "Trace"),
    "show.receipt": ("Receipt",),
    "workflows.instalments": ("Instalments",),
    "workflows.options": ("Options",),
}
RULE = ("step", "margin", "bias_input", "order", "max_updates", "stop_when_clean", "measure")
RULE_PARAMETERS = (
    "eta0", "fit_intercept", "margin", "zero_is_negative", "multi_class", "shuffle", "keep",
    "random_state", "class_weight", "penalty", "alpha", "l1_ratio", "early_stopping", "trace",
    "history",
)  # fmt: skip
AVERAGED_ENDINGS = ("not_separable", "undecided")

stand_in(CLASSES)


def migrated(old: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The public attributes, and the others as version 2 of the plain state holds them."""
    public, state = dict(old), {"version": 2}
    parts: dict[str, Any] = {
        "_preparation": lambda preparation: {"preparation": preparation.to_json()},
        "_outcome": lambda outcome: {"outcome": outcome and _outcome(outcome)},
        "_receipt": lambda receipt: {"how_fitted": _how_fitted(receipt)},
        "_instalments": lambda online: {"instalments": online and _instalments(online)},
        "_joint": lambda joint: {"origin": _origin(joint, old)},
        "_resume_key": lambda key: {"rule": _rule(key)},
    }
    for name in parts.keys() & old.keys():
        state |= parts[name](public.pop(name))
    return public, state


def from_version_2(state: dict[str, Any], public: dict[str, Any]) -> dict[str, Any]:
    """A model that a goal chose goes on from its weights, with a scaling that is measured anew."""
    state = dict(state)
    how = state.pop("how_fitted", None)
    if how and state.get("outcome"):
        state["outcome"] |= {name: how[name] for name in ("options", "settings", "from_zero")}
        state["rows"] = None if how["checksum"] is None else (how["checksum"], how["weighted"])
    origin, online = state.pop("origin", None) or {}, state.pop("instalments", None)
    state["joint"], rows = bool(origin.get("joint")), origin.get("rows", 0)
    chosen = origin.get("scaled") or origin.get("chosen")
    if online and ("origin" in online or online["run"]["settings"]["goal"] == "auto"):
        run = Run.from_dict(online["run"])
        weights, trace = _averaged(run, online)
        state.setdefault("coef", {"values": weights[:, :-1].copy(), "sparsified": False})
        public.setdefault("intercept_", weights[:, -1].copy())
        state["joint"], rows = run.settings.joint, int(run.state.subproblems["visits"].max())
        state["outcome"] = state.get("outcome") or {
            "weights": weights, "stop_reason": "partial_fit", "n_updates": run.updates,
            "n_passes": run.passes, "n_visits": rows, "trace": trace,
            "history": fields_of(History.of(run, run.passes)),
        }  # fmt: skip
        online, chosen = None, True
    if chosen:
        summary = TrainingSummary.unmeasured(max(rows, 1), len(public["classes_"]))
        state["summary"] = fields_of(summary)
    return state | {"online": online} if "rule" in state or online or chosen else state


def _averaged(run: Run, online: dict[str, Any]) -> tuple[Array, dict[str, Any] | None]:
    """An online run's weights and the state of its trace, in the user's units."""
    weights = run.kept_weights()
    trace = Trace.of(run, online["classes"]) if run.recorder else None
    if origin := online.get("origin"):
        centre, scale = origin["scaling"]["centre"], origin["scaling"]["scale"]
        unit = origin["unit"] / run.settings.margin
        w = weights[:, :-1] * (scale * unit)
        weights = np.column_stack([w, weights[:, -1] * unit - w @ centre])
        if trace is not None:
            trace.units, trace.unit, trace.scores = (centre, scale), unit, trace.scores * unit
    if trace is None:
        return weights, None
    trace.end_with(weights, KEPT["average"])
    return weights, trace.to_state()


def _outcome(old: Any) -> dict[str, Any]:
    trace = None if old.trace is None else old.trace.to_state()
    return vars(old) | {"history": vars(old.history), "trace": trace}


def _how_fitted(old: Any) -> dict[str, Any]:
    return vars(old) | {"options": vars(old.options), "settings": _settings(old.settings)}


def _settings(old: Any) -> dict[str, Any]:
    settings = dict(vars(old))
    return settings | {"goal": "separate" if settings.pop("automatic") else None}


def _origin(joint: bool | None, old: dict[str, Any]) -> dict[str, Any]:
    ending = old.get("stop_reason_")
    return {
        "joint": joint,
        "rows": round((old["t_"] - 1) / old.get("n_iter_", 1)),
        "scaled": ending in ("separated_by_solver", *AVERAGED_ENDINGS),
    }


def _rule(key: tuple[Any, ...]) -> dict[str, Any]:
    return dict(zip(RULE_PARAMETERS, key[0], strict=True)) | {"order": key[1], "goal": "auto"}


def _instalments(old: Any) -> dict[str, Any]:
    run = vars(old.run)
    weights, subproblems, history, moments = run["state"][:4]
    progress = {
        "place": np.array([run["passes"], run["blocks"]]),
        "weights": weights,
        "lanes": subproblems,
        "history": history,
        "moments": moments,
    }
    if run["penalty"] is not None:
        progress["paid"] = run["penalty"][2]
    stored = {
        "version": 1,
        "settings": _settings(run["settings"]),
        "n_classes": len(old.classes),
        "from_zero": run["from_zero"],
        "unit": run["unit"],
        "rule": dict(zip(RULE, run["rule"], strict=False)),
        "progress": progress,
        "recorder": None if run["recorder"] is None else vars(run["recorder"]),
    }
    kept = {name: getattr(old, name) for name in ("classes", "class_weights", "rows_seen")}
    return kept | {"run": stored}
