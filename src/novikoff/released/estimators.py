"""An estimator of the first release, which held its internal objects, as plain state.

Each such object is read only as a bag of attributes, or as a tuple, so it does not matter whether
`pickle` found today's class of that name or a stand-in.
"""

from typing import Any

import numpy as np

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
TRACES = {"DualTrace": "dual", "KernelTrace": "kernel"}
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


def _outcome(old: Any) -> dict[str, Any]:
    trace = None
    if old.trace is not None:
        trace = {name: value for name, value in vars(old.trace).items() if name != "names"}
        trace["returned"] = None if trace["returned"] is None else vars(trace["returned"])
        trace["form"] = TRACES.get(type(old.trace).__name__, "primal")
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
        "has_margin": ending in AVERAGED_ENDINGS,
        "scaling": None,
    }


def _rule(key: tuple[Any, ...]) -> dict[str, Any]:
    return dict(zip(RULE_PARAMETERS, key[0], strict=True)) | {"order": key[1], "goal": "auto"}


def _instalments(old: Any) -> dict[str, Any]:
    run = vars(old.run)
    weights, lanes, history, moments = run["state"][:4]
    progress = {
        "place": np.array([run["passes"], run["blocks"]]),
        "weights": weights,
        "lanes": lanes,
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
