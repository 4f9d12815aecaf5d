"""A fitted estimator in a few lines of HTML."""

from typing import Any

import numpy as np

from novikoff.learn.outcome import CLEAN_PASS, MAX_ITER, MAX_UPDATES
from novikoff.model.base import Model
from novikoff.model.linear import LinearModel
from novikoff.model.residue import Residue
from novikoff.show.geometry.lettering import equations_of, label_text
from novikoff.show.terminal.summary import STOPS, commas
from novikoff.util.html_tables import facts_html
from novikoff.util.language import _, ngettext, pgettext
from novikoff.util.wording import headed


def summary_html(estimator: Any) -> str:
    labels = [label_text(label) for label in estimator.classes_.tolist()]
    sides = _("{positive} is positive (score > 0), {negative} is negative")
    two = sides.format(positive=labels[-1], negative=labels[0])
    equations, passes = equations_of(_written_model(estimator)), estimator.n_iter_
    updates = ngettext("{updates:,} in {passes:,} pass", "{updates:,} in {passes:,} passes", passes)
    converged = pgettext("answer", "yes") if estimator.converged_ else pgettext("answer", "no")
    facts = [
        (_("Classes"), two if len(labels) == 2 else commas(labels)),
        *headed(_("Model"), equations),
        (_("Updates"), updates.format(updates=estimator.n_updates_, passes=passes)),
        (_("Converged"), converged),
        (_("Stopped"), _(STOPS[estimator.stop_reason_])),
    ]
    return facts_html(facts)


def _written_model(estimator: Any) -> Model:
    """The rows are gone, but updates never give a large column a small weight, so ones will do."""
    model, updated = estimator.model_, estimator.stop_reason_ in (CLEAN_PASS, MAX_ITER, MAX_UPDATES)
    if not (updated and estimator.n_updates_ and isinstance(model, LinearModel)):
        return model
    return Residue(np.broadcast_to(1.0, model.coef[:1].shape)).of_model(model)
